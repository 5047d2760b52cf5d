"""Row banding: an offset that the readout adds to each row. Undoing a vertical shake would amplify it."""

import cv2
import numpy as np

from plgui.photo.noise import Noise
from plgui.runtime.arrays import Array

SEGMENTS, SMALLEST_SIDE = 16, 192
REACH = 10.0
"""A row is compared with those within about this many pixels. Broader bands are not amplified."""
CERTAIN = 0.5
"""Banding is removed once its variance is this share of the error in measuring it."""
SIGNIFICANCE, MOST_LIKENESS = 6.0, 0.3
"""The halves of the rows must agree by so many standard errors, and rows one and two apart by less than this share."""
STRONGEST = 1.5
"""In standard deviations of the read noise. Stronger stripes belong to the scene."""


def remove_banding(samples: Array, period: int, noise: Noise) -> None:
    """In place, from (height, width) samples whose colours repeat with `period`.

    Banding is the same all along a row and unrelated from one row to the next. A scene's lines are seldom either.
    """
    if min(samples.shape) < SMALLEST_SIDE:
        return
    length = samples.shape[1] // SEGMENTS // period * period
    means = np.einsum("rsp->rs", samples[:, : SEGMENTS * length].reshape(-1, SEGMENTS, length)) * (
        noise.photons / length
    )
    smooth = np.empty_like(means)
    for phase in range(period):
        smooth[phase::period] = _down_the_rows(means[phase::period], REACH / period)
    ripples = means - smooth
    structure = np.square(ripples - np.median(ripples, axis=1, keepdims=True))
    trust = 1 / ((smooth.clip(0) + noise.read + 0.1) / length + _down_the_rows(structure, 4.0))

    def offsets(part: slice) -> Array:
        return np.asarray(np.average(ripples[:, part], 1, trust[:, part]))

    left, right = offsets(np.s_[: SEGMENTS // 2]), offsets(np.s_[SEGMENTS // 2 :])
    shared, *lagged = (_covariance(left[lag:], right[: len(right) - lag]) for lag in range(3))
    variance, errors = shared - max(lagged[0], 0), 0.6 / trust.sum(1)
    # Print can mislead the noise's measure, but not the differences along a blank part of a row.
    steps = np.diff(samples[::5, : SEGMENTS * length : period].reshape(-1, length // period))
    strongest = STRONGEST**2 * min(noise.read + 0.5, np.quantile(steps.var(1), 0.05) * noise.photons**2)
    measurable = variance > CERTAIN * np.median(errors)
    significant = shared > SIGNIFICANCE * (_covariance(left, left) * _covariance(right, right) / len(left)) ** 0.5
    if measurable and significant and max(np.abs(lagged)) < MOST_LIKENESS * shared and variance < 2 * strongest:
        limit = 3 * min(variance, strongest) ** 0.5
        bands = (offsets(np.s_[:]) * variance / (variance + errors)).clip(-limit, limit)
        samples -= (bands / noise.photons).astype(np.float32)[:, None]


def _down_the_rows(values: Array, radius: float) -> Array:
    return cv2.GaussianBlur(np.ascontiguousarray(values), (1, 0), 0, sigmaY=radius)


def _covariance(first: Array, second: Array) -> float:
    """From medians, so that a few real edges do not count."""
    together, apart = (1.48 * np.median(np.abs(first + sign * second)) for sign in (1, -1))
    return float(together**2 - apart**2) / 4
