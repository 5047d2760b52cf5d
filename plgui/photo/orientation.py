"""Between the sensor's pixels, which the engine uses, and the upright picture, which people see."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from plgui.runtime.arrays import Array

FLIP_FROM_EXIF = {1: 0, 2: 1, 3: 3, 4: 2, 5: 4, 6: 6, 7: 7, 8: 5}


class Box(NamedTuple):
    """A rectangle of whole pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def rows(self) -> slice:
        return slice(self.top, self.top + self.height)

    @property
    def columns(self) -> slice:
        return slice(self.left, self.left + self.width)

    @property
    def middle(self) -> complex:
        return complex(self.left + self.width / 2, self.top + self.height / 2)

    def grown(self, margin: int) -> Box:
        return Box(self.left - margin, self.top - margin, self.width + 2 * margin, self.height + 2 * margin)

    def overlap(self, other: Box) -> Box:
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.columns.stop, other.columns.stop), min(self.rows.stop, other.rows.stop)
        return Box(left, top, max(right - left, 0), max(bottom - top, 0))

    def within(self, outer: Box) -> Box:
        """The same pixels, counted from the corner of `outer`."""
        return self._replace(left=self.left - outer.left, top=self.top - outer.top)


@dataclass(frozen=True)
class Orientation:
    """To stand a picture upright: flip its rows, flip its columns, then transpose, each if set."""

    flip_rows: bool = False
    flip_columns: bool = False
    transpose: bool = False

    @classmethod
    def from_libraw(cls, flip: int) -> Self:
        return cls(bool(flip & 2), bool(flip & 1), bool(flip & 4))

    @classmethod
    def from_exif(cls, tag: int) -> Self:
        return cls.from_libraw(FLIP_FROM_EXIF.get(tag, 0))

    @property
    def inverse(self) -> Orientation:
        """The way back, from upright to the sensor."""
        return Orientation(self.flip_columns, self.flip_rows, True) if self.transpose else self

    def image(self, image: Array) -> Array:
        """A turned view of a picture or an odd-sized kernel, whose first two axes are rows and columns."""
        image = image[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]
        return image.swapaxes(0, 1) if self.transpose else image

    def offsets(self, points: Array) -> Array:
        """Turned (x, y) displacements, such as key points."""
        points = points * np.array([-1 if self.flip_columns else 1, -1 if self.flip_rows else 1], np.float32)
        return np.ascontiguousarray(points[..., ::-1]) if self.transpose else points

    def angles(self, angles: Array) -> Array:
        """Turned clockwise angles. A mirror reverses them."""
        return -angles if self.flip_rows ^ self.flip_columns ^ self.transpose else angles

    def places(self, points: Array, frame: Box) -> Array:
        """Where the (x, y) pixels of `frame` lie once it is turned."""
        before, after = (np.subtract(box[2:], 1) / 2 for box in (frame, self.box(frame, frame)))
        return np.asarray(self.offsets(points - before) + after)

    def box(self, box: Box, frame: Box) -> Box:
        """Where a box within `frame` lies once the frame is turned."""
        left = frame.width - box.columns.stop if self.flip_columns else box.left
        top = frame.height - box.rows.stop if self.flip_rows else box.top
        return Box(top, left, box.height, box.width) if self.transpose else Box(left, top, box.width, box.height)
