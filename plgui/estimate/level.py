"""Stage I at one scale: steps over the key points. Paths come and go in sensor pixels."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from plgui.estimate.evidence import Evidence
from plgui.estimate.objective import assess
from plgui.estimate.steps import improved_key_points
from plgui.runtime.arrays import Array
from plgui.runtime.device import sent
from plgui.shake import ktn, trajectory
from plgui.shake.decoders import Decoder, ktn_kernels
from plgui.shake.model import MAX_REACH
from plgui.shake.renderer import kernel_size

ROOM_TO_GROW = 8
TYPICAL_EXTENT = 20
"""Longer paths than this are allowed to bend in proportion."""


@dataclass(frozen=True, eq=False)
class Trail:
    """A path, and the start that it is tied to. Where the picture says little, the steps would otherwise wander."""

    path: Array
    start: Array
    tether: float
    """The price of each squared pixel by which a key point has left its start."""
    pinned: frozenset[int] = frozenset()
    handicap: float = 0.0
    """Added to its risk in a race, for each sample."""


@dataclass(frozen=True)
class Level:
    """Each step looks at the next part of the evidence. A step goes only part of the way, so the path averages them."""

    parts: Sequence[Evidence]
    decoder: Decoder

    @property
    def evidence(self) -> Evidence:
        return self.parts[0]

    def race(self, trails: Sequence[Trail], steps: int) -> Generator[Array | None, None, Trail]:
        """Take a few steps from each start, and return the best. Only the first start's steps are shown."""
        finishers, risks = [], []
        for index, trail in enumerate(trails):
            for step in range(steps):
                path, risk = self._step(trail, 100 + step, steps - 1 - step)
                trail = replace(trail, path=path)
                yield None if index else path
            finishers.append(trail)
            risks.append(risk + trail.handicap * float(self.evidence.trusted.sum()))
        return finishers[np.argmin(risks)]

    def descend(self, trail: Trail, steps: int, seed: int) -> Generator[Array, None, Trail]:
        """Each step has a fresh probe, and so some noise of its own. The last ones are shorter, to average it away."""
        for step in range(steps):
            improved, _ = self._step(trail, seed + step, steps - 1 - step)
            trail = replace(trail, path=trail.path + (improved - trail.path) * min(1, (steps - step + 1) / 4))
            yield trail.path
        return trail

    def kernel(self, path: Array) -> Tensor:
        """(1, size, size) at this scale."""
        return self.decoder(self._points(path)[None], kernel_size(path / self.evidence.scale) + ROOM_TO_GROW)

    def _points(self, path: Array) -> Tensor:
        return sent(np.asarray(path / self.evidence.scale, np.float32), self.evidence.counts.device)

    def _step(self, trail: Trail, seed: int, steps_left: int) -> tuple[Array, float]:
        """A better path, and the risk of the given one. The last step looks at the best part."""
        path, scale = trail.path, self.evidence.scale
        assessment = assess(self.parts[steps_left % len(self.parts)], self.kernel(path), seed)
        length = max(1, trajectory.extent(path) / scale / TYPICAL_EXTENT)
        points = improved_key_points(
            self._points(path), assessment, self.decoder, self._points(trail.start), trail.tether, length, trail.pinned
        )
        improved = path + scale * (points - self._points(path)).cpu().numpy()
        farthest = min(MAX_REACH, scale * ktn.REACH) if self.decoder is ktn_kernels else MAX_REACH
        return improved if trajectory.reach(improved) <= farthest else path, float(assessment.risk)
