"""Structured Kernel Estimation as Sanghvi et al. published it (CVPR 2023, Algorithm 1). See docs/papers.md."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial

import cv2
import torch
from torch import Tensor
from torch.nn.functional import softshrink

from plgui.estimate.decision import shake_found
from plgui.estimate.level import ROOM_TO_GROW
from plgui.estimate.method import Method
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.region import resized
from plgui.estimate.reporting import reported
from plgui.papers.estimate.polyblur import polyblur_path
from plgui.papers.estimate.reblurring import Reblurring
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import ktn, trajectory
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.model import MAX_KERNEL_SIDE, MAX_REACH, Shake
from plgui.shake.renderer import kernel_size

SIDE = 256
"""Of the square that is searched, as in the paper's experiments on real photos."""
MOST_STEPS = 150
PATH_STEP, KERNEL_STEP = 1e5, 2.0
MU, MU_GROWTH, GAMMA = 2.0, 1.01, 1e-4
LEAST_MOVE, LEAST_CHANGE = 0.01, 1e-3
"""A stage ends early once its step moves no key point by this many pixels, or less than this share of the light."""

Objective = Callable[[Tensor], Tensor]


def published_search(
    photo: Photo,
    region: Box,
    device: torch.device,
    method: Method,
    solver: str,
    start: Shake | None = None,
    pinned: frozenset[int] = frozenset(),
) -> Iterator[Progress]:
    """Each step is one pass through the solver and back. The last holds the verdict."""
    scale, count = photo.grey_binning, method.key_points or trajectory.KEY_POINTS
    loss = Reblurring.of(photo, resized(photo, region, SIDE * scale), solver, device)
    if start is None or start.key_points is None:
        path = polyblur_path(loss.denoised[0, 0].cpu().numpy(), count)
    else:
        path = start.key_points / scale if pinned else trajectory.resampled(start.key_points / scale, count)
    yield Progress(Stage.INITIALIZE, 0, Shake.along(scale * path))

    # The KTN's kernels are 64 pixels wide. Only a user's start can be too long for them.
    size = min(max(ktn.SIZE + 1, kernel_size(path) + ROOM_TO_GROW), (MAX_KERNEL_SIDE // scale - 1) | 1)
    reach = min(ktn.REACH + (size - ktn.SIZE - 1) / 2, MAX_REACH / scale)
    exact = method.decoder == "exact" or size > ktn.SIZE + 1
    decoder = exact_kernels if exact else partial(ktn_kernels, count=count)
    points, halfway = torch.tensor(path, device=device), 0.5 if method.key_points else 0

    def along(points: Tensor) -> Shake:
        return Shake.along(scale * points.cpu().numpy())

    def tuned(kernel: Tensor) -> Shake:
        return replace(along(points), kernel=_enlarged(kernel.cpu().numpy(), scale))

    if method.key_points:
        steps = stage_one(lambda points: loss(decoder(points[None], size)[0]), points, reach, pinned)
        points = yield from reported(_shown(steps, along), Stage.SEARCH, (0, halfway), MOST_STEPS)
    steps = stage_two(loss, decoder(points[None], size)[0])
    shake = tuned((yield from reported(_shown(steps, tuned), Stage.FINE_TUNE, (halfway, 1), MOST_STEPS)))
    yield Progress(Stage.FINE_TUNE, 1, shake, shake_found(shake))


def stage_one(loss: Objective, points: Tensor, reach: float, pinned: frozenset[int]) -> Iterator[Tensor]:
    """z -= delta grad L(z), equation 3. A step that raises the loss is taken back, and delta is halved."""
    step, (value, gradient) = PATH_STEP, _with_gradient(loss, points)
    free = points.new_tensor([[index not in pinned] for index in range(len(points))])
    yield points
    for _ in range(MOST_STEPS):
        move = step * gradient * free
        if not move.abs().max() > LEAST_MOVE:
            return
        fits = trajectory.reach((points - move).cpu().numpy()) <= reach
        trial = _with_gradient(loss, points - move) if fits else (math.inf, gradient)
        if trial[0] < value:
            points, (value, gradient) = points - move, trial
        else:
            step /= 2
        yield points


def stage_two(loss: Objective, kernel: Tensor) -> Iterator[Tensor]:
    """Half-quadratic splitting of L(h) + gamma |h|_1, equations 6 and 7, with the same halving:

    h -= delta (grad L(h) + mu (h - v))     v = h, shrunk by gamma / mu     mu *= 1.01
    """
    step, mu, sparse, (value, gradient) = KERNEL_STEP, MU, kernel, _with_gradient(loss, kernel)
    yield kernel
    for _ in range(MOST_STEPS):
        moved = (kernel - step * (gradient + mu * (kernel - sparse))).clamp(min=0)
        moved = moved / moved.sum()
        if (moved - kernel).abs().sum() < LEAST_CHANGE:
            return
        if (trial := _with_gradient(loss, moved))[0] < value:
            kernel, (value, gradient) = moved, trial
        else:
            step /= 2
        sparse, mu = softshrink(kernel, GAMMA / mu), mu * MU_GROWTH
        yield kernel


def _with_gradient(loss: Objective, at: Tensor) -> tuple[float, Tensor]:
    with torch.enable_grad():
        at = at.detach().requires_grad_()
        value = loss(at)
        return value.item(), torch.autograd.grad(value, at)[0]


def _shown(steps: Iterator[Tensor], shake_of: Callable[[Tensor], Shake]) -> Generator[Shake, None, Tensor]:
    for step in steps:
        yield shake_of(step)
    return step


def _enlarged(kernel: Array, scale: int) -> Array:
    """In sensor pixels, and without the empty border that would only slow the restoring."""
    side = scale * (len(kernel) - 1) + 1
    spread = cv2.getRotationMatrix2D((0, 0), 0, scale)
    kernel = cv2.warpAffine(kernel, spread, (side, side))
    rows, columns = (kernel > 1e-7).nonzero()
    border = min(rows.min(), columns.min(), side - 1 - rows.max(), side - 1 - columns.max())
    kernel = kernel[border : side - border, border : side - border]
    return kernel / kernel.sum()
