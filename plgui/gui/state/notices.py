"""What the engine has to say while it works, such as that it has left the GPU."""

import logging
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

ENGINE = logging.getLogger("plgui.restore")


class Notices(QObject):
    arrived = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._handler = _Relay(self.arrived.emit)
        ENGINE.addHandler(self._handler)

    def close(self) -> None:
        ENGINE.removeHandler(self._handler)


class _Relay(logging.Handler):
    def __init__(self, send: Callable[[str], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(record.getMessage())
