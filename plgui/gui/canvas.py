"""The gestures on the picture."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from plgui.gui import painting, regions
from plgui.gui.overlays import Marks
from plgui.gui.photo_view import PhotoView
from plgui.gui.state.rendering import View
from plgui.photo.adjustments import Stroke
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake.handles import moved

GRIP = 7
"""How near, in the screen's pixels, the pointer has to be to take hold of a line."""
KEY_STEP = 40


class Grip(Enum):
    PICTURE = auto()
    SPLIT = auto()
    REGION = auto()
    CORNER = auto()
    KEY_POINT = auto()
    PICK = auto()
    PEN = auto()
    BRUSH = auto()


class Hold(NamedTuple):
    """A drag, and how things stood when it began."""

    grip: Grip
    start: QPointF
    centre: QPointF
    marks: Marks
    which: int
    """Of the regions, or of the key points."""
    corner: regions.Corner | None


CURSORS = {
    Grip.PICTURE: Qt.CursorShape.OpenHandCursor,
    Grip.SPLIT: Qt.CursorShape.SplitHCursor,
    Grip.REGION: Qt.CursorShape.SizeAllCursor,
    Grip.CORNER: Qt.CursorShape.SizeFDiagCursor,
    Grip.KEY_POINT: Qt.CursorShape.PointingHandCursor,
    Grip.PEN: Qt.CursorShape.CrossCursor,
    Grip.PICK: Qt.CursorShape.CrossCursor,
    Grip.BRUSH: Qt.CursorShape.CrossCursor,
}


class Canvas(PhotoView):
    region_moved = Signal(object)
    roll_regions_moved = Signal(object)
    picked = Signal(int, int)
    """With a pixel of the upright picture."""
    painted = Signal(object, float)
    """With a line's points and the brush's radius, in those pixels."""
    drawn = Signal(object)
    """With a line's points."""
    key_points_moved = Signal(object, bool)
    """With the lamp's key points, and whether the drag has finished."""

    def __init__(self) -> None:
        super().__init__()
        self._held: Hold | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Photo")
        self.setAccessibleDescription("Arrow keys pan. With Shift they move the region, and with Alt the split.")

    def show_photo(self, frame: Box) -> None:
        self.viewport.frame, self._held, self._line = frame, None, []
        self.viewport.fit()

    def let_go(self) -> None:
        if self._held and self._held.grip is Grip.KEY_POINT:
            self._held = None

    def show_marks(self, marks: Marks) -> None:
        dragging = self._held and self._held.grip in {Grip.REGION, Grip.CORNER}
        self.marks = replace(marks, regions=self.marks.regions) if dragging else marks
        self.update()

    def show_overlays(self, view: View, region_shown: bool, grid: bool, prompt: str, brush: Stroke | None) -> None:
        """With a prompt, a click picks a place; or it paints, with a brush whose radius is in the screen's pixels."""
        self._view, self._region_shown, self._grid, self._prompt, self._brush = view, region_shown, grid, prompt, brush
        self.setCursor(CURSORS[Grip.PICK if prompt else Grip.PICTURE])
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.viewport.zoom_by(2 ** (event.angleDelta().y() / 360), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (heading := painting.ARROWS.get(event.key())) is not None:
            moved = QPointF(*heading) * KEY_STEP
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self.region_moved.emit(regions.moved(self.region, moved / self.viewport.scale, self.viewport.frame))
            elif event.modifiers() & Qt.KeyboardModifier.AltModifier:
                self._move_split(self.split * self.width() + moved.x())
            else:
                self.viewport.pan_to(self.viewport.centre + moved / self.viewport.scale)
        elif self._brush and event.key() in {Qt.Key.Key_Return, Qt.Key.Key_Enter}:
            self._paint([self._pixel_at(QRectF(self.rect()).center())])
        elif self._prompt and not self.drawing and event.key() in {Qt.Key.Key_Return, Qt.Key.Key_Enter}:
            self._pick(QRectF(self.rect()).center())
        else:
            event.ignore()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        viewport = self.viewport
        if self._brush or self._prompt:
            self.mousePressEvent(event)
        elif viewport.fitted:
            viewport.look(1.0 if viewport.zoom < 1 else 2 * viewport.zoom, viewport.to_picture(event.position()))
        else:
            viewport.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._held and self._held.grip in {Grip.BRUSH, Grip.PEN, Grip.KEY_POINT}:
            return
        point = event.position()
        grip = self._grip_at(point) if event.button() == Qt.MouseButton.LeftButton else Grip.PICTURE
        which = self._key_point_at(point) if grip is Grip.KEY_POINT else grip is Grip.REGION and self._region_at(point)
        self._held = Hold(grip, point, self.viewport.centre, self.marks, which or 0, self._corner_at(point))
        if grip in {Grip.BRUSH, Grip.PEN}:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._brush or self.drawing:
            self.update()
        if self._held is None:
            self.setCursor(CURSORS[self._grip_at(event.position())])
            return
        grip, start, centre, marks, which, corner = self._held
        moved = (event.position() - start) / self.viewport.scale
        if grip is Grip.SPLIT:
            self._move_split(event.position().x())
        elif grip in {Grip.REGION, Grip.CORNER}:
            boxes, frame = list(marks.regions), self.viewport.frame
            boxes[which] = (
                regions.stretched(boxes[0], corner, moved, frame)
                if corner
                else regions.moved(boxes[which], moved, frame)
            )
            self.marks = replace(self.marks, regions=tuple(boxes))
            self.update()
        elif grip is Grip.KEY_POINT:
            self.key_points_moved.emit(self._dragged_points(self._held, event.position()), False)
        elif grip in {Grip.BRUSH, Grip.PEN}:
            self._line.append(self._pixel_at(event.position()))
        else:
            self.viewport.pan_to(centre - moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held, (region, *others) = self._held, None, self.marks.regions
        line, self._line = self._line, []
        if held is None or (held.grip in {Grip.REGION, Grip.CORNER} and held.marks.regions == self.marks.regions):
            return
        if held.grip is Grip.REGION and held.which:
            self.roll_regions_moved.emit(others)
        elif held.grip in {Grip.REGION, Grip.CORNER}:
            self.region_moved.emit(region)
        elif held.grip is Grip.KEY_POINT:
            self.key_points_moved.emit(self._dragged_points(held, event.position()), True)
        elif held.grip is Grip.PEN and np.ptp(line, axis=0).max() * self.viewport.scale > GRIP:
            self.drawn.emit(np.array(line))
        elif held.grip is Grip.BRUSH:
            self._paint(line)
        elif held.grip is Grip.PICK and (event.position() - held.start).manhattanLength() < GRIP:
            self._pick(event.position())

    def _move_split(self, x: float) -> None:
        self.split = min(max(x / self.width(), 0.01), 0.99)
        self.update()

    def _dragged_points(self, held: Hold, point: QPointF) -> Array:
        assert held.marks.lamp is not None
        lamp, by = held.marks.lamp, np.array(((point - held.start) / self.viewport.scale).toTuple())
        return moved(lamp.key_points, held.which, by, lamp.pinned)

    def _pixel_at(self, point: QPointF) -> tuple[float, float]:
        place = self.viewport.to_picture(point)
        return place.x() - 0.5, place.y() - 0.5

    def _paint(self, line: list[tuple[float, float]]) -> None:
        if self._brush:
            radius = self._brush.radius / self.viewport.scale
            self.painted.emit(cv2.approxPolyDP(np.array(line, np.float32), radius / 30, False)[:, 0], radius)

    def _pick(self, point: QPointF) -> None:
        place, frame = self.viewport.to_picture(point), self.viewport.frame
        if 0 <= place.x() < frame.width and 0 <= place.y() < frame.height:
            self.picked.emit(int(place.x()), int(place.y()))

    def _grip_at(self, point: QPointF) -> Grip:
        if self._prompt:
            return Grip.BRUSH if self._brush else Grip.PEN if self.drawing else Grip.PICK
        if self._key_point_at(point) is not None:
            return Grip.KEY_POINT
        if self._corner_at(point):
            return Grip.CORNER
        if self._view is View.SPLIT and abs(point.x() - self.split * self.width()) <= 2 * GRIP:
            return Grip.SPLIT
        return Grip.PICTURE if self._region_at(point) is None else Grip.REGION

    def _key_point_at(self, point: QPointF) -> int | None:
        handles = self.marks.lamp.handles(self.viewport) if self.marks.lamp else {}
        gaps = {index: (handle - point).manhattanLength() for index, handle in handles.items()}
        return min((index for index in gaps if gaps[index] <= 2 * GRIP), key=gaps.__getitem__, default=None)

    def _corner_at(self, point: QPointF) -> regions.Corner | None:
        corners = regions.corners_of(self.viewport.to_widget(self.region)) if self._region_shown else {}
        return next((which for which, at in corners.items() if (at - point).manhattanLength() <= 1.5 * GRIP), None)

    def _region_at(self, point: QPointF) -> int | None:
        """Borders go before insides. Zoomed in, a box may fill the view, and its inside has to be left for panning."""
        boxes = dict(list(enumerate(map(self.viewport.to_widget, self.marks.regions)))[not self._region_shown :])
        if 0 in boxes and self._region_tag().contains(point):
            return 0
        near = [
            index for index, box in reversed(boxes.items()) if box.adjusted(-GRIP, -GRIP, GRIP, GRIP).contains(point)
        ]
        borders = [index for index in near if not boxes[index].adjusted(GRIP, GRIP, -GRIP, -GRIP).contains(point)]
        return next(iter(borders + near * self.viewport.fitted), None)
