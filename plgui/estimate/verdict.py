"""Whether to trust an estimate. Deconvolving a sharp photo harms it far more than leaving a slight shake does."""

import cv2

from plgui.estimate.progress import Finding, Verdict
from plgui.estimate.starts import Starts
from plgui.runtime.arrays import Array
from plgui.shake import trajectory


def reason_to_stop(starts: Starts) -> Verdict | None:
    core = cv2.boxFilter(starts.drawing, -1, (3, 3), normalize=False).max()
    if core > 0.7 and starts.spectral_gain < 20:
        return Verdict(Finding.NO_SHAKE, "the edges are already sharp, so only the noise is removed.")
    if starts.spectral_gain < 2:
        return Verdict(Finding.UNSURE, "x")
    return None


def shake_found(path: Array) -> Verdict:
    return Verdict(Finding.SHAKE, f"the camera moved about {trajectory.extent(path):.0f} pixels.")
