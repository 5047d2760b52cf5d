"""The background threads. Each runs generators a step at a time, always taking the most urgent first."""

import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, Signal, Slot

from plgui.runtime.interruption import Interrupted, still_wanted
from plgui.runtime.log import explained


class Lane(IntEnum):
    """Each lane holds one job at most. Lower numbers go first, among those that share a thread."""

    FRAME = auto()
    DRAFT = auto()
    ORIGINAL = auto()
    PICK = auto()
    OPEN = auto()
    NEXT_PHOTO = auto()

    ENGINE = auto()
    TRACE = auto()
    LOSS = auto()
    SEARCH = auto()
    COMPARISON = auto()
    IN_VIEW = auto()
    RATING = auto()
    RUNNERS_UP = auto()
    EXPORT = auto()
    OUT_OF_VIEW = auto()

    THUMBNAIL = auto()
    SURVEY = auto()
    PASTE = auto()
    DECODER = auto()

    ANALYSIS = auto()


FIRST_LANES = Lane.FRAME, Lane.ENGINE, Lane.THUMBNAIL, Lane.ANALYSIS
"""Of each thread."""
THREADS = [tuple(map(Lane, range(first, end))) for first, end in pairwise([*FIRST_LANES, len(Lane) + 1])]
EDITING_LANES = THREADS[0] + THREADS[1]


@dataclass(frozen=True, eq=False)
class _Job:
    lane: Lane
    steps: Iterator[Any]
    on_step: Callable[[Any], None]
    on_end: Callable[[], None] | None


class _Thread(QThread):
    def __init__(self, work: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._work, self._context = work, copy_context()  # The context says which weights to use.
        self.setStackSize(16 << 20)  # Importing torch overflows the half megabyte that macOS gives a thread.
        self.start()

    def run(self) -> None:
        self._context.run(self._work)


class Worker(QObject):
    """Callbacks run on the interface's thread, and never for a job that has been replaced or cancelled."""

    failed = Signal(object, str)
    """With the Lane."""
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
        self._closing = False
        self._stepping: set[_Job] = set()
        self.threads = [_Thread(partial(self._work, lanes), self) for lanes in THREADS]

    def submit[Item](
        self,
        lane: Lane,
        steps: Iterator[Item],
        on_step: Callable[[Item], None],
        on_end: Callable[[], None] | None = None,
    ) -> None:
        if self._closing:
            return
        with self._lock:
            self._wanted[lane] = self._runnable[lane] = _Job(lane, steps, on_step, on_end)
            self._lock.notify_all()
        self.lanes_changed.emit()

    def cancel(self, *lanes: Lane) -> None:
        if not self.busy(*lanes):
            return
        with self._lock:
            for lane in lanes:
                self._wanted.pop(lane, None)
                self._runnable.pop(lane, None)
        self.lanes_changed.emit()

    def busy(self, *lanes: Lane) -> bool:
        return any(lane in self._wanted for lane in lanes)

    def winding_down(self) -> bool:
        """Whether a thread is still inside a step that is no longer wanted."""
        with self._lock:
            return not all(map(self._current, self._stepping))

    def shut_down(self) -> None:
        """Drop every job, and wait for the steps that are running."""
        with self._lock:
            self._closing = True
            self._wanted.clear()
            self._runnable.clear()
            self._lock.notify_all()
        for thread in self.threads:
            thread.wait()

    def _work(self, lanes: tuple[Lane, ...]) -> None:
        while job := self._next_job(lanes):
            still_wanted.set(partial(self._current, job))
            ended, failure = True, None
            try:
                self._stepped.emit(job, next(job.steps))
                ended = False
            except StopIteration, Interrupted:
                pass
            except Exception as error:  # The thread has to outlive any fault in a job.
                failure = explained(error, "this photo")
            with self._lock:
                self._stepping.remove(job)
                if ended and self._current(job):
                    del self._runnable[job.lane]
                    self._ended.emit(job, failure)
                self._lock.notify_all()

    def _current(self, job: _Job) -> bool:
        return self._runnable.get(job.lane) is job

    def _next_job(self, lanes: tuple[Lane, ...]) -> _Job | None:
        with self._lock:
            while not self._closing:
                job = next((self._runnable[lane] for lane in lanes if lane in self._runnable), None)
                # Loading torch would slow the first picture, so it waits for that.
                if job and not (job.lane is Lane.ENGINE and Lane.OPEN in self._runnable):
                    self._stepping.add(job)
                    return job
                self._lock.wait()
        return None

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
            self.failed.emit(job.lane, failure)
        elif job.on_end:
            job.on_end()
        self.lanes_changed.emit()
