"""What the canvas can draw over the picture: regions, paths across the frame, the loupe and the brush's strokes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from plgui.gui import images, theme
from plgui.gui.viewport import Viewport
from plgui.photo.adjustments import Stroke
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.handles import handles_of
from plgui.shake.lens import Lens, path_at

GRID_SPACING, GRID_CELL = 150, 64
"""In the screen's pixels."""
HANDLE, LEAST_EDITABLE = 5, 50
"""Also in those. A path that is smaller on screen than the second has no handles, which would hide it."""


@dataclass(frozen=True, eq=False)
class Lamp:
    """The loupe's piece of the photo, and the path at that place."""

    middle: Array
    light: Array
    key_points: Array
    """From the middle."""
    pinned: frozenset[int] = frozenset()

    def handles(self, viewport: Viewport) -> dict[int, QPointF]:
        """By their key points' indices."""
        editable = trajectory.extent(self.key_points) * viewport.scale >= LEAST_EDITABLE
        indices = handles_of(len(self.key_points)) if editable else []
        return dict(zip(indices, _on_screen(viewport, self.middle + self.key_points[indices]), strict=True))


@dataclass(frozen=True, eq=False)
class Marks:
    """All in the upright picture."""

    regions: Sequence[Box] = (Box(0, 0, 0, 0),)
    """The region, then those for the roll."""
    key_points: Array | None = None
    angles: Array | None = None
    strokes: Sequence[Stroke] = ()
    lamp: Lamp | None = None
    lens: Lens | None = None


def draw_regions(painter: QPainter, viewport: Viewport, boxes: Sequence[Box], colour: str) -> None:
    painter.setPen(QPen(QColor(colour), 1.5, Qt.PenStyle.DashLine))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for box in boxes:
        painter.drawRect(viewport.to_widget(box))


def draw_lamp(painter: QPainter, viewport: Viewport, lamp: Lamp) -> None:
    half = len(lamp.light) / 2
    place = QRectF(*_on_screen(viewport, lamp.middle + np.array([[-half], [half]])))
    painter.drawImage(place, images.image_of_kernel(lamp.light))
    painter.setPen(QPen(QColor(theme.ACCENT), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(place)
    draw_line(painter, viewport, lamp.middle + trajectory.curve(lamp.key_points))
    painter.setPen(QPen(QColor(theme.BACKDROP), 1.5))
    painter.setBrush(QColor(theme.ACCENT))
    for handle in lamp.handles(viewport).values():
        painter.drawEllipse(handle, HANDLE, HANDLE)


def draw_line(painter: QPainter, viewport: Viewport, pixels: Array) -> None:
    painter.setPen(QPen(QColor(theme.ACCENT), 1.5))
    painter.drawPolyline(QPolygonF(_on_screen(viewport, pixels)))


def _on_screen(viewport: Viewport, pixels: Array) -> list[QPointF]:
    corner = viewport.to_widget(viewport.frame).topLeft()
    return [corner + QPointF(x, y) for x, y in ((pixels + 0.5) * viewport.scale).tolist()]


def draw_grid(painter: QPainter, viewport: Viewport, room: QRectF, marks: Marks) -> None:
    """The path at evenly spread places, all enlarged alike."""
    if marks.key_points is None:
        return
    shown, angles = viewport.to_widget(viewport.frame).intersected(room), marks.angles
    across, down = (max(2, round(side / GRID_SPACING)) for side in (shown.width(), shown.height()))
    places = [
        shown.topLeft() + QPointF((column + 0.5) * shown.width() / across, (row + 0.5) * shown.height() / down)
        for row, column in np.ndindex(down, across)
    ]
    offsets = (complex(*viewport.to_picture(place).toTuple()) - viewport.frame.middle for place in places)
    paths = [marks.key_points if angles is None else path_at(marks.key_points, angles, o, marks.lens) for o in offsets]
    scale = 0.8 * GRID_CELL / max(8.0, *map(trajectory.extent, paths))
    for place, path in zip(places, paths, strict=True):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(0, 0, 0, 185))
        painter.drawRoundedRect(
            QRectF(-0.5 * GRID_CELL, -0.5 * GRID_CELL, GRID_CELL, GRID_CELL).translated(place), 6, 6
        )
        line = trajectory.curve(path)[::3]
        line = scale * (line - (line.min(0) + line.max(0)) / 2)
        painter.setPen(QPen(QColor(theme.ACCENT), 1.8, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawPolyline(QPolygonF([place + QPointF(x, y) for x, y in line.tolist()]))


def draw_strokes(painter: QPainter, viewport: Viewport, room: QRectF, strokes: Sequence[Stroke]) -> None:
    """As one even veil, however they overlap."""
    veil = QImage(room.size().toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    veil.fill(0)
    with QPainter(veil) as brush:
        brush.setRenderHint(QPainter.RenderHint.Antialiasing)
        brush.translate(viewport.to_widget(viewport.frame).topLeft())
        brush.scale(viewport.scale, viewport.scale)
        for points, radius, erases, deblurs in strokes:
            modes, round_ends = QPainter.CompositionMode, (Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
            brush.setCompositionMode(modes.CompositionMode_Clear if erases else modes.CompositionMode_SourceOver)
            brush.setPen(
                QPen(QColor(theme.GREEN if deblurs else theme.BLUE), 2 * radius, Qt.PenStyle.SolidLine, *round_ends)
            )
            line = QPolygonF([QPointF(x + 0.5, y + 0.5) for x, y in points])
            brush.drawPoint(line.first())
            brush.drawPolyline(line)
    painter.setOpacity(0.3)
    painter.drawImage(0, 0, veil)
    painter.setOpacity(1)
