"""Whether to trust an estimate. Deconvolving a sharp photo harms it far more than leaving a slight shake does."""

import cv2
import numpy as np

from plgui.estimate.evidence import Evidence
from plgui.estimate.level import TYPICAL_EXTENT
from plgui.estimate.objective import loss_of
from plgui.estimate.progress import Finding, Verdict
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.renderer import kernel_of

SHARP_ODDS, SHAKEN_ODDS = -1.0, 1.9
"""Log odds of a shake. The second is above what the proposer believes before it has looked."""
LEAST_DETAIL = 0.08
"""A picture with less is blank. The proposer takes blankness for blur."""
DOUBTS = (0.03, 0.12, 0.3, 0.6), (0.95, 0.5, 0.35, 0.22)
"""Shares of the kernel's spectrum that are known, and the doubt that restores best at each."""
PROCESSED_DOUBT = 0.65
"""No kernel is exact for a picture that has been through a tone curve."""
SHORTEST_SHAKE = 2.5
GROSS_MISFIT = 0.1
"""A risk for each sample this far above a dot's shows that a JPEG's tone curve has bent its light too much."""

NO_SHAKE = Verdict(Finding.NO_SHAKE, "the edges look sharp, so only the noise is removed.")
BLANK = Verdict(Finding.UNSURE, "the region has too little detail to show a shake, so only the noise is removed.")
UNCLEAR = Verdict(Finding.UNSURE, "the picture shows no clear path, so only the noise is removed.")


def detail(evidence: Evidence) -> float:
    """By what share the power in the middle frequencies, which outlast a shake, exceeds that of the noise."""
    counts, variance = (plane[0, 0].cpu().numpy() for plane in (evidence.counts, evidence.variance))
    point, border = np.pad(np.ones((1, 1), np.float32), 20), min(12, min(counts.shape) // 4)

    def power_between(narrow: float, wide: float) -> float:
        seen, passed = (
            cv2.GaussianBlur(x, (0, 0), narrow) - cv2.GaussianBlur(x, (0, 0), wide) for x in (counts, point)
        )
        return float(
            (seen**2 / variance)[border : -border or None, border : -border or None].mean() / (passed**2).sum()
        )

    # The finest band corrects a noise level that is a little off.
    return power_between(2, 4) / float(np.clip(power_between(0.1, 1), 0.8, 1.25)) - 1


def reason_to_discard(evidence: Evidence, kernel: Array, path: Array) -> Verdict | None:
    """Why a finished search's result should not be used, if it should not."""
    if trajectory.extent(path) < SHORTEST_SHAKE:
        return NO_SHAKE
    if (
        evidence.processed
        and loss_of(evidence, kernel).value > loss_of(evidence, kernel_of(0 * path)).value + GROSS_MISFIT
    ):
        return Verdict(Finding.UNSURE, "no path that was found fits the picture, so only the noise is removed.")
    return None


def doubt_of(evidence: Evidence, path: Array, known: float) -> float:
    """The less of the kernel the picture pins down, the more carefully it is deconvolved."""
    doubt = float(np.interp(known / max(1, trajectory.extent(path) / TYPICAL_EXTENT), *DOUBTS))
    return round(max(doubt, PROCESSED_DOUBT * evidence.processed), 2)


def shake_found(path: Array) -> Verdict:
    return Verdict(Finding.SHAKE, f"the camera moved about {trajectory.extent(path):.0f} pixels.")
