"""The edits as they are now, and the steps that undo and redo walk through."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from plgui.edits.model import Edits
from plgui.photo.orientation import Box


class History(QObject):
    """A change shows at once, and becomes a step when it is committed.

    A step holds only its own fields, so a slider that is moved during a search does not capture a half-found path.
    """

    committed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.reset(Edits(Box(0, 0, 0, 0)))

    def reset(self, edits: Edits) -> None:
        self.current = self.kept = edits
        self._past: list[tuple[str, dict[str, Any]]] = []
        self._future: list[tuple[str, dict[str, Any]]] = []

    @property
    def next_undo(self) -> str | None:
        return self._past[-1][0] if self._past else None

    @property
    def next_redo(self) -> str | None:
        return self._future[-1][0] if self._future else None

    def change(self, **fields: Any) -> None:
        self.current = replace(self.current, **fields)

    def pending(self, names: Collection[str]) -> bool:
        return any(getattr(self.current, name) != getattr(self.kept, name) for name in names)

    def commit(self, label: str, names: Collection[str]) -> None:
        if self.pending(names):
            self._past.append((label, self._swap({name: getattr(self.current, name) for name in names})))
            self._future.clear()
            self.committed.emit()

    def undo(self) -> None:
        self._walk(self._past, self._future)

    def redo(self) -> None:
        self._walk(self._future, self._past)

    def _walk(self, source: list[tuple[str, dict[str, Any]]], target: list[tuple[str, dict[str, Any]]]) -> None:
        if source:
            label, fields = source.pop()
            target.append((label, self._swap(fields)))
            self.committed.emit()

    def _swap(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Keep these values, and return those that they replace."""
        earlier = {name: getattr(self.kept, name) for name in fields}
        self.kept, self.current = replace(self.kept, **fields), replace(self.current, **fields)
        return earlier
