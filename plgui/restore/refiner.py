"""The U-Net that ends each round of the solver."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from plgui.restore.layers import Block
from plgui.runtime.layout import unpacked

INPUT_LIMIT = 8.0
"""Bounds what the U-Nets see. Without it, the ringing around a lamp grows from round to round."""

INPUT_GAIN, OUTPUT_GAIN = 2.5, 0.2
"""They keep the features near 1 and the first corrections small, at which training is quickest."""

SUMMARY = 64
"""Length of the vector that describes the kernel and the kind of picture to the U-Nets."""


class Refiner(nn.Module):
    """It starts at half resolution, and hands its last features to the next round. Its inputs lie within ±0.5."""

    def __init__(self, colours: int, widths: Sequence[int], levels_in: int) -> None:
        """Every level has a block on the way out. `levels_in` of them, from the middle up, have one on the way in."""
        super().__init__()
        self.widths = list(widths)
        fine, middle, coarse = widths
        self.head = nn.Conv2d(3 * colours, fine, 4, stride=2, padding=1, bias=False)
        self.gains = nn.Linear(SUMMARY, sum(widths))
        self.fine_in, self.fine_out = Block(fine) if levels_in > 1 else nn.Identity(), Block(fine)
        self.middle_in, self.middle_out = Block(middle) if levels_in > 0 else nn.Identity(), Block(middle)
        self.coarse = Block(coarse)
        self.to_middle, self.to_coarse = (
            nn.Conv2d(fine, middle, 2, stride=2, bias=False),
            nn.Conv2d(middle, coarse, 2, stride=2, bias=False),
        )
        self.from_coarse = nn.ConvTranspose2d(coarse, middle, 2, stride=2, bias=False)
        self.from_middle = nn.ConvTranspose2d(middle, fine, 2, stride=2, bias=False)
        self.tail = nn.Conv2d(fine, 4 * (colours + 1), 3, padding=1, bias=False)
        with torch.no_grad():
            for parameter in (*self.tail.parameters(), *self.gains.parameters()):
                parameter.mul_(0.1)

    def forward(self, inputs: Tensor, features: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        fine_gain, middle_gain, coarse_gain = (1 + 0.5 * self.gains(summary).tanh())[..., None, None].split(
            self.widths, 1
        )
        fine = conv2d(inputs, self.head.weight * (2 * INPUT_GAIN * INPUT_LIMIT), stride=2, padding=1)
        fine = self.fine_in(fine.addcmul_(features, fine_gain))
        middle = self.middle_in(self.to_middle(fine) * middle_gain)
        coarse = self.coarse(self.to_coarse(middle) * coarse_gain)
        middle = self.middle_out(self.from_coarse(coarse).add_(middle))
        fine = self.fine_out(self.from_middle(middle).add_(fine))
        return unpacked(self.tail(fine)).mul_(OUTPUT_GAIN), fine
