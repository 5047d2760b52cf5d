"""What the worker does for the session. Each job is a generator that holds all its inputs, so it needs no locks.

The engine is imported inside the jobs that use it, so that torch loads on a worker's thread, after the window opens.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from plgui.develop.development import Development
from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.estimate.progress import Candidate, Progress
from plgui.estimate.region import choose_region
from plgui.export.options import Target
from plgui.gui.state.patch import Patch
from plgui.photo.isolation import Reader
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.files import data_folder
from plgui.runtime.loading import load_torch
from plgui.shake.model import Shake

OVERVIEW_SIDE = 1500
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Opened:
    path: Path
    development: Development
    overview: Patch
    store: Store
    edits: Edits
    """Those that were saved, or else new ones."""
    problem: str | None
    """With an edit file that could not be used."""

    @property
    def photo(self) -> Photo:
        return self.development.photo


def once(work: Callable[[], Item]) -> Iterator[Item]:
    yield work()


def open_photo(path: Path, reader: Reader, earlier_saved: Callable[[], None]) -> Iterator[Opened]:
    photo = reader.read(path)
    factor = photo.cell * max(1, round(max(photo.frame[2:]) / OVERVIEW_SIDE / photo.cell))
    overview = Patch.of(photo, photo.frame, photo.unshaded(photo.reduced(min(factor, *photo.frame[2:])), photo.frame))
    store = Store.of(path, photo)
    earlier_saved()
    edits, problem = store.load()
    problem = problem and f"{problem} That file is left as it is, and your edits are kept in {data_folder()}."
    yield Opened(path, Development.of(photo), overview, store, edits or Edits(choose_region(photo)), problem)


def start_engine(device: str) -> Iterator[tuple[str, str | None]]:
    """The device's name, and a warning if a GPU is going unused."""
    load_torch()
    import plgui.pipeline  # noqa: F401
    from plgui.runtime.device import choose_device, describe, idle_gpu_warning

    yield describe(choose_device(device)), idle_gpu_warning() if device == "auto" else None


def loss(photo: Photo, region: Box, shake: Shake, device: str) -> Iterator[float]:
    from plgui.estimate.search import reblurring_losses
    from plgui.restore.fallback import or_on_the_cpu
    from plgui.runtime.device import choose_device

    for each in or_on_the_cpu(partial(reblurring_losses, photo, region, [shake]), choose_device(device)):
        yield each.value


def ratings(photo: Photo, shakes: Sequence[Shake], device: str) -> Iterator[Candidate | None]:
    from plgui import pipeline
    from plgui.runtime.device import choose_device

    yield from pipeline.ratings(photo, shakes, choose_device(device))


def search(photo: Photo, edits: Edits, start: Shake | None, device: str) -> Iterator[Progress]:
    from plgui.pipeline import search_for
    from plgui.runtime.device import choose_device

    yield from search_for(photo, edits, start, choose_device(device))


def export(
    development: Development, shake: Shake, target: Target, device: str, finished: Mapping[Box, Array]
) -> Iterator[float]:
    from plgui import pipeline
    from plgui.export.writing import Export
    from plgui.runtime.device import choose_device

    yield from pipeline.exported(development, shake, Export(development, target), choose_device(device), finished)
