"""What a round's U-Net is shown: the scene and two Wiener steps, scaled so that any light looks alike to it."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import torch
from torch import Tensor

from plgui.restore.observation import Observation
from plgui.restore.refiner import INPUT_GAIN, INPUT_LIMIT
from plgui.runtime.device import convolution_type, for_convolution
from plgui.runtime.interruption import check_in
from plgui.shake.convolution import filtered

INSET = 16
"""The U-Nets do not wrap around, so the picture is moved in by this much to show them the gap on every side."""

DARK_VARIANCE = 0.5
"""Added to every variance, in photons², so that scaling by the noise is safe where no light fell."""

SQUEEZE = 2 / INPUT_LIMIT
"""Scales the U-Nets' inputs for the sigmoid that bounds them."""

FOOTPRINT = 7
"""Side of the piece of the Wiener filter's point spread that tells the U-Nets which detail was lost."""


class Backdrop(NamedTuple):
    """What is the same in every round. On a tile each plane counts, so nothing else is kept."""

    weight: Tensor
    """Of each sample in the residual."""
    weighted: Tensor
    unclipped: Tensor
    balance: Tensor
    typical: Tensor
    floor: Tensor
    """The variance in the dark."""

    @classmethod
    def with_context(cls, observation: Observation, surround: Tensor, plain: Tensor) -> tuple[Self, Tensor]:
        """From the light around each pixel and a plain picture. The planes make the U-Nets' first features."""
        typical, floor = observation.typical.clamp(min=0.05), observation.read + DARK_VARIANCE
        surround = surround.clamp(min=0)
        noise = (surround + floor).sqrt_()
        balance = _balance(torch.add(typical / 2, surround, alpha=0.5), noise)
        look = tone_of(plain, (plain.clamp(min=0) + floor).sqrt_(), typical, floor, INPUT_GAIN)
        planes = (
            noise.log().mul_(0.7).sub_(1),
            observation.seen,
            observation.clipped,
            floor / noise[:, :1].square(),
            look.clamp_(max=INPUT_GAIN * INPUT_LIMIT),
        )
        weight, unclipped = observation.seen / observation.density, 1 - observation.clipped
        return cls(weight, observation.counts * weight, unclipped, balance, typical, floor), joined(planes)


def wiener_step(gain: Tensor, roughness: Tensor, mu: Tensor, flat: Tensor) -> Tensor:
    """Its response, but for the factor conj(K). `flat` is the part of the penalty that is the same at any frequency."""
    return SQUEEZE * (1 + mu * flat) / (gain + mu * flat).addcmul_(mu, roughness)


def inputs_of(scene: Tensor, first: Tensor, second: Tensor, backdrop: Backdrop) -> tuple[Tensor, Tensor]:
    """What a U-Net sees, and the scale of its answer. The steps are used up."""
    check_in()
    noise = scene.detach().clamp(min=0).add_(backdrop.floor).sqrt_()
    scale = noise / backdrop.balance
    tone = tone_of(scene, noise, backdrop.typical, backdrop.floor, SQUEEZE)
    parts = tone, first.div_(scale), second.mul_(backdrop.balance)
    # This is half a tanh, which on some processors takes a quarter of the solver's time when asked for by name.
    return joined(part.sigmoid_() - 0.5 for part in parts), scale


def wiener_steps(scene: Tensor, transfer: Tensor, responses: Iterable[Tensor], backdrop: Backdrop) -> list[Tensor]:
    check_in()
    reblurred = filtered(scene, transfer)
    residual = backdrop.weighted.addcmul(reblurred, backdrop.weight, value=-1)
    residual = torch.maximum(residual, residual * backdrop.unclipped)
    whitened = reblurred.detach().clamp(min=0).add_(backdrop.floor).rsqrt_() * residual
    return [filtered(source, response) for source, response in zip((residual, whitened), responses, strict=True)]


def joined(planes: Iterable[Tensor]) -> Tensor:
    return for_convolution(torch.cat([plane.to(convolution_type(plane.device)) for plane in planes], 1))


def tone_of(picture: Tensor, noise: Tensor, typical: Tensor, floor: Tensor, gain: float) -> Tensor:
    """Anscombe's root, less that of the typical light, and linear below zero."""
    typical_noise = (typical + floor).sqrt()
    return (picture - typical).mul_(1.2 * gain * _balance(typical, typical_noise)).div_(noise + typical_noise)


def _balance(light: Tensor, noise: Tensor) -> Tensor:
    """Scales a value in units of the noise so that a scene's detail is near 1, from starlight to daylight."""
    return (1 + noise / (light + 1)) / (0.25 * noise + 1)
