"""The one path from a Photo to a result. The window, the command line and the API all go through it.

Each long step is a generator: to show progress is to iterate, and to cancel is to stop.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from plgui.develop.development import Development
from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.estimate.method import OWN_SOLVERS, Method
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.published import published_search
from plgui.estimate.region import choose_region
from plgui.estimate.search import search
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.photo.reading import with_photons
from plgui.restore.grid import tile_grid
from plgui.restore.memory import or_on_the_cpu
from plgui.restore.tiles import restore
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.settings import Settings
from plgui.shake.model import STEADY, Shake, checked_key_points

if TYPE_CHECKING:
    from plgui.export.writing import Export

ENCODING_SHARE = 0.1


def prepared(photo: Photo, source: Path | None, settings: Settings) -> tuple[Photo, Edits]:
    """The photo, and what the settings ask of it. The shake is None if that takes a search."""
    photo = photo if settings.photons is None else with_photons(photo, settings.photons)
    edits = _saved_edits(photo, source, settings) or Edits(choose_region(photo))
    method, adjustments = edits.method, edits.adjustments
    if settings.method.get("name", method.name) != method.name:
        method = Method(settings.method["name"])
        adjustments = replace(adjustments, solver=OWN_SOLVERS[method.name])
    method, adjustments = replace(method, **settings.method), replace(adjustments, **settings.adjustments)
    if settings.denoise_only or settings.key_points is not None:
        edits = replace(edits, shake=STEADY if settings.denoise_only else None, verdict=None)
    elif settings.kernel is not None:
        turned = photo.orientation.inverse.image(settings.kernel.kernel).copy()
        edits = replace(edits, shake=replace(settings.kernel, kernel=turned), verdict=None)
    elif (method.name, method.key_points) != (edits.method.name, edits.method.key_points):
        edits = replace(edits, shake=None, verdict=None)
    return photo, replace(edits, adjustments=adjustments, method=method)


def _saved_edits(photo: Photo, source: Path | None, settings: Settings) -> Edits | None:
    if settings.edit_file is None and not settings.saved_edits:
        return None
    if source is None:
        raise PlguiError("An edit file belongs to a photo's file, and cannot be used with an array.")
    store = Store.of(source, photo)
    if settings.edit_file:
        return store.read(settings.edit_file)
    edits, problem = store.load()
    if problem and not edits:
        raise PlguiError(problem)
    return edits


def find_shake(photo: Photo, edits: Edits, settings: Settings, device: torch.device) -> Iterator[Progress]:
    """The last step holds the shake to restore with: the one given, or else the search's."""
    if edits.shake is not None:
        yield Progress(Stage.INITIALIZE, 1, edits.shake, edits.verdict)
    else:
        given = settings.key_points
        start = None if given is None else Shake.along(photo.orientation.inverse.offsets(checked_key_points(given)))
        yield from search_for(photo, replace(edits, pinned=frozenset()), start, device)


def search_for(photo: Photo, edits: Edits, start: Shake | None, device: torch.device) -> Iterator[Progress]:
    """The steps of the edits' method, from nothing or from a user's path."""
    method, pinned = edits.method, frozenset() if start is None else edits.pinned
    if method.name == "published":
        steps = partial(published_search, method=method, solver=edits.adjustments.solver)
    else:
        steps = partial(search, decoder=method.decoder, roll_regions=edits.roll_regions)
    return or_on_the_cpu(partial(steps, photo, edits.region, start=start, pinned=pinned), device)


def restored_tiles(
    development: Development, shake: Shake, device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[tuple[Box, Array]]:
    """The whole scene in sensor values. Tiles that are `finished` already are used as they are."""
    photo = development.photo
    for box in tile_grid(photo.frame):
        yield box, finished[box] if box in finished else restore(photo, shake, box, device, development.adjustments)


def exported(
    development: Development, shake: Shake, export: "Export", device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[float]:
    """Restore the picture and write it, yielding the share that is done. A cancelled export leaves no trace."""
    total = len(tile_grid(development.photo.frame))
    for count, (box, scene) in enumerate(restored_tiles(development, shake, device, finished), 1):
        export.add(box, scene)
        yield (1 - ENCODING_SHARE) * count / total
    for share in export.write():
        yield 1 - ENCODING_SHARE * (1 - share)
