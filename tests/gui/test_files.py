import shutil

from gestures import (
    LEFT,
    PATIENCE,
    answer,
    click,
    export_as,
    open_and_settle,
    showing,
    wait_until_idle,
)
from helpers import MARKUP, read_png
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QToolBar
from skimage import data

import plgui
from plgui.gui.app import report_fault
from plgui.gui.state.worker import Lane
from plgui.gui.window import MainWindow
from plgui.runtime import device


def open_only(qtbot, window, path):
    with qtbot.waitSignal(window.session.photo_opened, timeout=PATIENCE):
        window.files.open(path)
    click(window, window.commands.stop)


def test_an_empty_window_offers_the_sample(qtbot, window):
    assert not window.commands.export.isEnabled()
    QTest.mouseClick(window.welcome.sample_button, LEFT)
    wait_until_idle(qtbot, window)
    assert window.canvas.isVisible()
    assert "Shake found" in window.panel.verdict.text()


def test_a_dropped_file_opens_and_starts_a_search(qtbot, window, shot, tmp_path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(shutil.copy(shot.path, tmp_path / f"{MARKUP}night & #1.dng"))])
    with qtbot.waitSignal(window.session.photo_opened, timeout=PATIENCE):
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(300, 300), Qt.DropAction.CopyAction, mime, LEFT, Qt.KeyboardModifier.NoModifier)
            QApplication.sendEvent(window, event)
    assert window.windowTitle().startswith(f"{MARKUP}night & #1.dng")
    assert window.session.worker.busy(Lane.SEARCH)


def test_a_bad_file_leaves_the_open_photo_as_it_was(qtbot, window, shot, tmp_path):
    open_only(qtbot, window, shot.path)
    opened, shake = window.session.opened, window.session.shake
    (tmp_path / f"{MARKUP}bad.dng").write_text("nonsense")
    open_and_settle(qtbot, window, tmp_path / f"{MARKUP}bad.dng")
    assert f"{MARKUP}bad.dng" in answer(window, "OK")
    assert (window.session.opened, window.session.shake) == (opened, shake)


def test_export_asks_before_replacing_a_file(qtbot, window, shot, tmp_path):
    open_only(qtbot, window, shot.path)
    (tmp_path / "out.png").write_text("precious")
    click(window, window.commands.export)
    for choice in ("Cancel", "Replace"):
        assert (tmp_path / "out.png").read_text() == "precious"
        export_as(window, tmp_path / "out")
        answer(window, choice)
        wait_until_idle(qtbot, window)
    assert read_png(tmp_path / "out.png").shape == shot.scene.shape


def test_export_never_replaces_the_original(qtbot, window, tmp_path):
    Image.fromarray(data.coffee()[:64, :64]).save(tmp_path / "photo.png")
    original = (tmp_path / "photo.png").read_bytes()
    open_only(qtbot, window, tmp_path / "photo.png")
    click(window, window.commands.export)
    dialog = export_as(window, tmp_path / "photo.png")
    assert "original photo" in dialog.message.text()
    assert not dialog.export.isEnabled()
    assert showing(window, QMessageBox) is None
    dialog.reject()
    window.session.export(tmp_path / "photo.png")
    wait_until_idle(qtbot, window)
    assert "original photo" in answer(window, "OK")
    assert (tmp_path / "photo.png").read_bytes() == original


def test_a_cancelled_export_leaves_no_file(qtbot, window, shot, tmp_path):
    open_only(qtbot, window, shot.path)
    click(window, window.commands.export)
    export_as(window, tmp_path / "out.png")
    assert window.status.progress.isVisible()
    click(window, window.commands.stop)
    wait_until_idle(qtbot, window)
    window.quit()
    assert not list(tmp_path.iterdir())


def test_the_window_says_when_a_gpu_is_going_unused(qtbot, window, monkeypatch):
    wait_until_idle(qtbot, window)
    assert not window.warning.isVisible()
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(device, "_cuda_problem", lambda: "the driver is too old")
    monkeypatch.setattr(window.session, "device", "auto")
    window.session.start_engine()
    wait_until_idle(qtbot, window)
    assert window.warning.isVisible()
    assert "driver is too old" in window.warning.text()


def test_the_export_button_fits_on_a_small_laptop(qtbot, window):
    window.resize(1200, 700)
    qtbot.waitUntil(window.findChild(QToolBar).widgetForAction(window.commands.export).isVisible)


def test_about_shows_the_versions_and_the_device(qtbot, window):
    qtbot.waitUntil(lambda: window.session.preview.engine_ready, timeout=PATIENCE)
    window.commands.about.trigger()
    assert {f"plgui {plgui.__version__}", "Device: CPU"} <= set(answer(window, "OK").splitlines())
    assert not window.windowIcon().pixmap(32).isNull()


def test_a_repeated_fault_in_a_handler_is_logged_each_time_and_shown_once(qapp, themed, data_folder):
    window = MainWindow("cpu")
    try:
        for _ in range(2):
            report_fault(window, KeyError, KeyError("<b>lost"), None)
        (box,) = window.findChildren(QMessageBox)
        assert str(data_folder / "plgui.log") in box.text()
        assert (data_folder / "plgui.log").read_text("utf-8").count("<b>lost") == 2
    finally:
        window.quit()
        window.deleteLater()
