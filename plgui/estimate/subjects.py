"""Keeping subjects that moved by themselves out of the search. A sharp one would pull the path towards a dot."""

from dataclasses import replace

import torch

from plgui.estimate.evidence import Evidence
from plgui.restore.guard import clues_for, unexplained
from plgui.restore.solution import MOST_COUNT_IN_DOUBT
from plgui.restore.solvers import solver_named
from plgui.runtime.arrays import Array
from plgui.shake.convolution import dilated, fast_size, filtered, transfer
from plgui.shake.model import ESTIMATE_DOUBT, Shake
from plgui.shake.renderer import span

LEAST_GAP, MARGIN = 32, 8
MOST_LEFT_OUT = 0.5
"""If more is unexplained, the fault is the path's, and the search needs all of it."""


@torch.inference_mode()
def without_subjects(evidence: Evidence, path: Array) -> Evidence:
    """No longer trusting what the guard says that this path, in sensor pixels, does not explain."""
    kernel, heat = Shake.along(path).reduced(evidence.scale).kernel, max(1, evidence.typical / MOST_COUNT_IN_DOUBT)
    (_, colours, height, width), device = evidence.counts.shape, evidence.counts.device
    gap = max(LEAST_GAP, span(kernel))  # Or the kernel would wrap around the canvas.
    canvas = fast_size(height + gap), fast_size(width + gap)
    observation = evidence.observed(evidence.counts / heat, heat, canvas)
    spectrum = transfer(torch.tensor(kernel, device=device)[None, None], canvas)
    scene = solver_named("default", colours, device)(
        observation, spectrum, torch.full_like(observation.read, ESTIMATE_DOUBT)
    )
    clues = clues_for(observation, scene, filtered(scene, spectrum), ESTIMATE_DOUBT, span(kernel))
    share = unexplained(*clues, span(kernel), relative=True)
    if share is None:
        return evidence
    share = dilated(share, MARGIN)[..., :height, :width]
    return evidence if share.mean() > MOST_LEFT_OUT else replace(evidence, trusted=evidence.trusted * (1 - share))
