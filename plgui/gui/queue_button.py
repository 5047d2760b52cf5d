"""The status bar's count of exports, with a menu that lists them and cancels any."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton

from plgui.gui import theme
from plgui.gui.state.exports import Exports, Queued

MOST_LISTED = 12


class QueueButton(QToolButton):
    def __init__(self, exports: Exports) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._exports = exports
        self._listed: list[Queued] = []
        self.setIcon(theme.icon("export-variant"))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setToolTip("Exports run in turn while you work. Click to cancel one")
        self.setAccessibleName("Queue of exports")
        self.setMenu(QMenu(self))
        exports.changed.connect(self.show_queue)

    def show_queue(self) -> None:
        queue, menu = self._exports.queue, self.menu()
        self.setVisible(bool(queue))
        self.setText(f"{self._exports.share:.0%}" + (f", {len(queue) - 1} waiting" if len(queue) > 1 else ""))
        if queue != self._listed:
            self._listed = list(queue)
            theme.empty(menu)
            for export in queue[:MOST_LISTED]:
                action = menu.addAction(theme.icon("close"), f"Cancel {theme.menu_text(export.target.path.name)}")
                action.triggered.connect(lambda _=False, export=export: self._exports.cancel(export))
            if len(queue) > 1:
                menu.addAction(f"Cancel &all {len(queue)}").triggered.connect(lambda: self._exports.cancel(*queue))
