"""Makes docs/screenshot.png from the real window, on the sample. On a server, run it under xvfb-run."""

import gc
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from plgui.gui.theme import apply_theme
from plgui.gui.window import SAMPLE, MainWindow
from plgui.gui.worker import Lane


def main() -> None:
    gc.disable()
    application = QApplication(["plgui"])
    apply_theme(application)
    window = MainWindow()
    window.resize(1180, 720)
    window.show()
    window.session.start_engine()
    window.open(SAMPLE)
    while window.session.worker.busy(*Lane):
        application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    window.region_action.trigger()
    window.compare_action.trigger()
    application.processEvents()
    window.grab().save(str(Path(__file__).parent.parent / "docs" / "screenshot.png"))
    window.quit()


if __name__ == "__main__":
    main()
