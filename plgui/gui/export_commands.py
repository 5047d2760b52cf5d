"""The Export command: its options, and its dialog."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from plgui.export.options import COLOUR_SPACES, Options
from plgui.gui import dialogs, theme
from plgui.gui.preferences import Preferences
from plgui.gui.state.session import Session

KINDS = {
    "PNG, 16-bit": (".png",),
    "PNG, 8-bit": (".png",),
    "TIFF, 16-bit": (".tif", ".tiff"),
    "JPEG": (".jpg", ".jpeg"),
    "Linear DNG, to develop elsewhere": (".dng",),
}


class ExportCommands(QObject):
    """The options last as long as the window, so that a location is never given away by an old choice."""

    def __init__(self, window: QWidget, session: Session, export: QAction, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._session, self._preferences = window, session, preferences
        self._folders: dict[Path, Path] = {}
        self.menu, self._spaces = QMenu("Export o&ptions", window, icon=theme.icon("cog-outline")), QActionGroup(self)
        self.location = QAction("Include the &location", self, checkable=True)
        for name, label in COLOUR_SPACES.items():
            QAction(label, self._spaces, checkable=True, checked=name == "auto").setData(name)
        self.menu.addAction(self.location)
        self.menu.addSeparator()
        self.menu.addActions(self._spaces.actions())
        export.triggered.connect(self._choose)

    def _choose(self) -> None:
        def export(path: Path, kind: str, replacing: bool) -> None:
            self._preferences.export_kind, self._folders[source.parent] = kind, path.parent
            self._session.export(path, replace(options, bits=8 if kind == "PNG, 8-bit" else 16), replacing)

        assert self._session.opened is not None
        source, queued = self._session.opened.path, [each.target.path for each in self._session.exports.queue]
        options = Options(colour_space=self._spaces.checkedAction().data(), location=self.location.isChecked())
        suggestion = self._folders.get(source.parent, self._preferences.folder) / f"{source.stem}-sharp"
        dialogs.choose_target(self._window, "Export", KINDS, suggestion, export, self._preferences.export_kind, queued)
