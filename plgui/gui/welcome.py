"""What an empty window shows."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QLabel, QMenu, QPushButton, QVBoxLayout, QWidget

from plgui.gui import theme


class Welcome(QWidget):
    def __init__(self, open_photo: QAction, open_folder: QAction, open_sample: QAction, recent: QMenu) -> None:
        super().__init__()
        emblem = QLabel()
        emblem.setPixmap(theme.icon("vector-curve", theme.ACCENT).pixmap(QSize(84, 84)))
        self.open_button = QPushButton(theme.icon("folder-open-outline", theme.BACKDROP), " Open a photo…")
        self.open_button.setProperty("role", "primary")
        self.open_button.clicked.connect(open_photo.trigger)
        self.folder_button = QPushButton(open_folder.icon(), " Open a folder…")
        self.folder_button.clicked.connect(open_folder.trigger)
        self.sample_button = QPushButton(open_sample.icon(), " Try the sample")
        self.sample_button.clicked.connect(open_sample.trigger)
        self.recent_button = QPushButton(recent.icon(), " Recent")
        self.recent_button.setMenu(recent)
        self.recent_button.setEnabled(recent.menuAction().isEnabled())
        recent.menuAction().enabledChanged.connect(self.recent_button.setEnabled)
        buttons = QHBoxLayout()
        buttons.addStretch()
        for button in (self.open_button, self.folder_button, self.recent_button, self.sample_button):
            buttons.addWidget(button)
        buttons.addStretch()

        layout = QVBoxLayout(self)
        layout.setSpacing(14)
        layout.addStretch(2)
        hint = "Drop RAW, JPEG, PNG or TIFF files here, or a folder. Your originals are never changed."
        for widget in (emblem, theme.label("Rescue a shaken photo", "title"), theme.label(hint, "hint")):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addSpacing(10)
        layout.addLayout(buttons)
        layout.addStretch(3)
