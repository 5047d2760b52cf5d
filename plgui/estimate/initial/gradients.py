"""A grey picture's gradients and their power spectrum, which is all that initialization looks at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from plgui.estimate.patch import Patch
from plgui.shake.convolution import fast_size, filtered, gaussian, power
from plgui.shake.fourier import rfft2

GRID = 64
"""Side of the windows over which the power spectrum is averaged."""


@dataclass(frozen=True, eq=False)
class Gradients:
    """The two first differences, scaled by their local strength so that every part of the picture has a say."""

    values: Tensor
    """(batch, 2, H, W), fading to 0 at the border and around broad patches of clipped light."""
    noise: Tensor
    """(batch, 1, H, W): the standard deviation of the picture's noise on the same scale."""
    weight: Tensor
    """(batch, 1, H, W): that scale."""
    clipped: Tensor
    spectrum: Tensor
    """(batch, 1, GRID, GRID // 2 + 1): Welch's average of their power, in units of the noise variance."""

    @classmethod
    def of(cls, patch: Patch) -> Self:
        height, width = patch.counts.shape[-2:]
        shape, device = (fast_size(height), fast_size(width)), patch.counts.device

        def placed(image: Tensor) -> Tensor:
            return pad(image[..., 1 : height - 1, 1 : width - 1], (1, shape[1] - width + 1, 1, shape[0] - height + 1))

        def blurred(image: Tensor, sigma: float) -> Tensor:
            return filtered(image, gaussian(shape, sigma, device))

        legible, variance = placed(patch.legible), placed(patch.variance)
        values = placed(differences(patch.counts))
        energy = blurred(values * legible, 1.2).square().sum(1, keepdim=True) + 0.05 * variance * legible
        energy = blurred(energy, 14).clamp(min=0) + 0.3 * energy.sqrt().mean().square() + 1e-6
        weight = legible * (2 * blurred(legible, 3) - 1).clamp(min=0) * energy.rsqrt()
        values, noise = values * weight, variance.sqrt() * weight

        window, hop = torch.hann_window(GRID, device=device), GRID // 3
        patches = pad(values[0], (GRID // 2,) * 4).unfold(1, GRID, hop).unfold(2, GRID, hop)
        total = power(rfft2(patches * (window * window[:, None]))).sum((0, 1, 2)) / (window.square().sum() / hop) ** 2
        return cls(values, noise, weight, placed(patch.clipped), total[None, None] / (noise.square().sum() + 1e-12))

    @classmethod
    def batch(cls, members: Sequence[Self]) -> Self:
        return cls(*(torch.cat(parts) for parts in zip(*(vars(member).values() for member in members), strict=True)))


def differences(image: Tensor) -> Tensor:
    """From (batch, 1, H, W) to (batch, 2, H, W): the step to the next row, and to the next column."""
    return torch.cat([image.roll(-1, axis) - image for axis in (-2, -1)], 1)
