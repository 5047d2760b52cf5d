"""PhD-Net (Sanghvi, Gnanasambandam and Chan, 2022): the solver F and the denoiser G of the published method."""

import torch
from torch import Tensor

from plgui.papers.restore.resunet import WIDTH
from plgui.papers.restore.unrolled import ITERATIONS, UnrolledSolver, poisson_step, wiener_step
from plgui.shake.fourier import irfft2, rfft2


class PhdNet(UnrolledSolver):
    def __init__(self, width: int = WIDTH) -> None:
        super().__init__(width, 1, ITERATIONS)

    def deconvolve(self, image: Tensor, transfer: Tensor, photons: Tensor) -> Tensor:
        """ADMM on the Poisson likelihood of v and a prior on z, under z = x and v = k * x:

        x = Wiener step from z - u1 towards v - u2
        v = Poisson step from k * x + u2             u2 += k * x - v
        z = ResUNet(x + u1)                          u1 += x - z
        """
        shape, scene, blurred = image.shape[-2:], image, image
        scene_dual = blurred_dual = torch.zeros_like(image)
        for mu, rho, level in self.hyper_parameters(transfer, photons):
            spectrum = wiener_step(rfft2(scene - scene_dual), rfft2(blurred - blurred_dual), transfer, mu)
            reblurred, rough = (
                irfft2(spectrum * transfer, s=shape) + blurred_dual,
                irfft2(spectrum, s=shape) + scene_dual,
            )
            blurred, scene = poisson_step(reblurred, image, photons, rho), self.refined(rough, level)
            blurred_dual, scene_dual = reblurred - blurred, rough - scene
        return scene
