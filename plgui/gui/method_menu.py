"""The Method menu, for comparing plgui's own search and solver with the papers'."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from plgui.estimate.method import DECODERS, KEY_POINT_COUNTS, METHODS, Method
from plgui.gui.state.session import Session
from plgui.photo.adjustments import SOLVERS


class MethodMenu(QMenu):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__("Meth&od", window)
        self._session = session
        counts = {count: str(count or "0: skip Stage I") for count in KEY_POINT_COUNTS}
        self.choices = {
            "name": self._submenu("&Search", METHODS, lambda name: session.use_method(Method(name))),
            "key_points": self._submenu("&Key points", counts, partial(self._change, "key_points")),
            "decoder": self._submenu("&Decoder", DECODERS, partial(self._change, "decoder")),
            "solver": self._submenu("S&olver", SOLVERS, lambda name: session.adjust("Change the solver", solver=name)),
        }
        self.menuAction().setEnabled(False)
        session.edits_changed.connect(self._show_choices)

    def _submenu(self, title: str, labels: Mapping[Any, str], choose: Callable[[Any], None]) -> dict[Any, QAction]:
        menu, group = self.addMenu(title), QActionGroup(self)
        actions = {value: QAction(label, group, checkable=True) for value, label in labels.items()}
        for value, action in actions.items():
            action.triggered.connect(lambda _=False, value=value: choose(value))
        menu.addActions(group.actions())
        return actions

    def _change(self, field: str, value: Any) -> None:
        self._session.use_method(replace(self._session.edits.method, **{field: value}))

    def _show_choices(self) -> None:
        edits = self._session.edits
        self.menuAction().setEnabled(True)
        for field, value in {**vars(edits.method), "solver": edits.adjustments.solver}.items():
            self.choices[field][value].setChecked(True)
        for count, action in self.choices["key_points"].items():
            action.setEnabled(edits.method.name == "published" or count == edits.method.key_points)
