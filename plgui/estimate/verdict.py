"""Whether to trust an estimate. Deconvolving a sharp photo harms it far more than leaving a slight shake does."""

import cv2

from plgui.estimate.progress import Finding, Verdict
from plgui.estimate.starts import Starts
from plgui.runtime.arrays import Array
from plgui.shake import trajectory

SHARP_CORE = 0.85
"""A drawing with this share of its light within 3 x 3 pixels is a dot."""
SHAKEN_CORE = 0.2
GAIN_FOR_CORE = 70.0
"""The closer a drawing comes to a dot, the more the spectrum has to speak for a shake: this much for each share."""
LEAST_GAIN = 1.5


def reason_to_stop(starts: Starts) -> Verdict | None:
    """Why the photo should only be denoised, if it should. The reblurring loss cannot tell: it likes any slight blur."""
    core = float(cv2.boxFilter(starts.drawing, -1, (3, 3), normalize=False).max())
    if core > SHARP_CORE:
        return Verdict(Finding.NO_SHAKE, "the edges are already sharp, so only the noise is removed.")
    if starts.spectral_gain < max(GAIN_FOR_CORE * (core - SHAKEN_CORE), LEAST_GAIN):
        return Verdict(Finding.UNSURE, "the picture shows no clear path, so only the noise is removed.")
    return None


def shake_found(path: Array) -> Verdict:
    return Verdict(Finding.SHAKE, f"the camera moved about {trajectory.extent(path):.0f} pixels.")
