"""The parts of the picture that the user has protected from deblurring."""

from collections.abc import Sequence

import cv2
import numpy as np

from plgui.photo.adjustments import Stroke
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

SOFTNESS = 4
"""Of the brush's edge, in pixels."""
FRACTION_BITS = 3


def protection(strokes: Sequence[Stroke], box: Box) -> Array | None:
    """(height, width, 1), from 0 to 1; or None if no stroke comes near the box."""
    window = box.grown(3 * SOFTNESS)
    near = [stroke for stroke in strokes if touches(stroke, box)]
    if not near:
        return None
    cover = np.zeros((window.height, window.width), np.uint8)
    for points, radius, erases in near:
        line = ((np.array([points[0], *points]) - window[:2]) * 2**FRACTION_BITS).round().astype(np.int32)
        cv2.polylines(cover, [line], False, [255 * (not erases)], max(1, round(2 * radius)), shift=FRACTION_BITS)
    inner = box.within(window)
    return np.asarray(cv2.GaussianBlur(cover, (0, 0), SOFTNESS)[inner.rows, inner.columns, None] / np.float32(255))


def touches(stroke: Stroke, box: Box) -> bool:
    """Whether it may change the box's protection."""
    points, reach = np.array(stroke.points), stroke.radius + 3 * SOFTNESS + 1
    far_corner = box.columns.stop, box.rows.stop
    return bool((points.max(0) + reach > box[:2]).all() and (points.min(0) - reach < far_corner).all())


def reduced_strokes(strokes: Sequence[Stroke], box: Box, factor: int) -> tuple[Stroke, ...]:
    """As they lie on a miniature of the box."""
    return tuple(
        Stroke(tuple(((x - box.left) / factor, (y - box.top) / factor) for x, y in points), radius / factor, erases)
        for points, radius, erases in strokes
    )
