"""The three stages in order: initialization, the search over key points, and fine-tuning of the kernel's pixels."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch

from plgui.estimate import fine_tuning
from plgui.estimate.evidence import Evidence
from plgui.estimate.level import RACE_STEPS, Level, Trail
from plgui.estimate.objective import mean_risk
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.starts import PROPOSER_ROUNDS, WIDEST, initialize, scales, variations
from plgui.estimate.verdict import reason_to_discard, reason_to_stop, shake_found
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.model import STEADY, Shake

Outcome = TypeVar("Outcome")

LATENT_STEPS, FULL_SIZE_STEPS = 4, 4
REFINE_STEPS = 10
"""In place of the latent steps, for a user's path, which may be further off than a proposed one."""
SHORTEST_REDUCED = 7
"""A path shorter than this at its scale is lost in the line's own thickness, and is searched at full size."""
TETHER, USER_TETHER = 2.5, 0.2
"""How firmly a proposed start holds its path, and how firmly a rough drawing does."""
LATENT_SIDE, FULL_SIDE, WIDEST_FULL_SIDE = 320, 416, 768
"""Of the evidence, in its own pixels. Time grows with their squares, and the estimate's noise falls."""
DECODERS = {"auto": (ktn_kernels, exact_kernels), "ktn": (ktn_kernels,) * 2, "exact": (exact_kernels,) * 2}
"""For most of the search, and for its last steps."""


def search(
    photo: Photo, region: Box, device: torch.device, decoder: str = "auto", start: Array | None = None
) -> Iterator[Progress]:
    """Find the shake, from nothing or from a user's key points. Each step is short, and the last holds the verdict."""
    early, late = DECODERS[decoder]
    if start is None:
        count = PROPOSER_ROUNDS * len(scales(photo)) + 1
        starts = yield from _reported(initialize(photo, region, device), Stage.INITIALIZE, 0, 0.2, count)
        if verdict := reason_to_stop(starts):
            yield Progress(Stage.INITIALIZE, 1, STEADY, verdict)
            return
        paths, scale, tether, steps = list(starts.paths), starts.scale, TETHER, LATENT_STEPS
    else:
        path = trajectory.centred(start)
        scale, tether, steps = _fitting_scale(photo, path, photo.cell), USER_TETHER, REFINE_STEPS
        paths = variations(Evidence.around(photo, region, scale, LATENT_SIDE, device), path)
    yield Progress(Stage.INITIALIZE, 0.2, Shake.along(paths[0]))

    scale = _fitting_scale(photo, paths[0], scale)
    if trajectory.extent(paths[0]) < min(SHORTEST_REDUCED * scale, WIDEST):
        scale = 1
    level = Level(Evidence.around(photo, region, scale, LATENT_SIDE, device), early)
    race = level.race([Trail(path, path, tether) for path in paths])
    trail = yield from _reported(race, Stage.SEARCH, 0.2, 0.45, RACE_STEPS * len(paths))
    trail = yield from _reported(level.descend(trail, steps, seed=200), Stage.SEARCH, 0.45, 0.55, steps)

    extent = trajectory.extent(trail.path)
    side = int(np.clip(6 * extent, FULL_SIDE, WIDEST_FULL_SIDE))
    fits = late is exact_kernels or extent <= WIDEST
    full = Level(Evidence.around(photo, region, 1, side, device), late if fits else exact_kernels)
    last_steps = (full if fits else level).descend(trail, FULL_SIZE_STEPS, seed=300)
    path = (yield from _reported(last_steps, Stage.SEARCH, 0.55, 0.75, FULL_SIZE_STEPS)).path

    def with_kernel(kernel: Array) -> Shake:
        return replace(Shake.along(path), kernel=kernel)

    tuning = fine_tuning.fine_tune(full.evidence, full.kernel(path)[0].cpu().numpy())
    kernel = yield from _reported(tuning, Stage.FINE_TUNE, 0.75, 0.92, fine_tuning.STEPS, with_kernel)
    if start is None and (verdict := reason_to_discard(full.evidence, kernel, path)):
        yield Progress(Stage.FINE_TUNE, 1, STEADY, verdict)
    else:
        yield Progress(Stage.FINE_TUNE, 1, with_kernel(kernel), shake_found(path))


def reblurring_loss(photo: Photo, region: Box, shake: Shake, device: torch.device) -> float:
    """The risk for each sample, with one fixed probe, square and scale, so that any two shakes can be compared."""
    evidence = Evidence.around(photo, region, 1, FULL_SIDE, device)
    return mean_risk(evidence, shake.kernel)


def _fitting_scale(photo: Photo, path: Array, scale: int) -> int:
    """The scale, doubled until the path fits the KTN or too little would be left of the photo."""
    while trajectory.extent(path) > WIDEST * scale and min(photo.frame[2:]) >= 16 * scale:
        scale *= 2
    return scale


def _reported(
    steps: Generator[Array | None, None, Outcome],
    stage: Stage,
    begin: float,
    end: float,
    count: int,
    as_shake: Callable[[Array], Shake] = Shake.along,
) -> Generator[Progress, None, Outcome]:
    """Turn at most `count` steps, each a new path or None, into progress from `begin` to `end`."""
    done = 0
    while True:
        try:
            step = next(steps)
        except StopIteration as stop:
            return stop.value
        done += 1
        yield Progress(stage, min(begin + (end - begin) * done / count, end), None if step is None else as_shake(step))
