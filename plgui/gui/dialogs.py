"""Questions and messages. None blocks, and each shows file names as plain text."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QGridLayout, QMessageBox, QWidget

from plgui.gui import theme
from plgui.gui.actions import GESTURES, Actions
from plgui.runtime.log import log_file
from plgui.runtime.version import versions

SHORTCUT_ROWS = 22
CREDIT = (
    "Free software under the MIT licence, built on the papers of Sanghvi, Mao, Gnanasambandam and Chan. "
    "It uses Qt and LibRaw under the LGPL."
)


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
    parent: QWidget,
    title: str,
    kinds: Mapping[str, tuple[str, ...]],
    suggestion: Path,
    then: Callable[[Path, str, bool], None],
    first: str = "",
    promised: Collection[Path] = (),
) -> None:
    """`then` gets the path, the kind that was chosen, and whether the user has agreed to replace a file.

    A name without a suffix of any kind gets that of the chosen one. `promised` files are about to be written.
    """

    def consent(name: str) -> None:
        kind = filters[dialog.selectedNameFilter()]
        target = Path(name if name.lower().endswith(sum(kinds.values(), ())) else name + kinds[kind][0])
        if os.path.lexists(target) or target in promised:
            confirm(parent, f"{target.name} already exists. Replace it?", "Replace", lambda: then(target, kind, True))
        else:
            then(target, kind, False)

    filters = {f"{kind} ({' '.join('*' + suffix for suffix in suffixes)})": kind for kind, suffixes in kinds.items()}
    first = first if first in kinds else next(iter(kinds))
    dialog = QFileDialog(parent, title, str(suggestion.parent), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog would ask about the name as typed, which may not be the one that is written.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectNameFilter(list(filters)[list(kinds).index(first)])
    dialog.selectFile(suggestion.name + kinds[first][0])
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


def about(parent: QWidget, device: str) -> None:
    text = f"{versions()}\nDevice: {device or 'not chosen yet'}\nLog: {log_file()}\n\n{CREDIT}"
    box = _message(parent, QMessageBox.Icon.NoIcon, text)
    box.setWindowTitle("About plgui")
    box.setIconPixmap(parent.windowIcon().pixmap(64))
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    _open(box)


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
