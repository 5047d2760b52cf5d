"""What the window remembers between runs: its layout, the recent photos, and the kind of export."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget

from plgui.runtime.files import data_folder

MOST_RECENT = 10


class Preferences:
    def __init__(self) -> None:
        self._settings = QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)

    @property
    def recent(self) -> list[Path]:
        names = self._settings.value("recent", [], list)
        return [Path(name) for name in names]  # type: ignore[attr-defined]

    @recent.setter
    def recent(self, paths: list[Path]) -> None:
        self._settings.setValue("recent", [str(path) for path in dict.fromkeys(paths)][:MOST_RECENT])

    @property
    def folder(self) -> Path:
        """Of the latest photo."""
        return next((path.parent for path in self.recent), Path.home())

    @property
    def export_kind(self) -> str:
        return str(self._settings.value("export_kind", ""))

    @export_kind.setter
    def export_kind(self, kind: str) -> None:
        self._settings.setValue("export_kind", kind)

    def restore_layout(self, window: QMainWindow, splitter: QSplitter, tabs: QTabWidget) -> None:
        for name, restore in (("geometry", window.restoreGeometry), ("splitter", splitter.restoreState)):
            if isinstance(state := self._settings.value(name), QByteArray):
                restore(state)
        tabs.setCurrentIndex(self._settings.value("tab", 0, int))  # type: ignore[arg-type]

    def save_layout(self, window: QMainWindow, splitter: QSplitter, tabs: QTabWidget) -> None:
        layout = {"geometry": window.saveGeometry(), "splitter": splitter.saveState(), "tab": tabs.currentIndex()}
        for name, value in layout.items():
            self._settings.setValue(name, value)
        self._settings.sync()
