"""What the worker does for the session. Each job is a generator that holds all its inputs, so it needs no locks.

The engine is imported inside the jobs that use it, so that torch loads on the worker's thread, after the first picture.
"""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plgui.develop.development import Development
from plgui.estimate.progress import Progress
from plgui.estimate.region import choose_region
from plgui.gui.patch import Patch
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.photo.png import check_target
from plgui.photo.reading import read_photo
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake
from plgui.shake.renderer import reduced_kernel

OVERVIEW_SIDE = 2000
DRAFT_PIXELS = 600_000
"""A view with more than this many is drafted at a smaller scale, so that it keeps up with a drag."""
SEARCH_SHARE = 0.4
"""A search is drafted only while it is getting this share of the time."""


@dataclass(frozen=True, eq=False)
class Opened:
    path: Path
    development: Development
    region: Box
    overview: Patch

    @property
    def photo(self) -> Photo:
        return self.development.photo


def open_photo(path: Path) -> Iterator[Opened]:
    photo = read_photo(path)
    development = Development.of(photo)
    factor = photo.cell * max(1, round(max(photo.frame[2:]) / OVERVIEW_SIDE / photo.cell))
    small = photo.reduced(min(factor, *photo.frame[2:]))
    covered = Box(0, 0, small.shape[1] * factor, small.shape[0] * factor).overlap(photo.frame)
    yield Opened(
        path, development, choose_region(photo), Patch.of(photo, covered, development.display(small, np.uint8))
    )


def start_engine(device: str) -> Iterator[tuple[str, str | None]]:
    """The device's name, and a warning if a GPU is going unused."""
    from plgui.runtime.device import choose_device, describe, idle_gpu_warning

    yield describe(choose_device(device)), idle_gpu_warning() if device == "auto" else None


def original_tiles(development: Development, boxes: Sequence[Box]) -> Iterator[tuple[Box, Patch]]:
    for box in boxes:
        yield box, Patch.of(development.photo, box, development.display(development.photo.interpolated(box), np.uint8))


def result_tiles(
    development: Development, shake: Shake, boxes: Sequence[Box], device: str
) -> Iterator[tuple[Box, Array, Patch]]:
    """Each tile's pixels as they will be exported, and as they are shown."""
    from plgui.pipeline import finished_tile
    from plgui.runtime.device import choose_device

    for box in boxes:
        pixels = finished_tile(development, shake, box, choose_device(device))
        yield box, pixels, Patch.of(development.photo, box, (pixels >> 8).astype(np.uint8))


def draft(development: Development, shake: Shake, view: Box, device: str) -> Iterator[Patch]:
    """What is in view, in one pass of the solver."""
    from plgui.restore.tiles import restore
    from plgui.runtime.device import choose_device

    photo, factor = development.photo, math.ceil(math.sqrt(view.width * view.height / DRAFT_PIXELS))
    if factor == 1:
        scene = restore(photo, shake, view, choose_device(device))
    else:
        factor = photo.cell * math.ceil(factor / photo.cell)
        small, rough = photo.miniature(view, factor), Shake(reduced_kernel(shake.kernel, factor), doubt=shake.doubt)
        scene = restore(small, rough, small.frame, choose_device(device))
        view = view._replace(width=small.frame.width * factor, height=small.frame.height * factor)
    yield Patch.of(photo, view, development.display(scene, np.uint8))


def loss(photo: Photo, region: Box, shake: Shake, device: str) -> Iterator[float]:
    from plgui.estimate.search import reblurring_loss
    from plgui.runtime.device import choose_device

    yield reblurring_loss(photo, region, shake, choose_device(device))


def search(photo: Photo, region: Box, start: Array | None, device: str) -> Iterator[tuple[Progress, bool]]:
    """Each step, and whether the search has earned the time to have it drafted."""
    from plgui.estimate.search import search as search_steps
    from plgui.runtime.device import choose_device

    credit, resumed = 0.0, time.perf_counter()
    for progress in search_steps(photo, region, choose_device(device), "auto", start):
        paused = time.perf_counter()
        credit = min(credit + (paused - resumed) * (1 - SEARCH_SHARE), 0.3)
        yield progress, credit > 0
        resumed = time.perf_counter()
        credit -= (resumed - paused) * SEARCH_SHARE


def export(opened: Opened, shake: Shake, target: Path, device: str, finished: Mapping[Box, Array]) -> Iterator[float]:
    from plgui import pipeline
    from plgui.runtime.device import choose_device

    check_target(target, opened.path, overwrite=True)  # The dialog has asked.
    yield from pipeline.export(opened.development, shake, target, choose_device(device), finished)
