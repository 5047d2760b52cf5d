"""Times for the main job, on a small and a large simulated RAW file."""

import os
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
from plgui import pipeline
from plgui.benchmarks.cases import collage
from plgui.develop.development import Development
from plgui.export.options import KINDS, Target
from plgui.photo.reading import read_photo
from plgui.restore.grid import tile_grid
from plgui.restore.memory import CPU
from plgui.runtime.arrays import Array
from plgui.shake.model import STEADY
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, tremor, write_dng

SIZES = {"1.6 MP": (1536, 1024), "24 MP": (6000, 4000)}
DEVELOP = "import rawpy, sys; rawpy.imread(sys.argv[1]).postprocess(output_bps=16)"

Timing = tuple[str, float]
"""What was timed, with its unit, and the figure."""


def speed(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    rng = np.random.default_rng(0)
    # A crop might be blank, and then the search would end at once.
    scene = cv2.resize(collage(rng, photographs, 600, 600), (255, 255), interpolation=cv2.INTER_AREA)
    grey = shaken(scene[..., 1] ** 0.45, kernel_of(tremor(rng, 17)))
    noisy = rng.poisson(20 * grey.clip(0)) / 20
    yield "255 px grey: API, blind, warm, s", min(_timed(plgui.deblur, noisy, 20, device=device) for _ in range(3))
    yield (
        "plgui --help, s",
        _timed(subprocess.run, [sys.executable, "-m", "plgui", "--help"], stdout=subprocess.DEVNULL),
    )
    for name in SIZES:
        with shot(photographs, name) as (source, kernel):
            yield f"{name}: API, given the kernel, s", _timed(plgui.deblur, source, kernel=kernel, device=device)
            yield f"{name}: API, blind, s", _timed(plgui.deblur, source, device=device)
            command = deblur_command(source, source.with_suffix(".png"), device)
            yield f"{name}: command line, blind, to PNG, s", _timed(subprocess.run, command, check=True)
            yield from ((f"{name}: {what}, s", seconds) for what, seconds in _files(source))
            command = [sys.executable, "-c", DEVELOP, str(source)]
            alone = _timed(subprocess.run, command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
            yield f"{name}: LibRaw's own development, on one thread, s", alone


def deblur_command(source: Path, target: Path, device: str) -> list[str]:
    return [sys.executable, "-m", "plgui", "deblur", str(source), "-o", str(target), "--device", device]


def _files(source: Path) -> Iterator[Timing]:
    """Reading the RAW file; then writing each kind of export, apart from the restoring, and reading that."""
    from plgui.export.writing import Export

    yield "read RAW", _timed(read_photo, source)
    photo = read_photo(source)
    development, tiles = Development.of(photo), {box: photo.interpolated(box) for box in tile_grid(photo.frame)}
    for kind in dict.fromkeys(KINDS.values()):
        export = Export(development, Target(path := source.with_name(f"export.{kind}"), source))
        yield f"write {kind}", _timed(list, pipeline.exported(development, STEADY, export, CPU, tiles))
        yield f"read {kind}", _timed(read_photo, path)


@contextmanager
def shot(photographs: Sequence[Array], size: str, repeats: tuple[int, int] = (1, 1)) -> Iterator[tuple[Path, Array]]:
    """A Bayer file with a 30-pixel shake, alone in a folder, and its kernel."""
    rng = np.random.default_rng(SIZES[size])
    with tempfile.TemporaryDirectory() as folder:
        source, kernel = Path(folder, "shot.dng"), kernel_of(tremor(rng, 30), 0.45)
        write_dng(source, shaken(collage(rng, photographs, *SIZES[size]), kernel), Camera(150), rng, repeats=repeats)
        yield source, kernel


def _timed(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start
