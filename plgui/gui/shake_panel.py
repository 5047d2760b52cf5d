"""The side panel: the kernel viewer, the verdict, the search's buttons and the loss plot."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from plgui.gui import theme
from plgui.gui.kernel_view import KernelView
from plgui.gui.loss_plot import LossPlot
from plgui.gui.session import Session
from plgui.gui.worker import Lane


class ShakePanel(QWidget):
    def __init__(self, session: Session, actions: list[QAction]) -> None:
        super().__init__()
        self._session = session
        self.kernel_view, self.loss_plot = KernelView(), LossPlot()
        self.verdict = theme.label(role="hint", wrap=True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        # Were it to grow with its text, the kernel viewer would resize under a drag.
        self.verdict.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 2)
        buttons = QHBoxLayout()
        for action in actions:
            button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setDefaultAction(action)
            button.setProperty("role", "button")
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            buttons.addWidget(button)
        loss_heading = QHBoxLayout()
        loss_heading.addWidget(theme.label("Reblurring loss", "heading"), 1)
        loss_heading.addWidget(theme.label("lower is better", "hint"))

        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 12, 14, 10)
        layout.setSpacing(8)
        layout.addWidget(theme.label("Camera shake", "heading"))
        layout.addWidget(self.kernel_view, 5)
        layout.addWidget(self.verdict)
        layout.addLayout(buttons)
        layout.addSpacing(8)
        layout.addLayout(loss_heading)
        layout.addWidget(self.loss_plot, 3)

        self.kernel_view.dragged.connect(session.drag)
        session.photo_opened.connect(self.kernel_view.let_go)
        session.shake_changed.connect(self._show_shake)
        session.status_changed.connect(self._show_verdict)
        session.loss_measured.connect(self.loss_plot.add)
        session.losses_cleared.connect(self.loss_plot.clear)

    def _show_shake(self) -> None:
        session = self._session
        self.kernel_view.show_shake(session.kernel, session.key_points, in_use=session.shake.key_points is not None)

    def _show_verdict(self) -> None:
        session = self._session
        if session.worker.busy(Lane.SEARCH):
            self.verdict.setText("Looking for the camera's path. Drag a point at any time to take over.")
        elif session.verdict:
            self.verdict.setText(f"{session.verdict} Drag the points to correct it.")
        else:
            self.verdict.setText("Drag the points along the camera's path. Refine searches on from them.")
