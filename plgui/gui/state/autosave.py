"""Saving each step as it is made, away from the interface's thread, because a disk may be slow."""

from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, Signal

from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.runtime.errors import PlguiError


class Autosave(QObject):
    failed = Signal(str)
    """Once, until a save has worked again."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._writer = ThreadPoolExecutor(1)
        self._latest: tuple[Store, Future[None]] | None = None
        self.unsaved = False

    def save(self, store: Store, edits: Edits) -> None:
        if self._latest and self._latest[0] is store:
            self._latest[1].cancel()
        self._latest = store, self._writer.submit(self._write, store, edits)

    def wait(self) -> None:
        self._writer.submit(int).result()

    def close(self) -> None:
        self._writer.shutdown()

    def _write(self, store: Store, edits: Edits) -> None:
        try:
            store.save(edits)
            self.unsaved = False
        except PlguiError as error:
            if not self.unsaved:
                self.failed.emit(str(error))
            self.unsaved = True
