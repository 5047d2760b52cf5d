import cv2
import numpy as np
import pytest
from gestures import LEFT, at_pixel, click, drag, drag_key_point, on_screen, open_and_settle, press, wait_until_idle
from helpers import PATH, distance, scene, with_saved_shake
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from plgui.estimate.region import around_region
from plgui.photo.orientation import Box
from plgui.shake import trajectory
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, write_dng

LAMP, LONG = (70, 150), 1.5 * trajectory.centred(PATH)


def night(qtbot, window, folder, shake):
    """The lamp's streak lies across the edge of a lit wall."""
    light = 0.04 * scene("coffee")[:200, :280]
    light[140:, : LAMP[0]] += 0.12
    light[LAMP[::-1]] = 60
    path = folder / "night.dng"
    write_dng(path, np.rot90(shaken(light, kernel_of(LONG))), Camera(2000, orientation=6), np.random.default_rng(0))
    open_and_settle(qtbot, window, with_saved_shake(path, shake))


def use(qtbot, window, key):
    press(window, key)
    QTest.mouseClick(window.canvas, LEFT, pos=at_pixel(window, *(LONG[3] + LAMP).astype(int).tolist()))
    wait_until_idle(qtbot, window)


def test_a_streak_on_an_uneven_background_is_traced_and_rated_and_undo_clears_the_loupe(qtbot, window, tmp_path):
    night(qtbot, window, tmp_path, STEADY)
    use(qtbot, window, "T")
    assert distance(window.session.key_points, LONG) < 0.1 * trajectory.extent(LONG)
    assert "dB" in window.panel.board.readout.text()
    assert not window.commands.trace.isChecked()
    press(window, "Ctrl+Z")
    assert window.session.shake.kernel.size == 1
    assert (window.panel.editor.streak, window.canvas.marks.lamp) == (None, None)


def test_the_loupe_shows_a_lamp_and_with_roll_edits_apply_at_its_place(qtbot, window, tmp_path):
    night(qtbot, window, tmp_path, Shake.along(LONG, np.linspace(-2, 2, 8)))
    session, shake = window.session, window.session.shake

    def at_lamp():
        offset = complex(*window.loupe.spot.pixel) - session.opened.photo.frame.middle
        return session.turn.offsets(session.shake.at(offset).key_points)

    use(qtbot, window, "L")
    lamp, before = window.canvas.marks.lamp, at_lamp()
    assert session.shake is shake
    assert np.abs(lamp.middle - LAMP).max() <= 2
    assert (
        cv2.dilate(lamp.light, np.ones((5, 5)))[tuple((LONG[:, ::-1] + len(lamp.light) // 2).astype(int).T)].min() > 0.3
    )
    assert np.abs(before - session.key_points).max() > 1
    np.testing.assert_allclose(window.panel.editor.key_points, before, atol=1e-4)
    drag_key_point(window, 0, (20, 0))
    np.testing.assert_allclose(at_lamp() - before, [(20 / window.panel.editor.scale, 0), *[(0, 0)] * 7], atol=1e-3)

    before, viewport = at_lamp(), window.canvas.viewport
    drag(window.canvas, window.canvas.marks.lamp.handles(viewport)[7].toPoint(), (0, 12))
    np.testing.assert_allclose(at_lamp() - before, [*[(0, 0)] * 7, (0, 12 / viewport.scale)], atol=1e-3)
    np.testing.assert_array_equal(session.shake.angles, shake.angles)
    press(window, "Ctrl+Z", "Ctrl+Z")
    assert session.shake is shake


def test_a_path_is_drawn_over_a_streak_on_the_photo(qtbot, window, tmp_path):
    night(qtbot, window, tmp_path, STEADY)
    click(window, window.commands.draw)
    line = [at_pixel(window, *point) for point in (trajectory.curve(LONG)[::8] + LAMP).tolist()]
    QTest.mousePress(window.canvas, LEFT, pos=line[0])
    for place in line:
        QTest.mouseMove(window.canvas, place)
    QTest.mouseRelease(window.canvas, LEFT, pos=line[-1])
    lamp = window.canvas.marks.lamp
    assert distance(lamp.middle + lamp.key_points, LONG + LAMP, place=np.asarray) < 1.2
    np.testing.assert_allclose(window.session.key_points, lamp.key_points, atol=1e-4)


def test_snapshots_are_compared_at_full_size_move_together_and_one_is_picked(qtbot, editing):
    session, comparison, first = editing.session, editing.comparison, editing.session.shake
    press(editing, "Ctrl+1", "S")
    wait_until_idle(qtbot, editing)
    as_it_was = on_screen(editing)
    press(editing, "H")
    session.adjust("Exposure", exposure=-1.0)
    press(editing, "C")
    wait_until_idle(qtbot, editing)
    assert [each.name for each in comparison.chosen] == ["Current", "Snapshot 1"]
    assert editing.status.zoom.text() == "100%"
    current, snapshot = (comparison.frames[each].pixels for each in comparison.chosen)
    np.testing.assert_array_equal(snapshot, as_it_was)
    assert current.mean() < 0.8 * snapshot.mean()

    QTest.mouseClick(editing.comparing.choices[2], LEFT)
    press(editing, *["Ctrl++"] * 4)
    centre = editing.comparing.viewport.centre
    drag(editing.comparing.panes[2], QPoint(100, 100), (40, 0))
    wait_until_idle(qtbot, editing)
    assert editing.comparing.viewport.centre.x() == pytest.approx(centre.x() - 10)
    assert len({frame.order.area for frame in comparison.frames.values()}) == 1
    assert len(comparison.frames) == 3
    QTest.mouseClick(editing.comparing.panes[1], LEFT)
    assert editing.canvas.isVisible()
    assert (session.shake, session.edits.adjustments.exposure) == (first, None)
    press(editing, "Ctrl+Z")
    assert session.shake is not first
    assert session.edits.adjustments.exposure == -1


def test_the_region_is_out_of_the_way_until_wanted_and_a_corner_resizes_it(editing):
    session, canvas, before = editing.session, editing.canvas, editing.session.region
    corner = canvas.viewport.to_widget(before).bottomRight().toPoint()
    drag(canvas, corner, (-90, -30))
    assert session.region == before
    press(editing, "R")
    drag(canvas, corner, (-round(80 * canvas.viewport.scale), 2000))
    assert session.region == Box(20, 20, 120, 236)
    looked_at = around_region(session.opened.photo, session.edits.region, 256)
    assert (looked_at.width, looked_at.height) == (pytest.approx(120, rel=0.2), 256)
    press(editing, "Ctrl+Z")
    assert session.region == before
