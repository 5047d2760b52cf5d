"""Initialization: paths whose kernels explain the picture's power spectrum.

The spectrum of the picture's gradients is S |K|² + noise. The scene's own S is taken to be a power law with a few
angular harmonics, and many random paths are fitted at once by Whittle's likelihood, Σ log M + P / M, for the model M
and the measured spectrum P. It finds faint tails that edges hide, but cannot tell a kernel from its half-turn.
"""

import math

import numpy as np
import torch
from torch import Tensor
from torch.fft import rfft2
from torch.nn.functional import pad
from torch.optim.adam import adam

from plgui.estimate.proposer import Gradients
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.convolution import power
from plgui.shake.renderer import THICKNESS

GRID = 64
BAND = 19
"""The highest frequency that is fitted, in cycles per GRID pixels. Above it lie aliasing and the lens's own blur."""
ROUNDS = ((48, 0.07), (32, 0.14), (20, 0.22), (12, 0.3))
"""The paths kept and the highest frequency heeded in each round. Coarse ones come first, having fewer false fits."""
STEPS = 20
CONFIDENCE = 10.0
"""How many independent readings each frequency counts as, against the priors."""
BENDING = 0.01
PRIORS = ((0, 100), (-0.8, 0.3), (0, 0.6), *((0, width) for width in (0.35, 0.35, 0.35, 0.25, 0.2, 0.2, 0.15, 0.15)))
"""The mean and width of each term of log S: level, slope, the lens's softness, and harmonics 2, 4, 6 and 8."""


def spectral_paths(gradients: Gradients, seed_path: Array, longest: float) -> tuple[Tensor, Tensor]:
    """Paths (count, 8, 2), fitted from `seed_path` and from random ones up to `longest`, and their misfits.

    A misfit is below 0 where the path explains the spectrum better than no shake does.
    """
    device, model, rng = gradients.values.device, _Model(gradients), np.random.default_rng(0)
    sizes = np.linspace(2, longest, ROUNDS[0][0] * 3 // 4)
    starts = [trajectory.random_walk(rng, trajectory.KEY_POINTS, size) for size in sizes]
    spread = 0.12 * trajectory.extent(seed_path)
    starts += [seed_path + rng.normal(0, jitter, seed_path.shape) for jitter in np.linspace(0, spread, len(sizes) // 3)]
    points = torch.tensor(np.stack([*starts, 0 * seed_path]), dtype=torch.float32, device=device)
    scenes, misfits = model.flat_scene.repeat(len(points), 1), torch.zeros(len(points), device=device)
    for kept, band in ROUNDS:
        best = misfits[:-1].argsort()[:kept]
        # The last row is a dot, and is held still.
        points, scenes = (torch.cat([tensor[best], tensor[-1:]]) for tensor in (points, scenes))
        states: list[tuple[list[Tensor], list[Tensor], list[Tensor], list[Tensor]]] = [
            ([torch.zeros_like(t)], [torch.zeros_like(t)], [], [torch.zeros(())]) for t in (points, scenes)
        ]
        for step in range(STEPS):
            misfits, slopes = model.misfit_and_slopes(points, scenes, band)
            slopes[0][-1] = 0
            for tensor, slope, state, rate in zip((points, scenes), slopes, states, (0.6, 0.06), strict=True):
                # The bare function, because building an optimizer loads the compiler, which takes seconds.
                pace = rate * min(1, 2.2 - 2 * step / STEPS)
                adam(
                    [tensor],
                    [slope],
                    *state,
                    lr=pace,
                    beta1=0.8,
                    beta2=0.95,
                    eps=1e-8,
                    weight_decay=0,
                    amsgrad=False,
                    maximize=False,
                )
    return points[:-1], misfits[:-1] - misfits[-1]


class _Model:
    """Frequencies run over the half-plane up to BAND, with one more all round for the window's leakage."""

    def __init__(self, gradients: Gradients) -> None:
        device, inner = gradients.values.device, np.s_[1:-1, 1:-1]
        self._measured = _measured_spectrum(gradients)
        self._down = torch.arange(-BAND - 1, BAND + 2, device=device) / GRID
        self._across = torch.arange(-1, BAND + 2, device=device) / GRID
        radius, angle = torch.hypot(self._down[:, None], self._across), torch.atan2(self._down[:, None], self._across)
        self._radius = radius[inner]
        self._noise = (
            4 * ((math.pi * self._down[:, None]).sin().square() + (math.pi * self._across).sin().square())[inner]
        )
        self._counted = CONFIDENCE * ((radius > 1.5 / GRID) * torch.where(self._across == 0, 0.5, 1.0))[inner]
        harmonics = [wave(order * angle) for order in (2, 4, 6, 8) for wave in (torch.cos, torch.sin)]
        self._terms = torch.stack(
            [torch.ones_like(radius), (radius.clamp(min=0.7 / GRID) / 0.04).log(), -(radius / 0.2).square(), *harmonics]
        )
        self._softness = (-4 * (math.pi * THICKNESS * radius).square()).exp()
        self._means, self._widths = torch.tensor(PRIORS, device=device).T
        self._moments = torch.tensor(trajectory.exposure_weights(trajectory.KEY_POINTS, 32), device=device)
        identities = (torch.eye(side, device=device) for side in radius.shape)
        self._leaks = [(identity[:-2] + 4 * identity[1:-1] + identity[2:]) / 6 for identity in identities]
        self.flat_scene = self._means.clone()
        self.flat_scene[0] = (self._measured[BAND - 3 : BAND + 4, :4].mean() + 1e-6).log()

    @torch.enable_grad()
    def misfit_and_slopes(self, points: Tensor, scenes: Tensor, band: float) -> tuple[Tensor, tuple[Tensor, ...]]:
        points, scenes = points.detach().requires_grad_(), scenes.detach().requires_grad_()
        path = 2 * math.pi * (self._moments @ points)
        x, y = path[..., :1] * self._across, path[..., 1:] * self._down
        rows, cos, sin = torch.cat([y.cos(), y.sin()], 1).mT / len(self._moments), x.cos(), x.sin()
        gain = (rows @ torch.cat([cos, -sin], 1)).square() + (rows @ torch.cat([sin, cos], 1)).square()
        signal = torch.tensordot(scenes, self._terms, 1).exp() * self._softness * gain
        model = self._leaks[0] @ signal @ self._leaks[1].T + self._noise + 1e-6
        heeded = self._counted * (10 * (1 - self._radius / band)).sigmoid()
        misfits = ((model.log() + self._measured / model) * heeded).sum((1, 2))
        misfits = misfits + ((scenes - self._means) / self._widths).square().sum(1) / 2
        misfits = misfits + BENDING * points.diff(2, dim=1).square().sum((1, 2))
        return misfits.detach(), torch.autograd.grad(misfits.sum(), (points, scenes))


def _measured_spectrum(gradients: Gradients) -> Tensor:
    """Welch's average over overlapping windows, in units of the noise variance."""
    window, hop = torch.hann_window(GRID, device=gradients.values.device), GRID // 3
    patches = pad(gradients.values[0], (GRID // 2,) * 4).unfold(1, GRID, hop).unfold(2, GRID, hop)
    total = power(rfft2(patches * (window * window[:, None]))).sum((0, 1, 2)) / (window.square().sum() / hop) ** 2
    return total.roll(BAND, 0)[: 2 * BAND + 1, : BAND + 1] / (gradients.noise.square().sum() + 1e-12)
