"""Several versions of one view side by side: the current picture, snapshots, and the search's other paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, QTimer, Signal

from plgui.gui.state import rendering
from plgui.gui.state.mipmap import Mipmap
from plgui.gui.state.rendering import Frame, Order, Recipe
from plgui.gui.state.session import Session
from plgui.gui.state.worker import Lane
from plgui.photo.adjustments import Adjustments
from plgui.photo.orientation import Box
from plgui.shake.model import STEADY, Shake

FEWEST, MOST, MOST_SNAPSHOTS = 2, 4, 8
SETTLING = 80
"""Milliseconds without a move of the view, after which it is restored."""


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    shake: Shake
    adjustments: Adjustments


class Comparison(QObject):
    changed = Signal()
    """Whether there is one, or who is in it."""
    rendered = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._taken, self._view = session, 0, (Box(0, 0, 1, 1), 1.0)
        self.snapshots, self.offered, self.chosen = list[Contender](), list[Contender](), list[Contender]()
        self.frames, self._proofs = dict[Contender, Frame](), dict[Contender, tuple[Box, int, Mipmap]]()
        self._settling = QTimer(self, singleShot=True, interval=SETTLING)
        self._settling.timeout.connect(self._render)
        session.photo_opened.connect(self._forget)
        session.edits_changed.connect(self._follow)

    @property
    def busy(self) -> bool:
        return self._settling.isActive() or self._session.worker.busy(Lane.COMPARISON)

    def take_snapshot(self) -> str:
        self._taken += 1
        taken = Contender(f"Snapshot {self._taken}", self._session.shake, self._session.edits.adjustments)
        self.snapshots = [taken, *self.snapshots][:MOST_SNAPSHOTS]
        return taken.name

    def begin(self) -> None:
        session = self._session
        session.finish_gestures()
        session.stop_searching()
        shake, adjustments = session.shake, session.edits.adjustments
        snapshots = [each for each in self.snapshots if (each.shake, each.adjustments) != (shake, adjustments)]
        others = [Contender(f"Other path {n}", each, adjustments) for n, each in enumerate(session.scores.others, 1)]
        plain = [Contender("Only denoised", STEADY, adjustments)]
        self.offered = [Contender("Current", shake, adjustments), *snapshots, *others, *plain]
        self._choose(self.offered[: min(MOST, 1 + (len(snapshots) or len(others) or 1))])

    def end(self) -> None:
        self.offered = []
        self._choose([])

    def toggle(self, contender: Contender) -> None:
        """A fifth takes the place of the last, and the last two stay."""
        wanted = {*self.chosen} - {contender} if contender in self.chosen else {*self.chosen[: MOST - 1], contender}
        self._choose([each for each in self.offered if each in wanted] if len(wanted) >= FEWEST else self.chosen)

    def pick(self, contender: Contender) -> None:
        self.end()
        self._session.use_shake(contender.shake, f"Pick {contender.name.lower()}", contender.adjustments)

    def look_at(self, area: Box, zoom: float) -> None:
        self._view = area, zoom
        if self.chosen:
            self._settling.start()

    def _choose(self, chosen: list[Contender]) -> None:
        self._session.worker.cancel(Lane.COMPARISON)
        self.chosen = chosen
        self.frames = {each: frame for each, frame in self.frames.items() if each in chosen}
        self._proofs = {each: proof for each, proof in self._proofs.items() if each in chosen}
        self.look_at(*self._view)
        self.changed.emit()

    def _forget(self) -> None:
        self.snapshots, self._taken = [], 0
        self.end()

    def _follow(self) -> None:
        now = self._session.shake, self._session.edits.adjustments
        if self.offered and now != (self.offered[0].shake, self.offered[0].adjustments):
            self.end()

    def _render(self) -> None:
        (area, zoom), preview = self._view, self._session.preview
        if self.chosen and area.width * area.height:
            order = Order((), area, min(zoom, 1), preview.development, False, preview.development.photo, preview.screen)
            job = _versions(self.chosen, dict(self._proofs), order, self._session.device)
            self._session.worker.submit(Lane.COMPARISON, job, self._on_version)

    def _on_version(self, made: tuple[Contender, tuple[Box, int, Mipmap], Frame]) -> None:
        contender, self._proofs[contender], self.frames[contender] = made
        self.rendered.emit()


def _versions(
    contenders: Sequence[Contender], proofs: dict[Contender, tuple[Box, int, Mipmap]], order: Order, device: str
) -> Iterator[tuple[Contender, tuple[Box, int, Mipmap], Frame]]:
    assert order.development is not None
    photo = order.development.photo
    box, factor = photo.sensor_box(order.area), rendering.proof_factor(photo, order.area, order.scale)
    for each in contenders:
        if each not in proofs or proofs[each][0].overlap(box) != box or proofs[each][1] > factor:
            ((_, mipmap),) = rendering.proof(
                photo, Recipe(each.shake, each.adjustments.for_solver), box, factor, device
            )
            proofs[each] = box, factor, mipmap
        own = order._replace(
            mipmaps=proofs[each][2:], development=replace(order.development, adjustments=each.adjustments)
        )
        yield each, proofs[each], next(rendering.frames({"": own}))[""]
