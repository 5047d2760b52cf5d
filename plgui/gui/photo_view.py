"""Draws the picture, with its split and its marks. `Canvas` adds the gestures."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from plgui.gui import overlays, painting, regions, theme
from plgui.gui.overlays import Marks
from plgui.gui.state.rendering import Frame, View
from plgui.gui.viewport import Viewport
from plgui.photo.adjustments import Stroke
from plgui.photo.orientation import Box

CAPTIONS = {
    View.ORIGINAL: "Original",
    View.DENOISED: "Denoised only",
    View.RESIDUAL: "What the path fails to explain. Plain grain is good.",
}


class PhotoView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.viewport, self.split, self.marks = Viewport(self), 0.5, Marks()
        self.frames: dict[str, Frame] = {}
        self._view, self._region_shown, self._grid, self._prompt = View.RESULT, False, False, ""
        self.drawing = False
        self._line: list[tuple[float, float]] = []
        """That the pen or the brush is drawing."""
        self._brush: Stroke | None = None
        self._pointer: QPointF | None = None
        self.setMinimumSize(320, 240)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    @property
    def region(self) -> Box:
        return self.marks.regions[0]

    def show_frames(self, frames: dict[str, Frame]) -> None:
        self.frames = frames
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport.resized()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKDROP))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.viewport.zoom < 2)
            shown, divide = self.frames.get("shown"), round(self.split * self.width())
            on_screen = self.viewport.to_widget(self.viewport.frame).intersected(QRectF(self.rect()))
            if not (shown and self.viewport.to_widget(shown.order.area).adjusted(-1, -1, 1, 1).contains(on_screen)):
                self._draw_frame(painter, "backdrop")
            self._draw_frame(painter, "shown")
            if self._view is View.SPLIT:
                painter.setClipRect(QRect(0, 0, divide, self.height()))
                self._draw_frame(painter, "original")
                painter.setClipping(False)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if shown:
                self._draw_marks(painter)
            if self._view is View.SPLIT:
                painting.draw_split(painter, self, divide)
            if caption := self._prompt or CAPTIONS.get(self._view):
                box = painting.tag_box(self, caption)
                box.translate((self.width() - box.width()) / 2, self.height() - box.height() - 12)
                painting.draw_tag(painter, box, caption, theme.ACCENT if self._prompt else theme.TEXT)
            if self._prompt and not self.drawing and self.hasFocus():
                painting.draw_sight(painter, QRectF(self.rect()).center())

    def _draw_marks(self, painter: QPainter) -> None:
        viewport, room = self.viewport, QRectF(self.rect())
        if self.marks.lamp and not self._brush:
            overlays.draw_lamp(painter, viewport, self.marks.lamp)
        if self.drawing and self._line:
            overlays.draw_line(painter, viewport, np.array(self._line))
        if self._brush:
            line = tuple(self._line)
            live = [self._brush._replace(points=line, radius=self._brush.radius / viewport.scale)] if line else []
            overlays.draw_strokes(painter, viewport, room, [*self.marks.strokes, *live])
            if self._pointer:
                painter.setPen(QColor(theme.TEXT))
                painter.drawEllipse(self._pointer, self._brush.radius, self._brush.radius)
        elif self._grid:
            overlays.draw_regions(painter, viewport, self.marks.regions[1:], theme.BLUE)
            overlays.draw_grid(painter, viewport, room, self.marks)
        if self._region_shown and not self._prompt:
            overlays.draw_regions(painter, viewport, [self.region], theme.ACCENT)
            for corner in regions.corners_of(viewport.to_widget(self.region)).values():
                painter.fillRect(QRectF(-3.5, -3.5, 7, 7).translated(corner), QColor(theme.ACCENT))
            painting.draw_tag(painter, self._region_tag(), "Region", theme.ACCENT)

    def _draw_frame(self, painter: QPainter, name: str) -> None:
        if frame := self.frames.get(name):
            painting.draw_frame(painter, self.viewport, frame)

    def _region_tag(self) -> QRectF:
        return painting.tag_box(self, "Region").translated(
            self.viewport.to_widget(self.region).topLeft() + QPointF(4, 4)
        )
