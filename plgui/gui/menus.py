"""The menu bar and the tool bar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QToolButton, QWidget

from plgui.gui.actions import Actions


def add_menus(window: QMainWindow, actions: Actions, recent: QMenu, programs: QMenu, methods: QMenu) -> None:
    for title, groups in actions.menus.items():
        menu = window.menuBar().addMenu(title)
        menu.setToolTipsVisible(True)
        for group in groups:
            menu.addSeparator()
            menu.addActions(group)
        if actions.sample in menu.actions():
            menu.insertMenu(actions.sample, recent)
            menu.insertMenu(actions.reveal, programs)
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
    bar.addActions([actions.compare, actions.fit, actions.actual, actions.region])
    for action in (
        actions.previous_photo,
        actions.next_photo,
        actions.undo,
        actions.redo,
        actions.fit,
        actions.region,
        actions.open,
        actions.compare,
    ):
        if isinstance(button := bar.widgetForAction(action), QToolButton):
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
    spacer = QWidget()
    spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(spacer)
    for action in (actions.export, actions.save_and_return):
        bar.addAction(action)
        bar.widgetForAction(action).setProperty("role", "primary")
