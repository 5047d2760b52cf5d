"""Analysing a shoot in the background, in a process that is paused while the user waits for anything."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from plgui.analysis import Analysis, analysing
from plgui.edits.summaries import Summary, remember
from plgui.gui.state.session import Session
from plgui.gui.state.shoot import WAITING, Shoot
from plgui.gui.state.tasks import attempt
from plgui.gui.state.worker import EDITING_LANES, Lane
from plgui.photo.isolation import Reader, photo_at
from plgui.runtime.allocator import keep_freed_memory
from plgui.runtime.errors import PlguiError

URGENT = tuple(lane for lane in EDITING_LANES if lane is not Lane.OUT_OF_VIEW)
CALM = 400
"""Milliseconds without urgent work, after which it goes on."""


class Analyst(QObject):
    """The open photo is left to the session, whose findings are passed on."""

    changed = Signal()
    _kept = Signal(Path, object)

    def __init__(self, session: Session, shoot: Shoot) -> None:
        super().__init__(session)
        self._session, self._shoot, self._worker = session, shoot, session.worker
        self._reader = Reader(partial(_analysed, device=session.device), in_background=True)
        self.running, self.paused = False, False
        self.working_on: Path | None = None
        self._told: object = None
        self._calm = QTimer(self, singleShot=True, interval=CALM)
        self._calm.timeout.connect(self._give_way)
        self._worker.lanes_changed.connect(self._give_way)
        self._kept.connect(self._on_kept)
        shoot.changed.connect(self._go_on)
        session.photo_opened.connect(self._on_opened)
        session.opener.unreadable.connect(shoot.note)
        session.exports.analysed.connect(self.keep)
        for signal in (session.scores.changed, session.edits_changed):
            signal.connect(self._follow_session)

    def run(self, running: bool) -> None:
        self.running = running
        self._go_on()
        self.changed.emit()

    def close(self) -> None:
        self.running = False
        self._calm.stop()
        self._reader.close()

    def keep(self, analysis: Analysis) -> None:
        """On the thread that saves the session's edits, so that the two never cross."""

        def save() -> None:
            try:
                self._kept.emit(path, analysis.summary if analysis.keep() else None)
            except PlguiError as error:
                self._kept.emit(path, error)

        if self._is_open(path := analysis.store.photo):
            self._on_kept(path, None)
        else:
            self._session.autosave.then(save)

    def _is_open(self, path: Path) -> bool:
        return path in {self._session.opener.path, self._session.opened and self._session.opened.store.photo}

    def _go_on(self) -> None:
        shoot, before = self._shoot, self.working_on
        if before and (not self.running or self._is_open(before) or before not in shoot.surveyed):
            self._worker.cancel(Lane.ANALYSIS)
            self.working_on = None
        if self.running and self.working_on is None:
            start = shoot.photos.index(shoot.current) if shoot.current in shoot.photos else 0
            waiting = (path for path in shoot.photos[start:] + shoot.photos[:start] if shoot.group_of(path) == WAITING)
            self.working_on = next(
                (path for path in waiting if path in shoot.surveyed and not self._is_open(path)), None
            )
            if path := self.working_on:
                self._worker.submit(Lane.ANALYSIS, attempt(self._reader.read, path), partial(self._on_answer, path))
        self._session.preview.spare(self.working_on is not None)
        if self.working_on != before:
            self.changed.emit()

    def _give_way(self) -> None:
        if self._worker.busy(*URGENT) or self._session.in_gesture:
            self._calm.start()
        if self.paused != (paused := self._calm.isActive()):
            self.paused = paused
            self._reader.pause(paused)

    def _on_answer(self, path: Path, answer: Analysis | PlguiError) -> None:
        if isinstance(answer, PlguiError):
            self._on_kept(path, answer)
        else:
            self.keep(answer)

    def _on_kept(self, path: Path, finding: Summary | PlguiError | None) -> None:
        if path == self.working_on:
            self.working_on = None
        self._shoot.note(path, finding)
        if self.working_on is None:
            self._worker.submit(Lane.ANALYSIS, attempt(self._reader.stop), lambda _: None)  # It holds much memory.
        self.changed.emit()

    def _on_opened(self) -> None:
        assert self._session.opened is not None
        self._shoot.note(self._session.opened.store.photo, None)

    def _follow_session(self) -> None:
        session = self._session
        if not session.opened or session.searching or session.in_gesture:
            return
        edits, store, gain = session.edits, session.opened.store, session.scores.gain_of(session.shake)
        if edits.shake is not None and gain is not None and self._told != (store, edits):
            self._told, summary = (store, edits), Summary.of(edits, gain, session.turn)
            session.autosave.then(lambda: None if session.autosave.unsaved else remember(store, summary))
            self._shoot.note(store.photo, summary)


def _analysed(path: Path, device: str) -> Analysis:
    """In the reader's process."""
    keep_freed_memory()
    *_, analysis = analysing(path, photo_at(path), device)
    assert isinstance(analysis, Analysis)
    return analysis
