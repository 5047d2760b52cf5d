"""Makes docs/pictures from the real window, on the sample. On a server, run it under xvfb-run."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from plgui.gui.app import started
from plgui.gui.state.rendering import View
from plgui.gui.state.worker import Lane
from plgui.gui.window import MainWindow

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
SLIP = 8, -7
"""The drag starts with the last key point this many pixels out of place."""
MOVES, MOVE_MS, REST_MS = 22, 70, 1500


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PLGUI_DATA"] = folder
        with started("auto") as window:
            window.resize(1240, 760)
            commands = window.commands
            for action in (commands.sample, commands.region, commands.views[View.SPLIT]):
                action.trigger()
                wait_while(lambda: window.session.busy)
            grabbed(window).save(PICTURES / "window.png", optimize=True)
            commands.actual.trigger()
            wait_while(lambda: window.session.busy)
            before, after = (window.session.preview.frames[name].pixels for name in ("original", "shown"))
            gap = np.full((len(before), 6, 3), 255, np.uint8)
            Image.fromarray(np.hstack([before, gap, after])).save(PICTURES / "before-and-after.jpg", quality=92)

            commands.views[View.RESULT].trigger()
            commands.fit.trigger()
            (first, *frames), durations = zip(*drag(window), strict=True)
            first.save(PICTURES / "drag.webp", save_all=True, append_images=frames, duration=durations, quality=70)


def drag(window: MainWindow) -> Iterator[tuple[Image.Image, int]]:
    """Frames, with their milliseconds, of a wrong key point being dragged back to where the search had put it."""
    session, editor, button = window.session, window.panel.editor, Qt.MouseButton.LeftButton
    right, wrong = session.key_points, session.key_points.copy()
    wrong[-1] += SLIP
    session.edit_path(wrong, frozenset(), "Move a point")
    wait_while(lambda: session.busy)
    yield grabbed(window), REST_MS
    start, end = (editor.to_widget(points[-1]) for points in (wrong, right))
    QTest.mousePress(editor, button, pos=start.toPoint())
    for share in np.sin(np.linspace(0, np.pi / 2, MOVES + 1)[1:]) ** 2:
        QTest.mouseMove(editor, (start + (end - start) * float(share)).toPoint())
        wait_while(lambda: session.worker.busy(Lane.DRAFT, Lane.FRAME))
        yield grabbed(window), MOVE_MS
    QTest.mouseRelease(editor, button, pos=end.toPoint())
    wait_while(lambda: session.busy)
    yield grabbed(window), 2 * REST_MS


def grabbed(window: MainWindow) -> Image.Image:
    image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
    return Image.frombytes("RGB", image.size().toTuple(), bytes(image.constBits()), "raw", "RGB", image.bytesPerLine())


def wait_while(busy: Callable[[], bool]) -> None:
    while busy():
        QEventLoop().processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


if __name__ == "__main__":
    main()
