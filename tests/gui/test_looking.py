import numpy as np
import pytest
from gestures import PATIENCE, click, drag, drag_key_point, on_screen, press, wait_until_idle
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from plgui.benchmarks.scores import psnr
from plgui.gui.state import pace, preview
from plgui.gui.state.rendering import View
from plgui.gui.state.worker import Lane
from plgui.photo.orientation import Box
from plgui.training.shots import Camera, write_dng


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(qtbot, window, shot):
    with qtbot.waitSignal(window.session.photo_opened, timeout=60_000):
        window.files.open(shot.path)
    canvas, pointer = window.canvas, QPointF(350, 250)
    fitted, under = canvas.viewport.zoom, canvas.viewport.to_picture(pointer)
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(canvas, QWheelEvent(pointer, pointer, QPoint(), QPoint(0, 720), *keys))
    assert canvas.viewport.zoom == pytest.approx(4 * fitted)
    assert (canvas.viewport.to_picture(pointer) - under).manhattanLength() < 1
    drag(canvas, pointer.toPoint(), (80, 40))
    assert (canvas.viewport.to_picture(pointer + QPointF(80, 40)) - under).manhattanLength() < 1
    click(window, window.commands.fit)
    assert canvas.viewport.zoom == fitted


def test_moving_the_region_starts_the_plot_again(qtbot, window, shot, tmp_path):
    wide = np.tile(shot.scene, (3, 1, 1))
    write_dng(tmp_path / "wide.dng", wide, Camera(300, orientation=8), np.random.default_rng(0))
    with qtbot.waitSignal(window.session.photo_opened, timeout=60_000):
        window.files.open(tmp_path / "wide.dng")
    click(window, window.commands.stop)
    press(window, "R")
    canvas, before = window.canvas, window.session.region
    towards_middle = 60 if before.middle.real < 768 else -60
    drag(canvas, canvas.viewport.to_widget(before).center().toPoint(), (towards_middle, 0))
    wait_until_idle(qtbot, window)
    assert window.session.region == canvas.region
    assert canvas.region.left - before.left == pytest.approx(towards_middle / canvas.viewport.zoom, abs=1)
    assert len(window.panel.board.plots.losses.points) == 1


def shown(qtbot, window, *keys):
    press(window, *keys)
    wait_until_idle(qtbot, window)
    return on_screen(window).astype(float)


def roughness(picture):
    return np.abs(np.diff(picture, 3, axis=0)).mean()


def test_each_view_shows_what_it_says(qtbot, editing, shot):
    result = shown(qtbot, editing, "Ctrl+1")
    original, denoised, split = (shown(qtbot, editing, key) for key in "243")
    photo, development = editing.session.opened.photo, editing.session.preview.development
    assert editing.status.zoom.text() == "100%"
    np.testing.assert_array_equal(original, development.display(photo.interpolated(photo.frame), np.uint8))
    np.testing.assert_array_equal(split[:, :130], original[:, :130])
    np.testing.assert_array_equal(split[:, 190:], result[:, 190:])
    assert roughness(denoised) < 0.4 * roughness(original)
    assert np.abs(denoised - original).mean() < np.abs(result - original).mean()
    drag(editing.canvas, QPoint(editing.canvas.width() // 2, 50), (-260, 0))
    np.testing.assert_array_equal(on_screen(editing), result)
    np.testing.assert_array_equal(shown(qtbot, editing, "B"), result)
    assert editing.session.preview.view is View.RESULT


def test_the_residual_is_plain_noise_only_for_the_right_path(qtbot, editing):
    right, wrong = shown(qtbot, editing, "Ctrl+1", "5"), shown(qtbot, editing, *["."] * 12)
    assert right.mean() == pytest.approx(128, abs=3)
    assert right.std() == pytest.approx(22, rel=0.2)
    assert wrong.std() > 1.1 * right.std()


def test_holding_a_key_flashes_the_original(qtbot, editing):
    original, result = shown(qtbot, editing, "Ctrl+1", "2"), shown(qtbot, editing, "1")
    QTest.keyPress(editing.canvas, Qt.Key.Key_O)
    np.testing.assert_array_equal(shown(qtbot, editing), original)
    QTest.keyRelease(editing.canvas, Qt.Key.Key_O)
    np.testing.assert_array_equal(shown(qtbot, editing), result)


def test_a_zoomed_out_view_is_averaged(qtbot, window, tmp_path):
    write_dng(tmp_path / "flat.dng", np.full((2000, 3000, 3), 0.2), Camera(200), np.random.default_rng(0))
    with qtbot.waitSignal(window.session.photo_opened, timeout=PATIENCE):
        window.files.open(tmp_path / "flat.dng")
    press(window, "Esc", "2", "Esc")
    frames = window.session.preview
    qtbot.waitUntil(lambda: "shown" in frames.frames and len(frames.frames["shown"].order.mipmaps) == 1)
    photo = window.session.opened.photo
    sampled = frames.development.display(photo.interpolated(Box(0, 0, 200, 200)), np.uint8)
    assert frames.frames["shown"].pixels[..., 1].std() < 0.5 * sampled[..., 1].std()


def test_a_drag_is_drafted_at_once_and_the_draft_is_like_the_result(qtbot, editing, monkeypatch):
    original, result = shown(qtbot, editing, "Ctrl+1", "2"), shown(qtbot, editing, "1")
    monkeypatch.setattr(preview.Preview, "_request_solver", lambda self: None)
    drag_key_point(editing, 3, (4, 0), release=False)
    draft = shown(qtbot, editing)
    assert editing.session.preview.result.untouched
    assert result.min() < draft.mean() and not np.array_equal(draft, result)
    assert psnr(draft / 255, result / 255) > psnr(original / 255, result / 255) + 3


def test_a_drag_that_outruns_the_drafts_gets_smaller_ones_and_a_full_one_at_rest(qtbot, editing, monkeypatch):
    monkeypatch.setattr(preview.Preview, "_request_solver", lambda self: None)
    showing, full = editing.session.preview, shown(qtbot, editing, "Ctrl+1").shape
    monkeypatch.setattr(showing._pace, "note", lambda *_: None)
    showing._pace.pixels = full[0] * full[1] / 4
    showing._rest.setInterval(PATIENCE)
    drag_key_point(editing, 3, (24, 0), release=False)
    qtbot.waitUntil(lambda: not editing.session.worker.busy(Lane.DRAFT, Lane.FRAME), timeout=PATIENCE)
    assert showing.frames["shown"].pixels.shape[:2] == (full[0] // 2, full[1] // 2)
    showing._rest.start(0)
    assert shown(qtbot, editing).shape == showing.result.mipmaps[-1].levels[0].shape == full


def test_the_pace_follows_the_computer_but_not_one_slow_draft():
    slow, quick = pace.Pace(), pace.Pace()
    for seconds in (0.1, 0.1, 0.1):
        slow.note(600_000, seconds)
    for seconds in (0.5, 0.01, 0.01):
        quick.note(600_000, seconds)
    assert (slow.pixels, quick.pixels) == (pytest.approx(200_000), pace.MOST_PIXELS)


def test_the_keyboard_moves_the_view_and_the_region(qtbot, editing):
    before = editing.session.region
    press(editing, *["Ctrl++"] * 4)
    centre = editing.canvas.viewport.centre
    press(editing, "Right", "Shift+Down")
    assert editing.canvas.viewport.centre.x() > centre.x()
    assert editing.session.region.top > before.top
    press(editing, "Ctrl+Z")
    assert editing.canvas.region == before
