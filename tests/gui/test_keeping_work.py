import shutil

import numpy as np
import pytest
from gestures import (
    PATIENCE,
    answer,
    drag_key_point,
    export_as,
    open_and_settle,
    press,
    type_file_name,
    wait_until_idle,
)
from helpers import MARKUP, read_png

from plgui.cli import main
from plgui.edits import store
from plgui.runtime.errors import PlguiError


def edit_file(window):
    return window.session.opened.path.with_name(window.session.opened.path.name + ".plgui.json")


def test_reopening_restores_the_edits_and_the_command_line_gives_the_same_picture(qtbot, launch, shot, tmp_path):
    first = launch()
    open_and_settle(qtbot, first, shot.path)
    press(first, "Shift+Left", "N", "P")
    first.session.adjust("Sliders", exposure=0.5, warmth=0.3, tint=-0.1, strength=0.9, noise_reduction=1.2, grain=0.2)
    press(first, "Ctrl+E")
    export_as(first, tmp_path / "window.png")
    wait_until_idle(qtbot, first)
    before = first.session.edits
    assert first.close()

    second = launch()
    with qtbot.waitSignal(second.session.photo_opened, timeout=PATIENCE):
        second.files.recent_menu.actions()[0].trigger()
    after = second.session.edits
    assert not second.session.searching
    assert (after.region, after.pinned, after.verdict) == (before.region, {0}, before.verdict)
    assert after.adjustments == before.adjustments
    np.testing.assert_array_equal(after.shake.kernel, before.shake.kernel)
    np.testing.assert_array_equal(after.shake.key_points, before.shake.key_points)
    assert main(["deblur", str(shot.path), "--edits", str(edit_file(second)), "-o", str(tmp_path / "flags.png")]) == 0
    np.testing.assert_array_equal(read_png(tmp_path / "flags.png"), read_png(tmp_path / "window.png"))


def test_closing_in_mid_drag_keeps_the_drag(qtbot, launch, editing):
    drag_key_point(editing, 0, (-20, 0), release=False)
    dragged = editing.session.key_points
    assert editing.close()
    again = launch()
    open_and_settle(qtbot, again, editing.session.opened.path)
    np.testing.assert_array_equal(again.session.key_points, dragged)


def test_a_search_that_was_cut_short_by_closing_is_run_again(qtbot, launch, window, shot):
    window.files.open(shot.path)
    qtbot.waitUntil(lambda: window.session.shake.key_points is not None, timeout=PATIENCE)
    window.session.adjust("Exposure", exposure=1.5)
    assert window.close()
    again = launch()
    with qtbot.waitSignal(again.session.photo_opened, timeout=PATIENCE):
        again.files.open(shot.path)
    assert again.session.searching
    assert again.session.edits.adjustments.exposure == 1.5


@pytest.mark.parametrize("cause", ["damaged", "newer", "another photo"])
def test_an_edit_file_that_cannot_be_used_is_named_and_left_alone(qtbot, editing, shot, cause):
    text, place = edit_file(editing).read_text(), shot.path.with_name("shaken.dng.plgui.json")
    place.write_text({"damaged": text[:90], "newer": text.replace('"version": 6', '"version": 7')}.get(cause, text))
    before, other = place.read_bytes(), editing.session.opened.path
    for visit in range(2):
        with qtbot.waitSignal(editing.session.photo_opened, timeout=PATIENCE):
            editing.files.open(shot.path)
        assert cause in answer(editing, "OK")
        assert editing.session.edits.adjustments.grain == visit / 2, "the new edits are kept elsewhere"
        editing.session.adjust("Grain", grain=0.5)
        open_and_settle(qtbot, editing, other)
    assert place.read_bytes() == before


def test_closing_asks_first_if_the_edits_could_not_be_saved(qtbot, editing, monkeypatch):
    def full(*_):
        raise PlguiError("No space left on device.")

    monkeypatch.setattr(store, "write_file", full)
    with qtbot.waitSignal(editing.session.failed):
        press(editing, "H")
    assert "No space left" in answer(editing, "OK")
    editing.close()
    assert "could not be saved" in answer(editing, "Cancel")
    assert editing.isVisible()


def test_two_windows_on_one_photo_keep_each_others_work(qtbot, launch, editing):
    path, second = editing.session.opened.path, launch()
    open_and_settle(qtbot, second, path)
    editing.activateWindow()
    editing.session.edit_path(1.5 * editing.session.key_points, frozenset({2}), "Drag")
    editing.session.autosave.wait()
    second.session.adjust("Shadows", shadows=0.5)
    open_and_settle(qtbot, second, path)
    np.testing.assert_array_equal(second.session.key_points, editing.session.key_points)
    assert (second.session.edits.pinned, second.session.edits.adjustments.shadows) == ({2}, 0.5)

    with qtbot.waitSignal(editing.session.failed):
        editing.session.adjust("Shadows", shadows=-0.5)
    assert "small.dng.replaced-1.json" in answer(editing, "OK")
    assert editing.session.opened.store.read(path.with_name("small.dng.replaced-1.json")).adjustments.shadows == 0.5


def test_a_renamed_photo_opens_with_its_edits(qtbot, editing):
    editing.session.adjust("Grain", grain=0.5)
    editing.session.autosave.wait()
    path = editing.session.opened.path
    with qtbot.waitSignal(editing.session.photo_opened, timeout=PATIENCE):
        editing.files.open(path.rename(path.with_name("party.dng")))
    assert (editing.session.searching, editing.session.edits.adjustments.grain) == (False, 0.5)


@pytest.mark.parametrize("name", ["k.npy", "k.png"])
def test_a_kernel_is_exported_and_imported(qtbot, editing, tmp_path, name):
    kernel = editing.session.shake.kernel
    for command in (editing.commands.export_kernel, editing.commands.import_kernel):
        command.trigger()
        type_file_name(editing, tmp_path / name)
        wait_until_idle(qtbot, editing)
        press(editing, "H")
    press(editing, "Ctrl+Z")
    np.testing.assert_allclose(editing.session.shake.kernel, kernel, atol=1e-5)
    assert len(editing.session.key_points) == 8


def test_the_layout_and_recent_files_are_remembered(qtbot, launch, editing, tmp_path):
    odd = shutil.copy(editing.session.opened.path, tmp_path / f"a, b & {MARKUP}é.dng")
    with qtbot.waitSignal(editing.session.photo_opened, timeout=PATIENCE):
        editing.files.open(odd)
    editing.resize(790, 740)
    editing.tabs.setCurrentIndex(1)
    qtbot.wait(20)
    size = editing.size()
    editing.close()
    again = launch()
    assert (again.size(), again.tabs.currentIndex()) == (size, 1)
    names = [action.text().split(" — ")[0] for action in again.files.recent_menu.actions()[:2]]
    assert names == [f"a, b & {MARKUP}é.dng".replace("&", "&&"), "small.dng"]
    again.files.recent_menu.actions()[-1].trigger()
    again.close()
    assert not launch().welcome.recent_button.isEnabled()


def test_damaged_settings_do_not_stop_the_window(launch, data_folder):
    (data_folder / "window.ini").write_bytes(b"[General]\ngeometry=x\nsplitter=1, 2\ntab=no\n\xff\0[")
    assert launch().welcome.isVisible()
