"""The process that `plgui benchmark window` starts. It takes a photo, a device and its launch time, and prints JSON."""

import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QStyle, QStyleOptionSlider, QWidget

from plgui.gui.app import started
from plgui.gui.panels.slider_row import SliderRow
from plgui.gui.state.worker import Lane
from plgui.gui.window import MainWindow
from plgui.restore.grid import tile_grid

LEFT = Qt.MouseButton.LeftButton
DRAG_SECONDS, MOVE_SECONDS = 3.0, 1 / 100
SCREEN = 1366, 768


class Driver:
    def __init__(self, window: MainWindow) -> None:
        self.window, self.session, self.figures = window, window.session, dict[str, float]()
        self._beat, self._longest = time.perf_counter(), 0.0
        self._pulse = QTimer(window, timerType=Qt.TimerType.PreciseTimer, interval=2)
        self._pulse.timeout.connect(self._feel_pulse)
        self._pulse.start()

    def run(self, source: Path) -> None:
        window, session, preview, busy = self.window, self.session, self.session.preview, self.session.worker.busy
        self.time("open to first picture, s", lambda: "shown" in preview.frames)
        self.wait(lambda: not busy(Lane.ENGINE))
        self.figures["longest stall while torch loads, ms"], self._longest = 1000 * self._longest, 0.0
        self.time("from then to the shake found, s", lambda: not session.searching)
        self.wait(lambda: not busy(Lane.IN_VIEW))
        self.drag_point("fitted")
        self.wait(lambda: not busy(Lane.IN_VIEW))
        window.commands.actual.trigger()
        self.wait(lambda: not busy(Lane.IN_VIEW, Lane.LOSS))
        self.idle(1.0)
        self.drag_point("at 100%")
        assert session.opened is not None
        region = {box for box in tile_grid(session.opened.photo.frame) if min(box.overlap(session.edits.region)[2:])}
        start = time.perf_counter()
        self.time("release to full quality in view, s", lambda: not preview.result.untouched and not busy(Lane.FRAME))
        self.time(
            "release to the export's own tiles in the region, s", lambda: region <= {*preview.result.tiles}, start
        )
        window.tabs.setCurrentWidget(window.sliders)
        for name, row in window.sliders.rows.items():
            self.drag_slider(name.replace("_", " "), row)
        window.tabs.setCurrentWidget(window.panel)

        stops, target = [], source.with_suffix(".png")
        for task in (session.find_shake, session.refine, lambda: session.export(target)):
            for delay in (0.15, 0.4, 0.9):
                task()
                self.idle(delay)
                start = time.perf_counter()
                window.commands.stop.trigger()
                self.wait(lambda: not session.worker.winding_down())
                stops.append(time.perf_counter() - start)
        self.figures["slowest Stop or Cancel to idle, s"] = max(stops)
        window.commands.half_turn.trigger()
        session.export(target)
        self.time("export with no tile finished, s", lambda: not busy(Lane.EXPORT))
        window.tabs.setCurrentWidget(window.frame_panel)
        self.drag_slider("roll", window.frame_panel.roll)
        self.figures["longest stall after that, ms"] = 1000 * self._longest

    def drag_point(self, zoom: str) -> None:
        editor = self.window.panel.editor
        start = editor.to_widget(editor.key_points[3]).toPoint()
        redraws = self.drag(f"drafts a second, {zoom}", editor, start)
        self.figures[f"drag to redrawn kernel, {zoom}, 95th percentile, ms"] = 1000 * redraws[len(redraws) * 95 // 100]

    def drag_slider(self, name: str, row: SliderRow) -> None:
        preview, busy = self.session.preview, self.session.worker.busy
        slider, style = row.slider, QStyleOptionSlider()
        slider.initStyleOption(style)
        handle = slider.style().subControlRect(
            QStyle.ComplexControl.CC_Slider, style, QStyle.SubControl.SC_SliderHandle, slider
        )
        self.drag(f"{name}: pictures a second while dragging", slider, handle.center())
        self.time(
            f"{name}: release to full quality in view, s", lambda: not preview.result.untouched and not busy(Lane.FRAME)
        )
        self.session.undo()
        self.wait(lambda: not busy(Lane.IN_VIEW))

    def drag(self, what: str, widget: QWidget, start: QPoint) -> list[float]:
        """Circle with the button down, and count the pictures. Returns the times to redraw the widget, in order."""
        pictures, redraws, begun = set(), [], time.perf_counter()
        QTest.mousePress(widget, LEFT, pos=start)
        while (elapsed := time.perf_counter() - begun) < DRAG_SECONDS:
            angle = 2 * math.tau * elapsed / DRAG_SECONDS
            QTest.mouseMove(widget, start + QPoint(round(30 * math.sin(angle)), round(20 - 20 * math.cos(angle))))
            widget.repaint()
            redraws.append(time.perf_counter() - begun - elapsed)
            self.idle(MOVE_SECONDS - redraws[-1])
            order = self.session.preview.frames["shown"].order
            pictures.add((order.mipmaps[-1], order.development))
        QTest.mouseRelease(widget, LEFT, pos=start)
        self.figures[what] = len(pictures) / DRAG_SECONDS
        return sorted(redraws)

    def time(self, what: str, done: Callable[[], bool], start: float | None = None) -> None:
        start = start or time.perf_counter()
        self.wait(done)
        self.figures[what] = time.perf_counter() - start

    def idle(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() >= end)

    def wait(self, done: Callable[[], bool]) -> None:
        loop = QEventLoop()
        loop.processEvents()
        while not done():
            loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def _feel_pulse(self) -> None:
        now = time.perf_counter()
        self._beat, self._longest = now, max(self._longest, now - self._beat)


def main(source: str, device: str, launched: str) -> None:
    with started(device, Path(source)) as window:
        launch = time.time() - float(launched)
        window.resize(*SCREEN)
        driver = Driver(window)
        driver.run(Path(source))
    print(json.dumps({"launch to window, s": launch} | driver.figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
