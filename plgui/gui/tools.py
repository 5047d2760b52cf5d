"""What the canvas shows over the photo, and what a click on it does with the tool that is in hand."""

import numpy as np
from PySide6.QtCore import QObject

from plgui.gui.actions import Actions
from plgui.gui.canvas import Canvas
from plgui.gui.overlays import Lamp, Marks
from plgui.gui.panels.frame_panel import FramePanel
from plgui.gui.state.loupe import Loupe
from plgui.gui.state.picking import Picking
from plgui.gui.state.rendering import View
from plgui.gui.state.session import Session
from plgui.runtime.arrays import Array
from plgui.shake.tracing import fitted

PICK_SLACK = 8
"""In the screen's pixels."""


class Tools(QObject):
    def __init__(
        self, canvas: Canvas, session: Session, picking: Picking, loupe: Loupe, actions: Actions, panel: FramePanel
    ) -> None:
        super().__init__(canvas)
        self._canvas, self._session, self._picking, self._loupe = canvas, session, picking, loupe
        self._actions, self._panel, self._glancing = actions, panel, False
        for action in actions.tools:
            action.toggled.connect(self._show_tool)
        for signal in (
            actions.region.triggered,
            actions.grid.triggered,
            actions.denoised_parts.triggered,
            actions.view_group.triggered,
            panel.size_row.slider.valueChanged,
            panel.size_row.reset_asked,
        ):
            signal.connect(lambda *_: self.show_overlays())
        session.edits_changed.connect(self._show_marks)
        loupe.changed.connect(self._show_marks)
        session.gesture_ended.connect(canvas.let_go)
        canvas.drawn.connect(self._draw)
        canvas.key_points_moved.connect(self._drag)
        canvas.picked.connect(self._pick)
        canvas.painted.connect(panel.paint)

    def put_down(self) -> bool:
        """Says whether a tool was in hand."""
        if tool := self._actions.tool_group.checkedAction():
            tool.setChecked(False)
        return tool is not None

    def glance(self, held: bool) -> None:
        """Show the original for as long as a key is held."""
        if held != self._glancing:
            self._glancing = held
            self.show_overlays()

    def show_overlays(self) -> None:
        actions = self._actions
        view = next((view for view, action in actions.views.items() if action.isChecked()), View.RESULT)
        actions.views[view].setChecked(True)
        prompt = next((text for tool, text in actions.prompts.items() if tool.isChecked()), "")
        brush = self._panel.brush()
        if self._glancing or any(tool.isChecked() for tool in (actions.trace, actions.loupe, actions.draw)):
            view = View.ORIGINAL
        self._canvas.drawing = actions.draw.isChecked()
        self._session.preview.show_view(view, tinted=actions.denoised_parts.isChecked() or brush is not None)
        self._canvas.show_overlays(view, actions.region.isChecked(), actions.grid.isChecked(), prompt, brush)
        self._show_marks()

    def _pick(self, x: int, y: int) -> None:
        if (tracing := self._actions.trace.isChecked()) or self._actions.loupe.isChecked():
            self._loupe.look_at(x, y, PICK_SLACK / self._canvas.viewport.scale, tracing, self.put_down)
            return
        if self._actions.add_region.isChecked():
            self._panel.add_region(x, y)
        elif self._actions.remove_region.isChecked():
            self._panel.remove_region(x, y)
        else:
            self._picking.pick_grey(x, y)
        self.put_down()

    def _draw(self, line: Array) -> None:
        self._loupe.draw(fitted(line))
        self.put_down()

    def _drag(self, key_points: Array, finished: bool) -> None:
        if spot := self._loupe.spot:
            self._loupe.edit_path(key_points + spot.origin, self._session.edits.pinned, "Drag a point", finished)

    def _show_tool(self) -> None:
        actions = self._actions
        if actions.add_region.isChecked() or actions.remove_region.isChecked():
            actions.grid.setChecked(True)
        self.show_overlays()
        if any(tool.isChecked() for tool in actions.prompts):
            self._canvas.setFocus()

    def _show_marks(self) -> None:
        if opened := self._session.opened:
            session, turn, shake = self._session, self._session.turn, self._session.shake
            strokes = [
                stroke._replace(points=opened.photo.finished_places(np.array(stroke.points)).tolist())
                for stroke in session.edits.adjustments.protected
            ]
            regions = session.region, *(session.roll_regions if self._actions.grid.isChecked() else ())
            path = None if shake.key_points is None else session.key_points
            angles = None if shake.angles is None else turn.angles(shake.angles)
            lamp = None
            if spot := self._loupe.spot:
                middle = opened.photo.finished_places(np.array(spot.pixel))
                lamp = Lamp(middle, spot.light, self._loupe.key_points - spot.origin, session.edits.pinned)
            self._canvas.show_marks(Marks(regions, path, angles, strokes, lamp, shake.lens))
