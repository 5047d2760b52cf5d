"""Fading neighbouring tiles into each other.

A wrong kernel's ripples reach further than any halo, so two tiles never quite agree. Each is therefore restored a
little beyond its sides, and a *seam* is the strip along one side, in which the tiles are blended.
"""

import numpy as np

from plgui.photo.orientation import Box
from plgui.restore.grid import FEATHER, fade, overlapping, tile_grid
from plgui.runtime.arrays import Array


class Seams:
    """Tiles may come in any order."""

    def __init__(self, frame: Box, replaceable: bool = False) -> None:
        """For tiles to be `replaceable`, their parts of each seam are kept after it is finished."""
        self._frame, self._replaceable = frame, replaceable
        self._parts: dict[Box, dict[Box, Array]] = {}
        grid = tile_grid(frame)
        seams = [tile._replace(left=tile.left - FEATHER, width=2 * FEATHER) for tile in grid if tile.left]
        seams += [tile._replace(top=tile.top - FEATHER, height=2 * FEATHER) for tile in grid if tile.top]
        self._tiles_of = {seam.overlap(frame): list[Box]() for seam in seams}
        self._seams_of: dict[Box, list[Box]] = {}
        boxes = np.array(list(self._tiles_of)).reshape(-1, 4)
        for tile in grid:
            reach = np.array(overlapping(tile, frame))
            meets = ((boxes[:, :2] < reach[:2] + reach[2:]) & (boxes[:, :2] + boxes[:, 2:] > reach[:2])).all(1)
            self._seams_of[tile] = [Box(*seam) for seam in boxes[meets].tolist()]
            for seam in self._seams_of[tile]:
                self._tiles_of[seam].append(tile)

    def add(self, tile: Box, values: Array) -> list[tuple[Box, Array]]:
        """Take the values of a tile's `overlapping` box, and return the seams that it finishes."""
        frame, reach, finished = self._frame, overlapping(tile, self._frame), []
        for seam in self._seams_of[tile]:
            part, parts = seam.overlap(reach), self._parts.setdefault(seam, {})
            down, across = fade(part.rows, tile.rows, frame.height), fade(part.columns, tile.columns, frame.width)
            parts[tile] = (
                np.outer(down, across)[..., None] * values[part.within(reach).rows, part.within(reach).columns]
            )
            if len(parts) == len(self._tiles_of[seam]):
                finished.append((seam, self._blended(seam)))
                if not self._replaceable:
                    del self._parts[seam]
        return finished

    def remove(self, tile: Box) -> list[Box]:
        """Returns the seams that are unfinished without it."""
        for seam in self._seams_of[tile]:
            self._parts.get(seam, {}).pop(tile, None)
        return self._seams_of[tile]

    def _blended(self, seam: Box) -> Array:
        parts = [self._parts[seam][tile] for tile in self._tiles_of[seam]]
        total = np.zeros((seam.height, seam.width, parts[0].shape[2]), np.float32)
        for tile, part in zip(self._tiles_of[seam], parts, strict=True):
            place = seam.overlap(overlapping(tile, self._frame)).within(seam)
            total[place.rows, place.columns] += part
        return total
