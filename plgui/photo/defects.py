"""Hot pixels. They are sharp however the camera moved, so deconvolution would turn each one into a scribble."""

import cv2
import numpy as np

from plgui.photo.noise import Noise
from plgui.runtime.arrays import Array

LEAST_DEVIATIONS = 8.0
ISOLATION = 4.0
"""A hot pixel stands out this many times more than any other within two pixels. A lens spreads even a star further."""


def repair_hot_pixels(samples: Array, period: int, noise: Noise) -> None:
    """Replace them in (height, width) samples, whose colours repeat with `period`, by their own colour's median."""
    excess = np.empty_like(samples)
    for row, column in np.ndindex(period, period):
        plane = np.ascontiguousarray(samples[row::period, column::period])
        excess[row::period, column::period] = plane - cv2.medianBlur(plane, 3)
    ring = np.ones((5, 5), np.uint8)
    ring[2, 2] = 0
    rivals: Array = cv2.dilate(excess, ring)
    rivals *= ISOLATION
    suspects = np.nonzero(excess > rivals)
    expected = samples[suspects] - excess[suspects]
    deviation = np.sqrt(expected.clip(0) * noise.photons + noise.read + 1) / noise.photons
    samples[suspects] = np.where(excess[suspects] > LEAST_DEVIATIONS * deviation, expected, samples[suspects])
