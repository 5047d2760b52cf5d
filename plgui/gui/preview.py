"""Keeping the picture on screen up to date: a draft while the shake is changing, the export's own tiles at rest."""

from PySide6.QtCore import QObject, Signal

from plgui.gui import jobs
from plgui.gui.patch import Patch
from plgui.gui.worker import Lane, Worker
from plgui.photo.orientation import Box
from plgui.restore.grid import tile_grid
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake

ORIGINAL_DETAIL_ZOOM = 0.3
"""Above this zoom the overview is too coarse, and the original's tiles are made."""


class Preview(QObject):
    changed = Signal()

    def __init__(self, worker: Worker, device: str, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._device = worker, device
        self._opened: jobs.Opened | None = None
        self._view, self._zoom = Box(0, 0, 0, 0), 0.0
        self._forget()

    def _forget(self) -> None:
        self._shake: Shake | None = None
        self._drafted: Shake | None = None
        self._settled = False
        self._original: dict[Box, Patch] = {}
        self._earlier: list[Patch] = []
        self._tiles: dict[Box, Patch] = {}
        self.finished: dict[Box, Array] = {}
        """The tiles of the export that are done, for the shake that was last shown."""

    @property
    def original(self) -> list[Patch]:
        """The photo as it was shot, in drawing order."""
        return [self._opened.overview, *self._original.values()] if self._opened else []

    @property
    def result(self) -> list[Patch]:
        """As much of the restored photo as there is, in drawing order."""
        return [*self._earlier, *self._tiles.values()]

    @property
    def share_finished(self) -> float:
        return len(self.finished) / len(tile_grid(self._opened.photo.frame)) if self._opened else 0.0

    def show_photo(self, opened: jobs.Opened) -> None:
        self._worker.cancel(Lane.DRAFT, Lane.ORIGINAL, Lane.RESULT)
        self._opened, self._view = opened, opened.photo.frame
        self._forget()
        self.changed.emit()

    def show_shake(self, shake: Shake, settled: bool) -> None:
        """A shake that is not `settled` is about to change again, so it gets only a draft."""
        if shake is not self._shake:
            self._earlier, self._tiles, self.finished = self.result, {}, {}
            self._shake, self._drafted = shake, None
        self._settled = settled
        self._request_draft()
        self._request_result()

    def look_at(self, view: Box, zoom: float) -> None:
        """`view` is the part of the upright picture that is on screen."""
        if self._opened is None or not view.width * view.height:
            return
        photo = self._opened.photo
        self._view, self._zoom = photo.orientation.inverse.box(view, photo.upright_frame), zoom
        self._request_original()
        if self._settled:
            self._request_result()

    def pause(self) -> None:
        """Leave the remaining tiles until the view or the shake changes."""
        self._worker.cancel(Lane.RESULT)

    def _request_original(self) -> None:
        assert self._opened is not None
        missing = [box for box in self._grid() if box not in self._original and self._in_view(box)]
        if missing and self._zoom > ORIGINAL_DETAIL_ZOOM:
            self._worker.submit(
                Lane.ORIGINAL, jobs.original_tiles(self._opened.development, missing), self._on_original
            )

    def _request_draft(self) -> None:
        # One at a time: were each move of a drag to replace the last request, none would ever finish.
        if self._opened and self._shake and self._drafted is not self._shake and not self._worker.busy(Lane.DRAFT):
            self._drafted = self._shake
            job = jobs.draft(self._opened.development, self._shake, self._view, self._device)
            self._worker.submit(Lane.DRAFT, job, self._on_draft, self._request_draft)

    def _request_result(self) -> None:
        missing = [box for box in self._grid() if box not in self.finished]
        if self._opened and self._shake and self._settled and missing:
            job = jobs.result_tiles(self._opened.development, self._shake, missing, self._device)
            self._worker.submit(Lane.RESULT, job, self._on_result)
        else:
            self._worker.cancel(Lane.RESULT)

    def _grid(self) -> list[Box]:
        """The tiles in view first, from its middle outwards."""

        def distance(box: Box) -> tuple[bool, float]:
            return not self._in_view(box), abs(box.middle - self._view.middle)

        return sorted(tile_grid(self._opened.photo.frame), key=distance) if self._opened else []

    def _in_view(self, box: Box) -> bool:
        return min(box.overlap(self._view)[2:]) > 0

    def _on_original(self, tile: tuple[Box, Patch]) -> None:
        self._original[tile[0]] = tile[1]
        self.changed.emit()

    def _on_draft(self, patch: Patch) -> None:
        self._earlier = [patch]
        self.changed.emit()

    def _on_result(self, tile: tuple[Box, Array, Patch]) -> None:
        box, pixels, patch = tile
        self.finished[box], self._tiles[box] = pixels, patch
        self.changed.emit()
