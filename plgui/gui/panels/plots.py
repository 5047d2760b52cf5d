"""The reblurring loss and the judge's expected gain as the search goes, coloured by stage, with each drag marked."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from plgui.estimate.progress import Stage
from plgui.gui import theme

STYLES = {
    Stage.INITIALIZE: ("Guess", theme.VIOLET, "o", "●"),
    Stage.SEARCH: ("Path", theme.BLUE, "o", "●"),
    Stage.FINE_TUNE: ("Detail", theme.GREEN, "o", "●"),
    Stage.ROLL: ("Roll", theme.TEXT, "o", "●"),
    None: ("Yours", theme.ACCENT, "d", "◆"),
}
WILD = 3.0
"""A value that is this many times further from the best than the median is, is drawn at the edge."""


class Curve(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, title: str, form: str, lower_is_better: bool, least_range: float, tip: str) -> None:
        super().__init__(background=theme.BACKDROP, enableMenu=False)
        self.points: list[tuple[Stage | None, float]] = []
        self._form, self._sign, self._least_range = form, 1 if lower_is_better else -1, least_range
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.hideAxis("bottom")
        self.showGrid(y=True, alpha=0.15)
        self.setAntialiasing(True)
        self.setMinimumHeight(56)
        self.setAccessibleName(title)
        self.setToolTip(tip)
        for part in (self, self.viewport()):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.getPlotItem().setTitle(title, color=theme.MUTED, size="8pt")
        self.getPlotItem().titleLabel.setMaximumHeight(14)
        self.getPlotItem().layout.setRowFixedHeight(0, 14)
        axis = self.getAxis("left")
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.MUTED)
        axis.setStyle(hideOverlappingLabels=False)
        self._line = self.plot(pen=pg.mkPen(theme.DISABLED, width=1.2), antialias=True)
        self._marks = pg.ScatterPlotItem(pen=None)
        self.addItem(self._marks)
        self.forget()

    def add(self, stage: Stage | None, value: float) -> None:
        self.points.append((stage, value))
        stages, values = zip(*self.points, strict=True)
        low, high = sorted(self._sign * bound for bound in _bounds([self._sign * v for v in values], self._least_range))
        shown, wild = np.clip(values, low, high), "t1" if self._sign > 0 else "t"
        self._line.setData(shown)
        self._marks.setData(
            np.arange(len(shown)),
            shown,
            brush=[STYLES[each][1] for each in stages],
            symbol=[STYLES[each][2] if low <= value <= high else wild for each, value in self.points],
            size=[7 if each else 11 for each in stages],
        )
        # The plot is too low for more marks than these.
        self.getAxis("left").setTicks([[(bound, format(bound, self._form)) for bound in {low, high}]])
        self.setYRange(low, high, padding=0.25)
        self.setXRange(0, max(len(shown) - 1, 6), padding=0.08)

    def forget(self) -> None:
        self.points.clear()
        self._marks.clear()
        self._line.setData([])
        self.getAxis("left").setTicks([[]])


class Plots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.losses = Curve(
            "Misfit", ".3f", True, 0.01, "The reblurring loss: how far the result, shaken again, is from the photo"
        )
        self.gains = Curve("Expected gain, dB", "+.1f", False, 2.0, "How much better each path makes the whole photo")
        curves, legend = QHBoxLayout(), QHBoxLayout()
        curves.setSpacing(2)
        for curve in (self.losses, self.gains):
            curves.addWidget(curve, 1)
        for name, colour, _, glyph in STYLES.values():
            entry = theme.label(f"{glyph} {name}")
            entry.setStyleSheet(f"color: {colour}")
            legend.addWidget(entry)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(curves, 1)
        layout.addLayout(legend)

    def sizeHint(self) -> QSize:
        return QSize(340, 110)


def _bounds(values: Sequence[float], least_range: float) -> tuple[float, float]:
    """From the lowest value to the highest that is not wild."""
    lowest, typical = min(values), sorted(values)[(len(values) - 1) // 2]
    return lowest, min(max(values), lowest + WILD * max(typical - lowest, least_range))
