"""A kernel from print, which the networks misread, by the L0 prior on intensity and gradient of Pan et al. (2014).

A sharp page has little ink and few edges. Its sparsest version and the kernel are fitted in turn, from coarse to fine.
"""

from collections.abc import Generator

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_max_pool2d, avg_pool2d, interpolate, pad

from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.convolution import around_origin, fast_size, filtered, laplacian, power, transfer
from plgui.shake.fourier import irfft2, rfft2
from plgui.shake.model import ESTIMATE_UNCERTAINTY, Shake
from plgui.shake.renderer import kernel_of
from plgui.shake.tracing import traced_at_any_size, without_specks

SIDES = 7, 11, 15, 19, 27, 37, 51, 71
"""Of the kernel, at each level of the pyramid."""
LARGEST, ROUNDS = SIDES[-1], 5
BLOCKS, EVEN = 8, 0.8
"""On paper, three in four of the square's 8 by 8 blocks reach this share of the light that the brightest ones do."""
GAMMA = 0.8
PRICES = 4e-2, 4e-3
"""Of an edge or a pixel of ink, in the first round and in the last."""
THRESHOLDS = np.geomspace(0.5, 2e-4, 9).tolist()
"""For each half-quadratic step: the squared ink or gradient that it takes for none."""
FAINTEST_EDGE = 0.05
"""Squared, as a share of the price."""
KERNEL_STEPS, RIDGE, HAZE = 40, 0.08, 0.035
KEY_POINTS = 16
SHORTEST, BROAD, LEAST_ALONG = 12, 5, 0.85
"""A shake's least extent, the width from which light is no line, and the share of it that has to be on the path."""


def ink_of(light: Tensor) -> Tensor | None:
    """From 0 for paper to 1 for the darkest marks. None unless the grey picture has an even, light ground."""
    ground = adaptive_max_pool2d(avg_pool2d(light[None], 4), BLOCKS)
    highlights = highlights_of(light) if ground.quantile(0.25) > EVEN * ground.quantile(0.9) else None
    return None if highlights is None else 1 - highlights


def highlights_of(light: Tensor) -> Tensor | None:
    """Any scene, as light ink on a dark ground. None if it is blank or too small."""
    shown = light.clamp(min=0) ** GAMMA
    darkest, lightest = shown.quantile(shown.new_tensor([0.01, 0.99]))
    return (shown - darkest) / (lightest - darkest) if lightest > darkest and min(light.shape) >= 2 * LARGEST else None


def shake_from_ink(ink: Tensor, scale: int) -> Generator[None, None, Shake | None]:
    """In sensor pixels, of which `scale` make one of the ink's. None unless the kernel is a long, thin line.

    The fit follows any blur, and the judge would welcome a misfocused page's disc too.
    """
    kernel = yield from _free_kernel(ink)
    path = traced_at_any_size(light := kernel.cpu().numpy(), KEY_POINTS)
    if trajectory.extent(path) < SHORTEST or _share_along(light, path) < LEAST_ALONG:
        return None
    light = _resized(kernel, [scale * LARGEST | 1] * 2).cpu().numpy()
    margin = min(int(np.argwhere(each).min()) for each in (light, light[::-1, ::-1]))
    light = light[margin : len(light) - margin, margin : len(light) - margin]
    return Shake(light / light.sum(), scale * path, ESTIMATE_UNCERTAINTY)


def _share_along(kernel: Array, path: Array) -> float:
    """Of the kernel's light: what is no part of a broad patch and lies on the path, at the best shift."""
    thin = cv2.morphologyEx(kernel, cv2.MORPH_TOPHAT, np.ones((BROAD, BROAD), np.uint8))
    line = kernel_of(path, 1.0)
    corridor = np.float32(line > 0.02 * line.max())
    return float(cv2.filter2D(thin, -1, corridor, borderType=cv2.BORDER_CONSTANT).max() / kernel.sum())


def _free_kernel(ink: Tensor) -> Generator[None, None, Tensor]:
    """It pauses after each round."""
    prices = np.geomspace(*PRICES, ROUNDS * len(SIDES)).reshape(-1, ROUNDS).tolist()
    kernel = pad(ink.new_ones(1, 1), [SIDES[0] // 2] * 4)
    for level, side in enumerate(SIDES):
        blurred = _resized(ink, [round(length * side / LARGEST) for length in ink.shape])
        kernel, canvas = _resized(kernel, [side, side]), _periodic(blurred, side)
        inside = pad(torch.ones_like(blurred), (0, canvas.shape[1] - blurred.shape[1], 0, len(canvas) - len(blurred)))
        inside = filtered(inside, transfer(ink.new_ones(side, side) / side**2, canvas.shape)) > 0.7
        slopes = rfft2(_gradients(canvas))
        for price in prices[level]:
            kernel = kernel / kernel.sum()
            edges = _edges(_sparsest(canvas, kernel, price), FAINTEST_EDGE * price)
            fitted = _fitted(rfft2(edges * inside), slopes, kernel)
            kernel = _tidied(fitted) if fitted.any() else kernel
            yield None
    return kernel


def _sparsest(canvas: Tensor, kernel: Tensor, price: float) -> Tensor:
    """The page with the least ink and the fewest edges that, blurred, looks like this one."""
    response, stiffness = transfer(kernel, canvas.shape), laplacian(canvas.shape, canvas.device) + 1
    data, known, sharp = rfft2(canvas) * response.conj(), power(response), canvas
    for threshold in THRESHOLDS:
        (down, across), weight = _edges(sharp, threshold), price / threshold
        pull = sharp * (sharp > threshold**0.5) + down.roll(1, 0) - down + across.roll(1, 1) - across
        sharp = irfft2((data + weight * rfft2(pull)) * (1 / (known + weight * stiffness)))
    return sharp


def _fitted(edges: Tensor, slopes: Tensor, kernel: Tensor) -> Tensor:
    """Non-negative least squares from the sharp gradients' spectra to the blurred ones', by projected momentum."""
    side, shape = len(kernel), [fast_size(2 * len(kernel))] * 2
    target = around_origin(irfft2((slopes * edges.conj()).sum(0)), side)
    correlation = around_origin(irfft2(power(edges).sum(0) + 0j), 2 * side - 1)
    normal = transfer(correlation, shape).real + RIDGE * correlation.max()
    step, ahead = 1 / (normal.max() + 1e-12), kernel
    for index in range(KERNEL_STEPS):
        slope = irfft2(rfft2(ahead, shape) * normal)[:side, :side] - target
        last, kernel = kernel, (ahead - step * slope).clamp(min=0)
        ahead = kernel + index / (index + 3) * (kernel - last)
    return kernel


def _tidied(kernel: Tensor) -> Tensor:
    """Without haze and specks, and with its centre of light in the middle."""
    light = without_specks((kernel * (kernel > HAZE * kernel.max())).cpu().numpy())
    places = np.arange(len(light)) - len(light) // 2
    shift = [-round(float(light.sum(axis) @ places / light.sum())) for axis in (1, 0)]
    return torch.tensor(np.roll(light, shift, (0, 1)), device=kernel.device)


def _gradients(picture: Tensor) -> Tensor:
    return torch.stack([picture.roll(-1, axis) - picture for axis in (0, 1)])


def _edges(picture: Tensor, threshold: float) -> Tensor:
    gradients = _gradients(picture)
    return gradients * (gradients.square().sum(0) > threshold)


def _periodic(picture: Tensor, room: int) -> Tensor:
    """With a border that fades from each edge to the opposite one."""
    for _ in range(2):
        shares = torch.linspace(0, 1, fast_size(len(picture) + room) - len(picture), device=picture.device)[:, None]
        picture = torch.cat([picture, torch.lerp(picture[-1], picture[0], shares)]).T
    return picture.contiguous()


def _resized(picture: Tensor, shape: list[int]) -> Tensor:
    return interpolate(picture[None, None], shape, mode="bilinear", antialias=True)[0, 0]
