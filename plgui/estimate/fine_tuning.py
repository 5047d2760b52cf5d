"""Stage II: the kernel's pixels are set free, to follow what a smooth line of one thickness cannot."""

from collections.abc import Generator
from dataclasses import replace

import cv2
import numpy as np
import torch

from plgui.estimate.evidence import Evidence
from plgui.estimate.objective import assess
from plgui.estimate.steps import improved_pixels
from plgui.shake.model import MAX_KERNEL_SIDE, Shake

STEPS = 3
PACE = 0.4
"""The share of each step that is taken. Whole steps follow the probe's noise, and speckle the kernel."""
FREEDOM = 1.0
"""How far a pixel may move, as a share of the light around it. Pixels far from the path therefore stay dark."""
NEIGHBOURHOOD = 1.2
ROOM = 4
HELD_OUT_BLOCK = 32
FAINTEST = 1e-4
WELL_KNOWN = 2.25e4
"""A frequency of the kernel counts as half known at this curvature."""


def fine_tune(evidence: Evidence, shake: Shake) -> Generator[Shake, None, tuple[Shake, float]]:
    """Yield each step's shake. Return the last if it improves the quarter of the samples that it was not fitted to.

    With it comes the share of the kernel's spectrum that the picture pins down.
    """
    device, kernel = evidence.counts.device, np.pad(shake.kernel, min(ROOM, (MAX_KERNEL_SIDE - len(shake.kernel)) // 2))
    rows, columns = (torch.arange(side, device=device) // HELD_OUT_BLOCK for side in evidence.counts.shape[-2:])
    held_out = (2 * rows[:, None] + columns) % 4 == 0
    fitting, testing = (replace(evidence, trusted=evidence.trusted * mask) for mask in (~held_out, held_out))
    around = torch.tensor(cv2.GaussianBlur(kernel, (0, 0), NEIGHBOURHOOD), device=device)[None]
    stiffness = 1 / (FREEDOM**2 * around * around.square().sum() + 1e-12)
    tuned = drawn = torch.tensor(kernel, device=device)[None]
    for step in range(STEPS):
        assessment = assess(fitting, tuned, seed=500 + step)
        tuned = torch.lerp(tuned, improved_pixels(assessment, drawn, stiffness), PACE)
        yield replace(shake, kernel=tuned[0].cpu().numpy())
    before, after = assess(testing, torch.cat([drawn, tuned]), seed=500 + STEPS).risk
    # Without its faintest traces, the kernel takes little room in an edit file.
    tuned = tuned * (tuned > FAINTEST * tuned.max())
    known = float((assessment.curvature / (assessment.curvature + WELL_KNOWN)).mean())
    return replace(shake, kernel=(tuned[0] / tuned.sum()).cpu().numpy()) if after < before else shake, known
