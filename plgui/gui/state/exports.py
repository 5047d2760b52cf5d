"""The queue of exports, which runs while the user edits this photo or the next."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from plgui.analysis import Analysis
from plgui.export.options import Target
from plgui.gui.state import tasks
from plgui.gui.state.worker import Lane, Worker
from plgui.job import Job
from plgui.photo.isolation import Reader, photo_at
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

WITH_TILES = 2
"""Only so many keep the tiles that the window had finished, which take three times the memory of a RAW photo."""


@dataclass(frozen=True, eq=False)
class Queued:
    target: Target
    steps: Callable[[], Iterator[float | Analysis]]
    in_batch: bool = False
    """The failures of a batch are told together, at its end."""


class Exports(QObject):
    changed = Signal()
    finished = Signal(object)
    """With the Target."""
    failed = Signal(str)
    analysed = Signal(object)
    """With the Analysis of a photo that had no shake yet."""

    def __init__(self, worker: Worker, device: str, edits_saved: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._device, self._edits_saved, self._reader = worker, device, edits_saved, Reader(photo_at)
        self.queue: list[Queued] = []
        """The first is running."""
        self.share, self._failures = 0.0, list[str]()
        worker.failed.connect(self._on_failure)

    def add_shown(self, job: Job, target: Target, finished: Mapping[Box, Array]) -> None:
        """The picture as it is now."""
        kept = finished if len(self.queue) < WITH_TILES else {}
        self._add(Queued(target, partial(tasks.export, job, target, kept)))

    def add_saved(self, targets: Mapping[Target, Mapping[str, Any]]) -> None:
        """Photos that are read when their turn comes, with their saved edits and then the adjustments given here."""
        task = partial(tasks.export_saved, self._reader, self._edits_saved, self._device)
        self._add(*(Queued(target, partial(task, target, values), True) for target, values in targets.items()))

    def cancel(self, *exports: Queued) -> None:
        running, dropped = self.queue[:1], set(exports)
        self.queue = [export for export in self.queue if export not in dropped]
        if self.queue[:1] != running:
            self._run_first()
        if self._failures and not any(export.in_batch for export in self.queue):
            (first, *others), self._failures = self._failures, []
            more = f"\n\n{len(others)} more could not be exported:\n" + "\n".join(others[:8]) if others else ""
            self.failed.emit(first + more)
        self.changed.emit()

    def close(self) -> None:
        self._reader.close()

    def _add(self, *exports: Queued) -> None:
        idle, self.queue = not self.queue, [*self.queue, *exports]
        if idle:
            self._run_first()
        self.changed.emit()

    def _run_first(self) -> None:
        self.share = 0.0
        if self.queue:
            self._worker.submit(Lane.EXPORT, self.queue[0].steps(), self._on_step, self._on_end)
        else:
            self._worker.cancel(Lane.EXPORT)

    def _on_step(self, step: float | Analysis) -> None:
        if isinstance(step, Analysis):
            self.analysed.emit(step)
        elif step != self.share:
            self.share = step
            self.changed.emit()

    def _on_end(self) -> None:
        done = self.queue[0]
        self.cancel(done)
        self.finished.emit(done.target)

    def _on_failure(self, lane: Lane, message: str) -> None:
        if lane is Lane.EXPORT:
            if self.queue[0].in_batch:
                self._failures.append(message)
            else:
                self.failed.emit(message)
            self.cancel(self.queue[0])
