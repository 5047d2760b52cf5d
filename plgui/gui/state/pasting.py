"""Copying one photo's sliders and look to others, and taking that back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from plgui.edits.model import Edits
from plgui.edits.summaries import recalled, remember
from plgui.gui.state import tasks
from plgui.gui.state.session import Session
from plgui.gui.state.worker import Lane
from plgui.photo.adjustments import SLIDERS
from plgui.photo.isolation import Reader
from plgui.runtime.errors import PlguiError

COPIED = *SLIDERS, "look"
Values = Mapping[str, Any]


class Pasting(QObject):
    """Saving takes a decoding of each photo, to identify it. Whatever needs one sooner takes its `pending` values."""

    changed = Signal()
    failed = Signal(Path, object)
    _saved = Signal(Path, object, object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._reader, self._saving = session, Reader(tasks.identified), False
        self.copied: Values | None = None
        self._latest: Values | None = None
        self._undone: Values | None = None
        self.pending, self._pasted, self._replaced = dict[Path, Values](), set[Path](), dict[Path, Values]()
        self._saved.connect(self._on_saved)
        session.photo_opened.connect(self._go_on)
        session.opener.unreadable.connect(lambda *_: self._go_on())

    @property
    def can_undo(self) -> bool:
        return bool(self._pasted)

    def copy(self) -> None:
        self.copied = _values(self._session.edits)
        self.changed.emit()

    def paste(self, photos: Sequence[Path]) -> None:
        assert self.copied is not None
        self._pasted, self._replaced = (
            set(photos),
            {path: self.pending[path] for path in photos if path in self.pending},
        )
        self._latest = dict(self.copied)
        self.pending |= dict.fromkeys(photos, self._latest)
        self._go_on()

    def undo(self) -> None:
        """The last paste, on all its photos."""
        self.pending = {path: values for path, values in self.pending.items() if path not in self._pasted}
        self.pending, self._pasted, self._replaced = self.pending | self._replaced, set(), {}
        self._undone = self._latest
        self._go_on()

    def close(self) -> None:
        self._reader.close()

    def _go_on(self) -> None:
        session = self._session
        if session.opened and (values := self.pending.pop(path := session.opened.store.photo, None)):
            self._note(path, _values(session.edits))
            session.adjust("Paste adjustments", **values)
        if not self._saving and (waiting := next((path for path in self.pending if path != session.opener.path), None)):
            self._saving = True
            session.worker.submit(Lane.PASTE, tasks.attempt(self._reader.read, waiting), partial(self._save, waiting))
        self.changed.emit()

    def _note(self, path: Path, replaced: Values) -> None:
        if path in self._pasted:
            self._replaced.setdefault(path, replaced)

    def _save(self, path: Path, identified: tasks.Identified | PlguiError) -> None:
        values = None if path == self._session.opener.path else self.pending.get(path)

        def save() -> None:
            try:
                self._saved.emit(path, values, values and _pasted(identified, values))
            except PlguiError as error:
                self._saved.emit(path, values, error)

        self._session.autosave.then(save)

    def _on_saved(self, path: Path, values: Values | None, replaced: Values | PlguiError | None) -> None:
        if isinstance(replaced, PlguiError):
            self.failed.emit(path, replaced)
        elif replaced and values is self._undone and path not in self.pending:  # While it was being saved.
            self.pending[path] = replaced
        elif replaced:
            self._note(path, replaced)
        if values and self.pending.get(path) is values:
            del self.pending[path]
        self._saving = False
        self._go_on()


def _values(edits: Edits) -> Values:
    return {name: getattr(edits.adjustments, name) for name in COPIED}


def _pasted(identified: tasks.Identified | PlguiError, values: Values) -> Values:
    """Save them, and return those that they replace."""
    if isinstance(identified, PlguiError):
        raise identified
    store, fresh = identified
    edits, summary = store.load_or_refuse() or fresh, recalled(store.photo)
    store.save(replace(edits, adjustments=replace(edits.adjustments, **values)), edits)
    if summary:
        remember(store, summary)
    return _values(edits)
