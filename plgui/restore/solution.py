"""One pass of the solver over a part of a photo, with one kernel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from plgui.photo.adjustments import Adjustments
from plgui.photo.model import Photo, clipping
from plgui.photo.mosaic import seen_map
from plgui.photo.orientation import Box
from plgui.restore import guard
from plgui.restore.grid import aligned
from plgui.restore.observation import Observation
from plgui.restore.solvers import solver_named
from plgui.runtime.weights import trained
from plgui.shake.convolution import dilated, fast_size, filtered, transfer
from plgui.shake.model import Shake
from plgui.shake.renderer import span

LEAST_HALO = 28
"""Around a tile, besides a share of the kernel's span. Less is quicker, and lets seams show."""
MOST_COUNT_IN_DOUBT = 170.0
"""With an estimated kernel, a cleaner photo is treated as this noisy, or the kernel's errors show as ripples."""
SLIGHT_DOUBT = 0.2
"""Below this, that limit fades out."""
LEAST_GAP = 16
"""Between a tile's opposite sides on the solver's periodic canvas."""
SMALL = 250_000
"""A photo of at most this many pixels is also solved upside down, and the mean has a little less error."""
ALARM = 0.2, 0.5
"""Between these answers of the guard, the picture goes over from deblurred to denoised."""
CERTAIN, SUSPICION = 1.0, 4.0
MARKS = (CERTAIN, 12), (0.0, 6)
"""Log odds, and a reach in the guard's squares. Far from the first nothing counts, since each false alarm costs a pass
of the solver. Near the second the odds are raised, since a subject is larger than its telling edges."""
LONG_SIGHT = (45, 90), (0.0, 3.5)
"""Spans of the kernel, and by how much the guard's log odds are lowered. It sees too little around a long one."""
CALM = -6.0
"""Its log odds where all is well."""


@dataclass(frozen=True, eq=False)
class Solution:
    """On the solver's canvas, in its units."""

    observation: Observation
    scene: Tensor
    transfer: Tensor
    doubt: float
    span: int
    unit: float
    """The sensor value of one count."""
    small: bool
    """Whether the photo is so small that the search has seen all of it."""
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

    def unexplained(self) -> Tensor | None:
        share = unexplained(self.observation, self.scene, self.reblurred, self.doubt, self.span, self.small)
        return None if share is None else self.cut(share)


def unexplained(
    observation: Observation, scene: Tensor, reblurred: Tensor, doubt: float, length: int, relative: bool
) -> Tensor | None:
    """On the canvas, from 0 to 1: where denoising would do better than this scene. None if it would nowhere.

    Where the path is known to suit most of the picture, the answer is `relative`: only what stands out counts.
    """
    odds = trained("guard", guard.Guard, scene.device)(*guard.clues_for(observation, scene, reblurred, doubt, length))
    odds = odds - float(np.interp(length, *LONG_SIGHT))
    if relative:
        odds = odds - (odds.median() - CALM).clamp(min=0)
    if odds.max() <= CERTAIN:
        return None
    certain, likely = (dilated((odds > level).float(), reach) for level, reach in MARKS)
    odds = odds + SUSPICION * (likely + 3 * (certain - 1))
    chances = avg_pool2d(odds.sigmoid(), 3, 1, 1, count_include_pad=False)
    chances = interpolate(chances, scale_factor=guard.STRIDE, mode="bilinear")
    return ((chances - ALARM[0]) / (ALARM[1] - ALARM[0])).clamp(0, 1)


def solve(photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments) -> Solution:
    kernel, doubt, length = shake.kernel, shake.doubt * min(1, 2 - adjustments.strength), span(shake.kernel)
    # Counted in units of `heat` photons, the samples seem that many times noisier.
    heat = max(1.0, min(1, doubt / SLIGHT_DOUBT) * photo.mean_count / MOST_COUNT_IN_DOUBT)
    heat *= adjustments.noise_reduction**2
    halo = aligned(LEAST_HALO + 0.5 * length)
    window = box.grown(halo).overlap(photo.frame)
    # Where the halo ends at the frame, the gap takes its place and holds the scene that the shake swept in.
    canvas = [
        fast_size(min(side + 2 * halo + LEAST_GAP, held + max(reach, 2 * LEAST_GAP)))
        for side, held, reach in zip((box.height, box.width), (window.height, window.width), kernel.shape, strict=True)
    ]
    counts, seen, clipped = sensor_counts(photo, window, device)
    spectrum = transfer(torch.tensor(kernel, device=device)[None, None], canvas)
    solver = solver_named(adjustments.solver, photo.colours, device)

    def observed(counts: Tensor, seen: Tensor, clipped: Tensor) -> Observation:
        read, typical = photo.noise.read / heat, photo.mean_count / heat
        return Observation.of(
            counts, seen, clipped, canvas, read=read, typical=typical, processed=photo.noise.processed
        )

    observation = observed(counts / heat, seen, clipped)
    doubts = torch.full_like(observation.read, doubt)
    scene = solver(observation, spectrum, doubts)
    if small := photo.frame.width * photo.frame.height <= SMALL:
        upside_down = observed(counts.flip(2, 3) / heat, seen.flip(2, 3), clipped.flip(2, 3))
        turned = solver(upside_down, spectrum.conj().resolve_conj(), doubts)
        scene = (scene + turned.flip(2, 3).roll((window.height, window.width), (2, 3))) / 2
    return Solution(observation, scene, spectrum, doubt, length, heat / photo.noise.photons, small, box.within(window))


def sensor_counts(photo: Photo, box: Box, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The samples in photons, the map of colours seen, and the map of clipping, each (1, colours, height, width)."""
    values = np.ascontiguousarray(photo.samples[box.rows, box.columns].transpose(2, 0, 1))
    colours = seen_map(photo.tile_at(box), (photo.colours, box.height, box.width))
    planes = values, colours, clipping(values, photo.clip, photo.noise.processed)
    samples, seen, clipped = (torch.tensor(plane, device=device)[None] for plane in planes)
    return seen * (samples * photo.noise.photons), seen, seen * clipped
