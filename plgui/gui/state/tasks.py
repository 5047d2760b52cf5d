"""What the worker does for the session. Each task is a generator that holds all its inputs, so it needs no locks."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from plgui.analysis import Analysis, analysing
from plgui.develop.development import Development
from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.estimate.region import choose_region
from plgui.export.options import Target
from plgui.gui.state.mipmap import Mipmap
from plgui.job import Job, load_engine
from plgui.photo.isolation import Reader, photo_at
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import data_folder
lazy from plgui.photo import thumbnails
lazy from plgui.runtime.device import choose_device, describe, idle_gpu_warning

OVERVIEW_SIDE = 1500
Identified = tuple[Store, Edits]
"""Where a photo's edits are kept, and those that it starts with."""


@dataclass(frozen=True, eq=False)
class Opened:
    path: Path
    development: Development
    overview: Mipmap
    store: Store
    edits: Edits
    """Those that were saved, or else new ones."""
    problem: str | None
    """With an edit file that could not be used."""

    @property
    def photo(self) -> Photo:
        return self.development.photo


def once[Item](work: Callable[[], Item]) -> Iterator[Item]:
    yield work()


def attempt[Item](work: Callable[..., Item], *arguments: object) -> Iterator[Item | PlguiError]:
    """For work whose failure is its owner's to show."""
    try:
        outcome: Item | PlguiError = work(*arguments)
    except PlguiError as error:
        outcome = error
    yield outcome


def overview_of(photo: Photo, side: int) -> Mipmap:
    factor = photo.cell * max(1, round(max(photo.frame[2:]) / side / photo.cell))
    return Mipmap.of(photo, photo.frame, photo.unshaded(photo.reduced(min(factor, *photo.frame[2:])), photo.frame))


def decoded(path: Path) -> Opened:
    """All that does not depend on saved edits. It runs in the reader's process, and can be done ahead of time."""
    photo = photo_at(path)
    _ = photo.mean  # It is kept, and the status bar would otherwise stall for it.
    overview, store = overview_of(photo, OVERVIEW_SIDE), Store.of(path, photo)
    return Opened(path, Development.of(photo), overview, store, Edits(choose_region(photo)), None)


def thumbnail_of(path: Path) -> bytes:
    """Also in a reader's process."""
    if (pixels := thumbnails.embedded_thumbnail(path)) is None:
        photo = photo_at(path)
        pixels = Development.of(photo).display(overview_of(photo, thumbnails.SIDE).levels[0], np.uint8)
    return thumbnails.packed(pixels)


def identified(path: Path) -> Identified:
    """Also in a reader's process."""
    photo = photo_at(path)
    return Store.of(path, photo), Edits(choose_region(photo))


def opened(path: Path, reader: Reader[Opened], earlier_saved: Callable[[], None]) -> Opened:
    fresh = reader.read(path)
    earlier_saved()
    edits, problem = fresh.store.load()
    problem = problem and f"{problem} That file is left as it is, and your edits are kept in {data_folder()}."
    return replace(fresh, edits=edits or fresh.edits, problem=problem)


def start_engine(device: str) -> Iterator[tuple[str, str | None]]:
    """The device's name, and a warning if a GPU is going unused."""
    load_engine()

    yield describe(choose_device(device)), idle_gpu_warning() if device == "auto" else None


def export(job: Job, target: Target, finished: Mapping[Box, Array]) -> Iterator[float]:
    yield from job.export(job.writer(target), finished)


def export_saved(
    reader: Reader[Photo], edits_saved: Callable[[], None], device: str, target: Target, adjustments: Mapping[str, Any]
) -> Iterator[float | Analysis]:
    """A photo that is not open. If it has no shake yet, it is analysed first."""
    assert target.source is not None
    reader.ask_for(target.source)
    while not reader.has_answered():
        yield 0.0
    photo = reader.read(target.source)
    edits_saved()
    edits = Store.of(target.source, photo).load_or_refuse()
    if edits is None or edits.shake is None:
        for step in analysing(target.source, photo, device):
            edits = step.after if isinstance(step, Analysis) else edits
            yield step if isinstance(step, Analysis) else 0.0
    assert edits is not None
    yield from export(
        Job(photo, replace(edits, adjustments=replace(edits.adjustments, **adjustments)), device), target, {}
    )
