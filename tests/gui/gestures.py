"""What a user does to the window, as real mouse and key events."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox, QToolButton

from plgui.gui.export_dialog import ExportDialog
from plgui.photo.orientation import Box

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000


def wait_until_idle(qtbot, window):
    qtbot.waitUntil(lambda: not (window.session.busy or window.comparison.busy), timeout=PATIENCE)


def open_and_settle(qtbot, window, path):
    window.files.open(path)
    wait_until_idle(qtbot, window)


def press(window, *shortcuts):
    """Type shortcuts, such as "Ctrl+Z", at whatever has the focus."""
    if not window.isActiveWindow():
        window.activateWindow()
        QTest.qWaitForWindowActive(window)
    for shortcut in shortcuts:
        keys = QKeySequence(shortcut)[0]
        QTest.keyClick(QApplication.focusWidget() or window, keys.key(), keys.keyboardModifiers())


def on_screen(window, box=None):
    """The canvas's pixels over a box of the picture, which must be at 100%."""
    canvas = window.canvas
    place = canvas.viewport.to_widget(box or canvas.viewport.frame).toRect()
    image = canvas.grab(place).toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def place_of(window, index):
    return window.panel.editor.to_widget(window.panel.editor.key_points[index]).toPoint()


def click(window, action):
    (button,) = (button for button in window.findChildren(QToolButton) if button.defaultAction() is action)
    assert button.isEnabled()
    QTest.mouseClick(button, LEFT)


def drag(widget, start, by, release=True):
    QTest.mousePress(widget, LEFT, pos=start)
    for part in (0.25, 0.5, 0.75, 1):
        QTest.mouseMove(widget, start + QPoint(*by) * part)
    if release:
        QTest.mouseRelease(widget, LEFT, pos=start + QPoint(*by))


def drag_key_point(window, index, by, release=True):
    drag(window.panel.editor, place_of(window, index), by, release)


def showing(window, kind):
    return next((dialog for dialog in window.findChildren(kind) if dialog.isVisible()), None)


def type_file_name(window, path):
    name = showing(window, QFileDialog).findChild(QLineEdit, "fileNameEdit")
    name.setText(str(path))
    QTest.keyClick(name, Qt.Key.Key_Return)


def export_as(window, path):
    """Fill in the export dialog that is on show, and press Enter."""
    dialog = showing(window, ExportDialog)
    dialog.folder.setText(str(path.parent))
    dialog.name.setText(path.name)
    QTest.keyClick(dialog.name, Qt.Key.Key_Return)
    return dialog


def choose(box, text):
    """With the keyboard, the entry of a combo box that starts with this text."""
    row = box.findText(text, Qt.MatchFlag.MatchStartsWith)
    assert row >= 0
    while box.currentIndex() != row:
        QTest.keyClick(box, Qt.Key.Key_Down if box.currentIndex() < row else Qt.Key.Key_Up)


def at_pixel(window, x, y):
    """Where a pixel of the picture is on the canvas."""
    return window.canvas.viewport.to_widget(Box(x, y, 1, 1)).center().toPoint()


def answer(window, text):
    """Press a button of the message on show, and return what the message said."""
    box = showing(window, QMessageBox)
    assert box.textFormat() == Qt.TextFormat.PlainText
    said = box.text()
    QTest.mouseClick(next(button for button in box.buttons() if button.text().replace("&", "") == text), LEFT)
    return said
