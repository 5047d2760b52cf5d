"""What the window remembers between runs: its layout, the recent photos and programs, and how to export."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget

from plgui.gui.state.presets import Preset
from plgui.runtime.files import data_folder

MOST_RECENT = 10


class Preferences:
    def __init__(self) -> None:
        self._settings = QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)

    @property
    def recent(self) -> list[Path]:
        return self._paths("recent")

    @recent.setter
    def recent(self, paths: list[Path]) -> None:
        self._keep_paths("recent", paths)

    @property
    def folder(self) -> Path:
        """Of the latest photo."""
        return next((path.parent for path in self.recent), Path.home())

    @property
    def programs(self) -> list[Path]:
        """That results have been opened in."""
        return self._paths("programs")

    @programs.setter
    def programs(self, paths: list[Path]) -> None:
        self._keep_paths("programs", paths)

    @property
    def presets(self) -> dict[str, Preset]:
        """The user's own."""
        names, texts = (self._texts(key) for key in ("preset_names", "presets"))
        return {name: preset for name, text in zip(names, texts, strict=False) if (preset := Preset.decoded(text))}

    @presets.setter
    def presets(self, presets: dict[str, Preset]) -> None:
        self._settings.setValue("preset_names", list(presets))
        self._settings.setValue("presets", [preset.encoded() for preset in presets.values()])

    @property
    def export(self) -> Preset:
        """The last export's settings. Only a preset that the user has saved can carry the location over."""
        last = Preset.decoded(self._settings.value("export")) or Preset()
        return last if last in self.presets.values() else last.for_another_photo()

    @export.setter
    def export(self, preset: Preset) -> None:
        self._settings.setValue("export", preset.encoded())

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

    def _texts(self, key: str) -> list[str]:
        return [str(text) for text in self._settings.value(key, [], list)]  # type: ignore[attr-defined]

    def _paths(self, key: str) -> list[Path]:
        return [*map(Path, self._texts(key))]

    def _keep_paths(self, key: str, paths: list[Path]) -> None:
        self._settings.setValue(key, [str(path) for path in dict.fromkeys(paths)][:MOST_RECENT])
