"""From a folder of photos to finished pictures."""

import os
import shutil

import numpy as np
import pytest
from gestures import (
    LEFT,
    PATIENCE,
    answer,
    choose,
    click,
    open_and_settle,
    press,
    showing,
    type_file_name,
    wait_until_idle,
)
from helpers import MARKUP, PATH, read_png, scene, with_saved_shake
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog
from skimage import data

from plgui.cli import main
from plgui.edits.store import Store
from plgui.gui.export_dialog import ExportDialog
from plgui.gui.filmstrip import caption
from plgui.gui.state.worker import Lane
from plgui.photo.reading import read_photo
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, write_dng

CONTROL = Qt.KeyboardModifier.ControlModifier


def steady_jpeg(path, width=96):
    exif = Image.Exif()
    exif[0x8769] = {0x829A: 1 / 4000, 0x8827: 3200, 0x920A: 35.0, 0xA405: 35}
    exif[0x8825] = {1: "N", 2: (47.0, 36.0, 30.0)}
    Image.fromarray(data.coffee()[100:164, 200 : 200 + width]).save(path, exif=exif)
    return path


def shaken_dng(path, seed=0):
    light = shaken(scene("astronaut"), kernel_of(PATH))[40:200, 130:330]
    write_dng(path, light, Camera(600), np.random.default_rng(seed))
    return path


@pytest.fixture
def card(tmp_path):
    """Three photos whose shakes are saved, so that no search has to run."""
    (folder := tmp_path / "card").mkdir()
    with_saved_shake(steady_jpeg(folder / "1.jpg"), STEADY)
    with_saved_shake(shaken_dng(folder / "2.dng"), Shake.along(PATH))
    with_saved_shake(shaken_dng(folder / "3.dng", 1), Shake.along(2.5 * PATH[:, ::-1]))
    return folder


def saved(path):
    return Store.of(path, read_photo(path)).load()[0]


def settle(qtbot, window):
    def idle():
        busy = window.session.worker.busy(*Lane) or window.session.busy
        return not (busy or window.analyst.working_on or window.pasting.pending)

    qtbot.waitUntil(idle, timeout=PATIENCE)


def browse(qtbot, window, *sources, analysing=False):
    window.files.open(*sources)
    window.analyst.run(analysing)
    qtbot.waitUntil(lambda: "shown" in window.session.preview.frames, timeout=PATIENCE)
    settle(qtbot, window)


def click_thumbnail(window, name, modifier=Qt.KeyboardModifier.NoModifier, click=QTest.mouseClick):
    strip, (path,) = window.browser.strip, (path for path in window.shoot.shown if path.name == name)
    click(strip.viewport(), LEFT, modifier, strip.visualRect(strip.index_of(path)).center())


def shown(window):
    return [path.name for path in window.shoot.shown]


def test_a_folder_is_analysed_filtered_and_sorted_and_is_known_when_reopened(qtbot, launch, window, card):
    shaken_dng(card / "4.dng", 2)
    (card / f"5{MARKUP}.dng").write_text("nonsense")
    mine = (card / "3.dng.plgui.json").read_bytes()
    QTest.mouseClick(window.welcome.folder_button, LEFT)
    type_file_name(window, card)
    assert len(shown(window)) == 5, "the names are there at once"
    qtbot.waitUntil(lambda: window.shoot.counts["Not analysed"] == 0, timeout=PATIENCE)
    settle(qtbot, window)
    groups = ["Steady", "Rescued", "Needs a hand", "Rescued", "Unreadable"]
    assert [window.shoot.group_of(path) for path in window.shoot.photos] == groups
    assert len(window.shoot.thumbnails) == 4
    assert saved(card / "4.dng").verdict is not None
    assert (card / "3.dng.plgui.json").read_bytes() == mine
    assert window.status.about.text().split("  ·  ") == ["1 of 5", "1/4000 s", "ISO 3200", "35 mm"]
    tip = window.browser.strip.index_of(window.shoot.photos[4]).data(Qt.ItemDataRole.ToolTipRole)
    assert "damaged" in tip and MARKUP not in tip

    choose(window.browser.orders, "By verdict")
    assert shown(window)[:4] == ["3.dng", "2.dng", "4.dng", "1.jpg"]
    choose(window.browser.orders, "By expected gain")
    assert shown(window)[2:4] == ["1.jpg", "3.dng"]
    choose(window.browser.groups, "Needs a hand (1)")
    assert shown(window) == ["1.jpg", "3.dng"], "the open photo stays"
    press(window, "Ctrl+Right")
    settle(qtbot, window)
    assert shown(window) == ["3.dng"]
    window.session.use_shake(Shake.along(PATH), "Fix")
    settle(qtbot, window)
    captions = [caption(window.shoot, path) for path in window.shoot.photos]
    assert captions[2].startswith("Rescued +")

    assert window.close()
    browse(qtbot, again := launch(), card)
    assert [caption(again.shoot, path) for path in again.shoot.photos] == captions


def test_analysis_gives_way_to_a_drag_and_closing_in_its_midst_loses_nothing(qtbot, window, card):
    shaken_dng(card / "4.dng", 2)
    files = {path: path.read_bytes() for path in card.iterdir()}
    browse(qtbot, window, card / "2.dng", card / "4.dng")
    click(window, window.commands.analyse)
    qtbot.waitUntil(lambda: window.analyst.working_on is not None and not window.analyst.paused)
    window.session.adjust("Exposure", finished=False, exposure=1.0)
    qtbot.waitUntil(lambda: window.analyst.paused)
    qtbot.wait(600)
    assert window.analyst.paused
    assert window.close()
    assert saved(card / "2.dng").adjustments.exposure == 1
    assert {path for path in card.iterdir() if path.read_bytes() != files.get(path)} == {card / "2.dng.plgui.json"}


def test_tiles_that_are_out_of_view_wait_until_the_analysis_is_done(qtbot, window, card, monkeypatch):
    monkeypatch.setattr("plgui.restore.grid.TILE", 72)
    shaken_dng(card / "4.dng", 2)
    browse(qtbot, window, card / "2.dng", card / "4.dng")
    preview, worker = window.session.preview, window.session.worker
    press(window, *["Ctrl+="] * 8)
    click(window, window.commands.analyse)
    qtbot.waitUntil(lambda: window.analyst.working_on is not None)
    window.session.use_shake(Shake.along(1.1 * PATH), "Fix")
    qtbot.waitUntil(
        lambda: preview.share_finished and not worker.busy(Lane.IN_VIEW, Lane.OUT_OF_VIEW), timeout=PATIENCE
    )
    assert preview.share_finished < 1
    click(window, window.commands.analyse)
    settle(qtbot, window)
    assert preview.share_finished == 1


def test_one_photo_shows_its_neighbours_but_leaves_them_alone(qtbot, window, card):
    steady_jpeg(card / "0.jpg", 80)
    assert main(["deblur", str(card / "1.jpg"), "--denoise-only", "-o", str(card / "made.png")]) == 0
    open_and_settle(qtbot, window, card / "1.jpg")
    settle(qtbot, window)
    assert shown(window) == ["0.jpg", "1.jpg", "2.dng", "3.dng"], "plgui's own exports are left out"
    assert not (card / "0.jpg.plgui.json").exists()


def test_thumbnails_open_photos_and_files_come_and_go(qtbot, window, card):
    browse(qtbot, window, card)
    click_thumbnail(window, "2.dng")
    settle(qtbot, window)
    assert window.session.opened.path.name == "2.dng"
    press(window, "Ctrl+G")
    assert not window.canvas.isVisible()
    click_thumbnail(window, "1.jpg")
    assert not window.session.opener.path, "in the grid a click only selects"
    click_thumbnail(window, "1.jpg", click=QTest.mouseDClick)
    settle(qtbot, window)
    assert window.canvas.isVisible()
    (card / "2.dng").unlink()
    steady_jpeg(card / "15.jpg", 80)
    qtbot.waitUntil(lambda: shown(window) == ["1.jpg", "2.dng", "3.dng", "15.jpg"], timeout=PATIENCE)
    assert "moved or deleted" in window.shoot.problems[card / "2.dng"]
    press(window, "Ctrl+Right")
    settle(qtbot, window)
    assert window.session.opened.path.name == "3.dng"


def test_a_photo_that_changes_after_it_was_read_ahead_is_read_again(qtbot, window, tmp_path):
    browse(qtbot, window, steady_jpeg(tmp_path / "a.jpg"), steady_jpeg(tmp_path / "b.jpg", 80))
    qtbot.waitUntil(window.session.opener._reader.has_answered, timeout=PATIENCE)
    steady_jpeg(tmp_path / "b.jpg", 72)
    press(window, "Ctrl+Right")
    settle(qtbot, window)
    assert window.session.opened.photo.frame.width == 72


def test_adjustments_are_pasted_on_the_selection_and_taken_back(qtbot, window, card):
    browse(qtbot, window, card)
    window.session.adjust("Sliders", warmth=0.5, shadows=0.25)
    press(window, "Ctrl+C")
    window.session.adjust("Sliders", warmth=-1.0)
    click_thumbnail(window, "3.dng", CONTROL)
    press(window, "Ctrl+V")
    window.close()
    assert "still being saved" in answer(window, "Cancel")
    settle(qtbot, window)
    window.session.autosave.wait()
    assert [saved(path).adjustments.warmth for path in window.shoot.photos] == [0.5, 0, 0.5]
    np.testing.assert_array_equal(saved(card / "3.dng").shake.key_points, 2.5 * PATH[:, ::-1])
    window.commands.undo_paste.trigger()
    settle(qtbot, window)
    window.session.autosave.wait()
    assert [saved(path).adjustments.warmth for path in window.shoot.photos] == [-1, 0, 0]

    press(window, "Ctrl+A", "Ctrl+V", "Ctrl+Right")
    settle(qtbot, window)
    assert (window.session.opened.path.name, window.session.edits.adjustments.shadows) == ("2.dng", 0.25)


def test_a_folder_opens_at_its_first_readable_photo_without_a_message(qtbot, window, card):
    (card / "0.dng").write_text("nonsense")
    with qtbot.assertNotEmitted(window.session.failed):
        browse(qtbot, window, card)
    assert window.session.opened.path == window.shoot.current == card / "1.jpg"
    assert card / "0.dng" in window.shoot.problems


def test_the_selected_photos_are_exported_with_their_edits_and_replace_nothing(qtbot, window, card):
    steady_jpeg(card / "2.jpg", 80)
    (card / "4.dng").write_text("nonsense")
    (card / "out").mkdir()
    (card / "out" / "1.png").write_text("precious")
    browse(qtbot, window, card)
    window.session.adjust("Exposure", exposure=-1.0)
    press(window, "Ctrl+C", "Ctrl+A")
    click_thumbnail(window, "3.dng", CONTROL)
    press(window, "Ctrl+V", "Ctrl+Shift+E")
    dialog = showing(window, ExportDialog)
    QTest.keyClicks(dialog.folder, "out")
    dialog.name.setText("{name}")
    QTest.mouseClick(dialog.export, LEFT)
    settle(qtbot, window)
    assert "4.dng" in answer(window, "OK")
    assert sorted(os.listdir(card / "out")) == ["1 (2).png", "1.png", "2 (2).png", "2.png"]
    assert (card / "out" / "1.png").read_text() == "precious"
    assert saved(card / "2.jpg").verdict is not None, "the search that the export needed is kept"
    assert main(["deblur", str(card / "2.dng"), "-o", str(card / "flags")]) == 0
    assert saved(card / "2.dng").adjustments.exposure == -1
    np.testing.assert_array_equal(read_png(card / "out" / "2.png"), read_png(card / "flags" / "2.png"))


def test_another_photo_of_the_shoot_is_never_offered_for_replacing(qtbot, window, card):
    browse(qtbot, window, card / "2.dng", card / "1.jpg")
    press(window, "Ctrl+E")
    dialog = showing(window, ExportDialog)
    dialog.name.setText("1.jpg")
    assert "original photo" in dialog.message.text()
    assert not dialog.export.isEnabled()


def test_only_a_preset_that_was_saved_carries_the_location_over(qtbot, launch, window, tmp_path):
    open_and_settle(qtbot, window, steady_jpeg(tmp_path / "a.jpg"))
    press(window, "Ctrl+E")
    dialog = showing(window, ExportDialog)
    choose(dialog.presets, "For sharing")
    dialog.edge.setValue(48)
    QTest.keyClick(dialog.location, Qt.Key.Key_Space)
    QTest.mouseClick(dialog.save, LEFT)
    showing(window, QInputDialog).setTextValue(f"{MARKUP}Family, small")
    QTest.keyClick(showing(window, QInputDialog), Qt.Key.Key_Return)
    QTest.mouseClick(dialog.export, LEFT)
    wait_until_idle(qtbot, window)
    assert window.close()

    open_and_settle(qtbot, again := launch(), steady_jpeg(tmp_path / "b.jpg"))
    press(again, "Ctrl+E")
    assert showing(again, ExportDialog).presets.currentText() == f"{MARKUP}Family, small"
    QTest.mouseClick(showing(again, ExportDialog).export, LEFT)
    wait_until_idle(qtbot, again)
    with Image.open(tmp_path / "b-small.jpg") as exported:
        assert (exported.size, 0x8825 in exported.getexif()) == ((48, 32), True)


@pytest.mark.skipif(os.name != "posix", reason="the other program is a shell script")
def test_the_result_is_opened_in_another_program_and_exported_again_once_it_has_changed(qtbot, window, tmp_path):
    (program := tmp_path / "viewer & co").write_text('#!/bin/sh\ncp "$1" "$1.seen"\n')
    program.chmod(0o755)
    open_and_settle(qtbot, window, steady_jpeg(tmp_path / "$(a).jpg"))
    window.handing_over.menu.actions()[-1].trigger()
    type_file_name(window, program)
    QTest.mouseClick(showing(window, ExportDialog).export, LEFT)
    qtbot.waitUntil((seen := tmp_path / "$(a)-sharp.png.seen").exists, timeout=PATIENCE)
    seen.unlink()
    assert window.handing_over.menu.actions()[1].text() == "viewer && co"
    window.handing_over.menu.actions()[1].trigger()
    qtbot.waitUntil(seen.exists, timeout=PATIENCE)
    window.session.adjust("Exposure", exposure=1.0)
    window.commands.reveal.trigger()
    assert showing(window, ExportDialog)


def test_save_and_return_replaces_the_photo_only_where_that_was_asked_for(qtbot, launch, window, tmp_path):
    path = steady_jpeg(tmp_path / "a.jpg")
    original = shutil.copy(path, tmp_path / "copy.bak")
    open_and_settle(qtbot, window, path)
    press(window, "Ctrl+Return")
    assert not window.session.exports.queue
    window.handing_over.offer_to_replace(path)
    open_and_settle(qtbot, window, path)
    window.session.adjust("Exposure", exposure=-1.0)
    click(window, window.commands.save_and_return)
    qtbot.waitUntil(lambda: not window.isVisible(), timeout=PATIENCE)
    assert read_photo(path).mean == pytest.approx(read_photo(original).mean / 2, rel=0.03)
    assert sorted(os.listdir(tmp_path)) == ["a.jpg", "copy.bak"], "the old picture's edits would not fit the new"
    assert saved(original).adjustments.exposure == -1
