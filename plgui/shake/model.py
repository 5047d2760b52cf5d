"""The Shake: all that is known of what the camera did, in sensor pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.shake import trajectory
from plgui.shake.lens import Lens, path_at
from plgui.shake.renderer import MARGIN, THICKNESS, kernel_of, kernel_size, reduced_kernel, reduced_thickness

MAX_KERNEL_SIDE = 511
MAX_KEY_POINTS = 256
MAX_REACH = MAX_KERNEL_SIDE // 2 - MARGIN
THINNEST, THICKEST = 0.4, 4.0
MOST_ANGLE = 10

ESTIMATE_UNCERTAINTY = 0.5
"""Of a path that no search has finished. Less leaves ripples where it is wrong; more leaves the picture soft."""


@dataclass(frozen=True, eq=False)
class Shake:
    kernel: Array
    """float32 with odd sides, summing to 1, with its origin at the middle pixel."""
    key_points: Array | None = None
    """The trajectory that the kernel was drawn from, if there is one. Fine-tuning changes only the kernel."""
    uncertainty: float = 0.0
    """From 0 for an exact kernel to 1 for a rough one, which is deconvolved more carefully."""
    angles: Array | None = None
    """The roll: each key point's clockwise angle in degrees. The others then describe the frame's middle."""
    thickness: float = THICKNESS
    """Of the path, in pixels. A soft lens or slight misfocus adds to it."""
    lens: Lens | None = None
    """If it lengthens the path towards the edges. There are then `angles` too, though they may be 0."""

    @classmethod
    def along(
        cls, key_points: Array, angles: Array | None = None, thickness: float = THICKNESS, lens: Lens | None = None
    ) -> Shake:
        """The shake that follows a path that was estimated or drawn."""
        angles = np.zeros(len(key_points), np.float32) if angles is None else np.asarray(angles, np.float32)
        uneven = lens or np.ptp(angles) > 0
        return cls(
            kernel_of(key_points, thickness),
            key_points,
            ESTIMATE_UNCERTAINTY,
            angles if uneven else None,
            thickness,
            lens,
        )

    def at(self, offset: complex) -> Shake:
        """The same shake, seen from the place x + iy pixels away from the frame's middle."""
        if self.angles is None or self.key_points is None:
            return self
        path, lens = path_at(self.key_points, self.angles, offset, self.lens), self.lens and self.lens.moved(offset)
        return replace(self, kernel=kernel_of(path, self.thickness), key_points=path, lens=lens)

    def fits(self, size: Sequence[int]) -> bool:
        """Whether it stays within the limits all over a frame of this (width, height)."""
        points, angles = self.key_points, self.angles
        if points is None or angles is None:
            return max(self.kernel.shape) <= MAX_KERNEL_SIDE
        corners = (complex(x * size[0], y * size[1]) / 2 for x in (-1, 1) for y in (-1, 1))
        sides = (kernel_size(path_at(points, angles, corner, self.lens), self.thickness) for corner in corners)
        return bool(np.abs(angles).max() <= MOST_ANGLE) and max(sides) <= MAX_KERNEL_SIDE

    def reduced(self, factor: float) -> Shake:
        """The same shake, as it acts on means over factor by factor blocks."""
        path = None if self.key_points is None else self.key_points / np.float32(factor)
        thickness, lens = reduced_thickness(self.thickness, factor), self.lens and self.lens.reduced(factor)
        return replace(
            self, kernel=reduced_kernel(self.kernel, factor), key_points=path, thickness=thickness, lens=lens
        )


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
