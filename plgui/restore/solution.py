"""One pass of the solver over a part of a photo, with one kernel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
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
from plgui.runtime.device import sent
from plgui.shake.convolution import fast_size, filtered, transfer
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


@dataclass(frozen=True, eq=False)
class Solution:
    """On the solver's canvas, in its units."""

    observation: Observation
    scene: Tensor
    transfer: Tensor
    uncertainty: float
    span: int
    unit: float
    """The sensor value of one count."""
    window: Box
    """The part of the photo that starts at the canvas's corner."""
    inner: Box
    """Where the box that was asked for lies on the canvas."""

    @cached_property
    def reblurred(self) -> Tensor:
        return filtered(self.scene, self.transfer)

    def cut(self, image: Tensor) -> Tensor:
        return image[0, :, self.inner.rows, self.inner.columns]

    def residual(self) -> Tensor:
        """(colours, height, width): y - k * x at each sample that is not clipped, and 0 elsewhere."""
        observation = self.observation
        return self.cut((observation.counts - self.reblurred) * (observation.seen - observation.clipped))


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


def solve(
    photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments, halo: int | None = None
) -> Solution:
    """A caller that sets the halo gets the least work too."""
    layout = Layout.around(box, photo.frame, shake, halo, quick=halo is not None)
    return solve_on(layout, photo, shake, device, adjustments)


def solve_on(
    layout: Layout, photo: Photo, shake: Shake, device: torch.device, adjustments: Adjustments, binning: int = 1
) -> Solution:
    """`binning` is what the photo has had already."""
    uncertainty, most = shake.uncertainty * min(1, 2 - adjustments.strength), MOST_COUNT_IF_UNCERTAIN * binning**2
    inflation = max(1.0, min(1, uncertainty / SLIGHT_UNCERTAINTY) * photo.mean_count / most)
    inflation *= adjustments.noise_reduction**2
    spectrum = transfer(sent(shake.kernel, device)[None, None], layout.canvas)
    solver = solver_named(adjustments.solver, photo.colours, device)
    observation = observed(photo, layout, device, inflation)
    scene = solver(observation, spectrum, torch.full_like(observation.read, uncertainty))
    unit = inflation / photo.noise.photons
    return Solution(observation, scene, spectrum, uncertainty, span(shake.kernel), unit, layout.window, layout.inner)


def observed(photo: Photo, layout: Layout, device: torch.device, inflation: float) -> Observation:
    """Counted in units of `inflation` photons, the samples seem that many times noisier."""
    counts, seen, clipped = sensor_counts(photo, layout.window, device)
    read, typical, processed = photo.noise.read / inflation, photo.mean_count / inflation, photo.noise.processed
    return Observation.of(
        counts / inflation, seen, clipped, layout.canvas, read=read, typical=typical, processed=processed
    )


def halo_for(shake: Shake) -> int:
    return aligned(LEAST_HALO + 0.5 * span(shake.kernel))


def sensor_counts(photo: Photo, box: Box, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The samples in photons, the map of colours seen, and the map of clipping, each (1, colours, height, width)."""
    values = np.ascontiguousarray(photo.samples[box.rows, box.columns].transpose(2, 0, 1))
    colours = seen_map(photo.tile_at(box), (photo.colours, box.height, box.width))
    planes = values, colours, clipping(values, photo.clip, photo.noise.processed)
    samples, seen, clipped = (sent(plane, device)[None] for plane in planes)
    return seen * (samples * photo.noise.photons), seen, seen * clipped
