"""Opening photos, stepping through their folder, and kernel files."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from plgui.gui import dialogs, theme
from plgui.gui.actions import Actions
from plgui.gui.preferences import Preferences
from plgui.gui.state.picking import Picking
from plgui.gui.state.session import Session
from plgui.photo.folders import SUFFIXES, name_order, photos_in
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import shipped

SAMPLE = shipped("resources", "sample.dng")


class FileCommands(QObject):
    at_the_end = Signal(str)

    def __init__(
        self, window: QWidget, session: Session, picking: Picking, actions: Actions, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._picking, self._preferences = window, session, picking, preferences
        self.recent_menu = QMenu("Open &recent", window, icon=theme.icon("history"))
        self._asked = SAMPLE
        self._fill_recent()
        actions.open.triggered.connect(self._choose_photo)
        actions.sample.triggered.connect(lambda: self.open(SAMPLE))
        actions.previous_photo.triggered.connect(lambda: self._step(-1))
        actions.next_photo.triggered.connect(lambda: self._step(1))
        actions.import_kernel.triggered.connect(self._import_kernel)
        actions.export_kernel.triggered.connect(self._export_kernel)
        session.photo_opened.connect(self._remember)

    def open(self, path: Path) -> None:
        """A photo, or the first one in a folder."""
        with suppress(PlguiError):
            path = next(iter(photos_in(path)), path)
        self._asked = path.absolute()
        if loss := self.at_stake(closing=False):
            dialogs.confirm(self._window, f"{loss} Open another photo?", "Open", partial(self._session.open, path))
        else:
            self._session.open(path)

    def at_stake(self, closing: bool) -> str | None:
        """What leaving this photo would lose. An export runs on while another photo is open."""
        if closing and self._session.exports.queue:
            return "An export has not finished."
        self._session.finish_gestures()
        self._session.autosave.wait()
        return "Your edits could not be saved." if self._session.autosave.unsaved else None

    def _step(self, direction: int) -> None:
        """From the file that was last asked for, so that one that cannot be read does not bar the way."""
        here = name_order(self._asked)
        try:
            photos = photos_in(self._asked.parent)[::direction]
        except PlguiError as error:
            self._session.failed.emit(str(error))
            return
        beyond = (path for path in photos if name_order(path) != here and (name_order(path) > here) == (direction > 0))
        if path := next(beyond, None):
            self.open(path)
        else:
            self.at_the_end.emit(f"This is the folder's {'last' if direction > 0 else 'first'} photo")

    def _choose_photo(self) -> None:
        dialogs.choose_source(self._window, "Open a photo", "Photos", SUFFIXES, self._preferences.folder, self.open)

    def _import_kernel(self) -> None:
        then = self._picking.import_kernel
        dialogs.choose_source(
            self._window, "Import a kernel", "Kernels", ("npy", "png"), self._preferences.folder, then
        )

    def _export_kernel(self) -> None:
        assert self._session.opened is not None
        kinds, then = {"NumPy array": (".npy",), "PNG": (".png",)}, self._picking.export_kernel
        suggestion = self._preferences.folder / f"{self._session.opened.path.stem}-kernel"
        dialogs.choose_target(self._window, "Export the kernel", kinds, suggestion, lambda path, *_: then(path))

    def _remember(self) -> None:
        assert self._session.opened is not None
        if self._session.opened.path != SAMPLE:
            self._preferences.recent = [self._session.opened.path.absolute(), *self._preferences.recent]
            self._fill_recent()

    def _clear_recent(self) -> None:
        self._preferences.recent = []
        self._fill_recent()

    def _fill_recent(self) -> None:
        theme.empty(self.recent_menu)
        for path in self._preferences.recent:
            text = theme.menu_text(f"{path.name} — {path.parent.name}")
            self.recent_menu.addAction(text).triggered.connect(lambda _=False, path=path: self.open(path))
        self.recent_menu.addSeparator()
        self.recent_menu.addAction("&Clear the list").triggered.connect(self._clear_recent)
        self.recent_menu.menuAction().setEnabled(bool(self._preferences.recent))
