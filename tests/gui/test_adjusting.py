import numpy as np
import pytest
from gestures import LEFT, click, drag, on_screen, press, showing, wait_until_idle
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QDialog, QLabel, QWidget

from plgui.gui.state.worker import Lane
from plgui.photo.adjustments import SLIDERS, UNADJUSTED
from plgui.photo.orientation import Box


@pytest.fixture
def adjusting(qtbot, editing):
    QTest.mouseClick(editing.tabs.tabBar(), LEFT, pos=editing.tabs.tabBar().tabRect(1).center())
    press(editing, "Ctrl+1")
    wait_until_idle(qtbot, editing)
    return editing


def test_each_slider_changes_the_picture_in_one_step_and_resets(qtbot, adjusting):
    before = on_screen(adjusting)
    for name in SLIDERS:
        row = adjusting.sliders.rows[name]
        share = (row.slider.value() - row.slider.minimum()) / (row.slider.maximum() - row.slider.minimum())
        drag(row.slider, QPoint(round(7 + share * (row.slider.width() - 14)), row.slider.height() // 2), (70, 0))
        wait_until_idle(qtbot, adjusting)
        assert not np.array_equal(on_screen(adjusting), before), name
        press(adjusting, "Ctrl+Z")
        assert adjusting.session.edits.adjustments == UNADJUSTED
        press(adjusting, "Ctrl+Y")
        QTest.mouseClick(row.reset, LEFT)
        wait_until_idle(qtbot, adjusting)
        np.testing.assert_array_equal(on_screen(adjusting), before)


@pytest.mark.parametrize("name", ["grain", "noise_reduction"])
def test_a_draft_in_mid_drag_already_shows_the_grain_and_the_noise(qtbot, adjusting, name):
    before, row, preview = on_screen(adjusting).astype(int), adjusting.sliders.rows[name], adjusting.session.preview
    preview._rest.setInterval(600_000)  # So that the solver does not start.
    share = (row.slider.value() - row.slider.minimum()) / (row.slider.maximum() - row.slider.minimum())
    start = QPoint(round(7 + share * (row.slider.width() - 14)), row.slider.height() // 2)
    drag(row.slider, start, (70, 0), release=False)
    qtbot.waitUntil(lambda: not adjusting.session.worker.busy(Lane.DRAFT, Lane.FRAME), timeout=60_000)
    assert preview.result.untouched
    drafted = on_screen(adjusting).astype(int)
    QTest.mouseRelease(row.slider, LEFT, pos=start + QPoint(70, 0))
    wait_until_idle(qtbot, adjusting)
    assert np.abs(drafted - on_screen(adjusting)).mean() < 0.4 * np.abs(before - on_screen(adjusting)).mean()


def test_exposure_moves_the_histogram_without_restoring_again(qtbot, adjusting):
    def mean_tone():
        counts = adjusting.sliders.histogram.counts.sum(0)
        return np.average(np.arange(len(counts)), weights=counts)

    before, tiles = mean_tone(), adjusting.session.preview.result.tiles
    QTest.keyClick(adjusting.sliders.rows["exposure"].slider, Qt.Key.Key_PageUp)
    wait_until_idle(qtbot, adjusting)
    assert mean_tone() > 1.03 * before
    assert adjusting.session.preview.result.tiles is tiles


def test_the_grey_picker_makes_its_spot_grey(qtbot, adjusting):
    spot = Box(270, 40, 12, 12)

    def cast():
        return np.ptp(on_screen(adjusting, spot).mean((0, 1)))

    before = cast()
    click(adjusting, adjusting.commands.pick_grey)
    QTest.mouseClick(adjusting.canvas, LEFT, pos=adjusting.canvas.viewport.to_widget(spot).center().toPoint())
    wait_until_idle(qtbot, adjusting)
    assert cast() < 0.3 * before
    assert not adjusting.commands.pick_grey.isChecked()


def test_the_window_fits_a_small_laptop_and_every_control_has_a_name(editing):
    assert editing.minimumSizeHint().width() <= 1366
    assert editing.minimumSizeHint().height() <= 690
    for widget in editing.centralWidget().findChildren(QWidget):
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget is not editing.tabs:
            assert widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()), widget
    assert all(action.toolTip() for action in editing.commands.all)
    keys = [key.toString() for action in editing.commands.all for key in action.shortcuts()]
    assert len(keys) == len(set(keys))


def test_the_shortcuts_are_listed(editing):
    press(editing, "F1")
    texts = {label.text() for label in showing(editing, QDialog).findChildren(QLabel)}
    assert {"Refine", "Ctrl+R", "Undo", "hold O"} <= texts
