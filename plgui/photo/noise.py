"""The noise model, variance = value / photons + read / photons², and its measurement from one picture."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from plgui.photo.censoring import uncensored
from plgui.photo.grain import grain_share
from plgui.photo.mosaic import repeated
from plgui.runtime.arrays import Array

BLOCK, MOSAIC_BLOCK = 8, 12
"""Sides of the blocks. Of a mosaic only the greens are used, whose close spacing lets in least texture."""
MOST_BLOCKS = 60_000
"""More blocks than this only take longer."""
LEVELS = 16
"""How many brightness groups the line is fitted through."""
FLAT = 1.3
"""A block counts as flat while its coarse detail is less than this many times the noise."""
TEXTURE_LEAK = 0.2
"""The fine detail of a typical texture, for each unit by which its coarse detail is stronger."""
FLATTEST_SHARE = 0.03
"""If hardly any block is flat, this share is used. Fewer let in less texture, but give a noisier figure."""
FEWEST_FLAT_BLOCKS = 12
LEAST_COUNT = 0.05
"""No picture is taken to have less variance than so many photons would give it."""
SCATTER = 0.1
"""How far from the line a group's variance may lie by chance, as a share."""
MOST_PHOTONS_AT_MEAN = 3000.0
"""The solver and the search know no cleaner picture, so they count one as having this many."""
MOST_PHOTONS_AT_MEAN_PROCESSED = 600.0
"""The same for pictures that were demosaiced or compressed, whose errors grow with the detail."""
CORRELATED = 1.8
"""Noise counts as processed once it is this much stronger in coarse detail than in fine."""
WHITE, FINEST = 1.25, 0.78
"""In a very clean picture, texture is as strong there. But the noise is then white: its fine detail is less than the
first of these times as strong as the finest, the patterns after the second share."""
SMOOTHED_AWAY = 1.6
"""Processing weakens even the coarse grain by about this much. Too low a level is the worse mistake."""
AGREED_SHARE = 0.5
"""The blocks' figure is the more exact, so it stands if the network finds at least this share of it."""

SHADING, FINE = 0.1, 0.6
"""Of a block's patterns from smoothest to roughest, those before the first share say nothing of its texture, and
those after the second are its fine detail."""
MOST_CLIPPED = 0.15
"""The share of a block's samples that may be at white."""
AGREEMENT = 1.25
"""A file's own noise profile is used if it is within this factor of the picture's noise."""


@dataclass(frozen=True)
class Noise:
    photons: float
    """The count at value 1."""
    read: float = 0.0
    """The variance in the dark, in photons²."""
    processed: bool = False
    """Whether demosaicing or compression has correlated it. `photons` then describes its coarse grain."""
    given: bool = False
    """Whether the user stated the photons."""
    present: float = 1.0
    """The variance that is really there, over the least that any picture is treated as having."""
    shot: float = 1.0
    """The share of the photon noise that is really there. Only the finisher makes use of so clean a picture."""

    @classmethod
    def of(cls, gain: float, dark: float, level: float, processed: bool) -> Self:
        """For the variance `gain * value + dark`, in a picture whose mean is `level`."""
        most = MOST_PHOTONS_AT_MEAN_PROCESSED if processed else MOST_PHOTONS_AT_MEAN
        # Where the noise hardly grows with the light, a floor on the gain keeps counts in the solver's range.
        stated = max(gain, level / most, dark**0.5 / 6)
        return cls(1 / stated, dark / stated**2, processed, shot=gain / stated)


def measure_noise(
    samples: Array,
    tile: Array | None,
    clip: float,
    compressed: bool = False,
    floor: float = -math.inf,
    profile: tuple[float, float] | None = None,
    eight_bit: bool = False,
    digits: int = 4,
) -> Noise:
    """Measure a photo's (height, width, planes) samples, which were cut off at `floor` and at `clip`.

    Each block is split into orthogonal patterns, from smooth to rough. White noise puts independent shares in them, so
    the blocks with the least coarse detail can be picked without bias, and their fine detail is the noise. `profile`
    is the slope and intercept that the file states. An `eight_bit` picture is processed however clean its grain, being
    too coarse and too curved to be a sensor's own.
    """
    planes = samples.shape[2]
    # The colours of a bitmap share much of their noise, so it is measured on their mean, as the search sees them.
    grey = samples.mean(axis=2) if planes > 1 else samples[..., 0]
    level = max(float(grey[::5, ::5].mean()), 1e-4)
    used = np.ones((BLOCK, BLOCK), bool) if tile is None else repeated(tile, (MOSAIC_BLOCK, MOSAIC_BLOCK)) == 1
    gain, dark = _fit_line(grey, used, floor, clip)
    processed = compressed
    if tile is None and min(grey.shape) >= 8 * BLOCK:
        even = grey[: len(grey) // 2 * 2, : grey.shape[1] // 2 * 2]
        halved = (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4
        coarse_gain, coarse_dark = (4 * value for value in _fit_line(halved, used, -math.inf, clip))
        if coarse_gain * level + coarse_dark > CORRELATED * (gain * level + dark):
            # Rounding to 8 bits adds white noise, which hides the rest.
            processed = processed or eight_bit or not _is_white(grey, used, clip)
        if processed:
            gain, dark = SMOOTHED_AWAY * coarse_gain, SMOOTHED_AWAY * coarse_dark
    share = 1.0
    if eight_bit:
        # A clean picture has no flat blocks but blank ones, and its finest texture is then measured as noise.
        share = grain_share(samples, clip, gain, dark)
    present = planes * share * (gain * level + dark)
    scale = planes * min(1, share * (1 + share / AGREED_SHARE))
    # Their last digits depend on how many threads BLAS has, and would show in the picture.
    gain, dark, present = (float(f"{figure:.{digits}g}") for figure in (scale * gain, scale * dark, present))
    if profile and 1 / AGREEMENT < (gain * level + dark) / (profile[0] * level + profile[1]) < AGREEMENT:
        gain, dark = profile
    most = MOST_PHOTONS_AT_MEAN_PROCESSED if processed else MOST_PHOTONS_AT_MEAN
    noise = Noise.of(gain, dark, level, bool(processed))
    return replace(noise, processed=bool(processed or eight_bit), present=float(present * most / level**2))


def _fit_line(image: Array, used: Array, floor: float, clip: float) -> tuple[float, float]:
    """The slope and intercept of variance against value, neither below zero, from the `used` pixels of each block."""
    blocks, energy = _energies(image, used, clip)
    if not len(blocks):
        return 0.0, 0.0
    count = blocks.shape[1]
    # The very roughest pattern is left out: it holds any mismatch between a mosaic's two greens.
    coarse, fine = (energy[:, round(SHADING * count) : round(FINE * count)], energy[:, round(FINE * count) : -1])
    coarse, fine, points = coarse.mean(1), fine.mean(1), []
    # Were blocks sorted by the very mean that is plotted, its noise would flatten the line.
    rank, mean = blocks[:, ::2].mean(1), blocks[:, 1::2].mean(1)
    for group in np.array_split(np.argsort(rank), np.clip(len(mean) // (4 * FEWEST_FLAT_BLOCKS), 1, LEVELS)):
        order = group[np.argsort(coarse[group])]
        flattest = order[: max(FEWEST_FLAT_BLOCKS, round(FLATTEST_SHARE * len(group)))]
        flat = order[: max(len(flattest), np.count_nonzero(coarse[group] < FLAT * fine[flattest].mean()))]
        points.append((mean[flat].mean(), fine[flat].mean(), coarse[flat].mean()))
    values, variances, coarser = np.array(points, np.float64).T
    if not used.all():  # A mosaic's noise is white, so coarse detail beyond it is texture, of which some is fine.
        variances = np.maximum(variances - TEXTURE_LEAK * (coarser - variances).clip(0), variances / 2)
    gain, dark = 0.0, 0.0
    for _ in range(3):
        gain, dark = _lower_line(*uncensored(values, variances, floor, clip, gain))
    return gain, dark


def _is_white(image: Array, used: Array, clip: float) -> bool:
    """Whether the spectrum of the flattest blocks ends on a level floor."""
    _, energy = _energies(image, used, clip)
    _, coarse, fine, finest = np.split(energy, [round(share * used.sum()) for share in (SHADING, FINE, FINEST)], 1)
    flattest = np.argsort(coarse.mean(1))[: max(4 * FEWEST_FLAT_BLOCKS, len(energy) // 10)]
    return bool(fine[flattest].sum() * finest.shape[1] < WHITE * finest[flattest].sum() * fine.shape[1])


def _energies(image: Array, used: Array, clip: float) -> tuple[Array, Array]:
    """The samples of blocks that are neither clipped nor blank, and each block's energy in each pattern."""
    side, (down, across) = len(used), np.array(image.shape) // len(used)
    grid = image[: down * side, : across * side].reshape(down, side, across, side).swapaxes(1, 2)
    stride = max(1, math.ceil(math.sqrt(down * across / MOST_BLOCKS)))
    blocks = grid[::stride, ::stride][:, :, used].reshape(-1, used.sum())
    blocks = blocks[((blocks >= 0.98 * clip).mean(1) <= MOST_CLIPPED) & (np.ptp(blocks, axis=1) > 0)]
    return blocks, np.square((blocks - blocks.mean(1, keepdims=True)) @ _patterns(used))


def _patterns(used: Array) -> Array:
    """Orthonormal columns, smoothest first: the principal components of a typical scene at those pixels."""
    places = np.argwhere(used)
    likeness = np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / 4)
    return np.linalg.eigh(likeness)[1][:, ::-1].astype(np.float32)


def _lower_line(values: Array, variances: Array) -> tuple[float, float]:
    """The line that most points lie close to. Texture can only raise a variance, so those above it count for less."""
    values = values.clip(0)
    offsets = max(values.mean(), 1e-9) * np.append(1e-6, np.geomspace(1e-3, 100, 120))
    # In a black frame no point fixes the slope, and any gain would fit.
    offsets = offsets.clip((LEAST_COUNT * variances.mean()) ** 0.5 - values.mean())
    # For each offset, each point implies a gain. The best pair is the one that the other points agree with.
    gains = np.log((variances + 1e-20) / (values + offsets[:, None]))
    excess = (gains[:, None, :] - gains[:, :, None]) / SCATTER
    costs = (np.log1p(excess**2) * np.where(excess > 0, 1, 2)).sum(2)
    offset, point = np.unravel_index(costs.argmin(), costs.shape)
    gain = float(np.exp(np.average(gains[offset], weights=1 / (1 + excess[offset, point] ** 2))))
    return gain, gain * float(offsets[offset])
