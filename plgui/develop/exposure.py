"""How much to brighten a RAW file, judged from a small copy in linear sRGB whose noise is averaged away."""

import math

import numpy as np

from plgui.develop.look import Look
from plgui.photo import srgb
from plgui.runtime.arrays import Array

MIDDLE_GREY = 0.14
"""Where automatic brightening puts the picture's typical tone: a little under 18%, so that night stays night."""
HIGHLIGHT_PERCENTILE, HIGHLIGHT_CEILING = 97, 1.1
"""Brightening stops before more than a few percent of the picture passes white."""
BRIGHTEST_TYPICAL = 0.3
"""A picture with nothing near white is brightened until it has, or until its typical tone is this light."""
MOST_STOPS = 10.0
TOO_DARK = 0.08, 0.7
"""A camera's own picture is, while both its typical tone and its highlights are below these."""


def automatic_exposure(light: Array, least_gain: float) -> float:
    typical, tones = _tones(light)
    if typical <= 0:
        return 0.0
    highlight, peak = np.percentile(tones, [HIGHLIGHT_PERCENTILE, 99.5]).clip(typical).tolist()
    lifted = min(MIDDLE_GREY / typical, HIGHLIGHT_CEILING / highlight)
    return min(math.log2(max(lifted, min(BRIGHTEST_TYPICAL / typical, 0.9 / peak), least_gain)), MOST_STOPS)


def lift(light: Array, look: Look, white: float) -> float:
    """The stops above a matched look's own brightness."""
    typical, tones = _tones(light @ look.matrix.T)
    levels, steps = (
        np.array([typical, np.percentile(tones, HIGHLIGHT_PERCENTILE)]).clip(0),
        np.arange(0, MOST_STOPS, 0.05),
    )
    return next((float(stops) for stops in steps if (look.toned(levels, white, stops) >= TOO_DARK).any()), MOST_STOPS)


def _tones(light: Array) -> tuple[float, Array]:
    """The typical one, and all of them."""
    # Half luminance and half the strongest colour, so that coloured stage light is not burnt out.
    tones = light[..., 0] if light.shape[2] == 1 else (light @ srgb.LUMINANCE + light.max(axis=2)) / 2
    return float(np.sqrt(tones.clip(0)).mean()) ** 2, tones
