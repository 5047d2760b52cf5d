"""The main window, which only wires the session to the widgets."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QSizePolicy, QSplitter, QStackedWidget, QVBoxLayout, QWidget

from plgui.gui import dialogs, theme
from plgui.gui.canvas import Canvas
from plgui.gui.session import Session
from plgui.gui.shake_panel import ShakePanel
from plgui.gui.status_bar import StatusBar
from plgui.gui.welcome import Welcome
from plgui.gui.worker import Lane
from plgui.photo.orientation import Box
from plgui.runtime.files import shipped

SAMPLE = shipped("resources", "sample.dng")
ZOOM_STEP = 2**0.5


class MainWindow(QMainWindow):
    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.session, self.canvas, self.status = Session(device, self), Canvas(), StatusBar()
        self.warning = theme.label(role="warning", wrap=True)
        self._folder, self._may_close = Path.home(), False
        self._make_actions()
        self.welcome = Welcome(self.open_action, self.sample_action)
        self.panel = ShakePanel(self.session, [self.find_action, self.refine_action, self.stop_action])
        self._lay_out()
        self._fill_menus()

        self.session.photo_opened.connect(self._show_photo)
        self.session.status_changed.connect(self._show_status)
        self.session.preview.changed.connect(self._show_preview)
        self.session.engine_started.connect(self._show_engine)
        self.session.exported.connect(self._show_exported)
        self.session.failed.connect(self._show_failure)
        self.canvas.view_changed.connect(self._show_view)
        self.canvas.region_moved.connect(self.session.move_region)
        self.setAcceptDrops(True)
        self.setWindowTitle("plgui")
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() * 0.94))
        self._show_status()

    def open(self, path: Path) -> None:
        if self.session.unexported_drag:
            question = "The path that you edited has not been exported. Open another photo?"
            dialogs.confirm(self, question, "Discard the path", partial(self.session.open, path))
        else:
            self.session.open(path)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(_dropped_file(event.mimeData()) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_file(event.mimeData()):
            self.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        exporting = self.session.worker.busy(Lane.EXPORT)
        if not self._may_close and (exporting or self.session.unexported_drag):
            loss = "The export has not finished." if exporting else "The path that you edited has not been exported."
            dialogs.confirm(self, f"{loss} Quit all the same?", "Quit", self.quit)
            event.ignore()
        else:
            self.hide()
            self.session.worker.shut_down()

    def quit(self) -> None:
        """Close without asking."""
        self._may_close = True
        self.close()

    def _make_actions(self) -> None:
        def action(text: str, icon: str, keys: str, tip: str, run: Callable[[], object]) -> QAction:
            made = QAction(theme.icon(icon), text, self)
            made.setShortcuts([QKeySequence(key) for key in keys.split()])
            made.setToolTip(
                f"{tip} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})" if keys else tip
            )
            made.triggered.connect(lambda: run())
            return made

        session, canvas = self.session, self.canvas
        self.open_action = action("&Open…", "folder-open-outline", "Ctrl+O", "Open a photo", self._choose_photo)
        self.sample_action = action(
            "Open the &sample", "image-outline", "", "Open the sample", partial(self.open, SAMPLE)
        )
        self.export_action = action("&Export…", "export-variant", "Ctrl+E Ctrl+S", "Save a full-size PNG", self._export)
        self.quit_action = action("&Quit", "exit-to-app", "Ctrl+Q", "Quit", self.close)
        self.find_action = action("&Find shake", "auto-fix", "Ctrl+F", "Search the region afresh", session.find_shake)
        self.refine_action = action("&Refine", "target", "Ctrl+R", "Search on from these key points", session.refine)
        self.stop_action = action("&Stop", "stop", "Esc", "Stop the search or the export", session.stop)
        self.fit_action = action("&Fit", "fit-to-screen-outline", "Ctrl+0", "Show the whole photo", canvas.fit)
        self.actual_action = action("&100%", "magnify-scan", "Ctrl+1", "Show actual pixels", canvas.actual_size)
        self.closer_action = action(
            "Zoom &in", "magnify-plus-outline", "Ctrl++ Ctrl+=", "Zoom in", partial(canvas.zoom_by, ZOOM_STEP)
        )
        self.farther_action = action(
            "Zoom &out", "magnify-minus-outline", "Ctrl+-", "Zoom out", partial(canvas.zoom_by, 1 / ZOOM_STEP)
        )
        self.compare_action = action("&Before / after", "compare", "B", "Split the view", self._show_overlays)
        self.region_action = action("&Region", "select", "R", "Show where the shake is measured", self._show_overlays)
        self.compare_action.setCheckable(True)
        self.region_action.setCheckable(True)
        self.region_action.setChecked(True)

    def _lay_out(self) -> None:
        editor = QSplitter(childrenCollapsible=False, handleWidth=1)
        editor.addWidget(self.canvas)
        editor.addWidget(self.panel)
        editor.setStretchFactor(0, 1)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(editor)
        centre = QWidget()
        self.setCentralWidget(centre)
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.warning)
        layout.addWidget(self._pages, 1)
        self.warning.hide()
        self.setStatusBar(self.status)

    def _fill_menus(self) -> None:
        self._view_actions = [self.fit_action, self.actual_action, self.compare_action, self.region_action]
        menus = {
            "&File": [self.open_action, self.sample_action, self.export_action, self.quit_action],
            "&View": [self.closer_action, self.farther_action, *self._view_actions],
            "&Shake": [self.find_action, self.refine_action, self.stop_action],
        }
        for title, actions in menus.items():
            self.menuBar().addMenu(title).addActions(actions)
        bar = self.addToolBar("Tools")
        bar.setMovable(False)
        bar.toggleViewAction().setVisible(False)
        bar.setIconSize(QSize(20, 20))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.addAction(self.open_action)
        bar.addSeparator()
        bar.addActions(self._view_actions)
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(spacer)
        bar.addAction(self.export_action)

    def _choose_photo(self) -> None:
        dialogs.choose_photo(self, self._folder, self.open)

    def _export(self) -> None:
        assert self.session.opened is not None
        dialogs.choose_target(self, self._folder / f"{self.session.opened.path.stem}-sharp.png", self.session.export)

    def _show_photo(self) -> None:
        opened = self.session.opened
        assert opened is not None
        if opened.path != SAMPLE:
            self._folder = opened.path.absolute().parent
        # Qt takes [*] in a title for a placeholder, unless it is doubled.
        self.setWindowTitle(f"{opened.path.name.replace('[*]', '[*][*]')} — plgui")
        self._pages.setCurrentIndex(1)
        self.canvas.show_photo(opened.photo.upright_frame, self.session.region)

    def _show_status(self) -> None:
        busy, has_photo = self.session.worker.busy, self.session.opened is not None
        for action in (*self._view_actions, self.closer_action, self.farther_action):
            action.setEnabled(has_photo)
        for action in (self.find_action, self.refine_action, self.export_action):
            action.setEnabled(has_photo and not busy(Lane.EXPORT))
        self.stop_action.setEnabled(busy(Lane.OPEN, Lane.SEARCH, Lane.EXPORT, Lane.RESULT))
        self.stop_action.setText("&Cancel" if busy(Lane.EXPORT) else "&Stop")
        self.status.show_session(self.session)

    def _show_preview(self) -> None:
        self.canvas.show_patches(self.session.preview.original, self.session.preview.result)

    def _show_overlays(self) -> None:
        self.canvas.set_comparing(self.compare_action.isChecked())
        self.canvas.set_region_shown(self.region_action.isChecked())

    def _show_view(self, view: Box, zoom: float) -> None:
        if self.session.opened:
            self.status.zoom.setText(f"{zoom:.0%}")
            self.session.preview.look_at(view, zoom)

    def _show_engine(self, device: str, warning: str | None) -> None:
        self.status.device.setText(device)
        self.warning.setText(warning or "")
        self.warning.setVisible(warning is not None)

    def _show_exported(self, target: Path) -> None:
        self.status.notice = f"Exported {target}"

    def _show_failure(self, message: str) -> None:
        dialogs.report(self, message)


def _dropped_file(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
