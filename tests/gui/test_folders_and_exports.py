import os
import signal

import numpy as np
from gestures import (
    PATIENCE,
    answer,
    choose,
    click,
    export_as,
    open_and_settle,
    showing,
    wait_until_idle,
)
from helpers import read_png
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from skimage import data

from plgui.estimate.method import Method
from plgui.gui.export_dialog import ExportDialog
from plgui.papers.estimate import published
from plgui.restore import fallback


def card(folder, *names):
    for index, name in enumerate(names):
        exif = Image.Exif()
        exif[0x8825] = {1: "N", 2: (47.0, 36.0, 30.0)}
        Image.fromarray(data.coffee()[:64, : 64 + 8 * index]).save(folder / name, exif=exif)
    return folder


def step(qtbot, window, action):
    click(window, action)
    wait_until_idle(qtbot, window)
    return window.session.opened.path.name


def test_next_and_previous_walk_the_folder_past_a_bad_file(qtbot, window, tmp_path):
    (card(tmp_path, "9.jpg", "11.JPG") / "10.dng").write_text("nonsense")
    open_and_settle(qtbot, window, tmp_path)
    window.session.adjust("Exposure", exposure=1.0)
    assert step(qtbot, window, window.commands.next_photo) == "9.jpg"
    assert "10.dng" in answer(window, "OK")
    assert step(qtbot, window, window.commands.next_photo) == "11.JPG"
    assert step(qtbot, window, window.commands.next_photo) == "11.JPG"
    assert "last photo" in window.status.stage.text()
    (tmp_path / "10.dng").unlink()
    assert step(qtbot, window, window.commands.previous_photo) == "9.jpg"
    assert window.session.edits.adjustments.exposure == 1


def test_exports_queue_up_and_keep_the_picture_that_was_asked_for(qtbot, editing, tmp_path):
    session = editing.session
    for name, exposure in (("dark", -1.0), ("dropped", 0.0), ("R&D", 1.0), ("nowhere/lost", 1.0), ("last", 0.0)):
        session.adjust("Exposure", exposure=exposure)
        session.export(tmp_path / f"{name}.png")
    assert "4 waiting" in editing.status.queue.text()
    assert editing.status.queue.menu().actions()[2].text() == "Cancel R&&D.png"
    editing.status.queue.menu().actions()[1].trigger()
    open_and_settle(qtbot, editing, card(tmp_path, "next.jpg") / "next.jpg")
    assert "folder does not exist" in answer(editing, "OK")
    assert sorted(path.stem for path in tmp_path.glob("*.png")) == ["R&D", "dark", "last"]
    dark, last, bright = (read_png(tmp_path / f"{name}.png") for name in ("dark", "last", "R&D"))
    assert dark.mean() < last.mean() < bright.mean()
    assert dark.shape == (256, 320, 3)
    assert not editing.status.queue.isVisible()


def test_the_dialog_chooses_the_kind_and_the_location_is_left_out_unless_asked_for(qtbot, window, tmp_path):
    open_and_settle(qtbot, window, card(tmp_path, "a.jpg") / "a.jpg")
    click(window, window.commands.export)
    choose(showing(window, ExportDialog).kind, "JPEG")
    export_as(window, tmp_path / "private")
    wait_until_idle(qtbot, window)
    click(window, window.commands.export)
    QTest.keyClick(showing(window, ExportDialog).location, Qt.Key.Key_Space)
    export_as(window, tmp_path / "placed")
    click(window, window.commands.export)
    export_as(window, tmp_path / "next")
    wait_until_idle(qtbot, window)
    located = [0x8825 in Image.open(tmp_path / f"{name}.jpg").getexif() for name in ("private", "placed", "next")]
    assert located == [False, True, False]


def test_a_decoders_crash_costs_no_edits(qtbot, editing, tmp_path):
    session = editing.session
    session.adjust("Exposure", exposure=1.0)
    session.opener._reader._process.send_signal(signal.SIGSEGV if os.name == "posix" else signal.SIGTERM)
    session.opener._reader._process.wait()
    before = session.opened.path
    open_and_settle(qtbot, editing, card(tmp_path, "next.jpg") / "next.jpg")
    open_and_settle(qtbot, editing, before)
    assert session.edits.adjustments.exposure == 1


def test_the_window_says_when_it_has_left_the_gpu(qtbot, window):
    wait_until_idle(qtbot, window)
    fallback._say.__wrapped__("The GPU is out of memory")
    qtbot.waitUntil(window.warning.isVisible, timeout=PATIENCE)
    assert "out of memory" in window.warning.text()


def test_the_published_method_and_the_solvers_can_be_chosen(qtbot, editing, monkeypatch):
    monkeypatch.setattr(published, "MOST_STEPS", 2)
    session, choices = editing.session, editing.method_menu.choices
    assert not choices["key_points"][4].isEnabled()
    choices["name"]["published"].trigger()
    choices["key_points"][4].trigger()
    wait_until_idle(qtbot, editing)
    assert (len(session.shake.key_points), editing.status.method.text()) == (4, "As published, PhD-Net")
    (before,) = session.preview.finished.values()
    choices["solver"]["fionet"].trigger()
    wait_until_idle(qtbot, editing)
    assert not np.allclose(*session.preview.finished.values(), before, atol=1e-3)
    session.autosave.wait()
    saved = session.opened.store.load()[0]
    assert (saved.method, saved.adjustments.solver) == (Method("published", key_points=4), "fionet")
    while session.next_undo:
        session.undo()
    assert choices["name"]["default"].isChecked()
    assert choices["solver"]["default"].isChecked()
