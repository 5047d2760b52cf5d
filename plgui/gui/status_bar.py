"""The status bar: what plgui is doing, the photo's place in the shoot and its exposure, the zoom and the device."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from plgui.estimate.method import METHODS
from plgui.gui import theme
from plgui.gui.queue_button import QueueButton
from plgui.gui.state.exports import Exports
from plgui.gui.state.session import Session
from plgui.gui.state.shoot import Shoot
from plgui.gui.state.worker import Lane
from plgui.photo.adjustments import SOLVERS
from plgui.photo.metadata import exposure_words


class StatusBar(QStatusBar):
    def __init__(self, exports: Exports) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.stage, self.photons, self.zoom, self.device = theme.label(), *(theme.label(role="hint") for _ in range(3))
        self.stage.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.queue, self.method, self.about = QueueButton(exports), theme.label(role="hint"), theme.label(role="hint")
        self.photons.setToolTip("How much light an average pixel caught, measured from the noise")
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setFixedWidth(180)
        self.progress.setAccessibleName("Progress")
        self.addWidget(self.stage, 1)
        for widget in (self.progress, self.queue, self.method, self.about, self.photons, self.zoom, self.device):
            self.addPermanentWidget(widget)
        self.queue.show_queue()
        self.notice = ""
        """What to say in place of "Ready", until the next search or export."""

    def show_session(self, session: Session) -> None:
        text, share = self._activity(session)
        self.stage.setText(text)
        self.progress.setVisible(share is not None)
        self.progress.setValue(round(1000 * (share or 0)))
        if session.opened:
            count = session.opened.photo.mean_count
            self.photons.setText(f"{count:,.{int(count < 10)}f} photons per pixel")
            method, solver = session.edits.method.name, session.edits.adjustments.solver
            unusual = [names[name] for names, name in ((METHODS, method), (SOLVERS, solver)) if name != "default"]
            if (left_out := session.preview.share_denoised) >= 0.005:
                unusual.append(f"{left_out:.0%} only denoised (V shows where)")
            self.method.setText(", ".join(unusual))

    def show_place(self, session: Session, shoot: Shoot) -> None:
        """Where the photo stands in the shoot, and how it was taken."""
        if session.opened:
            path, shown = session.opened.path, shoot.shown
            position = [f"{shown.index(path) + 1} of {len(shown)}"] if len(shoot.photos) > 1 and path in shown else []
            self.about.setText("  ·  ".join([*position, *exposure_words(session.opened.photo.metadata)]))

    def _activity(self, session: Session) -> tuple[str, float | None]:
        busy = session.worker.busy
        if busy(Lane.OPEN, Lane.EXPORT, Lane.SEARCH):
            self.notice = ""
        if busy(Lane.OPEN):
            return "Opening…", 0
        if session.searching:
            return f"{session.search.progress.stage.value}…", session.search.progress.fraction
        if busy(Lane.TRACE):
            return "Tracing the streak…", 0
        if busy(Lane.EXPORT):
            return "Exporting…", session.exports.share
        if busy(Lane.IN_VIEW, Lane.OUT_OF_VIEW):
            return self.notice or "Restoring at full quality…", session.preview.share_finished
        return self.notice or "Ready", None
