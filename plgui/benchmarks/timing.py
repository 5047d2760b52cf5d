"""What the timings share: a clock, the simulated files, and the commands that are timed."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from plgui.benchmarks.cases import COLOUR_SIZE, Shot, collage, written
from plgui.runtime.arrays import Array

SIZES = {"1.6 MP": COLOUR_SIZE, "24 MP": (6000, 4000)}
PLAIN = Shot(150, 30)
YARDSTICKS = "plgui.benchmarks.yardsticks"

Timing = tuple[str, float]
"""What was timed, with its unit, and the figure."""


def timed(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def module(name: str, *arguments: object) -> list[str]:
    """The command that runs one of plgui's modules in a new process."""
    return [sys.executable, "-m", name, *map(str, arguments)]


def deblur_command(source: Path, target: Path, device: str, *flags: object) -> list[str]:
    return module("plgui", "deblur", source, "-o", target, "--overwrite", "--device", device, *flags)


def run_time(command: Sequence[str], environment: dict[str, str] | None = None) -> float:
    return timed(subprocess.run, command, env=environment, check=True, capture_output=True)


def develop_time(photo: Path) -> float:
    """The unit that carries over between computers: LibRaw's own development, on one thread."""
    return min(run_time(module(YARDSTICKS, "develop", photo), os.environ | {"OMP_NUM_THREADS": "1"}) for _ in range(3))


@contextmanager
def photo_file(
    photographs: Sequence[Array], size: str, shot: Shot = PLAIN, repeats: tuple[int, int] = (1, 1)
) -> Iterator[tuple[Path, Array]]:
    """A file that is alone in its folder, and its kernel."""
    rng = np.random.default_rng(SIZES[size])
    with tempfile.TemporaryDirectory() as folder:
        yield written(Path(folder), collage(rng, photographs, *SIZES[size]), shot, rng, repeats)
