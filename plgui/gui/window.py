"""The main window, which only wires the session to the widgets."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QMoveEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QTabWidget, QWidget

from plgui.gui import dialogs, theme
from plgui.gui.actions import Actions
from plgui.gui.browser import Browser
from plgui.gui.canvas import Canvas
from plgui.gui.comparing import Comparing
from plgui.gui.export_commands import ExportCommands
from plgui.gui.file_commands import FileCommands
from plgui.gui.handing_over import HandingOver
from plgui.gui.images import screen_profile
from plgui.gui.menus import add_menus, add_tool_bar
from plgui.gui.method_menu import MethodMenu
from plgui.gui.panels.adjust_panel import AdjustPanel
from plgui.gui.panels.frame_panel import FramePanel
from plgui.gui.panels.shake_panel import ShakePanel
from plgui.gui.preferences import Preferences
from plgui.gui.state.analyst import Analyst
from plgui.gui.state.comparison import Comparison
from plgui.gui.state.loupe import Loupe
from plgui.gui.state.notices import Notices
from plgui.gui.state.pasting import Pasting
from plgui.gui.state.picking import Picking
from plgui.gui.state.session import Session
from plgui.gui.state.shoot import Shoot
from plgui.gui.state.worker import Lane
from plgui.gui.status_bar import StatusBar
from plgui.gui.tools import Tools
from plgui.gui.welcome import Welcome
from plgui.gui.workspace import Workspace, in_column
from plgui.photo.orientation import Box


class MainWindow(QMainWindow):
    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.session, self.commands, self._preferences = Session(device, self), Actions(self), Preferences()
        session, actions, preferences = self.session, self.commands, self._preferences
        self.shoot, self.pasting, self._picking = Shoot(session.worker, self), Pasting(session), Picking(session)
        self.analyst, self.loupe, self.comparison = Analyst(session, self.shoot), Loupe(session), Comparison(session)
        self.files = FileCommands(
            self, session, self.shoot, self.analyst, self.pasting, self._picking, actions, preferences
        )
        self.export_commands = ExportCommands(self, session, self.shoot, self.pasting, preferences)
        self.handing_over = HandingOver(self, session, self.export_commands, actions, preferences)
        self.canvas, self.comparing = Canvas(), Comparing(session, self.comparison)
        self.browser, self.status = Browser(self.shoot, self.analyst, self.pasting, actions), StatusBar(session.exports)
        self.warning = theme.label(role="warning", wrap=True)
        self.welcome = Welcome(actions.open, actions.open_folder, actions.sample, self.files.recent_menu)
        self.panel, self.frame_panel = ShakePanel(session, self.loupe, actions), FramePanel(session, actions)
        self.sliders = AdjustPanel(session, actions.pick_grey)
        self._tools = Tools(self.canvas, session, self._picking, self.loupe, actions, self.frame_panel)
        self._workspace = Workspace(self.canvas, self.comparing, self.browser, self.comparison, actions)
        self._notices = Notices(self)
        self.method_menu = MethodMenu(self, self.session)
        self._may_close = False
        self._lay_out()
        self._connect()
        self.setAcceptDrops(True)
        self.setWindowTitle("plgui")
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() * 0.94))
        self._preferences.restore_layout(self, self.splitter, self.tabs)
        for action in self.commands.all:
            action.setEnabled(action in self.commands.without_photo)
        self._tools.show_overlays()
        self.browser.refresh()
        self._show_status()

    def quit(self) -> None:
        """Close without asking."""
        self._may_close = True
        self.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_dropped_files(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _dropped_files(event.mimeData()):
            self.files.open(*paths)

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
            for part in (self.session, self.shoot, self.analyst, self.pasting, self._notices):
                part.close()

    def _lay_out(self) -> None:
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setAccessibleName("Side panel")
        self.tabs.addTab(self.panel, "&Camera shake")
        self.tabs.addTab(self.sliders, "&Adjust")
        self.tabs.addTab(self.frame_panel, "Fra&me")
        self.tabs.tabBar().setExpanding(True)
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=3)
        self.splitter.addWidget(self._workspace)
        self.splitter.addWidget(self.tabs)
        self.splitter.setStretchFactor(0, 1)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.splitter)
        self.setCentralWidget(in_column(QWidget(), self.warning, self._pages))
        self.tabs.setEnabled(False)
        self.warning.hide()
        self.setStatusBar(self.status)
        add_menus(self, self.commands, self.files.recent_menu, self.handing_over.menu, self.method_menu)
        add_tool_bar(self, self.commands)

    def _connect(self) -> None:
        session, actions, exports = self.session, self.commands, self.export_commands
        commands = {
            actions.quit: self.close,
            actions.undo: session.undo,
            actions.redo: session.redo,
            actions.find: session.find_shake,
            actions.refine: session.refine,
            actions.stop: self._stop,
            actions.export: exports.export_open,
            actions.export_selected: lambda: exports.export_many(self.browser.strip.selected),
            actions.export_all: lambda: exports.export_many(self.shoot.shown),
            actions.shortcuts: partial(dialogs.list_shortcuts, self, actions),
            actions.about: lambda: dialogs.about(self, self.status.device.text()),
        }
        for action, command in commands.items():
            action.triggered.connect(lambda _=False, command=command: command())
        for action in (actions.draw, actions.trace, actions.loupe, actions.next_point, actions.previous_point):
            action.triggered.connect(lambda: self.tabs.setCurrentWidget(self.panel))
        for action in actions.modes:
            action.toggled.connect(self._show_status)
        session.photo_opened.connect(self._show_photo)
        session.status_changed.connect(self._show_status)
        session.preview.changed.connect(lambda: self.canvas.show_frames(session.preview.frames))
        session.engine_started.connect(self._show_engine)
        session.engine_started.connect(lambda *_: self.shoot.prepare())
        session.exports.finished.connect(lambda target: self._show_exported(target.path))
        actions.thumbnail_grid.toggled.connect(self.tabs.setHidden)
        self.browser.strip.chosen.connect(self._choose)
        self.shoot.changed.connect(self._show_shoot)
        self._workspace.zoomed.connect(self._show_zoom)
        self._workspace.remarked.connect(self._show_notice)
        self.handing_over.returned.connect(self.close)
        self._notices.arrived.connect(self._show_warning)
        self.files.at_the_end.connect(self._show_notice)
        session.failed.connect(self._show_failure)
        self._picking.kernel_exported.connect(self._show_exported)
        self.loupe.remarked.connect(self._show_notice)
        self.canvas.viewport.changed.connect(self._show_view)
        self.canvas.region_moved.connect(session.move_region)
        self.canvas.roll_regions_moved.connect(lambda boxes: session.set_roll_regions(boxes, "Move a region"))

    def _follow_screen(self) -> None:
        self.session.preview.use_screen(screen_profile(self.windowHandle()))

    def _stop(self) -> None:
        if not (self._workspace.back_to_photo() or self._tools.put_down()):
            self.session.stop()

    def _show_shoot(self) -> None:
        self.status.show_place(self.session, self.shoot)
        self._pages.setCurrentIndex(self.session.opened is not None or len(self.shoot.photos) > 1)

    def _choose(self, path: Path) -> None:
        if path != (self.session.opener.path or (self.session.opened and self.session.opened.path)):
            self.files.open(path)

    def _show_photo(self) -> None:
        opened, actions = self.session.opened, self.commands
        assert opened is not None
        # Qt takes [*] in a title for a placeholder, unless it is doubled.
        self.setWindowTitle(f"{opened.path.name.replace('[*]', '[*][*]')} — plgui")
        self._pages.setCurrentIndex(1)
        self.tabs.setEnabled(True)
        for action in set(actions.all) - actions.on_shoot - actions.conditional:
            action.setEnabled(True)
        for tool in actions.tools:
            tool.setChecked(False)
        actions.pick_grey.setEnabled(opened.photo.colours == 3)
        self._follow_screen()
        self.canvas.show_photo(opened.photo.upright_frame)
        if not self.browser.strip.hasFocus():
            self.canvas.setFocus()
        self._show_status()

    def _show_status(self) -> None:
        session, actions, busy = self.session, self.commands, self.session.worker.busy
        exporting = session.running_export is not None
        stoppable = exporting or busy(Lane.OPEN, Lane.SEARCH, Lane.TRACE, Lane.IN_VIEW, Lane.OUT_OF_VIEW)
        actions.stop.setEnabled(stoppable or any(mode.isChecked() for mode in actions.modes))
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
            self.session.preview.look_at(area, zoom)

    def _show_zoom(self) -> None:
        self.status.zoom.setText(f"{self._workspace.viewport.zoom:.0%}" if self.session.opened else "")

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


def _dropped_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
