import numpy as np
from gestures import (
    LEFT,
    PATIENCE,
    click,
    drag_key_point,
    export_as,
    on_screen,
    open_and_settle,
    press,
    type_file_name,
    wait_until_idle,
)
from helpers import read_png, scene
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from plgui.benchmarks.scores import psnr
from plgui.estimate.progress import Finding, Stage
from plgui.gui.state.worker import Lane
from plgui.training.shots import Camera, write_dng


def test_open_drag_refine_and_export(qtbot, window, shot, tmp_path):
    session, view, plot = window.session, window.panel.editor, window.panel.board.plots.losses
    click(window, window.commands.open)
    type_file_name(window, shot.path)
    wait_until_idle(qtbot, window)
    assert {Stage.INITIALIZE, Stage.SEARCH, Stage.FINE_TUNE} == {stage for stage, _ in plot.points}
    assert "photons" in window.status.photons.text()
    assert window.status.device.text() == "CPU"
    points, kernel, picture, (_, found_loss) = (
        view.key_points,
        view.kernel,
        window.canvas.grab().toImage(),
        plot.points[-1],
    )

    QTest.mouseClick(view, LEFT, pos=view.to_widget(points[3]).toPoint())
    assert session.edits.verdict is not None, "a click is no drag"
    drag_key_point(window, 3, (30, -30), release=False)
    assert not np.array_equal(view.kernel, kernel), "the kernel is redrawn without waiting for the worker"
    assert np.flatnonzero((view.key_points != points).any(1)).tolist() == [3]
    assert (np.sign(view.key_points[3] - points[3]) == (1, -1)).all()
    wait_until_idle(qtbot, window)
    assert window.canvas.grab().toImage() != picture, "the picture follows while the button is still down"
    QTest.mouseRelease(view, LEFT)
    wait_until_idle(qtbot, window)
    stage, dragged_loss = plot.points[-1]
    assert stage is None
    assert dragged_loss > found_loss

    click(window, window.commands.refine)
    wait_until_idle(qtbot, window)
    assert plot.points[-1][1] < dragged_loss

    click(window, window.commands.export)
    export_as(window, tmp_path / "sharp")
    wait_until_idle(qtbot, window)
    development, photo = session.preview.development, session.opened.photo
    exported = read_png(tmp_path / "sharp.png")
    neutral = shot.scene / photo.white_balance
    truth, before = (development.display(x, np.uint16) / 65535 for x in (neutral, photo.interpolated(photo.frame)))
    assert psnr(exported, truth) > psnr(before, truth) + 4
    press(window, "Ctrl+1")
    wait_until_idle(qtbot, window)
    np.testing.assert_allclose(on_screen(window) / 255, exported, atol=0.51 / 255)
    assert "sharp.png" in window.status.stage.text()


def test_a_drag_steers_a_running_search(qtbot, window, shot):
    window.files.open(shot.path)
    qtbot.waitUntil(lambda: window.session.shake.key_points is not None, timeout=PATIENCE)
    assert window.session.worker.busy(Lane.SEARCH)
    drag_key_point(window, 0, (25, 25))
    dragged = window.panel.editor.key_points
    assert window.session.searching
    wait_until_idle(qtbot, window)
    assert window.session.edits.verdict.finding is Finding.SHAKE
    press(window, "Ctrl+Z")
    np.testing.assert_array_equal(window.session.key_points, dragged)


def test_there_is_a_path_to_drag_before_any_estimate(qtbot, window, shot):
    with qtbot.waitSignal(window.session.photo_opened, timeout=PATIENCE):
        window.files.open(shot.path)
    drag_key_point(window, 7, (40, 0))
    wait_until_idle(qtbot, window)
    assert window.session.shake.kernel.size > 1
    assert window.session.preview.share_finished == 1


def test_a_steady_portrait_photo_offers_a_path_that_follows_the_pointer(qtbot, window, tmp_path):
    write_dng(tmp_path / "steady.dng", scene("coffee"), Camera(400, orientation=6), np.random.default_rng(0))
    open_and_settle(qtbot, window, tmp_path / "steady.dng")
    view = window.panel.editor
    assert window.session.edits.verdict.finding is Finding.NO_SHAKE
    assert "No shake" in window.panel.verdict.text()
    assert view.kernel.size == 1
    drag_key_point(window, 7, (120, 0))
    across, down = (np.count_nonzero(view.kernel.max(axis) > 1e-3) for axis in (0, 1))
    assert across > down + 5


def test_stop_keeps_the_best_so_far_and_finishes_its_picture(qtbot, window, shot):
    window.files.open(shot.path)
    qtbot.waitUntil(lambda: window.session.shake.key_points is not None, timeout=PATIENCE)
    QTest.keyClick(window, Qt.Key.Key_Escape)
    best = window.session.shake
    assert best.key_points is not None
    assert not window.session.worker.busy(Lane.SEARCH)
    wait_until_idle(qtbot, window)
    assert window.session.shake is best
    assert window.session.preview.share_finished == 1
    assert not window.commands.stop.isEnabled()
