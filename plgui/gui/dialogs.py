"""Questions and messages. None blocks, and each shows file names as plain text."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QGridLayout,
    QInputDialog,
    QMessageBox,
    QToolButton,
    QWidget,
)

from plgui.gui import theme
from plgui.gui.actions import GESTURES, Actions
from plgui.runtime.errors import PlguiError
from plgui.runtime.log import log_file
from plgui.runtime.version import versions

SHORTCUT_ROWS = 25
FILE_DIALOG_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-list-outline",
    "detailModeButton": "table",
}
"""Where Qt draws the dialog itself, its own are black."""
CREDIT = (
    "Free software under the MIT licence, built on the papers of Sanghvi, Mao, Gnanasambandam and Chan. "
    "It uses Qt and LibRaw under the LGPL."
)


def choose_sources(
    parent: QWidget, title: str, kind: str, suffixes: Sequence[str], folder: Path, then: Callable[..., None], many: bool
) -> None:
    """`then` gets each path as an argument."""
    patterns = " ".join(f"*.{suffix} *.{suffix.upper()}" for suffix in suffixes)
    dialog = QFileDialog(parent, title, str(folder), f"{kind} ({patterns});;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if many else QFileDialog.FileMode.ExistingFile)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.filesSelected.connect(lambda names: then(*map(Path, names)))
    show(dialog)


def choose_folder(parent: QWidget, title: str, folder: Path, then: Callable[[Path], None]) -> None:
    dialog = QFileDialog(parent, title, str(folder), fileMode=QFileDialog.FileMode.Directory)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    show(dialog)


def choose_program(parent: QWidget, then: Callable[[Path], None]) -> None:
    folder = {"win32": os.environ.get("PROGRAMFILES", ""), "darwin": "/Applications"}.get(sys.platform, "/usr/bin")
    dialog = QFileDialog(parent, "Choose a program", folder, fileMode=QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    show(dialog)


def ask_for_text(parent: QWidget, title: str, label: str, then: Callable[[str], None]) -> None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(label)
    dialog.textValueSelected.connect(lambda text: then(text.strip()) if text.strip() else None)
    show(dialog)


def choose_target(
    parent: QWidget,
    title: str,
    kinds: Mapping[str, str],
    suggestion: Path,
    check: Callable[[Path], None],
    then: Callable[[Path], None],
) -> None:
    """A name without the suffix of any kind gets that of the chosen one. What `check` refuses is not asked about."""

    def consent(name: str) -> None:
        target = Path(
            name if name.lower().endswith(tuple(kinds.values())) else name + filters[dialog.selectedNameFilter()]
        )
        try:
            check(target)
        except PlguiError as error:
            report(parent, str(error))
            return
        if os.path.lexists(target):
            confirm(parent, f"{target.name} already exists. Replace it?", "Replace", lambda: then(target))
        else:
            then(target)

    filters = {f"{kind} (*{suffix})": suffix for kind, suffix in kinds.items()}
    dialog = QFileDialog(parent, title, str(suggestion.parent), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog would ask about the name as typed, which may not be the one that is written.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(suggestion.name + next(iter(kinds.values())))
    dialog.fileSelected.connect(consent)
    show(dialog)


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
    show(dialog)


def about(parent: QWidget, device: str) -> None:
    text = f"{versions()}\nDevice: {device or 'not chosen yet'}\nLog: {log_file()}\n\n{CREDIT}"
    box = _message(parent, QMessageBox.Icon.NoIcon, text)
    box.setWindowTitle("About plgui")
    box.setIconPixmap(parent.windowIcon().pixmap(64))
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    show(box)


def confirm(parent: QWidget, question: str, verb: str, then: Callable[[], object]) -> None:
    box = _message(parent, QMessageBox.Icon.Question, question)
    box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    show(box)


def report(parent: QWidget, text: str) -> None:
    show(_message(parent, QMessageBox.Icon.Warning, text))


def _message(parent: QWidget, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "plgui", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def show(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
    for name, icon in FILE_DIALOG_ICONS.items():
        if button := dialog.findChild(QToolButton, name):
            button.setIcon(theme.icon(icon))
