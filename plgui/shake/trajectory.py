"""The trajectory: a natural cubic spline through key points that are evenly spaced in time.

Key points are arrays of shape (..., count, 2) holding (x, y) in pixels, with y pointing down.
Nothing here needs torch, so the window can draw a path before the engine has loaded.
"""

from functools import cache

import numpy as np

from plgui.runtime.arrays import Array

KEY_POINTS = 8
"""How many key points a search uses, and the KTN takes."""

CURVE_SAMPLES = 256
"""Enough moments to find a trajectory's centre and extent, and to draw it smoothly."""


def spline_weights(count: int, times: Array) -> Array:
    """The matrix B, of shape (len(times), count), for which B @ key_points is the path at `times` in [0, 1]."""
    if count == 1:
        return np.ones((len(times), 1), np.float32)
    identity = np.eye(count)
    curvature = np.zeros((count, count))
    if count > 2:
        bands = 4 * np.eye(count - 2) + np.eye(count - 2, k=1) + np.eye(count - 2, k=-1)
        curvature[1:-1] = np.linalg.solve(bands, 6 * np.diff(identity, 2, axis=0))
    position = times * (count - 1)
    segment = np.minimum(position.astype(int), count - 2)
    after = (position - segment)[:, None]
    before = 1 - after
    straight = before * identity[segment] + after * identity[segment + 1]
    bent = (before**3 - before) * curvature[segment] + (after**3 - after) * curvature[segment + 1]
    return np.asarray(straight + bent / 6, np.float32)


@cache
def exposure_weights(count: int, samples: int) -> Array:
    """Spline weights for the middles of `samples` equal parts of the exposure, with the mean position removed."""
    weights = spline_weights(count, (np.arange(samples) + 0.5) / samples)
    return np.asarray(weights - weights.mean(0))


def curve(key_points: Array) -> Array:
    """The path from the first key point to the last, as (CURVE_SAMPLES, 2) positions."""
    return _curve_weights(len(key_points)) @ key_points


def centred(key_points: Array) -> Array:
    """The same path with its mean position at the origin, which is the middle of its kernel."""
    return np.asarray(key_points - curve(key_points).mean(0), np.float32)


def reach(key_points: Array) -> float:
    """How far the path strays from its mean position along either axis."""
    return float(np.abs(curve(centred(key_points))).max())


def extent(key_points: Array) -> float:
    """The longer side of the box around the path."""
    return float(np.ptp(curve(key_points), axis=0).max())


@cache
def resampling(old_count: int, new_count: int) -> Array:
    """The matrix that takes key points to the `new_count` centred ones whose path is closest, by least squares."""
    old = _curve_weights(old_count)
    return np.asarray(np.linalg.lstsq(_curve_weights(new_count), old - old.mean(0))[0], np.float32)


def resampled(key_points: Array, count: int) -> Array:
    return resampling(len(key_points), count) @ key_points


def random_walk(rng: np.random.Generator, count: int, size: float) -> Array:
    """Centred key points of a plausible shake of extent `size`: uneven steps that partly keep their heading."""
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, rng.uniform(0.2, 1.8), count))
    steps = rng.uniform(0.1, 1, (count, 1)) * np.stack([np.cos(heading), np.sin(heading)], axis=1)
    points = centred(np.cumsum(steps, axis=0))
    return points * (size / extent(points))


@cache
def _curve_weights(count: int) -> Array:
    return spline_weights(count, np.linspace(0, 1, CURVE_SAMPLES))
