"""What the user has open and has done to it, and the commands that change that. It knows nothing of widgets."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from plgui.estimate.progress import Progress, Stage, Verdict
from plgui.gui import jobs
from plgui.gui.preview import Preview
from plgui.gui.worker import Lane, Worker
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.model import MAX_REACH, STEADY, Shake

SHORT_PATH = np.linspace((-3.5, -1.75), (3.5, 1.75), trajectory.KEY_POINTS, dtype=np.float32)
"""What there is to drag while the shake has no trajectory."""


class Session(QObject):
    """Its arguments and properties are in the upright picture's orientation; its attributes are in the sensor's."""

    photo_opened = Signal()
    shake_changed = Signal()
    status_changed = Signal()
    losses_cleared = Signal()
    loss_measured = Signal(object, float)
    """With the Stage that reached it, or None for a drag."""
    engine_started = Signal(str, object)
    """With the device's name, and a warning or None."""
    exported = Signal(Path)
    failed = Signal(str)

    def __init__(self, device: str = "auto", parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._device = device
        self.worker = Worker(self)
        self.preview = Preview(self.worker, device, self)
        self.opened: jobs.Opened | None = None
        self._region = Box(0, 0, 0, 0)
        self.shake = STEADY
        self.progress: Progress | None = None
        self.verdict: Verdict | None = None
        self.export_share = 0.0
        self.unexported_drag = False
        """Whether closing now would lose something that the user did by hand."""
        self.worker.lanes_changed.connect(self.status_changed)
        self.worker.failed.connect(self.failed)
        self.preview.changed.connect(self.status_changed)

    @property
    def key_points(self) -> Array:
        if self.opened is None or self.shake.key_points is None:
            return SHORT_PATH
        return self.opened.photo.orientation.offsets(self.shake.key_points)

    @property
    def kernel(self) -> Array:
        return self.opened.photo.orientation.image(self.shake.kernel) if self.opened else self.shake.kernel

    @property
    def region(self) -> Box:
        return self.opened.photo.orientation.box(self._region, self.opened.photo.frame) if self.opened else self._region

    def start_engine(self) -> None:
        self.worker.submit(Lane.ENGINE, jobs.start_engine(self._device), lambda about: self.engine_started.emit(*about))

    def open(self, path: Path) -> None:
        """The photo that is open stays as it is unless the new one can be read."""
        self.worker.submit(Lane.OPEN, jobs.open_photo(path), self._on_opened)

    def find_shake(self) -> None:
        self._search(None)

    def refine(self) -> None:
        """Search on from the key points on show."""
        if self.opened:
            self._search(self.opened.photo.orientation.inverse.offsets(self.key_points))

    def stop(self) -> None:
        """Stop whatever the user is waiting for. A stopped search keeps its best path so far."""
        self.worker.cancel(Lane.OPEN)
        if self.worker.busy(Lane.EXPORT):
            self.worker.cancel(Lane.EXPORT)
        elif self.worker.busy(Lane.SEARCH):
            self.worker.cancel(Lane.SEARCH)
            self.preview.show_shake(self.shake, settled=True)
        else:
            self.preview.pause()

    def drag(self, key_points: Array, finished: bool) -> None:
        """Take the user's path in place of any search and its fine-tuning."""
        if self.opened is None:
            return
        self.worker.cancel(Lane.SEARCH)
        self.verdict, self.unexported_drag = None, True
        if trajectory.reach(key_points) <= MAX_REACH:
            self.shake = Shake.along(self.opened.photo.orientation.inverse.offsets(key_points))
        self.shake_changed.emit()
        self.preview.show_shake(self.shake, settled=finished)
        if finished:
            self._measure(None)

    def move_region(self, region: Box) -> None:
        """Losses from different regions cannot be compared, so the plot starts again, as does a running search."""
        if self.opened is None:
            return
        photo = self.opened.photo
        self._region = photo.orientation.inverse.box(region, photo.upright_frame)
        self._clear_losses()
        if self.worker.busy(Lane.SEARCH):
            self._search(self.shake.key_points if self.unexported_drag else None)
        else:
            self._measure(None)

    def export(self, target: Path) -> None:
        """Write what is on show. A running search stops first, so that the two cannot differ."""
        if self.opened is None:
            return
        self.worker.cancel(Lane.SEARCH)
        self.preview.show_shake(self.shake, settled=True)
        self.export_share = 0.0
        job = jobs.export(self.opened, self.shake, target, self._device, dict(self.preview.finished))
        self.worker.submit(Lane.EXPORT, job, self._on_export_step, partial(self._on_exported, self.shake, target))

    def _search(self, start: Array | None) -> None:
        if self.opened:
            self.progress, self.verdict = Progress(Stage.INITIALIZE, 0), None
            self.preview.pause()
            job = jobs.search(self.opened.photo, self._region, start, self._device)
            self.worker.submit(Lane.SEARCH, job, self._on_progress)

    def _measure(self, stage: Stage | None) -> None:
        assert self.opened is not None
        job = jobs.loss(self.opened.photo, self._region, self.shake, self._device)
        self.worker.submit(Lane.LOSS, job, partial(self.loss_measured.emit, stage))

    def _clear_losses(self) -> None:
        self.worker.cancel(Lane.LOSS)
        self.losses_cleared.emit()

    def _on_opened(self, opened: jobs.Opened) -> None:
        self.opened, self._region, self.shake, self.unexported_drag = opened, opened.region, STEADY, False
        self.preview.show_photo(opened)
        self._clear_losses()
        self.find_shake()
        self.photo_opened.emit()
        self.shake_changed.emit()

    def _on_progress(self, step: tuple[Progress, bool]) -> None:
        progress, worth_drafting = step
        self.progress, self.verdict = progress, progress.verdict
        if progress.shake is not None:
            self.shake = progress.shake
            self.shake_changed.emit()
            last = progress.verdict is not None
            if last or worth_drafting:
                self.preview.show_shake(self.shake, settled=last)
            if last or not self.worker.busy(Lane.LOSS):
                self._measure(progress.stage)
        self.status_changed.emit()

    def _on_export_step(self, share: float) -> None:
        self.export_share = share
        self.status_changed.emit()

    def _on_exported(self, shake: Shake, target: Path) -> None:
        self.unexported_drag &= shake is not self.shake
        self.exported.emit(target)
