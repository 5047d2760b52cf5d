"""Restoring a photo of any size in bounded memory, one tile at a time."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from plgui.photo.model import NEAR_CLIP, Photo
from plgui.photo.mosaic import seen_map
from plgui.photo.orientation import Box
from plgui.restore.grid import aligned
from plgui.restore.observation import Observation
from plgui.restore.solver import Solver
from plgui.runtime.arrays import Array
from plgui.runtime.weights import with_shipped_weights
from plgui.shake.convolution import fast_size, transfer
from plgui.shake.model import Shake
from plgui.shake.renderer import span

LEAST_HALO = 28
"""Around a tile, besides a share of the kernel's span. Less is quicker, and lets seams show."""
MOST_COUNT_IN_DOUBT = 150.0
"""With an estimated kernel, a cleaner photo is treated as this noisy, or the kernel's errors show as ripples."""
LEAST_GAP = 16
"""Between a tile's opposite sides on the solver's periodic canvas."""


@cache
def shipped_solver(colours: int, device: torch.device) -> Solver:
    return with_shipped_weights(Solver(colours), "solver-grey" if colours == 1 else "solver-colour", device)


@torch.inference_mode()
def restore(photo: Photo, shake: Shake, box: Box, device: torch.device) -> Array:
    """The scene inside `box`, as (height, width, colours) sensor values."""
    kernel = shake.kernel
    heat = max(1.0, shake.doubt * photo.mean_count / MOST_COUNT_IN_DOUBT)
    halo = aligned(LEAST_HALO + 0.5 * span(kernel))
    window = box.grown(halo).overlap(photo.frame)
    # Where the halo ends at the frame, the gap takes its place and holds the scene that the shake swept in.
    canvas = [
        fast_size(min(side + 2 * halo + LEAST_GAP, held + max(reach, 2 * LEAST_GAP)))
        for side, held, reach in zip((box.height, box.width), (window.height, window.width), kernel.shape, strict=True)
    ]
    counts, seen, clipped = sensor_counts(photo, window, device)
    observation = Observation.of(
        counts / heat,
        seen,
        clipped,
        canvas,
        read=photo.noise.read / heat,
        typical=photo.mean_count / heat,
        processed=photo.noise.processed,
    )
    spectrum = transfer(torch.tensor(kernel, device=device)[None, None], canvas)
    scene = shipped_solver(photo.colours, device)(
        observation, spectrum, spectrum.real.new_full((1, 1, 1, 1), shake.doubt)
    )
    inner = box.within(window)
    return np.asarray(
        (scene[0, :, inner.rows, inner.columns] * (heat / photo.noise.photons)).permute(1, 2, 0).contiguous().cpu()
    )


def sensor_counts(photo: Photo, box: Box, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The samples in photons, the map of colours seen, and the map of clipping, each (1, colours, height, width)."""
    samples = torch.tensor(photo.samples[box.rows, box.columns], device=device).permute(2, 0, 1)[None].contiguous()
    seen = torch.tensor(seen_map(photo.tile_at(box), (photo.colours, box.height, box.width)), device=device)[None]
    return seen * (samples * photo.noise.photons), seen, seen * (samples >= NEAR_CLIP * photo.clip)
