"""One pass of the solver over a part of a photo, with one kernel."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from plgui.photo.adjustments import Adjustments
from plgui.photo.model import Photo, clipping
from plgui.photo.mosaic import seen_map
from plgui.photo.orientation import Box
from plgui.restore.grid import aligned
from plgui.restore.observation import Observation
from plgui.restore.solvers import scenes, solver_named
from plgui.runtime.device import sent
from plgui.shake.convolution import fast_size, filtered, transfer
from plgui.shake.model import Shake
from plgui.shake.renderer import span

LEAST_HALO = 28
"""Around a tile, besides a share of the kernel's span. Less is quicker, and lets seams show."""
MOST_COUNT_IF_UNCERTAIN = 170.0
"""With an estimated kernel, a cleaner photo is treated as this noisy, or the kernel's errors show as ripples."""
SLIGHT_UNCERTAINTY = 0.2
"""Below this, that limit fades out."""
LEAST_GAP = 16
"""Between a tile's opposite sides on the solver's periodic canvas."""
SMALL = 250_000
"""A photo of at most this many pixels is also solved upside down, and the mean has a little less error."""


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


def solve(
    photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments, halo: int | None = None
) -> Solution:
    """By default with all the halo that the kernel needs. A caller that wants less gets the least work too."""
    kernel, uncertainty, length = shake.kernel, shake.uncertainty * min(1, 2 - adjustments.strength), span(shake.kernel)
    # Counted in units of `inflation` photons, the samples seem that many times noisier.
    inflation = max(1.0, min(1, uncertainty / SLIGHT_UNCERTAINTY) * photo.mean_count / MOST_COUNT_IF_UNCERTAIN)
    inflation *= adjustments.noise_reduction**2
    thorough = halo is None and math.prod(photo.frame[2:]) <= SMALL
    halo = halo_for(shake) if halo is None else halo
    window = box.grown(halo).overlap(photo.frame)
    # Where the halo ends at the frame, the gap takes its place and holds the scene that the shake swept in.
    canvas = [
        fast_size(min(side + 2 * halo + LEAST_GAP, held + max(reach, 2 * LEAST_GAP)))
        for side, held, reach in zip((box.height, box.width), (window.height, window.width), kernel.shape, strict=True)
    ]
    spectrum = transfer(sent(kernel, device)[None, None], canvas)
    solver = solver_named(adjustments.solver, photo.colours, device)

    def observed(upside_down: bool) -> Observation:
        counts, seen, clipped = (
            plane.flip(2, 3) if upside_down else plane for plane in sensor_counts(photo, window, device)
        )
        read, typical, processed = photo.noise.read / inflation, photo.mean_count / inflation, photo.noise.processed
        return Observation.of(
            counts / inflation, seen, clipped, canvas, read=read, typical=typical, processed=processed
        )

    observation = observed(False)
    if thorough:
        both, spectra = Observation.batch([observation, observed(True)]), torch.cat([spectrum, spectrum.conj()])
        scene, turned = scenes(solver, both, spectra, torch.full_like(both.read, uncertainty)).split(1)
        scene = (scene + turned.flip(2, 3).roll((window.height, window.width), (2, 3))) / 2
    else:
        scene = scenes(solver, observation, spectrum, torch.full_like(observation.read, uncertainty))
    return Solution(
        observation, scene, spectrum, uncertainty, length, inflation / photo.noise.photons, window, box.within(window)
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
