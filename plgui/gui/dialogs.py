"""Questions and messages. None blocks, and each shows file names as plain text."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QGridLayout, QMessageBox, QWidget

from plgui.gui import theme
from plgui.gui.actions import GESTURES, Actions

SHORTCUT_ROWS = 21


def choose_source(
    parent: QWidget, title: str, kind: str, suffixes: Sequence[str], folder: Path, then: Callable[[Path], None]
) -> None:
    patterns = " ".join(f"*.{suffix} *.{suffix.upper()}" for suffix in suffixes)
    dialog = QFileDialog(parent, title, str(folder), f"{kind} ({patterns});;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    _open(dialog)


def choose_target(
    parent: QWidget, title: str, kinds: Mapping[str, str], suggestion: Path, then: Callable[[Path], None]
) -> None:
    """`kinds` names each suffix. A name without one gets that of the kind that is chosen."""

    def consent(name: str) -> None:
        target = Path(name if name.lower().endswith(tuple(kinds)) else name + filters[dialog.selectedNameFilter()])
        if target.exists():
            confirm(parent, f"{target.name} already exists. Replace it?", "Replace", lambda: then(target))
        else:
            then(target)

    filters = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = QFileDialog(parent, title, str(suggestion.parent), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog would ask about the name as typed, which may not be the one that is written.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(suggestion.name + next(iter(kinds)))
    dialog.fileSelected.connect(consent)
    _open(dialog)


def list_shortcuts(parent: QWidget, actions: Actions) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    keys = {
        action.iconText().split(":")[0]: " or ".join(key.toString(native) for key in action.shortcuts())
        for action in actions.all
        if action.shortcuts()
    }
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys and mouse")
    layout = QGridLayout(dialog)
    layout.setHorizontalSpacing(24)
    for index, (what, how) in enumerate((keys | GESTURES).items()):
        column, row = divmod(index, SHORTCUT_ROWS)
        layout.addWidget(theme.label(what), row, 2 * column)
        layout.addWidget(theme.label(how, "hint"), row, 2 * column + 1)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    layout.addWidget(buttons, SHORTCUT_ROWS, 0, 1, -1)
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
