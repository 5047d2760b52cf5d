"""How time and memory grow with the picture, and how soon one that is too large is refused."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence

from plgui.benchmarks.timing import YARDSTICKS, Timing, deblur_command, module, photo_file
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

REPEATS = {"24 MP": (1, 1), "96 MP": (2, 2), "240 MP": (5, 2), "288 MP, refused": (4, 3)}


def size(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    if sys.platform != "linux":
        raise PlguiError("This benchmark reads a process's peak memory from Linux.")
    for name, repeats in REPEATS.items():
        with photo_file(photographs, "24 MP", repeats=repeats) as (source, _):
            command = module(YARDSTICKS, "meter", *deblur_command(source, source.with_suffix(".png"), device))
            start = time.perf_counter()
            run = subprocess.run(command, check="refused" not in name, capture_output=True)
            yield f"{name}: command line, blind, to PNG, s", time.perf_counter() - start
            yield f"{name}: peak of the larger process, GiB", int(run.stdout) / 2**20
