"""The sRGB curve and primaries (IEC 61966-2-1)."""

import numpy as np

from plgui.runtime.arrays import Array

XYZ_FROM_SRGB = np.array(
    [[0.412456, 0.357576, 0.180438], [0.212673, 0.715152, 0.072175], [0.019334, 0.119192, 0.950304]]
)
LUMINANCE = XYZ_FROM_SRGB[1].astype(np.float32)


def encode(linear: Array) -> Array:
    """From linear light, clipped to [0, 1], to display values."""
    linear = linear.clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def decode(encoded: Array) -> Array:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded.clip(0) + 0.055) / 1.055) ** 2.4)
