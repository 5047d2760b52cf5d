"""A small network that marks where the shake does not explain the picture, so that denoising does better there.

A subject that moved by itself leaves ripples in the solver's scene and outlines in its residual. So does a wrong path.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, pad

from plgui.restore.layers import Block, Detour
from plgui.restore.observation import Observation
from plgui.runtime.device import fast_precision, for_convolution
from plgui.runtime.weights import trained
from plgui.shake.convolution import dilated

STRIDE = 8
"""It answers once for each square of this many pixels a side."""
ALARM = 0.2, 0.5
"""Between these answers of the guard, the picture goes over from deblurred to denoised."""
CERTAIN, CERTAIN_REACH = 1.0, 16
"""Further than this many squares from such log odds nothing counts, since a false alarm costs a pass of the solver."""
SUSPICION, LIKELY_REACH = 4.0, 6
"""Near even odds, the others are raised by this much, since a subject is larger than its telling edges."""
RIM = 3
"""In so many squares along its view's border, the guard is never taken to be certain."""
LONG_SIGHT = (45, 90), (0.0, 3.5)
"""Spans of the kernel, and by how much the guard's log odds are lowered. It sees too little around a long one."""
CALM = -6.0
"""Its log odds where all is well."""


class Guard(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Conv2d(4, 32, 4, stride=4, bias=False)
        self.facts = nn.Sequential(nn.Linear(5, 24), nn.SiLU(), nn.Linear(24, 2 * 32))
        self.down = nn.Conv2d(32, 32, 4, stride=2, padding=1, bias=False)
        self.body = nn.Sequential(
            Block(32), Detour(32, 48, Block(48), Detour(48, 48, Block(48), Block(48)), Block(48)), Block(32)
        )
        self.tail = nn.Conv2d(32, 1, 3, padding=1)

    def forward(self, clues: Tensor, facts: Tensor) -> Tensor:
        """(batch, 1, height / STRIDE, width / STRIDE): the log odds that denoising is better."""
        height, width = clues.shape[-2:]
        gains, biases = self.facts(facts)[..., None, None].chunk(2, 1)
        with fast_precision(clues.device):
            strengths = self.head(for_convolution(clues)).abs()
            features = self.down(pad(strengths, (0, -width % 32 // 4, 0, -height % 32 // 4), "replicate"))
            odds = self.tail(self.body(features * (1 + gains) + biases))
        return 2 * odds[..., : height // STRIDE, : width // STRIDE].float() - 2


def unexplained(clues: Tensor, facts: Tensor, span: int, relative: bool) -> Tensor | None:
    """From 0 to 1: where denoising would do better than the scene. None if it would nowhere.

    Where the path is known to suit most of the picture, the answer is `relative`: only what stands out counts.
    """
    odds = trained("guard", Guard, clues.device)(clues, facts)
    odds = odds - float(np.interp(span, *LONG_SIGHT))
    if relative:
        odds = odds - (odds.median() - CALM).clamp(min=0)
    rim = min(RIM, min(odds.shape[2:]) // 4)
    inside = odds[..., rim : odds.shape[2] - rim, rim : odds.shape[3] - rim]
    if inside.max() <= CERTAIN:
        return None
    certain = dilated(pad((inside > CERTAIN).float(), (rim,) * 4), CERTAIN_REACH)
    likely = dilated((odds > 0).float(), LIKELY_REACH)
    odds = odds + SUSPICION * (likely + 3 * (certain - 1))
    chances = avg_pool2d(odds.sigmoid(), 3, 1, 1, count_include_pad=False)
    chances = interpolate(chances, scale_factor=STRIDE, mode="bilinear")
    return ((chances - ALARM[0]) / (ALARM[1] - ALARM[0])).clamp(0, 1)


def clues_for(
    observation: Observation, scene: Tensor, reblurred: Tensor, doubt: float, span: int
) -> tuple[Tensor, Tensor]:
    """The guard's inputs for one picture, in grey. `span` is the kernel's."""
    floor, colours = observation.read + 0.5, scene.shape[1]
    sharp, blurred = scene.sum(1, keepdim=True), reblurred.sum(1, keepdim=True)
    samples = observation.density.sum(1, keepdim=True)
    level = blurred.clamp(min=0) + colours * (0.3 * observation.typical + floor)
    misses = (observation.counts - reblurred).mul_(observation.seen - observation.clipped).sum(1, keepdim=True)
    # Detail is measured against the light around it, and the residual against the noise.
    planes = (
        4 * (sharp - blurred) / level,
        misses * ((blurred.clamp(min=0) / colours + floor) * samples).rsqrt(),
        2 * (level / (colours * (1.3 * observation.typical + floor))).log(),
        2 * observation.clipped[:, colours // 2, None],
    )
    facts = (
        (observation.typical + 1).log() / 2 - 2,
        samples - 1,
        observation.processed,
        torch.full_like(floor, 2 * doubt),
        torch.full_like(floor, span / 20).log(),
    )
    return torch.cat(planes, 1).clamp_(-8, 8), torch.cat(facts, 1).flatten(1)
