"""Pieces of the picture in linear light, and their assembly into what is on screen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

SMALLEST_LEVEL = 40
COARSE = 4


@dataclass(frozen=True, eq=False)
class Mipmap:
    box: Box
    """What it covers of the upright picture."""
    levels: list[Array]
    """Upright (height, width, planes) float32 values, then averages of them at half the size each time."""
    denoised: Mipmap | None = None
    """For what the solver made: a coarse map of the share that is only denoised."""

    @classmethod
    def of_restored(cls, photo: Photo, box: Box, scene: Array, denoised: Array | None) -> Self:
        size = max(1, scene.shape[1] // COARSE), max(1, len(scene) // COARSE)
        share = np.zeros(size[::-1]) if denoised is None else cv2.resize(denoised, size, interpolation=cv2.INTER_AREA)
        return replace(cls.of(photo, box, scene), denoised=cls.of(photo, box, np.atleast_3d(share)))

    @classmethod
    def of(cls, photo: Photo, box: Box, values: Array) -> Self:
        """From values, at any resolution, that cover a box of the sensor."""
        levels = [np.ascontiguousarray(photo.orientation.image(values), np.float32)]
        while min(levels[-1].shape[:2]) >= 2 * SMALLEST_LEVEL:
            levels.append(np.atleast_3d(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)))
        return cls(photo.orientation.box(box, photo.frame), levels)

    def at_scale(self, scale: float) -> Array:
        """The smallest level that still has `scale` pixels for each of the picture's."""
        enough = (level for level in reversed(self.levels) if level.shape[1] >= scale * self.box.width - 1)
        return next(enough, self.levels[0])


def assembled(mipmaps: Sequence[Mipmap], area: Box, scale: float, planes: int) -> Array:
    """The area at `scale`, which is at most 1, with later mipmaps over earlier ones. Reducing averages the light."""
    whole = Box(0, 0, max(1, round(area.width * scale)), max(1, round(area.height * scale)))
    picture, drawn = np.zeros((whole.height, whole.width, planes), np.float32), np.zeros(whole[:1:-1], bool)
    visible = []
    for mipmap in reversed(mipmaps):
        part = mipmap.box.overlap(area)
        place = _mapped(part, area, whole)
        if place.width * place.height and not drawn[place.rows, place.columns].all():
            drawn[place.rows, place.columns] = True
            visible.append((mipmap, part, place))
    for mipmap, part, place in reversed(visible):
        level = mipmap.at_scale(scale)
        cut = _mapped(part, mipmap.box, Box(0, 0, level.shape[1], len(level)))
        if cut.width * cut.height:
            way = cv2.INTER_AREA if cut.width > place.width else cv2.INTER_LINEAR
            resized = cv2.resize(level[cut.rows, cut.columns], place[2:], interpolation=way)
            picture[place.rows, place.columns] = np.atleast_3d(resized)
    return picture


def _mapped(part: Box, source: Box, target: Box) -> Box:
    """Where a part of `source` lies once that is stretched over `target`. Neighbours round their shared side alike."""
    across, down, part = target.width / source.width, target.height / source.height, part.within(source)
    left, top = round(part.left * across), round(part.top * down)
    return Box(left, top, round(part.columns.stop * across) - left, round(part.rows.stop * down) - top)
