"""Initialization: the paths that a search starts from, and the scale at which they fit the KTN."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft2, rfft2

from plgui.estimate import proposer
from plgui.estimate.edges import edge_kernel
from plgui.estimate.evidence import Evidence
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
EDGE_SIDE, LEAST_COUNT_FOR_EDGES = 352, 40
SMALLEST_SURVEY = 150
COARSEST_SCALE = 8
PROPOSER_ROUNDS = 7
STRETCH = 1.25
MISFIT_WEIGHT = 0.05
"""Trades a path's spectral misfit against its distance, in nats, from the proposer's drawing."""
BLANK, MOST_STRAY = 1e-4, 0.15
"""A path may have this share of its length where the drawing is fainter than BLANK."""
LINE = 0.002
"""A kernel's pixels that are at least this bright count wholly as path."""


@dataclass(frozen=True, eq=False)
class Starts:
    paths: Array
    """(count, 8, 2) in sensor pixels. The first is the one that edges and spectrum agree on best."""
    scale: int
    drawing: Array
    """The proposer's kernel, at that scale."""
    spectral_gain: float
    """How much better the best of them explains the spectrum than no shake does."""


def scales(photo: Photo) -> list[int]:
    """From the finest scale at which the photo is grey, to the coarsest that leaves enough of it."""
    doublings = (photo.cell << level for level in range(1, 4))
    fitting = (s for s in doublings if s <= 1.5 * COARSEST_SCALE and min(photo.frame[2:]) >= s * SMALLEST_SURVEY)
    return [photo.cell, *fitting]


def initialize(photo: Photo, region: Box, device: torch.device) -> Generator[None, None, Starts]:
    """Work from coarse to fine for as long as the path fits, pausing after each short step."""
    drawing = proposer.blob(device)
    for scale in reversed(scales(photo)):
        evidence = Evidence.around(photo, region, scale, SURVEY_SIDE, device)
        gradients = proposer.Gradients.of(evidence)
        for _ in range(PROPOSER_ROUNDS):
            drawing = _redrawn(gradients, drawing)
            yield None
        path = traced(drawing[0].cpu().numpy())
        if scale == photo.cell or 2 * trajectory.extent(path) > WIDEST:
            break
        drawing = proposer.recentred(drawing, zoom=2)

    fitted, misfits = spectral_paths(gradients, path, 0.9 * WIDEST)
    paths = torch.cat([fitted, -fitted, torch.tensor(path, device=device)[None]])
    divergence, stray = _disagreement(exact_kernels(paths, proposer.SIZE), drawing)
    misfit = np.append(np.tile(misfits.cpu().numpy(), 2), 0)
    # Parallel edges and repeating patterns fool the spectrum, so it may only choose among paths that the edges allow.
    allowed = np.flatnonzero(stray <= stray[-1] + MOST_STRAY)
    agreed = allowed[(divergence + MISFIT_WEIGHT * misfit)[allowed].argmin()]
    likeliest = allowed[misfit[allowed].argmin()]
    chosen = list(paths.cpu().numpy()[list(dict.fromkeys([agreed, likeliest, len(paths) - 1]))])
    if evidence.typical > LEAST_COUNT_FOR_EDGES:
        yield None
        chosen.append(traced(edge_kernel(Evidence.around(photo, region, scale, EDGE_SIDE, device))))
    return Starts(scale * np.stack(chosen), scale, drawing[0].cpu().numpy(), -float(misfit[likeliest]))


def variations(evidence: Evidence, path: Array) -> list[Array]:
    """A user's path, then a longer one and the proposer's reading of it: a search cannot grow a path far by itself."""
    gradients, scale = proposer.Gradients.of(evidence), evidence.scale
    drawing = exact_kernels(torch.tensor(path / scale, device=evidence.counts.device)[None], proposer.SIZE)
    for _ in range(PROPOSER_ROUNDS):
        drawing = _redrawn(gradients, drawing)
    return [path, STRETCH * path, scale * traced(drawing[0].cpu().numpy(), len(path))]


def _redrawn(gradients: proposer.Gradients, drawing: Tensor) -> Tensor:
    return proposer.recentred(_shipped_proposer(drawing.device)(gradients, drawing)[0].exp())


def _disagreement(kernels: Tensor, drawing: Tensor) -> tuple[Array, Array]:
    """Each kernel's Kullback-Leibler divergence from the drawing, and its share where that is blank, at best shifts."""
    soft = filtered(drawing, gaussian(drawing.shape[-2:], 0.7, drawing.device)).clamp(min=1e-5)
    lines = kernels.clamp(max=LINE)  # By length and not by time, or a fast, false tail would weigh nothing.
    tolls, shares = torch.stack([-soft.log(), soft < BLANK]), torch.stack([kernels, lines / lines.sum((1, 2), True)])
    surprise, stray = irfft2(rfft2(tolls) * rfft2(shares).conj()).amin((2, 3))
    return (surprise + torch.xlogy(kernels, kernels).sum((1, 2))).cpu().numpy(), stray.cpu().numpy()


@cache
def _shipped_proposer(device: torch.device) -> proposer.Proposer:
    return with_shipped_weights(proposer.Proposer(), "proposer", device)
