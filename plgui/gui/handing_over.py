"""Giving the result to another program: a viewer, an editor, the file manager, or the one that started plgui."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from plgui.edits.store import Store
from plgui.export.in_place import check_replaceable
from plgui.export.options import Target
from plgui.gui import dialogs, theme
from plgui.gui.actions import Actions
from plgui.gui.export_commands import ExportCommands
from plgui.gui.preferences import Preferences
from plgui.gui.state.session import Session
from plgui.runtime.errors import PlguiError


class HandingOver(QObject):
    """A picture that has changed since its last export is exported first."""

    returned = Signal()
    """The original has been replaced."""

    def __init__(
        self, window: QWidget, session: Session, exports: ExportCommands, actions: Actions, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._exports = window, session, exports
        self._actions, self._preferences = actions, preferences
        self._latest: tuple[object, Path] | None = None
        self._in_place: Path | None = None
        self._replaceable: Store | None = None
        self._waiting = dict[Path, Callable[[Path], object]]()
        self.menu = QMenu("Open result &in", window, icon=theme.icon("open-in-new"))
        self.menu.setEnabled(False)
        self._list_programs()
        actions.save_and_return.setVisible(False)
        actions.save_and_return.triggered.connect(session.replace_original)
        actions.reveal.triggered.connect(lambda: self._with_result(self._reveal))
        exports.queued.connect(lambda path: setattr(self, "_latest", (self._picture(), path)))
        session.exports.finished.connect(self._on_exported)
        session.photo_opened.connect(self._on_opened)

    def offer_to_replace(self, path: Path) -> None:
        self._in_place = path
        self._actions.save_and_return.setVisible(True)
        self._session.status_changed.connect(self._offer)

    def _picture(self) -> object:
        return self._session.opened and (
            self._session.opened.store,
            self._session.shake,
            self._session.edits.adjustments,
        )

    def _with_result(self, then: Callable[[Path], object]) -> None:
        path = self._latest[1] if self._latest and self._latest[0] == self._picture() else None
        if path and any(each.target.path == path for each in self._session.exports.queue):
            self._waiting[path] = then
        elif path and os.path.exists(path):
            then(path)
        else:
            self._exports.export_open(lambda path: self._waiting.update({path: then}))

    def _list_programs(self) -> None:
        theme.empty(self.menu)
        self.menu.addAction("The &usual program").triggered.connect(lambda: self._with_result(self._open_as_usual))
        for program in self._preferences.programs:
            action = self.menu.addAction(theme.menu_text(program.stem))
            action.triggered.connect(lambda _=False, program=program: self._open_in(program))
        choose = partial(dialogs.choose_program, self._window, self._open_in)
        self.menu.addAction("&Another program…").triggered.connect(lambda: choose())

    def _open_in(self, program: Path) -> None:
        def start(path: Path) -> None:
            if self._start(*(("open", "-a") if program.suffix == ".app" else ()), str(program), str(path)):
                self._preferences.programs = [program, *self._preferences.programs]
                self._list_programs()

        self._with_result(start)

    def _open_as_usual(self, path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            self._session.failed.emit(f"No program is set to open {path}.")

    def _reveal(self, path: Path) -> None:
        if selecting := {"win32": ("explorer", "/select,"), "darwin": ("open", "-R")}.get(sys.platform):
            self._start(*selecting, os.path.abspath(path))
        else:
            self._open_as_usual(path.parent)

    def _start(self, program: str, *arguments: str) -> bool:
        if not (started := QProcess.startDetached(program, arguments)[0]):
            self._session.failed.emit(f"Cannot start {program}.")
        return started

    def _on_opened(self) -> None:
        opened = self._session.opened
        assert opened is not None
        self.menu.setEnabled(True)
        if opened.path == self._in_place:
            self._replaceable = opened.store
            try:
                check_replaceable(opened.path, opened.photo)
            except PlguiError as error:
                self._replaceable = None
                self._session.failed.emit(str(error))
        self._offer()

    def _offer(self) -> None:
        """Not during a search, whose path so far may be a wrong one."""
        session = self._session
        ready = not session.searching and not any(each.target.in_place_of for each in session.exports.queue)
        self._actions.save_and_return.setEnabled(
            bool(ready and session.opened and session.opened.store == self._replaceable)
        )

    def _on_exported(self, target: Target) -> None:
        if target.in_place_of and self._replaceable:
            self._session.autosave.then(self._replaceable.retire)
            self._in_place = self._replaceable = None
            self._offer()
            self.returned.emit()
        elif then := self._waiting.pop(target.path, None):
            then(target.path)
