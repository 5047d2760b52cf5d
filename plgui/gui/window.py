"""The main window, which only wires the session to the widgets."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QMoveEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QTabWidget, QVBoxLayout, QWidget

from plgui.gui import dialogs, theme
from plgui.gui.actions import Actions
from plgui.gui.canvas import Canvas
from plgui.gui.export_commands import ExportCommands
from plgui.gui.file_commands import FileCommands
from plgui.gui.images import screen_profile
from plgui.gui.menus import add_menus, add_tool_bar
from plgui.gui.method_menu import MethodMenu
from plgui.gui.panels.adjust_panel import AdjustPanel
from plgui.gui.panels.frame_panel import FramePanel
from plgui.gui.panels.shake_panel import ShakePanel
from plgui.gui.preferences import Preferences
from plgui.gui.state.notices import Notices
from plgui.gui.state.picking import Picking
from plgui.gui.state.session import Session
from plgui.gui.state.worker import Lane
from plgui.gui.status_bar import StatusBar
from plgui.gui.tools import Tools
from plgui.gui.welcome import Welcome
from plgui.photo.orientation import Box

ZOOM_STEP = 2**0.5


class MainWindow(QMainWindow):
    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.session, self.commands, self._preferences = Session(device, self), Actions(self), Preferences()
        self._picking = Picking(self.session)
        self.files = FileCommands(self, self.session, self._picking, self.commands, self._preferences)
        self.canvas, self.status = Canvas(), StatusBar(self.session.exports)
        self.warning = theme.label(role="warning", wrap=True)
        self.welcome = Welcome(self.commands.open, self.commands.sample, self.files.recent_menu)
        self.panel = ShakePanel(self.session, self.commands)
        self.sliders = AdjustPanel(self.session, self.commands.pick_grey)
        self.frame_panel = FramePanel(self.session, self.commands)
        self.export_commands = ExportCommands(self, self.session, self.commands.export, self._preferences)
        self._tools = Tools(self.canvas, self.session, self._picking, self.commands, self.frame_panel)
        self._notices = Notices(self)
        self.method_menu = MethodMenu(self, self.session)
        self._may_close = False
        self._lay_out()
        self._connect()
        self.setAcceptDrops(True)
        self.setWindowTitle("plgui")
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() * 0.94))
        self._preferences.restore_layout(self, self.splitter, self.tabs)
        self.commands.region.setChecked(True)
        for action in self.commands.all:
            action.setEnabled(action in self.commands.without_photo)
        self._tools.show_overlays()
        self._show_status()

    def quit(self) -> None:
        """Close without asking."""
        self._may_close = True
        self.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(_dropped_file(event.mimeData()) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_file(event.mimeData()):
            self.files.open(path)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_O and not event.modifiers():
            self._tools.glance(True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_O and not event.isAutoRepeat():
            self._tools.glance(False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:  # The key's release would go to another window.
            self._tools.glance(False)

    def moveEvent(self, event: QMoveEvent) -> None:
        self._follow_screen()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and (loss := self.files.at_stake(closing=True)):
            dialogs.confirm(self, f"{loss} Quit all the same?", "Quit", self.quit)
            event.ignore()
        else:
            self._may_close = True
            self._preferences.save_layout(self, self.splitter, self.tabs)
            self.hide()
            self.session.close()
            self._notices.close()

    def _lay_out(self) -> None:
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setAccessibleName("Side panel")
        self.tabs.addTab(self.panel, "&Camera shake")
        self.tabs.addTab(self.sliders, "&Adjust")
        self.tabs.addTab(self.frame_panel, "Fra&me")
        self.tabs.tabBar().setExpanding(True)
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=3)
        self.splitter.addWidget(self.canvas)
        self.splitter.addWidget(self.tabs)
        self.splitter.setStretchFactor(0, 1)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.splitter)
        centre = QWidget()
        self.setCentralWidget(centre)
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.warning)
        layout.addWidget(self._pages, 1)
        self.warning.hide()
        self.setStatusBar(self.status)
        add_menus(self, self.commands, self.files.recent_menu, self.export_commands.menu, self.method_menu)
        add_tool_bar(self, self.commands)

    def _connect(self) -> None:
        session, actions, viewport = self.session, self.commands, self.canvas.viewport
        commands = {
            actions.quit: self.close,
            actions.undo: session.undo,
            actions.redo: session.redo,
            actions.find: session.find_shake,
            actions.refine: session.refine,
            actions.stop: self._stop,
            actions.fit: viewport.fit,
            actions.actual: self.canvas.actual_size,
            actions.closer: partial(viewport.zoom_by, ZOOM_STEP),
            actions.farther: partial(viewport.zoom_by, 1 / ZOOM_STEP),
            actions.shortcuts: partial(dialogs.list_shortcuts, self, actions),
            actions.about: lambda: dialogs.about(self, self.status.device.text()),
        }
        for action, command in commands.items():
            action.triggered.connect(lambda _=False, command=command: command())
        for action in (actions.draw, actions.trace, actions.next_point, actions.previous_point):
            action.triggered.connect(lambda: self.tabs.setCurrentWidget(self.panel))
        for action in actions.tools:
            action.toggled.connect(self._show_status)
        session.photo_opened.connect(self._show_photo)
        session.status_changed.connect(self._show_status)
        session.preview.changed.connect(lambda: self.canvas.show_frames(session.preview.frames))
        session.engine_started.connect(self._show_engine)
        session.exports.finished.connect(self._show_exported)
        self._notices.arrived.connect(self._show_warning)
        self.files.at_the_end.connect(self._show_notice)
        session.failed.connect(self._show_failure)
        self._picking.kernel_exported.connect(self._show_exported)
        self._picking.streak_found.connect(self.panel.show_streak)
        viewport.changed.connect(self._show_view)
        self.canvas.region_moved.connect(session.move_region)
        self.canvas.roll_regions_moved.connect(lambda boxes: session.set_roll_regions(boxes, "Move a region"))

    def _follow_screen(self) -> None:
        self.session.preview.use_screen(screen_profile(self.windowHandle()))

    def _stop(self) -> None:
        if not self._tools.put_down():
            self.session.stop()

    def _show_photo(self) -> None:
        opened, actions = self.session.opened, self.commands
        assert opened is not None
        # Qt takes [*] in a title for a placeholder, unless it is doubled.
        self.setWindowTitle(f"{opened.path.name.replace('[*]', '[*][*]')} — plgui")
        self._pages.setCurrentIndex(1)
        for action in set(actions.all) - {actions.pin, actions.delete_point, actions.best, actions.clear_protection}:
            action.setEnabled(True)
        for tool in actions.tools:
            tool.setChecked(False)
        actions.pick_grey.setEnabled(opened.photo.colours == 3)
        self._follow_screen()
        self.canvas.show_photo(opened.photo.upright_frame)
        self.canvas.setFocus()
        self._show_status()

    def _show_status(self) -> None:
        session, actions, busy = self.session, self.commands, self.session.worker.busy
        exporting = session.running_export is not None
        stoppable = exporting or busy(Lane.OPEN, Lane.SEARCH, Lane.IN_VIEW, Lane.OUT_OF_VIEW)
        actions.stop.setEnabled(stoppable or actions.tool_group.checkedAction() is not None)
        actions.stop.setText("&Cancel" if exporting and not session.searching else "&Stop")
        for action, verb, step in (
            (actions.undo, "Undo", session.next_undo),
            (actions.redo, "Redo", session.history.next_redo),
        ):
            action.setEnabled(step is not None)
            action.setText(f"&{verb}: {step}" if step else f"&{verb}")
        self.status.show_session(session)

    def _show_view(self, area: Box, zoom: float) -> None:
        if self.session.opened:
            self.status.zoom.setText(f"{zoom:.0%}")
            self.session.preview.look_at(area, zoom)

    def _show_engine(self, device: str, warning: str | None) -> None:
        self.status.device.setText(device)
        self._show_warning(warning)

    def _show_warning(self, warning: str | None) -> None:
        self.warning.setText(warning or "")
        self.warning.setVisible(warning is not None)

    def _show_exported(self, target: Path) -> None:
        self._show_notice(f"Exported {target}")

    def _show_notice(self, text: str) -> None:
        self.status.notice = text
        self._show_status()

    def _show_failure(self, message: str) -> None:
        dialogs.report(self, message)


def _dropped_file(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
