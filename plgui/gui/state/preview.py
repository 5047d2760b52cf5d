"""Keeping the picture on screen up to date. After any change, `_update` works out afresh what is most wanted."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from plgui.gui.state import rendering
from plgui.gui.state.layer import Layer
from plgui.gui.state.mipmap import Mipmap
from plgui.gui.state.pace import MOST_PIXELS, Pace, scale_within
from plgui.gui.state.rendering import BLENDED, Drag, Frame, Order, Recipe, View
from plgui.gui.state.tasks import Opened
from plgui.gui.state.worker import Lane, Worker
from plgui.photo.adjustments import Adjustments
from plgui.photo.orientation import Box
from plgui.restore.grid import tile_grid
from plgui.runtime.arrays import Array
from plgui.shake.model import STEADY, Shake

DETAIL_ZOOM = 0.35
"""Above this zoom the overview and a reduced proof are too coarse, and tiles are made."""
BACKDROP_SIDE = 400
REST = 150
"""Milliseconds without a change, in mid-drag, after which the solver starts. Sooner would slow the drafts."""
LANES = Lane.FRAME, Lane.DRAFT, Lane.ORIGINAL, Lane.IN_VIEW, Lane.OUT_OF_VIEW


class Piece(NamedTuple):
    """One job for the solver: a proof, or the first few of some tiles."""

    lane: Lane
    layer: Layer
    recipe: Recipe
    boxes: list[Box]
    factor: int | None
    """By which a proof is reduced, or None for tiles."""


class Preview(QObject):
    changed = Signal()

    def __init__(self, worker: Worker, device: str, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._device = worker, device
        self._opened: Opened | None = None
        self.view, self.engine_ready, self._tinted = View.RESULT, False, False
        self.screen: bytes | None = None
        self._sparing, self._pace = False, Pace()
        self.frames: dict[str, Frame] = {}
        """The `shown` view, the `original` beside it in a split, and a small `backdrop` of the whole picture."""
        self._rest = QTimer(self, singleShot=True, interval=REST)
        self._rest.timeout.connect(self._on_rest)
        worker.failed.connect(self._on_failure)

    @property
    def busy(self) -> bool:
        return self._worker.busy(*LANES) or self._rest.isActive()

    @property
    def finished(self) -> dict[Box, Array]:
        """The tiles of the export that are done."""
        assert self._opened is not None
        to_sensor = self._opened.photo.orientation.inverse
        return {box: to_sensor.image(mipmap.levels[0]) for box, mipmap in self.result.tiles.items()}

    @property
    def share_finished(self) -> float:
        return len(self.result.tiles) / len(self._grid) if self._opened else 0.0

    @property
    def share_denoised(self) -> float:
        """How much of the finished tiles was kept from deblurring."""
        shares = [float(mipmap.denoised.levels[-1].mean()) for mipmap in self.result.tiles.values() if mipmap.denoised]
        return sum(shares) / max(len(shares), 1)

    def show_photo(self, opened: Opened) -> None:
        self._worker.cancel(*LANES)
        rendering.forget_drafts()
        self._opened, self.development, self._grid = opened, opened.development, tile_grid(opened.photo.frame)
        self._area, self._zoom, self._focus = opened.photo.upright_frame, 0.0, 0j
        self._settled = self._paused = self._failed = self._hurried = False
        self._draft_scale = 1.0
        self._solving: Piece | None = None
        self._drag: Drag | None = None
        self._original: dict[Box, Mipmap] = {}
        self.result, self._denoised, self._residual = (
            Layer(opened.photo, Recipe(STEADY, Adjustments())) for _ in range(3)
        )
        self.frames = {}
        self.changed.emit()

    def show(self, shake: Shake, adjustments: Adjustments, region: Box, settled: bool) -> None:
        """What is not `settled` is about to change again, so only the part in view is made."""
        assert self._opened is not None
        if adjustments != self.development.adjustments:
            self.development = replace(self.development, adjustments=adjustments)
        recipe, earlier = Recipe(shake, adjustments.for_solver), self.result.recipe
        moved = (name for name in BLENDED if getattr(adjustments, name) != getattr(earlier.adjustments, name))
        if settled and self._drag:
            self._drag = None
            self._worker.cancel(Lane.DRAFT)
        elif not settled and not self._drag and (name := next(moved, None)):
            mipmaps = self._opened.overview, *self.result.mipmaps
            self._drag = Drag(name, getattr(earlier.adjustments, name), mipmaps)
        if self.result.follow(recipe):
            same_filter = shake.kernel is earlier.shake.kernel and adjustments.strength == earlier.adjustments.strength
            if same_filter and not self._drag:
                self.result.drafted = recipe  # The old picture is better than a draft.
            if not settled:
                self._hurried = self._rest.isActive() and not self._drag and self.result.drafted is not recipe
                self._rest.start()
        if settled:
            self._rest.stop()
            self._slow_down()
        self._denoised.follow(Recipe(STEADY, replace(recipe.adjustments, strength=1.0, protected=())))
        self._residual.follow(Recipe(shake, replace(recipe.adjustments, protected=()), residual=True))
        self._settled, self._focus, self._paused, self._failed = settled, region.middle, False, False
        self._update()

    def show_view(self, view: View, tinted: bool) -> None:
        """If `tinted`, the result shows which parts are only denoised."""
        if (view, tinted) != (self.view, self._tinted) and self._opened:
            self.view, self._tinted, self._paused = view, tinted, False
            for layer in (self._denoised, self._residual):
                layer.forget_stale()
            self._update()
        self.view, self._tinted = view, tinted

    def look_at(self, area: Box, zoom: float) -> None:
        """`area` is the part of the upright picture that is on screen."""
        if self._opened and area.width * area.height:
            self._area, self._zoom, self._paused = area, zoom, False
            self._update()

    def use_screen(self, profile: bytes | None) -> None:
        if profile != self.screen:
            self.screen = profile
            self._update()

    def start_drafting(self) -> None:
        self.engine_ready = True
        self._update()

    def spare(self, sparing: bool) -> None:
        """While other photos wait for the processor and its memory, only what is in view is made."""
        if sparing != self._sparing:
            self._sparing = sparing
            self._update()

    def pause(self) -> None:
        """Leave the remaining tiles until the view or the edits change."""
        self._paused = True
        self._update()

    def _on_rest(self) -> None:
        self._slow_down()
        self._update()

    def _slow_down(self) -> None:
        """A draft that was made small to keep up is made again."""
        if self._hurried and self._draft_scale < scale_within(MOST_PIXELS, self._area, self._zoom):
            self.result.drafted = None
        self._hurried = False

    def _update(self) -> None:
        if self._opened and self._zoom and not self._failed:
            self._request_original()
            self._request_draft()
            self._request_frames()
            self._request_solver()

    def _request_frames(self) -> None:
        assert self._opened is not None
        original, frame = (self._opened.overview, *self._original.values()), self._opened.photo.upright_frame
        mipmaps, photo = (*original, *self._layer().mipmaps), self._opened.photo
        shown = Order(mipmaps, self._area, min(self._zoom, 1), self.development, self._tinted, photo, self.screen)
        if self.view is View.ORIGINAL:
            shown = shown._replace(mipmaps=original)
        elif self.view is View.RESIDUAL:
            shown = shown._replace(mipmaps=self._residual.mipmaps, development=None)
        orders = {"shown": shown, "backdrop": shown._replace(area=frame, scale=min(1, BACKDROP_SIDE / max(frame[2:])))}
        if self.view is View.SPLIT:
            orders["original"] = shown._replace(mipmaps=original)
        if self._hurried and self.view in {View.RESULT, View.SPLIT}:
            orders["shown"] = shown._replace(scale=min(shown.scale, self._draft_scale))
        if self._rest.isActive() and "backdrop" in self.frames:
            del orders["backdrop"]
        stale = {name: order for name, order in orders.items() if self.frames.get(name, (None,))[0] != order}
        # One at a time: were each move of a drag to replace the last request, none would ever finish.
        if stale and not self._worker.busy(Lane.FRAME):
            self._worker.submit(Lane.FRAME, rendering.frames(stale), self._on_frames, self._update)

    def _request_original(self) -> None:
        assert self._opened is not None
        wanted = self._tiles_in_view() if self._zoom > DETAIL_ZOOM else []
        if (missing := [box for box in wanted if box not in self._original]) and not self._worker.busy(Lane.ORIGINAL):
            self._original = {box: mipmap for box, mipmap in self._original.items() if box in wanted}
            job = rendering.original_tiles(self._opened.photo, missing)
            self._worker.submit(Lane.ORIGINAL, job, lambda tile: self._original.update([tile]), self._update)

    def _request_draft(self) -> None:
        assert self._opened is not None
        layer, recipe = self.result, self.result.recipe
        shown = self.engine_ready and self.view in {View.RESULT, View.SPLIT} and layer.untouched
        if shown and layer.drafted is not recipe and not self._worker.busy(Lane.DRAFT, Lane.ORIGINAL):
            layer.drafted, denoised = recipe, self._denoised.has_proof(self._in_view(), self._factor)
            mipmaps = self._opened.overview, *self._original.values(), *(self._denoised.mipmaps if denoised else ())
            photo = self._opened.photo
            self._draft_scale = scale_within(
                self._pace.pixels if self._hurried else MOST_PIXELS, self._area, self._zoom
            )
            base = Order(mipmaps, photo.orientation.box(self._in_view(), photo.frame), self._draft_scale, None)
            if self._drag:
                job = rendering.blend(photo, recipe, self._drag, self._in_view(), self._factor, self._device)
            else:
                job = rendering.draft(photo, recipe, base, denoised, self._device)
            self._worker.submit(Lane.DRAFT, job, partial(self._on_draft, recipe, time.perf_counter()), self._update)

    def _request_solver(self) -> None:
        assert self._opened is not None
        piece = None if self._paused or self._rest.isActive() else next(self._missing_pieces(), None)
        running = self._solving if self._worker.busy(Lane.IN_VIEW, Lane.OUT_OF_VIEW) else None
        if piece and running and running.recipe is running.layer.recipe and running.lane <= piece.lane:
            return
        self._worker.cancel(Lane.IN_VIEW, Lane.OUT_OF_VIEW)
        self._solving = piece
        if piece:
            if piece.factor:
                job = rendering.proof(self._opened.photo, piece.recipe, piece.boxes[0], piece.factor, self._device)
            else:
                job = rendering.next_tiles(self._opened.photo, piece.recipe, piece.boxes, self._device)
            self._worker.submit(piece.lane, job, partial(self._on_piece, piece), self._update)

    def _missing_pieces(self) -> Iterator[Piece]:
        """The most wanted first."""
        layer, in_view, factor, close = self._layer(), self._in_view(), self._factor, self._zoom > DETAIL_ZOOM
        holes = [box for box in self._tiles_in_view() if box not in layer.tiles]
        if len(holes) > 1 and (layer.untouched or not close) and not layer.has_proof(in_view, factor):
            yield Piece(Lane.IN_VIEW, layer, layer.recipe, [in_view], factor)
        if holes and (close or len(holes) == 1):
            yield Piece(Lane.IN_VIEW, layer, layer.recipe, holes, None)
        if self._settled and not self._worker.busy(Lane.EXPORT):
            if close and self.result.recipe.shake is not STEADY and not self._denoised.has_proof(in_view, factor):
                yield Piece(Lane.OUT_OF_VIEW, self._denoised, self._denoised.recipe, [in_view], factor)  # For drafts.
            focus, result = in_view.middle if close else self._focus, self.result
            rest = sorted((box for box in self._grid if box not in result.tiles), key=lambda b: abs(b.middle - focus))
            if rest and not self._sparing:
                yield Piece(Lane.OUT_OF_VIEW, result, result.recipe, rest, None)

    def _layer(self) -> Layer:
        return {View.DENOISED: self._denoised, View.RESIDUAL: self._residual}.get(self.view, self.result)

    def _in_view(self) -> Box:
        """In the sensor's orientation."""
        assert self._opened is not None
        return self._opened.photo.sensor_box(self._area)

    def _tiles_in_view(self) -> list[Box]:
        view = self._in_view()
        seen = (box for box in self._grid if min(box.overlap(view)[2:]) > 0)
        return sorted(seen, key=lambda box: abs(box.middle - view.middle))

    @property
    def _factor(self) -> int:
        assert self._opened is not None
        return rendering.proof_factor(self._opened.photo, self._area, self._zoom)

    def _on_draft(self, recipe: Recipe, asked: float, mipmap: Mipmap) -> None:
        self.result.add_draft(recipe, mipmap)
        if self._hurried:
            self._pace.note(mipmap.levels[0][..., 0].size, time.perf_counter() - asked)

    def _on_piece(self, piece: Piece, made: tuple[Box, Mipmap]) -> None:
        box, mipmap = made
        if piece.factor:
            piece.layer.add_proof(box, piece.factor, mipmap)
        else:
            piece.layer.add_tile(box, mipmap, set(self._tiles_in_view()) <= {box, *piece.layer.tiles})

    def _on_frames(self, frames: dict[str, Frame]) -> None:
        self.frames = self.frames | frames
        self.changed.emit()

    def _on_failure(self, lane: Lane, _: str) -> None:
        """Asking again would only fail again, until the edits change."""
        self._failed = self._opened is not None and (self._failed or lane in LANES)
