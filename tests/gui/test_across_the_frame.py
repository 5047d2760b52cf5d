import numpy as np
import pytest
from gestures import LEFT, click, drag, drag_key_point, on_screen, open_and_settle, press, wait_until_idle
from helpers import PATH
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import plgui
from plgui.edits.model import Edits, Identity
from plgui.edits.store import Store
from plgui.photo.orientation import Box
from plgui.photo.reading import read_photo
from plgui.shake.model import Shake
from plgui.training.shots import Camera, shaken, write_dng


@pytest.fixture
def framing(qtbot, window, shot):
    """The Frame tab, on a photo that is stored mirrored and on its side."""
    path = shot.path.with_name("turned.dng")
    light = shaken(shot.scene, shot.kernel)[:256, 100:420]
    write_dng(path, light, Camera(400, orientation=5), np.random.default_rng(0))
    photo = read_photo(path)
    Store(path, Identity.of(path, photo), photo.frame).save(Edits(Box(20, 20, 100, 100), Shake.along(PATH)))
    open_and_settle(qtbot, window, path)
    QTest.mouseClick(window.tabs.tabBar(), LEFT, pos=window.tabs.tabBar().tabRect(2).center())
    press(window, "Ctrl+1")
    wait_until_idle(qtbot, window)
    return window


def place(window, x, y):
    return window.canvas.viewport.to_widget(Box(x, y, 1, 1)).topLeft().toPoint()


def saved(window):
    window.session.autosave.wait()
    return window.session.opened.store.load()[0]


def test_the_lens_is_set_saved_and_removed(qtbot, framing):
    before, row = on_screen(framing), framing.frame_panel.lens
    drag(row.slider, QPoint(7, row.slider.height() // 2), (row.slider.width() // 2 - 7, 0))
    wait_until_idle(qtbot, framing)
    assert row.value.text() == "24 mm"
    assert saved(framing).shake.lens.millimetres((320, 256)) == pytest.approx(24, abs=0.5)
    assert not np.array_equal(on_screen(framing), before)
    QTest.mouseClick(row.reset, LEFT)
    wait_until_idle(qtbot, framing)
    np.testing.assert_array_equal(on_screen(framing), before)


def test_the_roll_is_set_shaped_undone_and_saved(qtbot, framing):
    before, panel = on_screen(framing), framing.frame_panel
    drag(panel.roll.slider, panel.roll.slider.rect().center(), (30, 0))
    wait_until_idle(qtbot, framing)
    even = panel.angles.angles
    assert (np.diff(even) > 0).all()
    assert not np.array_equal(on_screen(framing), before)

    drag(panel.angles, panel.angles.place(0, even[0]).toPoint(), (0, -30))
    assert panel.angles.angles[0] > even[0]
    np.testing.assert_array_equal(panel.angles.angles[1:], even[1:])
    path = framing.session.opened.path
    np.testing.assert_array_equal(saved(framing).shake.angles, -panel.angles.angles)
    np.testing.assert_array_equal(plgui.deblur(path, edits=f"{path}.plgui.json").angles, panel.angles.angles)

    press(framing, "Ctrl+Z", "Ctrl+Z")
    wait_until_idle(qtbot, framing)
    assert framing.session.shake.angles is None
    np.testing.assert_array_equal(on_screen(framing), before)


def test_roll_and_thickness_outlast_changes_to_the_path(qtbot, framing):
    framing.frame_panel.roll.slider.setValue(100)
    framing.tabs.setCurrentIndex(0)
    peak = framing.session.shake.kernel.max()
    QTest.keyClick(framing.panel.thickness.slider, Qt.Key.Key_PageUp)
    assert framing.session.shake.kernel.max() < 0.8 * peak
    angles = framing.session.shake.angles
    drag_key_point(framing, 2, (15, 10))
    press(framing, "H")
    np.testing.assert_allclose(framing.session.shake.angles, -angles, atol=1e-5)
    press(framing, "A")
    assert (len(saved(framing).shake.angles), saved(framing).shake.thickness) == (9, 0.85)
    press(framing, "Ctrl+R")
    wait_until_idle(qtbot, framing)
    assert (len(framing.session.shake.angles), framing.session.shake.thickness) == (9, 0.85)


def test_regions_are_added_moved_and_removed(framing):
    actions, session, plain = framing.commands, framing.session, on_screen(framing)
    click(framing, actions.add_region)
    QTest.mouseClick(framing.canvas, LEFT, pos=place(framing, 100, 60))
    (added,) = session.roll_regions
    assert actions.grid.isChecked()
    assert not np.array_equal(on_screen(framing), plain)

    session.set_roll_regions([Box(10, 10, 80, 80)], "Shrink")
    drag(framing.canvas, place(framing, 50, 10), (20, 30))
    assert session.roll_regions == (Box(30, 40, 80, 80),)
    assert saved(framing).roll_regions == (Box(40, 30, 80, 80),)
    click(framing, actions.remove_region)
    QTest.mouseClick(framing.canvas, LEFT, pos=place(framing, 60, 60))
    assert saved(framing).roll_regions == ()
    press(framing, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert session.roll_regions == (added,)


def test_what_is_painted_is_only_denoised_until_it_is_erased(qtbot, framing):
    def look(*keys):
        press(framing, *keys)
        wait_until_idle(qtbot, framing)
        return [on_screen(framing, box).astype(float) for box in (Box(60, 190, 50, 20), Box(150, 20, 90, 90))]

    denoised, deblurred = look("4"), look("1")
    press(framing, "M")
    drag(framing.canvas, place(framing, 60, 200), (50, 0))
    painted = look("Esc")
    assert np.abs(painted[0] - denoised[0]).mean() < 0.2 * np.abs(deblurred[0] - denoised[0]).mean()
    np.testing.assert_array_equal(painted[1], deblurred[1])
    assert saved(framing).adjustments.protected[0].points == ((199.5, 59.5), (199.5, 109.5))

    press(framing, "E")
    drag(framing.canvas, place(framing, 110, 200) + QPoint(5, 0), (-60, 0))
    np.testing.assert_allclose(look("Esc")[0], deblurred[0], atol=1)
    np.testing.assert_array_equal(look("Ctrl+Z")[0], painted[0])
    click(framing, framing.commands.clear_protection)
    np.testing.assert_array_equal(look()[0], deblurred[0])


def test_what_a_wrong_path_would_harm_is_shown_and_can_be_deblurred_after_all(qtbot, framing):
    def look(*keys):
        press(framing, *keys)
        wait_until_idle(qtbot, framing)
        return on_screen(framing, Box(60, 190, 50, 20)).astype(float)

    right = look()
    np.testing.assert_array_equal(look("V"), right)
    assert "only denoised" not in framing.status.method.text()
    framing.session.use_shake(Shake.along(PATH[:, ::-1] * np.float32([-2.5, 2.5])), "A wrong path")
    tinted, plain, denoised = look(), look("V"), look("4")
    assert (tinted - plain)[..., 2].mean() > 20
    assert np.abs(plain - denoised).mean() < 1.5
    assert "only denoised" in framing.status.method.text()

    press(framing, "1", "Shift+M")
    drag(framing.canvas, place(framing, 60, 200), (50, 0))
    assert np.abs(look("Esc") - denoised).mean() > 4
    assert saved(framing).adjustments.protected[0].deblurs
