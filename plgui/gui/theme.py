"""The dark look. The greys are neutral, so that they do not tint the photo."""

from functools import cache

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QLabel, QMenu, QSizePolicy, QToolButton

from plgui.runtime.files import shipped

BACKDROP = "#141414"
PANEL = "#212121"
RAISED = "#303030"
LINE = "#3a3a3a"
TEXT = "#e6e6e6"
MUTED = "#a0a0a0"
DISABLED = "#666666"
ACCENT = "#ffb454"
BLUE = "#5cb8ff"
GREEN = "#6fd6a0"
VIOLET = "#b99aff"
RED = "#ff8a80"
SELECTED = "#484848"

STYLE = f"""
QToolBar {{ background: {PANEL}; border: none; border-bottom: 1px solid {LINE}; padding: 4px 8px; spacing: 4px; }}
QToolBar::separator {{ background: {LINE}; width: 1px; margin: 6px 8px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 5px 9px; }}
QToolButton:hover, QToolButton:checked, QToolButton[role="button"] {{ background: {RAISED}; }}
QToolButton:checked, QToolButton[role="button"]:hover, QToolButton:focus {{ border-color: {DISABLED}; }}
QToolButton[role="thumbnail"], QFileDialog QToolButton {{ padding: 1px 3px; }}
QToolButton[role="primary"]:enabled {{ border-color: {ACCENT}; }}
QTabBar::tab {{ background: {PANEL}; color: {MUTED}; border-bottom: 2px solid {LINE}; padding: 7px 10px; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {ACCENT}; }}
QTabBar::tab:focus {{ background: {RAISED}; }}
QSlider {{ min-height: 20px; }}
QSlider::groove {{ background: {LINE}; height: 4px; border-radius: 2px; }}
QSlider::handle {{ background: {TEXT}; width: 14px; margin: -5px 0; border-radius: 7px; }}
QSlider::handle:hover, QSlider::handle:focus {{ background: {ACCENT}; }}
QSlider::handle:disabled {{ background: {DISABLED}; }}
QPushButton {{ background: {RAISED}; border: 1px solid {LINE}; border-radius: 5px; padding: 7px 16px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {MUTED}; }}
QPushButton[role="primary"] {{ background: {ACCENT}; border-color: {ACCENT}; color: {BACKDROP}; font-weight: 600; }}
QPushButton:disabled {{ background: {PANEL}; border-color: {LINE}; color: {DISABLED}; }}
QLabel[role="title"] {{ font-size: 24px; font-weight: 600; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="hint"] {{ color: {MUTED}; }}
QLabel[role="warning"] {{ background: #4a3613; padding: 7px 12px; }}
QStatusBar {{ border-top: 1px solid {LINE}; }}
QStatusBar::item {{ border: none; }}
QStatusBar QLabel {{ padding: 2px 8px; }}
QProgressBar {{ background: {RAISED}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QCheckBox::indicator:unchecked {{ background: {BACKDROP}; border: 1px solid {MUTED}; border-radius: 2px; }}
QSplitter::handle {{ background: {LINE}; }}
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {LINE}; padding: 4px; }}
"""


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    palette, role = QPalette(QColor(RAISED), QColor(PANEL)), QPalette.ColorRole
    for text in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(text, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, text, QColor(DISABLED))
    for part, colour in ((role.Base, BACKDROP), (role.Highlight, ACCENT), (role.HighlightedText, BACKDROP)):
        palette.setColor(part, QColor(colour))
    palette.setColor(role.PlaceholderText, QColor(MUTED))
    application.setPalette(palette)
    application.setStyleSheet(STYLE)
    application.setWindowIcon(QIcon(str(shipped("resources", "plgui.svg"))))


@cache
def icon(name: str, colour: str = TEXT) -> QIcon:
    return QIcon(qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=DISABLED))


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that shows its text literally, even if it holds a file name that looks like markup."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def menu_text(text: str) -> str:
    """In a menu, & marks a key and a tab starts the shortcut's column."""
    return text.replace("&", "&&").replace("\t", " ")


def empty(menu: QMenu) -> None:
    """Safe even while one of its actions is being handled."""
    for action in menu.actions():
        menu.removeAction(action)
        action.deleteLater()


def button(action: QAction, text: bool = True, wide: bool = False) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    made.setAccessibleName(action.text().replace("&", ""))
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if wide:
        made.setProperty("role", "button")
        made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return made
