"""One region of a photo at one scale, as the search sees it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from plgui.estimate.region import resized
from plgui.photo.model import Photo, block_means
from plgui.photo.orientation import Box
from plgui.restore.tiles import sensor_counts

LAMP_MARGIN = 6
"""Pixels around clipped light that are not counted: the solver errs most there, whatever the kernel."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Tensors are (1, colours, height, width), in photons."""

    counts: Tensor
    seen: Tensor
    clipped: Tensor
    variance: Tensor
    trusted: Tensor
    """1 for the samples that count towards the loss."""
    read: float
    typical: float
    processed: bool
    scale: int
    """Sensor pixels to one pixel here."""

    @classmethod
    def of(cls, photo: Photo, box: Box, scale: int, device: torch.device) -> Self:
        """Grey sums over blocks of whole cells; at scale 1, a mosaic keeps its own samples."""
        read = photo.noise.read
        if scale >= photo.cell:
            samples = photo.samples[box.rows, box.columns]
            sums = block_means(samples, scale).sum(2) * np.float32(scale**2 * photo.noise.photons)
            planes = sums, photo.clipped_blocks(box, scale)
            counts, clipped = (torch.tensor(plane, dtype=torch.float32, device=device)[None, None] for plane in planes)
            seen, read = torch.ones_like(counts), read * samples.shape[2] * scale**2
        else:
            counts, seen, clipped = sensor_counts(photo, box, device)
        typical = max(float(counts.sum() / seen.sum()), 0.0)
        # Averaging widely where the light is faint keeps a sample's own noise out of its variance.
        side = 2 * min(8, math.ceil(math.sqrt(40 * counts.shape[1] / (typical + 1))) + 1) + 1
        light = _box_sums(counts, side) / _box_sums(seen, side).clamp(min=1)
        variance = light.clamp(min=0.06 * typical) + read + 0.05
        trusted = seen * (_box_sums(clipped.amax(1, keepdim=True), 2 * LAMP_MARGIN + 1) < 0.5)
        return cls(counts, seen, clipped, variance, trusted, read, typical, photo.noise.processed and scale == 1, scale)

    @classmethod
    def around(cls, photo: Photo, region: Box, scale: int, side: int, device: torch.device) -> Self:
        """A square in or about the region, whose `side` is in pixels of that scale."""
        return cls.of(photo, resized(photo, region, side * scale), scale, device)

    def turned(self, quarters: int) -> Self:
        planes = {
            name: value.rot90(quarters, (2, 3)) for name, value in vars(self).items() if isinstance(value, Tensor)
        }
        return replace(self, **planes)  # type: ignore[arg-type]


def _box_sums(image: Tensor, side: int) -> Tensor:
    for axis, border in ((-1, (side // 2, side // 2)), (-2, (0, 0, side // 2, side // 2))):
        image = pad(image, border).unfold(axis, side, 1).sum(-1)
    return image
