"""How long the user waits. A fresh process starts the real window, and drives it with mouse and key events."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence

from plgui.benchmarks.timing import SIZES, Timing, module, photo_file
from plgui.runtime.arrays import Array


def window(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    for name in SIZES:
        with photo_file(photographs, name) as (source, _):
            environment = os.environ | {"PLGUI_DATA": str(source.parent)}
            command = module("plgui.benchmarks.driver", source, device, time.time())
            report = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
            yield from ((f"{name}: {what}", figure) for what, figure in json.loads(report).items())
