"""Initialization: the paths that a search starts from, and the scale at which they fit the KTN."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft2, rfft2

from plgui.estimate import proposer
from plgui.estimate.evidence import Evidence
from plgui.estimate.region import resized
from plgui.estimate.spectrum import spectral_paths
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.weights import with_shipped_weights
from plgui.shake import trajectory
from plgui.shake.convolution import filtered, gaussian
from plgui.shake.decoders import exact_kernels
from plgui.shake.tracing import traced

WIDEST = 32.0
"""The longest extent, at any one scale, that the proposer and the KTN draw well."""
SURVEY_SIDE = 512
"""The proposer is cheap, so it looks at a larger square than the search does."""
SMALLEST_SURVEY = 100
COARSEST_SCALE = 8
PROPOSER_ROUNDS = 7
MISFIT_WEIGHT = 0.05
"""Trades a path's spectral misfit against its distance, in nats, from the proposer's drawing."""


@dataclass(frozen=True, eq=False)
class Starts:
    paths: Array
    """(count, 8, 2) in sensor pixels. The first is the one that edges and spectrum agree on best."""
    scale: int
    drawing: Array
    """The proposer's kernel, at that scale."""
    spectral_gain: float
    """How much better the first path explains the spectrum than no shake does."""


def scales(photo: Photo) -> list[int]:
    """From the finest scale at which the photo is grey, to the coarsest that leaves enough of it."""
    doublings = (photo.cell << level for level in range(1, 4))
    fitting = (s for s in doublings if s <= 1.5 * COARSEST_SCALE and min(photo.frame[2:]) >= s * SMALLEST_SURVEY)
    return [photo.cell, *fitting]


def initialize(photo: Photo, region: Box, device: torch.device) -> Generator[Array | None, None, Starts]:
    """Work from coarse to fine for as long as the path fits, yielding each scale's path in sensor pixels."""
    drawing = proposer.blob(device)
    for scale in reversed(scales(photo)):
        gradients = proposer.Gradients.of(
            Evidence.of(photo, resized(photo, region, SURVEY_SIDE * scale), scale, device)
        )
        for _ in range(PROPOSER_ROUNDS):
            drawing = proposer.recentred(_shipped_proposer(device)(gradients, drawing)[0].exp())
            yield None
        path = traced(drawing[0].cpu().numpy())
        yield scale * path
        if scale == photo.cell or 2 * trajectory.extent(path) > WIDEST:
            break
        drawing = proposer.recentred(drawing, zoom=2)

    fitted, misfits = spectral_paths(gradients, path, 0.9 * WIDEST)
    fitted, misfits = torch.cat([fitted, -fitted]), misfits.repeat(2)
    kernels = exact_kernels(fitted, proposer.SIZE)
    likeliest = (_divergence(kernels, drawing) + MISFIT_WEIGHT * misfits).argmin()
    best = int(misfits.argmin())
    chosen = fitted[list(dict.fromkeys([int(likeliest), best, best + len(fitted) // 2]))]
    paths = scale * np.stack([*chosen.cpu().numpy(), path])
    return Starts(paths, scale, drawing[0].cpu().numpy(), -float(misfits[likeliest]))


def _divergence(kernels: Tensor, drawing: Tensor) -> Tensor:
    """The Kullback-Leibler divergence of each kernel from the drawing, at its best shift."""
    soft = filtered(drawing, gaussian(drawing.shape[-2:], 0.7, drawing.device)).clamp(min=1e-5)
    fits = irfft2(rfft2(soft.log()) * rfft2(kernels).conj()).amax((1, 2))
    return torch.xlogy(kernels, kernels).sum((1, 2)) - fits


@cache
def _shipped_proposer(device: torch.device) -> proposer.Proposer:
    return with_shipped_weights(proposer.Proposer(), "proposer", device)
