"""Draws the kernel, with its trajectory and key points on top. `PathEditor` adds the gestures."""

import numpy as np
from pyqtgraph.functions import arrayToQPolygonF
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from plgui.gui import images, theme
from plgui.gui.state.loupe import Spot
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.handles import handles_of
from plgui.shake.model import MAX_KERNEL_SIDE

HANDLE, DETAIL = 6.0, 3.2
"""The radii of a handle and of any other key point."""
LEAST_SPAN = 20.0
"""The view never shrinks by itself below this many of the photo's pixels, so that a short path has room to grow."""
SCALE_BARS = (1, 2, 5, 10, 20, 50, 100)
BEADS = 48
"""Dots at equal steps of time, whose spacing shows the camera's speed."""
FRAME_MARGIN, TURN_STALK = 16, 16


class KernelView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.key_points, self.kernel = np.zeros((2, 2), np.float32), np.ones((1, 1), np.float32)
        self.pinned: frozenset[int] = frozenset()
        self.selected: int | None = None
        self.hovered: int | None = None
        self.stroke: list[Array] | None = None
        """The line being drawn by hand, in place of the path."""
        self.streak: QImage | None = None
        self._streak_middle = np.zeros(2)
        self.held_still, self.in_use = False, False
        self._centre, self._span, self._zoomed = np.zeros(2), LEAST_SPAN, False
        self.setMinimumSize(240, 170)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def sizeHint(self) -> QSize:
        return QSize(340, 340)

    def show_shake(self, kernel: Array, key_points: Array, pinned: frozenset[int], in_use: bool) -> None:
        """`in_use` is false for a path that is only there to be dragged."""
        self.kernel, self.key_points, self.pinned, self.in_use = kernel, key_points, pinned, in_use
        if self.selected is not None and self.selected >= len(key_points):
            self.selected = None
        if not self.held_still:
            self._frame_path()
        self.update()

    def show_streak(self, spot: Spot | None) -> None:
        """A piece of the photo to lay behind the path."""
        self.streak, self._zoomed = None if spot is None else images.image_of_kernel(spot.light), False
        if spot:
            self._centre, self._streak_middle, self._span = spot.origin, spot.origin, len(spot.light)
        self._frame_path()
        self.update()

    def to_widget(self, point: Array) -> QPointF:
        return QPointF(*self._places(point))

    def to_path(self, position: QPointF) -> Array:
        offset = position - QRectF(self.rect()).center()
        return np.array([offset.x(), offset.y()]) / self.scale + self._centre

    @property
    def scale(self) -> float:
        return min(self.width(), self.height()) / self._span

    def frame(self) -> QRectF:
        """Around the path. Its corners scale the whole."""
        path = trajectory.curve(self.key_points)
        box = QRectF(self.to_widget(path.min(0)), self.to_widget(path.max(0)))
        grown = box.adjusted(-FRAME_MARGIN, -FRAME_MARGIN, FRAME_MARGIN, FRAME_MARGIN)
        return grown.intersected(QRectF(self.rect()).adjusted(5, 5, -5 - TURN_STALK, -5))

    def corners(self) -> list[QPointF]:
        frame = self.frame()
        return [frame.topLeft(), frame.topRight(), frame.bottomRight(), frame.bottomLeft()]

    def turn_knob(self) -> QPointF:
        frame = self.frame()
        return QPointF(frame.right() + TURN_STALK - 3, frame.center().y())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._span = float(np.clip(self._span * 2 ** (-event.angleDelta().y() / 480), 6, MAX_KERNEL_SIDE))
        self._zoomed = True
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            path = trajectory.curve(self.key_points)
            if self.streak:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                self._draw_image(painter, self.streak, self._streak_middle)
            elif self.stroke is None and self.kernel.size > 1:
                self._draw_image(painter, images.image_of_kernel(self.kernel), path.mean(0))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.stroke is None:
                if self.underMouse() and not self.held_still:
                    self._draw_frame(painter)
                self._draw_path(painter, path)
            elif self.stroke:
                painter.setPen(QPen(QColor(theme.ACCENT), 2))
                painter.drawPolyline(self._polygon(np.array(self.stroke)))
            else:
                painter.setPen(QColor(theme.ACCENT))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Draw the camera's path in one stroke")
            self._draw_scale_bar(painter)
            if self.hasFocus():
                painter.setPen(QColor(theme.DISABLED))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))

    def _polygon(self, points: Array) -> QPolygonF:
        return arrayToQPolygonF(*self._places(points).T)

    def _places(self, points: Array) -> Array:
        return (points - self._centre) * self.scale + (self.width() / 2, self.height() / 2)

    def _draw_image(self, painter: QPainter, image: QImage, middle: Array) -> None:
        half = np.array([image.width(), image.height()]) / 2
        painter.drawImage(QRectF(self.to_widget(middle - half), self.to_widget(middle + half)), image)

    def _draw_path(self, painter: QPainter, path: Array) -> None:
        colour = QColor(theme.ACCENT)
        painter.setPen(QPen(colour, 1.0, Qt.PenStyle.SolidLine if self.in_use else Qt.PenStyle.DashLine))
        painter.drawPolyline(self._polygon(path))
        if self.in_use:
            painter.setPen(QPen(colour, 3.2, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawPoints(self._polygon(path[:: len(path) // BEADS]))
        handles, centres = handles_of(len(self.key_points)), self._polygon(self.key_points)
        for index in sorted(range(len(self.key_points)), key=handles.__contains__):
            centre, radius = centres.at(index), HANDLE if index in handles else DETAIL
            fill = theme.ACCENT if self.in_use else theme.PANEL
            painter.setPen(QPen(QColor(theme.BACKDROP if self.in_use else theme.ACCENT), 1.5))
            painter.setBrush(QColor(theme.BLUE if index in self.pinned else "white" if index == self.hovered else fill))
            if index in self.pinned:
                painter.drawRect(QRectF(centre.x() - HANDLE, centre.y() - HANDLE, 2 * HANDLE, 2 * HANDLE))
            else:
                painter.drawEllipse(centre, radius, radius)
            if index == self.selected:
                painter.setPen(QPen(QColor("white"), 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(centre, radius + 4, radius + 4)

    def _draw_frame(self, painter: QPainter) -> None:
        frame, knob = self.frame(), self.turn_knob()
        painter.setPen(QPen(QColor(theme.DISABLED), 1, Qt.PenStyle.DotLine))
        painter.drawRect(frame)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.MUTED))
        for corner in self.corners():
            painter.drawRect(QRectF(corner.x() - 3.5, corner.y() - 3.5, 7, 7))
        theme.icon("rotate-right", theme.MUTED).paint(painter, round(knob.x()) - 8, round(knob.y()) - 8, 16, 16)

    def _draw_scale_bar(self, painter: QPainter) -> None:
        pixels = min(SCALE_BARS, key=lambda length: abs(length - self._span / 6))
        start = QPointF(12, self.height() - 12)
        painter.setPen(QPen(QColor(theme.MUTED), 1.5))
        painter.drawLine(start, start + QPointF(pixels * self.scale, 0))
        painter.drawText(start - QPointF(0, 6), f"{pixels} px")

    def _frame_path(self) -> None:
        """Move the view only when the path has outgrown it or shrunk within it, so that it does not jitter."""
        path = trajectory.curve(self.key_points)
        span = max(1.5 * trajectory.extent(self.key_points), LEAST_SPAN, self.streak.width() if self.streak else 0)
        outgrown = np.abs(path - self._centre).max() > 0.46 * self._span
        if outgrown or (not self._zoomed and (span < 0.7 * self._span or (self.streak and span > 1.3 * self._span))):
            self._centre, self._span, self._zoomed = (path.min(0) + path.max(0)) / 2, span, False
