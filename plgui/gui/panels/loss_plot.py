"""The reblurring loss as the search goes, coloured by stage, with each drag marked."""

import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from plgui.estimate.progress import Stage
from plgui.gui import theme

STYLES = {
    Stage.INITIALIZE: ("Start", theme.VIOLET, "o", "●"),
    Stage.SEARCH: ("Search", theme.BLUE, "o", "●"),
    Stage.FINE_TUNE: ("Tune", theme.GREEN, "o", "●"),
    Stage.ROLL: ("Roll", theme.TEXT, "o", "●"),
    None: ("Edit", theme.ACCENT, "d", "◆"),
}


class LossPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.points: list[tuple[Stage | None, float]] = []
        self._plot = pg.PlotWidget(background=theme.BACKDROP, enableMenu=False)
        self._plot.setMouseEnabled(x=False, y=False)
        self._plot.hideButtons()
        self._plot.hideAxis("bottom")
        self._plot.showGrid(y=True, alpha=0.15)
        self._plot.setAntialiasing(True)
        self._plot.setMinimumHeight(56)
        self._plot.setAccessibleName("Reblurring loss")
        self._plot.setToolTip("The reblurring loss of each path that has been tried. Lower is better")
        for part in (self._plot, self._plot.viewport()):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        axis = self._plot.getAxis("left")
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.MUTED)
        axis.setStyle(hideOverlappingLabels=False)
        axis.setTicks([[]])
        self._line = self._plot.plot(pen=pg.mkPen(theme.DISABLED, width=1.2), antialias=True)
        self._marks = pg.ScatterPlotItem(pen=None)
        self._plot.addItem(self._marks)

        legend = QHBoxLayout()
        for name, colour, _, glyph in STYLES.values():
            entry = theme.label(f"{glyph} {name}")
            entry.setStyleSheet(f"color: {colour}")
            legend.addWidget(entry)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self._plot, 1)
        layout.addLayout(legend)

    def sizeHint(self) -> QSize:
        return QSize(340, 110)

    def add(self, stage: Stage | None, loss: float) -> None:
        _, colour, symbol, _ = STYLES[stage]
        self._marks.addPoints([len(self.points)], [loss], brush=colour, symbol=symbol, size=7 if stage else 13)
        self.points.append((stage, loss))
        values = [value for _, value in self.points]
        self._line.setData(values)
        # The plot is too low for more marks than these.
        self._plot.getAxis("left").setTicks([[(value, f"{value:.3f}") for value in {min(values), max(values)}]])
        self._plot.setYRange(min(values), max(values), padding=0.25)
        self._plot.setXRange(0, max(len(self.points) - 1, 8), padding=0.05)

    def clear(self) -> None:
        self.points.clear()
        self._marks.clear()
        self._line.setData([])
        self._plot.getAxis("left").setTicks([[]])
