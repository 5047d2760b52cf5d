"""What PhD-Net and FIO-Net share: their units, their closed-form steps and the network that sets those steps.

Both take a grey picture y = Poisson(photons · k * x) / photons on a periodic canvas, and return x.
"""

import torch
from torch import Tensor, nn

from plgui.papers.restore.resunet import ResUNet
from plgui.restore.observation import Observation
from plgui.shake.convolution import gaussian, power

ITERATIONS = 8
MEAN = 0.33
"""Pictures are scaled to this mean, which is how the authors set the photons of a real photo."""
MOST_PHOTONS = 3000.0
"""Training ends here, so a cleaner picture is treated as this noisy."""
BANDS = 0.3, 0.6, 1.0, 1.6, 2.5, 4.0, 6.0
"""Radii of the Gaussian blurs under whose spectra the kernel's power is summed up for the hyper-parameter network."""
FIRST_LEVEL, PRIOR_WEIGHT = 0.3, 0.23
"""The rule of thumb for the hyper-parameters: the error that the first iteration expects, and lambda."""


def wiener_step(prior: Tensor, data: Tensor, transfer: Tensor, mu: Tensor) -> Tensor:
    """argmin over z of |z - prior|² + mu |k * z - data|², with all three pictures as spectra."""
    scale = 1 / (1 + mu * power(transfer))
    return torch.addcmul(prior * scale, data, transfer.conj() * (mu * scale))


def poisson_step(prior: Tensor, image: Tensor, photons: Tensor, rho: Tensor) -> Tensor:
    """argmin over v of photons (v - image log v) + rho (v - prior)² / 2: the root of a quadratic at each pixel."""
    middle = prior - photons / rho
    # The floor keeps the gradient finite where no photon fell.
    return (middle + (middle.square() + 4 * photons / rho * image.clamp(min=0) + 1e-8).sqrt()) / 2


class HyperParameters(nn.Module):
    """For each iteration, from the kernel and the photons: mu, rho, and the error that the refinement should expect.

    The network scales a rule of thumb, in which the error falls geometrically to the noise's standard deviation.
    """

    def __init__(self, iterations: int, learned: bool = True) -> None:
        super().__init__()
        self.iterations, self.learned = iterations, learned
        last = nn.Linear(20, 3 * iterations)
        self.layers = nn.Sequential(nn.Linear(len(BANDS) + 1, 64), nn.SiLU(), nn.Linear(64, 20), nn.SiLU(), last)
        for parameter in last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, transfer: Tensor, photons: Tensor) -> Tensor:
        """(iterations, 3, batch, 1, 1, 1)."""
        variance, device = MEAN / photons.reshape(-1, 1), transfer.device
        progress = (torch.arange(self.iterations, device=device) + 0.5) / self.iterations
        level = FIRST_LEVEL ** (1 - progress) * variance ** (progress / 2)
        values = torch.stack([level.square() / (PRIOR_WEIGHT * variance), (1 / variance).expand_as(level), level], 2)
        if self.learned:
            shape = transfer.shape[-2], 2 * transfer.shape[-1] - 2
            bands = torch.stack([gaussian(shape, radius, device) for radius in BANDS]).flatten(1)
            kept = power(transfer).flatten(1) @ (bands / bands.sum(1, keepdim=True)).T
            conditioning = torch.cat([kept.log().expand(len(variance), -1) / 2 + 1, variance.log() / 2 + 2], 1)
            values = values * (4 * self.layers(conditioning).tanh()).exp().view_as(values)
        return values.permute(1, 2, 0)[..., None, None, None]


class UnrolledSolver(nn.Module):
    """Takes what the default solver takes. It knows nothing of clipping, mosaics or uncertainty."""

    def __init__(self, width: int, planes: int, iterations: int, learned: bool = True) -> None:
        super().__init__()
        self.hyper_parameters = HyperParameters(iterations, learned)
        self.network = ResUNet(planes + 1, width)

    def forward(self, observation: Observation, transfer: Tensor, _uncertainty: Tensor) -> Tensor:
        """The scene in photons, one colour at a time. Adding its variance to read noise makes it nearly Poisson."""
        unit = (observation.typical.clamp(min=0.05) + observation.read) / MEAN
        images = ((observation.counts + observation.read) / unit).split(1, 1)
        photons = (unit * observation.density).clamp(max=MOST_PHOTONS).split(1, 1)
        colours = [self.deconvolve(image, transfer, count) for image, count in zip(images, photons, strict=True)]
        return torch.cat(colours, 1) * unit - observation.read

    def deconvolve(self, image: Tensor, transfer: Tensor, photons: Tensor) -> Tensor:
        """F(y, k) for y (batch, 1, H, W), K (batch, 1, H, W // 2 + 1) and photons (batch, 1, 1, 1)."""
        raise NotImplementedError

    def refined(self, planes: Tensor, level: Tensor) -> Tensor:
        """The first plane, which is a picture, corrected in view of all of them."""
        picture, told = planes[:, :1], (level.log() + 2.5).expand_as(planes[:, :1])
        return picture + level * self.network(torch.cat([5 * (picture - MEAN), planes[:, 1:], told], 1))
