"""Noise that the camera has cut off at black or at white, which shifts its mean and shrinks its variance."""

import math
from statistics import NormalDist

import cv2
import numpy as np

from plgui.runtime.arrays import Array

LEAST_PILE = 0.002
"""Noise was cut off at black if this share of the samples has the lowest value."""
NEIGHBOURHOOD = 7

_NORMAL = np.array([NormalDist().inv_cdf((rank + 0.5) / 1000) for rank in range(1000)])


def black_floor(samples: Array) -> float:
    """The value near black at which the noise was cut off, or minus infinity."""
    some = samples[::3, ::5].ravel()
    floor = float(some.min())
    above = np.sort(some[some > floor])
    if abs(floor) > 0.02 or len(above) < 100 or len(above) > (1 - LEAST_PILE) * len(some):
        return -math.inf
    # Without read noise, an empty pixel is truly at 0, and the next value is a whole photon higher.
    return floor if len(np.unique(above[: len(above) // 2])) > 3 else -math.inf


def uncensored(means: Array, variances: Array, low: float, high: float, gain: float) -> tuple[Array, Array]:
    """The means and variances that become these once the noise is clipped to [low, high]."""
    centres, true = means, variances + 1e-20
    for _ in range(30):
        values = _quantiles(centres, true, gain).clip(low, high)
        true = true * (variances / (values.var(1) + 1e-20)).clip(0.5, 2) + 1e-20
        centres = centres + means - values.mean(1)
    return centres, true


def restore_shadows(samples: Array, period: int, floor: float, gain: float, dark: float) -> None:
    """Give each cut-off sample the mean of the values that it may have had, or the shadows would be grey and tinted.

    The colours of the (height, width) samples repeat with `period`, and their variance is gain · value + dark.
    """
    light = np.linspace(0, 1, 400) ** 2 * (25 * gain + 5 * math.sqrt(dark))
    values = _quantiles(light, gain * light + dark + 1e-20, gain)
    recorded = values.clip(floor).mean(1)
    lost = floor + (light - recorded) / (values < floor).mean(1).clip(1e-6)
    for row, column in np.ndindex(period, period):
        plane = samples[row::period, column::period]
        cut = plane <= floor
        plane[cut] = np.interp(cv2.blur(plane, (NEIGHBOURHOOD, NEIGHBOURHOOD))[cut], recorded, lost)


def _quantiles(means: Array, variances: Array, gain: float) -> Array:
    """One row for each mean: evenly spaced quantiles of photon and read noise, by Cornish and Fisher's expansion."""
    skew = (gain**2 * means.clip(0) / variances**1.5).clip(max=1)[:, None]
    shape = (_NORMAL + skew / 6 * (_NORMAL**2 - 1)) / np.sqrt(1 + skew**2 / 18)
    return means[:, None] + np.sqrt(variances)[:, None] * (shape - shape.mean(1, keepdims=True))
