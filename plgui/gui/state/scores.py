"""The losses of the paths that have been tried in one region: the current one, the best, and the runners-up."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from plgui.estimate.loss import Loss
from plgui.estimate.progress import Stage
from plgui.gui.state import jobs
from plgui.gui.state.worker import Lane, Worker
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.shake.model import STEADY, Shake

SEARCH_PAUSE = 0.7
"""Seconds that a search runs between measurements within one stage. Each costs it about a quarter of a second."""


@dataclass(frozen=True)
class Score:
    shake: Shake
    loss: Loss | None = None


class Scores(QObject):
    changed = Signal()
    cleared = Signal()
    measured = Signal(object, float)
    """With the Stage that reached it, or None for an edit."""

    def __init__(self, worker: Worker, device: str, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._device = worker, device
        self._where: tuple[Photo, Box] | None = None
        self._last: tuple[Stage | None, float] = None, 0.0
        self.current, self.best = Score(STEADY), Score(STEADY)
        self.runners_up: list[Score] = []

    def look_at(self, photo: Photo, region: Box) -> None:
        """Losses from different regions cannot be compared, so all start again."""
        if self._where != (photo, region):
            others = [score.shake for score in self.runners_up] if self._where and self._where[0] is photo else []
            self._worker.cancel(Lane.LOSS)
            self._where, self.current, self.best = (photo, region), Score(STEADY), Score(STEADY)
            self.cleared.emit()
            self.offer(others)

    def follow(self, shake: Shake, settled: bool, stage: Stage | None) -> None:
        """Measure the shake on show, once it has settled or now and then during a search."""
        assert self._where is not None
        self._measure_runners_up(settled)
        if shake.kernel is not self.current.shake.kernel:
            self.current = Score(shake)
            self.changed.emit()
        elif self.current.loss:
            return
        due = stage and (stage is not self._last[0] or time.monotonic() > self._last[1] + SEARCH_PAUSE)
        if settled or (due and not self._worker.busy(Lane.LOSS)):
            job = jobs.losses(*self._where, [shake], self._device)
            self._worker.submit(Lane.LOSS, job, partial(self._on_loss, stage))
        elif stage is None:
            self._worker.cancel(Lane.LOSS)

    def offer(self, shakes: Sequence[Shake]) -> None:
        self.runners_up = [Score(shake) for shake in shakes]
        self._worker.cancel(Lane.RUNNERS_UP)
        self.changed.emit()

    def _measure_runners_up(self, settled: bool) -> None:
        """Not during a drag, whose drafts need the processor."""
        assert self._where is not None
        missing = [score.shake for score in self.runners_up if score.loss is None]
        if not settled:
            self._worker.cancel(Lane.RUNNERS_UP)
        elif missing and not self._worker.busy(Lane.RUNNERS_UP):
            self._worker.submit(Lane.RUNNERS_UP, jobs.losses(*self._where, missing, self._device), self._on_runner_up)

    def _on_loss(self, stage: Stage | None, measured: tuple[Shake, Loss]) -> None:
        shake, loss = measured
        self._last = stage, time.monotonic()
        if shake.kernel is self.current.shake.kernel:
            self.current = Score(shake, loss)
        # The loss cannot tell a sharp photo from a slightly shaken one, so no shake at all is never called the best.
        if shake.kernel.size > 1 and (self.best.loss is None or loss.value <= self.best.loss.value):
            self.best = Score(shake, loss)
        self.measured.emit(stage, loss.value)
        self.changed.emit()

    def _on_runner_up(self, measured: tuple[Shake, Loss]) -> None:
        self.runners_up = [Score(*measured) if score.shake is measured[0] else score for score in self.runners_up]
        self.changed.emit()
