"""The parts of the picture that the user has painted, to be only denoised or to be deblurred after all."""

from collections.abc import Sequence

import cv2
import numpy as np

from plgui.photo.adjustments import Stroke
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

SOFTNESS = 4
"""Of the brush's edge, in pixels."""
FRACTION_BITS = 3


def painted(strokes: Sequence[Stroke], box: Box, denoised: Array | None) -> Array | None:
    """The (height, width, 1) share of the box that is only `denoised`, after the user's strokes. None is all 0."""
    window = box.grown(3 * SOFTNESS)
    near = [stroke for stroke in strokes if touches(stroke, box)]
    if not near:
        return denoised
    cover = np.zeros((window.height, window.width, 2), np.uint8)
    for points, radius, erases, deblurs in near:
        line = ((np.array([points[0], *points]) - window[:2]) * 2**FRACTION_BITS).round().astype(np.int32)
        paint = [0, 0] if erases else [0, 255] if deblurs else [255, 0]
        cv2.polylines(cover, [line], False, paint, max(1, round(2 * radius)), shift=FRACTION_BITS)
    inner = box.within(window)
    shares = cv2.GaussianBlur(cover, (0, 0), SOFTNESS)[inner.rows, inner.columns] / np.float32(255)
    return shares[..., :1] if denoised is None else np.maximum(shares[..., :1], denoised * (1 - shares[..., 1:]))


def touches(stroke: Stroke, box: Box) -> bool:
    """Whether it may change the box."""
    points, reach = np.array(stroke.points), stroke.radius + 3 * SOFTNESS + 1
    far_corner = box.columns.stop, box.rows.stop
    return bool((points.max(0) + reach > box[:2]).all() and (points.min(0) - reach < far_corner).all())


def reduced_strokes(strokes: Sequence[Stroke], box: Box, factor: int) -> tuple[Stroke, ...]:
    """As they lie on a miniature of the box."""
    return tuple(
        stroke._replace(
            points=tuple(((x - box.left) / factor, (y - box.top) / factor) for x, y in stroke.points),
            radius=stroke.radius / factor,
        )
        for stroke in strokes
    )
