"""Tone curves, as functions of linear light with the display's white at 1."""

import numpy as np

from plgui.photo import srgb
from plgui.photo.adjustments import Adjustments
from plgui.runtime.arrays import Array

KNEE = 0.6
"""The plain curve is linear up to here."""
GREY, FILMIC_GREY, FILMIC_CONTRAST = 0.18, 0.25, 1.35
FILMIC_TOE = 0.012
"""Below about this light the filmic curve goes back to being linear, so that shadows keep their detail."""
PIVOT = 0.46
"""The display value of middle grey, which the contrast slider leaves where it is."""


def rolled_off(light: Array, top: float) -> Array:
    """Only `top` reaches white."""
    if top <= 1:
        return light
    above, span = (light - KNEE).clip(0) / (1 - KNEE), (top - KNEE) / (1 - KNEE)
    return np.minimum(light, KNEE) + (1 - KNEE) * above * (1 + above / span**2) / (1 + above)


def filmic(light: Array, top: float) -> Array:
    """More contrast in the middle tones, and a long shoulder on which `top` reaches white, if it is at least 1."""

    def steepened(light: Array) -> Array:
        return FILMIC_GREY * light / GREY * ((light + FILMIC_TOE) / (GREY + FILMIC_TOE)) ** (FILMIC_CONTRAST - 1)

    steep, highest = steepened(light), float(steepened(np.array(max(top, 1))))
    return np.asarray(steep / (1 + (1 - 1 / highest) * steep))


def shaped(light: Array, adjustments: Adjustments) -> Array:
    """With the contrast, highlights and shadows sliders. Black and white stay, and no tone overtakes another."""
    if not (adjustments.contrast or adjustments.highlights or adjustments.shadows):
        return light
    values = srgb.encode(light)
    values = values + 1.6 * adjustments.highlights * values**4 * (1 - values) * (1.5 - 0.875 * values)
    values = values + 1.6 * adjustments.shadows * (1 - values) ** 4 * values * (0.625 + 0.875 * values)
    steepness, values = 2 ** (0.8 * adjustments.contrast), values.clip(0, 1)
    bright, dark = PIVOT * (values / PIVOT) ** steepness, (1 - PIVOT) * ((1 - values) / (1 - PIVOT)) ** steepness
    return np.asarray(srgb.decode(bright / (bright + dark)) + light - light.clip(0, 1), light.dtype)
