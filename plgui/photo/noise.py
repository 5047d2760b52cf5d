"""The noise model, variance = value / photons + read / photons², and its measurement from one picture."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plgui.runtime.arrays import Array

BLOCK = 8
MOST_BLOCKS = 60_000
"""More blocks than this only take longer."""
LEVELS = 16
"""How many brightness groups the line is fitted through."""
FLATTEST_SHARE = 0.12
"""Fewer blocks let in less texture, but give a noisier figure."""
FEWEST_FLAT_BLOCKS = 12
SCATTER = 0.1
"""How far from the line a group's variance may lie by chance, as a share."""
MOST_PHOTONS_AT_MEAN = 3000.0
"""Cleaner pictures are treated as having this many: past it, errors in the kernel matter more than the noise."""
MOST_PHOTONS_AT_MEAN_PROCESSED = 600.0
"""The same for pictures that were demosaiced or compressed, whose errors grow with the detail."""
CORRELATED = 1.8
"""Noise counts as processed once it is this much stronger in coarse detail than in fine."""
SMOOTHED_AWAY = 1.6
"""Processing weakens even the coarse grain by about this much. Too low a level is the worse mistake."""

_INDEX = np.arange(BLOCK)
_COSINES = (
    np.cos(np.pi / BLOCK * np.outer(_INDEX, _INDEX + 0.5)) * np.sqrt((2 - (_INDEX[:, None] == 0)) / BLOCK)
).astype("f")
_FREQUENCY = _INDEX[:, None] + _INDEX
_FINE = _FREQUENCY >= BLOCK
_COARSE = (_FREQUENCY > 0) & ~_FINE


@dataclass(frozen=True)
class Noise:
    photons: float
    """The count at value 1."""
    read: float = 0.0
    """The variance in the dark, in photons²."""
    processed: bool = False
    """Whether demosaicing or compression has correlated it. `photons` then describes its coarse grain."""


def measure_noise(samples: Array, tile: Array | None, clip: float, compressed: bool = False) -> Noise:
    """Measure a photo's (height, width, planes) samples.

    Each 8 x 8 block is split into coarse and fine cosines. White noise puts independent shares in the two, so the
    blocks with the least coarse detail can be picked without bias, and their fine detail is the noise.
    """
    planes = samples.shape[2]
    # The colours of a bitmap share much of their noise, so it is measured on their mean, as the search sees them.
    grey = samples.mean(axis=2) if planes > 1 else samples[..., 0]
    level = max(float(grey[::5, ::5].mean()), 1e-4)
    gain, dark = _fit_line(list(_single_colours(grey, tile)), clip)
    processed = compressed
    if tile is None and min(grey.shape) >= 8 * BLOCK:
        even = grey[: len(grey) // 2 * 2, : grey.shape[1] // 2 * 2]
        halved = (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4
        coarse_gain, coarse_dark = (4 * value for value in _fit_line([halved], clip))
        processed |= coarse_gain * level + coarse_dark > CORRELATED * (gain * level + dark)
        if processed:
            gain, dark = SMOOTHED_AWAY * coarse_gain, SMOOTHED_AWAY * coarse_dark
    gain, dark = planes * gain, planes * dark
    most = MOST_PHOTONS_AT_MEAN_PROCESSED if processed else MOST_PHOTONS_AT_MEAN
    # Where the noise hardly grows with the light, a floor on the gain keeps counts in the range that the solver knows.
    gain = max(gain, level / most, float(np.sqrt(dark)) / 6)
    return Noise(1 / gain, dark / gain**2, bool(processed))


def _single_colours(image: Array, tile: Array | None) -> Iterator[Array]:
    """The densest regular grids of pixels that each see one colour."""
    if tile is None:
        yield image
        return
    period = 2 if len(tile) == 2 else 3
    for row, column in np.ndindex(period, period):
        if np.ptp(tile[row::period, column::period]) == 0:
            yield image[row::period, column::period]


def _fit_line(planes: list[Array], clip: float) -> tuple[float, float]:
    """The slope and intercept of variance against value, neither below zero."""
    blocks = np.concatenate([_blocks(plane, MOST_BLOCKS // len(planes)) for plane in planes])
    highest, lowest = blocks.max((1, 2)), blocks.min((1, 2))
    blocks = blocks[(highest < 0.98 * clip) & (highest > lowest)]
    if not len(blocks):
        return 0.0, 0.0
    energy = np.square(_COSINES @ blocks @ _COSINES.T)
    mean, coarse, fine = blocks.mean((1, 2)), energy[:, _COARSE].mean(1), energy[:, _FINE].mean(1)
    points = []
    for group in np.array_split(np.argsort(mean), np.clip(len(mean) // (4 * FEWEST_FLAT_BLOCKS), 1, LEVELS)):
        count = max(FEWEST_FLAT_BLOCKS, round(FLATTEST_SHARE * len(group)))
        flat = group[np.argsort(coarse[group])[:count]]
        points.append((mean[flat].mean(), fine[flat].mean()))
    return _lower_line(*np.array(points, np.float64).T)


def _lower_line(values: Array, variances: Array) -> tuple[float, float]:
    """The line that most points lie close to. Texture can only raise a variance, so those above it count for less."""
    values = values.clip(0)
    offsets = max(values.mean(), 1e-9) * np.append(1e-6, np.geomspace(1e-3, 100, 120))
    # For each offset, each point implies a gain. The best pair is the one that the other points agree with.
    gains = np.log((variances + 1e-20) / (values + offsets[:, None]))
    excess = (gains[:, None, :] - gains[:, :, None]) / SCATTER
    costs = (np.log1p(excess**2) * np.where(excess > 0, 1, 2)).sum(2)
    offset, point = np.unravel_index(costs.argmin(), costs.shape)
    gain = float(np.exp(np.average(gains[offset], weights=1 / (1 + excess[offset, point] ** 2))))
    return gain, gain * float(offsets[offset])


def _blocks(plane: Array, most: int) -> Array:
    down, across = plane.shape[0] // BLOCK, plane.shape[1] // BLOCK
    grid = plane[: down * BLOCK, : across * BLOCK].reshape(down, BLOCK, across, BLOCK).swapaxes(1, 2)
    stride = max(1, int(np.ceil(np.sqrt(down * across / most))))
    return grid[::stride, ::stride].reshape(-1, BLOCK, BLOCK)
