"""The published method's start: a straight path, from the direction in which the picture's edges are softest."""

import math

import numpy as np

from plgui.runtime.arrays import Array

C0, SIGMA_B, C1 = 101 / 255, 0.764, 4.0
"""The steepest slope of a sharp picture, its own softness in pixels, and a path's length for each pixel of softness."""
SHORTEST, LONGEST = 1.0, 32.0


def polyblur_path(blurred: Array, count: int) -> Array:
    """Algorithm 1 of the supplement: `count` centred key points, for a noise-free picture whose white is near 1.

    f(theta) = max |D_x cos(theta) - D_y sin(theta)|     length = C1 sqrt(C0² / min f² - sigma_b²)
    """
    angles = np.radians(np.arange(1, 181))
    directions = np.stack([np.cos(angles), -np.sin(angles)], 1).astype(np.float32)  # Anticlockwise, as y points down.
    slopes = np.array(np.gradient(blurred)[::-1]).reshape(2, -1)
    steepest = np.array([np.abs(direction @ slopes).max() for direction in directions])
    length = C1 * math.sqrt(max((C0 / max(float(steepest.min()), 1e-6)) ** 2 - SIGMA_B**2, 0))
    distances = np.linspace(-0.5, 0.5, count) * np.clip(length, SHORTEST, LONGEST)
    return np.asarray(distances[:, None] * directions[steepest.argmin()], np.float32)
