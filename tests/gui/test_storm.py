"""Random actions at random moments must leave no crash, no stale picture and no running thread."""

import random

import gestures
import numpy as np
import pytest
import torch
from gestures import LEFT, drag_key_point, on_screen, open_and_settle, press, showing, wait_until_idle
from helpers import PATH, read_png, scene
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from plgui.develop.development import Development
from plgui.restore.tiles import restore
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, write_dng

KEYS = (
    "Ctrl+Z Ctrl+Z Ctrl+Y Ctrl+R Ctrl+F Ctrl+B Esc N P A Del H ] . Left Shift+Down 1 2 3 4 5 Ctrl+0 Ctrl+1 D M E Return"
    " L T S C C R Ctrl+G Ctrl+C Ctrl+V Ctrl+A Ctrl+Right Ctrl+Left"
)


@pytest.mark.parametrize("seed", range(4))
def test_storm(qtbot, launch, tmp_path, seed):
    rng, photos = random.Random(seed), [tmp_path / "upright.dng", tmp_path / "turned.dng"]
    for path, name, orientation in zip(photos, ("astronaut", "coffee"), (1, 6), strict=True):
        light = shaken(scene(name), kernel_of(PATH))[:200, 150:390]
        write_dng(path, light, Camera(400, orientation=orientation), np.random.default_rng(0))
    window = launch()

    def relaunch():
        nonlocal window
        window.quit()
        window = launch()

    def drag():
        index, by = rng.randrange(len(window.session.key_points)), (rng.randint(-40, 40), rng.randint(-40, 40))
        drag_key_point(window, index, by, release=rng.random() < 0.7)

    def slide():
        slider = rng.choice([*window.sliders.rows.values(), window.panel.thickness, window.frame_panel.roll]).slider
        slider.setValue(rng.randint(slider.minimum(), slider.maximum()))

    def touch_the_photo():
        widget = rng.choice(window.comparing.panes[:2]) if window.comparison.chosen else window.canvas
        start = QPoint(rng.randrange(widget.width()), rng.randrange(widget.height()))
        gestures.drag(widget, start, rng.choice([(0, 0), (rng.randint(-60, 60), rng.randint(-60, 60))]))

    def browse():
        strip, browser = window.browser.strip, window.browser
        QTest.keyClick(rng.choice([browser.groups, browser.orders]), rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))
        QTest.mouseClick(strip.viewport(), LEFT, pos=strip.visualRect(strip.index_of(rng.choice(photos))).center())
        rng.choice([window.commands.analyse, window.commands.undo_paste]).trigger()

    actions = {
        touch_the_photo: 4,
        browse: 1,
        lambda: window.files.open(rng.choice(photos)): 2,
        relaunch: 1,
        drag: 5,
        slide: 3,
        lambda: QTest.mouseRelease(window.panel.editor, LEFT): 2,
        lambda: press(window, rng.choice(KEYS.split())): 28,
        lambda: window.session.export(tmp_path / "out.png"): 2,
    }
    for _ in range(130):
        (action,) = rng.choices(list(actions), actions.values()) if window.session.opened else list(actions)[:1]
        action()
        qtbot.wait(rng.choice([0, 0, 2, 10, 40, 150]))
        assert showing(window, QMessageBox) is None

    QTest.mouseRelease(window.panel.editor, LEFT)
    if window.session.opened is None:
        open_and_settle(qtbot, window, photos[0])
    wait_until_idle(qtbot, window)
    if window.commands.tool_group.checkedAction():
        press(window, "Esc")
    window.loupe.put_away()
    press(window, *["R"] * window.commands.region.isChecked())
    press(window, "1", "Ctrl+1")
    wait_until_idle(qtbot, window)
    edits, photo = window.session.edits, window.session.opened.photo
    scene_now = restore(photo, window.session.shake, photo.frame, torch.device("cpu"), edits.adjustments)
    wanted = photo.orientation.image(Development.of(photo, edits.adjustments).display(scene_now, np.uint8))
    np.testing.assert_array_equal(on_screen(window), wanted)
    np.testing.assert_array_equal(window.panel.editor.key_points, window.session.key_points)
    window.quit()
    saved, problem = window.session.opened.store.load()
    assert problem is None
    assert (saved.region, saved.pinned, saved.adjustments) == (edits.region, edits.pinned, edits.adjustments)
    assert (saved.shake is None and edits.shake is None) or np.array_equal(saved.shake.kernel, edits.shake.kernel)
    assert not (tmp_path / "out.png").exists() or read_png(tmp_path / "out.png").size == wanted.size
    assert not list(tmp_path.glob(".*"))
