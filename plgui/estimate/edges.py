"""Initialization from strong edges, after the L0 prior of Xu, Zheng and Jia (CVPR 2013).

From coarse to fine, it alternates between a cartoon x that minimises |k * x - y|² + price · (number of edges), and the
kernel that best turns the cartoon's edges into the picture's. It needs light, and is at its best on print and signs.
"""

import math

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft2, rfft2
from torch.nn.functional import interpolate, pad

from plgui.estimate.evidence import Evidence
from plgui.estimate.proposer import SIZE, blob, differences, recentred
from plgui.restore.observation import bridged
from plgui.runtime.arrays import Array
from plgui.shake.convolution import around_origin, fast_size, laplacian, power, transfer

LEVELS, ROUNDS = 6, 6
ZOOM = math.sqrt(2)
FIRST_PRICE, LAST_PRICE = 0.015, 0.002
"""Of an edge, for a picture whose standard deviation is a quarter. Fainter edges are let in as the kernel improves."""
RIDGE, SMOOTHNESS = 0.5, 2.0
FAINT, SPECK = 0.06, 0.1
"""Pixels under this share of the brightest, and islands under this share of the heaviest, are noise."""


def edge_kernel(evidence: Evidence) -> Array:
    """A (SIZE, SIZE) kernel for grey evidence."""
    picture = evidence.counts / (4 * evidence.counts.std() + 1e-9)
    prices = np.geomspace(FIRST_PRICE, LAST_PRICE, LEVELS * ROUNDS).reshape(LEVELS, ROUNDS)
    kernel = recentred(blob(picture.device), zoom=0.2)
    for level, level_prices in zip(reversed(range(LEVELS)), prices.tolist(), strict=True):
        height, width = (max(8, round(side / ZOOM**level)) for side in picture.shape[-2:])
        small, trusted = interpolate(
            torch.cat([picture, evidence.trusted]), (height, width), mode="bilinear", antialias=True
        ).split(1)
        size = 2 * round(SIZE / 2 / ZOOM**level)
        canvas, border = (
            (fast_size(height + size), fast_size(width + size)),
            max(1, min(size // 6, height // 4, width // 4)),
        )
        inside = (trusted > 0.99)[..., border:-border, border:-border]
        inside = pad(inside, (border, canvas[1] - width + border, border, canvas[0] - height + border))
        blurred, roughness = bridged(small, canvas), laplacian(canvas, picture.device)
        seen = rfft2(differences(blurred))
        for price in level_prices:
            edges = rfft2(_cartoon_edges(blurred, transfer(kernel, canvas), roughness, price) * inside)
            energy = power(edges).sum(1)
            ridge = RIDGE * energy.mean() * (1 + SMOOTHNESS * roughness) + 1e-12
            solved = around_origin(irfft2((edges.conj() * seen).sum(1) / (energy + ridge), s=canvas), size)
            kernel = pad(_without_noise(solved), ((SIZE - size) // 2,) * 4)
        kernel = recentred(kernel, zoom=ZOOM if level else 1)
    return kernel[0].cpu().numpy()


def _cartoon_edges(blurred: Tensor, blur: Tensor, roughness: Tensor, price: float) -> Tensor:
    """The cartoon's differences, (1, 2, H, W), by half-quadratic splitting."""
    matched, gain, cartoon = blur.conj() * rfft2(blurred), power(blur), blurred
    for coupling in (2 * price * 4.0**step for step in range(8)):
        edges = differences(cartoon)
        edges = edges * (edges.square().sum(1, keepdim=True) > price / coupling)
        adjoint = edges[:, :1].roll(1, -2) + edges[:, 1:].roll(1, -1) - edges.sum(1, keepdim=True)
        spectrum = (matched + coupling * rfft2(adjoint)) * (gain + coupling * roughness).reciprocal()
        cartoon = irfft2(spectrum, s=blurred.shape[-2:])
    return edges


def _without_noise(solved: Tensor) -> Tensor:
    kernel = (solved[0] - FAINT * solved.max()).clamp(min=0).cpu().numpy()
    if not kernel.any():
        kernel[len(kernel) // 2, len(kernel) // 2] = 1
    islands = cv2.connectedComponents((kernel > 0).astype(np.uint8))[1]
    weights = np.bincount(islands.ravel(), kernel.ravel())
    kernel *= (weights >= SPECK * weights.max())[islands]
    return torch.tensor(kernel / kernel.sum(), device=solved.device)[None]
