"""For what is not deblurred: one pass of a U-Net, which denoises and demosaics. It needs no transforms."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate

from plgui.restore.observation import Observation
from plgui.restore.refiner import INPUT_GAIN, SUMMARY, Refiner
from plgui.restore.rounds import DARK_VARIANCE, SQUEEZE, joined, tone_of
from plgui.restore.solver import WIDTHS
from plgui.runtime.device import fast_precision
from plgui.runtime.interruption import check_in

LEVELS_IN = 2
DETAIL = 0.04
"""In good light, what a mosaic has missed outweighs the noise. It is about this share of the light."""

_doubled = partial(interpolate, scale_factor=2.0, mode="bilinear")


class Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Conv2d(10, WIDTHS[0], 1)
        self.summary = nn.Sequential(nn.Linear(6, SUMMARY), nn.SiLU())
        self.refiner = Refiner(3, WIDTHS, LEVELS_IN)

    def forward(self, observation: Observation, setting: Tensor) -> Tensor:
        """The scene, in three colours like the observation. `setting` is from `setting_of`.

        c, g = UNet(y);  x = y + scale · c + g · (the light around - y)
        """
        check_in()
        counts, typical, floor = (
            observation.counts,
            observation.typical.clamp(min=0.05),
            observation.read + DARK_VARIANCE,
        )
        figures = typical.log() / 3 - 1, floor / (typical + floor), observation.density.mean(1), observation.processed
        summary = self.summary(torch.cat([setting[:, :2], *(figure.flatten(1) for figure in figures)], 1))

        # What varies slowly is worked out at half size, where the U-Net starts.
        near = avg_pool2d(counts, 2)
        around = _doubled(avg_pool2d(avg_pool2d(near, 2), 3, 1, 1, count_include_pad=False))
        noise = near.lerp(around, 0.5).clamp_(min=0).add_(floor).sqrt_()
        scale = noise.addcmul(noise, noise, value=DETAIL)
        tone = tone_of(near, noise, typical, floor, INPUT_GAIN)
        relief = (near - around).div_(scale).mul_(INPUT_GAIN)
        bounded = (plane * (1 + plane.abs()).rsqrt_() for plane in (tone, relief))
        context = joined([*bounded, noise.log().mul_(0.5).sub_(1), floor / noise[:, 1:2].square()])

        check_in()
        scale, fine = _doubled(scale), counts - _doubled(near)
        fine = fine.div_(scale).mul_(SQUEEZE).sigmoid_() - 0.5
        marks = (observation.seen - observation.density).sub_(observation.clipped, alpha=2).mul_(0.05)
        # With the samples apart from the guesses between them, a plain convolution can demosaic any pattern.
        inputs = joined([fine, fine * observation.seen, marks])
        del fine, marks
        with fast_precision(counts.device):
            change, _ = self.refiner(inputs, self.context(context), summary)
        return counts.lerp(_doubled(around), change[:, -1:] * 2).addcmul_(scale, change[:, :-1], value=2)
