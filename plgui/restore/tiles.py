"""Restoring any box of a photo: each part with its own kernel, and only denoised where no kernel should be used."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from plgui.photo.adjustments import UNADJUSTED, Adjustments
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.brush import painted
from plgui.restore.fallback import in_pieces
from plgui.restore.finishing import Plan, deblurred, denoised
from plgui.restore.grid import FEATHER, TILE, cells, halves, joined, overlapping, snapped
from plgui.restore.guard import harmed
from plgui.restore.restraint import is_clean, restrained
from plgui.restore.solution import Layout, Problem, Solution, halo_for, solve
from plgui.runtime.arrays import Array
from plgui.runtime.parallel import MOST_WORKERS, as_finished, side_by_side, workers_for
from plgui.shake.model import Shake

GPU_FEEDERS = 3
"""Tiles under way at once on a GPU, so that it need not wait while the CPU cuts out one and develops another."""
RESIDUAL_BLUR = 1.2
"""Averages the residual's noise down, so that what the kernel fails to explain stands out."""


class Restored(NamedTuple):
    scene: Array
    """(height, width, colours) sensor values."""
    denoised: Array | None
    """(height, width, 1): the share of each pixel that the guard or the brush has kept from deblurring, if any."""


def restore(photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments = UNADJUSTED) -> Array:
    """The scene inside `box`, as (height, width, colours) sensor values."""
    return restored(photo, shake, box, device, adjustments).scene


def restored(
    photo: Photo,
    shake: Shake,
    box: Box,
    device: torch.device,
    adjustments: Adjustments = UNADJUSTED,
    halo: int | None = None,
    plan: Plan | None = None,
) -> Restored:
    plan = plan or Plan.of(photo, shake, adjustments)
    scene, share = in_pieces(partial(_restored, photo, shake, adjustments, halo, plan), box, device, _joined)
    return Restored(photo.unshaded(scene, box), share)


def restored_tile(photo: Photo, shake: Shake, tile: Box, device: torch.device, adjustments: Adjustments) -> Restored:
    """For the tile's `overlapping` box. The overlap fades out, so it can be part of the halo and cost nothing."""
    halo = halo_for(shake) - FEATHER if tile != photo.frame and shake.angles is None else None
    return restored(photo, shake, overlapping(tile, photo.frame), device, adjustments, halo)


def tiles[Made](work: Callable[[Box], Made], boxes: Sequence[Box], device: torch.device) -> Iterator[tuple[Box, Made]]:
    """What `work` makes of each box, several at a time, in the order in which they finish."""
    for index, made in as_finished(work, boxes, MOST_WORKERS if device.type == "cpu" else GPU_FEEDERS):
        yield boxes[index], made


def at_once(work: Callable[[Box], Restored], box: Box, device: torch.device) -> Restored:
    """What `work` makes of one box, as soon as can be. Halves cost more halo, but keep two cores wholly busy."""
    if device.type == "cpu" and workers_for(2) == 2 and max(box[2:]) > TILE:
        return _joined(box, side_by_side(work, halves(box)))
    return work(box)


def residual(
    photo: Photo, shake: Shake, box: Box, device: torch.device, adjustments: Adjustments = UNADJUSTED
) -> Array:
    """(height, width, 1): y - k * x, smoothed, in standard deviations. With the right kernel it is featureless."""
    grey = in_pieces(partial(_deviations, photo, shake, adjustments), box, device, joined)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), RESIDUAL_BLUR) * (2 * np.pi**0.5 * RESIDUAL_BLUR))[..., None]


@torch.inference_mode()
def _restored(
    photo: Photo, shake: Shake, adjustments: Adjustments, halo: int | None, plan: Plan, box: Box, device: torch.device
) -> Restored:
    balance = torch.tensor(photo.white_balance[: photo.colours], device=device)[:, None, None]

    def picture(solution: Solution) -> Array:
        scene = solution.cut(solution.scene)
        if adjustments.strength < 1:
            scene = torch.lerp(solution.cut(solution.reblurred), scene, adjustments.strength)
        if adjustments.grain:
            grain = (solution.residual() * balance).sum(0) / solution.cut(solution.problem.observation.seen).sum(0)
            scene = scene + adjustments.grain * grain / balance
        return _interleaved(scene * solution.problem.unit)

    def steady(place: Box, halo: int | None = None) -> Array:
        samples = photo.samples[place.rows, place.columns]
        bitmap = photo.tile is None and adjustments.solver == "default"
        if bitmap and is_clean(photo.noise, adjustments):
            return samples.copy()
        scene = picture(denoised(photo, place, device, adjustments, halo))
        return restrained(scene, samples, photo.clip, photo.noise, adjustments) if bitmap else scene

    if shake.kernel.size == 1:
        return Restored(steady(box, halo), None)
    # An exact kernel is wholly trusted, and the judge knows only the default solver's mistakes.
    watch = min(1, 2 - adjustments.strength) * (shake.uncertainty > 0 and adjustments.solver == "default")
    scene = share = None
    for part, local, weights in cells(shake, box, photo.frame):
        layout = Layout.around(part, photo.frame, local, halo, plan.binning)
        rough, solution = deblurred(Problem.of(photo, local, layout, device, adjustments), plan, adjustments.solver)
        scene = _added(scene, picture(solution), weights, part, box)
        if watch and (harm := harmed(photo, local, part, device, rough)) is not None:
            share = _added(share, watch * harm, weights, part, box)
    assert scene is not None
    share = painted(adjustments.protected, box, share)
    for part, weights in () if share is None else _islands(share):
        place, within = part._replace(left=box.left + part.left, top=box.top + part.top), (part.rows, part.columns)
        scene[within] += weights * (steady(place) - scene[within])
    return Restored(scene, share)


@torch.inference_mode()
def _deviations(photo: Photo, shake: Shake, adjustments: Adjustments, box: Box, device: torch.device) -> Array:
    whole = None
    for part, local, weights in cells(shake, box, photo.frame):
        solution = solve(photo, local, part, device, adjustments)
        photons = solution.problem.unit * photo.noise.photons
        variance = photons * solution.cut(solution.reblurred).clamp(min=0) + photo.noise.read + 0.5
        samples = solution.cut(solution.problem.observation.seen).sum(0, keepdim=True)
        deviations = (photons * solution.residual() * variance.rsqrt()).sum(0, keepdim=True) * samples.rsqrt()
        whole = _added(whole, _interleaved(deviations), weights, part, box)
    assert whole is not None
    return whole


def _interleaved(planes: Tensor) -> Array:
    return np.atleast_3d(cv2.merge(list(planes.cpu().numpy())))


def _added(whole: Array | None, values: Array, weights: Array | None, part: Box, box: Box) -> Array:
    """The box's values so far, with those of one more cell faded in."""
    if weights is None:
        return values
    whole = np.zeros((box.height, box.width, values.shape[2]), np.float32) if whole is None else whole
    whole[part.within(box).rows, part.within(box).columns] += weights * values
    return whole


def _joined(box: Box, parts: Sequence[Restored]) -> Restored:
    scene = joined(box, [part.scene for part in parts])
    if all(part.denoised is None for part in parts):
        return Restored(scene, None)
    return Restored(scene, joined(box, [0 * each[..., :1] if share is None else share for each, share in parts]))


def _islands(share: Array) -> Iterator[tuple[Box, Array]]:
    """Each connected part that is not 0, in a box that is aligned as tiles are."""
    if share.any():
        _, labels, boxes, _ = cv2.connectedComponentsWithStats((share > 0).view(np.uint8))
        for label, (left, top, width, height, _) in enumerate(boxes.tolist()[1:], 1):
            part = snapped(Box(left, top, width, height))
            yield part, share[part.rows, part.columns] * (labels[part.rows, part.columns, None] == label)
