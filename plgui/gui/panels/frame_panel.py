"""The side panel for what differs across the frame: the roll, the lens, their regions, and the brush."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from plgui.estimate.region import MOST_ROLL_REGIONS, centred_square, roll_side
from plgui.gui import theme
from plgui.gui.actions import Actions
from plgui.gui.panels.angle_editor import AngleEditor
from plgui.gui.panels.slider_row import SliderRow
from plgui.gui.state.session import Session
from plgui.photo.adjustments import WIDEST_BRUSH, Stroke
from plgui.runtime.arrays import Array
from plgui.shake.editing import redrawn, sweep_of, with_sweep
from plgui.shake.lens import WIDEST, Lens

SLIDER_REACH, PLOT_REACH = 60, 8
"""By how many pixels the end of the slider, and at least the top of the plot, move the frame's corners."""
WIDE = 24
"""The focal length at 1 on its slider, whose value is in proportion to the field of view."""
BRUSH = 30
"""Its usual radius, in the screen's pixels."""


class FramePanel(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        actions.grid.setIconText("Paths")
        actions.denoised_parts.setIconText("Show")
        actions.deblur_here.setIconText("Deblur")
        actions.remove_region.setIconText("Remove")
        self.angles = AngleEditor()
        self.roll = SliderRow("Roll", -1, 1, "how far the camera turned about its lens, clockwise")
        self.lens = SliderRow(
            "Lens", 0, WIDE / WIDEST, "its focal length, as for 35 mm film; a wide one blurs the edges more"
        )
        self.size_row = SliderRow("Brush size", 0.04, 1.5, "the brush's radius on screen")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 6)
        layout.setSpacing(8)
        parts = (
            theme.label("Roll and lens", "heading"),
            theme.label("A roll or a wide lens gives each part of the frame its own path.", "hint", True),
            self.angles,
            self.roll,
            self.lens,
            [actions.grid, actions.add_region, actions.remove_region],
            theme.label("Parts that are only denoised", "heading"),
            theme.label(
                "plgui leaves out what the path would harm. Protect more, or paint where to deblur after all.",
                "hint",
                True,
            ),
            [actions.denoised_parts, actions.protect, actions.deblur_here],
            [actions.unprotect, actions.clear_protection],
            self.size_row,
        )
        for part in parts:
            if isinstance(part, list):
                layout.addLayout(row := QHBoxLayout())
                for action in part:
                    row.addWidget(theme.button(action, wide=True))
                layout.addSpacing(8)
            else:
                layout.addWidget(part)
        layout.addStretch()

        self.angles.edited.connect(self._set_angles)
        self.roll.moved.connect(self._set_sweep)
        self.roll.released.connect(lambda: session.edit_shake(session.shake, "Change the roll"))
        self.roll.reset_asked.connect(lambda: self._set_sweep(0, True))
        self.lens.moved.connect(self._set_lens)
        self.lens.released.connect(lambda: session.edit_shake(session.shake, "Change the lens"))
        self.lens.reset_asked.connect(lambda: self._set_lens(0, True))
        self.size_row.moved.connect(lambda size: self._show_size(round(100 * size)))
        self.size_row.reset_asked.connect(lambda: self._show_size(BRUSH))
        actions.clear_protection.triggered.connect(lambda: session.adjust("Clear the protection", protected=()))
        session.gesture_ended.connect(self.angles.let_go)
        session.edits_changed.connect(self._show_edits)
        self._show_size(BRUSH)

    def add_region(self, x: int, y: int) -> None:
        """Around a pixel of the upright picture."""
        session = self._session
        assert session.opened is not None
        photo = session.opened.photo
        added = centred_square(complex(x, y), roll_side(photo), photo.upright_frame)
        session.set_roll_regions((*session.roll_regions, added)[-MOST_ROLL_REGIONS:], "Add a region")

    def remove_region(self, x: int, y: int) -> None:
        regions = list(self._session.roll_regions)
        if under := [box for box in regions if 0 <= x - box.left < box.width and 0 <= y - box.top < box.height]:
            regions.remove(min(under, key=lambda box: abs(box.middle - complex(x, y))))
            self._session.set_roll_regions(regions, "Remove a region")

    def brush(self) -> Stroke | None:
        """The one in hand, with its radius in the screen's pixels."""
        actions = self._actions
        protects, *modes = (tool.isChecked() for tool in (actions.protect, actions.unprotect, actions.deblur_here))
        return Stroke((), self.size_row.slider.value(), *modes) if protects or any(modes) else None

    def paint(self, points: Array, radius: float) -> None:
        """Take a stroke in the upright picture."""
        session, brush = self._session, self.brush()
        assert session.opened is not None and brush is not None
        places = session.opened.photo.sensor_places(points).round(1).tolist()
        stroke = brush._replace(
            points=tuple((x, y) for x, y in places), radius=min(max(round(radius, 1), 1.0), WIDEST_BRUSH)
        )
        session.adjust(
            "Erase" if brush.erases else "Deblur here" if brush.deblurs else "Protect",
            protected=(*session.edits.adjustments.protected, stroke),
        )

    def _upright_angles(self) -> Array:
        angles = self._session.shake.angles
        return (
            np.zeros(len(self._session.key_points), np.float32) if angles is None else self._session.turn.angles(angles)
        )

    def _set_sweep(self, sweep: float, finished: bool) -> None:
        self._set_angles(with_sweep(self._upright_angles(), sweep), finished)

    def _set_angles(self, angles: Array, finished: bool) -> None:
        session, to_sensor = self._session, self._session.turn.inverse
        path = to_sensor.offsets(session.key_points)
        shake = redrawn(session.shake, path, to_sensor.angles(angles), session.shake.thickness)
        unchanged = np.array_equal(angles, self._upright_angles())
        session.edit_shake(session.shake if unchanged else shake, "Change the roll", finished)

    def _set_lens(self, wideness: float, finished: bool) -> None:
        session, shake = self._session, self._session.shake
        assert session.opened is not None
        lens = Lens.of(WIDE / wideness, session.opened.photo.frame[2:]) if wideness else None
        if shake.key_points is not None and lens != shake.lens:
            shake = redrawn(replace(shake, lens=lens), shake.key_points, shake.angles, shake.thickness)
        session.edit_shake(shake, "Change the lens", finished)

    def _show_size(self, radius: int) -> None:
        self.size_row.show_value(radius / 100, f"{radius} px", radius != BRUSH)

    def _show_edits(self) -> None:
        assert self._session.opened is not None
        per_pixel, angles = math.degrees(1 / abs(self._session.opened.photo.frame.middle)), self._upright_angles()
        sweep = sweep_of(angles)
        reach = max(min(SLIDER_REACH * per_pixel, 5), abs(sweep))
        self.angles.show_angles(angles, PLOT_REACH * per_pixel)
        self.roll.set_range(-reach, reach)
        self.roll.show_value(sweep, f"{sweep:+.2f}°", bool(sweep))
        shake, size = self._session.shake, self._session.opened.photo.frame[2:]
        length = shake.lens.millimetres(size) if shake.lens else math.inf
        self.lens.show_value(WIDE / length, f"{length:.0f} mm" if shake.lens else "not used", bool(shake.lens))
        self.lens.setEnabled(shake.key_points is not None)
        self._actions.clear_protection.setEnabled(bool(self._session.edits.adjustments.protected))
