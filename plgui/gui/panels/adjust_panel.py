"""The side panel for the look of the picture: the histogram and the sliders."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from plgui.gui import theme
from plgui.gui.panels.slider_row import SliderRow
from plgui.gui.state.session import Session
from plgui.photo.adjustments import LOOKS, SLIDERS, UNADJUSTED
from plgui.runtime.arrays import Array

EXPOSURE_REACH = 4
"""Stops to either side of the default."""
IN_STOPS = "exposure", "warmth", "tint"
OF_COLOUR = "warmth", "tint", "saturation"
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


class AdjustPanel(QWidget):
    def __init__(self, session: Session, pick_grey: QAction) -> None:
        super().__init__()
        self._session, self.histogram = session, Histogram()
        self.rows = {name: SliderRow(*slider) for name, slider in SLIDERS.items()}
        self.look, look_row = QComboBox(), QHBoxLayout()
        self.look.addItems(list(LOOKS.values()))
        self.look.setAccessibleName("Look")
        self.look.view().setAccessibleName("Looks")
        self.look.setToolTip("Camera follows the camera's own picture. Plain only brightens, and clips strong colours.")
        self.look.activated.connect(lambda index: self._choose_look(list(LOOKS)[index]))
        look_row.addWidget(theme.label("Look"))
        look_row.addWidget(self.look, 1)
        scroller, sliders = QScrollArea(widgetResizable=True), QWidget()
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        outer, layout = QVBoxLayout(self), QVBoxLayout(sliders)
        outer.setContentsMargins(12, 8, 12, 6)
        outer.addWidget(self.histogram)
        outer.addLayout(look_row)
        outer.addWidget(scroller)
        scroller.setWidget(sliders)
        layout.setContentsMargins(0, 0, 4, 0)
        layout.setSpacing(4)
        for name, row in self.rows.items():
            layout.addWidget(row)
            self._connect(name, row)
            if name == "tint":
                layout.addWidget(theme.button(pick_grey, wide=True))
        layout.addStretch()
        session.edits_changed.connect(self._show_values)
        session.preview.changed.connect(self._show_histogram)

    def _connect(self, name: str, row: SliderRow) -> None:
        adjust, label = self._session.adjust, SLIDERS[name].label
        row.moved.connect(lambda value, finished: adjust(label, finished, **{name: value}))
        row.released.connect(lambda: adjust(label))
        row.reset_asked.connect(lambda: adjust(f"Reset {label.lower()}", **{name: getattr(UNADJUSTED, name)}))

    def _choose_look(self, look: str) -> None:
        if look != self._session.edits.adjustments.look:  # Each counts its stops from another brightness.
            self._session.adjust("Change the look", look=look, exposure=None)

    def _show_values(self) -> None:
        assert self._session.opened is not None
        self.look.setCurrentText(LOOKS[self._session.edits.adjustments.look])
        development = self._session.preview.development
        for name, row in self.rows.items():
            given = getattr(self._session.edits.adjustments, name)
            value = development.exposure if given is None else given
            if name == "exposure":
                middle = development.default_exposure
                row.set_range(min(middle - EXPOSURE_REACH, value), max(middle + EXPOSURE_REACH, value))
            automatic = " (auto)" if given is None and value else ""
            sign = "+" * (SLIDERS[name].least < 0 < value)
            text = f"{value:+.2f}{automatic}" if name in IN_STOPS else f"{sign}{value:.0%}"
            row.show_value(value, text, given != getattr(UNADJUSTED, name))
            row.setEnabled(name not in OF_COLOUR or self._session.opened.photo.colours == 3)

    def _show_histogram(self) -> None:
        if (whole := self._session.preview.frames.get("backdrop")) and whole.order.development:
            self.histogram.show_pixels(whole.pixels)
