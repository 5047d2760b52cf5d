"""The reblurring loss with the noise accounted for, and a quadratic model that says how to improve a kernel.

Both come from running the solver on y ± s n, for random signs n and a small s. With x the mean of the two results,
j half their difference, and v the noise variance:

    SURE     = Σ (y - k * x)² / v  +  2 Σ (n / s) (k * j)  -  number of samples
    gradient = correlate((y - k * x) / v, x)  +  correlate((s n - k * j) / v - n / s, j)

SURE is Stein's unbiased estimate of the distance from k * x to the noise-free blurred picture. Without its second
term, which charges the solver for the noise that it fits, a wrong kernel scores better than the true one. The gradient
points up the marginal likelihood of k. Neither needs back-propagation through the solver.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from plgui.estimate.loss import Loss
from plgui.estimate.patch import Patch
from plgui.restore.solvers import scenes, solver_named
from plgui.runtime.arrays import Array
from plgui.runtime.device import sent
from plgui.shake.convolution import around_origin, fast_size, gaussian, laplacian, power, transfer
from plgui.shake.fourier import irfft2, rfft2

LEAST_INFLATION = 1.12
"""The probe multiplies the noise variance by at least this, which stands clear of rounding but hardly changes x."""
BRIGHTEST = 100.0
"""It adds enough noise to bring the mean count down to this. In a cleaner picture the search stalls, and a small
error in the right path costs more than a wrong path does."""
LEAST_GAP = 24
BORDER = 14
"""Samples fade in over about this many pixels. At the edge the solver is guessing, which would stretch the path."""
BROADEST_DETAIL = 5.0
"""Shading broader than this blur does not steer: it says little, and its strength magnifies the solver's errors."""
MOSAIC_SMOOTHING = 0.8
"""Blurs the gradient for a mosaic, whose pattern would otherwise print itself on the kernel."""
LOSS_BLOCKS = 8
STRIDE = 2.0
"""How many times further than expectation-maximisation a step goes, since the scene will follow the kernel."""


@dataclass(frozen=True, eq=False)
class QuadraticModel:
    """For each of a batch of kernels: loss(k + d) ≈ loss(k) - 2 Σ gradient · d + Σ d · ifft(Hessian · fft(d))."""

    kernels: Tensor
    sure: Tensor
    gradient: Tensor
    hessian: Tensor
    """The half-plane spectrum of a square, periodic grid that is wider than the kernels."""

    @classmethod
    def batch(cls, members: Sequence[Self]) -> Self:
        return cls(*(torch.cat(parts) for parts in zip(*(vars(member).values() for member in members), strict=True)))


class Probe:
    """The solver's answers for kernels (batch, size, size). Compare SURE only for one `seed`, which picks n.

    Any part of the patch can then be judged without solving again: a `mask` of its pixels says which.
    """

    @torch.inference_mode()
    def __init__(self, patch: Patch, kernels: Tensor, seed: int) -> None:
        self.patch, self.kernels = patch, kernels
        self._inflation = inflation = max(LEAST_INFLATION, patch.typical / BRIGHTEST)
        device, (_, colours, height, width) = kernels.device, patch.counts.shape
        gap = max(LEAST_GAP, kernels.shape[-1] - LEAST_GAP // 2)
        self._canvas = canvas = fast_size(height + gap), fast_size(width + gap)
        signs = torch.randint(2, patch.counts.shape, generator=torch.Generator().manual_seed(seed), dtype=torch.int8)
        # Counted in units of `inflation` photons, the probed samples have just the noise that the solver expects.
        samples, self._variance = patch.counts / inflation, patch.variance / inflation
        self._nudge = (2 * sent(signs.numpy(), device) - 1) * (self._variance * (1 - 1 / inflation)).sqrt()
        self._added = self._nudge * patch.seen * (1 - patch.clipped)
        probed = torch.cat([samples + self._added, samples - self._added]).repeat(len(kernels), 1, 1, 1)
        observation, spectra = patch.observed(probed, inflation, canvas), transfer(kernels[:, None], canvas)
        solver = solver_named("default", colours, device)
        uncertainty = torch.zeros_like(observation.read)
        pair = scenes(solver, observation, spectra.repeat_interleave(2, 0), uncertainty)
        scene = (pair[::2] + pair[1::2]) / 2
        self._scene, self._spectra = scene[..., :height, :width], (rfft2(scene), rfft2((pair[::2] - pair[1::2]) / 2))
        reblurred, self._echo = (irfft2(spectra * part, s=canvas)[..., :height, :width] for part in self._spectra)
        self._residual = samples - reblurred
        self._trusted = patch.trusted * _taper(height, device)[:, None] * _taper(width, device)

    def sure_map(self, mask: Tensor | int = 1) -> Tensor:
        """(batch, 1, height, width): what each pixel adds to SURE."""
        each = self._inflation * self._residual.square() / self._variance + 2 * self._echo / self._nudge - 1
        return (self._trusted * each).sum(1, keepdim=True) * mask

    def loss(self) -> Loss:
        """The first kernel's SURE for each sample."""
        sures = self.sure_map()[:1]
        shares = adaptive_avg_pool2d(sures, LOSS_BLOCKS) * sures.numel() / LOSS_BLOCKS**2
        return Loss((shares / self.patch.trusted.sum().clamp(min=1)).flatten().cpu().numpy())

    def quadratic_model(self, mask: Tensor | int = 1) -> QuadraticModel:
        canvas, size, device, seen = self._canvas, self.kernels.shape[-1], self.kernels.device, self.patch.seen
        trusted, (scene, response) = self._trusted * mask, self._spectra
        weight = trusted / self._variance
        fit = rfft2(weight * self._residual, s=canvas) * scene.conj()
        charge = rfft2(weight * (self._added - self._echo) - trusted / self._nudge, s=canvas) * response.conj()
        band = _detail_band(canvas, device) * gaussian(canvas, MOSAIC_SMOOTHING * (seen.shape[1] > 1), device)
        gradient = around_origin(irfft2((fit + charge).sum(1) * band, s=canvas), size)
        support = (trusted.amax(1, keepdim=True) * seen.mean((-2, -1), keepdim=True) / self._variance).sqrt()
        hessian = _scene_power(self._scene, support, fast_size(max(48, size + 16))) / STRIDE
        sure = self.sure_map(mask).sum((1, 2, 3))
        return QuadraticModel(self.kernels, sure, gradient - gradient.mean((1, 2), keepdim=True), hessian)


def quadratic_model(patch: Patch, kernels: Tensor, seed: int) -> QuadraticModel:
    return Probe(patch, kernels, seed).quadratic_model()


def loss_of(patch: Patch, kernel: Array) -> Loss:
    """One kernel's SURE for each sample, always with the same probe."""
    square = np.pad(kernel, [((max(kernel.shape) - side) // 2,) * 2 for side in kernel.shape])
    return Probe(patch, sent(square, patch.counts.device)[None], seed=0).loss()


def _taper(length: int, device: torch.device) -> Tensor:
    inward = torch.arange(length, device=device)
    return (torch.minimum(inward, inward.flip(0)) / min(BORDER, length / 8) - 0.5).clamp(0, 1)


def _detail_band(shape: tuple[int, int], device: torch.device) -> Tensor:
    return 1 - gaussian(shape, BROADEST_DETAIL, device)


def _scene_power(scene: Tensor, support: Tensor, grid: int) -> Tensor:
    """|fft(scene · support)|², smoothed onto a small grid. It is taken from differences, so that little leaks."""
    device, small = scene.device, (grid, grid)
    shape = fast_size(max(scene.shape[-2], grid)), fast_size(max(scene.shape[-1], grid))
    differences = scene.diff(dim=-1) * support[..., 1:], scene.diff(dim=-2) * support[..., 1:, :]
    total = power(torch.stack([rfft2(difference, s=shape) for difference in differences])).sum((0, 2))
    window = 1 - (torch.arange(grid, device=device) - grid // 2).abs() / (grid // 2)
    smooth = transfer(around_origin(irfft2(total, s=shape), grid) * window * window[:, None], small).real.clamp(min=0)
    roughness = laplacian(small, device)
    # The scene also has detail that the solver could not recover. Leaving it out would let noise steer the step.
    unseen = smooth.mean((1, 2), keepdim=True) / (roughness + 0.05)
    return (smooth / roughness.clamp(min=(math.pi / grid) ** 2) + unseen) * _detail_band(small, device) + 1e-6
