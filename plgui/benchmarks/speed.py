"""Times for the main job, on a small and a large simulated RAW file."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

import plgui
from plgui.benchmarks.cases import collage
from plgui.runtime.arrays import Array
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, tremor, write_dng

SIZES = {"1.6 MP": (1536, 1024), "24 MP": (6000, 4000)}

Timing = tuple[str, float]
"""What was timed, with its unit, and the figure."""


def speed(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    rng = np.random.default_rng(0)
    # A crop might be blank, and then the search would end at once.
    scene = cv2.resize(collage(rng, photographs, 600, 600), (255, 255), interpolation=cv2.INTER_AREA)
    grey = shaken(scene[..., 1] ** 0.45, kernel_of(tremor(rng, 17)))
    noisy = rng.poisson(20 * grey.clip(0)) / 20
    yield "255 px grey: API, blind, warm, s", min(_timed(plgui.deblur, noisy, 20, device=device) for _ in range(3))
    for name in SIZES:
        with shot(photographs, name) as (source, kernel):
            yield f"{name}: API, given the kernel, s", _timed(plgui.deblur, source, kernel=kernel, device=device)
            yield f"{name}: API, blind, s", _timed(plgui.deblur, source, device=device)
            target = source.with_suffix(".png")
            command = [sys.executable, "-m", "plgui", "deblur", source, "-o", target, "--device", device]
            yield f"{name}: command line, blind, to PNG, s", _timed(subprocess.run, command, check=True)


@contextmanager
def shot(photographs: Sequence[Array], size: str) -> Iterator[tuple[Path, Array]]:
    """A Bayer file with a 30-pixel shake, alone in a folder, and its kernel."""
    rng = np.random.default_rng(SIZES[size])
    with tempfile.TemporaryDirectory() as folder:
        source, kernel = Path(folder, "shot.dng"), kernel_of(tremor(rng, 30), 0.45)
        write_dng(source, shaken(collage(rng, photographs, *SIZES[size]), kernel), Camera(150), rng)
        yield source, kernel


def _timed(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start
