"""Colour filter arrays. A tile gives the colour (0 red, 1 green, 2 blue) that each pixel sees, and repeats."""

from collections.abc import Sequence

import numpy as np

from plgui.runtime.arrays import Array


def _tile(rows: str) -> Array:
    return np.array([["RGB".index(colour) for colour in row] for row in rows.split()])


BAYER = _tile("RG GB")
X_TRANS = _tile("GGRGGB GGBGGR BRGRBG GGBGGR GGRGGB RBGBRG")

INTERPOLATION_TAPS = (0.02, 1.0, 2.0, 1.0, 0.02)
"""Bilinear, with faint outer taps for the corners of an X-Trans frame, where a colour is two pixels away."""


def repeated(tile: Array, shape: Sequence[int]) -> Array:
    """The tile's last two axes repeated to cover (height, width)."""
    (height, width), (down, across) = shape, tile.shape[-2:]
    # np.tile takes ten times as long for a small tile, and freezes the other threads meanwhile.
    rows = np.ascontiguousarray(tile[..., np.arange(width) % across])
    return rows.take(np.arange(height) % down, axis=-2)


def seen_map(tile: Array | None, shape: Sequence[int]) -> Array:
    """(colours, height, width): 1 where a pixel records that colour. With no tile, each records them all."""
    if tile is None:
        return np.ones(shape, np.float32)
    return repeated((tile == np.arange(3)[:, None, None]).astype(np.float32), shape[1:])
