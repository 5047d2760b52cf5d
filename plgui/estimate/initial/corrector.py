"""A small network that takes the free-form step on a QuadraticModel, with what it has learnt of kernels as its prior.

The solver sees the scene far better than the proposer does, so its gradient shows loops and tails that the proposer
misses. But the plain step is speckled by noise and streaked by the scene's own edges, which the network tells apart.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from plgui.estimate.initial.proposer import SIZE, kernel_network
from plgui.estimate.objective import quadratic_model
from plgui.estimate.patch import Patch
from plgui.estimate.steps import step_pixels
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

    def forward(self, inputs: Tensor) -> Tensor:
        """The logarithms of better kernels, (batch, SIZE, SIZE)."""
        kernels, others = inputs[:, :3], inputs[:, 3:]
        with fast_precision(inputs.device):
            planes = torch.cat([6 * kernels.sqrt(), (kernels + 1e-4).log() / 3 + 2.5, others], 1)
            scores = self.brush(self.drawer(for_convolution(planes)))[:, 0]
        return (2 * scores.float() + (kernels.mean(1) + 2e-5).log()).flatten(1).log_softmax(1).view_as(scores)


def input_planes(patch: Patch, kernels: Tensor, proposals: Tensor, seed: int) -> Tensor:
    """The network's input. The proposer's `proposals` lie where the kernels do."""
    odd = pad(kernels, (0, 1, 0, 1))
    quadratic = quadratic_model(patch, odd, seed)
    room = (odd + pad(proposals, (0, 1, 0, 1))) / 2 + 1e-4
    stepped = step_pixels(quadratic, odd, 1 / (FREEDOM**2 * room * room.square().sum((1, 2), keepdim=True)))
    grid, hessian = (quadratic.hessian.shape[1],) * 2, quadratic.hessian
    gradient = rfft2(quadratic.gradient, s=grid)
    steps = [300 * gradient / (hessian + ridge) for ridge in RIDGES] + [gradient / (hessian + RIDGES[0]).sqrt()]
    # How sharply the picture can show a point of the kernel, in each direction.
    blurs = around_origin(irfft2(torch.stack([hessian / (hessian + ridge) for ridge in RIDGES[1:]], 1)), SIZE)
    planes = torch.cat([irfft2(torch.stack(steps, 1))[..., :SIZE, :SIZE], 100 * blurs], 1).asinh()
    return torch.cat([torch.stack([kernels, proposals, stepped[:, :SIZE, :SIZE]], 1), planes], 1)
