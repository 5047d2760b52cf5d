"""A sensor's black level and the level at which it saturates, where LibRaw's figures cannot be trusted."""

from typing import Any

import numpy as np

from plgui.photo.model import block_means
from plgui.photo.mosaic import repeated
from plgui.photo.noise import Noise
from plgui.photo.orientation import Box
from plgui.photo.raw_tags import RawTags
from plgui.runtime.arrays import Array

FEWEST_CLIPPED = 15
"""Fewer samples at the very top may just be the brightest thing in the scene."""
LOWEST_CLIP, PILE = 0.5, 0.015
"""As shares of the stated white level, and of the highest value."""
NARROWEST_MARGIN, PIECES = 4, 8
FAINT = 0.002
"""A share of the white level by which a masked margin's pieces may differ."""


def subtract_black(samples: Array, raw: Any, indices: Array | None, tags: RawTags, crop: Box) -> float:
    """In place, from the visible samples. Returns the highest black level. `indices` is LibRaw's tile of colours."""
    shape, sizes = samples.shape[:2], raw.sizes
    if tags.black is not None:  # LibRaw drops its fractions, and all but a 2 by 2 pattern.
        top, left = sizes.top_margin - tags.active_corner[0], sizes.left_margin - tags.active_corner[1]
        pattern = np.roll(tags.black, (-top, -left), (0, 1))
        samples -= (
            pattern if pattern.shape[:2] == (1, 1) else np.moveaxis(repeated(pattern.transpose(2, 0, 1), shape), 0, 2)
        )
        highest = float(pattern.max())
        for axis, (deltas, start) in enumerate(zip(tags.black_deltas, (top, left), strict=True)):
            if start >= 0 and len(deltas := deltas[start:][: shape[axis]]) == shape[axis]:
                samples -= np.expand_dims(deltas, (1 - axis, 2))
                highest += float(deltas.max())
        return highest
    blacks = np.array(raw.black_level_per_channel, np.float32)[: samples.shape[2] if indices is None else 4]
    if indices is not None and not blacks.any() and not raw.rgb_xyz_matrix.any():  # LibRaw does not know the camera.
        picture = crop._replace(left=crop.left + sizes.left_margin, top=crop.top + sizes.top_margin)
        blacks += _masked_black(raw.raw_image, picture, raw.white_level)
    samples -= blacks if indices is None else repeated(blacks[indices], shape)[..., None]
    return float(blacks.max())


def darkest(samples: Array) -> float:
    """The level of the darkest part, with its noise averaged away."""
    return float(np.quantile(block_means(samples.astype(np.float32, copy=False), 6), 0.001))


def clip_level(samples: Array, tile: Array | None, noise: Noise) -> float:
    """The lowest value at which a colour saturates. Many cameras do so below the white level that they state.

    An evenly lit surface piles up too. But it keeps its noise, and each colour piles up at a level of its own.
    """
    planes = [(colour, samples[..., colour]) for colour in range(samples.shape[2])]
    if tile is not None and len(tile) == 2:
        planes = [(colour, samples[row::2, column::2, 0]) for (row, column), colour in np.ndenumerate(tile)]
    piles = [(colour, *pile) for colour, values in planes if (pile := _pile(values))]
    levels = [1.0]
    for colour, level, spread in piles:
        variance = min(1, noise.present) * (level / noise.photons + noise.read / noise.photons**2)
        shared = any(other != colour and abs(its / level - 1) < PILE / 3 for other, its, _ in piles)
        levels += [level] * (shared or 4 * spread**2 <= variance)
    return min(levels)


def _pile(values: Array) -> tuple[float, float] | None:
    """The level and the standard deviation of the highest values, if far more lie there than just below."""
    bright = values[values > LOWEST_CLIP * (1 - 2 * PILE)]
    if len(bright) <= FEWEST_CLIPPED:
        return None
    top = np.partition(bright, -FEWEST_CLIPPED)[-FEWEST_CLIPPED]
    pile = bright[np.abs(bright - top) < PILE * top]
    below = np.count_nonzero(np.abs(bright - (1 - 1.5 * PILE) * top) < PILE / 2 * top)
    if top <= LOWEST_CLIP or len(pile) <= 4 * below + FEWEST_CLIPPED:
        return None
    level = float(np.median(pile))
    return level, 1.48 * float(np.median(np.abs(pile - level)))


def _masked_black(numbers: Array, picture: Box, white: float) -> float:
    """From a margin that saw no light: it is alike in all colours and all along, and nothing is darker. Else 0."""
    beside, above = numbers[picture.rows], numbers[:, picture.columns].T
    margins = (
        *(beside[:, : picture.left], beside[:, picture.columns.stop :]),
        *(above[:, : picture.top], above[:, picture.rows.stop :]),
    )
    levels = []
    for margin in (margin for margin in margins if margin.shape[1] >= NARROWEST_MARGIN):
        pieces = np.array_split(margin, PIECES)
        medians = [np.median(piece[row::2, column::2]) for piece in pieces for row, column in np.ndindex(2, 2)]
        if np.ptp(medians) < FAINT * white < min(medians):
            levels.append(float(np.mean(medians)))
    level = min(levels, default=0.0)
    return level if level and darkest(numbers[picture.rows, picture.columns]) > level - 2 * FAINT * white else 0.0
