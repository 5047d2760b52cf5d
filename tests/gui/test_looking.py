import numpy as np
import pytest
from gestures import click, drag, open_and_settle, wait_until_idle
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

from plgui.gui import jobs
from plgui.photo.orientation import Box
from plgui.shake.model import Shake
from plgui.training.shots import Camera, write_dng


def on_screen(canvas, box):
    image = canvas.grab(canvas.to_widget(box).toRect()).toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def test_at_100_percent_the_split_shows_the_original_beside_the_exact_result(qtbot, window, shot):
    open_and_settle(qtbot, window, shot.path)
    for action in (window.actual_action, window.compare_action, window.region_action):
        click(window, action)
    wait_until_idle(qtbot, window)
    canvas, preview = window.canvas, window.session.preview
    left, right = Box(40, 60, 100, 100), Box(330, 60, 100, 100)
    assert window.status.zoom.text() == "100%"
    np.testing.assert_array_equal(on_screen(canvas, left), preview.original[-1].levels[0][left.rows, left.columns])
    np.testing.assert_array_equal(on_screen(canvas, right), preview.result[-1].levels[0][right.rows, right.columns])
    drag(canvas, QPoint(canvas.width() // 2, 50), (-260, 0))
    np.testing.assert_array_equal(on_screen(canvas, left), preview.result[-1].levels[0][left.rows, left.columns])


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(qtbot, window, shot):
    with qtbot.waitSignal(window.session.photo_opened, timeout=60_000):
        window.open(shot.path)
    canvas, pointer = window.canvas, QPointF(350, 250)
    fitted, under = canvas.zoom, canvas.to_picture(pointer)
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(canvas, QWheelEvent(pointer, pointer, QPoint(), QPoint(0, 720), *keys))
    assert canvas.zoom == pytest.approx(4 * fitted)
    assert (canvas.to_picture(pointer) - under).manhattanLength() < 1
    drag(canvas, pointer.toPoint(), (80, 40))
    assert (canvas.to_picture(pointer + QPointF(80, 40)) - under).manhattanLength() < 1
    click(window, window.fit_action)
    assert canvas.zoom == fitted


def test_moving_the_region_starts_the_plot_again(qtbot, window, shot, tmp_path):
    wide = np.tile(shot.scene, (3, 1, 1))
    write_dng(tmp_path / "wide.dng", wide, Camera(300, orientation=8), np.random.default_rng(0))
    with qtbot.waitSignal(window.session.photo_opened, timeout=60_000):
        window.open(tmp_path / "wide.dng")
    click(window, window.stop_action)
    canvas, before = window.canvas, window.session.region
    towards_middle = 60 if before.middle.real < 768 else -60
    drag(canvas, canvas.to_widget(before).center().toPoint(), (towards_middle, 0))
    wait_until_idle(qtbot, window)
    assert window.session.region == canvas.region
    assert canvas.region.left - before.left == pytest.approx(towards_middle / canvas.zoom, abs=1)
    assert len(window.panel.loss_plot.points) == 1


def test_a_draft_of_a_large_view_is_a_smaller_copy_of_the_result(shot, monkeypatch):
    (opened,) = jobs.open_photo(shot.path)
    arguments = opened.development, Shake(shot.kernel), opened.photo.frame, "cpu"
    (full,) = jobs.draft(*arguments)
    monkeypatch.setattr(jobs, "DRAFT_PIXELS", 100_000)
    (small,) = jobs.draft(*arguments)
    assert small.box == full.box
    errors = [np.abs(patch.levels[0] - full.levels[1].astype(float)).mean() for patch in (small, opened.overview)]
    assert errors[0] < 0.5 * errors[1]
