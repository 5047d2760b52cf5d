"""What the solver is told about a picture. One model serves mosaics, bitmaps and grey pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from plgui.photo.mosaic import INTERPOLATION_TAPS


@dataclass(frozen=True)
class Observation:
    """Samples y of k * x with variance `k * x + read`, in photons, on a periodic canvas (batch, colours, H, W).

    The picture lies in the canvas's top left corner. The rest is a gap that stands for the scene beyond the frame.
    """

    counts: Tensor
    """y where `seen`, and a smooth guess elsewhere."""
    seen: Tensor
    """1 where a pixel recorded this colour, else 0."""
    clipped: Tensor
    """From 0 to 1: how likely it is that the light was brighter than the sample."""
    density: Tensor
    """(batch, colours, 1, 1): the share of pixels that record each colour."""
    read: Tensor
    """(batch, 1, 1, 1): the variance in the dark."""
    typical: Tensor
    """(batch, 1, 1, 1): the whole photo's mean count, so that all its tiles are filtered alike."""
    processed: Tensor
    """(batch, 1, 1, 1): 1 if the picture has been through a camera's processing, else 0."""
    any_processed: bool
    """Known without asking the device."""

    @classmethod
    def of(
        cls,
        counts: Tensor,
        seen: Tensor,
        clipped: Tensor,
        canvas: Sequence[int],
        *,
        read: float,
        typical: float,
        processed: bool,
    ) -> Self:
        """Lay pictures (batch, colours, h, w) on a canvas that is at least as large."""
        if counts.shape[1] > 1:
            counts = torch.lerp(_smoothed(counts * seen) / _smoothed(seen).clamp(min=1e-6), counts, seen)
        gap = (0, canvas[1] - counts.shape[-1], 0, canvas[0] - counts.shape[-2])
        return cls(
            bridged(counts, canvas),
            pad(seen, gap),
            pad(clipped * seen, gap),
            seen.mean((-2, -1), keepdim=True).clamp(min=0.1),
            counts.new_full((len(counts), 1, 1, 1), read),
            counts.new_full((len(counts), 1, 1, 1), typical),
            counts.new_full((len(counts), 1, 1, 1), processed),
            processed,
        )

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return self.counts, self.seen, self.clipped, self.density, self.read, self.typical, self.processed

    @classmethod
    def of_tensors(cls, tensors: Iterable[Tensor], any_processed: bool) -> Self:
        return cls(*tensors, any_processed)  # type: ignore[arg-type, call-arg]

    @classmethod
    def batch(cls, members: Sequence[Self]) -> Self:
        parts = zip(*(member.tensors for member in members), strict=True)
        return cls.of_tensors(map(torch.cat, parts), any(member.any_processed for member in members))

    def shifted(self, shift: int) -> Self:
        """The same canvas, turned so that part of the gap lies above and to the left of the picture."""
        counts, seen, clipped = (plane.roll((shift, shift), (2, 3)) for plane in (self.counts, self.seen, self.clipped))
        return replace(self, counts=counts, seen=seen, clipped=clipped)

    def in_colour(self) -> Self:
        """A grey picture as three equal planes."""
        counts, seen, clipped, density = (planes.expand(-1, 3, -1, -1) for planes in self.tensors[:4])
        return replace(self, counts=counts, seen=seen, clipped=clipped, density=density)

    def to(self, device: torch.device) -> Self:
        return self.of_tensors((tensor.to(device) for tensor in self.tensors), self.any_processed)


def bridged(image: Tensor, canvas: Sequence[int]) -> Tensor:
    """The picture in the corner of a larger canvas, with the gap filled so that it wraps around smoothly."""
    return _lengthened(_lengthened(image, -1, canvas[1]), -2, canvas[0])


def _smoothed(image: Tensor) -> Tensor:
    for axis, border in ((-1, (2, 2)), (-2, (0, 0, 2, 2))):
        size, padded = image.shape[axis], pad(image, border)
        image = padded.narrow(axis, 0, size) * INTERPOLATION_TAPS[0]
        for shift, tap in enumerate(INTERPOLATION_TAPS[1:], 1):
            image.add_(padded.narrow(axis, shift, size), alpha=tap)
    return image


def _lengthened(image: Tensor, axis: int, length: int) -> Tensor:
    """Fade from the mirror image of an axis's end to that of its start."""
    size = image.shape[axis]
    steps = torch.arange(length - size, device=image.device)
    inward = steps.clamp(max=size - 1)
    end, start = image.index_select(axis, size - 1 - inward), image.index_select(axis, inward.flip(0))
    fade = torch.sin((steps + 0.5) * (torch.pi / 2 / max(len(steps), 1))).square()
    return torch.cat([image, torch.lerp(end, start, fade if axis == -1 else fade[:, None])], axis)
