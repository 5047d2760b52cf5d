"""From a sensor's colours to linear sRGB: white balance, the camera's matrix and the colour sliders."""

import cv2
import numpy as np

from plgui.photo import srgb
from plgui.photo.adjustments import SLIDERS, UNADJUSTED, Adjustments
from plgui.photo.model import NEAR_CLIP, Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

COLOUR_SHIFTS = np.array([[1 / 2, 1 / 3], [0, -2 / 3], [-1 / 2, 1 / 3]])
"""The stops that each colour gains for one of warmth, and for one of tint."""
IDENTITY = np.eye(3)


def in_colour(photo: Photo, scene: Array, adjustments: Adjustments = UNADJUSTED, then: Array = IDENTITY) -> Array:
    """Linear sRGB, or what the matrix `then` makes of it. Grey stays one plane."""
    if scene.shape[2] == 1:
        return scene
    # Cutting every colour where the first one saturates keeps blown highlights white and not magenta.
    balanced = np.minimum(cv2.transform(scene, np.diag(photo.white_balance)), photo.clip)
    saturation = IDENTITY + adjustments.saturation * (IDENTITY - srgb.LUMINANCE)
    return cv2.transform(balanced, then @ saturation @ photo.to_srgb * shifts(adjustments))


def shifts(adjustments: Adjustments) -> Array:
    """What warmth and tint multiply each colour by. They keep the brightness."""
    gains = 2 ** (COLOUR_SHIFTS @ (adjustments.warmth, adjustments.tint))
    return np.asarray(gains / (srgb.LUMINANCE @ gains) * srgb.LUMINANCE.sum())


def neutralising(photo: Photo, spot: Box) -> tuple[float, float]:
    """The warmth and tint that make this part of a colour photo grey."""
    spot = spot.overlap(photo.frame)
    colour = photo.unshaded(photo.interpolated(spot), spot).mean((0, 1)) * photo.white_balance
    if colour.min() <= 0 or colour.max() >= NEAR_CLIP * photo.clip:
        raise PlguiError("That spot is too dark or too bright to tell its colour. Pick a plain grey or white surface.")
    stops = np.linalg.lstsq(COLOUR_SHIFTS, np.log2(colour).mean() - np.log2(colour))[0]
    warmth, tint = (np.clip(stop, *SLIDERS[name][1:3]) for stop, name in zip(stops, ("warmth", "tint"), strict=True))
    return round(float(warmth), 2), round(float(tint), 2)
