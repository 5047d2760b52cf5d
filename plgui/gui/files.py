"""The commands of the File menu, and their dialogs."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from plgui.gui import dialogs, theme
from plgui.gui.actions import Actions
from plgui.gui.memory import Memory
from plgui.gui.picking import Picking
from plgui.gui.session import Session
from plgui.gui.worker import Lane
from plgui.photo.reading import BITMAP_SUFFIXES, RAW_SUFFIXES
from plgui.runtime.files import shipped

SAMPLE = shipped("resources", "sample.dng")


class FileCommands(QObject):
    def __init__(self, window: QWidget, session: Session, picking: Picking, actions: Actions, memory: Memory) -> None:
        super().__init__(window)
        self._window, self._session, self._picking, self._memory = window, session, picking, memory
        self.recent_menu = QMenu("Open &recent", window, icon=theme.icon("history"))
        self._fill_recent()
        actions.open.triggered.connect(self._choose_photo)
        actions.sample.triggered.connect(lambda: self.open(SAMPLE))
        actions.export.triggered.connect(self._export)
        actions.import_kernel.triggered.connect(self._import_kernel)
        actions.export_kernel.triggered.connect(self._export_kernel)
        session.photo_opened.connect(self._remember)

    def open(self, path: Path) -> None:
        if loss := self.at_stake(closing=False):
            dialogs.confirm(self._window, f"{loss} Open another photo?", "Open", partial(self._session.open, path))
        else:
            self._session.open(path)

    def at_stake(self, closing: bool) -> str | None:
        """What leaving this photo would lose. An export runs on while another photo is open."""
        if closing and self._session.worker.busy(Lane.EXPORT):
            return "The export has not finished."
        self._session.finish_gestures()
        self._session.autosave.wait()
        return "Your edits could not be saved." if self._session.autosave.unsaved else None

    @property
    def _folder(self) -> Path:
        return next((path.parent for path in self._memory.recent), Path.home())

    def _suggestion(self, ending: str) -> Path:
        assert self._session.opened is not None
        return self._folder / f"{self._session.opened.path.stem}-{ending}"

    def _choose_photo(self) -> None:
        suffixes = *RAW_SUFFIXES, *BITMAP_SUFFIXES
        dialogs.choose_source(self._window, "Open a photo", "Photos", suffixes, self._folder, self.open)

    def _import_kernel(self) -> None:
        then = self._picking.import_kernel
        dialogs.choose_source(self._window, "Import a kernel", "Kernels", ("npy", "png"), self._folder, then)

    def _export(self) -> None:
        kinds = {".png": "PNG pictures"}
        dialogs.choose_target(
            self._window, "Export as 16-bit PNG", kinds, self._suggestion("sharp"), self._session.export
        )

    def _export_kernel(self) -> None:
        kinds, then = {".npy": "NumPy arrays", ".png": "PNG pictures"}, self._picking.export_kernel
        dialogs.choose_target(self._window, "Export the kernel", kinds, self._suggestion("kernel"), then)

    def _remember(self) -> None:
        assert self._session.opened is not None
        if self._session.opened.path != SAMPLE:
            self._memory.recent = [self._session.opened.path.absolute(), *self._memory.recent]
            self._fill_recent()

    def _clear_recent(self) -> None:
        self._memory.recent = []
        self._fill_recent()

    def _fill_recent(self) -> None:
        for action in self.recent_menu.actions():
            self.recent_menu.removeAction(action)
            action.deleteLater()
        for path in self._memory.recent:
            # In a menu, & marks a key and a tab starts the shortcut's column.
            text = f"{path.name} — {path.parent.name}".replace("&", "&&").replace("\t", " ")
            self.recent_menu.addAction(text).triggered.connect(lambda _=False, path=path: self.open(path))
        self.recent_menu.addSeparator()
        self.recent_menu.addAction("&Clear the list").triggered.connect(self._clear_recent)
        self.recent_menu.menuAction().setEnabled(bool(self._memory.recent))
