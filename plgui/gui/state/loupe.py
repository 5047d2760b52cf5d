"""A lamp laid behind the path, and tracing its streak. With roll, the path is shown and edited as it is there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from plgui.estimate.progress import TIE, Candidate
from plgui.gui.state import tasks
from plgui.gui.state.session import Session
from plgui.gui.state.worker import Lane
from plgui.job import Job
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.editing import with_path_at
from plgui.shake.model import Shake
from plgui.shake.streaks import GRIP, Streak, streaks_near
from plgui.shake.tracing import traced_at_any_size

STREAK_REACH, LEAST_RADIUS, MARGIN = 200, 16, 6
ZIGZAG_POINTS = 20
TRACE, DRAW = "Trace a streak", "Draw the path"


@dataclass(frozen=True, eq=False)
class Spot:
    pixel: tuple[int, int]
    """Of the sensor."""
    light: Array
    """The upright picture around it, stretched to run from 0 to 1."""
    origin: Array
    """Where that pixel lies among the upright key points."""


class Loupe(QObject):
    changed = Signal()
    remarked = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.spot: Spot | None = None
        session.photo_opened.connect(self.put_away)
        session.undone.connect(lambda label: self.put_away() if label in {TRACE, DRAW} else None)

    @property
    def key_points(self) -> Array:
        """Upright."""
        path = self._session.shake.at(self._offset()).key_points
        return self._session.key_points if path is None else self._session.turn.offsets(path)

    @property
    def kernel(self) -> Array:
        return self._session.turn.image(self._session.shake.at(self._offset()).kernel)

    def edit_path(self, key_points: Array, pinned: frozenset[int], label: str, finished: bool = True) -> None:
        self._session.edit_path(key_points, pinned, label, finished, self._offset())

    def put_away(self) -> None:
        self.spot = None
        self.changed.emit()

    def look_at(self, x: int, y: int, slack: float, tracing: bool, then: Callable[[], object]) -> None:
        """The click at (x, y) of the upright picture may have missed a streak by `slack` of its pixels.

        `then` is called unless there is nothing to trace there.
        """

        def found(streaks: list[Streak]) -> None:
            self._place(streaks[0].centre if streaks else pixel, len(streaks[0].light) // 2 if streaks else 0)
            if tracing and not streaks:
                self.remarked.emit("No streak stands out there. Click another, or draw over it")
                return
            then()
            if tracing:
                job = _best_tracing(photo, streaks, session.shake, session.device)
                session.worker.submit(Lane.TRACE, job, self._take)

        session, photo, pixel = self._session, self._photo(), self._photo().sensor_pixel(x, y)
        if tracing:
            session.stop_searching()
        session.worker.submit(Lane.PICK, tasks.once(lambda: _streaks_at(photo, pixel, slack)), found)

    def draw(self, path: Array) -> None:
        """Take key points that were drawn on the upright picture."""
        middle = trajectory.curve(path).mean(0).round()
        self._place(self._photo().sensor_pixel(*middle.tolist()), int(trajectory.reach(path)), np.zeros(2))
        self.edit_path(path - middle, frozenset(), DRAW)

    def _photo(self) -> Photo:
        assert self._session.opened is not None
        return self._session.opened.photo

    def _offset(self) -> complex:
        return 0 if self.spot is None else complex(*self.spot.pixel) - self._photo().frame.middle

    def _place(self, pixel: tuple[int, int], reach: int, origin: Array | None = None) -> None:
        photo = self._photo()
        radius = max(LEAST_RADIUS, reach + MARGIN, int(trajectory.reach(self._session.key_points)) + MARGIN)
        square = Box(*pixel, 1, 1).grown(radius)
        window = square.overlap(photo.frame)
        light, inner = np.zeros((square.height, square.width), np.float32), window.within(square)
        light[inner.rows, inner.columns] = seen = _light(photo, window)
        # A brighter lamp nearby must not dim the one that was clicked.
        core = slice(radius - (reach or radius // 2), radius + (reach or radius // 2) + 1)
        low, high = np.quantile(seen, 0.35), np.quantile(light[core, core], 0.998)
        light = photo.orientation.image(((light - low) / max(high - low, 1e-12)).clip(0, 1))
        if origin is None:
            path = self._session.shake.at(complex(*pixel) - photo.frame.middle).key_points
            origin = np.zeros(2) if path is None else photo.orientation.offsets(trajectory.curve(path).mean(0))
        self.spot = Spot(pixel, light, origin)
        self.changed.emit()

    def _take(self, tracing: tuple[Candidate, Streak] | None) -> None:
        if tracing:
            best, streak = tracing
            self._session.scores.note(best, None)
            self._session.scores.nominate(best, chosen=False)
            self._session.use_shake(best.shake, TRACE)
            self._place(streak.centre, len(streak.light) // 2)


def _light(photo: Photo, box: Box) -> Array:
    return (photo.interpolated(box) * photo.white_balance[: photo.colours]).clip(max=photo.clip).mean(axis=2)


def _streaks_at(photo: Photo, pixel: tuple[int, int], slack: float) -> list[Streak]:
    window = Box(*pixel, 1, 1).grown(STREAK_REACH).overlap(photo.frame)
    streaks = streaks_near(_light(photo, window), (pixel[0] - window.left, pixel[1] - window.top), max(GRIP, slack))
    return [Streak(light, (x + window.left, y + window.top)) for light, (x, y) in streaks]


def _best_tracing(
    photo: Photo, streaks: Sequence[Streak], current: Shake, device: str
) -> Iterator[tuple[Candidate, Streak] | None]:
    """Pauses, and then the best-rated path with the reading of the streak that it follows."""
    readings = dict[Shake, Streak]()
    for streak, count in [*((each, trajectory.KEY_POINTS) for each in streaks), (streaks[0], ZIGZAG_POINTS)]:
        path, offset = traced_at_any_size(streak.light, count), complex(*streak.centre) - photo.frame.middle
        if current.angles is not None and not readings:  # A streak does not show which end came first.
            readings |= {with_path_at(current, points, offset): streak for points in (path, path[::-1].copy())}
        readings[Shake.along(path)] = streak
        yield None
    rated, job = [], Job.with_shake(photo, current, device)
    for candidate in job.rate([shake for shake in readings if shake.fits(photo.frame[2:])]):
        rated += [candidate] if candidate else []
        yield None
    if rated:  # In a tie the first wins, which has the most of the streak and the fewest key points.
        best = next(each for each in rated if each.gain >= max(other.gain for other in rated) - TIE / 2)
        yield best, readings[best.shake]
