"""Starting the application."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtWidgets import QApplication

from plgui.gui.theme import apply_theme
from plgui.gui.window import MainWindow

SWITCH_INTERVAL = 0.0003
"""Seconds. The interface waits this long for a busy thread each time that it comes back from Qt."""


def run(photo: Path | None, device: str) -> int:
    with started(device, photo) as window:
        for request in (signal.SIGINT, signal.SIGTERM):
            signal.signal(request, lambda *_: window.quit())
        return QApplication.exec()


@contextmanager
def started(device: str, photo: Path | None = None) -> Iterator[MainWindow]:
    """The window, drawn, with the engine loading behind it."""
    application = QApplication(["plgui"])
    apply_theme(application)
    # A collection that ran on a worker's thread would destroy widgets there, which crashes Qt.
    collector = GarbageCollector()
    sys.setswitchinterval(SWITCH_INTERVAL)
    window = MainWindow(device)
    window.show()
    application.processEvents()
    if photo:
        window.files.open(photo)
    window.session.start_engine()
    try:
        yield window
    finally:
        window.quit()
        collector.timer.stop()
