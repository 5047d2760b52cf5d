"""Changing one part of a shake while the rest follows."""

from dataclasses import replace

import cv2
import numpy as np

from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import FAINTEST, THICKNESS, kernel_of

TUNING_OUTLASTS = 0.15
"""Nothing is left of fine-tuning once this share of the kernel's light has moved."""


def with_path(shake: Shake, points: Array) -> Shake:
    """With the same thickness, roll, lens and uncertainty."""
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
    return redrawn(shake, points, angles, shake.thickness)


def with_path_at(shake: Shake, points: Array, offset: complex) -> Shake:
    """Likewise, so that the path is this one at the place x + iy pixels from the frame's middle."""
    if shake.angles is None or not offset:
        return with_path(shake, points)
    edited = with_path(there := shake.at(offset), points)
    return shake if edited is there else edited.at(-offset)


def redrawn(shake: Shake, points: Array, angles: Array | None, thickness: float) -> Shake:
    """A small change to the path is a small change to the kernel: fine-tuning fades as the line moves from under it."""
    new = Shake.along(points, angles, thickness, shake.lens)
    if shake.key_points is None:
        return new
    old = kernel_of(shake.key_points, shake.thickness)
    if new.angles is None and shake.angles is None and not np.array_equal(old, shake.kernel):
        side = max(*shake.kernel.shape, len(old), len(new.kernel))
        tuned, before, after = (_padded(kernel, side) for kernel in (shake.kernel, old, new.kernel))
        moved = np.abs(cv2.GaussianBlur(after - before, (0, 0), 1)).sum() / 2
        if moved < TUNING_OUTLASTS:
            kernel = (after + (1 - moved / TUNING_OUTLASTS) * (tuned - before)).clip(0)
            kernel[kernel < FAINTEST * kernel.max()] = 0
            new = replace(new, kernel=kernel / kernel.sum())
    return replace(new, uncertainty=shake.uncertainty)


def with_thickness(shake: Shake, thickness: float) -> Shake:
    """With no path, it is a disc of misfocus."""
    if shake.key_points is not None:
        return redrawn(shake, shake.key_points, shake.angles, thickness)
    dot = Shake.along(np.zeros((2, 2), np.float32), thickness=thickness)
    return replace(dot, key_points=None) if thickness > THICKNESS else STEADY


def sweep_of(angles: Array) -> float:
    """From the least angle to the most, and negative if the most comes first."""
    return float(np.ptp(angles) * np.sign(angles.argmax() - angles.argmin()))


def with_sweep(angles: Array, sweep: float) -> Array:
    """The same course of angles, scaled; or an even one, if they are all alike."""
    course = angles if np.ptp(angles) else np.linspace(-1, 1, len(angles))
    return np.asarray(course * (sweep / sweep_of(course)), np.float32)


def _padded(kernel: Array, side: int) -> Array:
    return np.pad(kernel, [((side - length) // 2,) * 2 for length in kernel.shape])
