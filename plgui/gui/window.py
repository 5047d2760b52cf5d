"""The main window, which only wires the session to the widgets."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QTabWidget, QVBoxLayout, QWidget

from plgui.gui import dialogs, theme
from plgui.gui.actions import Actions
from plgui.gui.adjust_panel import AdjustPanel
from plgui.gui.canvas import Canvas
from plgui.gui.export_commands import ExportCommands
from plgui.gui.files import FileCommands
from plgui.gui.frame_panel import FramePanel
from plgui.gui.memory import Memory
from plgui.gui.menus import add_menus, add_tool_bar
from plgui.gui.method_menu import MethodMenu
from plgui.gui.notices import Notices
from plgui.gui.overlays import Marks
from plgui.gui.picking import Picking
from plgui.gui.rendering import View
from plgui.gui.session import Session
from plgui.gui.shake_panel import ShakePanel
from plgui.gui.status_bar import StatusBar
from plgui.gui.welcome import Welcome
from plgui.gui.worker import Lane
from plgui.photo.adjustments import Stroke
from plgui.photo.orientation import Box

ZOOM_STEP = 2**0.5
PICK_SLACK = 8
"""In the screen's pixels."""


class MainWindow(QMainWindow):
    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.session, self.commands, self._memory = Session(device, self), Actions(self), Memory()
        self._picking = Picking(self.session)
        self.files = FileCommands(self, self.session, self._picking, self.commands, self._memory)
        self.canvas, self.status, self.warning = (
            Canvas(),
            StatusBar(self.session.exports),
            theme.label(role="warning", wrap=True),
        )
        self.welcome = Welcome(self.commands.open, self.commands.sample, self.files.recent_menu)
        self.panel = ShakePanel(self.session, self.commands)
        self.sliders = AdjustPanel(self.session, self.commands.pick_grey)
        self.frame_panel = FramePanel(self.session, self.commands)
        self.export_commands = ExportCommands(self, self.session, self.commands.export, self._memory)
        self._notices = Notices(self)
        self.method_menu = MethodMenu(self, self.session)
        self._may_close = self._glancing = False
        self._lay_out()
        self._connect()
        self.setAcceptDrops(True)
        self.setWindowTitle("plgui")
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() * 0.94))
        self._memory.restore_layout(self, self.splitter, self.tabs)
        self.commands.region.setChecked(True)
        for action in self.commands.all:
            action.setEnabled(action in self.commands.without_photo)
        self._show_overlays()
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
            self._glance(True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_O and not event.isAutoRepeat():
            self._glance(False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:  # The key's release would go to another window.
            self._glance(False)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and (loss := self.files.at_stake(closing=True)):
            dialogs.confirm(self, f"{loss} Quit all the same?", "Quit", self.quit)
            event.ignore()
        else:
            self._may_close = True
            self._memory.save_layout(self, self.splitter, self.tabs)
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
            actions.region: self._show_overlays,
            actions.grid: self._show_overlays,
        }
        for action, command in commands.items():
            action.triggered.connect(lambda _=False, command=command: command())
        for action in (actions.draw, actions.trace, actions.next_point, actions.previous_point):
            action.triggered.connect(lambda: self.tabs.setCurrentWidget(self.panel))
        for action in actions.tools:
            action.toggled.connect(self._show_tool)
        actions.view_group.triggered.connect(lambda: self._show_overlays())
        session.photo_opened.connect(self._show_photo)
        session.edits_changed.connect(self._show_marks)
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
        self.canvas.picked.connect(self._pick)
        self.canvas.painted.connect(self.frame_panel.paint)
        self.frame_panel.size_row.slider.valueChanged.connect(lambda: self._show_overlays())
        self.frame_panel.size_row.reset_asked.connect(self._show_overlays)

    def _stop(self) -> None:
        if tool := self.commands.tool_group.checkedAction():
            tool.setChecked(False)
        else:
            self.session.stop()

    def _pick(self, x: int, y: int) -> None:
        if self.commands.trace.isChecked():
            self._picking.trace_streak(x, y, PICK_SLACK / self.canvas.viewport.scale)
        elif self.commands.add_region.isChecked():
            self.frame_panel.add_region(x, y)
        elif self.commands.remove_region.isChecked():
            self.frame_panel.remove_region(x, y)
        else:
            self._picking.pick_grey(x, y)
        self._stop()

    def _glance(self, held: bool) -> None:
        if held != self._glancing:
            self._glancing = held
            self._show_overlays()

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

    def _show_tool(self) -> None:
        actions = self.commands
        if actions.add_region.isChecked() or actions.remove_region.isChecked():
            actions.grid.setChecked(True)
        self._show_overlays()
        self._show_status()
        if any(tool.isChecked() for tool in actions.prompts):
            self.canvas.setFocus()

    def _show_overlays(self) -> None:
        actions = self.commands
        view = next((view for view, action in actions.views.items() if action.isChecked()), View.RESULT)
        actions.views[view].setChecked(True)
        prompt = next((text for tool, text in actions.prompts.items() if tool.isChecked()), "")
        painting = actions.protect.isChecked() or actions.unprotect.isChecked()
        brush = (
            Stroke((), self.frame_panel.size_row.slider.value(), actions.unprotect.isChecked()) if painting else None
        )
        if self._glancing or actions.trace.isChecked():
            view = View.ORIGINAL
        self.session.preview.show_view(view)
        self.canvas.show_overlays(view, actions.region.isChecked(), actions.grid.isChecked(), prompt, brush)
        self._show_marks()

    def _show_marks(self) -> None:
        if opened := self.session.opened:
            session, turn, shake = self.session, self.session.turn, self.session.shake
            strokes = [
                stroke._replace(points=turn.places(np.array(stroke.points), opened.photo.frame).tolist())
                for stroke in session.edits.adjustments.protected
            ]
            regions = session.region, *(session.roll_regions if self.commands.grid.isChecked() else ())
            path = None if shake.key_points is None else session.key_points
            self.canvas.show_marks(
                Marks(regions, path, None if shake.angles is None else turn.angles(shake.angles), strokes)
            )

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
