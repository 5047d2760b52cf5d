"""Stage I at one scale: steps over the key points. Paths come and go in sensor pixels."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from plgui.estimate.objective import quadratic_model
from plgui.estimate.patch import Patch
from plgui.estimate.steps import step_key_points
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
class PathCandidate:
    """A path, and the start that it is tied to. Where the picture says little, the steps would otherwise wander."""

    path: Array
    start: Array
    proximal_weight: float
    """The price of each squared pixel by which a key point has left its start."""
    pinned: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Level:
    """Each step looks at the next part of the patch. A step goes only part of the way, so the path averages them."""

    parts: Sequence[Patch]
    decoder: Decoder

    @property
    def patch(self) -> Patch:
        return self.parts[0]

    def race(self, candidates: Sequence[PathCandidate], steps: int) -> Generator[Array | None, None, PathCandidate]:
        """Take a few steps from each start, and return the best. Only the first start's steps are shown."""
        finishers, sures = [], []
        for index, candidate in enumerate(candidates):
            for step in range(steps):
                path, sure = self._step(candidate, 100 + step, steps - 1 - step)
                candidate = replace(candidate, path=path)
                yield None if index else path
            finishers.append(candidate)
            sures.append(sure)
        return finishers[np.argmin(sures)]

    def descend(self, candidate: PathCandidate, steps: int, seed: int) -> Generator[Array, None, PathCandidate]:
        """Each step has a fresh probe, and so some noise of its own. The last ones are shorter, to average it away."""
        for step in range(steps):
            improved, _ = self._step(candidate, seed + step, steps - 1 - step)
            candidate = replace(
                candidate, path=candidate.path + (improved - candidate.path) * min(1, (steps - step + 1) / 4)
            )
            yield candidate.path
        return candidate

    def kernel(self, path: Array) -> Tensor:
        """(1, size, size) at this scale."""
        return self.decoder(self._points(path)[None], kernel_size(path / self.patch.scale) + ROOM_TO_GROW)

    def _points(self, path: Array) -> Tensor:
        return sent(np.asarray(path / self.patch.scale, np.float32), self.patch.counts.device)

    def _step(self, candidate: PathCandidate, seed: int, steps_left: int) -> tuple[Array, float]:
        """A better path, and SURE of the given one. The last step looks at the best part."""
        path, scale = candidate.path, self.patch.scale
        quadratic = quadratic_model(self.parts[steps_left % len(self.parts)], self.kernel(path), seed)
        length = max(1, trajectory.extent(path) / scale / TYPICAL_EXTENT)
        points = step_key_points(
            self._points(path),
            quadratic,
            self.decoder,
            self._points(candidate.start),
            candidate.proximal_weight,
            length,
            candidate.pinned,
        )
        improved = path + scale * (points - self._points(path)).cpu().numpy()
        farthest = min(MAX_REACH, scale * ktn.REACH) if self.decoder is ktn_kernels else MAX_REACH
        return improved if trajectory.reach(improved) <= farthest else path, float(quadratic.sure)
