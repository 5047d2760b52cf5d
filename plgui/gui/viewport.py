"""Which part of the picture a widget shows, and how large."""

import math

from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtWidgets import QWidget

from plgui.photo.orientation import Box

MOST_ZOOM = 16.0


class Viewport(QObject):
    """All boxes are in the upright picture's pixels. At zoom 1, each of those takes one physical pixel."""

    changed = Signal(object, float)
    """With the Box that is on screen, and the zoom."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._widget = widget
        self.frame, self.centre, self.zoom, self.fitted = Box(0, 0, 1, 1), QPointF(), 1.0, True

    @property
    def scale(self) -> float:
        """The widget's pixels for each of the picture's."""
        return self.zoom / self._widget.devicePixelRatioF()

    def fit(self) -> None:
        self.look(self._fitting_zoom(), self.centre, fitted=True)

    def actual_size(self, region: Box) -> None:
        """From the fitted view, go to the region, which is where the sharpest detail is."""
        self.look(1.0, QPointF(region.middle.real, region.middle.imag) if self.fitted else self.centre)

    def follow(self, other: Viewport, region: Box) -> None:
        """Look where another does, at 100% or closer."""
        self.frame, self.centre, self.fitted = other.frame, other.centre, other.fitted
        self.actual_size(region)
        self.zoom_by(1 if other.fitted else max(other.zoom, 1))

    def resized(self) -> None:
        self.look(self._fitting_zoom() if self.fitted else self.zoom, self.centre, self.fitted)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        anchor = self.centre if about is None else self.to_picture(about)
        zoom = min(max(self.zoom * factor, min(self._fitting_zoom(), 1)), MOST_ZOOM)
        self.look(zoom, anchor + (self.centre - anchor) * (self.zoom / zoom))

    def pan_to(self, centre: QPointF) -> None:
        self.look(self.zoom, centre, self.fitted)

    def look(self, zoom: float, centre: QPointF, fitted: bool = False) -> None:
        self.zoom, self.fitted = zoom, fitted

        def kept_in_view(position: float, side: int, room: int) -> float:
            half = min(room / self.scale, side) / 2
            return min(max(position, half), side - half)

        width, height = self._widget.width(), self._widget.height()
        self.centre = QPointF(
            kept_in_view(centre.x(), self.frame.width, width), kept_in_view(centre.y(), self.frame.height, height)
        )
        first, last = self.to_picture(QPointF()), self.to_picture(QPointF(width, height))
        left, top = math.floor(first.x()), math.floor(first.y())
        view = Box(left, top, math.ceil(last.x()) - left, math.ceil(last.y()) - top)
        self.changed.emit(view.overlap(self.frame), zoom)
        self._widget.update()

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - self._origin()) / self.scale

    def to_widget(self, box: Box) -> QRectF:
        corner = self._origin() + QPointF(box.left, box.top) * self.scale
        return QRectF(corner.x(), corner.y(), box.width * self.scale, box.height * self.scale)

    def _origin(self) -> QPointF:
        """Where the picture's corner lies: on a physical pixel, so that 100% is never resampled."""
        ratio = self._widget.devicePixelRatioF()
        return QPointF(((QRectF(self._widget.rect()).center() - self.centre * self.scale) * ratio).toPoint()) / ratio

    def _fitting_zoom(self) -> float:
        room = min((self._widget.width() - 16) / self.frame.width, (self._widget.height() - 16) / self.frame.height)
        return min(room * self._widget.devicePixelRatioF(), MOST_ZOOM)
