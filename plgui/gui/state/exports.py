"""The queue of exports, which runs while the user edits this photo or the next."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from plgui.develop.development import Development
from plgui.export.options import Target
from plgui.gui.state import jobs
from plgui.gui.state.worker import Lane, Worker
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake

WITH_TILES = 2
"""Only so many keep the tiles that the window had finished, which take three times the memory of a RAW photo."""


@dataclass(frozen=True, eq=False)
class Queued:
    """The picture as it was when the user asked."""

    development: Development
    shake: Shake
    target: Target
    finished: Mapping[Box, Array]


class Exports(QObject):
    changed = Signal()
    finished = Signal(Path)

    def __init__(self, worker: Worker, device: str, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._device = worker, device
        self.queue: list[Queued] = []
        """The first is running."""
        self.share = 0.0
        worker.failed.connect(self._on_failure)

    def add(self, export: Queued) -> None:
        self.queue.append(export if len(self.queue) < WITH_TILES else replace(export, finished={}))
        if len(self.queue) == 1:
            self._run_first()
        self.changed.emit()

    def cancel(self, export: Queued) -> None:
        if export in self.queue:
            running = export is self.queue[0]
            self.queue.remove(export)
            if running:
                self._run_first()
            self.changed.emit()

    def _run_first(self) -> None:
        self.share = 0.0
        if self.queue:
            first = self.queue[0]
            job = jobs.export(first.development, first.shake, first.target, self._device, first.finished)
            self._worker.submit(Lane.EXPORT, job, self._on_step, self._on_end)
        else:
            self._worker.cancel(Lane.EXPORT)

    def _on_step(self, share: float) -> None:
        self.share = share
        self.changed.emit()

    def _on_end(self) -> None:
        done = self.queue[0]
        self.cancel(done)
        self.finished.emit(done.target.path)

    def _on_failure(self, lane: Lane, _: str) -> None:
        if lane is Lane.EXPORT:
            self.cancel(self.queue[0])
