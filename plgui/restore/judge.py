"""The judge: a small network that is shown what the solver made of a kernel, and says how much better that is.

Its answer is the gain over denoising alone, 10 log10((e0 + c) / (e + c)) in dB. Here e and e0 are the mean squared
errors, in display values, of the deblurred and of the denoised picture, and c is an error too small to see.
It also answers for each cell of a patch, from which the guard knows where to deblur.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, leaky_relu_, pad

from plgui.photo.adjustments import UNADJUSTED
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.layers import LEAK, Block
from plgui.restore.solution import Solution, solve
from plgui.runtime.device import fast_precision, for_convolution
from plgui.runtime.weights import trained
from plgui.shake.model import Shake
from plgui.shake.renderer import span

CELL = 16
"""It answers once for each square of this many pixels a side."""
PATCH, QUICK_HALO = 160, 24
"""The side of the patches that it is trained on, and how much around one the solver sees."""
LONGEST = 52
"""The longest span of a kernel that it sees enough around. A longer one is judged on a binned photo."""
BLACK = 0.002
"""Added to the light before its root is taken, whose slope would otherwise be infinite."""
HEADROOM = 8.0
"""A linear photo is shown with white at no more than this many times its mean."""
INVISIBLE = (1.5 / 255) ** 2
NOISE_LEFT = 0.4
"""The error of denoising alone, as a share of the residual's variance."""
CONDITIONS = 7
MIRRORS = (), (2,), (3,), (2, 3)


class JudgeInput(NamedTuple):
    """The judge's inputs."""

    planes: Tensor
    """(batch, 3, height, width) grey display values: the scene x, k * x, and the residual y - k * x."""
    conditioning: Tensor
    """(batch, CONDITIONS): the noise, the kind of photo, and the kernel's span and uncertainty."""


class Prediction(NamedTuple):
    gain: Tensor
    """(batch,): in dB."""
    odds: Tensor
    """(batch,): the log odds that the camera moved, whether or not this kernel is right."""
    cells: Tensor
    """(batch, 3, height / CELL, width / CELL): each cell's gain and e0 + c in dB, and its log odds of harm."""


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Conv2d(4, 24, 4, stride=2, padding=1, bias=False)
        self.fine = nn.Sequential(nn.Conv2d(24, 32, 3, stride=2, padding=1, bias=False), Block(32))
        self.down = nn.Conv2d(32, 64, 3, stride=2, padding=1, bias=False)
        self.context = nn.Sequential(nn.Conv2d(2 + CONDITIONS, 32, 1), nn.SiLU(), nn.Conv2d(32, 2 * 64, 1))
        self.coarse = nn.Sequential(Block(64), nn.Conv2d(64, 96, 3, stride=2, padding=1, bias=False), Block(96))
        self.local = nn.Sequential(nn.Conv2d(96, 96, 1), nn.SiLU())
        self.tail = nn.Conv2d(96, 4, 3, padding=1, padding_mode="replicate")
        self.whole = nn.Sequential(nn.Linear(3 * 96 + CONDITIONS, 128), nn.SiLU(), nn.Linear(128, 2))

    def forward(self, judge_input: JudgeInput) -> Prediction:
        planes = _in_whole_cells(judge_input.planes)
        inputs, surroundings = _normalised(planes)
        conditioning = judge_input.conditioning[..., None, None].expand(-1, -1, *surroundings.shape[-2:])
        with fast_precision(planes.device):
            gains, biases = self.context(for_convolution(torch.cat([surroundings, conditioning], 1))).chunk(2, 1)
            # A ripple counts alike whichever its sign.
            features = self.fine(self.head(for_convolution(inputs)).abs())
            features = leaky_relu_(self.down(features) * (1 + gains) + biases, LEAK)
            features = self.local(self.coarse(features)).float()
        gain, error, say, harm = self.tail(features).split(1, 1)
        flat = features.flatten(2)
        pooled = flat.mean(2), (flat * say.flatten(2).softmax(2)).sum(2), flat.amax(2) / 2
        whole = 3 * self.whole(torch.cat([*pooled, judge_input.conditioning], 1))
        return Prediction(whole[:, 0], whole[:, 1], torch.cat([3 * gain, 5 * error - 32, 2 * harm], 1))


def predict(judge_input: JudgeInput) -> Prediction:
    return trained("judge", Judge, judge_input.planes.device)(judge_input)


def predict_mirrored(judge_input: JudgeInput) -> Prediction:
    """Of one picture: the mean over its mirror images, which averages out the network's whims."""
    mirrored = torch.cat([_in_whole_cells(judge_input.planes).flip(axes) for axes in MIRRORS])
    gain, odds, cells = predict(JudgeInput(mirrored, judge_input.conditioning.expand(len(MIRRORS), -1)))
    cells = torch.cat([each.flip(axes) for each, axes in zip(cells.split(1), MIRRORS, strict=True)])
    return Prediction(*(each.mean(0, True) for each in (gain, odds, cells)))


def stake_of(judge_input: JudgeInput) -> Tensor:
    """(batch,): roughly the dB that would be lost if the photo were steady, and every change an error."""
    sharp, blurred, residual = judge_input.planes.unbind(1)
    change, noise = (plane.square().mean((1, 2)) for plane in (sharp - blurred, residual))
    return 10 * (1 + change / (NOISE_LEFT * noise + INVISIBLE)).log10()


def binning_for(photo: Photo, shake: Shake, least: int = 1) -> int:
    """The finest binning, in whole cells of a mosaic, at which the kernel is short enough to judge."""
    binning, needed = 1, max(least, span(shake.kernel) / LONGEST)
    while binning < needed and min(photo.frame[2:]) >= 4 * CELL * binning:
        binning = max(photo.cell, 2) if binning == 1 else 2 * binning
    return binning


def quick_judge_input(photo: Photo, shake: Shake, box: Box, binning: int, device: torch.device) -> JudgeInput:
    """Solve a box of the photo just well enough for the judge."""
    if binning > 1:
        window = box.grown(QUICK_HALO * binning).overlap(photo.frame)
        photo, shake = photo.miniature(window, binning), shake.reduced(binning)
        left, top, width, height = (side // binning for side in box.within(window))
        box = Box(min(left, photo.frame.width - 1), min(top, photo.frame.height - 1), max(width, 1), max(height, 1))
    solution = solve(photo, shake, box, device, UNADJUSTED, QUICK_HALO)
    return judge_input_of(solution, binning)


def display_white(photo: Photo) -> float:
    return min(photo.clip, max(HEADROOM * photo.mean, 1.0 if photo.noise.processed else 1e-12))


def judge_input_of(solution: Solution, binning: int, box: Box | None = None) -> JudgeInput:
    """For a box of the solution's canvas, by default the one that was asked for. Its photo has had the `binning`."""
    problem = solution.problem
    photo, observation, box = problem.photo, problem.observation, box or problem.layout.inner
    white = display_white(photo)
    scene, reblurred, counts, seen, clipped = (
        plane[..., box.rows, box.columns]
        for plane in (solution.scene, solution.reblurred, observation.counts, observation.seen, observation.clipped)
    )
    unit, misses = problem.unit / white, (counts - reblurred) * seen
    misses = torch.maximum(misses, misses * (1 - clipped)).sum(1, keepdim=True) / seen.sum(1, keepdim=True).clamp(min=1)
    sharp, blurred = ((x * unit).clamp_(0, 1).mean(1, keepdim=True).add_(BLACK).sqrt_() for x in (scene, reblurred))
    conditioning = (
        math.log(photo.noise.photons * white) / 2 - 3,
        math.log(photo.mean_count + 0.1) / 2 - 2,
        photo.noise.processed,
        photo.samples.shape[2] - 1 - (photo.tile is not None),
        2 * problem.shake.uncertainty,
        math.log(span(problem.shake.kernel) / 16),
        math.log(binning),
    )
    planes = torch.cat([sharp, blurred, (misses * (unit / 2) / blurred).clamp_(-1, 1)], 1)
    return JudgeInput(planes, planes.new_tensor([conditioning]).clamp_(-4, 4))


def _in_whole_cells(planes: Tensor) -> Tensor:
    return pad(planes, (0, -planes.shape[3] % CELL, 0, -planes.shape[2] % CELL), "replicate")


def _normalised(planes: Tensor) -> tuple[Tensor, Tensor]:
    """The planes in units of the contrast around each pixel; and that contrast and brightness, reduced."""
    sharp, blurred, residual = planes.split(1, 1)
    moments = avg_pool2d(torch.cat([blurred, blurred.square(), residual.square()], 1), CELL // 2)
    level, power, misfit = avg_pool2d(moments, 5, 1, 2, count_include_pad=False).split(1, 1)
    contrast = (power - level.square()).clamp(min=0).sqrt() + 0.02
    scales = torch.cat([level, 1 / contrast, (misfit + 1e-6).rsqrt()], 1)
    middle, gain, whitening = interpolate(scales, size=planes.shape[-2:], mode="bilinear").split(1, 1)
    inputs = (sharp - middle) * gain, 3 * (sharp - blurred) * gain, 10 * residual * gain, residual * whitening
    joined = torch.cat(inputs, 1)
    return 1.5 * joined * (1 + joined.abs()).rsqrt(), torch.cat([4 * level - 2, contrast.log() + 2.7], 1)
