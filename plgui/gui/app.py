"""Starting the application."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtWidgets import QApplication, QMessageBox

from plgui.gui.theme import apply_theme
from plgui.gui.window import MainWindow
from plgui.runtime.log import explained

DESKTOP_ID = "app.plgui.plgui"
SWITCH_INTERVAL = 0.0003
"""Seconds. The interface waits this long for a busy thread each time that it comes back from Qt."""


def run(photos: Sequence[Path], device: str, in_place: bool = False) -> int:
    with started(device, *photos) as window:
        if in_place:
            window.handing_over.offer_to_replace(photos[0].absolute())
        sys.excepthook = partial(report_fault, window)
        for request in (signal.SIGINT, signal.SIGTERM):
            signal.signal(request, lambda *_: window.quit())
        return QApplication.exec()


def report_fault(window: MainWindow, _kind: type, error: BaseException, _trace: object) -> None:
    """For an error in an event's handler. One in painting would come again and again, so one shows at a time."""
    message = explained(error, "the window")
    if not window.findChildren(QMessageBox):
        window.session.failed.emit(message)


@contextmanager
def started(device: str, *photos: Path) -> Iterator[MainWindow]:
    """The window, drawn, with the engine loading behind it."""
    application = QApplication(["plgui"])
    application.setDesktopFileName(DESKTOP_ID)
    apply_theme(application)
    # A collection that ran on a worker's thread would destroy widgets there, which crashes Qt.
    collector = GarbageCollector()
    sys.setswitchinterval(SWITCH_INTERVAL)
    window = MainWindow(device)
    window.show()
    application.processEvents()
    if photos:
        window.files.open(*photos)
    window.session.start_engine()
    try:
        yield window
    finally:
        window.quit()
        collector.timer.stop()
