"""One region of a photo at one scale, as the search sees it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad

from plgui.estimate.region import around_region
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.observation import Observation
from plgui.restore.solution import sensor_counts
from plgui.runtime.device import sent

LAMP_MARGIN, WIDE_MARGIN = 6, 15
"""Pixels around clipped light that are not counted: the solver errs most there, whatever the kernel."""
STREAK_WIDTH = 7
DULL = 0.65
"""A part with less than this share of the best one's detail would only add noise to a step."""
GLARE = 2.0
"""In a processed picture, light this many times the mean counts half: there the tone curve outweighs the noise."""


@dataclass(frozen=True, eq=False)
class Patch:
    """Tensors are (1, colours, height, width), in photons."""

    counts: Tensor
    seen: Tensor
    clipped: Tensor
    variance: Tensor
    trusted: Tensor
    """From 0 to 1: how much each sample counts towards the loss."""
    read: float
    typical: float
    processed: bool
    scale: int
    """Sensor pixels to one pixel here."""

    @classmethod
    def of(cls, photo: Photo, box: Box, scale: int, device: torch.device) -> Self:
        """Grey sums over blocks; at scale 1, a mosaic keeps its own samples."""
        read = photo.noise.read
        if scale >= photo.grey_binning:
            sums, summed = photo.grey_sums(box, scale)
            planes = sums * np.float32(photo.noise.photons), photo.clipped_blocks(box, scale)
            counts, clipped = (sent(plane, device).float()[None, None] for plane in planes)
            seen, read = torch.ones_like(counts), read * summed
        else:
            counts, seen, clipped = sensor_counts(photo, box, device)
        typical = max(float(counts.sum() / seen.sum()), 0.0)
        # Averaging widely where the light is faint keeps a sample's own noise out of its variance.
        side = 2 * min(8, math.ceil(math.sqrt(40 * counts.shape[1] / (typical + 1))) + 1) + 1
        light = _box_sums(counts, side) / _box_sums(seen, side).clamp(min=1)
        variance = light.clamp(min=0.06 * typical) + read + 0.05
        trusted = seen * (_box_sums(clipped.amax(1, keepdim=True), 2 * LAMP_MARGIN + 1) < 0.5)
        if photo.noise.processed:
            glare = _box_sums(light, 2 * LAMP_MARGIN + 1) / (2 * LAMP_MARGIN + 1) ** 2
            trusted = trusted / (1 + (glare / (GLARE * typical + 1e-6)).clamp(min=0))
        return cls(counts, seen, clipped, variance, trusted, read, typical, photo.noise.processed, scale)

    @property
    def legible(self) -> Tensor:
        """1 away from broad patches of clipped light. A thin streak shows the path even where it is clipped."""
        broad = _box_sums(self.clipped, STREAK_WIDTH) > 0.9 * STREAK_WIDTH**2
        return (_box_sums(broad.float(), 2 * LAMP_MARGIN + STREAK_WIDTH) < 0.5).float()

    @classmethod
    def around(cls, photo: Photo, region: Box, scale: int, side: int, device: torch.device) -> Self:
        """A grey square in or about the region, whose `side` is in pixels of that scale."""
        square = around_region(photo, region, side * scale)
        if scale < photo.grey_binning:
            return cls.of(grey := photo.in_grey(square), grey.frame, scale, device)
        return cls.of(photo, square, scale, device)

    def observed(self, counts: Tensor, inflation: float, canvas: Sequence[int]) -> Observation:
        """For the solver: a batch of versions of its samples, counted in units of `inflation` photons."""
        seen, read, typical = self.seen.expand_as(counts), self.read / inflation, self.typical / inflation
        return Observation.of(counts, seen, self.clipped, canvas, read=read, typical=typical, processed=self.processed)

    def without_glare(self) -> Self:
        """For steps down SURE, which a tone curve misleads as far from clipped light as the path reaches."""
        if not self.processed:
            return self
        return replace(self, trusted=self.trusted * (_box_sums(self.clipped, 2 * WIDE_MARGIN + 1) < 0.5))

    def parts(self, side: int) -> list[Self]:
        """Squares in its corners, the most detailed first, and without the dull ones. Each is weighted as the whole."""
        corners = product(*({0, max(0, length - side)} for length in self.counts.shape[-2:]))
        parts = [
            self._mapped(partial(_cut, rows=slice(top, top + side), columns=slice(left, left + side)))
            for top, left in corners
        ]
        details = np.array([part._detail() for part in parts])
        weight = self.counts.numel() / parts[0].counts.numel()
        telling = (parts[index] for index in np.argsort(-details) if details[index] >= DULL * details.max())
        return [replace(part, trusted=weight * part.trusted) for part in telling]

    def turned(self, quarters: int) -> Self:
        return self._mapped(lambda plane: plane.rot90(quarters, (2, 3)))

    def _mapped(self, change: Callable[[Tensor], Tensor]) -> Self:
        planes = {name: change(value) for name, value in vars(self).items() if isinstance(value, Tensor)}
        return replace(self, **planes)  # type: ignore[arg-type]

    def _detail(self) -> float:
        """How strong its trusted edges are, in their weaker direction."""
        light, trusted = (avg_pool2d(plane.sum(1), 6, ceil_mode=True) for plane in (self.counts, self.trusted))
        level = (light.clamp(min=0) + self.read + 0.4).sqrt()
        return min(
            float((trusted * level.diff(dim=axis, prepend=level.narrow(axis, 0, 1)).abs()).sum()) for axis in (1, 2)
        )


def _cut(plane: Tensor, rows: slice, columns: slice) -> Tensor:
    return plane[..., rows, columns].contiguous()


def _box_sums(image: Tensor, side: int) -> Tensor:
    for axis, border in ((-1, (side // 2, side // 2)), (-2, (0, 0, side // 2, side // 2))):
        image = pad(image, border).unfold(axis, side, 1).sum(-1)
    return image
