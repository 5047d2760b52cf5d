"""A draft of the result in a few milliseconds: one Wiener filter, on a picture whose spectrum is kept."""

import numpy as np
import torch

from plgui.restore.observation import bridged
from plgui.runtime.arrays import Array
from plgui.shake.convolution import fast_size, laplacian, power, transfer
from plgui.shake.fourier import irfft2, rfft2

GAP = 48
NOISE_WEIGHT, LEAST_SMOOTHING = 25.0, 0.012
"""Less smoothing shows sooner when the path is right, and more mottle and ripples with it."""


class Drafter:
    @torch.inference_mode()
    def __init__(self, picture: Array, noise_to_signal: float, device: torch.device) -> None:
        """`picture` is (height, width, colours), and `noise_to_signal` its noise variance over its squared mean."""
        self._height, self._width = picture.shape[:2]
        self._canvas = fast_size(self._height + GAP), fast_size(self._width + GAP)
        self._spectrum = rfft2(bridged(torch.tensor(picture, device=device).permute(2, 0, 1), self._canvas))
        self._smoothing = (NOISE_WEIGHT * noise_to_signal + LEAST_SMOOTHING) * laplacian(self._canvas, device) + 1e-8

    @torch.inference_mode()
    def __call__(self, kernel: Array, strength: float) -> Array:
        blur = transfer(torch.tensor(kernel, device=self._spectrum.device), self._canvas)
        gain, share = power(blur), min(strength, 1)
        response = (share * blur.conj() + (1 - share) * gain) * (gain + self._smoothing).reciprocal()
        scene = irfft2(self._spectrum * response, s=self._canvas)[:, : self._height, : self._width]
        return np.asarray(torch.stack(tuple(scene), 2).cpu())
