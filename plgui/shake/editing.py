"""Changing one part of a shake while the rest follows."""

from dataclasses import replace

import numpy as np

from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.model import Shake


def with_path(shake: Shake, points: Array) -> Shake:
    """With the same thickness and roll. Fine-tuning is kept only if the path's shape is."""
    old, angles = shake.key_points, shake.angles
    if old is not None and old.shape == points.shape:
        if np.ptp(points - old, axis=0).max() < 1e-3:
            return shake if np.array_equal(old, points) else replace(shake, key_points=points)
        before, after = trajectory.centred(old), trajectory.centred(points)
        factor = float((before * after).sum() / (np.square(before).sum() + 1e-9))
        # To scale or half-turn the path is to do so all over the frame.
        if angles is not None and np.allclose(after, factor * before, atol=1e-2):
            angles = factor * angles
    elif angles is not None:
        angles = trajectory.resampled(angles, len(points))
    return Shake.along(points, angles, shake.thickness)


def sweep_of(angles: Array) -> float:
    """From the least angle to the most, and negative if the most comes first."""
    return float(np.ptp(angles) * np.sign(angles.argmax() - angles.argmin()))


def with_sweep(angles: Array, sweep: float) -> Array:
    """The same course of angles, scaled; or an even one, if they are all alike."""
    course = angles if np.ptp(angles) else np.linspace(-1, 1, len(angles))
    return np.asarray(course * (sweep / sweep_of(course)), np.float32)
