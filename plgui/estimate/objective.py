"""The reblurring loss with the noise accounted for, and a quadratic model that says how to improve a kernel.

Both come from running the solver on y ± s n, for random signs n and a small s. With x the mean of the two results,
j half their difference, and v the noise variance:

    risk  = Σ (y - k * x)² / v  +  2 Σ (n / s) (k * j)  -  number of samples
    slope = correlate((y - k * x) / v, x)  +  correlate((s n - k * j) / v - n / s, j)

The risk is Stein's unbiased estimate of the distance from k * x to the noise-free blurred picture. Without its second
term, which charges the solver for the noise that it fits, a wrong kernel scores better than the true one. The slope
points up the marginal likelihood of k. Neither needs back-propagation through the solver.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft2, rfft2
from torch.nn.functional import adaptive_avg_pool2d

from plgui.estimate.evidence import Evidence
from plgui.estimate.loss import Loss
from plgui.restore.solvers import solver_named
from plgui.runtime.arrays import Array
from plgui.shake.convolution import around_origin, fast_size, gaussian, laplacian, power, transfer

LEAST_HEAT = 1.12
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
"""Blurs the slope for a mosaic, whose pattern would otherwise print itself on the kernel."""
LOSS_BLOCKS = 8
STRIDE = 2.0
"""How many times further than expectation-maximisation a step goes, since the scene will follow the kernel."""


@dataclass(frozen=True, eq=False)
class Assessment:
    """For each of a batch of kernels: loss(k + d) ≈ loss(k) - 2 Σ slope · d + Σ d · ifft(curvature · fft(d))."""

    kernels: Tensor
    risk_map: Tensor
    """(batch, 1, height, width): what each pixel adds to the risk."""
    slope: Tensor
    curvature: Tensor
    """The half-plane spectrum of a square, periodic grid that is wider than the kernels."""

    @property
    def risk(self) -> Tensor:
        return self.risk_map.sum((1, 2, 3))

    @classmethod
    def batch(cls, members: Sequence[Self]) -> Self:
        return cls(*(torch.cat(parts) for parts in zip(*(vars(member).values() for member in members), strict=True)))


@torch.inference_mode()
def assess(evidence: Evidence, kernels: Tensor, seed: int) -> Assessment:
    """Judge kernels (batch, size, size). Their risks can be compared only for one `seed`, which picks the signs n."""
    heat = max(LEAST_HEAT, evidence.typical / BRIGHTEST)
    device, size, count = kernels.device, kernels.shape[-1], len(kernels)
    height, width = evidence.counts.shape[-2:]
    gap = max(LEAST_GAP, size - LEAST_GAP // 2)
    canvas = fast_size(height + gap), fast_size(width + gap)
    signs = torch.randint(2, evidence.counts.shape, generator=torch.Generator().manual_seed(seed)).to(device) * 2 - 1
    # Counted in units of `heat` photons, the probed samples have just the noise that the solver expects.
    samples, variance = evidence.counts / heat, evidence.variance / heat
    nudge = signs * (variance * (1 - 1 / heat)).sqrt()
    probe = nudge * evidence.seen * (1 - evidence.clipped)
    observation = evidence.observed(torch.cat([samples + probe, samples - probe]).repeat(count, 1, 1, 1), heat, canvas)
    spectra, solver = transfer(kernels[:, None], canvas), solver_named("default", samples.shape[1], device)
    pair = solver(observation, spectra.repeat_interleave(2, 0), torch.zeros_like(observation.read))
    scene = (pair[::2] + pair[1::2]) / 2
    scene_spectrum, response_spectrum = rfft2(scene), rfft2((pair[::2] - pair[1::2]) / 2)
    reblurred, echo = (irfft2(spectra * s, s=canvas)[..., :height, :width] for s in (scene_spectrum, response_spectrum))

    trusted = evidence.trusted * _taper(height, device)[:, None] * _taper(width, device)
    weight, residual = trusted / variance, samples - reblurred
    risk = (heat * weight * residual.square() + trusted * (2 * echo / nudge - 1)).sum(1, keepdim=True)
    fit = rfft2(weight * residual, s=canvas) * scene_spectrum.conj()
    charge = rfft2(weight * (probe - echo) - trusted / nudge, s=canvas) * response_spectrum.conj()
    band = _detail_band(canvas, device) * gaussian(canvas, MOSAIC_SMOOTHING * (samples.shape[1] > 1), device)
    slope = around_origin(irfft2((fit + charge).sum(1) * band, s=canvas), size)
    support = (trusted.amax(1, keepdim=True) * evidence.seen.mean((-2, -1), keepdim=True) / variance).sqrt()
    curvature = _scene_power(scene[..., :height, :width], support, fast_size(max(48, size + 16))) / STRIDE
    return Assessment(kernels, risk, slope - slope.mean((1, 2), keepdim=True), curvature)


def loss_of(evidence: Evidence, kernel: Array) -> Loss:
    """One kernel's risk for each sample, always with the same probe."""
    square = np.pad(kernel, [((max(kernel.shape) - side) // 2,) * 2 for side in kernel.shape])
    risks = assess(evidence, torch.tensor(square, device=evidence.counts.device)[None], seed=0).risk_map
    shares = adaptive_avg_pool2d(risks, LOSS_BLOCKS) * risks.numel() / LOSS_BLOCKS**2
    return Loss((shares / evidence.trusted.sum().clamp(min=1)).flatten().cpu().numpy())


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
