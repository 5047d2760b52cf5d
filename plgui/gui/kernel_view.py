"""The kernel, with its trajectory and the key points that the user drags."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from plgui.gui import theme
from plgui.runtime.arrays import Array
from plgui.shake import trajectory

HANDLE = 6.0
GRIP = 14.0
LEAST_SPAN = 20.0
"""The view never shows fewer of the photo's pixels than this, so that a short path has room to be pulled out."""
SCALE_BARS = (2, 5, 10, 20, 50, 100)


class KernelView(QWidget):
    dragged = Signal(object, bool)
    """With the key points, and whether the drag has finished."""

    def __init__(self) -> None:
        super().__init__()
        self.key_points = np.zeros((0, 2), np.float32)
        self.kernel = np.ones((1, 1), np.float32)
        self._in_use = False
        self._centre, self._span = np.zeros(2), LEAST_SPAN
        self._hovered: int | None = None
        self._held: tuple[int, Array] | None = None
        self._moved = False
        self.setMouseTracking(True)
        self.setMinimumSize(220, 180)
        self.setAccessibleName("Kernel and key points")

    def sizeHint(self) -> QSize:
        return QSize(340, 340)

    def show_shake(self, kernel: Array, key_points: Array, in_use: bool) -> None:
        """`in_use` is false for a path that is only there to be dragged."""
        self.kernel, self.key_points, self._in_use = kernel, key_points, in_use
        if self._held is None:
            self._frame_path()
        self.update()

    def let_go(self) -> None:
        self._held = None

    def to_widget(self, point: Array) -> QPointF:
        return QRectF(self.rect()).center() + QPointF(*((point - self._centre) * self._scale()).tolist())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._point_at(event.position())
        if index is not None and event.button() == Qt.MouseButton.LeftButton:
            self._held, self._moved = (index, self.key_points[index] - self._to_path(event.position())), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None:
            self._hovered = self._point_at(event.position())
            self.setCursor(Qt.CursorShape.ArrowCursor if self._hovered is None else Qt.CursorShape.PointingHandCursor)
            self.update()
            return
        (index, offset), points = self._held, self.key_points.copy()
        points[index] = self._to_path(event.position()) + offset
        self._moved = True
        self.dragged.emit(points, False)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held is not None and event.button() == Qt.MouseButton.LeftButton:
            self._held = None
            if self._moved:  # A mere click must not cost the search or its fine-tuning.
                self.dragged.emit(self.key_points, True)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if not len(self.key_points):
                return
            path = trajectory.curve(self.key_points)
            self._draw_kernel(painter, path.mean(0))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            colour = QColor(theme.ACCENT)
            painter.setPen(QPen(colour, 1.6, Qt.PenStyle.SolidLine if self._in_use else Qt.PenStyle.DashLine))
            painter.drawPolyline(QPolygonF([self.to_widget(point) for point in path]))
            active = self._held[0] if self._held else self._hovered
            for index, point in enumerate(self.key_points):
                painter.setPen(QPen(QColor(theme.BACKDROP if self._in_use else theme.ACCENT), 1.5))
                painter.setBrush(
                    QColor("white") if index == active else colour if self._in_use else QColor(theme.PANEL)
                )
                painter.drawEllipse(self.to_widget(point), HANDLE, HANDLE)
            self._draw_scale_bar(painter)

    def _draw_kernel(self, painter: QPainter, middle: Array) -> None:
        # The root lifts the faint parts of the path, where the camera moved fast.
        shades = np.ascontiguousarray(255 * (self.kernel.clip(0) / self.kernel.max()) ** 0.6, np.uint8)
        height, width = shades.shape
        half = np.array([width, height]) / 2
        image = QImage(shades.data, width, height, width, QImage.Format.Format_Grayscale8)
        painter.drawImage(QRectF(self.to_widget(middle - half), self.to_widget(middle + half)), image)

    def _draw_scale_bar(self, painter: QPainter) -> None:
        pixels = min(SCALE_BARS, key=lambda length: abs(length - self._span / 6))
        start = QPointF(12, self.height() - 12)
        painter.setPen(QPen(QColor(theme.MUTED), 1.5))
        painter.drawLine(start, start + QPointF(pixels * self._scale(), 0))
        painter.drawText(start - QPointF(0, 6), f"{pixels} px")

    def _frame_path(self) -> None:
        """Move the view only when the path has outgrown it or shrunk within it, so that it does not jitter."""
        path = trajectory.curve(self.key_points)
        span = max(1.5 * trajectory.extent(self.key_points), LEAST_SPAN)
        if np.abs(path - self._centre).max() > 0.44 * self._span or span < 0.75 * self._span:
            self._centre, self._span = (path.min(0) + path.max(0)) / 2, span

    def _scale(self) -> float:
        return min(self.width(), self.height()) / self._span

    def _to_path(self, position: QPointF) -> Array:
        offset = position - QRectF(self.rect()).center()
        return np.array([offset.x(), offset.y()]) / self._scale() + self._centre

    def _point_at(self, position: QPointF) -> int | None:
        distances = np.linalg.norm(self.key_points - self._to_path(position), axis=1) * self._scale()
        return int(distances.argmin()) if len(distances) and distances.min() <= GRIP else None
