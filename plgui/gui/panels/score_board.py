"""How the current path compares with the best, the runners-up to try, and the plots."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from plgui.estimate.progress import MOST_OTHERS, TIE
from plgui.gui import images, theme
from plgui.gui.panels.plots import Plots
from plgui.gui.state.session import Session
from plgui.shake.model import Shake

THUMBNAIL = 44
GAINS = {5.0: "Much sharper", 2.0: "Sharper", TIE: "A little sharper", -TIE: "No gain"}
"""In words, from each number of dB up."""


class ScoreBoard(QWidget):
    def __init__(self, session: Session, back_to_best: QAction) -> None:
        super().__init__()
        self._session, self._back_to_best = session, back_to_best
        self._offered: list[Shake] = []
        self.readout, self.plots = theme.label(), Plots()
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.readout.setToolTip("How much better than denoising alone this path is expected to make the photo")
        self.runners_up = [self._thumbnail(index) for index in range(MOST_OTHERS)]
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
        layout.addWidget(self.plots, 1)

        scores = session.scores
        back_to_best.triggered.connect(lambda: session.use_shake(scores.best.shake, "Back to best"))
        scores.changed.connect(self._show_scores)
        scores.measured.connect(self.plots.losses.add)
        scores.rated.connect(self.plots.gains.add)
        scores.cleared.connect(self.plots.losses.forget)
        scores.cleared.connect(self.plots.gains.forget)

    def _thumbnail(self, index: int) -> QToolButton:
        button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setText("…")
        button.setProperty("role", "thumbnail")
        button.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        button.setIcon(theme.icon("vector-curve"))
        button.setAccessibleName(f"Try other path {index + 1}")
        button.setToolTip("Try this path. The number is its expected gain in dB: higher is better")
        button.clicked.connect(partial(self._try, index))
        return button

    def _try(self, index: int) -> None:
        self._session.use_shake(self._offered[index], "Try another path")

    def _show_scores(self) -> None:
        scores = self._session.scores
        gain, best = scores.gain_of(scores.current), scores.best
        at_best = (
            scores.current.kernel is best.shake.kernel or scores.current.kernel.size == best.shake.kernel.size == 1
        )
        self._back_to_best.setEnabled(not at_best)
        if gain is None:
            self.readout.setText("Rating the path…")
        elif scores.current.kernel.size == 1:
            self.readout.setText("Only denoised")
        else:
            words = next((words for least, words in GAINS.items() if gain >= least), "Harmful")
            standing = "best so far" if at_best else "ties with best" if gain >= best.gain - TIE else "worse than best"
            self.readout.setText(f"{words}, {gain:+z.1f} dB: {standing}")
        self._show_runners_up(scores.others)

    def _show_runners_up(self, offered: list[Shake]) -> None:
        self._others.setText("Other\npaths" if offered else "")
        for index, button in enumerate(self.runners_up):
            button.setVisible(index < len(offered))
        for button, shake in zip(self.runners_up, offered, strict=False):
            gain = self._session.scores.gain_of(shake)
            button.setText("…" if gain is None else f"{gain:+z.1f}")
            if offered != self._offered:
                side, smooth = round(THUMBNAIL * self.devicePixelRatioF()), Qt.TransformationMode.SmoothTransformation
                image = images.image_of_kernel(self._session.turn.image(shake.kernel))
                button.setIcon(QIcon(QPixmap(image.scaled(side, side, mode=smooth))))
        self._offered = offered
