"""The side panel for the shake: the path and its tools, the verdict, the runners-up and their ratings."""

import cmath
import math
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from plgui.estimate.progress import Finding
from plgui.gui import theme
from plgui.gui.actions import Actions
from plgui.gui.panels.path_editor import PathEditor
from plgui.gui.panels.score_board import ScoreBoard
from plgui.gui.panels.slider_row import SliderRow
from plgui.gui.state.loupe import Loupe
from plgui.gui.state.session import Session
from plgui.shake.editing import with_thickness
from plgui.shake.model import THICKEST, THINNEST
from plgui.shake.renderer import THICKNESS

TURN, GROWTH = cmath.rect(1, math.radians(3)), 1.05
ADVICE = {
    Finding.SHAKE: "Drag the points to correct it.",
    Finding.NO_SHAKE: "If it is shaken after all, draw the path.",
    Finding.UNSURE: "Draw the path, trace a streak, or try a guess below.",
}


class ShakePanel(QWidget):
    def __init__(self, session: Session, loupe: Loupe, actions: Actions) -> None:
        super().__init__()
        self._session, self._loupe, self._actions = session, loupe, actions
        self.editor, self.board = PathEditor(), ScoreBoard(session, actions.best)
        self.editor.addActions([*actions.on_points, *actions.on_path])
        self.hide_streak = theme.button(QAction(theme.icon("close"), "Put the loupe away", self), text=False)
        self.hide_streak.setParent(self.editor)
        self.hide_streak.setProperty("role", "button")
        self.hide_streak.move(6, 6)
        self.verdict = theme.label(role="hint", wrap=True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        # Were it to grow with its text, the kernel viewer would resize under a drag.
        self.verdict.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 2)
        self.thickness = SliderRow(
            "Thickness", THINNEST, THICKEST, "of the path; more undoes a soft lens or slight misfocus", True
        )
        tools, buttons = QHBoxLayout(), QHBoxLayout()
        tools.setSpacing(2)
        for action in (actions.draw, actions.trace, actions.loupe):
            tools.addWidget(theme.button(action, text=action is not actions.loupe))
        actions.trace.setIconText("Trace")
        tools.addStretch()
        for action in (*actions.on_points, actions.half_turn):
            tools.addWidget(theme.button(action, text=False))
        for action in (actions.find, actions.refine, actions.stop):
            buttons.addWidget(theme.button(action, wide=True))

        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 6)
        layout.setSpacing(6)
        layout.addWidget(self.editor, 5)
        layout.addLayout(tools)
        layout.addWidget(self.thickness)
        layout.addWidget(self.verdict)
        layout.addLayout(buttons)
        layout.addWidget(self.board, 2)
        self._connect()
        self.hide_streak.hide()

    def _connect(self) -> None:
        session, actions, editor = self._session, self._actions, self.editor
        commands = {
            actions.next_point: partial(editor.select_next, 1),
            actions.previous_point: partial(editor.select_next, -1),
            actions.pin: editor.toggle_pin,
            actions.add_point: editor.add_point,
            actions.delete_point: editor.delete_point,
            actions.half_turn: partial(editor.transform, -1, "Half-turn the path"),
            actions.turn_left: partial(editor.transform, 1 / TURN, "Rotate the path"),
            actions.turn_right: partial(editor.transform, TURN, "Rotate the path"),
            actions.enlarge: partial(editor.transform, GROWTH, "Scale the path"),
            actions.shrink: partial(editor.transform, 1 / GROWTH, "Scale the path"),
            actions.find: self._loupe.put_away,
        }
        for action, command in commands.items():
            action.triggered.connect(lambda _=False, command=command: command())
        actions.draw.toggled.connect(editor.set_drawing)
        editor.drawn.connect(partial(actions.draw.setChecked, False))
        editor.edited.connect(self._loupe.edit_path)
        self._loupe.changed.connect(self._show_spot)
        editor.selection_changed.connect(self._show_selection)
        self.hide_streak.clicked.connect(self._loupe.put_away)
        self.thickness.moved.connect(self._set_thickness)
        self.thickness.released.connect(lambda: session.edit_shake(session.shake, "Change the thickness"))
        self.thickness.reset_asked.connect(lambda: self._set_thickness(THICKNESS, True))
        session.gesture_ended.connect(editor.let_go)
        session.photo_opened.connect(lambda: editor.select(None))
        session.edits_changed.connect(self._show_shake)
        session.status_changed.connect(self._show_verdict)

    def _set_thickness(self, thickness: float, finished: bool) -> None:
        self._session.edit_shake(with_thickness(self._session.shake, thickness), "Change the thickness", finished)

    def _show_spot(self) -> None:
        self._show_shake()
        self.editor.show_streak(self._loupe.spot)
        self.hide_streak.setVisible(self._loupe.spot is not None)

    def _show_shake(self) -> None:
        loupe, shake = self._loupe, self._session.shake
        self.editor.show_shake(
            loupe.kernel, loupe.key_points, self._session.edits.pinned, in_use=shake.key_points is not None
        )
        self.thickness.show_value(shake.thickness, f"{shake.thickness:.2f} px", shake.thickness != THICKNESS)
        self._show_selection()

    def _show_selection(self) -> None:
        editor, actions = self.editor, self._actions
        actions.pin.setEnabled(editor.selected is not None)
        actions.pin.setChecked(editor.selected in editor.pinned)
        actions.delete_point.setEnabled(editor.selected is not None and len(editor.key_points) > 2)

    def _show_verdict(self) -> None:
        verdict = self._session.edits.verdict
        if self._session.searching:
            self.verdict.setText("Looking for the camera's path. Drag a point at any time to steer the search.")
        elif verdict:
            self.verdict.setText(f"{verdict} {ADVICE[verdict.finding]}")
        else:
            self.verdict.setText("Drag the points along the camera's path. Close dots are a pause. Refine searches on.")
