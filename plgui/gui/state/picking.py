"""Commands that take something from a place in the photo or from a file: a streak, a grey, a kernel."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal

from plgui.develop.balance import neutralising
from plgui.gui.state.jobs import once
from plgui.gui.state.session import Session
from plgui.gui.state.worker import Lane
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.files import check_target
from plgui.shake import kernel_files
from plgui.shake.model import Shake
from plgui.shake.streaks import GRIP, isolated
from plgui.shake.tracing import traced_at_any_size

STREAK_REACH = 200
GREY_REACH = 12
Item = TypeVar("Item")


class Picking(QObject):
    streak_found = Signal(object)
    """With the upright picture around it, centred on the path."""
    kernel_exported = Signal(Path)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session

    def trace_streak(self, x: int, y: int, slack: float) -> None:
        """The click at (x, y) of the upright picture may have missed the streak by `slack` of its pixels."""
        photo, spot = self._photo(), self._spot(x, y)
        self._run(lambda: _streak_at(photo, spot, slack), self._on_streak)

    def pick_grey(self, x: int, y: int) -> None:
        photo, spot = self._photo(), self._spot(x, y).grown(GREY_REACH)
        self._run(
            lambda: neutralising(photo, spot), lambda to: self._session.adjust("Pick grey", warmth=to[0], tint=to[1])
        )

    def import_kernel(self, path: Path) -> None:
        def read() -> Shake:
            shake = kernel_files.read_kernel(path)
            kernel = to_sensor.image(shake.kernel).copy()
            return replace(shake, kernel=kernel, key_points=traced_at_any_size(kernel) if kernel.size > 1 else None)

        to_sensor = self._session.turn.inverse
        self._run(read, lambda shake: self._session.use_shake(shake, "Import a kernel"))

    def export_kernel(self, target: Path) -> None:
        def write() -> Path:
            check_target(target, source, True, kernel_files.SUFFIXES)  # The dialog has asked.
            kernel_files.write_kernel(target, kernel)
            return target

        assert self._session.opened is not None
        source, kernel = self._session.opened.path, self._session.turn.image(self._session.shake.kernel)
        self._run(write, self.kernel_exported.emit)

    def _photo(self) -> Photo:
        assert self._session.opened is not None
        return self._session.opened.photo

    def _spot(self, x: int, y: int) -> Box:
        photo = self._photo()
        left, top = photo.sensor_places(np.array([x, y])).round().clip(0, np.subtract(photo.frame[2:], 1))
        return Box(int(left), int(top), 1, 1)

    def _run(self, work: Callable[[], Item], then: Callable[[Item], None]) -> None:
        self._session.worker.submit(Lane.PICK, once(work), then)

    def _on_streak(self, found: tuple[Shake, Array]) -> None:
        self._session.use_shake(found[0], "Trace a streak")
        self.streak_found.emit(self._session.turn.image(found[1]))


def _streak_at(photo: Photo, spot: Box, slack: float) -> tuple[Shake, Array]:
    window = spot.grown(STREAK_REACH).overlap(photo.frame)
    light = (photo.interpolated(window) * photo.white_balance[: photo.colours]).clip(max=photo.clip).mean(axis=2)
    streak, (x, y) = isolated(light, spot.within(window)[:2], max(GRIP, slack))
    radius = len(streak) // 2 + 4
    surroundings = np.pad(light, radius, "edge")[y : y + 2 * radius + 1, x : x + 2 * radius + 1]
    return Shake.along(traced_at_any_size(streak)), surroundings
