"""Circular convolution by FFT. A kernel's origin is its pixel (height // 2, width // 2)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.fft import fftfreq, rfftfreq

from plgui.shake.fourier import irfft2, rfft2

ODD_FACTORS, MORE_ODD_FACTORS = (
    (1, 3, 5, 7, 9, 15, 25, 27),
    (11, 13, 21, 33, 35, 39, 45, 49, 55, 63, 75, 81, 91, 99, 105),
)
"""The second are a little slower to transform, but on a tile the convolutions that they save count for more."""


def transfer(kernel: Tensor, shape: Sequence[int]) -> Tensor:
    """K: the half-plane spectrum of kernels (..., h, w) on a periodic picture, around which they may wrap."""
    for axis, size in zip((-2, -1), shape, strict=True):
        wrapped = list(kernel.shape)
        wrapped[axis] = size
        kernel = kernel.new_zeros(wrapped).index_add(axis, _lags(kernel.shape[axis], size, kernel.device), kernel)
    return rfft2(kernel)


def around_origin(image: Tensor, size: int) -> Tensor:
    """The (size, size) lags around pixel (0, 0) of a periodic picture, laid out as a kernel."""
    for axis in (-2, -1):
        image = image.index_select(axis, _lags(size, image.shape[axis], image.device))
    return image


def small_inverse(spectrum: Tensor, shape: Sequence[int], size: int) -> Tensor:
    """`around_origin(irfft2(spectrum, s=shape), size)` by two matrix products, which for few lags is much quicker."""
    down, across = frequencies(shape, spectrum.device)
    turns = 2j * math.pi * (torch.arange(size, device=spectrum.device) - size // 2)
    mirrored = torch.where((across == 0) | (across == 0.5), 1, 2) / (shape[0] * shape[1])
    return ((down * turns).exp().mT @ (spectrum @ ((across[:, None] * turns).exp() * mirrored[:, None]))).real


def filtered(image: Tensor, response: Tensor) -> Tensor:
    """ifft(response · fft(image)): a convolution if `response` is K, a correlation if it is conj(K)."""
    return irfft2(rfft2(image) * response, s=image.shape[-2:])


def power(spectrum: Tensor) -> Tensor:
    """|spectrum|², without the square root that `abs` would take."""
    return spectrum.real.square() + spectrum.imag.square()


def frequencies(shape: Sequence[int], device: torch.device) -> tuple[Tensor, Tensor]:
    """The vertical (H, 1) and horizontal (W // 2 + 1,) frequencies of a half-plane spectrum, in cycles per pixel."""
    return fftfreq(shape[0], device=device)[:, None], rfftfreq(shape[1], device=device)


def laplacian(shape: Sequence[int], device: torch.device) -> Tensor:
    """L: the summed power of both first differences, from 0 to 8."""
    down, across = frequencies(shape, device)
    return 4 * (torch.sin(math.pi * down).square() + torch.sin(math.pi * across).square())


def gaussian(shape: Sequence[int], sigma: float, device: torch.device) -> Tensor:
    """The spectrum of a Gaussian blur of `sigma` pixels."""
    down, across = frequencies(shape, device)
    return (-2 * (math.pi * sigma) ** 2 * (down.square() + across.square())).clamp(min=-30).exp()


def fast_size(least: int) -> int:
    """The next length that the FFT is quick at and that the solver can halve three times."""
    odd_factors = ODD_FACTORS + (MORE_ODD_FACTORS if least > 512 else ())
    return min(n for n in (odd << twos for odd in odd_factors for twos in range(3, 16)) if n >= least)


def _lags(count: int, period: int, device: torch.device) -> Tensor:
    return (torch.arange(count, device=device) - count // 2) % period
