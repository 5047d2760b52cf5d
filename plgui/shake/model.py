"""The Shake: all that is known of what the camera did, in sensor pixels."""

from dataclasses import dataclass

import numpy as np

from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.shake import trajectory
from plgui.shake.renderer import MARGIN, kernel_of

MAX_KERNEL_SIDE = 511
MAX_KEY_POINTS = 256
MAX_REACH = MAX_KERNEL_SIDE // 2 - MARGIN

ESTIMATE_DOUBT = 0.5
"""Of a path that no search has finished. Less leaves ripples where it is wrong; more leaves the picture soft."""


@dataclass(frozen=True, eq=False)
class Shake:
    kernel: Array
    """float32 with odd sides, summing to 1, with its origin at the middle pixel."""
    key_points: Array | None = None
    """The trajectory that the kernel was drawn from, if there is one. Fine-tuning changes only the kernel."""
    doubt: float = 0.0
    """From 0 for an exact kernel to 1 for a rough one, which is deconvolved more carefully."""

    @classmethod
    def along(cls, key_points: Array) -> "Shake":
        """The shake that follows a path that was estimated or drawn."""
        return cls(kernel_of(key_points), key_points, ESTIMATE_DOUBT)


STEADY = Shake(np.ones((1, 1), np.float32))
"""No shake: restoring with it only denoises."""


def checked_kernel(given: object) -> Array:
    """A user's kernel, scaled to sum to 1 and padded to odd sides around its pixel (height // 2, width // 2)."""
    try:
        kernel = np.asarray(given)
    except ValueError as error:
        raise PlguiError("The kernel must be a two-dimensional array of numbers.") from error
    if kernel.ndim != 2 or not 0 < min(kernel.shape) <= max(kernel.shape) <= MAX_KERNEL_SIDE:
        raise PlguiError(f"The kernel must have two sides of 1 to {MAX_KERNEL_SIDE} pixels, not shape {kernel.shape}.")
    if kernel.dtype.kind not in "buif" or not np.isfinite(kernel).all() or kernel.sum() <= 0:
        raise PlguiError("The kernel must hold finite numbers with a positive sum.")
    return np.pad(
        (kernel / kernel.sum(dtype=np.float64)).astype(np.float32), [(0, 1 - side % 2) for side in kernel.shape]
    )


def checked_key_points(given: object) -> Array:
    try:
        points = np.asarray(given, np.float32)
    except (TypeError, ValueError) as error:
        raise PlguiError("The key points must be (x, y) pairs of numbers.") from error
    if points.shape[1:] != (2,) or not 2 <= len(points) <= MAX_KEY_POINTS or not np.isfinite(points).all():
        raise PlguiError(f"The key points must be 2 to {MAX_KEY_POINTS} finite (x, y) pairs.")
    if trajectory.reach(points) > MAX_REACH:
        raise PlguiError(f"The path must stay within {MAX_REACH} pixels of its centre.")
    return points
