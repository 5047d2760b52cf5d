"""A search in the window: each step changes the edits, and its end makes them one step of undo."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from plgui.edits.model import SHAKE_FIELDS
from plgui.estimate.progress import MOST_OTHERS, Progress, Stage
from plgui.gui.state.history import History
from plgui.gui.state.scores import Scores
from plgui.gui.state.worker import Lane, Worker
from plgui.job import Job
from plgui.photo.model import Photo
from plgui.shake.model import Shake


class Search(QObject):
    advanced = Signal()
    """With no change to the shake."""
    moved = Signal(object)
    """With the Stage that has changed it."""

    def __init__(self, worker: Worker, history: History, scores: Scores, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._history, self._scores = worker, history, scores
        self.progress = Progress(Stage.INITIALIZE, 0)
        self.start: Shake | None = None
        """The user's path, or None for a blind search."""

    @property
    def label(self) -> str:
        return "Find shake" if self.start is None else "Refine"

    def run(self, photo: Photo, device: str) -> None:
        """From `start`, in place of any that is running."""
        self.progress, job = Progress(Stage.INITIALIZE, 0), Job(photo, self._history.current, device, self.start)
        self._worker.submit(Lane.SEARCH, job.search(), partial(self._on_progress, photo))

    def end(self) -> None:
        """Its best path so far is kept."""
        self._worker.cancel(Lane.TRACE)
        if self._worker.busy(Lane.SEARCH):
            self._worker.cancel(Lane.SEARCH)
            self._history.commit(self.label, SHAKE_FIELDS)

    def _on_progress(self, photo: Photo, progress: Progress) -> None:
        self.progress, history = progress, self._history
        if progress.rated and not progress.verdict:
            self._scores.note(progress.rated, progress.stage)
        if progress.shake is None or not progress.shake.fits(photo.frame[2:]):
            self.advanced.emit()
            return
        pinned = frozenset() if self.start is None else history.current.pinned
        history.change(shake=progress.shake, pinned=pinned, verdict=progress.verdict)
        if progress.verdict:
            # Refine starts from one path, so those that the search of the whole photo found stay on offer.
            earlier = () if self.start is None else history.current.others
            offered = dict.fromkeys([*earlier, *(candidate.shake for candidate in progress.runners_up)])
            others = (shake for shake in offered if shake.kernel is not progress.shake.kernel)
            history.change(others=tuple(others)[:MOST_OTHERS])
            self.end()
        if progress.rated:
            self._scores.nominate(progress.rated, chosen=True)
        self.moved.emit(progress.stage)
