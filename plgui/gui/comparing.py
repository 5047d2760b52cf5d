"""Two to four versions of the photo side by side. They pan and zoom together, and a click picks one."""

from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from plgui.estimate.progress import MOST_OTHERS
from plgui.gui import painting, theme
from plgui.gui.state.comparison import MOST, MOST_SNAPSHOTS, Comparison, Contender
from plgui.gui.state.session import Session
from plgui.gui.viewport import Viewport

SLACK, KEY_STEP = 5, 40
"""In the screen's pixels. A press that moves less than the first is a click."""


class Pane(QWidget):
    picked = Signal()

    def __init__(self, session: Session, comparison: Comparison, viewport: Viewport | None) -> None:
        """The first makes the viewport that all share."""
        super().__init__()
        self._session, self._comparison, self.viewport = session, comparison, viewport or Viewport(self)
        self._leads = viewport is None
        self.contender: Contender | None = None
        self._held: tuple[QPointF, QPointF] | None = None
        self._dragged = False
        self.setAccessibleName("No version")
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.viewport.changed.connect(lambda *_: self.update())
        for signal in (comparison.rendered, session.scores.changed):
            signal.connect(self.update)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._leads:
            self.viewport.resized()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.viewport.zoom_by(2 ** (event.angleDelta().y() / 360), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if heading := painting.ARROWS.get(event.key()):
            self.viewport.pan_to(self.viewport.centre + QPointF(*heading) * KEY_STEP / self.viewport.scale)
        elif event.key() in {Qt.Key.Key_Return, Qt.Key.Key_Enter}:
            self.picked.emit()
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held, self._dragged = (event.position(), self.viewport.centre), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            moved = event.position() - self._held[0]
            self._dragged |= moved.manhattanLength() >= SLACK
            self.viewport.pan_to(self._held[1] - moved * self._dragged / self.viewport.scale)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held = self._held, None
        if held and not self._dragged and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.contender is None:
            return
        frame, gain = self._comparison.frames.get(self.contender), self._session.scores.gain_of(self.contender.shake)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKDROP))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.viewport.zoom < 2)
            for each in filter(None, (self._session.preview.frames.get("backdrop"), frame)):
                painting.draw_frame(painter, self.viewport, each)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            text = self.contender.name + (f", {gain:+z.1f} dB" if gain else "") + ("" if frame else ": restoring…")
            wanted = self.underMouse() or self.hasFocus()
            painting.draw_tag(
                painter, painting.tag_box(self, text).translated(8, 8), text, theme.ACCENT if wanted else theme.TEXT
            )
            if wanted:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))


class Comparing(QWidget):
    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__()
        self._comparison, first = comparison, Pane(session, comparison, None)
        self.viewport = first.viewport
        self.panes = [first, *(Pane(session, comparison, self.viewport) for _ in range(MOST - 1))]
        self.choices = [QToolButton() for _ in range(MOST_SNAPSHOTS + MOST_OTHERS + 2)]
        self._grid, row, layout = QGridLayout(), QHBoxLayout(), QVBoxLayout(self)
        for number, button in enumerate(self.choices):
            button.setCheckable(True)
            button.setAccessibleName(f"Compare version {number + 1}")
            button.setMinimumWidth(24)
            button.clicked.connect(partial(self._toggle, number))
            row.addWidget(button)
        row.addStretch()
        row.setSpacing(4)
        row.setContentsMargins(6, 4, 10, 4)
        self._grid.setSpacing(2)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(row)
        layout.addLayout(self._grid, 1)
        for pane in self.panes:
            pane.picked.connect(lambda pane=pane: comparison.pick(pane.contender))
        self.viewport.changed.connect(comparison.look_at)
        comparison.changed.connect(self._arrange)

    def _toggle(self, number: int) -> None:
        self._comparison.toggle(self._comparison.offered[number])

    def _arrange(self) -> None:
        offered, chosen = self._comparison.offered, self._comparison.chosen
        for number, button in enumerate(self.choices):
            button.setVisible(number < len(offered))
        for button, contender in zip(self.choices, offered, strict=False):
            button.setText(contender.name)
            button.setChecked(contender in chosen)
        across = 2 if len(chosen) == MOST else max(len(chosen), 1)
        for number, pane in enumerate(self.panes):
            pane.contender = chosen[number] if number < len(chosen) else None
            self._grid.removeWidget(pane)
            self._grid.addWidget(pane, *divmod(number, across))
            pane.setVisible(pane.contender is not None)
            pane.setAccessibleName(pane.contender.name if pane.contender else "No version")
            pane.update()
