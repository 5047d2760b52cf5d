"""The process that `plgui benchmark window` starts for a folder. It takes that, a device and a develop's seconds."""

import json
import mmap
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QTimer

from plgui.benchmarks.driver import SCREEN, Driver
from plgui.gui.app import started
from plgui.gui.state.worker import Lane


class Browsing(Driver):
    def browse(self, folder: Path, develop: float) -> None:
        window, session, shoot, busy = self.window, self.session, self.window.shoot, self.session.worker.busy
        self.wait(lambda: not busy(Lane.ENGINE))
        self._longest, start = 0.0, time.perf_counter()
        window.files.open(folder)
        self.time(
            "open to a screenful of thumbnails, s", lambda: bool(shoot.thumbnails) and not busy(Lane.THUMBNAIL), start
        )
        self.wait(lambda: shoot.photos[1] in shoot.summaries and not session.busy)
        for kind in ("", "steady", "shaken"):  # The first may have begun while the open photo was being restored.
            while kind and (shoot.photos.index(window.analyst.working_on or folder) % 2) != (kind == "shaken"):
                self.analyse_one()
            seconds = self.analyse_one()
            if kind:
                self.figures[f"a {kind} photo to its verdict, develops"] = seconds / develop
        start = time.perf_counter()
        window.commands.next_photo.trigger()
        preview = session.preview
        self.time(
            "next photo, analysed, to its first picture, s",
            lambda: not busy(Lane.OPEN) and "shown" in preview.frames,
            start,
        )
        self.time("to its restored picture, s", lambda: not preview.result.untouched and not busy(Lane.FRAME), start)
        self.wait(lambda: not window.analyst.paused)
        self.drag_point("during analysis")
        window.commands.thumbnail_grid.trigger()
        bar = window.browser.strip.verticalScrollBar()
        for step in range(1, 21):
            bar.setValue(bar.maximum() * step // 20)
            self.idle(0.3)
        self.figures["longest stall, ms"] = 1000 * self._longest

    def analyse_one(self) -> float:
        path, start = self.window.analyst.working_on, time.perf_counter()
        self.wait(lambda: self.window.analyst.working_on != path)
        return time.perf_counter() - start


def memory() -> float:
    """In GiB, of this process and its children. Only Linux tells."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            pages += int(fields[21]) * (str(os.getpid()) in {path.parent.name, fields[1]})
    return pages * mmap.PAGESIZE / 2**30


def main(folder: str, device: str, develop: str) -> None:
    with started(device) as window:
        window.resize(*SCREEN)
        driver, sizes, meter = Browsing(window), [0.0], QTimer(window, interval=500)
        meter.timeout.connect(lambda: sizes.append(memory()))
        meter.start()
        driver.browse(Path(folder), float(develop))
    print(json.dumps(driver.figures | {"peak memory of all its processes, GiB": max(sizes)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
