"""Stage II: the path's thickness is chosen, and then the kernel's pixels are set free to follow what a line cannot."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from plgui.estimate.objective import Probe
from plgui.estimate.patch import Patch
from plgui.estimate.steps import step_pixels
from plgui.runtime.arrays import Array
from plgui.runtime.device import sent
from plgui.shake.model import MAX_KERNEL_SIDE, Shake
from plgui.shake.renderer import FAINTEST, THICKNESS

THICKNESSES = THICKNESS, 1.0, 1.5, 2.2
STEPS, SEED = 3, 500
PACE = 0.4
"""The share of each step that is taken. Whole steps follow the probe's noise, and speckle the kernel."""
FREEDOM = 1.0
"""How far a pixel may move, as a share of the light around it. Pixels far from the path therefore stay dark."""
NEIGHBOURHOOD = 1.2
ROOM = 4
HELD_OUT_BLOCK = 32
WELL_KNOWN = 2.25e4
"""A frequency of the kernel counts as half known at this value of the Hessian."""


def fine_tune(
    parts: Sequence[Patch], path: Array, thickness: float | None
) -> Generator[Shake | None, None, tuple[Shake, Shake | None, float]]:
    """Yield each step's shake. A thickness of None is measured. Each step looks at the next part of the patch.

    Returns the plain line; the last step, if it improves a quarter of the first part, held out from its step; and the
    share of the kernel's spectrum that the picture pins down.
    """
    patch = parts[0]
    shake, first = yield from _best_line(patch, path, THICKNESSES if thickness is None else (thickness,))
    device, drawn = patch.counts.device, first.kernels
    rows, columns = (torch.arange(side, device=device) // HELD_OUT_BLOCK for side in patch.counts.shape[-2:])
    held_out = (2 * rows[:, None] + columns) % 4 == 0
    around = sent(cv2.GaussianBlur(drawn[0].cpu().numpy(), (0, 0), NEIGHBOURHOOD), device)[None]
    stiffness, tuned = 1 / (FREEDOM**2 * around * around.square().sum() + 1e-12), drawn
    for step in range(STEPS):
        part = parts[step % len(parts)]
        probe = Probe(part, tuned, SEED + step) if step else first
        quadratic = probe.quadratic_model(~held_out if part is patch else 1)
        tuned = torch.lerp(tuned, step_pixels(quadratic, drawn, stiffness), PACE)
        yield replace(shake, kernel=tuned[0].cpu().numpy())
    before, after = (probe.sure_map(held_out).sum() for probe in (first, Probe(patch, tuned, SEED)))
    tuned = tuned * (tuned > FAINTEST * tuned.max())
    hessian = first.quadratic_model(~held_out).hessian
    known = float((hessian / (hessian + WELL_KNOWN)).mean())
    return shake, replace(shake, kernel=(tuned[0] / tuned.sum()).cpu().numpy()) if after < before else None, known


def measure_thickness(patch: Patch, path: Array) -> Generator[None, None, float]:
    shake, _ = yield from _best_line(patch, path, THICKNESSES)
    return shake.thickness


def _best_line(patch: Patch, path: Array, thicknesses: Sequence[float]) -> Generator[None, None, tuple[Shake, Probe]]:
    """The path is thickened for as long as that clearly helps."""
    best = None
    for thickness in thicknesses:
        shake = Shake.along(path, thickness=thickness)
        kernel = np.pad(shake.kernel, min(ROOM, (MAX_KERNEL_SIDE - len(shake.kernel)) // 2))
        probe = Probe(patch, sent(kernel, patch.counts.device)[None], SEED)
        yield None
        if best and not probe.loss().beats(best[1].loss()):
            break
        best = shake, probe
    assert best is not None
    return best
