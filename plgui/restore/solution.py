"""One pass of the solver over a part of a photo, with one kernel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from plgui.photo.adjustments import Adjustments
from plgui.photo.model import Photo, clipping
from plgui.photo.mosaic import seen_map
from plgui.photo.orientation import Box
from plgui.restore.grid import ALIGNMENT, aligned, snapped
from plgui.restore.observation import Observation
from plgui.restore.solvers import solver_named
from plgui.runtime.arrays import Array
from plgui.runtime.device import sent
from plgui.shake.convolution import fast_size, filtered, frequencies, transfer
from plgui.shake.model import Shake
from plgui.shake.renderer import span

LEAST_HALO = 28
"""Around a tile, besides a share of the kernel's span. Less is quicker, and lets seams show."""
MOST_COUNT_IF_UNCERTAIN = 170.0
"""With an estimated kernel, the solver treats a cleaner photo as this noisy, or it would leave ripples."""
SLIGHT_UNCERTAINTY = 0.2
"""Below this, that limit fades out."""
LEAST_GAP = 16
"""Between a tile's opposite sides on the solver's periodic canvas. A long kernel needs more."""
FRAME_GAP = 24
"""Beyond the frame, besides the kernel's side."""


class Layout(NamedTuple):
    window: Box
    """The part of the photo that starts at the canvas's corner."""
    canvas: Sequence[int]
    inner: Box
    """Where the box that was asked for lies on the canvas."""

    @classmethod
    def around(
        cls, box: Box, frame: Box, shake: Shake, halo: int | None = None, binning: int = 1, quick: bool = False
    ) -> Self:
        """By default with all the halo that the kernel needs."""
        view = box.grown(halo_for(shake) if halo is None else halo)
        view = view if binning == 1 else snapped(view, ALIGNMENT * binning)
        window = view.overlap(frame)
        # A kernel that reaches across the gap mixes the two sides, and broad ripples then run far into the tile.
        gap, room = (LEAST_GAP, 0) if quick else (max(LEAST_GAP, round(1.5 * span(shake.kernel)) - 36), FRAME_GAP)
        # Where the halo ends at the frame, the gap takes its place and holds the scene that the shake swept in.
        sides = zip((view.height, view.width), (window.height, window.width), shake.kernel.shape, strict=True)
        least = (min(side + gap, held + max(reach + room, 2 * LEAST_GAP * binning)) for side, held, reach in sides)
        canvas = [binning * fast_size(math.ceil(side / binning)) for side in least]
        return cls(window, canvas, box.within(window))


@dataclass(frozen=True, eq=False)
class Problem:
    """A part of a photo and its shake, on a canvas. What is costly is made only when it is asked for."""

    photo: Photo
    shake: Shake
    layout: Layout
    device: torch.device
    inflation: float = 1.0
    """Counted in units of so many photons, the samples seem that many times noisier."""
    offsets: Array | None = None
    """(colours, 2): how far down and to the right of its pixel's middle each colour was sampled."""

    @classmethod
    def of(cls, photo: Photo, shake: Shake, layout: Layout, device: torch.device, adjustments: Adjustments) -> Self:
        shake = replace(shake, uncertainty=shake.uncertainty * min(1, 2 - adjustments.strength))
        return cls(photo, shake, layout, device, adjustments.noise_reduction**2)

    @property
    def unit(self) -> float:
        """The sensor value of one count."""
        return self.inflation / self.photo.noise.photons

    @cached_property
    def observation(self) -> Observation:
        photo, noise = self.photo, self.photo.noise
        counts, seen, clipped = sensor_counts(photo, self.layout.window, self.device, self.inflation)
        read, typical = noise.read / self.inflation, photo.mean_count / self.inflation
        return Observation.of(
            counts, seen, clipped, self.layout.canvas, read=read, typical=typical, processed=noise.processed
        )

    @cached_property
    def transfer(self) -> Tensor:
        spectrum = transfer(sent(self.shake.kernel, self.device)[None, None], self.layout.canvas)
        if self.offsets is None:
            return spectrum
        turns = 2j * math.pi * sent(self.offsets, self.device)[..., None, None]
        down, across = frequencies(self.layout.canvas, self.device)
        return spectrum * (turns[:, 0] * down).exp() * (turns[:, 1] * across).exp()

    @property
    def inputs(self) -> tuple[Observation, Tensor, Tensor]:
        """Those of a solver."""
        return self.observation, self.transfer, torch.full_like(self.observation.read, self.shake.uncertainty)

    def binned(self, binning: int) -> Self:
        window, canvas, inner = self.layout
        photo = self.photo.miniature(window, binning)
        layout = Layout(photo.frame, [side // binning for side in canvas], Box(*(side // binning for side in inner)))
        offsets, tile = np.zeros((photo.colours, 2), np.float32), self.photo.tile_at(window)
        if tile is not None and len(tile) == binning:  # A Bayer cell's red and blue lie in opposite corners.
            offsets += [(np.argwhere(tile == colour).mean(0) + 0.5) / binning - 0.5 for colour in range(3)]
        return replace(self, photo=photo, shake=self.shake.reduced(binning), layout=layout, offsets=offsets)


@dataclass(frozen=True, eq=False)
class Solution:
    problem: Problem
    scene: Tensor
    """On the problem's canvas, in its units."""

    @cached_property
    def reblurred(self) -> Tensor:
        return filtered(self.scene, self.problem.transfer)

    def cut(self, image: Tensor) -> Tensor:
        inner = self.problem.layout.inner
        return image[0, :, inner.rows, inner.columns]

    def residual(self) -> Tensor:
        """(colours, height, width): y - k * x at each sample that is not clipped, and 0 elsewhere."""
        observation = self.problem.observation
        return self.cut((observation.counts - self.reblurred) * (observation.seen - observation.clipped))


def solve(
    photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments, halo: int | None = None
) -> Solution:
    """A caller that sets the halo gets the least work too."""
    layout = Layout.around(box, photo.frame, shake, halo, quick=halo is not None)
    return solved(Problem.of(photo, shake, layout, device, adjustments), adjustments.solver)


def solved(problem: Problem, solver: str = "default") -> Solution:
    doubt = min(1, problem.shake.uncertainty / SLIGHT_UNCERTAINTY)
    if (excess := doubt * problem.photo.mean_count / MOST_COUNT_IF_UNCERTAIN) > 1:
        problem = replace(problem, inflation=problem.inflation * excess)
    return Solution(problem, solver_named(solver, problem.photo.colours, problem.device)(*problem.inputs))


def halo_for(shake: Shake) -> int:
    return aligned(LEAST_HALO + 0.5 * span(shake.kernel))


def sensor_counts(
    photo: Photo, box: Box, device: torch.device, inflation: float = 1.0
) -> tuple[Tensor, Tensor, Tensor]:
    """The samples in photons, the map of colours seen, and the map of clipping, each (1, colours, height, width)."""
    values = np.ascontiguousarray(photo.samples[box.rows, box.columns].transpose(2, 0, 1))
    colours = seen_map(photo.tile_at(box), (photo.colours, box.height, box.width))
    planes = values, colours, clipping(values, photo.clip, photo.noise.processed)
    samples, seen, clipped = (sent(plane, device)[None] for plane in planes)
    return seen * (samples * (photo.noise.photons / inflation)), seen, seen * clipped
