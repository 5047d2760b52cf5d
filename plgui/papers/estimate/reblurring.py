"""The published method's objective: the plain reblurring loss, which is back-propagated through the solver."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from plgui.papers.restore.unrolled import MEAN
from plgui.photo import srgb
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.observation import Observation
from plgui.restore.solvers import solver_named
from plgui.runtime.arrays import Array
from plgui.runtime.device import sent
from plgui.shake.convolution import fast_size, filtered, transfer

BORDER = 32
"""The least that is mirrored on each side, since the solvers take a picture to be periodic."""


@dataclass(frozen=True, eq=False)
class Reblurring:
    """L(k) = mean (G(y) - k * F(y, k))², with symmetric boundaries. Pictures are (1, 1, height, width)."""

    solver: nn.Module
    observation: Observation
    denoised: Tensor
    """G(y), with white near 1."""
    photons: float
    on_gradients: bool
    """For real photos, whose light level is not known exactly, the loss compares first differences."""

    @classmethod
    def of(cls, photo: Photo, box: Box, solver: str, device: torch.device) -> Self:
        """At the photo's `grey_binning`."""
        grey, read = _luminance(photo, box)
        typical, real = max(float(grey.mean()), 0.0), not (photo.noise.given and photo.rendered)
        photons = max(typical, 0.05) / MEAN if real else photo.noise.photons * typical / max(photo.mean_count, 1e-6)
        observation = mirrored_observation(grey, read, device)
        identity = transfer(torch.ones_like(observation.read), observation.counts.shape[2:])
        blurred = solver_named("denoiser", 1, device)(observation, identity, 0 * observation.read)
        return cls(
            solver_named(solver, 1, device), observation, unmirrored(blurred, grey.shape) / photons, photons, real
        )

    def __call__(self, kernel: Tensor) -> Tensor:
        observation, shape = self.observation, self.denoised.shape[2:]
        spectrum = transfer(kernel[None, None], observation.counts.shape[2:])
        scene = unmirrored(self.solver(observation, spectrum, 0 * observation.read), shape) / self.photons
        error = self.denoised - unmirrored(filtered(mirrored(scene), spectrum), shape)
        if self.on_gradients:
            return error.diff(dim=2).square().mean() + error.diff(dim=3).square().mean()
        return error.square().mean()


def mirrored_observation(grey: Array, read: float, device: torch.device) -> Observation:
    """Of a picture in photons, as the papers pad it."""
    counts, typical = mirrored(sent(grey, device).float()[None, None]), max(float(grey.mean()), 0.0)
    seen = torch.ones_like(counts)
    return Observation.of(counts, seen, 0 * seen, counts.shape[2:], read=read, typical=typical, processed=False)


def mirrored(image: Tensor) -> Tensor:
    for axis in (-2, -1):
        side = image.shape[axis]
        places = np.pad(np.arange(side), (BORDER, fast_size(side + 2 * BORDER) - side - BORDER), "symmetric")
        image = image.index_select(axis, torch.tensor(places, device=image.device))
    return image


def unmirrored(image: Tensor, shape: tuple[int, ...]) -> Tensor:
    return image[..., BORDER : BORDER + shape[0], BORDER : BORDER + shape[1]]


def _luminance(photo: Photo, box: Box) -> tuple[Array, float]:
    """One grey picture in photons, and its variance in the dark. A mosaic's colours are summed, as in the paper."""
    if photo.samples.shape[2] == 3:
        worth = 1 / float(np.square(srgb.LUMINANCE).sum())
        light = photo.samples[box.rows, box.columns] @ srgb.LUMINANCE
    else:
        sums, worth = photo.grey_sums(box, photo.grey_binning)
        light = sums / worth
    return light * (worth * photo.noise.photons), worth * photo.noise.read
