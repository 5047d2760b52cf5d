"""The three stages: initialization, the search over key points, and fine-tuning of the kernel's pixels."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from plgui.estimate.evidence import Evidence
from plgui.estimate.fine_tuning import fine_tuned
from plgui.estimate.objective import assess
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.region import resized
from plgui.estimate.starts import WIDEST, initialize, scales
from plgui.estimate.steps import improved_key_points
from plgui.estimate.verdict import early_verdict, shake_found
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import ktn, trajectory
from plgui.shake.decoders import Decoder, exact_kernels, ktn_kernels
from plgui.shake.model import ESTIMATE_DOUBT, MAX_REACH, STEADY, Shake
from plgui.shake.renderer import kernel_size

Outcome = TypeVar("Outcome")

RACE_STEPS, LATENT_STEPS, EXACT_STEPS = 2, 6, 5
REFINE_STEPS = 18
"""In place of the race and the latent steps, for a user's path, which may be further off than a proposed one."""
LATENT_SIDE, FULL_SIDE = 320, 416
"""Of the evidence, in its own pixels. Time grows with their squares, and the estimate's noise falls."""
BRIGHTEST = 100.0
FAVOUR = 0.05
"""Another start must beat the first by this share of its risk, since the risk leans towards short kernels."""
ROOM_TO_GROW = 8
LOG = {}


def search(
    photo: Photo, region: Box, device: torch.device, decoder: str = "auto", start: Array | None = None
) -> Iterator[Progress]:
    """Find the shake, from nothing or from a user's key points. Each step is short, and the last holds the verdict."""
    early, late = (ktn_kernels if decoder in names else exact_kernels for names in (("auto", "ktn"), ("ktn",)))
    if start is None:
        starts = yield from _reported(
            initialize(photo, region, device), Stage.INITIALIZE, 0, 0.2, 8 * len(scales(photo))
        )
        LOG["starts"] = starts
        if verdict := early_verdict(starts):
            yield Progress(Stage.INITIALIZE, 1, STEADY, verdict)
            return
        yield Progress(Stage.INITIALIZE, 0.2, Shake.along(starts.paths[0]))
        level = _Level.of(photo, region, _fitting_scale(photo, starts.paths[0], starts.scale), LATENT_SIDE, device)
        path = yield from _reported(level.race(starts.paths, early), Stage.SEARCH, 0.2, 0.45, 4 * (RACE_STEPS + 1))
        steps = LATENT_STEPS
    else:
        path, steps = trajectory.centred(start), REFINE_STEPS
        yield Progress(Stage.INITIALIZE, 0.02, Shake.along(path))
        level = _Level.of(photo, region, _fitting_scale(photo, path, photo.cell), LATENT_SIDE, device)
    LOG["raced"] = path
    path = yield from _reported(level.descend(path, early, steps), Stage.SEARCH, 0.45 * (start is None), 0.65, steps)
    LOG["latent"] = path

    full = _Level.of(photo, region, 1, _full_side(trajectory.extent(path)), device)
    if late is exact_kernels or trajectory.extent(path) <= WIDEST:
        level = full
    path = yield from _reported(level.descend(path, late, EXACT_STEPS), Stage.SEARCH, 0.65, 0.85, EXACT_STEPS)
    LOG["exact"] = path
    kernel = (
        Shake.along(path).kernel
        if level is not full
        else full.kernels(torch.tensor(path, device=device)[None], late)[0].cpu().numpy()
    )
    shake = Shake(kernel, path, ESTIMATE_DOUBT)
    for fraction, tuned in fine_tuned(full.evidence, kernel, path):
        shake = Shake(tuned, path, ESTIMATE_DOUBT)
        yield Progress(Stage.FINE_TUNE, 0.85 + 0.15 * fraction, shake)
    yield Progress(Stage.FINE_TUNE, 1, shake, shake_found(path))


def reblurring_loss(photo: Photo, region: Box, shake: Shake, device: torch.device) -> float:
    """The risk for each sample, with one fixed probe, square and scale, so that any two shakes can be compared."""
    evidence = Evidence.of(photo, resized(photo, region, FULL_SIDE), 1, device)
    risk = assess(evidence, torch.tensor(shake.kernel, device=device)[None], seed=0, brightest=BRIGHTEST).risk
    return float(risk / evidence.trusted.sum().clamp(min=1))


@dataclass(frozen=True)
class _Level:
    """The search at one scale. Its methods take and give paths in sensor pixels."""

    evidence: Evidence

    @classmethod
    def of(cls, photo: Photo, region: Box, scale: int, side: int, device: torch.device) -> "_Level":
        return cls(Evidence.of(photo, resized(photo, region, side * scale), scale, device))

    def race(self, paths: Array, decoder: Decoder) -> Generator[Array | None, None, Array]:
        """Take a few steps from each start, and keep the best."""
        finishers, risks = [], []
        for path in paths:
            for step in range(RACE_STEPS + 1):
                path, risk = self._step(path, decoder, seed=100 + step)
                yield None
            finishers.append(path)
            risks.append(risk)
        LOG["race"] = finishers, list(risks)
        risks[0] -= FAVOUR * abs(risks[0])
        return finishers[int(np.argmin(risks))]

    def descend(self, path: Array, decoder: Decoder, steps: int) -> Generator[Array | None, None, Array]:
        """Each step has a fresh probe and so some noise of its own, which the last ones average away."""
        for step in range(steps):
            improved, _ = self._step(path, decoder, seed=self.evidence.scale * 1000 + steps * 20 + step)
            path = path + (improved - path) * min(1, (steps - step + 1) / 4)
            yield path
        return path

    def kernels(self, points: Tensor, decoder: Decoder) -> Tensor:
        return decoder(points, kernel_size(points[0].cpu().numpy()) + ROOM_TO_GROW)

    def _step(self, path: Array, decoder: Decoder, seed: int) -> tuple[Array, float]:
        """A better path, and the risk of the given one."""
        scale = self.evidence.scale
        points = torch.tensor(path / scale, dtype=torch.float32, device=self.evidence.counts.device)[None]
        assessment = assess(self.evidence, self.kernels(points, decoder), seed, BRIGHTEST)
        length = max(1, trajectory.extent(path) / scale / 20)
        improved = trajectory.centred(scale * improved_key_points(points, assessment, decoder, length)[0].cpu().numpy())
        farthest = min(MAX_REACH, scale * ktn.REACH if decoder is ktn_kernels else MAX_REACH)
        return improved if trajectory.reach(improved) <= farthest else path, float(assessment.risk)


def _fitting_scale(photo: Photo, path: Array, scale: int) -> int:
    """The scale, doubled until the path fits the KTN or nothing would be left of the photo."""
    while trajectory.extent(path) > WIDEST * scale and min(photo.frame[2:]) >= 16 * scale:
        scale *= 2
    return scale


def _full_side(extent: float) -> int:
    return int(np.clip(6 * extent, FULL_SIDE, 768))


def _reported(
    steps: Generator[Array | None, None, Outcome], stage: Stage, begin: float, end: float, count: int
) -> Generator[Progress, None, Outcome]:
    """Turn about `count` steps, each a new path or None, into progress from `begin` to `end`."""
    done = 0
    while True:
        try:
            path = next(steps)
        except StopIteration as stop:
            outcome: Outcome = stop.value
            return outcome
        done += 1
        yield Progress(stage, begin + (end - begin) * min(done / count, 1), None if path is None else Shake.along(path))
