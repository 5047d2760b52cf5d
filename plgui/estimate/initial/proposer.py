"""Initialization: a small network that improves a rough kernel, run again and again from a blob.

Each round deconvolves the picture's gradients g by the current kernel, lets one network draw the sharp edges a that it
believes in, and solves `k * a = g` for k by least squares. A second network turns those noisy solutions, and the
ripples in the picture's spectrum, into the next kernel. Being trained by cross-entropy, it draws a thin line where it
is sure and a haze where it is not. A third gives the odds that the camera moved at all.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from plgui.estimate.initial.gradients import GRID, Gradients
from plgui.restore.layers import Block, UNetLevel
from plgui.runtime.device import fast_precision, for_convolution
from plgui.runtime.layout import unpacked
from plgui.shake.convolution import around_origin, gaussian, laplacian, power, small_inverse, transfer
from plgui.shake.fourier import irfft2, rfft2

SIZE = 36
"""Side of its kernels, whose origin is pixel SIZE // 2."""
EDGE_MAPS = 3
"""How many different edge maps are solved for."""
STRENGTHS = ((0.17, 0.026), (2.0, 0.12))
"""Of a bold and a careful deconvolution: the part in proportion to the noise, and the fixed part."""
GIST = 7
"""Side of the middle of the cepstrum, which tells how fast the spectrum falls in each direction."""


class Proposal(NamedTuple):
    logarithms: Tensor
    """(batch, SIZE, SIZE): of better kernels."""
    odds: Tensor
    """(batch,): the log odds that the picture is shaken."""
    edge_map: Tensor
    """The spectrum of the first edge map."""


class Proposer(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.ridges = nn.Parameter(torch.full((EDGE_MAPS, 1, 1), -2.5))
        self.sketcher = nn.Sequential(
            nn.Conv2d(8, width, 4, stride=2, padding=1),
            UNetLevel(width, 48, UNetLevel(48, 64, Block(64), Block(64)), Block(48)),
            Block(width),
        )
        self.pen = nn.Conv2d(width, 4 * 2 * EDGE_MAPS, 3, padding=1, bias=False)
        self.drawer = kernel_network(2 * EDGE_MAPS + 10, width)
        self.brush = nn.Conv2d(width, 1, 3, padding=1, bias=False)
        self.judge = nn.Sequential(
            nn.Linear(2 * width + GIST**2 + 2, 96), nn.SiLU(), nn.Linear(96, 48), nn.SiLU(), nn.Linear(48, 1)
        )

    def forward(self, gradients: Gradients, kernels: Tensor) -> Proposal:
        """`kernels` are (batch, SIZE, SIZE)."""
        shape, device, current = gradients.values.shape[-2:], kernels.device, kernels[:, None]
        spectrum, blur = rfft2(gradients.values), transfer(current, shape)
        noise, roughness = gradients.noise.square().mean((2, 3), keepdim=True), laplacian(shape, device)
        matched, gain = spectrum * blur.conj(), power(blur)
        sharpened = [
            irfft2(matched * (gain + (strength * noise + least) * (roughness + 0.02)).reciprocal(), s=shape)
            for strength, least in STRENGTHS
        ]
        with fast_precision(device):
            planes = [*sharpened, 0.5 * gradients.noise, 2 * gradients.clipped, gradients.values]
            features = self.sketcher(for_convolution(torch.cat(planes, 1)))
            edge_maps = unpacked(self.pen(features))
        edges = rfft2(edge_maps.unflatten(1, (EDGE_MAPS, 2)) * (gradients.noise[:, None] > 0))
        cross, energy = (edges.conj() * spectrum[:, None]).sum(2), power(edges).sum(2)
        level = energy.mean((2, 3), keepdim=True) + 1e-6
        solved = cross * (energy + level * self.ridges.exp() * (1 + roughness)).reciprocal()
        echo = power(spectrum).sum(1, keepdim=True) / shape.numel() - noise * roughness
        # The picture's autocorrelation, and what would be left of it were the kernel right, betray a wrong length.
        unexplained = echo * blur * (gain + (noise + 0.03) * (roughness + 0.05)).reciprocal()
        inputs = torch.cat(
            [
                small_inverse(torch.cat(parts, 1), shape, SIZE)
                for parts in ([solved, cross / level], [echo + 0j, unexplained])
            ],
            1,
        )
        inputs = inputs / (inputs.square().mean((2, 3), keepdim=True) + 1e-12).sqrt()
        ripples = _ripples(gradients.spectrum, current)
        # A larger picture deserves more trust, though none was trained on that is much over 300 pixels.
        conditioning = (noise + 1e-3).log() / 3, torch.full_like(noise, math.log(min(shape.numel(), 340**2) / 200**2))
        planes = [(inputs / 2).asinh(), 6 * current.sqrt(), (current + 1e-4).log() / 3 + 2.5]
        planes += [
            *(condition.expand_as(current) for condition in conditioning),
            (100 * ripples).asinh() / 2,
            6 * half_turned(current).sqrt(),
        ]
        with fast_precision(device):
            drawn = self.drawer(for_convolution(torch.cat(planes, 1)))
            scores = self.brush(drawn)
        logarithms = (3 * scores.float()).flatten(1).log_softmax(1).view_as(kernels)

        middle = slice((SIZE - GIST + 1) // 2, (SIZE + GIST + 1) // 2)
        on_path = (drawn * logarithms.detach().exp()[:, None]).sum((2, 3)).asinh()
        liveliness = (features[..., ::2, ::2].float().square().mean((2, 3)) + 1e-3).log() / 2
        gist = (8 * ripples[:, 0, middle, middle]).asinh()
        odds = self.judge(torch.cat([part.flatten(1) for part in (on_path, liveliness, gist, *conditioning)], 1))
        return Proposal(logarithms, 3 * odds[:, 0], edges[:, 0])


def _ripples(spectrum: Tensor, kernels: Tensor) -> Tensor:
    """The cepstrum, what the kernels leave unexplained of it, and the gradient of Whittle's likelihood there."""
    grid, device = (GRID, GRID), kernels.device
    ratio = (spectrum / laplacian(grid, device).clamp(min=0.01)).clamp(min=0.3)
    blur = transfer(kernels, grid)
    window = irfft2(gaussian(grid, 2.5, device))
    gain, steepness = power(blur), laplacian(grid, device) + 0.02
    seen, passed = (rfft2(irfft2(part) * window / window[0, 0]).real for part in ((ratio - 1) * steepness, gain))
    scene = seen.clamp(min=0) / (passed.clamp(min=0) + 2e-3) / steepness
    model = 1 + scene * gain
    misfit = (ratio / model).log()
    return around_origin(irfft2(torch.cat([ratio.log() + 0j, misfit + 0j, blur * misfit * scene / model / 3], 1)), SIZE)


def kernel_network(planes: int, width: int) -> nn.Module:
    """A U-Net from inputs that are laid out like a kernel, to features."""
    return nn.Sequential(
        nn.Conv2d(planes, width, 3, padding=1),
        Block(width),
        UNetLevel(width, 48, Block(48), UNetLevel(48, 64, Block(64), Block(64)), Block(48)),
        Block(width),
    )


def recentred(kernels: Tensor, zoom: float = 1.0) -> Tensor:
    """Kernels (batch, SIZE, SIZE) moved to their centres of mass, to the nearest pixel, and enlarged by `zoom`."""
    lags = torch.arange(SIZE, device=kernels.device) - SIZE // 2
    down, across = (
        (1 - ((lags / zoom + (profile @ lags.float()).round()[:, None])[..., None] - lags).abs()).clamp(min=0)
        for profile in (kernels.sum(2), kernels.sum(1))
    )
    moved = down @ kernels @ across.mT + 1e-12
    return moved / moved.sum((1, 2), keepdim=True)


def half_turned(kernels: Tensor) -> Tensor:
    return kernels.flip((-2, -1)).roll((1, 1), (-2, -1))


def blob(device: torch.device) -> Tensor:
    """(1, SIZE, SIZE): the kernel to start from."""
    return around_origin(irfft2(gaussian((SIZE, SIZE), 1.0, device)), SIZE).clamp(min=0)[None]
