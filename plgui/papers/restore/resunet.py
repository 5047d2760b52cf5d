"""The ResUNet that refines the picture in both papers' solvers."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle

from plgui.restore.layers import Block, UNetLevel
from plgui.runtime.device import fast_precision, for_convolution

WIDTH = 16
"""Of the shipped files, at about 0.6 M parameters."""
FULL_WIDTH = 64
"""The papers' own, at 17 M."""


class ResUNet(nn.Module):
    """Levels of 1, 2, 4 and 8 times `width` channels, each at half the resolution of the one before.

    Below the full width there is one residual block for every two, and the first level, which costs the most and
    holds the fewest weights, gives way to a pixel shuffle.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.stride, depth = (1, 2) if width >= FULL_WIDTH else (2, 1)

        def level(channels: int) -> list[nn.Module]:
            before, after = ([Block(channels) for _ in range(depth)] for _ in range(2))
            if channels == 8 * width:
                return [*before]
            return [*before, UNetLevel(channels, 2 * channels, *level(2 * channels)), *after]

        finest = self.stride * width
        self.head = nn.Conv2d(inputs, finest, 2 + self.stride, self.stride, padding=1, bias=False)
        self.body = nn.Sequential(*level(finest))
        self.tail = nn.Conv2d(finest, self.stride**2, 3, padding=1, bias=False)
        with torch.no_grad():
            self.tail.weight.mul_(0.1)

    def forward(self, planes: Tensor) -> Tensor:
        """(batch, inputs, H, W) to (batch, 1, H, W). H and W are multiples of 8."""
        with fast_precision(planes.device):
            packed = self.tail(self.body(self.head(for_convolution(planes))))
        return pixel_shuffle(packed.contiguous(), self.stride).float()
