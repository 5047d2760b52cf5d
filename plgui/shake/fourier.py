"""Two-dimensional real FFTs with torch's conventions. On an x86 CPU they run in OpenCV, at over twice the speed.

OpenCV packs a half-plane spectrum into a real array of the picture's size. Its columns 1 to W - 2 are the real and
imaginary parts of frequencies 1 to W / 2 - 1. Frequencies 0 and W / 2 are symmetric, and fill a column each.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

FEWEST_PIXELS = 128 * 128
"""Smaller planes are quicker in one call of torch's."""


def rfft2(image: Tensor, s: Sequence[int] | None = None) -> Tensor:
    """From (..., h, w), padded with zeros to the shape `s`, to (..., H, W // 2 + 1)."""
    height, width = s or image.shape[-2:]
    if not _suits_opencv(image, torch.float32, height, width):
        return torch.fft.rfft2(image, s)
    if image.shape[-2:] != (height, width):
        image = pad(image, (0, width - image.shape[-1], 0, height - image.shape[-2]))
    spectrum = image.new_empty((*image.shape[:-1], width // 2 + 1), dtype=torch.complex64)
    planes = spectrum.numpy().reshape(-1, height, width // 2 + 1)
    packed = planes.view(np.float32)[..., 1:-1]
    for source, target in zip(image.contiguous().numpy().reshape(-1, height, width), packed, strict=True):
        cv2.dft(source, target)
    ends, edges, middle = packed[..., :: width - 1].copy(), planes[..., :: width // 2], height // 2
    edges[:, ::middle] = ends[:, :: height - 1]
    edges[:, 1:middle] = ends[:, 1:-1:2] + 1j * ends[:, 2:-1:2]
    edges[:, :middle:-1] = edges[:, 1:middle].conj()
    return spectrum


def irfft2(spectrum: Tensor, s: Sequence[int] | None = None) -> Tensor:
    """From (..., H, W // 2 + 1) to (..., H, W)."""
    height, width = own = spectrum.shape[-2], 2 * spectrum.shape[-1] - 2
    if tuple(s or own) != own or not _suits_opencv(spectrum, torch.complex64, height, width):
        return torch.fft.irfft2(spectrum, s)
    image = spectrum.new_empty((*spectrum.shape[:-1], width), dtype=torch.float32)
    planes = spectrum.resolve_conj().contiguous().numpy().reshape(-1, height, width // 2 + 1)
    edges, middle = planes[..., :: width // 2], height // 2
    symmetric, ends = (edges[:, 1:middle] + edges[:, :middle:-1].conj()) / 2, np.empty(edges.shape, np.float32)
    ends[:, :: height - 1], ends[:, 1:-1:2], ends[:, 2:-1:2] = edges[:, ::middle].real, symmetric.real, symmetric.imag
    for source, end, target in zip(planes, ends, image.numpy().reshape(-1, height, width), strict=True):
        target[:] = source.view(np.float32)[:, 1:-1]
        target[:, :: width - 1] = end
        cv2.idft(target, target, cv2.DFT_SCALE)
    return image


def _suits_opencv(values: Tensor, kind: torch.dtype, height: int, width: int) -> bool:
    plain = values.is_cpu and values.dtype == kind and not values.requires_grad
    return plain and height * width >= FEWEST_PIXELS and not (height | width) & 1 and cv2.ipp.useIPP()
