"""FIO-Net (Gnanasambandam, Sanghvi and Chan, 2024): the five secrets of Poisson deconvolution in one solver."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle

from plgui.papers.restore.resunet import WIDTH
from plgui.papers.restore.unrolled import ITERATIONS, MEAN, UnrolledSolver, poisson_step, wiener_step
from plgui.runtime.device import fast_precision, for_convolution
from plgui.shake.convolution import filtered
from plgui.shake.fourier import irfft2, rfft2

MOST_FEATURES = 16


@dataclass(frozen=True)
class Secrets:
    """The paper's five findings. Each can be switched off, to measure what it is worth."""

    wiener_steps: bool = True
    iterations: bool = True
    feature_space: bool = True
    no_poisson_step: bool = True
    learned_hyper_parameters: bool = True


ALL_SECRETS = Secrets()


class FioNet(UnrolledSolver):
    def __init__(self, width: int = WIDTH, secrets: Secrets = ALL_SECRETS) -> None:
        count = min(width // 2, MOST_FEATURES) if secrets.feature_space else 1
        planes = count if secrets.wiener_steps else 2 * count
        super().__init__(width, planes, ITERATIONS if secrets.iterations else 1, secrets.learned_hyper_parameters)
        self.secrets = secrets
        self.features = Features(count, 2 * width) if secrets.feature_space else nn.Identity()

    def deconvolve(self, image: Tensor, transfer: Tensor, photons: Tensor) -> Tensor:
        """The paper's Algorithm 1, from x = y:

        z_i = Wiener step from feature i of x towards feature i of y     (25)
        x   = ResUNet(z_1 ... z_M)                                       (26)
        """
        scene, given = image, self.features(image)
        data = rfft2(given)
        for index, (mu, rho, level) in enumerate(self.hyper_parameters(transfer, photons)):
            planes = self.features(scene) if index else given
            if index and not self.secrets.no_poisson_step:
                data = rfft2(self.features(poisson_step(filtered(scene, transfer), image, photons, rho)))
            if self.secrets.wiener_steps:
                planes = irfft2(wiener_step(rfft2(planes), data, transfer, mu), s=image.shape[-2:])
            else:
                planes = torch.cat([planes, given], 1)
            scene = self.refined(planes, level)
        return scene


class Features(nn.Module):
    """A picture, followed by `count - 1` learned, non-linear features of it."""

    def __init__(self, count: int, hidden: int) -> None:
        super().__init__()
        first, second = nn.Conv2d(1, hidden, 6, 2, padding=2), nn.Conv2d(hidden, 4 * (count - 1), 3, padding=1)
        self.layers = nn.Sequential(first, nn.LeakyReLU(0.1, inplace=True), second)

    def forward(self, image: Tensor) -> Tensor:
        with fast_precision(image.device):
            packed = self.layers(for_convolution(5 * (image - MEAN)))
        return torch.cat([image, pixel_shuffle(packed.contiguous(), 2).float()], 1)
