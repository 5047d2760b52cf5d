"""Hot, dead and autofocus pixels. They are sharp however the camera moved, so deconvolved they become scribbles.

Samples are (height, width), and are repaired in place.
"""

import cv2
import numpy as np

from plgui.photo.noise import Noise
from plgui.runtime.arrays import Array

LEAST_DEVIATIONS, DEAD_DEVIATIONS = 8.0, 4.5
ISOLATION = 4.0
"""A hot pixel stands out this many times more than any other within two pixels. A lens spreads even a star further."""
PAIR_ISOLATION, DEAD_ISOLATION = 5.0, 2.0
"""The same for two hot pixels together, and for one or two dead ones."""
DEAD = 0.45
"""A dead pixel records less than this share of its light."""
STRIP = 96
"""Rows that are examined at once. So few stay in the cache."""
LATTICE, FEWEST_REPEATS = 96, 4
"""Autofocus pixels repeat with a period that divides this."""
MASKED = 0.15
"""They record at least this share more or less light than their neighbours."""
SIGNIFICANCE, MOST_MASKED = 6.0, 0.08
"""In standard errors, for a place in the lattice. If a larger share of places stand out, the scene has a pattern."""
PLAIN_DEVIATIONS = 12.0, 6.0
"""A hot and a dead pixel are beyond doubt if they stand out so far, while their neighbours show nothing but noise."""
FEWEST_PLAIN, PLAIN_SHARE = 4, 0.1
"""With so many of those, and such a share of the suspects, the sensor has the fault. The others are then mended too."""


def medians(samples: Array, period: int) -> Array:
    """What each sample is expected to be: the median of its own colour around it. Colours repeat with `period`."""
    expected = np.empty_like(samples)
    for row, column in np.ndindex(period, period):
        expected[row::period, column::period] = cv2.medianBlur(
            np.ascontiguousarray(samples[row::period, column::period]), 3
        )
    return expected


def repair_hot_pixels(samples: Array, expected: Array, noise: Noise) -> None:
    peaks = isolated_peaks(samples, expected, noise)
    _mend(samples, expected, peaks, expected[peaks], noise)


def isolated_peaks(samples: Array, expected: Array, noise: Noise) -> tuple[Array, Array]:
    """The rows and columns of the samples that stand far above the noise, and above all their neighbours."""
    excess, ring = samples - expected, np.ones((5, 5), np.uint8)
    ring[2, 2] = 0
    rivals: Array = cv2.dilate(excess, ring)
    rivals *= ISOLATION
    rows, columns = suspects = np.nonzero(excess > rivals)
    high = excess[suspects] > LEAST_DEVIATIONS * _deviation(expected[suspects], noise)
    return rows[high], columns[high]


def repair_other_pixels(samples: Array, expected: Array, period: int, noise: Noise) -> None:
    """Autofocus pixels, then dead ones and hot pairs."""
    for row, column in _masked_phases(samples, expected, period, noise):
        samples[row::LATTICE, column::LATTICE] = expected[row::LATTICE, column::LATTICE]
    found = []
    for top in range(0, len(samples), STRIP):
        values, usual = (image[top : top + STRIP] * np.float32(noise.photons) for image in (samples, expected))
        odd = np.square(values - usual) > DEAD_DEVIATIONS**2 * (usual.clip(0) + np.float32(noise.read + 1))
        odd &= (values < DEAD * usual) | (DEAD * values > usual)
        suspects = np.divmod(np.flatnonzero(odd) + top * samples.shape[1], samples.shape[1])
        value, excess = samples[suspects], samples[suspects] - expected[suspects]
        # Each is set against the second most extreme of its neighbours, since the most may be faulty too.
        kin, near = np.sort(samples[_around(samples, suspects, 1, period)]), _around(samples, suspects, 2, 1)
        # Near an edge the median is off, most in a large tile, but alike for all the neighbours.
        others = samples[near] - expected[near]
        bias = np.median(others, axis=1)
        rivals = np.sort((others - bias[:, None]) / excess[:, None])[:, -3]
        dead = (value < DEAD * kin[:, 2] - _deviation(kin[:, 2], noise)) & (DEAD_ISOLATION * rivals < 1)
        hot = (value - kin[:, -3] > LEAST_DEVIATIONS * _deviation(kin[:, -3], noise)) & (PAIR_ISOLATION * rivals < 1)
        found.append([each[dead | hot] for each in (*suspects, expected[suspects] + bias)])
    rows, columns, mended = map(np.concatenate, zip(*found, strict=True))
    _mend(samples, expected, (rows, columns), mended, noise)


def _mend(samples: Array, expected: Array, suspects: tuple[Array, Array], mended: Array, noise: Noise) -> None:
    """A glint or a speck in the scene can pass for a faulty pixel, but a lens spreads some of it to the next ones."""
    near = _around(samples, suspects, 2, 1)
    deviations = (samples[near] - expected[near]) / _deviation(expected[near], noise)
    own = deviations[:, 12]
    spread = np.sort(np.sign(own)[:, None] * deviations[:, [7, 11, 13, 17]])[:, :3].mean(1)  # One may be faulty too.
    quiet = np.sort(np.abs(deviations))[:, -3] < 3
    plain = quiet & (spread < 0.3) & ((own > PLAIN_DEVIATIONS[0]) | (own < -PLAIN_DEVIATIONS[1]))
    proven = plain.sum() >= max(FEWEST_PLAIN, PLAIN_SHARE * len(plain))
    glaring = quiet & (np.abs(own) > 2 * PLAIN_DEVIATIONS[0]) & (spread < 1)
    samples[suspects] = np.where(proven | glaring, mended, samples[suspects])


def _around(image: Array, places: tuple[Array, Array], reach: int, step: int) -> tuple[Array, Array]:
    """One row of indices for each place, which is among them."""
    shifts = step * np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, 1, -1)
    rows, columns = (
        (place[:, None] + shift) % side for place, shift, side in zip(places, shifts, image.shape, strict=True)
    )
    return rows, columns


def _masked_phases(samples: Array, expected: Array, period: int, noise: Noise) -> Array:
    """The places in the lattice that are too dark or too bright all over the frame."""
    down, across = len(samples) // LATTICE // 3, samples.shape[1] // LATTICE
    if down * across < FEWEST_REPEATS:
        return np.zeros((0, 2), int)

    def folded(image: Array) -> Array:
        thirds = image[: 3 * down * LATTICE].reshape(3, down, LATTICE, -1).sum(1)
        return np.asarray(thirds[..., : across * LATTICE].reshape(3, LATTICE, across, LATTICE).sum(2))

    # Each third of the frame has to agree, or one lamp could mark a place.
    shares = np.abs(folded(samples) / folded(expected).clip(1e-6) - 1)
    phases = np.argwhere(shares.min(0) > max(MASKED, 6 * np.median(shares)))

    def stands_out(row: int, column: int, others: Array) -> bool:
        usual = others[row::LATTICE, column::LATTICE]
        values = samples[row::LATTICE, column::LATTICE][:, : usual.shape[1]]
        deviations = ((values - usual) / _deviation(usual, noise)).clip(-4, 4)
        return bool(abs(deviations.mean()) * deviations.size**0.5 > SIGNIFICANCE * max(1, deviations.std()))

    # A line in the scene differs from the median too, but not from the next sample along it.
    rivals = expected, samples[:, period:]
    phases = phases[[all(stands_out(row, column, each) for each in rivals) for row, column in phases.tolist()]]
    return phases if len(phases) <= MOST_MASKED * LATTICE**2 else phases[:0]


def _deviation(level: Array, noise: Noise) -> Array:
    return np.asarray(np.sqrt(level.clip(0) * noise.photons + noise.read + 1) / noise.photons)
