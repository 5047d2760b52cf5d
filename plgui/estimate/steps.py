"""Steps downhill on a quadratic model of the loss: over the key points, or over the kernel's pixels."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from plgui.estimate.objective import QuadraticModel
from plgui.runtime.device import sent
from plgui.runtime.graphs import replayed
from plgui.shake.convolution import frequencies
from plgui.shake.decoders import Decoder
from plgui.shake.fourier import irfft2, rfft2

NUDGE = 0.1
"""Pixels by which each coordinate is moved to find how the kernel depends on it."""
BENDING = 0.1
"""The price of a squared second difference of the key points. It tames paths that the picture says little about."""
DAMPINGS = (0.3, 3.0, 30.0, 300.0)
LONGEST_MOVE = 1.5
NEWTON_ROUNDS = 2
ADMM_ROUNDS = 25


@torch.inference_mode()
def step_key_points(
    poses: Tensor,
    quadratic: QuadraticModel,
    decoder: Decoder,
    anchor: Tensor,
    proximal_weight: float,
    scale: float = 1,
    pinned: Collection[int] = (),
    views: Tensor | None = None,
) -> Tensor:
    """Damped Gauss-Newton steps for key points (count, 2), on the model plus a proximal term.

    That is proximal_weight · Σ (poses - anchor)².

    A larger `scale` loosens that term and the bending, for paths that many times longer than usual. The `pinned`
    points do not move. With `views`, (regions, size, 2), the poses are (count, size), the assessment is of several
    regions, and the path in each is poses @ view.
    """
    (count, width), size, device = poses.shape, quadratic.kernels.shape[-1], poses.device
    views = torch.eye(2, device=device)[None] if views is None else views
    identity, regions = torch.eye(width * count, device=device), len(views)
    bends = torch.kron(torch.eye(count, device=device).diff(2, dim=0), identity[:width, :width].contiguous()) / scale
    prior = BENDING * bends.T @ bends + proximal_weight / scale**2 * identity
    pull = proximal_weight / scale**2 * anchor.flatten()
    nudges = pad(NUDGE * torch.eye(2 * count, device=device), (0, 0, 1, 0)).view(-1, count, 2)
    chain = torch.stack([torch.kron(torch.eye(count, device=device), view.contiguous()) for view in views])
    dampings = sent(np.array(DAMPINGS, np.float32), device)[:, None, None] * identity
    free = sent(np.array([index // width not in pinned for index in range(width * count)], np.float32), device)

    # Shifting the kernel only shifts the scene. A model that is not blind to that buys a shift with a long tail.
    shifts = torch.stack(torch.gradient(quadratic.kernels, dim=(1, 2)), 1)
    resisted = _times_hessian(shifts, quadratic).flatten(2)
    undoing = _solved(shifts.flatten(2) @ resisted.mT + 1e-6 * identity[:2, :2], resisted)
    gradient = quadratic.gradient.flatten(1)[:, None]
    gradient = gradient - gradient @ shifts.flatten(2).mT @ undoing

    def times_hessian(changes: Tensor) -> Tensor:
        return _times_hessian(changes, quadratic).flatten(2) - changes.flatten(2) @ resisted.mT @ undoing

    def changes_to(paths: Tensor) -> Tensor:
        return decoder(paths.reshape(-1, count, 2), size).unflatten(0, (regions, -1)) - quadratic.kernels[:, None]

    point = poses.flatten()
    for _ in range(NEWTON_ROUNDS):
        changes = changes_to((point @ chain).view(regions, 1, count, 2) + nudges)
        jacobian = (changes[:, 1:] - changes[:, :1]) / NUDGE
        downhill = (
            (chain @ (jacobian.flatten(2) @ (gradient - times_hessian(changes[:, :1])).mT)).sum((0, 2))
            + pull
            - prior @ point
        )
        hessian = (
            ((chain @ (jacobian.flatten(2) @ times_hessian(jacobian).mT) @ chain.mT).sum(0) + prior)
            * free
            * free[:, None]
        )
        moves = _solved(hessian + dampings, (downhill * free).expand(len(DAMPINGS), -1))
        moves = moves * (LONGEST_MOVE / moves.abs().amax(1, keepdim=True)).clamp(max=1)
        trials = point + pad(moves, (0, 0, 1, 0))
        changes = changes_to(trials @ chain)
        fits = (changes.flatten(2) * (times_hessian(changes) - 2 * gradient)).sum((0, 2))
        point = trials.index_select(0, (fits + ((trials @ prior - 2 * pull) * trials).sum(1)).argmin())[0]
    return point.view(count, width)


@torch.inference_mode()
def step_pixels(quadratic: QuadraticModel, anchor: Tensor, stiffness: Tensor) -> Tensor:
    """The kernels, non-negative and summing to 1, that minimise the model plus Σ stiffness · (k - anchor)², by ADMM."""
    return _admm(quadratic.kernels, quadratic.gradient, quadratic.hessian, anchor, stiffness)


@replayed
def _admm(current: Tensor, gradient: Tensor, hessian: Tensor, anchor: Tensor, stiffness: Tensor) -> Tensor:
    size, grid = current.shape[-1], hessian.shape[1]
    # The splitting converges fastest at the Hessian of the middle frequencies.
    middle = ((torch.hypot(*frequencies((grid, grid), anchor.device)) - 0.075).abs() < 0.025).float()
    coupling = (hessian * middle).sum((1, 2), keepdim=True) / middle.sum()
    start, gradient = pad(current, (0, grid - size, 0, grid - size)), rfft2(gradient, s=(grid, grid))
    kernels, dual, firmness = start.clone(), torch.zeros_like(start), coupling + stiffness
    for _ in range(ADMM_ROUNDS):
        change = (gradient + coupling * rfft2(kernels - dual - start)) / (hessian + coupling)
        free = start + irfft2(change, s=(grid, grid))
        wanted = (coupling * (free + dual)[:, :size, :size] + stiffness * anchor) / firmness
        kernels[:, :size, :size] = _onto_simplex(wanted, firmness)
        dual += free - kernels
    return kernels[:, :size, :size]


def _solved(matrix: Tensor, right: Tensor) -> Tensor:
    """Unlike `linalg.solve`, it does not wait for the device to say whether it worked."""
    return torch.linalg.solve_ex(matrix, right).result


def _times_hessian(changes: Tensor, quadratic: QuadraticModel) -> Tensor:
    """The Hessian applied to changes (batch, any, size, size)."""
    size, grid = changes.shape[-1], (quadratic.hessian.shape[1],) * 2
    return irfft2(rfft2(changes, s=grid) * quadratic.hessian[:, None], s=grid)[..., :size, :size]


def _onto_simplex(wanted: Tensor, firmness: Tensor) -> Tensor:
    """The kernels, non-negative and summing to 1, that minimise Σ firmness · (k - wanted)²."""
    order = (wanted * firmness).flatten(1).argsort(descending=True)
    values, give = (tensor.flatten(1).gather(1, order).cumsum(1) for tensor in (wanted, 1 / firmness))
    return (wanted - ((values - 1) / give).amax(1)[:, None, None] / firmness).clamp(min=0)
