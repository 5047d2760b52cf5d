"""Starting the application."""

import signal
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtWidgets import QApplication

from plgui.gui.theme import apply_theme
from plgui.gui.window import MainWindow


def run(photo: Path | None, device: str) -> int:
    application = QApplication(["plgui"])
    apply_theme(application)
    # A collection that ran on the worker's thread would destroy widgets there, which crashes Qt.
    collector = GarbageCollector()
    window = MainWindow(device)
    window.show()
    if photo:
        window.open(photo)
    window.session.start_engine()
    signal.signal(signal.SIGINT, lambda *_: window.quit())
    status = application.exec()
    window.session.worker.shut_down()
    collector.timer.stop()
    return status
