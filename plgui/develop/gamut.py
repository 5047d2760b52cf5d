"""Moving colours straight towards white, which keeps their hue. Pictures are (height, width, 3) linear float32."""

import cv2
import numpy as np

from plgui.runtime.arrays import Array

TINY = np.float32(1e-12)
BLEACH = 6.0
"""A colour whose strongest part passes white by the root of this is half way to being white."""


def extremes(light: Array) -> tuple[Array, Array]:
    """Each pixel's strongest and weakest colour."""
    red, green, blue = cv2.split(light)
    return np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)


def compressed(light: Array, softness: float, gain: float) -> Array:
    """Bring every colour inside the gamut, and fade those that are brighter than white after `gain` towards it.

    Only colours whose weakest part is below `softness` of their strongest are moved for the gamut's sake. They keep
    their order, so whatever differed still does.
    """
    high, low = extremes(light)
    np.maximum(high, TINY, out=high)
    ratio = np.minimum(low / high, np.float32(softness), out=low)
    kept = (1 - softness**2 / (2 * softness + TINY - ratio)) / (1 - ratio)
    kept *= BLEACH / (BLEACH + np.square((high * np.float32(gain) - 1).clip(0)))
    return mixed(light, kept, high - kept * high)


def mixed(light: Array, share: Array, white: Array) -> Array:
    """A share of each pixel's colour, and so much white."""
    return cv2.merge([plane * share + white for plane in cv2.split(light)])
