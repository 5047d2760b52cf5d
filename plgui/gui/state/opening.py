"""Reading the photo that the user has asked for, and the one that is likely to be next."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from plgui.gui.state import tasks
from plgui.gui.state.worker import Lane, Worker
from plgui.photo.isolation import Reader
from plgui.runtime.errors import PlguiError


class Opener(QObject):
    opened = Signal(object)
    """With what was Opened."""
    unreadable = Signal(Path, object)
    """With the error."""
    failed = Signal(str)

    def __init__(self, worker: Worker, edits_saved: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._edits_saved, self._reader = worker, edits_saved, Reader(tasks.decoded)
        self._asked = Path()
        self._otherwise: Callable[[], None] | None = None
        self._reader.start()

    @property
    def path(self) -> Path | None:
        """Of the photo that is being read."""
        return self._asked if self._worker.busy(Lane.OPEN) else None

    def open(self, path: Path, otherwise: Callable[[], None] | None) -> None:
        """`otherwise` stands in for a message."""
        self._asked, self._otherwise = path, otherwise
        self._worker.cancel(Lane.NEXT_PHOTO)
        self._worker.submit(
            Lane.OPEN, tasks.attempt(tasks.opened, path, self._reader, self._edits_saved), self._on_read
        )

    def expect(self, path: Path) -> None:
        """Decode it meanwhile."""
        self._worker.submit(Lane.NEXT_PHOTO, tasks.attempt(self._reader.ask_for, path), lambda _: None)

    def close(self) -> None:
        self._reader.close()

    def _on_read(self, outcome: tasks.Opened | PlguiError) -> None:
        if not isinstance(outcome, PlguiError):
            self.opened.emit(outcome)
            return
        self._worker.cancel(Lane.OPEN)
        self.unreadable.emit(self._asked, outcome)
        if self._otherwise:
            self._otherwise()
        else:
            self.failed.emit(str(outcome))
