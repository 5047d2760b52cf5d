"""Opening photos, stepping through the shoot, and kernel files."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from plgui.gui import dialogs, theme
from plgui.gui.actions import Actions
from plgui.gui.preferences import Preferences
from plgui.gui.state.analyst import Analyst
from plgui.gui.state.pasting import Pasting
from plgui.gui.state.picking import Picking
from plgui.gui.state.session import Session
from plgui.gui.state.shoot import Shoot
from plgui.photo.folders import SUFFIXES
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import check_target, shipped
from plgui.shake import kernel_files

SAMPLE = shipped("resources", "sample.dng")


class FileCommands(QObject):
    at_the_end = Signal(str)

    def __init__(
        self,
        window: QWidget,
        session: Session,
        shoot: Shoot,
        analyst: Analyst,
        pasting: Pasting,
        picking: Picking,
        actions: Actions,
        preferences: Preferences,
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._shoot, self._analyst = window, session, shoot, analyst
        self._pasting, self._picking, self._preferences = pasting, picking, preferences
        self.recent_menu, self._heading = QMenu("Open &recent", window, icon=theme.icon("history")), 1
        self._fill_recent()
        actions.open.triggered.connect(self._choose_photos)
        actions.open_folder.triggered.connect(self._choose_folder)
        actions.sample.triggered.connect(lambda: self.open(SAMPLE))
        actions.previous_photo.triggered.connect(lambda: self._step(-1))
        actions.next_photo.triggered.connect(lambda: self._step(1))
        actions.import_kernel.triggered.connect(self._import_kernel)
        actions.export_kernel.triggered.connect(self._export_kernel)
        session.photo_opened.connect(self._on_opened)

    def open(self, *sources: Path) -> None:
        """One photo, among the others of its folder. Or folders and several files, which are then analysed."""
        paths = [path.absolute() for path in sources]
        if loss := self.at_stake(closing=False):
            dialogs.confirm(self._window, f"{loss} Open another photo?", "Open", partial(self._open, paths))
        else:
            self._open(paths)

    def at_stake(self, closing: bool) -> str | None:
        """What leaving this photo would lose. Exports and pasting run on while another photo is open."""
        if closing and self._session.exports.queue:
            return "An export has not finished."
        if closing and self._pasting.pending:
            return "The adjustments that you pasted are still being saved."
        self._session.finish_gestures()
        self._session.autosave.wait()
        return "Your edits could not be saved." if self._session.autosave.unsaved else None

    def _open(self, sources: Sequence[Path]) -> None:
        (first, *others), shoot = sources, self._shoot
        if others or os.path.isdir(first):
            try:
                shoot.open(sources)
            except PlguiError as error:
                self._session.failed.emit(str(error))
                return
            self._analyst.run(True)
            self._open_first_of(shoot.shown)
        else:
            self._open_one(first)

    def _open_first_of(self, photos: Sequence[Path]) -> None:
        """A bad file's thumbnail says what is wrong with it."""
        first, *others = photos
        self._open_one(first, partial(self._open_first_of, others) if others else None)

    def _open_one(self, path: Path, otherwise: Callable[[], None] | None = None) -> None:
        self._session.open(path, otherwise)
        if path in self._shoot.photos:  # Even if it cannot be read, so that it does not bar the way to the next.
            self._shoot.go_to(path)

    def _step(self, direction: int) -> None:
        self._heading = direction
        if path := self._shoot.beside(direction):
            self.open(path)
        else:
            self.at_the_end.emit(f"This is the {'last' if direction > 0 else 'first'} photo")

    def _choose_photos(self) -> None:
        dialogs.choose_sources(
            self._window, "Open photos", "Photos", SUFFIXES, self._preferences.folder, self.open, True
        )

    def _choose_folder(self) -> None:
        dialogs.choose_folder(self._window, "Open a folder", self._preferences.folder, self.open)

    def _import_kernel(self) -> None:
        folder, then = self._preferences.folder, self._picking.import_kernel
        dialogs.choose_sources(self._window, "Import a kernel", "Kernels", ("npy", "png"), folder, then, False)

    def _export_kernel(self) -> None:
        assert self._session.opened is not None
        source, kinds = self._session.opened.path, {"NumPy array": ".npy", "PNG": ".png"}
        check = partial(check_target, source=source, overwrite=True, suffixes=kernel_files.SUFFIXES)
        suggestion = self._preferences.folder / f"{source.stem}-kernel"
        dialogs.choose_target(self._window, "Export the kernel", kinds, suggestion, check, self._picking.export_kernel)

    def _on_opened(self) -> None:
        assert self._session.opened is not None
        path, shoot = self._session.opened.path, self._shoot
        if path not in shoot.photos and path.parent != (shoot.current and shoot.current.parent):
            self._analyst.run(False)  # It would put an edit file beside every picture of, say, Downloads.
            try:
                shoot.open([path.parent])
            except PlguiError:
                shoot.open([path])
        shoot.go_to(path)
        if following := shoot.beside(self._heading):
            self._session.opener.expect(following)
        if path != SAMPLE:
            self._preferences.recent = [path, *self._preferences.recent]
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
