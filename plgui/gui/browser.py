"""The filmstrip under its bar, and the commands that work on the shoot."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from plgui.gui import theme
from plgui.gui.actions import Actions
from plgui.gui.filmstrip import Filmstrip
from plgui.gui.state.analyst import Analyst
from plgui.gui.state.pasting import Pasting
from plgui.gui.state.shoot import ALL, GROUPS, ORDERS, WAITING, Shoot


class Browser(QWidget):
    def __init__(self, shoot: Shoot, analyst: Analyst, pasting: Pasting, actions: Actions) -> None:
        super().__init__()
        self._shoot, self._analyst, self._pasting, self._actions = shoot, analyst, pasting, actions
        self.strip, self.progress = Filmstrip(shoot), theme.label(role="hint")
        self.progress.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.groups, self.orders = QComboBox(), QComboBox()
        for box, name in ((self.groups, "Show only"), (self.orders, "Sort by")):
            box.setAccessibleName(name)
            box.view().setAccessibleName(name)
        self.groups.addItems([f"{group} (0000)" for group in (ALL, *GROUPS)])
        self.orders.addItems([f"By {order.lower()}" for order in ORDERS])
        self.strip.addActions([actions.paste, actions.undo_paste, actions.export_selected, actions.select_all])
        self.strip.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        actions.analyse.setIconText("Analyse")

        bar, layout = QHBoxLayout(), QVBoxLayout(self)
        bar.setSpacing(6)
        bar.setContentsMargins(8, 3, 8, 3)
        for widget in (theme.button(actions.thumbnail_grid), self.groups, self.orders, theme.button(actions.analyse)):
            bar.addWidget(widget)
        bar.addWidget(self.progress, 1)
        for action in (actions.copy, actions.paste, actions.export_selected):
            bar.addWidget(theme.button(action, text=action is actions.export_selected))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(bar)
        layout.addWidget(self.strip)

        self.groups.activated.connect(lambda row: shoot.show_only((ALL, *GROUPS)[row]))
        self.orders.activated.connect(lambda row: shoot.sort_by(ORDERS[row]))
        actions.analyse.triggered.connect(analyst.run)
        actions.select_all.triggered.connect(self.strip.selectAll)
        actions.copy.triggered.connect(pasting.copy)
        actions.paste.triggered.connect(lambda: pasting.paste(self.strip.selected))
        actions.undo_paste.triggered.connect(pasting.undo)
        pasting.failed.connect(shoot.note)
        for signal in (shoot.changed, analyst.changed, pasting.changed, self.strip.selectionModel().selectionChanged):
            signal.connect(lambda *_: self.refresh())

    def refresh(self) -> None:
        shoot, actions, pasting = self._shoot, self._actions, self._pasting
        counts, selected = shoot.counts, len(self.strip.selected)
        several = len(shoot.photos) > 1
        self.setVisible(several)
        for row, group in enumerate((ALL, *GROUPS)):
            self.groups.setItemText(row, f"{group} ({counts[group]})")
        self.groups.setCurrentIndex((ALL, *GROUPS).index(shoot.group))
        for action in (actions.thumbnail_grid, actions.analyse, actions.select_all, actions.export_all):
            action.setEnabled(several)
        for action in (actions.previous_photo, actions.next_photo):
            action.setEnabled(bool(shoot.photos))
        actions.thumbnail_grid.setChecked(several and actions.thumbnail_grid.isChecked())
        actions.analyse.setChecked(self._analyst.running)
        actions.export_selected.setEnabled(several and selected > 0)
        actions.export_selected.setIconText(f"Export {selected} selected" if selected > 1 else "Export selected")
        actions.paste.setEnabled(pasting.copied is not None and selected > 0)
        actions.undo_paste.setEnabled(pasting.can_undo)
        if pasting.pending:
            self.progress.setText(f"Saving adjustments: {len(pasting.pending)} to go")
        elif path := self._analyst.working_on:
            self.progress.setText(f"Analysing {path.name}: {counts[WAITING]} to go")
        else:
            self.progress.clear()
