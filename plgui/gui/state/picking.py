"""Commands that take something from a place in the photo or from a file: a grey, or a kernel."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from plgui.develop.balance import neutralising
from plgui.gui.state.session import Session
from plgui.gui.state.tasks import once
from plgui.gui.state.worker import Lane
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.files import check_target
from plgui.shake import kernel_files
from plgui.shake.model import Shake
from plgui.shake.tracing import traced_at_any_size

GREY_REACH = 12


class Picking(QObject):
    kernel_exported = Signal(Path)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session

    def pick_grey(self, x: int, y: int) -> None:
        photo = self._photo()
        spot = Box(*photo.sensor_pixel(x, y), 1, 1).grown(GREY_REACH)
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
            check_target(target, source, True, kernel_files.SUFFIXES)
            kernel_files.write_kernel(target, kernel)
            return target

        assert self._session.opened is not None
        source, kernel = self._session.opened.path, self._session.turn.image(self._session.shake.kernel)
        self._run(write, self.kernel_exported.emit)

    def _photo(self) -> Photo:
        assert self._session.opened is not None
        return self._session.opened.photo

    def _run[Item](self, work: Callable[[], Item], then: Callable[[Item], None]) -> None:
        self._session.worker.submit(Lane.PICK, once(work), then)
