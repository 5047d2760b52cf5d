"""From restored sensor values to a picture: colour, exposure and the look."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from plgui.develop import gamut, tone
from plgui.develop.balance import in_colour, shifts
from plgui.develop.exposure import automatic_exposure, lift
from plgui.develop.look import SOFTNESS, Look
from plgui.develop.matching import matched
from plgui.photo.adjustments import UNADJUSTED, Adjustments
from plgui.photo.colour import SLACK, SRGB, Space
from plgui.photo.model import Photo
from plgui.runtime.arrays import Array

LEVELS = np.linspace(0, 1, 1 << 16) ** 2
"""Tables are indexed by the square root of the light, which makes their steps even to the eye."""
PLAIN = Look(softness=0, filmic=False)
BAND_PIXELS = 50_000
"""So few stay in the cache through all of a look's steps."""


@dataclass(frozen=True, eq=False)
class Development:
    photo: Photo
    adjustments: Adjustments
    camera_look: Look = PLAIN
    plain_exposure: float = 0.0
    camera_exposure: float = 0.0
    """The default with each look. A RAW file is brightened automatically, and a bitmap keeps its brightness."""
    _tables: dict[object, Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, photo: Photo, adjustments: Adjustments = UNADJUSTED) -> Self:
        if photo.rendered:
            return cls(photo, adjustments)
        small = in_colour(photo, photo.unshaded(photo.reduced(6 * max(1, min(photo.frame[2:]) // 1200)), photo.frame))
        stops = automatic_exposure(small, 2 ** max(photo.baseline_exposure, 0) / photo.clip)
        small = np.broadcast_to(small, (*small.shape[:2], 3))
        if photo.preview is not None and (look := matched(small, photo.preview, photo.clip, photo.orientation)):
            return cls(photo, adjustments, look, stops, lift(small, look, photo.clip))
        return cls(photo, adjustments, Look(), stops, stops)

    @property
    def default_exposure(self) -> float:
        return self.plain_exposure if self.adjustments.look == "plain" else self.camera_exposure

    @property
    def exposure(self) -> float:
        """In stops. At 0 the sensor's white level is 1, or a look that matches a preview is as bright as that."""
        return self.default_exposure if self.adjustments.exposure is None else self.adjustments.exposure

    @property
    def linear_exposure(self) -> float:
        """For results in linear light, which have no look."""
        return self.plain_exposure if self.adjustments.exposure is None else self.adjustments.exposure

    @property
    def white_balance(self) -> Array:
        """The multipliers of the camera's colours, with the user's warmth and tint."""
        return np.asarray(self.photo.white_balance * shifts(self.adjustments))

    def linear(self, scene: Array) -> Array:
        """Linear sRGB, or grey, for (height, width, colours) sensor values."""
        light = in_colour(self.photo, scene, self.adjustments) * np.float32(2**self.linear_exposure)
        return tone.shaped(light, self.adjustments)

    def display(self, scene: Array, dtype: type[np.unsignedinteger[Any]], space: Space = SRGB) -> Array:
        """(height, width, 3) pixels that span the integer type."""
        pixels, rows = np.empty((*scene.shape[:2], 3), dtype), max(1, BAND_PIXELS // scene.shape[1])
        for top in range(0, len(scene), rows):
            pixels[top : top + rows] = self._displayed(scene[top : top + rows], dtype, space)
        return pixels

    def _displayed(self, scene: Array, dtype: type[np.unsignedinteger[Any]], space: Space) -> Array:
        look, softness = self._look, self._softness(space)
        light = in_colour(self.photo, scene, self.adjustments, space.from_srgb @ look.matrix)
        plain = self.adjustments.look == "plain" or not (softness or self._white * 2**self.exposure > 1)
        if plain or light.shape[2] == 1:
            return self._through(light, self._white, self._encoding(True, dtype, space))
        light = gamut.compressed(light, softness, 2**self.exposure)
        if space is SRGB and not look.keeps_hue:
            return self._through(light, self._white, self._encoding(True, dtype, space))
        # A bitmap's tones are only rolled off. A RAW file's are always made in sRGB, so that all spaces look alike.
        if space is SRGB or self.photo.rendered:
            toned = self._toned(light)
        else:
            toned = cv2.transform(self._toned(cv2.transform(light, space.to_srgb)), space.from_srgb)
        return self._through(toned, 1, self._encoding(False, dtype, space))

    def _toned(self, light: Array) -> Array:
        """A colour's part below 0, which a wider gamut holds, is scaled like its strongest."""
        high, low = gamut.extremes(light)
        new_high, new_low = (self._through(plane, self._white, self._curve)[..., 0] for plane in (high, low))
        gain = new_high / np.maximum(high, gamut.TINY)
        if not self._look.keeps_hue:
            return self._through(light, self._white, self._curve) + light.clip(max=0) * gain[..., None]
        new_low += low.clip(max=0) * gain
        share = (new_high - new_low) / np.maximum(high - low, 1e-4 * np.abs(high) + gamut.TINY)
        return gamut.mixed(light, share, new_high - share * high)

    def _softness(self, space: Space) -> float:
        """A bitmap's colours are left as they are, unless it is HDR and has a wider gamut."""
        if self.photo.rendered:
            wider = (space.from_srgb @ self.photo.to_srgb).min() < -SLACK
            return SOFTNESS / 2 * float(1 < self.photo.clip < math.inf and wider)
        return self._look.softness

    def _encoding(self, toned: bool, dtype: type[np.unsignedinteger[Any]], space: Space) -> Array:
        """The table to pixels: from the scene's light if it is also to be `toned`, and else from the display's."""
        if (key := (toned, dtype, space.name)) not in self._tables:
            encoded = space.encode(self._curve if toned else LEVELS)
            self._tables[key] = (encoded * np.iinfo(dtype).max).round().astype(dtype)
        return self._tables[key]

    @staticmethod
    def _through(light: Array, white: float, table: Array) -> Array:
        light = light.clip(0, white)
        roots = cv2.addWeighted(np.sqrt(light, out=light), (len(table) - 1) / white**0.5, light, 0, 0, dtype=cv2.CV_16U)
        return np.atleast_3d(cv2.LUT(roots, table))

    @property
    def _look(self) -> Look:
        return PLAIN if self.adjustments.look == "plain" else self.camera_look

    @cached_property
    def _curve(self) -> Array:
        light = self._look.toned(LEVELS * self._white, self._white, self.exposure)
        return tone.shaped(light, self.adjustments).astype(np.float32)

    @cached_property
    def _white(self) -> float:
        """The sensor value that is shown as the brightest tone."""
        clip = self.photo.clip
        if self.adjustments.look != "plain" and clip < math.inf:
            return clip
        return max(min(clip, 1.0), min(2**-self.exposure, clip))
