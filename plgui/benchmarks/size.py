"""How time and memory grow with the picture, and how soon one that is too large is refused. It needs Linux."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence

from plgui.benchmarks.speed import Timing, deblur_command, shot
from plgui.runtime.arrays import Array

REPEATS = {"24 MP": (1, 1), "96 MP": (2, 2), "240 MP": (5, 2), "288 MP, refused": (4, 3)}
# A child inherits its parent's peak, so a small process in between takes the reading.
METER = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def size(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    for name, repeats in REPEATS.items():
        with shot(photographs, "24 MP", repeats) as (source, _):
            command = [sys.executable, "-c", METER, *deblur_command(source, source.with_suffix(".png"), device)]
            start = time.perf_counter()
            run = subprocess.run(command, check="refused" not in name, capture_output=True)
            yield f"{name}: command line, blind, to PNG, s", time.perf_counter() - start
            yield f"{name}: peak of the larger process, GiB", int(run.stdout) / 2**20
