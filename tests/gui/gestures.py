"""What a user does to the window, as real mouse and key events."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox, QToolButton

from plgui.gui.worker import Lane

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000


def wait_until_idle(qtbot, window):
    qtbot.waitUntil(lambda: not window.session.worker.busy(*Lane), timeout=PATIENCE)


def open_and_settle(qtbot, window, path):
    window.open(path)
    wait_until_idle(qtbot, window)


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
    view = window.panel.kernel_view
    drag(view, view.to_widget(view.key_points[index]).toPoint(), by, release)


def showing(window, kind):
    return next((dialog for dialog in window.findChildren(kind) if dialog.isVisible()), None)


def type_file_name(window, path):
    name = showing(window, QFileDialog).findChild(QLineEdit, "fileNameEdit")
    name.setText(str(path))
    QTest.keyClick(name, Qt.Key.Key_Return)


def answer(window, text):
    """Press a button of the message on show, and return what the message said."""
    box = showing(window, QMessageBox)
    assert box.textFormat() == Qt.TextFormat.PlainText
    said = box.text()
    QTest.mouseClick(next(button for button in box.buttons() if button.text().replace("&", "") == text), LEFT)
    return said
