"""Restoring a photo of any size in bounded memory, one tile at a time."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from plgui.photo.adjustments import UNADJUSTED, Adjustments
from plgui.photo.model import NEAR_CLIP, Photo
from plgui.photo.mosaic import seen_map
from plgui.photo.orientation import Box
from plgui.restore.grid import aligned
from plgui.restore.observation import Observation
from plgui.restore.solver import Solver
from plgui.runtime.arrays import Array
from plgui.runtime.weights import with_shipped_weights
from plgui.shake.convolution import fast_size, filtered, transfer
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
SOLVED_TWICE = 250_000
"""A photo of at most this many pixels is also solved upside down, and the mean has a little less error."""
RESIDUAL_BLUR = 1.2
"""Averages the residual's noise down, so that what the kernel fails to explain stands out."""


class _Solution(NamedTuple):
    """In sensor values, on the solver's canvas."""

    scene: Tensor
    transfer: Tensor
    inner: Box
    """Where the box that was asked for lies on the canvas."""

    def cut(self, image: Tensor) -> Tensor:
        return image[0, :, self.inner.rows, self.inner.columns]


@cache
def shipped_solver(colours: int, device: torch.device) -> Solver:
    return with_shipped_weights(Solver(colours), "solver-grey" if colours == 1 else "solver-colour", device)


@torch.inference_mode()
def restore(photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments = UNADJUSTED) -> Array:
    """The scene inside `box`, as (height, width, colours) sensor values."""
    solution = _solve(photo, shake, box, device, adjustments)
    scene = solution.cut(solution.scene)
    if adjustments.strength < 1 or adjustments.grain:
        reblurred = solution.cut(filtered(solution.scene, solution.transfer))
        counts, seen, clipped = (part[0] for part in sensor_counts(photo, box, device))
        balance = torch.tensor(photo.white_balance[: photo.colours], device=device)[:, None, None]
        grain = ((counts / photo.noise.photons - reblurred) * (seen - clipped) * balance).sum(0) / seen.sum(0)
        scene = torch.lerp(reblurred, scene, min(adjustments.strength, 1.0)) + adjustments.grain * grain / balance
    return np.asarray(scene.permute(1, 2, 0).contiguous().cpu())


@torch.inference_mode()
def residual(
    photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments = UNADJUSTED
) -> Array:
    """(height, width, 1): y - k * x, smoothed, in standard deviations. With the right kernel it is featureless."""
    solution = _solve(photo, shake, box, device, adjustments)
    reblurred = solution.cut(filtered(solution.scene, solution.transfer)) * photo.noise.photons
    counts, seen, clipped = (part[0] for part in sensor_counts(photo, box, device))
    deviations = (counts - reblurred) * (seen - clipped) / (reblurred.clamp(min=0) + photo.noise.read + 0.5).sqrt()
    grey = np.asarray((deviations.sum(0) / seen.sum(0).sqrt()).cpu())
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), RESIDUAL_BLUR) * (2 * np.pi**0.5 * RESIDUAL_BLUR))[..., None]


def sensor_counts(photo: Photo, box: Box, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The samples in photons, the map of colours seen, and the map of clipping, each (1, colours, height, width)."""
    samples = torch.tensor(photo.samples[box.rows, box.columns], device=device).permute(2, 0, 1)[None].contiguous()
    seen = torch.tensor(seen_map(photo.tile_at(box), (photo.colours, box.height, box.width)), device=device)[None]
    return seen * (samples * photo.noise.photons), seen, seen * (samples >= NEAR_CLIP * photo.clip)


def _solve(photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments) -> _Solution:
    kernel, doubt = shake.kernel, shake.doubt * min(1, 2 - adjustments.strength)
    # Counted in units of `heat` photons, the samples seem that many times noisier.
    heat = (
        max(1.0, min(1, doubt / SLIGHT_DOUBT) * photo.mean_count / MOST_COUNT_IN_DOUBT) * adjustments.noise_reduction**2
    )
    halo = aligned(LEAST_HALO + 0.5 * span(kernel))
    window = box.grown(halo).overlap(photo.frame)
    # Where the halo ends at the frame, the gap takes its place and holds the scene that the shake swept in.
    canvas = [
        fast_size(min(side + 2 * halo + LEAST_GAP, held + max(reach, 2 * LEAST_GAP)))
        for side, held, reach in zip((box.height, box.width), (window.height, window.width), kernel.shape, strict=True)
    ]
    counts, seen, clipped = sensor_counts(photo, window, device)
    spectrum = transfer(torch.tensor(kernel, device=device)[None, None], canvas)

    def solved(planes: tuple[Tensor, Tensor, Tensor], spectrum: Tensor) -> Tensor:
        read, typical = photo.noise.read / heat, photo.mean_count / heat
        observation = Observation.of(*planes, canvas, read=read, typical=typical, processed=photo.noise.processed)
        return shipped_solver(photo.colours, device)(observation, spectrum, spectrum.real.new_full((1, 1, 1, 1), doubt))

    scene = solved((counts / heat, seen, clipped), spectrum)
    if photo.frame.width * photo.frame.height <= SOLVED_TWICE:
        turned = solved((counts.flip(2, 3) / heat, seen.flip(2, 3), clipped.flip(2, 3)), spectrum.conj().resolve_conj())
        scene = (scene + turned.flip(2, 3).roll((window.height, window.width), (2, 3))) / 2
    return _Solution(scene.mul_(heat / photo.noise.photons), spectrum, box.within(window))
