"""A small network that takes the free-form step on an Assessment, with what it has learnt of kernels as its prior.

The solver sees the scene far better than the proposer does, so its slope shows loops and tails that the proposer
misses. But the plain step is speckled by noise and streaked by the scene's own edges, which the network tells apart.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from plgui.estimate.evidence import Evidence
from plgui.estimate.objective import assess
from plgui.estimate.proposer import SIZE, kernel_network
from plgui.estimate.steps import improved_pixels
from plgui.runtime.device import fast_precision, for_convolution
from plgui.shake.convolution import around_origin
from plgui.shake.fourier import irfft2, rfft2

RIDGES = (3e3, 3e4, 3e5)
"""Of the unconstrained steps, from bold to careful."""
FREEDOM = 2.0
PLANES = 12


class Corrector(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.drawer = kernel_network(PLANES, width)
        self.brush = nn.Conv2d(width, 1, 3, padding=1, bias=False)
        nn.init.zeros_(self.brush.weight)

    def forward(self, clues: Tensor) -> Tensor:
        """The logarithms of better kernels, (batch, SIZE, SIZE)."""
        kernels, others = clues[:, :3], clues[:, 3:]
        with fast_precision(clues.device):
            planes = torch.cat([6 * kernels.sqrt(), (kernels + 1e-4).log() / 3 + 2.5, others], 1)
            scores = self.brush(self.drawer(for_convolution(planes)))[:, 0]
        return (2 * scores.float() + (kernels.mean(1) + 2e-5).log()).flatten(1).log_softmax(1).view_as(scores)


def clues_for(evidence: Evidence, kernels: Tensor, drawings: Tensor, seed: int) -> Tensor:
    """The network's input. The proposer's `drawings` lie where the kernels do."""
    odd = pad(kernels, (0, 1, 0, 1))
    assessment = assess(evidence, odd, seed, thorough=True)  # With the scout, it now and then goes astray.
    room = (odd + pad(drawings, (0, 1, 0, 1))) / 2 + 1e-4
    stepped = improved_pixels(assessment, odd, 1 / (FREEDOM**2 * room * room.square().sum((1, 2), keepdim=True)))
    grid, curvature = (assessment.curvature.shape[1],) * 2, assessment.curvature
    slope = rfft2(assessment.slope, s=grid)
    steps = [300 * slope / (curvature + ridge) for ridge in RIDGES] + [slope / (curvature + RIDGES[0]).sqrt()]
    # How sharply the picture can show a point of the kernel, in each direction.
    blurs = around_origin(irfft2(torch.stack([curvature / (curvature + ridge) for ridge in RIDGES[1:]], 1)), SIZE)
    planes = torch.cat([irfft2(torch.stack(steps, 1))[..., :SIZE, :SIZE], 100 * blurs], 1).asinh()
    return torch.cat([torch.stack([kernels, drawings, stepped[:, :SIZE, :SIZE]], 1), planes], 1)
