"""The picture, with the before and after split and the region's box on top."""

from enum import Enum, auto

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from plgui.gui import drawing, theme
from plgui.gui.rendering import Frame, View
from plgui.gui.viewport import Viewport
from plgui.photo.orientation import Box

GRIP = 7
"""How near, in the screen's pixels, the pointer has to be to take hold of a line."""
KEY_STEP = 40
CAPTIONS = {
    View.ORIGINAL: "Original",
    View.DENOISED: "Denoised only",
    View.RESIDUAL: "What the path fails to explain. Plain grain is good.",
}


class Grip(Enum):
    PICTURE = auto()
    SPLIT = auto()
    REGION = auto()
    PICK = auto()


CURSORS = {
    Grip.PICTURE: Qt.CursorShape.OpenHandCursor,
    Grip.SPLIT: Qt.CursorShape.SplitHCursor,
    Grip.REGION: Qt.CursorShape.SizeAllCursor,
    Grip.PICK: Qt.CursorShape.CrossCursor,
}


class Canvas(QWidget):
    region_moved = Signal(object)
    picked = Signal(int, int)
    """With a pixel of the upright picture."""

    def __init__(self) -> None:
        super().__init__()
        self.viewport, self.split, self.region = Viewport(self), 0.5, Box(0, 0, 0, 0)
        self.frames: dict[str, Frame] = {}
        self._view, self._region_shown, self._prompt = View.RESULT, True, ""
        self._held: tuple[Grip, QPointF, QPointF, Box] | None = None
        self.setMouseTracking(True)
        self.setMinimumSize(320, 240)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Photo")
        self.setAccessibleDescription("Arrow keys pan. With Shift they move the region, and with Alt the split.")

    def show_photo(self, frame: Box) -> None:
        self.viewport.frame, self._held = frame, None
        self.viewport.fit()

    def show_frames(self, frames: dict[str, Frame]) -> None:
        self.frames = frames
        self.update()

    def show_region(self, region: Box) -> None:
        if region != self.region and not (self._held and self._held[0] is Grip.REGION):
            self.region = region
            self.update()

    def show_overlays(self, view: View, region_shown: bool, prompt: str) -> None:
        """With a prompt, a click picks a place."""
        self._view, self._region_shown, self._prompt = view, region_shown, prompt
        self.setCursor(CURSORS[Grip.PICK if prompt else Grip.PICTURE])
        self.update()

    def actual_size(self) -> None:
        """From the fitted view, go to the region, which is where the sharpest detail is."""
        middle = QPointF(self.region.middle.real, self.region.middle.imag)
        self.viewport.look(1.0, middle if self.viewport.fitted else self.viewport.centre)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport.resized()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.viewport.zoom_by(2 ** (event.angleDelta().y() / 360), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (heading := drawing.ARROWS.get(event.key())) is not None:
            moved = QPointF(*heading) * KEY_STEP
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self.region_moved.emit(self._moved_region(self.region, moved / self.viewport.scale))
            elif event.modifiers() & Qt.KeyboardModifier.AltModifier:
                self._move_split(self.split * self.width() + moved.x())
            else:
                self.viewport.pan_to(self.viewport.centre + moved / self.viewport.scale)
        elif self._prompt and event.key() in {Qt.Key.Key_Return, Qt.Key.Key_Enter}:
            self._pick(QRectF(self.rect()).center())
        else:
            event.ignore()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        viewport = self.viewport
        if viewport.fitted:
            viewport.look(1.0 if viewport.zoom < 1 else 2 * viewport.zoom, viewport.to_picture(event.position()))
        else:
            viewport.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        grip = self._grip_at(event.position()) if event.button() == Qt.MouseButton.LeftButton else Grip.PICTURE
        self._held = grip, event.position(), self.viewport.centre, self.region

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None:
            self.setCursor(CURSORS[self._grip_at(event.position())])
            return
        grip, start, centre, region = self._held
        moved = (event.position() - start) / self.viewport.scale
        if grip is Grip.SPLIT:
            self._move_split(event.position().x())
        elif grip is Grip.REGION:
            self.region = self._moved_region(region, moved)
            self.update()
        else:
            self.viewport.pan_to(centre - moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held = self._held, None
        if held and held[0] is Grip.REGION and held[3] != self.region:
            self.region_moved.emit(self.region)
        elif held and held[0] is Grip.PICK and (event.position() - held[1]).manhattanLength() < GRIP:
            self._pick(event.position())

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
            if self._region_shown and shown and not self._prompt:
                painter.setPen(QPen(QColor(theme.ACCENT), 1.5, Qt.PenStyle.DashLine))
                painter.drawRect(self.viewport.to_widget(self.region))
                drawing.draw_tag(painter, self._region_tag(), "Region", theme.ACCENT)
            if self._view is View.SPLIT:
                drawing.draw_split(painter, self, divide)
            if caption := self._prompt or CAPTIONS.get(self._view):
                box = drawing.tag_box(self, caption)
                box.translate((self.width() - box.width()) / 2, self.height() - box.height() - 12)
                drawing.draw_tag(painter, box, caption, theme.ACCENT if self._prompt else theme.TEXT)
            if self._prompt and self.hasFocus():
                drawing.draw_sight(painter, QRectF(self.rect()).center())

    def _draw_frame(self, painter: QPainter, name: str) -> None:
        if frame := self.frames.get(name):
            place, ratio = self.viewport.to_widget(frame.order.area), self.devicePixelRatioF()
            if frame.order.scale == self.viewport.zoom:  # It was made for these pixels, and needs no resampling.
                place = QRectF(QPointF((place.topLeft() * ratio).toPoint()) / ratio, QSizeF(frame.image.size()) / ratio)
            painter.drawImage(place, frame.image)

    def _move_split(self, x: float) -> None:
        self.split = min(max(x / self.width(), 0.01), 0.99)
        self.update()

    def _moved_region(self, region: Box, moved: QPointF) -> Box:
        frame = self.viewport.frame
        left = min(max(region.left + round(moved.x()), 0), frame.width - region.width)
        return region._replace(left=left, top=min(max(region.top + round(moved.y()), 0), frame.height - region.height))

    def _pick(self, point: QPointF) -> None:
        place, frame = self.viewport.to_picture(point), self.viewport.frame
        if 0 <= place.x() < frame.width and 0 <= place.y() < frame.height:
            self.picked.emit(int(place.x()), int(place.y()))

    def _region_tag(self) -> QRectF:
        return drawing.tag_box(self, "Region").translated(
            self.viewport.to_widget(self.region).topLeft() + QPointF(4, 4)
        )

    def _grip_at(self, point: QPointF) -> Grip:
        if self._prompt:
            return Grip.PICK
        if self._view is View.SPLIT and abs(point.x() - self.split * self.width()) <= 2 * GRIP:
            return Grip.SPLIT
        box = self.viewport.to_widget(self.region)
        # Zoomed in, the box may fill the view, and its inside has to be left for panning.
        inside = not self.viewport.fitted and box.adjusted(GRIP, GRIP, -GRIP, -GRIP).contains(point)
        on_box = box.adjusted(-GRIP, -GRIP, GRIP, GRIP).contains(point) and not inside
        return Grip.REGION if self._region_shown and (on_box or self._region_tag().contains(point)) else Grip.PICTURE
