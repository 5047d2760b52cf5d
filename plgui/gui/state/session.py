"""What the user has open, and the commands that change it. It knows nothing of widgets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from plgui.edits.merging import merged
from plgui.edits.model import SHAKE_FIELDS, Edits
from plgui.estimate.method import OWN_SOLVERS, Method
from plgui.estimate.progress import Stage
from plgui.estimate.region import choose_roll_regions
from plgui.export.options import DEFAULT_OPTIONS, Options, Target
from plgui.gui.state import tasks
from plgui.gui.state.autosave import Autosave
from plgui.gui.state.exports import Exports, Queued
from plgui.gui.state.history import History
from plgui.gui.state.opening import Opener
from plgui.gui.state.preview import Preview
from plgui.gui.state.scores import Scores
from plgui.gui.state.searching import Search
from plgui.gui.state.worker import EDITING_LANES, Lane, Worker
from plgui.job import Job
from plgui.photo.adjustments import Adjustments
from plgui.photo.orientation import Box, Orientation
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.editing import with_path, with_path_at
from plgui.shake.model import MAX_REACH, STEADY, Shake

SHORT_PATH = np.linspace((-3.5, -1.75), (3.5, 1.75), trajectory.KEY_POINTS, dtype=np.float32)
"""What there is to drag while the shake has no trajectory."""


class Session(QObject):
    """Boxes and key points come and go in the upright picture's orientation. Edits and Shakes are in the sensor's."""

    photo_opened = Signal()
    edits_changed = Signal()
    gesture_ended = Signal()
    """A command has cut short any drag that was going on."""
    status_changed = Signal()
    engine_started = Signal(str, object)
    """With the device's name, and a warning or None."""
    failed = Signal(str)
    undone = Signal(str)

    def __init__(self, device: str = "auto", parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.device = device
        self.worker, self.history, self.autosave = Worker(self), History(self), Autosave(self)
        self.preview, self.scores = Preview(self.worker, device, self), Scores(self.worker, device, self)
        self.opened: tasks.Opened | None = None
        self.opener = Opener(self.worker, self.autosave.wait, self)
        self.search = Search(self.worker, self.history, self.scores, self)
        self.exports = Exports(self.worker, device, self.autosave.wait, self)
        self._steering, self._label = False, ""
        self._kept_at_opening = self.history.kept
        self.worker.lanes_changed.connect(self.status_changed)
        self.worker.failed.connect(self._on_failure)
        self.opener.opened.connect(self._on_opened)
        self.opener.failed.connect(self.failed)
        self.search.advanced.connect(self.status_changed)
        self.search.moved.connect(self._show)
        self.exports.changed.connect(self.status_changed)
        self.exports.finished.connect(self._on_exported)
        self.exports.failed.connect(self.failed)
        self.autosave.failed.connect(self.failed)
        self.history.committed.connect(self._save)

    @property
    def edits(self) -> Edits:
        return self.history.current

    @property
    def shake(self) -> Shake:
        return self.edits.shake or STEADY

    @property
    def turn(self) -> Orientation:
        return self.opened.photo.orientation if self.opened else Orientation()

    @property
    def key_points(self) -> Array:
        return SHORT_PATH if self.shake.key_points is None else self.turn.offsets(self.shake.key_points)

    @property
    def region(self) -> Box:
        return self.turn.box(self.edits.region, self.opened.photo.frame) if self.opened else self.edits.region

    @property
    def roll_regions(self) -> tuple[Box, ...]:
        assert self.opened is not None
        boxes = choose_roll_regions(self.opened.photo) if self.edits.roll_regions is None else self.edits.roll_regions
        return tuple(self.turn.box(box, self.opened.photo.frame) for box in boxes)

    @property
    def searching(self) -> bool:
        return self.worker.busy(Lane.SEARCH)

    @property
    def in_gesture(self) -> bool:
        return self.edits != self.history.kept

    @property
    def running_export(self) -> Queued | None:
        """Only if it is of this photo, so that Stop never costs another's."""
        source = self.opened and self.opened.path
        return next((export for export in self.exports.queue[:1] if export.target.source == source), None)

    @property
    def next_undo(self) -> str | None:
        """A search or a drag that is still going on is the first thing that undo takes back."""
        return self._label if self.searching or self.in_gesture else self.history.next_undo

    @property
    def busy(self) -> bool:
        return self.worker.busy(*EDITING_LANES) or self.preview.busy

    def start_engine(self) -> None:
        self.worker.submit(Lane.ENGINE, tasks.start_engine(self.device), self._on_engine)

    def open(self, path: Path, otherwise: Callable[[], None] | None = None) -> None:
        """The photo that is open stays as it is unless the new one can be read. `otherwise` stands in for a message."""
        self._kept_at_opening = self.history.kept
        self.opener.open(path, otherwise)

    def close(self) -> None:
        self.finish_gestures()
        self.worker.shut_down()
        self.autosave.close()
        self.exports.close()
        self.opener.close()

    def find_shake(self) -> None:
        self._search(None)

    def refine(self) -> None:
        """Search on from the key points on show."""
        self._search(with_path(self.shake, self.turn.inverse.offsets(self.key_points)))

    def stop(self) -> None:
        """Stop whatever the user is waiting for. A stopped search keeps its best path so far."""
        if self.worker.busy(Lane.OPEN):
            self.worker.cancel(Lane.OPEN)
        elif self.searching or self.worker.busy(Lane.TRACE):
            self.stop_searching()
        elif self.opened:
            if export := self.running_export:
                self.exports.cancel(export)
            self.preview.pause()

    def stop_searching(self) -> None:
        self.search.end()
        self._show()

    def undo(self) -> None:
        self._walk(self.history.undo)
        self.undone.emit(self.history.next_redo or "")

    def redo(self) -> None:
        self._walk(self.history.redo)

    def edit_path(
        self, key_points: Array, pinned: frozenset[int], label: str, finished: bool = True, offset: complex = 0
    ) -> None:
        """The path is as it is seen `offset` pixels from the middle of the sensor."""
        points = self.turn.inverse.offsets(key_points.astype(np.float32))
        if trajectory.reach(points) <= MAX_REACH:
            self.edit_shake(with_path_at(self.shake, points, offset), label, finished, pinned)
        else:
            self.edit_shake(self.shake, label, finished)

    def edit_shake(self, shake: Shake, label: str, finished: bool = True, pinned: frozenset[int] | None = None) -> None:
        """Take the user's shake in place of any fine-tuning. A search that was running goes on from it."""
        assert self.opened is not None
        self._steering, self._label = self._steering or self.searching, label
        self.search.end()
        if shake.fits(self.opened.photo.frame[2:]):
            verdict = self.edits.verdict if shake.kernel is self.shake.kernel else None
            self.history.change(shake=shake, pinned=self.edits.pinned if pinned is None else pinned, verdict=verdict)
        if finished:
            self.history.commit(label, SHAKE_FIELDS)
            if self._steering:
                self.refine()
        self._show()

    def use_shake(self, shake: Shake, label: str, adjustments: Adjustments | None = None) -> None:
        self.finish_gestures()
        self.search.end()
        if shake is not self.edits.shake:
            self.history.change(shake=shake, pinned=frozenset(), verdict=None)
        self.history.change(adjustments=adjustments or self.edits.adjustments)
        self.history.commit(label, [*SHAKE_FIELDS, "adjustments"])
        self._show()

    def adjust(self, label: str, finished: bool = True, **fields: Any) -> None:
        self._label = label
        self.history.change(adjustments=replace(self.edits.adjustments, **fields))
        if finished:
            self.history.commit(label, ["adjustments"])
        self._show()

    def use_method(self, method: Method) -> None:
        """Search again with it. Another method brings its own solver."""
        self.finish_gestures()
        self.search.end()
        if method.name != self.edits.method.name:
            self.history.change(adjustments=replace(self.edits.adjustments, solver=OWN_SOLVERS[method.name]))
        self.history.change(method=method)
        self.history.commit("Change the method", ["method", "adjustments"])
        self.find_shake()

    def move_region(self, region: Box) -> None:
        self._change_regions("Move the region", region=self._on_sensor(region))

    def set_roll_regions(self, regions: Sequence[Box], label: str) -> None:
        self._change_regions(label, roll_regions=tuple(map(self._on_sensor, regions)))

    def export(self, path: Path, options: Options = DEFAULT_OPTIONS, overwrite: bool = True) -> None:
        """Write what is on show. A running search stops first, so that the two cannot differ."""
        assert self.opened is not None
        self._export(Target(path, self.opened.path, overwrite, options))

    def replace_original(self) -> None:
        """Likewise, over the photo's own file."""
        assert self.opened is not None
        self._export(Target(self.opened.path, self.opened.path, in_place_of=self.opened.store.identity.file_sha256))

    def finish_gestures(self) -> None:
        self._steering = False
        self.history.commit(self._label, ["adjustments"])
        if not self.searching:
            self.history.commit(self._label, SHAKE_FIELDS)
        self.gesture_ended.emit()

    def _export(self, target: Target) -> None:
        self.stop_searching()
        job = Job.with_shake(self.preview.development.photo, self.shake, self.device, self.edits.adjustments)
        self.exports.add_shown(job, target, self.preview.finished)

    def _on_sensor(self, box: Box) -> Box:
        assert self.opened is not None
        return self.turn.inverse.box(box, self.opened.photo.upright_frame)

    def _change_regions(self, label: str, **fields: object) -> None:
        """A running search starts again with them."""
        self.history.change(**fields)
        self.history.commit(label, fields)
        if self.opened and self.searching:
            self.search.run(self.opened.photo, self.device)
        self._show()

    def _walk(self, step: Callable[[], None]) -> None:
        if self.opened:
            self.finish_gestures()
            self.search.end()
            step()
            self._show()

    def _search(self, start: Shake | None) -> None:
        if self.opened:
            self.finish_gestures()
            self.search.end()
            self.search.start = start
            self._label = self.search.label
            self.search.run(self.opened.photo, self.device)
            self._show()

    def _show(self, stage: Stage | None = None) -> None:
        assert self.opened is not None
        shake, settled = self.shake, not self.searching and not self.history.pending(SHAKE_FIELDS)
        at_rest = settled and not self.history.pending(["adjustments"])
        self.preview.show(shake, self.edits.adjustments, self.edits.region, at_rest)
        self.scores.look_at(self.opened.photo, self.edits.region)
        if stage or not self.searching:
            self.scores.follow(shake, self.edits.others, settled, stage)
        self.edits_changed.emit()
        self.status_changed.emit()

    def _save(self) -> None:
        if self.opened:
            self.autosave.save(self.history.kept)

    def _on_engine(self, about: tuple[str, str | None]) -> None:
        self.preview.start_drafting()
        self.engine_started.emit(*about)

    def _on_opened(self, opened: tasks.Opened) -> None:
        self.finish_gestures()
        self.worker.cancel(Lane.OPEN, Lane.SEARCH, Lane.PICK, Lane.TRACE)
        self.autosave.follow(opened.store, opened.edits)
        if self.opened and self.opened.store == opened.store:  # It may have been edited while it was being read.
            base = self.opened.edits if self.autosave.unsaved else self._kept_at_opening
            opened = replace(opened, edits=merged(base, self.history.kept, opened.edits)[0])
        self.opened = opened
        self.history.reset(opened.edits)
        self.preview.show_photo(opened)
        if opened.edits.shake is None:
            self.find_shake()
        self._show()
        self.photo_opened.emit()
        if opened.problem:
            self.failed.emit(opened.problem)

    def _on_exported(self) -> None:
        if self.opened:
            self._show()

    def _on_failure(self, lane: Lane, message: str) -> None:
        if lane is not Lane.EXPORT:
            self.failed.emit(message)
        if lane in {Lane.SEARCH, Lane.EXPORT} and self.opened:
            self.finish_gestures()
            self._show()
