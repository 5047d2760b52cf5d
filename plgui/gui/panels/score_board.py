"""How the current path compares with the best, the runners-up to try, and the plot of the losses."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from plgui.gui import images, theme
from plgui.gui.panels.loss_plot import LossPlot
from plgui.gui.state.scores import Score
from plgui.gui.state.session import Session

THUMBNAIL = 44
MOST_RUNNERS_UP = 4


class ScoreBoard(QWidget):
    def __init__(self, session: Session, back_to_best: QAction) -> None:
        super().__init__()
        self._session, self._back_to_best = session, back_to_best
        self._offered: list[Score] = []
        self.readout, self.loss_plot = theme.label(), LossPlot()
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.readout.setToolTip("The reblurring loss: how far the result, shaken again, is from the photo")
        self.runners_up = [self._thumbnail(index) for index in range(MOST_RUNNERS_UP)]
        self._others = theme.label("Other\npaths", "hint")
        self._others.setFixedHeight(self.runners_up[0].sizeHint().height())
        others, comparison = QHBoxLayout(), QHBoxLayout()
        others.setSpacing(2)
        others.addWidget(self._others)
        for button in self.runners_up:
            others.addWidget(button)
        others.addStretch()
        comparison.addWidget(self.readout, 1)
        comparison.addWidget(theme.button(back_to_best))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(others)
        layout.addLayout(comparison)
        layout.addWidget(self.loss_plot, 1)

        scores = session.scores
        back_to_best.triggered.connect(lambda: session.use_shake(scores.best.shake, "Back to best"))
        scores.changed.connect(self._show_scores)
        scores.measured.connect(self.loss_plot.add)
        scores.cleared.connect(self.loss_plot.clear)

    def _thumbnail(self, index: int) -> QToolButton:
        button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setText("…")
        button.setProperty("role", "thumbnail")
        button.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        button.setIcon(theme.icon("vector-curve"))
        button.setAccessibleName(f"Try other path {index + 1}")
        button.setToolTip("Try this path. The number is its loss: lower is better")
        button.clicked.connect(partial(self._try, index))
        return button

    def _try(self, index: int) -> None:
        self._session.use_shake(self._offered[index].shake, "Try another path")

    def _show_scores(self) -> None:
        scores = self._session.scores
        current, best = scores.current, scores.best
        at_best = current.shake.kernel is best.shake.kernel
        self._back_to_best.setEnabled(best.loss is not None and not at_best)
        if current.loss is None:
            self.readout.setText("Loss …")
        elif best.loss is None or current.shake.kernel.size == 1:
            self.readout.setText(f"Loss {current.loss.value:.3f}")
        else:
            standing = "best so far" if at_best else "ties with best" if current.loss.ties_with(best.loss) else None
            self.readout.setText(f"Loss {current.loss.value:.3f}: {standing or f'worse than {best.loss.value:.3f}'}")
        if scores.runners_up is not self._offered:
            self._show_runners_up(scores.runners_up)

    def _show_runners_up(self, offered: list[Score]) -> None:
        self._offered = offered
        self._others.setText("Other\npaths" if offered else "")
        for index, button in enumerate(self.runners_up):
            button.setVisible(index < len(offered))
        for button, score in zip(self.runners_up, offered, strict=False):
            side = round(THUMBNAIL * self.devicePixelRatioF())
            image = images.image_of_kernel(self._session.turn.image(score.shake.kernel))
            button.setIcon(QIcon(QPixmap(image.scaled(side, side, mode=Qt.TransformationMode.SmoothTransformation))))
            button.setText("…" if score.loss is None else f"{score.loss.value:.3f}")
