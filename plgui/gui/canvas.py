"""The picture: pan, zoom, the before and after split, and the region's box."""

import math
from enum import Enum, auto

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from plgui.gui import theme
from plgui.gui.patch import Patch
from plgui.photo.orientation import Box

MOST_ZOOM = 16.0
GRIP = 7
"""How near, in the screen's pixels, the pointer has to be to take hold of a line."""


class Grip(Enum):
    PICTURE = auto()
    SPLIT = auto()
    REGION = auto()


CURSORS = {
    Grip.PICTURE: Qt.CursorShape.OpenHandCursor,
    Grip.SPLIT: Qt.CursorShape.SplitHCursor,
    Grip.REGION: Qt.CursorShape.SizeAllCursor,
}


class Canvas(QWidget):
    """All boxes are in the upright picture's pixels. At zoom 1, each of those takes one physical pixel."""

    view_changed = Signal(object, float)
    region_moved = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.zoom, self.split, self.region = 1.0, 0.5, Box(0, 0, 0, 0)
        self._frame, self._centre, self._fitted = Box(0, 0, 1, 1), QPointF(), True
        self._original: list[Patch] = []
        self._result: list[Patch] = []
        self._comparing, self._region_shown = False, True
        self._held: tuple[Grip, QPointF, QPointF, Box] | None = None
        self.setMouseTracking(True)
        self.setMinimumSize(320, 240)
        self.setAccessibleName("Photo")

    def show_photo(self, frame: Box, region: Box) -> None:
        self._frame, self.region, self._held = frame, region, None
        self.fit()

    def show_patches(self, original: list[Patch], result: list[Patch]) -> None:
        self._original, self._result = original, result
        self.update()

    def set_comparing(self, comparing: bool) -> None:
        self._comparing = comparing
        self.update()

    def set_region_shown(self, shown: bool) -> None:
        self._region_shown = shown
        self.update()

    def fit(self) -> None:
        self._look(self._fitting_zoom(), self._centre, fitted=True)

    def actual_size(self) -> None:
        """From the fitted view, go to the region, which is where the sharpest detail is."""
        self._look(1.0, QPointF(self.region.middle.real, self.region.middle.imag) if self._fitted else self._centre)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        anchor = self._centre if about is None else self.to_picture(about)
        zoom = min(max(self.zoom * factor, min(self._fitting_zoom(), 1)), MOST_ZOOM)
        self._look(zoom, anchor + (self._centre - anchor) * (self.zoom / zoom))

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - self._origin()) / self._scale()

    def to_widget(self, box: Box) -> QRectF:
        corner = self._origin() + QPointF(box.left, box.top) * self._scale()
        return QRectF(corner.x(), corner.y(), box.width * self._scale(), box.height * self._scale())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._look(self._fitting_zoom() if self._fitted else self.zoom, self._centre, self._fitted)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(2 ** (event.angleDelta().y() / 360), event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._fitted:
            self._look(1.0 if self.zoom < 1 else 2 * self.zoom, self.to_picture(event.position()))
        else:
            self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        grip = self._grip_at(event.position()) if event.button() == Qt.MouseButton.LeftButton else Grip.PICTURE
        self._held = grip, event.position(), self._centre, self.region

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None:
            self.setCursor(CURSORS[self._grip_at(event.position())])
            return
        grip, start, centre, region = self._held
        moved = (event.position() - start) / self._scale()
        if grip is Grip.PICTURE:
            self._look(self.zoom, centre - moved, self._fitted)
        elif grip is Grip.SPLIT:
            self.split = min(max(event.position().x() / self.width(), 0.01), 0.99)
        else:
            left = min(max(region.left + round(moved.x()), 0), self._frame.width - region.width)
            top = min(max(region.top + round(moved.y()), 0), self._frame.height - region.height)
            self.region = region._replace(left=left, top=top)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held = self._held, None
        if held and held[3] != self.region:
            self.region_moved.emit(self.region)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKDROP))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < 2)
            self._draw_patches(painter, self._original)
            divide = round(self.split * self.width()) if self._comparing else 0
            painter.setClipRect(QRect(divide, 0, self.width(), self.height()))
            self._draw_patches(painter, self._result)
            painter.setClipping(False)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._region_shown and self._original:
                painter.setPen(QPen(QColor(theme.ACCENT), 1.5, Qt.PenStyle.DashLine))
                painter.drawRect(self.to_widget(self.region))
                self._draw_tag(painter, self._region_tag(), "Region", theme.ACCENT)
            if self._comparing:
                self._draw_split(painter, divide)

    def _draw_patches(self, painter: QPainter, patches: list[Patch]) -> None:
        ratio = self.devicePixelRatioF()
        for patch in patches:
            place = self.to_widget(patch.box)
            if place.intersects(QRectF(self.rect())):
                pixels = patch.at_zoom(self.zoom)
                image = QImage(
                    pixels.data, pixels.shape[1], len(pixels), pixels.strides[0], QImage.Format.Format_RGB888
                )
                # Neighbours round their shared side alike, so no hairline shows between them.
                corners = (
                    QPointF((corner * ratio).toPoint()) / ratio for corner in (place.topLeft(), place.bottomRight())
                )
                painter.drawImage(QRectF(*corners), image)

    def _draw_split(self, painter: QPainter, divide: int) -> None:
        painter.setPen(QPen(QColor(theme.TEXT), 1.5))
        painter.drawLine(divide, 0, divide, self.height())
        knob = QRect(divide - 14, self.height() // 2 - 14, 28, 28)
        painter.setBrush(QColor(theme.PANEL))
        painter.drawEllipse(knob)
        theme.icon("arrow-left-right").paint(painter, knob.adjusted(5, 5, -5, -5))
        before, after = self._tag_box("Before"), self._tag_box("After")
        self._draw_tag(painter, before.translated(divide - 10 - before.width(), 10), "Before", theme.TEXT)
        self._draw_tag(painter, after.translated(divide + 10, 10), "After", theme.TEXT)

    def _draw_tag(self, painter: QPainter, box: QRectF, text: str, colour: str) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(20, 20, 20, 200))
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(QColor(colour))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _tag_box(self, text: str) -> QRectF:
        return QRectF(0, 0, self.fontMetrics().horizontalAdvance(text) + 16, self.fontMetrics().height() + 6)

    def _region_tag(self) -> QRectF:
        return self._tag_box("Region").translated(self.to_widget(self.region).topLeft() + QPointF(4, 4))

    def _grip_at(self, point: QPointF) -> Grip:
        if self._comparing and abs(point.x() - self.split * self.width()) <= 2 * GRIP:
            return Grip.SPLIT
        box = self.to_widget(self.region)
        # Zoomed in, the box may fill the view, and its inside has to be left for panning.
        inside = not self._fitted and box.adjusted(GRIP, GRIP, -GRIP, -GRIP).contains(point)
        on_box = box.adjusted(-GRIP, -GRIP, GRIP, GRIP).contains(point) and not inside
        return Grip.REGION if self._region_shown and (on_box or self._region_tag().contains(point)) else Grip.PICTURE

    def _scale(self) -> float:
        return self.zoom / self.devicePixelRatioF()

    def _origin(self) -> QPointF:
        """Where the picture's corner lies: on a physical pixel, so that 100% is never resampled."""
        ratio = self.devicePixelRatioF()
        return QPointF(((QRectF(self.rect()).center() - self._centre * self._scale()) * ratio).toPoint()) / ratio

    def _fitting_zoom(self) -> float:
        room = min((self.width() - 16) / self._frame.width, (self.height() - 16) / self._frame.height)
        return min(room * self.devicePixelRatioF(), MOST_ZOOM)

    def _look(self, zoom: float, centre: QPointF, fitted: bool = False) -> None:
        self.zoom, self._fitted = zoom, fitted

        def kept_in_view(position: float, side: int, room: int) -> float:
            half = min(room / self._scale(), side) / 2
            return min(max(position, half), side - half)

        x, y = (
            kept_in_view(centre.x(), self._frame.width, self.width()),
            kept_in_view(centre.y(), self._frame.height, self.height()),
        )
        self._centre = QPointF(x, y)
        first, last = self.to_picture(QPointF()), self.to_picture(QPointF(self.width(), self.height()))
        left, top = math.floor(first.x()), math.floor(first.y())
        view = Box(left, top, math.ceil(last.x()) - left, math.ceil(last.y()) - top)
        self.view_changed.emit(view.overlap(self._frame), zoom)
        self.update()
