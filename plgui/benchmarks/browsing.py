"""The process that `plgui benchmark window` starts for a folder. It takes that, a device and a develop's seconds."""

import json
import re
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from plgui.benchmarks.driver import SCREEN, Driver
from plgui.gui.app import started
from plgui.gui.state.worker import Lane

CHOOSING = 2.0
"""Seconds that the user takes to choose the folder."""


class Browsing(Driver):
    def browse(self, folder: Path, develop: float) -> None:
        window, session, shoot, busy = self.window, self.session, self.window.shoot, self.session.worker.busy
        self.wait(lambda: not busy(Lane.ENGINE))
        self.idle(CHOOSING)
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
    """In GiB, of this process and its children, with what they share counted once. Only Linux tells."""
    kibibytes, children = 0, Path("/proc/self/task").glob("*/children")
    with suppress(OSError):  # One has just ended.
        for process in ("self", *(child for path in children for child in path.read_text().split())):
            sizes = re.findall(r"^Pss: +(\d+)", Path("/proc", process, "smaps_rollup").read_text(), re.MULTILINE)
            kibibytes += sum(map(int, sizes))
    return kibibytes / 2**20


def main(folder: str, device: str, develop: str) -> None:
    sizes, done = [0.0], threading.Event()

    def meter() -> None:
        while not done.wait(1):
            sizes.append(memory())

    with started(device) as window:
        window.resize(*SCREEN)
        threading.Thread(target=meter, daemon=True).start()
        driver = Browsing(window)
        driver.browse(Path(folder), float(develop))
        done.set()
    print(json.dumps(driver.figures | {"peak memory of all its processes, GiB": max(sizes)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
