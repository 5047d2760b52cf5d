"""What the judge and the reblurring loss make of the current path, the best one and the others."""

import time
from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from plgui.edits.model import Edits
from plgui.estimate.progress import TIE, Candidate, Stage
from plgui.gui.state.worker import Lane, Worker
from plgui.job import Job
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.shake.model import STEADY, Shake

SEARCH_PAUSE = 5
"""Within one stage, a search runs for so many times as long as the last loss took, before it waits for another."""


class Scores(QObject):
    changed = Signal()
    cleared = Signal()
    measured = Signal(object, float)
    """A loss, with the Stage that reached it, or None for an edit."""
    rated = Signal(object, float)
    """Likewise for a gain."""

    def __init__(self, worker: Worker, device: str, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._device = worker, device
        self._where: tuple[Photo, Box] | None = None
        self._last: tuple[Stage | None, float] = None, 0.0
        self._gains = WeakKeyDictionary[Shake, float]()
        self._measured: Shake | None = None
        self._others: Sequence[Shake] = ()
        self.current, self.best = STEADY, Candidate(STEADY)

    @property
    def others(self) -> list[Shake]:
        """The best first."""
        known = {shake: gain for shake in self._others if (gain := self.gain_of(shake)) is not None}
        return sorted(known, key=lambda shake: -known[shake]) if len(known) == len(self._others) else [*self._others]

    def gain_of(self, shake: Shake) -> float | None:
        """None until it has been rated. A path that was only moved or pinned keeps its kernel, and so its gain."""
        alike = (
            gain
            for rated, gain in self._gains.items()
            if rated.kernel is shake.kernel and rated.uncertainty == shake.uncertainty
        )
        return 0.0 if shake.kernel.size == 1 else next(alike, None)

    def look_at(self, photo: Photo, region: Box) -> None:
        """Gains are the whole photo's. Losses from different regions cannot be compared, so they start again."""
        if self._where is None or self._where[0] is not photo:
            self._worker.cancel(Lane.RATING, Lane.RUNNERS_UP)
            self._gains.clear()
            self.current, self.best, self._others = STEADY, Candidate(STEADY), ()
        if self._where != (photo, region):
            self._worker.cancel(Lane.LOSS)
            self._where, self._measured = (photo, region), None
            self.cleared.emit()
            self.changed.emit()

    def follow(self, shake: Shake, others: Sequence[Shake], settled: bool, stage: Stage | None) -> None:
        """Measure the shake on show, once it has settled or now and then during a search."""
        assert self._where is not None
        job = Job(self._where[0], Edits(self._where[1], shake), self._device)
        if shake is not self.current or others != self._others:
            self._worker.cancel(Lane.RATING, Lane.RUNNERS_UP)
            self.current, self._others = shake, others
            self.changed.emit()
        # Not during a drag, whose drafts need the processor.
        for lane, shakes in ((Lane.RATING, [shake]), (Lane.RUNNERS_UP, others)):
            if not settled:
                self._worker.cancel(lane)
            elif (missing := [each for each in shakes if self.gain_of(each) is None]) and not self._worker.busy(lane):
                self._worker.submit(lane, job.rate(missing), self._on_rating)
        if self._measured and self._measured.kernel is shake.kernel:
            return
        due = stage and (stage is not self._last[0] or time.monotonic() > self._last[1])
        if settled or (due and not self._worker.busy(Lane.LOSS)):
            self._worker.submit(Lane.LOSS, job.measure_loss(), partial(self._on_loss, shake, stage, time.monotonic()))
        elif stage is None:
            self._worker.cancel(Lane.LOSS)

    def note(self, candidate: Candidate, stage: Stage | None) -> None:
        """A rating, of a search's candidate or of an edit."""
        self._gains[candidate.shake] = candidate.gain
        self.rated.emit(stage, candidate.gain)
        self.changed.emit()

    def nominate(self, candidate: Candidate, chosen: bool) -> None:
        """What a search has `chosen` is the best unless it is clearly worse. Anything else has to be clearly better."""
        if candidate.gain >= self.best.gain + (-TIE if chosen else TIE):
            self.best = candidate
            self.changed.emit()

    def _on_loss(self, shake: Shake, stage: Stage | None, asked: float, loss: float) -> None:
        now = time.monotonic()
        self._last, self._measured = (stage, now + SEARCH_PAUSE * (now - asked)), shake
        self.measured.emit(stage, loss)

    def _on_rating(self, candidate: Candidate | None) -> None:
        if candidate and candidate.shake.kernel is self.current.kernel:
            self.nominate(candidate, chosen=False)
            self.note(candidate, None)
        elif candidate:
            self._gains[candidate.shake] = candidate.gain
            self.changed.emit()
