"""The camera's angle through the exposure, as a curve with a handle for each key point."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from plgui.gui import theme
from plgui.gui.painting import ARROWS
from plgui.runtime.arrays import Array
from plgui.shake import trajectory

MARGIN, HANDLE, GRIP = 14, 5.0, 14
NUDGES = 40
"""Presses of an arrow key from the middle of the plot to its top."""


class AngleEditor(QWidget):
    edited = Signal(object, bool)
    """With the angles, and whether the gesture has finished."""

    def __init__(self) -> None:
        super().__init__()
        self.angles, self.selected = np.zeros(2, np.float32), 0
        self._top, self._held, self._changed = 1.0, False, False
        self.setFixedHeight(130)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Camera's angle")
        self.setAccessibleDescription("Left and Right select a key point. Up and Down turn it.")
        self.setToolTip("The camera's clockwise angle at each key point. Drag one up or down")

    def show_angles(self, angles: Array, least_top: float) -> None:
        self.angles, self.selected = angles, min(self.selected, len(angles) - 1)
        if not self._held:
            self._top = max(1.4 * float(np.abs(angles).max()), least_top)
        self.update()

    def let_go(self) -> None:
        self._held = self._changed = False

    def place(self, time: float, angle: float) -> QPointF:
        return QPointF(MARGIN + time * (self.width() - 2 * MARGIN), self.height() / 2 * (1 - angle / self._top))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = [(handle - event.position()).manhattanLength() for handle in self._handles()]
        if event.button() == Qt.MouseButton.LeftButton and min(distances) <= GRIP:
            self.selected, self._held = int(np.argmin(distances)), True
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            self._turn_to(self._top * float(np.clip(1 - 2 * event.position().y() / self.height(), -1, 1)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._finish()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROWS:
            event.ignore()
            return
        across, down = ARROWS[event.key()]
        self.selected = (self.selected + across) % len(self.angles)
        if down:
            self._turn_to(float(self.angles[self.selected]) - down * self._top / NUDGES)
        self.update()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS and not event.isAutoRepeat():
            self._finish()
        else:
            event.ignore()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._finish()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKDROP))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.LINE))
            painter.drawLine(self.place(0, 0), self.place(1, 0))
            painter.setPen(QColor(theme.MUTED))
            inside = QRectF(self.rect()).adjusted(6, 3, -6, -3)
            painter.drawText(inside, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter, f"{self._top:+.2f}°")
            painter.drawText(inside, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, "time →")
            curve = trajectory.curve(self.angles).tolist()
            painter.setPen(QPen(QColor(theme.ACCENT), 1.5))
            painter.drawPolyline(QPolygonF([self.place(i / (len(curve) - 1), angle) for i, angle in enumerate(curve)]))
            for index, handle in enumerate(self._handles()):
                painter.setBrush(QColor("white" if index == self.selected and self.hasFocus() else theme.ACCENT))
                painter.drawEllipse(handle, HANDLE, HANDLE)

    def _handles(self) -> list[QPointF]:
        return [self.place(index / (len(self.angles) - 1), angle) for index, angle in enumerate(self.angles.tolist())]

    def _turn_to(self, angle: float) -> None:
        angles, self._changed = self.angles.copy(), True
        angles[self.selected] = angle
        self.edited.emit(angles, False)

    def _finish(self) -> None:
        changed = self._changed
        self.let_go()
        if changed:
            self.edited.emit(self.angles, True)
        self.update()
