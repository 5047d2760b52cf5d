"""White balance, camera colours, exposure and the sRGB curve."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from plgui.photo import srgb
from plgui.photo.model import Photo
from plgui.runtime.arrays import Array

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


@dataclass(frozen=True, eq=False)
class Development:
    photo: Photo
    exposure: float
    """In stops. At 0 the sensor's white level is 1."""

    @classmethod
    def of(cls, photo: Photo, exposure: float | None = None) -> Self:
        """With no exposure given, a RAW file is brightened automatically and a bitmap keeps its brightness."""
        if exposure is None:
            exposure = 0.0 if photo.rendered else _automatic_exposure(photo)
        return cls(photo, exposure)

    def linear(self, scene: Array) -> Array:
        """Linear sRGB, or grey, for (height, width, colours) sensor values."""
        return _in_srgb(self.photo, scene) * np.float32(2**self.exposure)

    def display(self, scene: Array, dtype: type[np.uint8 | np.uint16]) -> Array:
        """(height, width, 3) sRGB pixels that span the integer type."""
        # The table is indexed by the square root of the light, which makes its steps even to the eye.
        roots = np.sqrt(_in_srgb(self.photo, scene).clip(0, self._white) * np.float32(1 / self._white))
        pixels = self._tables[dtype][(roots * (TABLE_SIZE - 1) + 0.5).astype(np.uint16)]
        return np.asarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))

    @property
    def _white(self) -> float:
        """The sensor value that is shown as the brightest tone."""
        return max(min(self.photo.clip, 1.0), min(2**-self.exposure, self.photo.clip))

    @cached_property
    def _tables(self) -> dict[type, Array]:
        top = self._white * 2**self.exposure
        light = np.linspace(0, 1, TABLE_SIZE) ** 2 * top
        if top > 1:
            above, span = (light - KNEE).clip(0) / (1 - KNEE), (top - KNEE) / (1 - KNEE)
            light = np.minimum(light, KNEE) + (1 - KNEE) * above * (1 + above / span**2) / (1 + above)
        return {kind: (srgb.encode(light) * np.iinfo(kind).max).round().astype(kind) for kind in (np.uint8, np.uint16)}


def _in_srgb(photo: Photo, scene: Array) -> Array:
    if scene.shape[2] == 1:
        return scene
    # Cutting every colour where the first one saturates keeps blown highlights white and not magenta.
    balanced = np.minimum(cv2.transform(scene, np.diag(photo.white_balance)), photo.clip)
    return cv2.transform(balanced, photo.to_srgb)


def _automatic_exposure(photo: Photo) -> float:
    """Judged on blocks large enough to average the noise away."""
    small = _in_srgb(photo, photo.reduced(6 * max(1, min(photo.frame[2:]) // 1200)))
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
    gain = max(lifted, stretched, 1 / photo.clip)
    return min(math.log2(gain), MOST_STOPS)
