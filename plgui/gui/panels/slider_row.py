"""A slider with its name, its value and a button that resets it."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QSlider, QWidget

from plgui.gui import theme

STEPS = 100
"""For each unit of a slider's value."""


class SliderRow(QWidget):
    moved = Signal(float, bool)
    """With the value, and whether the gesture has finished."""
    released = Signal()
    reset_asked = Signal()

    def __init__(self, label: str, least: float, most: float, meaning: str, one_line: bool = False) -> None:
        super().__init__()
        self.title, self.value = theme.label(label), theme.label(role="hint")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setSingleStep(5)
        self.slider.setPageStep(25)
        self.slider.setAccessibleName(label)
        self.set_range(least, most)
        self.reset = theme.button(QAction(theme.icon("restore"), f"Reset {label.lower()}", self), text=False)
        self.reset.setProperty("role", "thumbnail")
        self.setToolTip(meaning[0].upper() + meaning[1:])
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setHorizontalSpacing(8)
        layout.setVerticalSpacing(2)
        layout.setColumnStretch(1, 1)
        for column, widget in ((0, self.title), (2, self.value), (3, self.reset)):
            layout.addWidget(widget, 0, column)
        layout.addWidget(self.slider, *((0, 1, 1, 1) if one_line else (1, 0, 1, 4)))
        self.title.installEventFilter(self)
        self.slider.installEventFilter(self)
        self.slider.valueChanged.connect(
            lambda position: self.moved.emit(position / STEPS, not self.slider.isSliderDown())
        )
        self.slider.sliderReleased.connect(self.released)
        self.reset.clicked.connect(self.reset_asked)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and not self.slider.hasFocus():  # It is meant for the panel.
            event.ignore()
            return True
        if event.type() == QEvent.Type.MouseButtonDblClick and watched is self.title:
            self.reset_asked.emit()
        return False

    def set_range(self, least: float, most: float) -> None:
        self.slider.blockSignals(True)
        self.slider.setRange(round(STEPS * least), round(STEPS * most))
        self.slider.blockSignals(False)

    def show_value(self, value: float, text: str, changed: bool) -> None:
        self.slider.blockSignals(True)
        self.slider.setValue(round(STEPS * value))
        self.slider.blockSignals(False)
        self.value.setText(text)
        self.reset.setEnabled(changed)
