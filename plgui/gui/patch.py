"""A developed piece of the picture, ready to be drawn at any zoom."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

SMALLEST_LEVEL = 24


@dataclass(frozen=True, eq=False)
class Patch:
    box: Box
    """What it covers of the upright picture."""
    levels: list[Array]
    """Upright uint8 RGB pixels, then averages of them at half the size each time."""

    @classmethod
    def of(cls, photo: Photo, box: Box, pixels: Array) -> Self:
        """From uint8 pixels, at any resolution, that cover a box of the sensor."""
        levels = [np.ascontiguousarray(photo.orientation.image(pixels))]
        while min(levels[-1].shape[:2]) >= 2 * SMALLEST_LEVEL:
            levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return cls(photo.orientation.box(box, photo.frame), levels)

    def at_zoom(self, zoom: float) -> Array:
        """The smallest level that still has a pixel for each of the screen's."""
        enough = (level for level in reversed(self.levels) if level.shape[1] >= zoom * self.box.width - 0.5)
        return next(enough, self.levels[0])
