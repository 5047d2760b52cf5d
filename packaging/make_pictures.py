"""Makes docs/pictures from the real window, on the sample and simulated shots. On a server, run it under xvfb-run."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from skimage import data

from plgui.estimate.progress import Stage
from plgui.gui.app import started
from plgui.gui.file_commands import SAMPLE
from plgui.gui.state.rendering import View
from plgui.gui.state.shoot import WAITING
from plgui.gui.state.worker import Lane
from plgui.gui.window import MainWindow
from plgui.job import Job
from plgui.photo import srgb
from plgui.photo.orientation import Box
from plgui.settings import Settings
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, tremor, write_dng

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
SLIP = 8, -7
"""The drag starts with the last key point this many pixels out of place."""
SHOTS = ("chelsea", 18), ("rocket", 0), ("astronaut", 26), ("chelsea", 0), ("rocket", 22), ("astronaut", 0)
"""scikit-image's free photographs, and the shake in pixels."""
DETAIL = Box(280, 110, 200, 200)
CAPTIONS = {Stage.INITIALIZE: "1. Initialization", Stage.SEARCH: "2. Key points", Stage.FINE_TUNE: "3. Fine-tuning"}
GRID_HEIGHT = 510
MOVES, MOVE_MS, REST_MS, LAYOUT_MS = 22, 70, 1500, 60


def main() -> None:
    stages().save(PICTURES / "stages.png", optimize=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PLGUI_DATA"] = folder
        with started("auto", shoot(Path(folder, "shoot"))) as window:
            window.resize(1300, 800)
            commands = window.commands
            wait_while(lambda: window.session.busy or bool(window.shoot.counts[WAITING]))
            commands.views[View.SPLIT].trigger()
            wait_while(lambda: window.session.busy)
            grabbed(window).save(PICTURES / "window.png", optimize=True)
            commands.thumbnail_grid.trigger()
            wait_while(lambda: len(window.shoot.thumbnails) < len(window.shoot.photos))
            grabbed(window).crop((0, 0, window.width(), GRID_HEIGHT)).save(PICTURES / "grid.png", optimize=True)
            commands.thumbnail_grid.trigger()
            commands.actual.trigger()
            wait_while(lambda: window.session.busy)
            before, after = (window.session.preview.frames[name].pixels for name in ("original", "shown"))
            gap = np.full((len(before), 6, 3), 255, np.uint8)
            Image.fromarray(np.hstack([before, gap, after])).save(PICTURES / "before-and-after.jpg", quality=92)

            commands.views[View.RESULT].trigger()
            commands.fit.trigger()
            (first, *frames), durations = zip(*drag(window), strict=True)
            first.save(PICTURES / "drag.webp", save_all=True, append_images=frames, duration=durations, quality=70)


def stages() -> Image.Image:
    """The sample as shot, its kernel after each stage of the search, and the result."""
    job = Job.open(SAMPLE, Settings(), "auto")
    kernels = {step.stage: step.shake.kernel for step in job.search() if step.shake}
    photo, widest = job.photo, max(len(kernel) for kernel in kernels.values())
    scenes = photo.interpolated(DETAIL), job.proof(DETAIL, 1).scene
    before, after = (job.development.display(scene, np.uint8) for scene in scenes)
    panels = {"Photo": before}
    for stage, caption in CAPTIONS.items():
        kernel = np.pad(kernels[stage], (widest - len(kernels[stage])) // 2)
        panels[caption] = np.uint8(255 * (kernel / kernel.max()) ** 0.6)
    panels["Result"], step = after, DETAIL.width + 8
    figure = Image.new("RGB", (len(panels) * step - 8, DETAIL.height + 30), "white")
    for place, (caption, pixels) in enumerate(panels.items()):
        figure.paste(Image.fromarray(pixels).resize(DETAIL[2:], Image.Resampling.NEAREST), (place * step, 0))
        middle = place * step + DETAIL.width / 2, DETAIL.height + 16
        ImageDraw.Draw(figure).text(middle, caption, "black", anchor="mm", font_size=16)
    return figure


def shoot(folder: Path) -> Path:
    folder.mkdir()
    shutil.copy(SAMPLE, folder / "IMG_0001.dng")
    rng = np.random.default_rng(0)
    for number, (name, extent) in enumerate(SHOTS, 2):
        light = 0.8 * srgb.decode(getattr(data, name)() / 255).astype(np.float32)[:340, :480]
        light = shaken(light, kernel_of(tremor(rng, extent))) if extent else light
        write_dng(folder / f"IMG_{number:04}.dng", light, Camera(300), rng)
    return folder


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
    QTest.qWait(LAYOUT_MS)
    image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
    return Image.frombytes("RGB", image.size().toTuple(), bytes(image.constBits()), "raw", "RGB", image.bytesPerLine())


def wait_while(busy: Callable[[], bool]) -> None:
    while busy():
        QEventLoop().processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


if __name__ == "__main__":
    main()
