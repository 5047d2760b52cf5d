"""Exporting this photo, the selected ones or all of them; and replacing the original, where that was asked for."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from plgui.export.options import SUFFIXES, Target
from plgui.export.tags import mark_of
from plgui.gui import dialogs
from plgui.gui.export_dialog import ExportDialog
from plgui.gui.preferences import Preferences
from plgui.gui.state.pasting import Pasting
from plgui.gui.state.presets import Preset
from plgui.gui.state.session import Session
from plgui.gui.state.shoot import Shoot
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import check_target, make_folder, shipped


class ExportCommands(QObject):
    queued = Signal(Path)
    """With the file that the picture on show is going to."""

    def __init__(
        self, window: QWidget, session: Session, shoot: Shoot, pasting: Pasting, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._shoot = window, session, shoot
        self._pasting, self._preferences = pasting, preferences

    def export_open(self, then: Callable[[Path], object] = str) -> None:
        """`then` gets the file, once it is in the queue."""
        assert self._session.opened is not None
        source = self._session.opened.path
        # An export of the sample must not go among plgui's own files.
        named = self._preferences.folder / source.name if source.is_relative_to(shipped("resources", "")) else source

        def outcome(preset: Preset) -> str:
            path = self._checked(preset.path_for(named), source)
            return f"{'Replaces' if self._taken(path) else 'Writes'} {path}"

        def export(preset: Preset, replacing: bool) -> None:
            if self._begin(dialog, preset, [path := preset.path_for(named)]):
                self._session.export(path, preset.options, replacing)
                self.queued.emit(path)
                then(path)

        def confirm(preset: Preset) -> None:
            if self._taken(path := preset.path_for(named)):
                question = f"{path.name} already exists. Replace it?"
                dialogs.confirm(dialog, question, "Replace", partial(export, preset, True))
            else:
                export(preset, False)

        dialog = ExportDialog(self._window, "Export", self._preferences, named.parent, outcome)
        dialog.confirmed.connect(confirm)
        dialogs.show(dialog)

    def export_many(self, photos: Sequence[Path]) -> None:
        """No file is replaced: where a name is taken, the next free one is used."""

        def outcome(preset: Preset) -> str:
            (first,) = preset.free_paths(photos[:1], self._promised())
            return f"Writes {self._checked(first, photos[0])}" + f" and {len(photos) - 1} more" * (len(photos) > 1)

        def export(preset: Preset) -> None:
            paths, session = preset.free_paths(photos, self._promised()), self._session
            if self._begin(dialog, preset, paths):
                targets = {
                    photo: Target(path, photo, False, preset.options) for photo, path in zip(photos, paths, strict=True)
                }
                # While its search runs, the open photo has no picture yet that anyone would want.
                if session.opened and not session.searching and (target := targets.pop(session.opened.path, None)):
                    session.export(target.path, preset.options, False)
                    self.queued.emit(target.path)
                session.exports.add_saved({to: self._pasting.pending.get(photo, {}) for photo, to in targets.items()})

        if photos:
            title = f"Export {len(photos)} photo{'s' * (len(photos) > 1)}"
            dialog = ExportDialog(self._window, title, self._preferences, photos[0].parent, outcome)
            dialog.confirmed.connect(export)
            dialogs.show(dialog)

    def _promised(self) -> list[Path]:
        return [each.target.path for each in self._session.exports.queue]

    def _taken(self, path: Path) -> bool:
        return os.path.lexists(path) or path in self._promised()

    def _checked(self, path: Path, source: Path) -> Path:
        """Refuse now what would be refused later. A folder that is missing will be made."""
        if os.path.isdir(path.parent):
            check_target(path, source, True, SUFFIXES)
        namesakes = (photo for photo in self._shoot.photos if photo.name.casefold() == path.name.casefold())
        if (
            os.path.exists(path)
            and any(os.path.exists(photo) and photo.samefile(path) for photo in namesakes)
            and mark_of(path) is None
        ):
            raise PlguiError(f"Cannot write {path}: it is an original photo, which is never overwritten.")
        return path

    def _begin(self, dialog: ExportDialog, preset: Preset, paths: Sequence[Path]) -> bool:
        try:
            for folder in {path.parent for path in paths}:
                make_folder(folder)
        except PlguiError as error:
            dialogs.report(dialog, str(error))
            return False
        self._preferences.export = preset
        dialog.accept()
        return True
