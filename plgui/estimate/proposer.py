"""Initialization: a small network that improves a rough kernel, run again and again from a blob.

Each round deconvolves the picture's gradients g by the current kernel, lets one network draw the sharp edges a that it
believes in, and solves `k * a = g` for k by least squares. A second network turns those noisy solutions into the next
kernel. Being trained by cross-entropy, it draws a thin line where it is sure and a haze where it is not.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.fft import irfft2, rfft2
from torch.nn.functional import pad, pixel_shuffle

from plgui.estimate.evidence import Evidence
from plgui.restore.solver import Block
from plgui.runtime.device import fast_precision, for_convolution
from plgui.shake.convolution import around_origin, fast_size, filtered, gaussian, laplacian, power, transfer

SIZE = 36
"""Side of its kernels, whose origin is pixel SIZE // 2."""
SKETCHES = 2
"""How many different drawings of the edges are solved for."""


@dataclass(frozen=True, eq=False)
class Gradients:
    """A grey picture's two first differences, scaled by their local strength so that every part of it has a say."""

    values: Tensor
    """(batch, 2, H, W), fading to 0 at the border and around clipped light."""
    noise: Tensor
    """(batch, 1, H, W): the standard deviation of the picture's noise on the same scale."""
    weight: Tensor
    """(batch, 1, H, W): that scale."""

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        height, width = evidence.counts.shape[-2:]
        shape, device = (fast_size(height), fast_size(width)), evidence.counts.device

        def placed(image: Tensor) -> Tensor:
            return pad(image[..., 1 : height - 1, 1 : width - 1], (1, shape[1] - width + 1, 1, shape[0] - height + 1))

        def blurred(image: Tensor, sigma: float) -> Tensor:
            return filtered(image, gaussian(shape, sigma, device))

        trusted, variance = placed(evidence.trusted), placed(evidence.variance)
        values = placed(differences(evidence.counts))
        energy = blurred(values * trusted, 1.2).square().sum(1, keepdim=True) + 0.05 * variance * trusted
        energy = blurred(energy, 14).clamp(min=0) + 0.25 * energy.mean() + 1e-6
        weight = trusted * (2 * blurred(trusted, 3) - 1).clamp(min=0) * energy.rsqrt()
        return cls(values * weight, variance.sqrt() * weight, weight)


class Proposer(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.strengths = nn.Parameter(torch.tensor([[-1.0, -4.5], [0.5, -2.5]]))
        self.ridges = nn.Parameter(torch.full((SKETCHES, 1, 1), -2.5))
        self.sketcher = nn.Sequential(
            nn.Conv2d(5, width, 4, stride=2, padding=1),
            Detour(width, 48, Block(48)),
            Block(width),
            nn.Conv2d(width, 4 * 2 * SKETCHES, 3, padding=1, bias=False),
        )
        self.drawer = nn.Sequential(
            nn.Conv2d(2 * SKETCHES + 5, width, 3, padding=1),
            Block(width),
            Detour(width, 48, Block(48), Detour(48, 64, Block(64), Block(64)), Block(48)),
            Block(width),
            nn.Conv2d(width, 1, 3, padding=1, bias=False),
        )

    def forward(self, gradients: Gradients, kernels: Tensor) -> tuple[Tensor, Tensor]:
        """The logarithms of better kernels, (batch, SIZE, SIZE) like `kernels`, and the first sketch's spectrum."""
        shape, device = gradients.values.shape[-2:], kernels.device
        spectrum, blur = rfft2(gradients.values), transfer(kernels[:, None], shape)
        noise, roughness = gradients.noise.square().mean((2, 3), keepdim=True), laplacian(shape, device)
        matched, gain = spectrum * blur.conj(), power(blur)
        sharpened = [
            irfft2(matched * (gain + (strength * noise + least) * (roughness + 0.02)).reciprocal(), s=shape)
            for strength, least in self.strengths.exp()
        ]
        with fast_precision(device):
            seen = for_convolution(torch.cat([*sharpened, 0.5 * gradients.noise], 1))
            sketches = pixel_shuffle(self.sketcher(seen).contiguous(), 2).float()
        edges = rfft2(sketches.unflatten(1, (SKETCHES, 2)) * (gradients.noise[:, None] > 0))
        cross, energy = (edges.conj() * spectrum[:, None]).sum(2), power(edges).sum(2)
        level = energy.mean((2, 3), keepdim=True) + 1e-6
        solved = cross * (energy + level * self.ridges.exp() * (1 + roughness)).reciprocal()
        echo = power(spectrum).sum(1, keepdim=True) / shape.numel() - noise * roughness
        # The picture's autocorrelation, and what would be left of it were the kernel right, betray a wrong length.
        unexplained = echo * blur * (gain + (noise + 0.03) * (roughness + 0.05)).reciprocal()
        clues = around_origin(irfft2(torch.cat([solved, cross / level, echo + 0j, unexplained], 1), s=shape), SIZE)
        clues = clues / (clues.square().mean((2, 3), keepdim=True) + 1e-12).sqrt()
        current = kernels[:, None]
        facts = [6 * current.sqrt(), (current + 1e-4).log() / 3 + 2.5, (noise + 1e-3).log().expand_as(current) / 3]
        with fast_precision(device):
            scores = self.drawer(for_convolution(torch.cat([(clues / 2).asinh(), *facts], 1)))
        return (3 * scores.float()).flatten(1).log_softmax(1).view_as(kernels), edges[:, 0]


class Detour(nn.Module):
    """Adds what some layers make of the features at half the resolution."""

    def __init__(self, outer: int, inner: int, *layers: nn.Module) -> None:
        super().__init__()
        down, up = nn.Conv2d(outer, inner, 2, 2, bias=False), nn.ConvTranspose2d(inner, outer, 2, 2, bias=False)
        self.layers = nn.Sequential(down, *layers, up)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


def recentred(kernels: Tensor, zoom: float = 1.0) -> Tensor:
    """Kernels (batch, SIZE, SIZE) moved to their centres of mass, to the nearest pixel, and enlarged by `zoom`."""
    lags = torch.arange(SIZE, device=kernels.device) - SIZE // 2
    down, across = (
        (1 - ((lags / zoom + (profile @ lags.float()).round()[:, None])[..., None] - lags).abs()).clamp(min=0)
        for profile in (kernels.sum(2), kernels.sum(1))
    )
    moved = down @ kernels @ across.mT + 1e-12
    return moved / moved.sum((1, 2), keepdim=True)


def differences(image: Tensor) -> Tensor:
    """From (batch, 1, H, W) to (batch, 2, H, W): the step to the next row, and to the next column."""
    return torch.cat([image.roll(-1, axis) - image for axis in (-2, -1)], 1)


def blob(device: torch.device) -> Tensor:
    """(1, SIZE, SIZE): the kernel to start from."""
    return around_origin(irfft2(gaussian((SIZE, SIZE), 1.0, device)), SIZE).clamp(min=0)[None]
