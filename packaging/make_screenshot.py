"""Makes docs/screenshot.png from the real window, on the sample. On a server, run it under xvfb-run."""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop

from plgui.gui.app import started
from plgui.gui.state.rendering import View


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PLGUI_DATA"] = folder
        with started("auto") as window:
            window.resize(1240, 760)
            for action in (window.commands.sample, window.commands.region, window.commands.views[View.SPLIT]):
                action.trigger()
                while window.session.busy:
                    QEventLoop().processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            window.grab().save(str(Path(__file__).parent.parent / "docs" / "screenshot.png"))


if __name__ == "__main__":
    main()
