"""The menu bar and the tool bar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QToolButton, QWidget

from plgui.gui.actions import Actions


def add_menus(window: QMainWindow, actions: Actions, recent: QMenu, export_options: QMenu, methods: QMenu) -> None:
    for title, groups in actions.menus.items():
        menu = window.menuBar().addMenu(title)
        menu.setToolTipsVisible(True)
        for group in groups:
            menu.addSeparator()
            menu.addActions(group)
        if actions.sample in menu.actions():
            menu.insertMenu(actions.sample, recent)
            menu.insertMenu(menu.actions()[menu.actions().index(actions.export) + 1], export_options)
        if actions.shortcuts in menu.actions():
            window.menuBar().insertMenu(menu.menuAction(), methods)


def add_tool_bar(window: QMainWindow, actions: Actions) -> None:
    bar = window.addToolBar("Tools")
    bar.setMovable(False)
    bar.toggleViewAction().setVisible(False)
    bar.setIconSize(QSize(20, 20))
    bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    for group in (
        [actions.open, actions.previous_photo, actions.next_photo],
        [actions.undo, actions.redo],
        list(actions.views.values()),
    ):
        bar.addActions(group)
        bar.addSeparator()
    bar.addActions([actions.fit, actions.actual, actions.region])
    for action in (actions.previous_photo, actions.next_photo, actions.undo, actions.redo, actions.fit, actions.region):
        if isinstance(button := bar.widgetForAction(action), QToolButton):
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
    spacer = QWidget()
    spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(spacer)
    bar.addAction(actions.export)
    bar.widgetForAction(actions.export).setProperty("role", "primary")
