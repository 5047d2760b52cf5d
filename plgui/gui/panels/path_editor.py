"""The gestures and commands that edit the path in the kernel viewer."""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent

from plgui.gui.painting import ARROWS
from plgui.gui.panels.kernel_view import DETAIL, HANDLE, KernelView
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.handles import handles_of, moved
from plgui.shake.model import MAX_KEY_POINTS
from plgui.shake.tracing import fitted

GRIP = 12.0
SLACK = 3
"""A press has to move this far to become a drag: a mere click must not cost the search or its fine-tuning."""
NUDGE, LONG_NUDGE = 0.25, 1.0


class Grip(NamedTuple):
    label: str
    cursor: Qt.CursorShape
    follow: Callable[[Array], Array]
    """From where the pointer is now, to the key points."""


class PathEditor(KernelView):
    edited = Signal(object, object, str, bool)
    """With the key points, those that are pinned, the step's name, and whether the gesture has finished."""
    selection_changed = Signal()
    drawn = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._held: tuple[Grip, QPointF] | None = None
        self._gesture: str | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setAccessibleName("Camera's path")
        self.setAccessibleDescription("N selects the next key point, and the arrow keys nudge it.")

    def let_go(self) -> None:
        self._held, self._gesture, self.held_still = None, None, False

    def set_drawing(self, drawing: bool) -> None:
        self.stroke = [] if drawing else None
        self.setCursor(Qt.CursorShape.CrossCursor if drawing else Qt.CursorShape.ArrowCursor)
        self.update()

    def select(self, index: int | None) -> None:
        self.selected = index
        self.selection_changed.emit()
        self.update()

    def select_next(self, step: int) -> None:
        self.setFocus()
        self.select((min(step, 0) if self.selected is None else self.selected + step) % len(self.key_points))

    def toggle_pin(self) -> None:
        if self.selected is not None:
            label = "Unpin a point" if self.selected in self.pinned else "Pin a point"
            self._command(self.key_points, self.pinned ^ {self.selected}, label)

    def add_point(self, time: float | None = None) -> None:
        """At a share of the exposure; by default after the selected point, or else in the longest stretch."""
        points, last = self.key_points, len(self.key_points) - 1
        if last + 1 < MAX_KEY_POINTS:
            if time is None:
                longest = int(np.linalg.norm(np.diff(points, axis=0), axis=1).argmax())
                time = (min(longest if self.selected is None else self.selected, last - 1) + 0.5) / last
            index, point = (
                min(int(time * last), last - 1) + 1,
                trajectory.spline_weights(last + 1, np.array([time])) @ points,
            )
            pinned = frozenset(pin + (pin >= index) for pin in self.pinned)
            self._command(np.insert(points, index, point, axis=0), pinned, "Add a point")
            self.select(index)

    def delete_point(self) -> None:
        if (index := self.selected) is not None and len(self.key_points) > 2:
            pinned = frozenset(pin - (pin > index) for pin in self.pinned - {index})
            self._command(np.delete(self.key_points, index, axis=0), pinned, "Delete a point")
            self.select(min(index, len(self.key_points) - 1))

    def transform(self, factor: complex, label: str) -> None:
        """Scale and turn the whole path about its centre, as multiplying by `factor` does. The angle is clockwise."""
        self._command(_transformed(self.key_points, factor), self.pinned, label)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        if self._held or self.stroke:
            return
        if self.stroke is not None and left:
            self.stroke, self.held_still = [self.to_path(event.position())], True
        elif self.stroke is None:
            self.select(self._point_at(event.position()))
            if left and (grip := self._grip_at(event.position())):
                self._held, self.held_still = (grip, event.position()), True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.stroke:
            self.stroke.append(self.to_path(event.position()))
        elif self._held:
            grip, start = self._held
            if self._gesture or (event.position() - start).manhattanLength() >= SLACK:
                self._continue(grip.follow(self.to_path(event.position())), grip.label)
        elif self.stroke is None:
            self.hovered, under = self._point_at(event.position()), self._grip_at(event.position())
            self.setCursor(under.cursor if under else Qt.CursorShape.ArrowCursor)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        stroke, self.held_still = np.array(self.stroke or []), False
        if len(stroke) and np.ptp(stroke, axis=0).max() * self.scale > GRIP:
            self._command(fitted(stroke), frozenset(), "Draw the path")
            self.drawn.emit()
        elif len(stroke):
            self.set_drawing(True)
        self._finish()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        distances = self._distances(trajectory.curve(self.key_points), event.position())
        if self.stroke is not None or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        elif (index := self._point_at(event.position())) is not None:
            self.select(index)
            self.toggle_pin()
        elif distances.min() <= GRIP:
            self.add_point(float(distances.argmin() / (len(distances) - 1)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROWS or self._held or self.stroke is not None:
            event.ignore()
            return
        far = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        nudge = np.multiply(ARROWS[event.key()], LONG_NUDGE if far else NUDGE, dtype=np.float32)
        if self.selected is None:
            self._continue(self.key_points + nudge, "Move the path")
        else:
            self._continue(moved(self.key_points, self.selected, nudge, self.pinned), "Nudge a point")

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS and not event.isAutoRepeat() and not self._held:
            self._finish()
        else:
            event.ignore()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._finish()

    def _continue(self, points: Array, label: str) -> None:
        self._gesture = label
        self.edited.emit(points, self.pinned, label, False)

    def _finish(self) -> None:
        label = self._gesture
        self.let_go()
        if label:
            self.edited.emit(self.key_points, self.pinned, label, True)
        self.update()

    def _command(self, points: Array, pinned: frozenset[int], label: str) -> None:
        self._finish()
        self.edited.emit(points, pinned, label, True)

    def _grip_at(self, position: QPointF) -> Grip | None:
        points, start, shapes = self.key_points, self.to_path(position), Qt.CursorShape
        centre = trajectory.curve(points).mean(0)

        def ratio(now: Array) -> complex:
            return complex(*(now - centre)) / (complex(*(start - centre)) or 1)

        def near(handle: QPointF) -> bool:
            return math.dist((handle.x(), handle.y()), (position.x(), position.y())) <= GRIP - 3

        if (index := self._point_at(position)) is not None:
            return Grip(
                "Drag a point", shapes.PointingHandCursor, lambda now: moved(points, index, now - start, self.pinned)
            )
        if near(self.turn_knob()):
            return Grip("Rotate the path", shapes.OpenHandCursor, lambda now: _turned(points, cmath.phase(ratio(now))))
        for corner, shape in zip(self.corners(), (shapes.SizeFDiagCursor, shapes.SizeBDiagCursor) * 2, strict=True):
            if near(corner):
                return Grip("Scale the path", shape, lambda now: _transformed(points, max(ratio(now).real, 0.1)))
        if self.frame().contains(position):
            return Grip("Move the path", shapes.SizeAllCursor, lambda now: points + (now - start))
        return None

    def _distances(self, points: Array, position: QPointF) -> Array:
        return np.asarray(np.linalg.norm(points - self.to_path(position), axis=1) * self.scale)

    def _point_at(self, position: QPointF) -> int | None:
        distances = self._distances(self.key_points, position)
        distances[handles_of(len(distances))] -= (
            HANDLE - DETAIL
        )  # From their rims, so the larger wins where they overlap.
        return int(distances.argmin()) if distances.min() + HANDLE - DETAIL <= GRIP else None


def _turned(points: Array, angle: float) -> Array:
    return _transformed(points, cmath.rect(1, angle))


def _transformed(points: Array, factor: complex) -> Array:
    centre = trajectory.curve(points).mean(0)
    return centre + (points - centre) @ np.array([[factor.real, factor.imag], [-factor.imag, factor.real]])
