"""The export dialog: the format, size, folder and name, and presets of them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from plgui.export.options import COLOUR_SPACES, KINDS, LEAST_EDGE, Options
from plgui.gui import dialogs, theme
from plgui.gui.preferences import Preferences
from plgui.gui.state.presets import BUILT_IN, FORMATS, OWN_NAME, Preset
from plgui.runtime.errors import PlguiError

USUAL_EDGE, LONGEST_EDGE = 2048, 100_000


class ExportDialog(QDialog):
    confirmed = Signal(object)
    """With the Preset."""

    def __init__(
        self, parent: QWidget, title: str, preferences: Preferences, near: Path, outcome: Callable[[Preset], str]
    ) -> None:
        """`outcome` says what a preset would write, or raises why it cannot. Folders are counted from `near`."""
        super().__init__(parent)
        self._preferences, self._near, self._outcome = preferences, near, outcome
        self.presets, self.kind, self.bits, self.space = (
            QComboBox(placeholderText="Your own settings"),
            QComboBox(),
            QComboBox(),
            QComboBox(),
        )
        for box, choices in (
            (self.kind, FORMATS),
            (self.bits, {16: "16-bit", 8: "8-bit"}),
            (self.space, COLOUR_SPACES),
        ):
            for value, text in choices.items():
                box.addItem(text, value)
        self.quality, self.reduce = QSpinBox(minimum=1, maximum=100), QCheckBox("Re&duce the long edge to")
        self.edge = QSpinBox(minimum=LEAST_EDGE, maximum=LONGEST_EDGE, suffix=" px")
        self.edge.setAccessibleName("Long edge")
        self.location = QCheckBox("Include the &location")
        self.folder, self.name = QLineEdit(placeholderText="Beside the photo"), QLineEdit()
        self.name.setToolTip(f"{OWN_NAME} stands for the photo's own name")
        self.save, self.forget, browse = (
            QPushButton(text, autoDefault=False) for text in ("&Save…", "Delete", "&Browse…")
        )
        self.message, buttons = (
            theme.label(role="hint", wrap=True),
            QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel),
        )
        self.message.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.export = buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.export.setDefault(True)
        self.export.setProperty("role", "primary")

        form = QFormLayout(self, verticalSpacing=10)
        rows: dict[str, list[QWidget]] = {
            "&Preset": [self.presets, self.save, self.forget],
            "&Format": [self.kind],
            "D&epth": [self.bits],
            "&Quality": [self.quality],
            "&Colour space": [self.space],
            "Size": [self.reduce, self.edge],
            "Metadata": [self.location],
            "F&older": [self.folder, browse],
            "&Name": [self.name],
        }
        for text, (first, *others) in rows.items():
            row, label = QHBoxLayout(), theme.label(text)
            label.setBuddy(first)
            for widget in (first, *others):
                row.addWidget(widget, int(widget is first))
            form.addRow(label, row)
        form.addRow(self.message)
        form.addRow(buttons)
        self.setWindowTitle(title)
        self.setMinimumWidth(520)

        self._list_presets()
        self._show(preferences.export)
        for signal in (
            *(box.currentIndexChanged for box in (self.kind, self.bits, self.space)),
            *(box.valueChanged for box in (self.quality, self.edge)),
            *(box.toggled for box in (self.reduce, self.location)),
            *(box.textChanged for box in (self.folder, self.name)),
        ):
            signal.connect(lambda *_: self._check())
        self.presets.activated.connect(lambda row: self._show(self.presets.itemData(row)))
        self.save.clicked.connect(lambda: dialogs.ask_for_text(self, "Save a preset", "Its name", self._save))
        self.forget.clicked.connect(self._forget)
        browse.clicked.connect(self._browse)
        buttons.rejected.connect(self.reject)
        buttons.accepted.connect(lambda: self.confirmed.emit(self.preset))
        self.name.setFocus()

    @property
    def preset(self) -> Preset:
        edge = self.edge.value() if self.reduce.isChecked() else None
        depth, space = self.bits.currentData(), self.space.currentData()
        options = Options(depth, self.quality.value(), space, self.location.isChecked(), edge)
        return Preset(self.kind.currentData(), options, self.folder.text(), self.name.text())

    def _show(self, preset: Preset) -> None:
        options = preset.options
        for box, value in ((self.kind, preset.kind), (self.bits, options.bits), (self.space, options.colour_space)):
            box.setCurrentIndex(box.findData(value))
        self.quality.setValue(options.quality)
        self.reduce.setChecked(options.long_edge is not None)
        self.edge.setValue(options.long_edge or USUAL_EDGE)
        self.location.setChecked(options.location)
        self.folder.setText(preset.folder)
        self.name.setText(preset.name)
        self._check()

    def _check(self) -> None:
        preset, saved = self.preset, self._preferences.presets
        kind, listed = KINDS.get(Path(preset.name).suffix.lower(), preset.kind), {**BUILT_IN, **saved}
        self.bits.setEnabled(kind in {"png", "tif"})
        self.quality.setEnabled(kind == "jpg")
        self.space.setEnabled(kind != "dng")
        self.edge.setEnabled(self.reduce.isChecked())
        if listed.get(self.presets.currentText()) != preset:
            self.presets.setCurrentIndex(next((row for row, each in enumerate(listed.values()) if each == preset), -1))
        self.forget.setEnabled(self.presets.currentText() in saved)
        try:
            text, possible = self._outcome(preset), True
        except PlguiError as error:
            text, possible = str(error), False
        self.message.setText(text)
        self.message.setStyleSheet("" if possible else f"color: {theme.RED}")
        self.export.setEnabled(possible)

    def _list_presets(self) -> None:
        self.presets.clear()
        for name, preset in {**BUILT_IN, **self._preferences.presets}.items():
            self.presets.addItem(name, preset)

    def _save(self, name: str) -> None:
        self._preferences.presets |= {name: self.preset}
        self._list_presets()
        self.presets.setCurrentText(name)
        self._check()

    def _forget(self) -> None:
        presets, name = self._preferences.presets, self.presets.currentText()
        self._preferences.presets = {other: preset for other, preset in presets.items() if other != name}
        self._list_presets()
        self._check()

    def _browse(self) -> None:
        start = self._near / self.folder.text()
        dialogs.choose_folder(self, "Export to", start, lambda folder: self.folder.setText(str(folder)))
