"""Restoring a whole frame: its tiles, the seams between them, and the correction of its lens's distortion."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain

import numpy as np
import torch

from plgui.photo.adjustments import Adjustments
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.grid import overlapping, tile_grid
from plgui.restore.seams import Seams
from plgui.restore.tiles import restored_tile, tiles
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake


def restore_frame(
    photo: Photo, shake: Shake, adjustments: Adjustments, device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[tuple[Box, Array]]:
    """The scene in sensor values: each tile, and over them each seam. `finished` tiles are used as they are.

    For a lens whose distortion is corrected, the corrected tiles then come over all of those.
    """
    pieces = _blended_tiles(photo, shake, adjustments, device, finished)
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
    photo: Photo, shake: Shake, adjustments: Adjustments, device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[tuple[Box, Array]]:
    seams, missing = Seams(photo.frame), [tile for tile in tile_grid(photo.frame) if tile not in finished]
    work = partial(restored_tile, photo, shake, device=device, adjustments=adjustments)
    made = ((tile, restored.scene) for tile, restored in tiles(work, missing, device))
    for tile, scene in chain(finished.items(), made):
        inner = tile.within(overlapping(tile, photo.frame))
        yield tile, scene[inner.rows, inner.columns]
        yield from seams.add(tile, scene)
