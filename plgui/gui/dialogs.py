"""Questions and messages. None blocks, and each shows file names as plain text."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from plgui.photo.reading import BITMAP_SUFFIXES, RAW_SUFFIXES


def choose_photo(parent: QWidget, folder: Path, then: Callable[[Path], None]) -> None:
    patterns = " ".join(f"*.{suffix} *.{suffix.upper()}" for suffix in (*RAW_SUFFIXES, *BITMAP_SUFFIXES))
    dialog = QFileDialog(parent, "Open a photo", str(folder), f"Photos ({patterns});;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    _open(dialog)


def choose_target(parent: QWidget, suggestion: Path, then: Callable[[Path], None]) -> None:
    def consent(name: str) -> None:
        target = Path(name if name.lower().endswith(".png") else f"{name}.png")
        if target.exists():
            confirm(parent, f"{target.name} already exists. Replace it?", "Replace", lambda: then(target))
        else:
            then(target)

    dialog = QFileDialog(parent, "Export as 16-bit PNG", str(suggestion.parent), "PNG pictures (*.png)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog would ask about the name as typed, which may not be the one that is written.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(suggestion.name)
    dialog.fileSelected.connect(consent)
    _open(dialog)


def confirm(parent: QWidget, question: str, verb: str, then: Callable[[], object]) -> None:
    box = _message(parent, QMessageBox.Icon.Question, question)
    box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    _open(box)


def report(parent: QWidget, text: str) -> None:
    _open(_message(parent, QMessageBox.Icon.Warning, text))


def _message(parent: QWidget, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "plgui", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def _open(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
