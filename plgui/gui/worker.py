"""The one background thread. It runs generators a step at a time, always taking the most urgent first."""

import logging
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QThread, Signal, Slot

from plgui.runtime.errors import PlguiError

Item = TypeVar("Item")


class Lane(IntEnum):
    """Each lane holds one job at most. Lower numbers go first."""

    OPEN = 0
    ENGINE = 1
    DRAFT = 2
    LOSS = 3
    ORIGINAL = 4
    EXPORT = 5
    SEARCH = 6
    RESULT = 7


@dataclass(frozen=True, eq=False)
class _Job:
    lane: Lane
    steps: Iterator[Any]
    on_step: Callable[[Any], None]
    on_end: Callable[[], None] | None


class Worker(QThread):
    """Callbacks run on the interface's thread, and never for a job that has been replaced or cancelled."""

    failed = Signal(str)
    lanes_changed = Signal()
    _stepped = Signal(object, object)
    _ended = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._wanted: dict[Lane, _Job] = {}  # The interface's view: a job stays until its end has been delivered.
        self._runnable: dict[Lane, _Job] = {}  # Shared with the thread, under the lock.
        self._lock = threading.Condition()
        self._stepped.connect(self._deliver_step, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._deliver_end, Qt.ConnectionType.QueuedConnection)
        self.setStackSize(16 << 20)  # Importing torch overflows the half megabyte that macOS gives a thread.
        self.start()

    def submit(
        self,
        lane: Lane,
        steps: Iterator[Item],
        on_step: Callable[[Item], None],
        on_end: Callable[[], None] | None = None,
    ) -> None:
        with self._lock:
            self._wanted[lane] = self._runnable[lane] = _Job(lane, steps, on_step, on_end)
            self._lock.notify()
        self.lanes_changed.emit()

    def cancel(self, *lanes: Lane) -> None:
        with self._lock:
            for lane in lanes:
                self._wanted.pop(lane, None)
                self._runnable.pop(lane, None)
        self.lanes_changed.emit()

    def busy(self, *lanes: Lane) -> bool:
        return any(lane in self._wanted for lane in lanes)

    def shut_down(self) -> None:
        """Drop every job, and wait for the step that is running."""
        self.cancel(*Lane)
        with self._lock:
            self.requestInterruption()
            self._lock.notify()
        self.wait()

    def run(self) -> None:
        while job := self._next_job():
            failure = None
            try:
                self._stepped.emit(job, next(job.steps))
                continue
            except StopIteration:
                pass
            except PlguiError as error:
                failure = str(error)
            except Exception as error:  # The thread has to outlive any fault in a job.
                logging.getLogger(__name__).exception("The %s job failed", job.lane.name)
                failure = f"Something went wrong ({type(error).__name__}: {error})."
            with self._lock:
                if self._runnable.get(job.lane) is job:
                    del self._runnable[job.lane]
            self._ended.emit(job, failure)

    def _next_job(self) -> _Job | None:
        with self._lock:
            self._lock.wait_for(lambda: self._runnable or self.isInterruptionRequested())
            return None if self.isInterruptionRequested() else self._runnable[min(self._runnable)]

    @Slot(object, object)
    def _deliver_step(self, job: _Job, item: object) -> None:
        if self._wanted.get(job.lane) is job:
            job.on_step(item)

    @Slot(object, object)
    def _deliver_end(self, job: _Job, failure: str | None) -> None:
        if self._wanted.get(job.lane) is not job:
            return
        del self._wanted[job.lane]
        if failure:
            self.failed.emit(failure)
        elif job.on_end:
            job.on_end()
        self.lanes_changed.emit()
