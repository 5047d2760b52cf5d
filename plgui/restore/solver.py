"""The solver F: a Wiener start, then rounds of Wiener steps on the residual, each refined by a small U-Net.

Given the identity kernel it is the denoiser G. It works in photons and scales each pixel by the light around it,
so one set of weights serves any exposure and white balance.
"""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from plgui.restore.observation import Observation
from plgui.restore.refiner import SUMMARY, Refiner
from plgui.restore.rounds import DARK_VARIANCE, FOOTPRINT, INSET, Backdrop, inputs_of, wiener_step, wiener_steps
from plgui.runtime.device import fast_precision
from plgui.runtime.interruption import check_in
from plgui.shake.convolution import around_origin, gaussian, laplacian, power
from plgui.shake.fourier import irfft2, rfft2

WIDTHS = 32, 64, 96
ROUNDS = 1, 1, 2
"""Each U-Net's `levels_in`. Blocks cost most at the finest level, where only the last round has use for two."""

SURROUND = 5.0
"""Radius, in pixels, of the blur that measures the light around a pixel."""

PLAIN = 1.0
"""Radius of the blur that makes a plain picture of the samples. Ripples are removed by turning back towards it."""


class Filters(NamedTuple):
    """What the kernel and the noise decide. Responses are half-plane spectra."""

    summary: Tensor
    start: Tensor
    """The response of the Wiener start."""
    steps: list[list[Tensor]]
    """For each round, the responses of its two Wiener steps, but for their factor conj(K)."""


class Solver(nn.Module):
    def __init__(self, colours: int) -> None:
        super().__init__()
        self.colours = colours
        self.context = nn.Conv2d(4 * colours + 1, WIDTHS[0], 2, stride=2)
        self.summary = nn.Sequential(nn.Linear(FOOTPRINT**2 + 4, SUMMARY), nn.SiLU())
        self.refiners = nn.ModuleList(Refiner(colours, WIDTHS, levels_in) for levels_in in ROUNDS)
        # For each round and each of its two Wiener steps: log strength, and log of the part that is flat in frequency.
        self.strengths = nn.Parameter(torch.tensor([[[0.5, -2.0], [2.5, -2.0]]] * len(ROUNDS)))
        # How each of those changes with the kernel, the uncertainty and the light.
        self.dial = nn.Linear(SUMMARY + 1, self.strengths.numel(), bias=False)
        # The same for the Wiener start.
        self.caution = nn.Linear(SUMMARY + 1, 2, bias=False)
        nn.init.zeros_(self.dial.weight)
        nn.init.zeros_(self.caution.weight)

    def forward(self, observation: Observation, transfer: Tensor, uncertainty: Tensor) -> Tensor:
        """The scene x in photons, on the observation's canvas.

        `transfer` is the kernel's spectrum K, (batch, 1, H, W // 2 + 1), or one for each colour if they differ by a
        shift. `uncertainty`, (batch, 1, 1, 1), runs from 0 for an exact kernel to 1 for a rough estimate, which is
        deconvolved more carefully. With r = y - k * x:

            d_j = ifft(conj(K) fft(r_j) / (|K|² + mu_j))     r_1 = r, and r_2 = r over its standard deviation
            c, g = UNet(x, d_1, d_2)
            x  += scale · c + g · (plain picture - x)
        """
        scene, _, _ = self.on_inset_canvas(observation, transfer, uncertainty)
        return scene.roll((-INSET, -INSET), (2, 3))

    def on_inset_canvas(
        self, observation: Observation, transfer: Tensor, uncertainty: Tensor
    ) -> tuple[Tensor, Tensor, Backdrop]:
        """The scene, the last U-Net's features and the backdrop, all moved in by `INSET`."""
        filters, adjoint = self._filters(observation, transfer, uncertainty), transfer.conj().resolve_conj()
        scene, plain, features, backdrop = self._start(observation.shifted(INSET), filters.start)
        for refiner, responses in zip(self.refiners, filters.steps, strict=True):
            first, second = wiener_steps(scene, transfer, (adjoint * response for response in responses), backdrop)
            inputs, scale = inputs_of(scene, first, second, backdrop)
            del first, second
            with fast_precision(transfer.device):
                change, features = refiner(inputs, features, filters.summary)
            scene = scene.lerp(plain, change[:, -1:]).addcmul_(scale, change[:, :-1])
            del inputs, scale, change
        return scene, features, backdrop

    def _filters(self, observation: Observation, transfer: Tensor, uncertainty: Tensor) -> Filters:
        check_in()
        shape, processed = observation.counts.shape[-2:], observation.processed
        gain, roughness = power(transfer[:, :1]), laplacian(shape, transfer.device)
        typical, density = observation.typical.clamp(min=0.05), observation.density.mean(1, keepdim=True)
        noise_to_signal = (typical + observation.read) / typical.square() / density + 5e-4

        first = (10 * noise_to_signal + 0.02 + 0.03 * (1 - density)) * roughness
        footprint = around_origin(irfft2(gain / (gain + first + 1e-8) + 0j, s=shape), FOOTPRINT).flatten(1)
        peak = footprint.amax(1, keepdim=True)
        conditioning = [condition.flatten(1) for condition in (peak.log() / 3 + 1, 2 * uncertainty, density, processed)]
        summary = self.summary(torch.cat([footprint / peak, *conditioning], 1))
        setting = torch.cat([summary, noise_to_signal.log().flatten(1) / 3 + 1], 1)

        def step(strength: Tensor, flat: Tensor) -> Tensor:
            return wiener_step(gain, roughness, strength * noise_to_signal, flat)

        turns = 2 * self.dial(setting).T.unflatten(0, self.strengths.shape)
        strengths = (self.strengths[..., None] + turns).exp()[..., None, None, None]
        steep, flat = (2 * self.caution(setting)).clamp(-4, 5).exp().T[..., None, None, None]
        flat = flat * (0.003 * uncertainty + 0.01 * processed * uncertainty)
        start = transfer.conj() * ((1 + flat) / (gain + steep * first + flat + 1e-8))
        return Filters(summary, start, [[step(*pair) for pair in pairs] for pairs in strengths])

    def _start(self, observation: Observation, wiener: Tensor) -> tuple[Tensor, Tensor, Tensor, Backdrop]:
        """The first scene, a plain picture, and the first features."""
        check_in()
        shape, device = observation.counts.shape[-2:], wiener.device
        responses = wiener, *(gaussian(shape, radius, device) for radius in (SURROUND, PLAIN))
        scene, surround, plain = _pictures(observation, observation.read + DARK_VARIANCE, responses)
        check_in()
        backdrop, context = Backdrop.with_context(observation, surround, plain)
        with fast_precision(device):
            return scene, plain, self.context(context), backdrop


def _pictures(observation: Observation, floor: Tensor, responses: Iterable[Tensor]) -> list[Tensor]:
    """The samples, filtered by each. Behind an unknown tone curve, their square roots ring far less around lamps."""
    counts, processed, rooted = observation.counts, observation.processed, observation.any_processed
    spectrum = rfft2(counts.lerp((counts.clamp(min=0) + floor).sqrt(), processed) if rooted else counts)
    pictures = (irfft2(spectrum * response, s=counts.shape[-2:]) for response in responses)
    return [x.lerp(x.clamp(min=0).square() - floor, processed) if rooted else x for x in pictures]
