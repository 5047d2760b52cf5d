"""Small things that several widgets draw."""

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from plgui.gui import theme
from plgui.gui.state.rendering import Frame
from plgui.gui.viewport import Viewport

ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def draw_frame(painter: QPainter, viewport: Viewport, frame: Frame) -> None:
    place, ratio = viewport.to_widget(frame.order.area), painter.device().devicePixelRatioF()
    if frame.order.scale == viewport.zoom:  # It was made for these pixels, and needs no resampling.
        place = QRectF(QPointF((place.topLeft() * ratio).toPoint()) / ratio, QSizeF(frame.image.size()) / ratio)
    painter.drawImage(place, frame.image)


def tag_box(widget: QWidget, text: str) -> QRectF:
    return QRectF(0, 0, widget.fontMetrics().horizontalAdvance(text) + 16, widget.fontMetrics().height() + 6)


def draw_tag(painter: QPainter, box: QRectF, text: str, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(20, 20, 20, 210))
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def draw_split(painter: QPainter, widget: QWidget, divide: int) -> None:
    painter.setPen(QPen(QColor(theme.TEXT), 1.5))
    painter.drawLine(divide, 0, divide, widget.height())
    knob = QRect(divide - 14, widget.height() // 2 - 14, 28, 28)
    painter.setBrush(QColor(theme.PANEL))
    painter.drawEllipse(knob)
    theme.icon("arrow-left-right").paint(painter, knob.adjusted(5, 5, -5, -5))
    before, after = tag_box(widget, "Before"), tag_box(widget, "After")
    draw_tag(painter, before.translated(divide - 10 - before.width(), 10), "Before", theme.TEXT)
    draw_tag(painter, after.translated(divide + 10, 10), "After", theme.TEXT)


def draw_sight(painter: QPainter, centre: QPointF) -> None:
    """Marks the place that the keyboard picks."""
    painter.setPen(QPen(QColor(theme.ACCENT), 1.5))
    for x, y in ARROWS.values():
        painter.drawLine(centre + QPointF(x, y) * 6, centre + QPointF(x, y) * 14)
