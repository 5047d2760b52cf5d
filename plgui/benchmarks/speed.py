"""Times for the main job, on a small and a large simulated RAW file."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

import plgui
from plgui.benchmarks.quality import collage
from plgui.runtime.arrays import Array
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, tremor, write_dng

SIZES = {"1.6 MP": (1536, 1024), "24 MP": (6000, 4000)}


def speed(photographs: Sequence[Array], device: str) -> Iterator[str]:
    rng = np.random.default_rng(0)
    grey = shaken(collage(rng, photographs, 255, 255)[..., 1] ** 0.45, kernel_of(tremor(rng, 17)))
    noisy = rng.poisson(20 * grey.clip(0)) / 20
    seconds = min(_timed(plgui.deblur, noisy, 20, device=device) for _ in range(3))
    yield f"255 px grey: API, blind, warm {seconds:.1f} s"
    for name, size in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            source, kernel = Path(folder, "shot.dng"), kernel_of(tremor(rng, 30), 0.45)
            write_dng(source, shaken(collage(rng, photographs, *size), kernel), Camera(150), rng)
            yield f"{name}: API, given the kernel {_timed(plgui.deblur, source, kernel=kernel, device=device):.1f} s"
            yield f"{name}: API, blind {_timed(plgui.deblur, source, device=device):.1f} s"
            command = [sys.executable, "-m", "plgui", "deblur", source, "-o", Path(folder, "a.png"), "--device", device]
            yield f"{name}: command line, blind, to PNG {_timed(subprocess.run, command, check=True):.1f} s"
            yield from (f"{name}: window, {line}" for line in _through_window(source, Path(folder, "b.png"), device))


def _through_window(source: Path, target: Path, device: str) -> list[str]:
    """Seconds from opening the file to each thing that the user waits for."""
    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    from plgui.gui.window import MainWindow
    from plgui.gui.worker import Lane

    application, window = QApplication.instance() or QApplication(["plgui"]), MainWindow(device)
    window.show()
    lines, start = [], time.perf_counter()

    def wait_for(what: str, *lanes: Lane) -> None:
        while window.session.worker.busy(*lanes):
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        lines.append(f"{what} at {time.perf_counter() - start:.1f} s")

    window.open(source)
    wait_for("first picture", Lane.OPEN)
    wait_for("shake found", Lane.SEARCH)
    window.session.export(target)
    wait_for("exported", Lane.EXPORT)
    window.quit()
    return lines


def _timed(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start
