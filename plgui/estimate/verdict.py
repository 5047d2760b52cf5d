"""Whether to trust an estimate. Deconvolving a sharp photo harms it far more than leaving a slight shake does."""

import cv2
import numpy as np

from plgui.estimate.evidence import Evidence
from plgui.estimate.progress import Finding, Verdict
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.model import Shake

SHARP_ODDS, SHAKEN_ODDS = -1.0, 1.9
"""Log odds of a shake. The second is above what the proposer believes before it has looked."""
LEAST_DETAIL = 0.08
"""A picture with less is blank. The proposer takes blankness for blur."""
ONE_WAY = 0.004
DOUBTS = (0.03, 0.1, 0.25, 0.6), (0.95, 0.5, 0.3, 0.15)
"""Shares of the kernel's spectrum that are known, and the doubt that restores best at each."""
PROCESSED_DOUBT = 0.5
"""No kernel is exact for a picture that has been through a tone curve."""
LONG = 40
SHORTEST_SHAKE = 2.5

NO_SHAKE = Verdict(Finding.NO_SHAKE, "the edges look sharp, so only the noise is removed.")
BLANK = Verdict(Finding.UNSURE, "the region has too little detail to show a shake, so only the noise is removed.")
STRIPED = Verdict(Finding.UNSURE, "the region's edges all run one way, so only the noise is removed.")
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


def runs_one_way(evidence: Evidence) -> bool:
    """Whether all the edges are parallel. Sharp stripes look like any scene after a long shake along them."""
    counts, variance = (plane[0, 0].cpu().numpy() for plane in (evidence.counts, evidence.variance))
    border, smooth = min(12, min(counts.shape) // 4), cv2.GaussianBlur(counts, (0, 0), 2)
    slopes = (np.gradient(smooth) / np.sqrt(variance))[:, border:-border, border:-border].reshape(2, -1)
    weakest, strongest = np.linalg.eigvalsh(slopes @ slopes.T)
    return bool(weakest < ONE_WAY * strongest)


def doubt_of(evidence: Evidence, path: Array, known: float) -> float:
    """The less of the kernel the picture pins down, the more carefully it is deconvolved."""
    # The doubt is in proportion to the path's extent, and a long path's errors are not.
    doubt = float(np.interp(known, *DOUBTS)) * LONG / max(LONG, trajectory.extent(path))
    return round(max(doubt, PROCESSED_DOUBT * evidence.processed), 2)


def shake_found(shake: Shake) -> Verdict:
    assert shake.key_points is not None
    turn = "" if shake.angles is None else f" and rolled {np.ptp(shake.angles):.2g} degrees"
    return Verdict(Finding.SHAKE, f"the camera moved about {trajectory.extent(shake.key_points):.0f} pixels{turn}.")
