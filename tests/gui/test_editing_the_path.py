import cv2
import numpy as np
import pytest
from gestures import (
    LEFT,
    PATIENCE,
    click,
    drag,
    drag_key_point,
    open_and_settle,
    place_of,
    press,
    showing,
    wait_until_idle,
)
from helpers import PATH, captured, distance, grey_scene, scene
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from plgui.estimate.progress import TIE
from plgui.photo import srgb
from plgui.photo.orientation import Box
from plgui.shake import trajectory
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, write_dng


def test_one_drag_is_one_step_to_undo_and_redo(editing):
    session, before = editing.session, editing.session.shake
    assert not editing.commands.undo.isEnabled()
    drag_key_point(editing, 2, (30, 10))
    after = session.shake
    assert editing.commands.undo.text() == "&Undo: Drag a point"
    click(editing, editing.commands.undo)
    assert session.shake is before
    assert not editing.commands.undo.isEnabled()
    press(editing, "Ctrl+Shift+Z")
    assert session.shake is after


def test_the_wiggles_of_a_long_path_follow_a_handle_and_stop_at_a_pin(editing):
    session = editing.session
    session.edit_path(trajectory.resampled(PATH, 22), frozenset({11}), "Draw the path")
    before = session.key_points
    drag_key_point(editing, 9, (0, -30))
    moves = np.linalg.norm(session.key_points - before, axis=1) * editing.panel.editor.scale
    assert np.flatnonzero(moves > 0.01).tolist() == [7, 8, 9, 10]
    assert moves[7] < moves[8] < moves[9] == pytest.approx(30, abs=1)
    before = session.key_points
    drag_key_point(editing, 16, (0, -30))
    assert np.flatnonzero(np.abs(session.key_points - before).sum(1) > 1e-3).tolist() == [16]


def test_points_are_added_and_deleted_and_pins_stay_with_theirs(editing):
    editor, session = editing.panel.editor, editing.session
    QTest.mouseDClick(editor, LEFT, pos=place_of(editing, 5))
    assert session.edits.pinned == {5}
    between = trajectory.spline_weights(8, np.array([1.5 / 7])) @ PATH
    QTest.mouseDClick(editor, LEFT, pos=editor.to_widget(between[0]).toPoint())
    np.testing.assert_allclose(session.key_points, np.insert(PATH, 2, between, axis=0), atol=0.2)
    assert session.edits.pinned == {6}
    press(editing, "Del")
    np.testing.assert_array_equal(session.key_points, PATH)
    assert session.edits.pinned == {5}
    press(editing, *["Del"] * 9)
    assert len(session.key_points) == 2
    press(editing, "A")
    assert len(session.key_points) == 3


def test_the_arrow_keys_nudge_the_selected_point(editing):
    press(editing, "N", "N", "Right", "Shift+Up")
    np.testing.assert_array_equal(editing.session.key_points - PATH, [(0, 0), (0.25, -1), *[(0, 0)] * 6])
    press(editing, "Ctrl+Z", "Ctrl+Z")
    np.testing.assert_array_equal(editing.session.key_points, PATH)


def test_the_whole_path_is_moved_scaled_rotated_and_half_turned(editing):
    editor, session, kernel = editing.panel.editor, editing.session, editing.session.shake.kernel
    centred = trajectory.centred(PATH)
    drag(editor, editor.to_widget(np.array([3, -3])).toPoint(), (12, 0))
    np.testing.assert_allclose(session.key_points - PATH, [(12 / editor.scale, 0)] * 8, atol=1e-4)
    assert session.shake.kernel is kernel, "moving costs no fine-tuning"
    press(editing, "Ctrl+Z")

    drag(editor, editor.corners()[2].toPoint(), (-30, -30))
    factors = trajectory.centred(session.key_points) / centred
    assert 0.5 < factors.min() <= factors.max() < min(factors.min() + 1e-2, 0.95)
    press(editing, "Ctrl+Z")

    drag(editor, editor.turn_knob().toPoint(), (0, 60))
    turns = (trajectory.centred(session.key_points) @ (1, 1j)) / (centred @ (1, 1j))
    np.testing.assert_allclose(turns, turns[0] / abs(turns[0]), atol=1e-3)
    assert np.angle(turns[0]) > 0.2
    press(editing, "Ctrl+Z", "]", "[", ".", ",", "H")
    np.testing.assert_allclose(session.shake.kernel, kernel[::-1, ::-1], atol=1e-5)


def test_refine_moves_only_the_points_that_are_not_pinned(qtbot, editing):
    for index in (0, 7):
        QTest.mouseClick(editing.panel.editor, LEFT, pos=place_of(editing, index))
        press(editing, "P")
    drag_key_point(editing, 3, (25, -25))
    before, dragged = editing.session.key_points, editing.session.shake
    click(editing, editing.commands.refine)
    wait_until_idle(qtbot, editing)
    after, refined = editing.session.key_points, editing.session.shake
    np.testing.assert_array_equal(after[[0, 7]], before[[0, 7]])
    assert distance(after, PATH) < 0.6 * distance(before, PATH)
    assert editing.session.edits.pinned == {0, 7}
    press(editing, "Ctrl+Z")
    assert editing.session.shake is dragged, "a search and its fine-tuning are one step"
    press(editing, "Ctrl+Y")
    assert editing.session.shake is refined


def test_a_freehand_line_gets_key_points(editing):
    editor, wanted = editing.panel.editor, PATH[:, ::-1] * (0.8, -0.8)
    click(editing, editing.commands.draw)
    stroke = [editor.to_widget(point).toPoint() for point in trajectory.curve(wanted)[::5]]
    QTest.mousePress(editor, LEFT, pos=stroke[0])
    for place in stroke:
        QTest.mouseMove(editor, place)
    QTest.mouseRelease(editor, LEFT, pos=stroke[-1])
    assert distance(editing.session.key_points, wanted, place=np.asarray) < 0.8
    assert not editing.commands.draw.isChecked()


@pytest.mark.parametrize(("orientation", "turns", "stretch"), [(1, 0, 1.5), (6, 1, 5)])
def test_a_click_on_a_streak_proposes_its_path(qtbot, window, tmp_path, orientation, turns, stretch):
    night, path = 0.05 * scene("coffee"), stretch * PATH
    night[199:202, 299:302] = 12 * stretch
    light = np.rot90(shaken(night, kernel_of(path)), turns)
    write_dng(tmp_path / "night.dng", light, Camera(500, orientation=orientation), np.random.default_rng(0))
    with qtbot.waitSignal(window.session.photo_opened, timeout=PATIENCE):
        window.files.open(tmp_path / "night.dng")

    def trace(x, y):
        click(window, window.commands.trace)
        QTest.mouseClick(window.canvas, LEFT, pos=window.canvas.viewport.to_widget(Box(x, y, 1, 1)).center().toPoint())
        wait_until_idle(qtbot, window)

    trace(*(trajectory.centred(path)[3] + (300, 200)).astype(int).tolist())
    assert distance(window.session.key_points, path) < 0.1 * trajectory.extent(path)
    assert window.panel.editor.streak.width() > trajectory.extent(path)
    traced = window.session.shake
    trace(560, 360)
    assert "No streak" in window.status.stage.text()
    assert window.commands.trace.isChecked()
    assert showing(window, QMessageBox) is None
    assert window.session.shake is traced
    QTest.mouseClick(window.panel.hide_streak, LEFT)
    assert window.panel.editor.streak is None


def test_the_readout_compares_with_the_best_and_one_click_returns_to_it(qtbot, editing):
    best, readout = editing.session.shake, editing.panel.board.readout
    assert "best so far" in readout.text()
    assert not editing.commands.best.isEnabled()
    press(editing, "H")
    wait_until_idle(qtbot, editing)
    assert "worse" in readout.text()
    click(editing, editing.commands.best)
    assert editing.session.shake is best
    press(editing, "N", "Left")
    wait_until_idle(qtbot, editing)
    assert "ties" in readout.text()


def test_a_runner_up_is_tried_with_a_click(qtbot, window, shot):
    open_and_settle(qtbot, window, shot.path)
    found, thumbnail, offered = (
        window.session.shake,
        window.panel.board.runners_up[0],
        window.session.scores.others[0],
    )
    assert thumbnail.text() == f"{window.session.scores.gain_of(offered):+z.1f}"
    assert "best so far" in window.panel.board.readout.text()
    QTest.mouseClick(thumbnail, LEFT)
    wait_until_idle(qtbot, window)
    assert window.session.shake is offered
    assert thumbnail.text() in window.panel.board.readout.text(), "both are measured the same way"
    press(window, "Ctrl+Z")
    assert window.session.shake is found


def test_the_other_paths_outlast_refine_undo_and_reopening(qtbot, launch, window, tmp_path):
    grey = srgb.encode(captured(grey_scene()[:176, 40:216], kernel_of(PATH), 200))
    cv2.imwrite(str(path := tmp_path / "small.png"), (65535 * grey).astype(np.uint16))
    open_and_settle(qtbot, window, path)
    others, plots = window.session.edits.others, window.panel.board.plots
    assert len(others) >= 2
    assert window.session.scores.best.gain >= max(gain for _, gain in plots.gains.points) - TIE
    press(window, "Ctrl+R")
    wait_until_idle(qtbot, window)
    assert set(others) <= set(window.session.edits.others)
    assert "worse" not in window.panel.board.readout.text()
    press(window, "Ctrl+Z")
    assert window.session.edits.others == others
    texts = [button.text() for button in window.panel.board.runners_up[: len(others)]]
    assert window.close()
    again = launch()
    open_and_settle(qtbot, again, path)
    assert [button.text() for button in again.panel.board.runners_up[: len(others)]] == texts
    assert [float(text) for text in texts] == sorted(map(float, texts), reverse=True)


def test_one_wild_try_does_not_flatten_the_plots(editing):
    plots = editing.panel.board.plots
    for curve, values, wild in ((plots.losses, (0.05, 0.04, 0.03), 90), (plots.gains, (2, 3, 4), -300)):
        curve.forget()
        for value in (*values, wild):
            curve.add(None, value)
        low, high = curve.viewRange()[1]
        assert low < min(values) < max(values) < high < low + 12 * np.ptp(values)


def test_undo_in_mid_drag_takes_the_drag_back_and_lets_go(editing):
    before = editing.session.shake
    drag_key_point(editing, 2, (30, 10), release=False)
    QTest.keyClick(editing.panel.editor, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    QTest.mouseMove(editing.panel.editor, QPoint(20, 20))
    QTest.mouseRelease(editing.panel.editor, LEFT)
    assert editing.session.shake is before
