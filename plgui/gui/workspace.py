"""What lies beside the side panel: the photo or a comparison over the filmstrip, or else the grid."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from plgui.gui.actions import Actions
from plgui.gui.browser import Browser
from plgui.gui.canvas import Canvas
from plgui.gui.comparing import Comparing
from plgui.gui.state.comparison import Comparison
from plgui.gui.viewport import Viewport

ZOOM_STEP = 2**0.5


class Workspace(QWidget):
    zoomed = Signal()
    remarked = Signal(str)

    def __init__(
        self, canvas: Canvas, comparing: Comparing, browser: Browser, comparison: Comparison, actions: Actions
    ) -> None:
        super().__init__()
        self._canvas, self._comparing, self._strip = canvas, comparing, browser.strip
        self._comparison, self._actions, self._pictures = comparison, actions, QStackedWidget()
        self._pictures.addWidget(canvas)
        self._pictures.addWidget(comparing)
        in_column(self, self._pictures, browser)
        commands = {
            actions.snapshot: lambda: self.remarked.emit(f"{comparison.take_snapshot()} is taken. C compares"),
            actions.compare: self._compare,
            actions.fit: lambda: self.viewport.fit(),
            actions.actual: lambda: self.viewport.actual_size(canvas.region),
            actions.closer: lambda: self.viewport.zoom_by(ZOOM_STEP),
            actions.farther: lambda: self.viewport.zoom_by(1 / ZOOM_STEP),
        }
        for action, command in commands.items():
            action.triggered.connect(lambda _=False, command=command: command())
        # No key may change a photo that is out of sight.
        for action in set(actions.all) - actions.on_shoot - actions.without_photo - {actions.copy, actions.export}:
            action.triggered.connect(self._leave_grid)
        for action in (*actions.tools, *actions.views.values(), actions.region):
            action.triggered.connect(comparison.end)
        for viewport in (canvas.viewport, comparing.viewport):
            viewport.changed.connect(lambda *_: self.zoomed.emit())
        actions.thumbnail_grid.toggled.connect(self._show_grid)
        browser.strip.chosen.connect(self._leave_grid)
        comparison.changed.connect(self._show_comparison)

    @property
    def viewport(self) -> Viewport:
        return self._comparing.viewport if self._comparison.chosen else self._canvas.viewport

    def back_to_photo(self) -> bool:
        """Says whether it was out of sight."""
        hidden = bool(self._comparison.chosen) or self._actions.thumbnail_grid.isChecked()
        self._leave_grid()
        self._comparison.end()
        return hidden

    def _compare(self) -> None:
        if self._comparison.chosen:
            self._comparison.end()
            return
        for tool in self._actions.tools:
            tool.setChecked(False)
        self._comparison.begin()
        self._comparing.viewport.follow(self._canvas.viewport, self._canvas.region)

    def _show_comparison(self) -> None:
        self._actions.compare.setChecked(comparing := bool(self._comparison.chosen))
        if comparing != self._pictures.currentIndex():
            self._pictures.setCurrentIndex(comparing)
            self.zoomed.emit()
            self.remarked.emit("Click the best one. Dragging and zooming move them all" if comparing else "")

    def _leave_grid(self) -> None:
        self._actions.thumbnail_grid.setChecked(False)

    def _show_grid(self, grid: bool) -> None:
        self._pictures.setVisible(not grid)
        self._strip.show_grid(grid)
        (self._strip if grid else self._canvas).setFocus()


def in_column(column: QWidget, *parts: QWidget) -> QWidget:
    """A stack of pages among them takes all the spare room."""
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for part in parts:
        layout.addWidget(part, isinstance(part, QStackedWidget))
    return column
