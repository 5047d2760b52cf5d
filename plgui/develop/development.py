"""White balance, camera colours, exposure and the tone curve."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import cv2
import numpy as np

from plgui.photo import srgb
from plgui.photo.adjustments import SLIDERS, UNADJUSTED, Adjustments
from plgui.photo.colour import SRGB, Space
from plgui.photo.model import NEAR_CLIP, Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

MIDDLE_GREY = 0.14
"""Where automatic brightening puts the picture's typical tone: a little under 18%, so that night stays night."""
HIGHLIGHT_PERCENTILE, HIGHLIGHT_CEILING = 97, 1.1
"""Brightening stops before more than a few percent of the picture passes white."""
BRIGHTEST_TYPICAL = 0.3
"""A picture with nothing near white is brightened until it has, or until its typical tone is this light."""
MOST_STOPS = 10.0
KNEE = 0.6
"""Brightening is linear up to here, and rolls off above, so that only the sensor's white reaches the display's."""
TABLE_SIZE = 1 << 16
COLOUR_SHIFTS = np.array([[1 / 2, 1 / 3], [0, -2 / 3], [-1 / 2, 1 / 3]])
"""The stops that each colour gains for one of warmth, and for one of tint."""


@dataclass(frozen=True, eq=False)
class Development:
    photo: Photo
    default_exposure: float
    """A RAW file is brightened automatically, and a bitmap keeps its brightness."""
    adjustments: Adjustments

    @classmethod
    def of(cls, photo: Photo, adjustments: Adjustments = UNADJUSTED) -> Self:
        return cls(photo, 0.0 if photo.rendered else _automatic_exposure(photo), adjustments)

    @property
    def exposure(self) -> float:
        """In stops. At 0 the sensor's white level is 1."""
        return self.default_exposure if self.adjustments.exposure is None else self.adjustments.exposure

    def linear(self, scene: Array) -> Array:
        """Linear sRGB, or grey, for (height, width, colours) sensor values."""
        return _in_colour(self.photo, scene, self.adjustments) * np.float32(2**self.exposure)

    @property
    def white_balance(self) -> Array:
        """The multipliers of the camera's colours, with the user's warmth and tint."""
        return np.asarray(self.photo.white_balance * _shifts(self.adjustments))

    def display(self, scene: Array, dtype: type[np.unsignedinteger[Any]], space: Space = SRGB) -> Array:
        """(height, width, 3) pixels that span the integer type."""
        # The table is indexed by the square root of the light, which makes its steps even to the eye.
        light = _in_colour(self.photo, scene, self.adjustments, space).clip(0, self._white)
        roots = cv2.multiply(np.sqrt(light, out=light), (TABLE_SIZE - 1) / self._white**0.5, dtype=cv2.CV_16U)
        pixels = np.atleast_3d(cv2.LUT(roots, _tone_table(self._white * 2**self.exposure, np.dtype(dtype), space)))
        return np.asarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))

    @property
    def _white(self) -> float:
        """The sensor value that is shown as the brightest tone."""
        return max(min(self.photo.clip, 1.0), min(2**-self.exposure, self.photo.clip))


@lru_cache(4)
def _tone_table(top: float, dtype: np.dtype[Any], space: Space) -> Array:
    light = np.linspace(0, 1, TABLE_SIZE) ** 2 * top
    if top > 1:
        above, span = (light - KNEE).clip(0) / (1 - KNEE), (top - KNEE) / (1 - KNEE)
        light = np.minimum(light, KNEE) + (1 - KNEE) * above * (1 + above / span**2) / (1 + above)
    return (space.encode(light) * np.iinfo(dtype).max).round().astype(dtype)


def neutralising(photo: Photo, spot: Box) -> tuple[float, float]:
    """The warmth and tint that make this part of a colour photo grey."""
    spot = spot.overlap(photo.frame)
    colour = photo.unshaded(photo.interpolated(spot), spot).mean((0, 1)) * photo.white_balance
    if colour.min() <= 0 or colour.max() >= NEAR_CLIP * photo.clip:
        raise PlguiError("That spot is too dark or too bright to tell its colour. Pick a plain grey or white surface.")
    stops = np.linalg.lstsq(COLOUR_SHIFTS, np.log2(colour).mean() - np.log2(colour))[0]
    warmth, tint = (np.clip(stop, *SLIDERS[name][1:3]) for stop, name in zip(stops, ("warmth", "tint"), strict=True))
    return round(float(warmth), 2), round(float(tint), 2)


def _in_colour(photo: Photo, scene: Array, adjustments: Adjustments = UNADJUSTED, space: Space = SRGB) -> Array:
    if scene.shape[2] == 1:
        return scene
    # Cutting every colour where the first one saturates keeps blown highlights white and not magenta.
    balanced = np.minimum(cv2.transform(scene, np.diag(photo.white_balance)), photo.clip)
    return cv2.transform(balanced, space.from_srgb @ photo.to_srgb * _shifts(adjustments))


def _shifts(adjustments: Adjustments) -> Array:
    """What warmth and tint multiply each colour by. They keep the brightness."""
    gains = 2 ** (COLOUR_SHIFTS @ (adjustments.warmth, adjustments.tint))
    return np.asarray(gains / (srgb.LUMINANCE @ gains) * srgb.LUMINANCE.sum())


def _automatic_exposure(photo: Photo) -> float:
    """Judged on blocks large enough to average the noise away."""
    small = _in_colour(photo, photo.unshaded(photo.reduced(6 * max(1, min(photo.frame[2:]) // 1200)), photo.frame))
    # Half luminance and half the strongest colour, so that coloured stage light is not burnt out.
    tone = small[..., 0] if photo.colours == 1 else (small @ srgb.LUMINANCE + small.max(axis=2)) / 2
    typical = float(np.sqrt(tone.clip(0)).mean()) ** 2
    if typical <= 0:
        return 0.0
    highlight, peak = np.percentile(tone, [HIGHLIGHT_PERCENTILE, 99.5]).clip(typical).tolist()
    lifted, stretched = (
        min(MIDDLE_GREY / typical, HIGHLIGHT_CEILING / highlight),
        min(BRIGHTEST_TYPICAL / typical, 0.9 / peak),
    )
    gain = max(lifted, stretched, 2 ** max(photo.baseline_exposure, 0) / photo.clip)
    return min(math.log2(gain), MOST_STOPS)
