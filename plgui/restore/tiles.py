"""Restoring any box of a photo: each part with its own kernel, and only denoised where no kernel should be used."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor

from plgui.photo.adjustments import UNADJUSTED, Adjustments
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.brush import protection
from plgui.restore.fallback import in_pieces
from plgui.restore.grid import TILE, cells, halves, joined
from plgui.restore.solution import Solution, solve
from plgui.runtime.arrays import Array
from plgui.runtime.parallel import MOST_WORKERS, as_finished, side_by_side, workers_for
from plgui.shake.model import STEADY, Shake

GPU_FEEDERS = 3
"""Tiles under way at once on a GPU, so that it need not wait while the CPU cuts out one and develops another."""
RESIDUAL_BLUR = 1.2
"""Averages the residual's noise down, so that what the kernel fails to explain stands out."""


def restore(photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments = UNADJUSTED) -> Array:
    """The scene inside `box`, as (height, width, colours) sensor values."""
    return photo.unshaded(in_pieces(partial(_restored, photo, shake, adjustments), box, device), box)


def tiles(work: Callable[[Box], Array], boxes: Sequence[Box], device: torch.device) -> Iterator[tuple[Box, Array]]:
    """What `work` makes of each box, several at a time, in the order in which they finish."""
    for index, values in as_finished(work, boxes, MOST_WORKERS if device.type == "cpu" else GPU_FEEDERS):
        yield boxes[index], values


def at_once(work: Callable[[Box], Array], box: Box, device: torch.device) -> Array:
    """What `work` makes of one box, as soon as can be. Halves cost more halo, but keep two cores wholly busy."""
    if device.type == "cpu" and workers_for(2) == 2 and max(box[2:]) > TILE:
        return joined(box, side_by_side(work, halves(box)))
    return work(box)


def residual(
    photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments = UNADJUSTED
) -> Array:
    """(height, width, 1): y - k * x, smoothed, in standard deviations. With the right kernel it is featureless."""
    grey = in_pieces(partial(_deviations, photo, shake, adjustments), box, device)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), RESIDUAL_BLUR) * (2 * np.pi**0.5 * RESIDUAL_BLUR))[..., None]


@torch.inference_mode()
def _restored(photo: Photo, shake: Shake, adjustments: Adjustments, box: Box, device: torch.device) -> Array:
    balance = torch.tensor(photo.white_balance[: photo.colours], device=device)[:, None, None]

    def picture(solution: Solution) -> Tensor:
        scene = solution.cut(solution.scene)
        if adjustments.strength < 1:
            scene = torch.lerp(solution.cut(solution.reblurred), scene, adjustments.strength)
        if adjustments.grain:
            grain = (solution.residual() * balance).sum(0) / solution.cut(solution.observation.seen).sum(0)
            scene = scene + adjustments.grain * grain / balance
        return scene * solution.unit

    def guarded(solution: Solution) -> Tensor:
        """With one more plane, for the share that is to be denoised instead. An exact kernel is wholly trusted."""
        # The guard knows only the default solver's mistakes.
        watched = solution.doubt and adjustments.solver == "default"
        scene, share = picture(solution), solution.unexplained() if watched else None
        trust = min(1, 2 - adjustments.strength)
        return torch.cat([scene, torch.zeros_like(scene[:1]) if share is None else trust * share])

    planes = _blended(photo, shake, box, device, adjustments, guarded)
    scene, share = np.ascontiguousarray(planes[..., :-1]), planes[..., -1:]
    if shake.kernel.size > 1 and (painted := protection(adjustments.protected, box)) is not None:
        share = np.maximum(share, painted)
    for part, weights in _islands(share):
        place, within = part._replace(left=box.left + part.left, top=box.top + part.top), (part.rows, part.columns)
        scene[within] += weights * (_blended(photo, STEADY, place, device, adjustments, picture) - scene[within])
    return scene


@torch.inference_mode()
def _deviations(photo: Photo, shake: Shake, adjustments: Adjustments, box: Box, device: torch.device) -> Array:
    def deviations(solution: Solution) -> Tensor:
        photons = solution.unit * photo.noise.photons
        variance = photons * solution.cut(solution.reblurred).clamp(min=0) + photo.noise.read + 0.5
        samples = solution.cut(solution.observation.seen).sum(0, keepdim=True)
        return (photons * solution.residual() * variance.rsqrt()).sum(0, keepdim=True) * samples.rsqrt()

    return _blended(photo, shake, box, device, adjustments, deviations)


def _blended(
    photo: Photo,
    shake: Shake,
    box: Box,
    device: torch.device,
    adjustments: Adjustments,
    planes_of: Callable[[Solution], Tensor],
) -> Array:
    """(height, width, planes): what is made of each cell's solution, with the cells faded into each other."""
    whole = np.zeros(0, np.float32)
    for part, local, weights in cells(shake, box, photo.frame):
        values = cv2.merge(list(planes_of(solve(photo, local, part, device, adjustments)).cpu().numpy()))
        if weights is None:
            return np.atleast_3d(values)
        values, place = weights * np.atleast_3d(values), part.within(box)
        whole = whole if whole.size else np.zeros((box.height, box.width, values.shape[2]), np.float32)
        whole[place.rows, place.columns] += values
    return whole


def _islands(share: Array) -> Iterator[tuple[Box, Array]]:
    """Each connected part that is not 0, in a box that starts on a multiple of 8 as tiles do."""
    if share.any():
        _, labels, boxes, _ = cv2.connectedComponentsWithStats((share > 0).view(np.uint8))
        for label, (left, top, width, height, _) in enumerate(boxes.tolist()[1:], 1):
            part = Box(left // 8 * 8, top // 8 * 8, width + left % 8, height + top % 8)
            yield part, share[part.rows, part.columns] * (labels[part.rows, part.columns, None] == label)
