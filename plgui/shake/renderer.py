"""The exact way from key points to a kernel."""

import math
from types import ModuleType

import numpy as np

from plgui.runtime.arrays import Array, Values
from plgui.shake import trajectory

THICKNESS = 0.6
"""Standard deviation of the path's cross-section, in pixels. Thinner aliases; thicker over-sharpens."""

SHARING = 0.38

FAINTEST = 1e-4
"""Of its peak. Without fainter traces, a fine-tuned kernel takes little room in an edit file."""

MARGIN = 3
"""Pixels between the path and the kernel's border, which hold the cross-section's tails."""


def render(key_points: Values, size: int, xp: ModuleType, thickness: float = THICKNESS) -> Values:
    """k(u) = mean over t of N(u; path(t) - mean path, thickness²), scaled to sum to 1.

    Takes float32 key points (..., count, 2) to kernels (..., size, size), centred on pixel `size // 2`. `xp` is torch,
    in which it is differentiable, or numpy, which the window uses so that a drag never waits for the engine.
    """
    weights = trajectory.exposure_weights(key_points.shape[-2], max(64, 4 * size))
    path = xp.asarray(weights, device=key_points.device) @ key_points
    grid = xp.arange(size, dtype=xp.float32, device=key_points.device) - size // 2
    # The floor keeps exp away from denormal numbers, which are a hundred times slower.
    profiles = xp.exp((((path[..., None] - grid) / float(thickness)) ** 2 * -0.5).clip(min=-30))
    kernel = profiles[..., 1, :].mT @ profiles[..., 0, :]
    normalised: Values = kernel / kernel.sum(axis=(-2, -1), keepdims=True)
    return normalised


def kernel_size(key_points: Array, thickness: float = THICKNESS) -> int:
    """The side of the smallest odd square that holds this path's kernel."""
    return 2 * (math.ceil(trajectory.reach(key_points) + MARGIN * thickness / THICKNESS)) + 1


def kernel_of(key_points: Array, thickness: float = THICKNESS) -> Array:
    """One path's kernel, as an array that is just large enough."""
    return render(key_points.astype(np.float32), kernel_size(key_points, thickness), np, thickness)


def span(kernel: Array) -> int:
    """The longer side of the box that holds the origin and all but a trace of the kernel's light."""
    sides = []
    for profile in (np.abs(kernel).sum(0), np.abs(kernel).sum(1)):
        ends = np.searchsorted(profile.cumsum() / profile.sum(), [0.002, 0.998])
        sides.append(np.ptp([*ends, len(profile) // 2]) + 1)
    return int(max(sides))


def reduced_kernel(kernel: Array, factor: float) -> Array:
    """The same blur as it acts on means over factor by factor blocks: each pixel is shared between its neighbours."""
    down, across = (_sharing(side, factor) for side in kernel.shape)
    return np.asarray(down @ kernel @ across.T, np.float32)


def reduced_thickness(thickness: float, factor: float) -> float:
    """Likewise for a path's thickness, which the sharing keeps from falling far below half a pixel."""
    return thickness if factor == 1 else math.hypot(thickness / factor, SHARING)


def _sharing(side: int, factor: float) -> Array:
    radius = math.ceil(side // 2 / factor)
    return np.maximum(0, 1 - np.abs(np.arange(-radius, radius + 1)[:, None] - (np.arange(side) - side // 2) / factor))


def disc_like(kernel: Array) -> Array:
    """The kernel of a misfocused lens that spreads light as widely."""
    variance = sum(float((kernel * (axis - (kernel * axis).sum()) ** 2).sum()) for axis in np.indices(kernel.shape))
    radius = (2 * variance) ** 0.5
    reach = int(radius) + 1
    disc = (radius + 0.5 - np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1])).clip(0, 1)
    return np.asarray(disc / disc.sum(), np.float32)
