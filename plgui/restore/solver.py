"""The solver F: a Wiener start, then rounds of Wiener steps on the residual, each refined by a small U-Net.

Given the identity kernel it is the denoiser G. It works in photons and scales each pixel by the light around it,
so one set of weights serves any exposure and white balance.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.fft import irfft2, rfft2
from torch.nn.functional import pixel_shuffle

from plgui.restore.layers import Block
from plgui.restore.observation import Observation
from plgui.runtime.device import fast_precision, for_convolution
from plgui.runtime.interruption import check_in
from plgui.shake.convolution import around_origin, filtered, gaussian, laplacian, power

INSET = 16
"""The U-Nets do not wrap around, so the picture is moved in by this much to show them the gap on every side."""

SURROUND = 5.0
"""Radius, in pixels, of the blur that measures the light around a pixel."""

PLAIN = 1.0
"""Radius of the blur that makes a plain picture of the samples. Ripples are removed by turning back towards it."""

DARK_VARIANCE = 0.5
"""Added to every variance, in photons², so that scaling by the noise is safe where no light fell."""

INPUT_LIMIT = 8.0
"""Bounds what the U-Nets see. Without it, the ringing around a lamp grows from round to round."""

INPUT_GAIN, OUTPUT_GAIN = 2.5, 0.2
"""They keep the features near 1 and the first corrections small, at which training is quickest."""

FOOTPRINT = 7
"""Side of the piece of the Wiener filter's point spread that tells the U-Nets which detail was lost."""

SUMMARY = 64
"""Length of the vector that describes the kernel and the kind of picture to the U-Nets."""


class Solver(nn.Module):
    def __init__(self, colours: int, widths: Sequence[int] = (32, 64, 96), rounds: int = 3) -> None:
        super().__init__()
        self.colours = colours
        self.context = nn.Conv2d(4 * colours + 1, widths[0], 2, stride=2)
        self.summary = nn.Sequential(nn.Linear(FOOTPRINT**2 + 4, SUMMARY), nn.SiLU())
        self.refiners = nn.ModuleList(Refiner(colours, widths, last=index == rounds - 1) for index in range(rounds))
        # For each round and each of its two Wiener steps: log strength, and log of the part that is flat in frequency.
        self.strengths = nn.Parameter(torch.tensor([[0.5, -2.0], [2.5, -2.0]]).repeat(rounds, 1, 1))
        # How each of those changes with the kernel, the doubt and the light.
        self.dial = nn.Linear(SUMMARY + 1, self.strengths.numel(), bias=False)
        # The same for the Wiener start.
        self.caution = nn.Linear(SUMMARY + 1, 2, bias=False)
        nn.init.zeros_(self.dial.weight)
        nn.init.zeros_(self.caution.weight)

    def forward(self, observation: Observation, transfer: Tensor, doubt: Tensor) -> Tensor:
        """The scene x in photons, on the observation's canvas.

        `transfer` is the kernel's spectrum K, (batch, 1, H, W // 2 + 1). `doubt`, (batch, 1, 1, 1), runs from 0 for
        an exact kernel to 1 for a rough estimate, which is deconvolved more carefully. With r = y - k * x:

            d_j = ifft(conj(K) fft(r_j) / (|K|² + mu_j))     r_1 = r, and r_2 = r over its standard deviation
            c, g = UNet(x, d_1, d_2)
            x  += scale · c + g · (plain picture - x)
        """
        check_in()
        observation = observation.rolled(INSET)
        counts, shape, device = observation.counts, observation.counts.shape[-2:], transfer.device
        gain, roughness, adjoint = power(transfer), laplacian(shape, device), transfer.conj().resolve_conj()
        typical, floor = observation.typical.clamp(min=0.05), observation.read + DARK_VARIANCE
        density = observation.density.mean(1, keepdim=True)
        noise_to_signal = (typical + observation.read) / typical.square() / density + 5e-4

        first = (10 * noise_to_signal + 0.02 + 0.03 * (1 - density)) * roughness
        footprint = around_origin(irfft2(gain / (gain + first + 1e-8), s=shape), FOOTPRINT).flatten(1)
        peak, processed = footprint.amax(1, keepdim=True), observation.processed.to(device)
        facts = [fact.flatten(1) for fact in (peak.log() / 3 + 1, 2 * doubt, density, processed)]
        summary = self.summary(torch.cat([footprint / peak, *facts], 1))
        setting = torch.cat([summary, noise_to_signal.log().flatten(1) / 3 + 1], 1)
        turns = 2 * self.dial(setting).T.unflatten(0, self.strengths.shape)
        strengths = (self.strengths[..., None] + turns).exp()[..., None, None, None]
        check_in()

        # Behind an unknown tone curve, a start from the light's square root rings far less around lamps.
        rooted = bool(observation.processed.any())
        spectrum = rfft2(counts.lerp((counts.clamp(min=0) + floor).sqrt(), processed) if rooted else counts)
        steep, flat = (2 * self.caution(setting)).clamp(-4, 5).exp().T[..., None, None, None]
        flat = flat * (0.003 * doubt + 0.01 * processed * doubt)
        start = spectrum * (adjoint * ((1 + flat) / (gain + steep * first + flat + 1e-8)))
        blurs = (spectrum * gaussian(shape, radius, device) for radius in (SURROUND, PLAIN))
        pictures = (irfft2(part, s=shape) for part in (start, *blurs))
        scene, surround, plain = (x.lerp(x.clamp(min=0).square() - floor, processed) if rooted else x for x in pictures)
        check_in()
        surround_noise, typical_noise = (surround.clamp(min=0) + floor).sqrt(), (typical + floor).sqrt()
        balance = _balance((surround.clamp(min=0) + typical) / 2, surround_noise)
        contrast = 1.2 * _balance(typical, typical_noise)
        read_share = (floor / surround_noise[:, :1].square()).expand_as(counts[:, :1])
        light = surround_noise.log() * 0.7 - 1
        look = INPUT_GAIN * contrast * (plain - typical) / ((plain.clamp(min=0) + floor).sqrt() + typical_noise)
        planes = light, observation.seen, observation.clipped, read_share, look.clamp(max=INPUT_GAIN * INPUT_LIMIT)
        with fast_precision(device):
            features = self.context(for_convolution(torch.cat(planes, 1)))

        weight, unclipped = observation.seen / observation.density, 1 - observation.clipped
        for index, refiner in enumerate(self.refiners):
            check_in()
            reblurred = irfft2((rfft2(scene) if index or rooted else start) * transfer, s=shape)
            residual = (counts - reblurred) * weight
            residual = torch.maximum(residual, residual * unclipped)
            whitened = residual * (reblurred.detach().clamp(min=0) + floor).rsqrt()
            steps = []
            for source, (strength, flat) in zip((residual, whitened), strengths[index], strict=True):
                mu = strength * noise_to_signal
                steps.append(filtered(source, adjoint * ((1 + mu * flat) / (gain + mu * (roughness + flat)))))
            check_in()
            noise = (scene.detach().clamp(min=0) + floor).sqrt()
            scale = noise / balance
            tone = contrast * (scene - typical) / (noise + typical_noise)  # Anscombe's root, linear below zero.
            inputs = torch.cat([tone, steps[0] / scale, steps[1] * balance], 1)
            # This is a tanh, which on some processors takes a quarter of the solver's time when asked for by name.
            inputs = (inputs.mul_(2 / INPUT_LIMIT).sigmoid_() - 0.5).mul_(2 * INPUT_GAIN * INPUT_LIMIT)
            with fast_precision(device):
                change, features = refiner(for_convolution(inputs), features, summary)
            scene = scene.lerp(plain, change[:, -1:]).addcmul_(scale, change[:, :-1])
        return scene.roll((-INSET, -INSET), (2, 3))


class Refiner(nn.Module):
    """A U-Net that starts at half resolution, and hands its last features to the next round."""

    def __init__(self, colours: int, widths: Sequence[int], last: bool) -> None:
        super().__init__()
        self.widths = list(widths)
        fine, middle, coarse = widths
        self.head = nn.Conv2d(3 * colours, fine, 4, stride=2, padding=1, bias=False)
        self.gains = nn.Linear(SUMMARY, sum(widths))
        # Blocks cost most at this level, and only the last round has fine detail to spend two on.
        self.fine_in, self.fine_out = Block(fine) if last else nn.Identity(), Block(fine)
        self.middle_in, self.middle_out = Block(middle), Block(middle)
        self.coarse = Block(coarse)
        self.to_middle, self.to_coarse = (
            nn.Conv2d(fine, middle, 2, stride=2, bias=False),
            nn.Conv2d(middle, coarse, 2, stride=2, bias=False),
        )
        self.from_coarse = nn.ConvTranspose2d(coarse, middle, 2, stride=2, bias=False)
        self.from_middle = nn.ConvTranspose2d(middle, fine, 2, stride=2, bias=False)
        self.tail = nn.Conv2d(fine, 4 * (colours + 1), 3, padding=1, bias=False)
        with torch.no_grad():
            for parameter in (*self.tail.parameters(), *self.gains.parameters()):
                parameter.mul_(0.1)

    def forward(self, inputs: Tensor, features: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        fine_gain, middle_gain, coarse_gain = (1 + 0.5 * self.gains(summary).tanh())[..., None, None].split(
            self.widths, 1
        )
        fine = self.fine_in(self.head(inputs).addcmul(features, fine_gain))
        middle = self.middle_in(self.to_middle(fine) * middle_gain)
        coarse = self.coarse(self.to_coarse(middle) * coarse_gain)
        middle = self.middle_out(self.from_coarse(coarse).add_(middle))
        fine = self.fine_out(self.from_middle(middle).add_(fine))
        return pixel_shuffle(self.tail(fine).contiguous(), 2).float() * OUTPUT_GAIN, fine


def _balance(light: Tensor, noise: Tensor) -> Tensor:
    """Scales a value in units of the noise so that a scene's detail is near 1, from starlight to daylight."""
    return (1 + noise / (light + 1)) / (0.25 * noise + 1)
