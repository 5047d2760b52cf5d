"""Saving each step as it is made, away from the interface's thread, because a disk may be slow."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, Signal

from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.runtime.errors import PlguiError


class Autosave(QObject):
    failed = Signal(str)
    """Once, until a save has worked again. Also when a save has replaced another window's change."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._writer = ThreadPoolExecutor(1)
        self._latest: Future[None] | None = None
        self._base: tuple[Store, Edits] | None = None
        """What this window last loaded or saved. Only the writer's thread uses it."""
        self.unsaved = False

    def follow(self, store: Store, loaded: Edits) -> None:
        """Later saves are of this photo."""
        self._latest = None
        self._writer.submit(setattr, self, "_base", (store, loaded))

    def save(self, edits: Edits) -> None:
        if self._latest:
            self._latest.cancel()
        self._latest = self._writer.submit(self._write, edits)

    def then(self, work: Callable[[], object]) -> None:
        """Other work on edit files, in turn with the saves."""
        self._writer.submit(work)

    def wait(self) -> None:
        self._writer.submit(int).result()

    def close(self) -> None:
        self._writer.shutdown()

    def _write(self, edits: Edits) -> None:
        assert self._base is not None
        store, base = self._base
        try:
            spared = store.save(edits, base)
            self._base, self.unsaved = (store, edits), False
        except PlguiError as error:
            if not self.unsaved:
                self.failed.emit(str(error))
            self.unsaved = True
            return
        if spared:
            self.failed.emit(
                f"Another window had changed the same thing in {store.photo.name}. Your change is saved, and that"
                f" window's edits are kept in {spared}."
            )
