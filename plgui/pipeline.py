"""The one path from a Photo to a result. The window, the command line and the API all go through it.

Each long step is a generator: to show progress is to iterate, and to cancel is to stop.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import torch

from plgui.develop.development import Development
from plgui.edits.model import Edits
from plgui.estimate.progress import Candidate, Progress, Stage
from plgui.estimate.published import published_search
from plgui.estimate.rating import rated
from plgui.estimate.search import search
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.fallback import or_on_the_cpu
from plgui.restore.grid import overlapping, tile_grid
from plgui.restore.seams import Seams
from plgui.restore.tiles import restored_tile, tiles
from plgui.runtime.arrays import Array
from plgui.settings import Settings
from plgui.shake.model import Shake, checked_key_points

if TYPE_CHECKING:
    from plgui.export.in_place import Replacement
    from plgui.export.writing import Export

ENCODING_SHARE = 0.1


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


def ratings(photo: Photo, shakes: Sequence[Shake], device: torch.device) -> Iterator[Candidate | None]:
    """Each shake with its rating, and a pause after each short step."""

    def steps(shake: Shake, device: torch.device) -> Iterator[Candidate | None]:
        yield (yield from rated(photo, shake, device))

    for shake in shakes:
        yield from or_on_the_cpu(partial(steps, shake), device)


def expected_gain(photo: Photo, last: Progress, device: torch.device) -> float:
    """In dB, of the shake that `find_shake` ended with."""
    assert last.shake is not None
    return (last.rated or next(filter(None, ratings(photo, [last.shake], device)))).gain


def restored_tiles(
    development: Development, shake: Shake, device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[tuple[Box, Array]]:
    """The whole scene in sensor values: each tile, and over them each seam. `finished` tiles are used as they are.

    For a lens whose distortion is corrected, the corrected tiles then come over all of those.
    """
    photo, pieces = development.photo, _blended_tiles(development, shake, device, finished)
    if photo.warp is None:
        yield from pieces
        return
    whole = np.empty((photo.frame.height, photo.frame.width, photo.colours), np.float32)
    for box, scene in pieces:
        whole[box.rows, box.columns] = scene
        yield box, scene
    for tile in tile_grid(photo.frame):
        source = photo.warp.source_of(tile, photo.frame)
        yield tile, photo.warp.applied(whole[source.rows, source.columns], source, tile, tile[2:])


def _blended_tiles(
    development: Development, shake: Shake, device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[tuple[Box, Array]]:
    photo, seams = development.photo, Seams(development.photo.frame)
    missing = [tile for tile in tile_grid(photo.frame) if tile not in finished]
    work = partial(restored_tile, photo, shake, device=device, adjustments=development.adjustments)
    made = ((tile, restored.scene) for tile, restored in tiles(work, missing, device))
    for tile, scene in chain(finished.items(), made):
        inner = tile.within(overlapping(tile, photo.frame))
        yield tile, scene[inner.rows, inner.columns]
        yield from seams.add(tile, scene)


def exported(
    development: Development,
    shake: Shake,
    export: Export | Replacement,
    device: torch.device,
    finished: Mapping[Box, Array],
) -> Iterator[float]:
    """Restore the picture and write it, yielding the share that is done. A cancelled export leaves no trace."""
    grid, count = set(tile_grid(development.photo.frame)), 0
    for box, scene in restored_tiles(development, shake, device, finished):
        export.add(box, scene)
        count += box in grid
        yield (1 - ENCODING_SHARE) * min(count / len(grid), 1)
    for share in export.write():
        yield 1 - ENCODING_SHARE * (1 - share)
