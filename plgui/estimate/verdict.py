"""Whether to trust an estimate. Deconvolving a sharp photo harms it far more than leaving a slight shake does."""

import cv2

from plgui.estimate.evidence import Evidence
from plgui.estimate.objective import mean_risk
from plgui.estimate.progress import Finding, Verdict
from plgui.estimate.starts import Starts
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.renderer import kernel_of

SHARP_CORE = 0.85
"""A drawing with this share of its light within 3 x 3 pixels is a dot."""
SHAKEN_CORE = 0.2
GAIN_FOR_CORE = 45.0
"""The closer a drawing comes to a dot, the more the spectrum has to speak for a shake: this much for each share."""
LEAST_GAIN = 1.5
SHORTEST_SHAKE = 2.5
GROSS_MISFIT = 0.1
"""A risk for each sample this far above a dot's shows that a JPEG's tone curve has bent its light too much."""

NO_SHAKE = Verdict(Finding.NO_SHAKE, "the edges look sharp, so only the noise is removed.")


def reason_to_stop(starts: Starts) -> Verdict | None:
    """Why the photo should only be denoised, if it should. The reblurring loss cannot tell: it likes slight blurs."""
    core = float(cv2.boxFilter(starts.drawing, -1, (3, 3), normalize=False).max())
    if core > SHARP_CORE:
        return NO_SHAKE
    if starts.spectral_gain < max(GAIN_FOR_CORE * (core - SHAKEN_CORE), LEAST_GAIN):
        return Verdict(Finding.UNSURE, "the picture shows no clear path, so only the noise is removed.")
    return None


def reason_to_discard(evidence: Evidence, kernel: Array, path: Array) -> Verdict | None:
    """Why a finished search's result should not be used, if it should not."""
    if trajectory.extent(path) < SHORTEST_SHAKE:
        return NO_SHAKE
    if evidence.processed and mean_risk(evidence, kernel) > mean_risk(evidence, kernel_of(0 * path)) + GROSS_MISFIT:
        return Verdict(Finding.UNSURE, "no path that was found fits the picture, so only the noise is removed.")
    return None


def shake_found(path: Array) -> Verdict:
    return Verdict(Finding.SHAKE, f"the camera moved about {trajectory.extent(path):.0f} pixels.")
