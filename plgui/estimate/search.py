"""The three stages in order: initialization, the search over key points, and fine-tuning of the kernel's pixels."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch

from plgui.estimate import fine_tuning
from plgui.estimate.evidence import Evidence
from plgui.estimate.level import LOG, RACE_STEPS, Level
from plgui.estimate.objective import assess
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.region import resized
from plgui.estimate.starts import PROPOSER_ROUNDS, WIDEST, initialize, scales
from plgui.estimate.verdict import reason_to_stop, shake_found
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.model import STEADY, Shake

Outcome = TypeVar("Outcome")

LATENT_STEPS, FULL_SIZE_STEPS = 4, 4
REFINE_STEPS = 18
"""In place of the race and the latent steps, for a user's path, which may be further off than a proposed one."""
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
        count = (PROPOSER_ROUNDS + 1) * len(scales(photo))
        starts = yield from _reported(initialize(photo, region, device), Stage.INITIALIZE, 0, 0.2, count)
        LOG["starts"] = starts
        if verdict := reason_to_stop(starts):
            yield Progress(Stage.INITIALIZE, 1, STEADY, verdict)
            return
        paths, scale, steps = starts.paths, starts.scale, LATENT_STEPS
    else:
        paths, scale, steps = trajectory.centred(start)[None], photo.cell, REFINE_STEPS
    path, raced = paths[0], 0.2
    yield Progress(Stage.INITIALIZE, 0.2, Shake.along(path))

    level = Level.of(photo, region, _fitting_scale(photo, path, scale), LATENT_SIDE, early, device)
    if len(paths) > 1:
        raced = 0.45
        path = yield from _reported(level.race(paths), Stage.SEARCH, 0.2, raced, RACE_STEPS * len(paths))
    LOG["raced"] = path
    path = yield from _reported(level.descend(path, steps, seed=200), Stage.SEARCH, raced, 0.55, steps)
    LOG["latent"] = path

    side = int(np.clip(6 * trajectory.extent(path), FULL_SIDE, WIDEST_FULL_SIDE))
    fits = late is exact_kernels or trajectory.extent(path) <= WIDEST
    full = Level.of(photo, region, 1, side, late if fits else exact_kernels, device)
    last_steps = (full if fits else level).descend(path, FULL_SIZE_STEPS, seed=300)
    path = yield from _reported(last_steps, Stage.SEARCH, 0.55, 0.75, FULL_SIZE_STEPS)
    LOG["exact"] = path

    def with_kernel(kernel: Array) -> Shake:
        return replace(Shake.along(path), kernel=kernel)

    tuning = fine_tuning.fine_tune(full.evidence, full.kernel(path)[0].cpu().numpy())
    kernel = yield from _reported(tuning, Stage.FINE_TUNE, 0.75, 0.92, fine_tuning.STEPS, with_kernel)
    yield Progress(Stage.FINE_TUNE, 1, with_kernel(kernel), shake_found(path))


def reblurring_loss(photo: Photo, region: Box, shake: Shake, device: torch.device) -> float:
    """The risk for each sample, with one fixed probe, square and scale, so that any two shakes can be compared."""
    evidence = Evidence.of(photo, resized(photo, region, FULL_SIDE), 1, device)
    risk = assess(evidence, torch.tensor(shake.kernel, device=device)[None], seed=0).risk
    return float(risk / evidence.trusted.sum().clamp(min=1))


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
