"""The side panel for the look of the picture: the histogram and the sliders."""

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QGridLayout, QSlider, QVBoxLayout, QWidget

from plgui.gui import theme
from plgui.gui.session import Session
from plgui.photo.adjustments import SLIDERS, UNADJUSTED
from plgui.runtime.arrays import Array

STEPS = 100
"""For each unit of a slider's value."""
EXPOSURE_REACH = 4
"""Stops to either side of the default."""
IN_STOPS = "exposure", "warmth", "tint"
BINS = 64


class Histogram(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts = np.zeros((3, BINS))
        self._pixels: Array | None = None
        self.setFixedHeight(110)
        self.setAccessibleName("Histogram")
        self.setToolTip("How much of the whole picture has each tone, from black to white")

    def show_pixels(self, pixels: Array) -> None:
        if pixels is not self._pixels:
            self._pixels = pixels
            self.counts = np.array([cv2.calcHist([pixels], [i], None, [BINS], [0, 256]).ravel() for i in range(3)])
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        # The end bins are left out of the scale, or one clipped sky would flatten the rest.
        heights = self.height() * (1 - 0.95 * np.sqrt(self.counts / max(self.counts[:, 1:-1].max(), 1)).clip(max=1))
        across = np.linspace(0, self.width(), BINS).tolist()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKDROP))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Plus)
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, tops in zip(("#8c1c1c", "#1c7a1c", "#1c3ca0"), heights.tolist(), strict=True):
                outline = [(0, self.height()), *zip(across, tops, strict=True), (self.width(), self.height())]
                painter.setBrush(QColor(colour))
                painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in outline]))


class SliderRow(QWidget):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session, self._name = session, name
        label, least, most, meaning = SLIDERS[name]
        self.title, self.value = theme.label(label), theme.label(role="hint")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setSingleStep(5)
        self.slider.setPageStep(25)
        self.slider.setAccessibleName(label)
        self.slider.setRange(round(STEPS * least), round(STEPS * most))
        self.reset = theme.button(QAction(theme.icon("restore"), f"Reset {label.lower()}", self), text=False)
        self.reset.setProperty("role", "thumbnail")
        self.setToolTip(meaning[0].upper() + meaning[1:])
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.setColumnStretch(0, 1)
        for column, widget in enumerate((self.title, self.value, self.reset)):
            layout.addWidget(widget, 0, column)
        layout.addWidget(self.slider, 1, 0, 1, 3)
        self.title.installEventFilter(self)
        self.slider.valueChanged.connect(self._report)
        self.slider.sliderReleased.connect(lambda: session.adjust(label))
        self.reset.clicked.connect(self._reset)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonDblClick:
            self._reset()
        return False

    def show_value(self) -> None:
        development, given = self._session.preview.development, getattr(self._session.edits.adjustments, self._name)
        value = development.exposure if given is None else given
        self.slider.blockSignals(True)
        if self._name == "exposure":
            middle = development.default_exposure
            least, most = min(middle - EXPOSURE_REACH, value), max(middle + EXPOSURE_REACH, value)
            self.slider.setRange(round(STEPS * least), round(STEPS * most))
        self.slider.setValue(round(STEPS * value))
        self.slider.blockSignals(False)
        automatic = " (auto)" if given is None and value else ""
        self.value.setText(f"{value:+.2f}{automatic}" if self._name in IN_STOPS else f"{value:.0%}")
        self.reset.setEnabled(given != getattr(UNADJUSTED, self._name))

    def _report(self, position: int) -> None:
        self._session.adjust(self.title.text(), not self.slider.isSliderDown(), **{self._name: position / STEPS})

    def _reset(self) -> None:
        self._session.adjust(f"Reset {self.title.text().lower()}", **{self._name: getattr(UNADJUSTED, self._name)})


class AdjustPanel(QWidget):
    def __init__(self, session: Session, pick_grey: QAction) -> None:
        super().__init__()
        self._session, self.histogram = session, Histogram()
        self.rows = {name: SliderRow(session, name) for name in SLIDERS}
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 6)
        layout.setSpacing(8)
        layout.addWidget(self.histogram)
        for name, row in self.rows.items():
            layout.addWidget(row)
            if name == "tint":
                layout.addWidget(theme.button(pick_grey, wide=True))
                layout.addSpacing(10)
        layout.addStretch()
        session.edits_changed.connect(self._show_values)
        session.preview.changed.connect(self._show_histogram)

    def _show_values(self) -> None:
        assert self._session.opened is not None
        for name, row in self.rows.items():
            row.show_value()
            row.setEnabled(name not in {"warmth", "tint"} or self._session.opened.photo.colours == 3)

    def _show_histogram(self) -> None:
        if (whole := self._session.preview.frames.get("backdrop")) and whole.order.development:
            self.histogram.show_pixels(whole.pixels)
