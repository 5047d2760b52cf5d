"""How a lens spreads a shake over the frame. A camera turns, so through a wide lens the edges move further.

With focal length f, a turn that moves the lens's axis by p moves the place u by (I + u uᵀ / f²) p.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from plgui.runtime.arrays import Array

FILM_DIAGONAL = 43.27
"""In millimetres. Focal lengths are stated as for 35 mm film."""
WIDEST = 12


class Lens(NamedTuple):
    focal_length: float
    """In pixels."""
    offset: complex = 0j
    """Of the place that the path describes, from the lens's axis."""

    @classmethod
    def of(cls, millimetres: float, size: Sequence[int]) -> Self:
        """For a frame of this (width, height)."""
        return cls(millimetres * math.hypot(*size) / FILM_DIAGONAL)

    def millimetres(self, size: Sequence[int]) -> float:
        return self.focal_length * FILM_DIAGONAL / math.hypot(*size)

    def growth(self, radius: float) -> float:
        """The share by which a move away from the axis is longer, so far out."""
        return (radius / self.focal_length) ** 2

    def moved(self, offset: complex) -> Self:
        return self._replace(offset=self.offset + offset)

    def reduced(self, factor: float) -> Self:
        return type(self)(self.focal_length / factor, self.offset / factor)


def view(offset: complex, lens: Lens | None) -> Array:
    """(3, 2): from a pose (x, y, clockwise radians) at one place, to the move at the place x + iy pixels from it."""
    if lens is None:
        return np.array([(1, 0), (0, 1), (-offset.imag, offset.real)])
    here, there = (_from_axis(each) for each in (lens, lens.moved(offset)))
    return np.asarray(np.linalg.solve(np.column_stack([here, (0, 0, 1)]), there))


def path_at(key_points: Array, angles: Array, offset: complex, lens: Lens | None = None) -> Array:
    """The path at the place x + iy pixels away, for small clockwise `angles` in degrees."""
    return np.asarray(np.column_stack([key_points, np.radians(angles)]) @ view(offset, lens), np.float32)


def _from_axis(lens: Lens) -> Array:
    place = np.array([lens.offset.real, lens.offset.imag])
    return np.vstack([np.eye(2) + np.outer(place, place) / lens.focal_length**2, (-place[1], place[0])])
