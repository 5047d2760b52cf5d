"""Moving and resizing a region's box on the canvas."""

from PySide6.QtCore import QPointF, QRectF

from plgui.photo.orientation import Box

LEAST_SIDE = 96
Corner = tuple[bool, bool]
"""Whether it is on the right, and at the bottom."""


def corners_of(box: QRectF) -> dict[Corner, QPointF]:
    return {
        (right, bottom): box.topLeft() + QPointF(right * box.width(), bottom * box.height())
        for right in (False, True)
        for bottom in (False, True)
    }


def moved(region: Box, by: QPointF, frame: Box) -> Box:
    left = min(max(region.left + round(by.x()), 0), frame.width - region.width)
    return region._replace(left=left, top=min(max(region.top + round(by.y()), 0), frame.height - region.height))


def stretched(region: Box, corner: Corner, by: QPointF, frame: Box) -> Box:
    def along(span: slice, far: bool, shift: float, length: int) -> tuple[int, int]:
        least = min(LEAST_SIDE, span.stop - span.start)
        if far:
            return span.start, min(max(span.stop + round(shift), span.start + least), length)
        return max(min(span.start + round(shift), span.stop - least), 0), span.stop

    left, right = along(region.columns, corner[0], by.x(), frame.width)
    top, bottom = along(region.rows, corner[1], by.y(), frame.height)
    return Box(left, top, right - left, bottom - top)
