"""Stage II: the kernel's pixels are set free, to follow what a smooth line of one thickness cannot."""

from collections.abc import Iterator

import cv2
import torch

from plgui.estimate.evidence import Evidence
from plgui.estimate.objective import assess
from plgui.estimate.steps import improved_pixels
from plgui.runtime.arrays import Array

STEPS = 4
SLACK = 0.5
WIDTH = 1.2
BRIGHTEST = 300.0


def fine_tuned(evidence: Evidence, kernel: Array, path) -> Iterator[tuple[float, Array]]:
    device = evidence.counts.device
    anchor = torch.tensor(kernel, device=device)[None]
    near = cv2.GaussianBlur(kernel, (0, 0), WIDTH)
    freedom = SLACK**2 * near * float((near**2).sum()) + 1e-12
    stiffness, tuned = torch.tensor(1 / freedom, device=device)[None], anchor
    for step in range(STEPS):
        better = improved_pixels(assess(evidence, tuned, 500 + step, BRIGHTEST), anchor, stiffness)
        tuned = torch.lerp(tuned, better, min(1, 2 / (step + 1)))
        yield (step + 1) / STEPS, tuned[0].cpu().numpy()
