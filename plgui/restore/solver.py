"""The solver F: a Wiener start, then rounds of Wiener steps on the residual, each refined by a small U-Net.

Given the identity kernel it is the denoiser G. It works in photons and scales each pixel by the light around it,
so one set of weights serves any exposure and white balance.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from plgui.restore.observation import Observation
from plgui.restore.refiner import INPUT_GAIN, INPUT_LIMIT, SUMMARY, Refiner
from plgui.runtime.device import convolution_type, fast_precision, for_convolution
from plgui.runtime.interruption import check_in
from plgui.shake.convolution import around_origin, filtered, gaussian, laplacian, power
from plgui.shake.fourier import irfft2, rfft2

WIDTHS = 32, 64, 96
ROUNDS, SCOUT_ROUNDS = (1, 1, 2), (0, 0)
"""Each U-Net's `levels_in`. Blocks cost most at the finest level, and only the last round has detail to spend two on.

The scout is a copy of the grey solver at half the work, for the steps of a search.
"""

INSET = 16
"""The U-Nets do not wrap around, so the picture is moved in by this much to show them the gap on every side."""

SURROUND = 5.0
"""Radius, in pixels, of the blur that measures the light around a pixel."""

PLAIN = 1.0
"""Radius of the blur that makes a plain picture of the samples. Ripples are removed by turning back towards it."""

DARK_VARIANCE = 0.5
"""Added to every variance, in photons², so that scaling by the noise is safe where no light fell."""

SQUEEZE = 2 / INPUT_LIMIT
"""Scales the U-Nets' inputs for the sigmoid that bounds them."""

FOOTPRINT = 7
"""Side of the piece of the Wiener filter's point spread that tells the U-Nets which detail was lost."""


class Filters(NamedTuple):
    """What the kernel and the noise decide. Responses are half-plane spectra."""

    summary: Tensor
    start: Tensor
    """The response of the Wiener start."""
    steps: list[list[Tensor]]
    """For each round, the responses of its two Wiener steps, but for their factor conj(K)."""


class Backdrop(NamedTuple):
    """What is the same in every round. On a tile each plane counts, so nothing else is kept."""

    weight: Tensor
    """Of each sample in the residual."""
    weighted: Tensor
    unclipped: Tensor
    plain: Tensor
    balance: Tensor
    typical: Tensor
    floor: Tensor
    """The variance in the dark."""


class Solver(nn.Module):
    def __init__(self, colours: int, rounds: Sequence[int] = ROUNDS) -> None:
        super().__init__()
        self.colours = colours
        self.context = nn.Conv2d(4 * colours + 1, WIDTHS[0], 2, stride=2)
        self.summary = nn.Sequential(nn.Linear(FOOTPRINT**2 + 4, SUMMARY), nn.SiLU())
        self.refiners = nn.ModuleList(Refiner(colours, WIDTHS, levels_in) for levels_in in rounds)
        # For each round and each of its two Wiener steps: log strength, and log of the part that is flat in frequency.
        self.strengths = nn.Parameter(torch.tensor([[[0.5, -2.0], [2.5, -2.0]]] * len(rounds)))
        # How each of those changes with the kernel, the uncertainty and the light.
        self.dial = nn.Linear(SUMMARY + 1, self.strengths.numel(), bias=False)
        # The same for the Wiener start.
        self.caution = nn.Linear(SUMMARY + 1, 2, bias=False)
        nn.init.zeros_(self.dial.weight)
        nn.init.zeros_(self.caution.weight)

    def forward(self, observation: Observation, transfer: Tensor, uncertainty: Tensor) -> Tensor:
        """The scene x in photons, on the observation's canvas.

        `transfer` is the kernel's spectrum K, (batch, 1, H, W // 2 + 1). `uncertainty`, (batch, 1, 1, 1), runs from 0
        for an exact kernel to 1 for a rough estimate, which is deconvolved more carefully. With r = y - k * x:

            d_j = ifft(conj(K) fft(r_j) / (|K|² + mu_j))     r_1 = r, and r_2 = r over its standard deviation
            c, g = UNet(x, d_1, d_2)
            x  += scale · c + g · (plain picture - x)
        """
        filters, adjoint = self._filters(observation, transfer, uncertainty), transfer.conj().resolve_conj()
        scene, features, backdrop = self._start(observation.shifted(INSET), filters.start)
        for refiner, responses in zip(self.refiners, filters.steps, strict=True):
            inputs, scale = _inputs(scene, transfer, (adjoint * response for response in responses), backdrop)
            with fast_precision(transfer.device):
                change, features = refiner(inputs, features, filters.summary)
            scene = scene.lerp(backdrop.plain, change[:, -1:]).addcmul_(scale, change[:, :-1])
            del inputs, scale, change
        return scene.roll((-INSET, -INSET), (2, 3))

    def _filters(self, observation: Observation, transfer: Tensor, uncertainty: Tensor) -> Filters:
        check_in()
        shape, processed = observation.counts.shape[-2:], observation.processed
        gain, roughness = power(transfer), laplacian(shape, transfer.device)
        typical, density = observation.typical.clamp(min=0.05), observation.density.mean(1, keepdim=True)
        noise_to_signal = (typical + observation.read) / typical.square() / density + 5e-4

        first = (10 * noise_to_signal + 0.02 + 0.03 * (1 - density)) * roughness
        footprint = around_origin(irfft2(gain / (gain + first + 1e-8) + 0j, s=shape), FOOTPRINT).flatten(1)
        peak = footprint.amax(1, keepdim=True)
        conditioning = [condition.flatten(1) for condition in (peak.log() / 3 + 1, 2 * uncertainty, density, processed)]
        summary = self.summary(torch.cat([footprint / peak, *conditioning], 1))
        setting = torch.cat([summary, noise_to_signal.log().flatten(1) / 3 + 1], 1)

        def step(strength: Tensor, flat: Tensor) -> Tensor:
            mu = strength * noise_to_signal
            return SQUEEZE * (1 + mu * flat) / (gain + mu * flat).addcmul_(mu, roughness)

        turns = 2 * self.dial(setting).T.unflatten(0, self.strengths.shape)
        strengths = (self.strengths[..., None] + turns).exp()[..., None, None, None]
        steep, flat = (2 * self.caution(setting)).clamp(-4, 5).exp().T[..., None, None, None]
        flat = flat * (0.003 * uncertainty + 0.01 * processed * uncertainty)
        start = transfer.conj() * ((1 + flat) / (gain + steep * first + flat + 1e-8))
        return Filters(summary, start, [[step(*pair) for pair in pairs] for pairs in strengths])

    def _start(self, observation: Observation, wiener: Tensor) -> tuple[Tensor, Tensor, Backdrop]:
        """The first scene and features."""
        check_in()
        counts, shape, device = observation.counts, observation.counts.shape[-2:], wiener.device
        typical, floor = observation.typical.clamp(min=0.05), observation.read + DARK_VARIANCE
        responses = wiener, *(gaussian(shape, radius, device) for radius in (SURROUND, PLAIN))
        scene, surround, plain = _pictures(observation, floor, responses)
        check_in()
        surround = surround.clamp(min=0)
        noise = (surround + floor).sqrt_()
        balance = _balance(torch.add(typical / 2, surround, alpha=0.5), noise)
        look = _tone(plain, (plain.clamp(min=0) + floor).sqrt_(), typical, floor, INPUT_GAIN)
        planes = (
            noise.log().mul_(0.7).sub_(1),
            observation.seen,
            observation.clipped,
            (floor / noise[:, :1].square()).expand_as(counts[:, :1]),
            look.clamp_(max=INPUT_GAIN * INPUT_LIMIT),
        )
        with fast_precision(device):
            features = self.context(_joined(planes))
        weight, unclipped = observation.seen / observation.density, 1 - observation.clipped
        return scene, features, Backdrop(weight, counts * weight, unclipped, plain, balance, typical, floor)


def _pictures(observation: Observation, floor: Tensor, responses: Iterable[Tensor]) -> list[Tensor]:
    """The samples, filtered by each. Behind an unknown tone curve, their square roots ring far less around lamps."""
    counts, processed, rooted = observation.counts, observation.processed, observation.any_processed
    spectrum = rfft2(counts.lerp((counts.clamp(min=0) + floor).sqrt(), processed) if rooted else counts)
    pictures = (irfft2(spectrum * response, s=counts.shape[-2:]) for response in responses)
    return [x.lerp(x.clamp(min=0).square() - floor, processed) if rooted else x for x in pictures]


def _inputs(scene: Tensor, transfer: Tensor, responses: Iterable[Tensor], backdrop: Backdrop) -> tuple[Tensor, Tensor]:
    """What a round's U-Net sees, and the scale of its answer."""
    first, second = _steps(scene, transfer, responses, backdrop)
    check_in()
    noise = scene.detach().clamp(min=0).add_(backdrop.floor).sqrt_()
    scale = noise / backdrop.balance
    tone = _tone(scene, noise, backdrop.typical, backdrop.floor, SQUEEZE)
    parts = tone, first.div_(scale), second.mul_(backdrop.balance)
    # This is half a tanh, which on some processors takes a quarter of the solver's time when asked for by name.
    return _joined(part.sigmoid_() - 0.5 for part in parts), scale


def _steps(scene: Tensor, transfer: Tensor, responses: Iterable[Tensor], backdrop: Backdrop) -> list[Tensor]:
    check_in()
    reblurred = filtered(scene, transfer)
    residual = backdrop.weighted.addcmul(reblurred, backdrop.weight, value=-1)
    residual = torch.maximum(residual, residual * backdrop.unclipped)
    whitened = reblurred.detach().clamp(min=0).add_(backdrop.floor).rsqrt_() * residual
    return [filtered(source, response) for source, response in zip((residual, whitened), responses, strict=True)]


def _joined(planes: Iterable[Tensor]) -> Tensor:
    return for_convolution(torch.cat([plane.to(convolution_type(plane.device)) for plane in planes], 1))


def _tone(picture: Tensor, noise: Tensor, typical: Tensor, floor: Tensor, gain: float) -> Tensor:
    """Anscombe's root, less that of the typical light, and linear below zero."""
    typical_noise = (typical + floor).sqrt()
    return (picture - typical).mul_(1.2 * gain * _balance(typical, typical_noise)).div_(noise + typical_noise)


def _balance(light: Tensor, noise: Tensor) -> Tensor:
    """Scales a value in units of the noise so that a scene's detail is near 1, from starlight to daylight."""
    return (1 + noise / (light + 1)) / (0.25 * noise + 1)
