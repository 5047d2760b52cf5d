"""The tasks that make the picture on screen, from the roughest to the export's own tiles."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtGui import QImage
lazy import torch

from plgui.develop.development import Development
from plgui.gui.images import WIDE, for_screen
from plgui.gui.state.mipmap import Mipmap, assembled
from plgui.job import Job
from plgui.photo.adjustments import SLIDERS, Adjustments
from plgui.photo.colour import SRGB
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.grid import overlapping
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake
from plgui.shake.renderer import reduced_kernel
lazy from plgui.restore.draft import Drafter
lazy from plgui.restore.fallback import or_on_the_cpu
lazy from plgui.runtime.device import choose_device

PROOF_PIXELS = 1_400_000
NOISE_LEFT = 0.06
"""How much of the noise's variance a draft allows for in a picture that has been denoised."""
BLENDED = "grain", "noise_reduction"
"""Sliders that a Wiener filter cannot show. A draft blends the picture before the drag with a proof at the end."""
RESIDUAL_CONTRAST = 24
"""Grey levels for each standard deviation."""
TINT, TINT_OPACITY = np.array([90, 160, 255], np.float32), 0.45


class View(Enum):
    RESULT = "Result"
    ORIGINAL = "Original"
    SPLIT = "Split"
    DENOISED = "Denoised only"
    RESIDUAL = "Misfit"


@dataclass(frozen=True, eq=False)
class Recipe:
    """What the solver is to make."""

    shake: Shake
    adjustments: Adjustments
    residual: bool = False

    def job(self, photo: Photo, device: str) -> Job:
        return Job.with_shake(photo, self.shake, device, self.adjustments)

    def same_as(self, other: Recipe) -> bool:
        """A path that was only moved or pinned keeps its kernel, and so its picture."""
        same_shake = self.shake.kernel is other.shake.kernel and self.shake.uncertainty == other.shake.uncertainty
        return same_shake and self.adjustments == other.adjustments


class Drag(NamedTuple):
    """Of a slider, with its value and the picture from before."""

    slider: str
    start: float
    mipmaps: tuple[Mipmap, ...]


class Order(NamedTuple):
    """For a Frame. Equal orders give equal frames."""

    mipmaps: tuple[Mipmap, ...]
    area: Box
    scale: float
    development: Development | None
    """None for the residual, which is no picture of light."""
    tinted: bool = False
    """Whether to show the parts that are only denoised."""
    lens: Photo | None = None
    """Whose distortion is to be corrected, if it has any. The area is of the corrected picture, and no mipmap is."""
    screen: bytes | None = None
    """The profile that Qt expects the window's pixels in, unless that is sRGB."""


class Frame(NamedTuple):
    order: Order
    pixels: Array
    """(height, width, 3) uint8, covering the order's area."""
    image: QImage
    """The same, in the format that Qt draws without converting."""


def frames(orders: Mapping[str, Order]) -> Iterator[dict[str, Frame]]:
    made = {name: np.ascontiguousarray(_pixels(order)) for name, order in orders.items()}
    yield {name: Frame(orders[name], pixels, for_screen(pixels, orders[name].screen)) for name, pixels in made.items()}


def original_tiles(photo: Photo, boxes: Sequence[Box]) -> Iterator[tuple[Box, Mipmap]]:
    for box in boxes:
        yield box, Mipmap.of(photo, box, photo.unshaded(photo.interpolated(box), box))


def next_tiles(photo: Photo, recipe: Recipe, boxes: Sequence[Box], device: str) -> Iterator[tuple[Box, Mipmap]]:
    for tile, made in recipe.job(photo, device).restore_next(boxes, recipe.residual):
        yield tile, Mipmap.of_restored(photo, overlapping(tile, photo.frame), *made)


def proof_factor(photo: Photo, area: Box, zoom: float) -> int:
    """By which a proof of a view is reduced: to about the screen's pixels, in whole cells of the mosaic."""
    factor = max(1 / zoom - 0.5, math.sqrt(area.width * area.height / PROOF_PIXELS))
    return 1 if factor <= 1 or min(area[2:]) < 16 * factor else photo.cell * math.ceil(factor / photo.cell)


def proof(photo: Photo, recipe: Recipe, box: Box, factor: int, device: str) -> Iterator[tuple[Box, Mipmap]]:
    yield box, Mipmap.of_restored(photo, box, *recipe.job(photo, device).proof(box, factor, recipe.residual))


def draft(photo: Photo, recipe: Recipe, base: Order, denoised: bool, device: str) -> Iterator[Mipmap]:
    """`base` orders the unsharpened picture that is drafted from, and `denoised` says which kind it is."""
    middle = photo.orientation.inverse.box(base.area, photo.upright_frame).middle - photo.frame.middle
    kernel = reduced_kernel(photo.orientation.image(recipe.shake.at(middle).kernel), 1 / base.scale)

    def drafted(processor: torch.device) -> Iterator[Mipmap]:
        drafter = _drafter(photo, base, denoised, processor)
        yield Mipmap(base.area, [drafter(kernel, recipe.adjustments.strength)])

    yield from or_on_the_cpu(drafted, choose_device(device))


def blend(photo: Photo, recipe: Recipe, drag: Drag, box: Box, factor: int, device: str) -> Iterator[Mipmap]:
    """The draft for one of the `BLENDED` sliders."""
    value, slider = getattr(recipe.adjustments, drag.slider), SLIDERS[drag.slider]
    end = slider.most if value > drag.start or drag.start == slider.least else slider.least
    adjustments = replace(recipe.adjustments, **{drag.slider: end})  # type: ignore[arg-type]
    before, after = _ends(photo, recipe.shake, adjustments, drag.mipmaps, box, factor, device)
    share = (value - drag.start) / (end - drag.start)
    blended = np.atleast_3d(cv2.addWeighted(before, 1 - share, after, share, 0))
    yield Mipmap(photo.orientation.box(box, photo.frame), [blended])


def forget_drafts() -> None:
    _drafter.cache_clear()
    _ends.cache_clear()


@lru_cache(2)
def _ends(
    photo: Photo,
    shake: Shake,
    adjustments: Adjustments,
    mipmaps: tuple[Mipmap, ...],
    box: Box,
    factor: int,
    device: str,
) -> tuple[Array, Array]:
    _, after = next(proof(photo, Recipe(shake, adjustments), box, factor, device))
    before = assembled(mipmaps, after.box, 1 / factor, photo.colours)
    return cv2.resize(before, after.levels[0].shape[1::-1]), after.levels[0]


@lru_cache(1)
def _drafter(photo: Photo, base: Order, denoised: bool, device: torch.device) -> Drafter:
    count = max(photo.mean_count, 0.05)
    noise = (count + photo.noise.read) / count**2 * base.scale**2 * photo.colours / photo.samples.shape[2]
    picture = assembled(base.mipmaps, base.area, base.scale, photo.colours)
    return Drafter(picture, noise * (NOISE_LEFT if denoised else 1), device)


def _assembled(order: Order, mipmaps: Sequence[Mipmap], planes: int) -> Array:
    photo = order.lens
    if photo is None or photo.warp is None:
        return assembled(mipmaps, order.area, order.scale, planes)
    turn, source = photo.orientation, photo.sensor_box(order.area)
    values = turn.inverse.image(assembled(mipmaps, turn.box(source, photo.frame), order.scale, planes))
    box = turn.inverse.box(order.area, photo.upright_frame)
    size = [max(1, round(side * order.scale)) for side in box[2:]]
    return np.ascontiguousarray(turn.image(photo.warp.applied(np.ascontiguousarray(values), source, box, size)))


def _pixels(order: Order) -> Array:
    if order.development:
        values = _assembled(order, order.mipmaps, order.development.photo.colours)
        pixels = order.development.display(values, np.uint8, WIDE if order.screen else SRGB)
        if not order.tinted:
            return pixels
        shares = _assembled(order, [mipmap.denoised for mipmap in order.mipmaps if mipmap.denoised], 1).clip(0, 1)
        return np.asarray(pixels + TINT_OPACITY * shares * (TINT - pixels), np.uint8)
    deviations = _assembled(order, order.mipmaps, 1)
    return cv2.cvtColor((128 + RESIDUAL_CONTRAST * deviations).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
