"""The three stages in order: initialization, the search over key points, and fine-tuning of the kernel's pixels."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch

from plgui.estimate import fine_tuning, starts
from plgui.estimate.evidence import Evidence
from plgui.estimate.level import Level, Trail
from plgui.estimate.loss import Loss
from plgui.estimate.objective import loss_of
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.verdict import (
    BLANK,
    LEAST_DETAIL,
    NO_SHAKE,
    SHAKEN_ODDS,
    SHARP_ODDS,
    UNCLEAR,
    detail,
    doubt_of,
    reason_to_discard,
    shake_found,
)
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.model import STEADY, Shake

Outcome = TypeVar("Outcome")

WIDEST = 32.0
"""The longest extent, at any one scale, that the KTN draws well."""
RACE_STEPS, LATENT_STEPS, FULL_SIZE_STEPS = 2, 2, 3
REFINE_STEPS = 7
"""In place of the race's steps, for a user's path, which may be further off than a proposed one."""
HALF_TURN_HANDICAP = 0.0004
"""It wins the race only if its risk for each sample is lower by this much. Smaller gaps are the probe's noise."""
TETHER, USER_TETHER = 2.5, 0.2
"""How firmly a proposed start holds its path, and how firmly a rough drawing does."""
LATENT_SIDE, FULL_SIDE, WIDEST_FULL_SIDE = 320, 416, 768
"""Of the evidence, in its own pixels. Time grows with their squares, and the estimate's noise falls."""
DECODERS = {"auto": (ktn_kernels, exact_kernels), "ktn": (ktn_kernels,) * 2, "exact": (exact_kernels,) * 2}
"""For most of the search, and for its last steps."""


def search(
    photo: Photo,
    region: Box,
    device: torch.device,
    decoder: str = "auto",
    start: Array | None = None,
    pinned: frozenset[int] = frozenset(),
) -> Iterator[Progress]:
    """Find the shake, from nothing or from a user's key points. Each step is short, and the last holds the verdict."""
    if start is None:
        odds = starts.odds_of_shake(Evidence.around(photo, region, photo.cell, starts.SURVEY_SIDE, device))
        if odds < SHARP_ODDS:
            yield Progress(Stage.INITIALIZE, 1, STEADY, NO_SHAKE)
            return
        rounds = starts.PROPOSER_ROUNDS * len(starts.scales(photo))
        found = yield from _reported(starts.survey(photo, region, device), Stage.INITIALIZE, 0, 0.12, rounds)
        if detail(found.evidence) < LEAST_DETAIL:
            yield Progress(Stage.INITIALIZE, 1, STEADY, BLANK)
            return
        if found.scale > photo.cell:
            odds = min(odds, starts.odds_of_shake(found.evidence))
        if odds < SHAKEN_ODDS:
            yield Progress(Stage.INITIALIZE, 1, STEADY, UNCLEAR, (Shake.along(found.path), Shake.along(-found.path)))
            return
        yield Progress(Stage.INITIALIZE, 0.12, Shake.along(found.path))
        proposing = starts.proposed_path(photo, region, found)
        path = yield from _reported(proposing, Stage.INITIALIZE, 0.12, 0.35, starts.CORRECTOR_ROUNDS + 1)
        tether, tried = _tether(found.scale), [path, found.path]
        trails = [Trail(path, path, tether), Trail(-path, -path, tether, handicap=HALF_TURN_HANDICAP)]
    else:
        yield Progress(Stage.INITIALIZE, 0, Shake.along(start))
        trails, tried, scale = [Trail(start, start, USER_TETHER, pinned)], [], _fitting_scale(photo, start)
        if not pinned:
            reading = starts.reading_of(Evidence.around(photo, region, scale, starts.CORRECTION_SIDE, device), start)
            path = yield from _reported(reading, Stage.INITIALIZE, 0, 0.35, starts.CORRECTOR_ROUNDS)
            trails.append(Trail(path, path, _tether(scale)))
    for progress in _improve(photo, region, device, decoder, trails, blind=start is None):
        others = (*progress.runners_up, *map(Shake.along, tried)) if progress.verdict else ()
        yield replace(progress, runners_up=others)


def _improve(
    photo: Photo, region: Box, device: torch.device, decoder: str, trails: Sequence[Trail], blind: bool
) -> Iterator[Progress]:
    """The search over key points, then fine-tuning."""
    steps = RACE_STEPS if blind else REFINE_STEPS
    early, late = DECODERS[decoder]
    # At a reduced scale the KTN's line is too thick, which shortens the path. So only one that must is searched there.
    scale = 1 if trajectory.extent(trails[0].path) <= WIDEST else _fitting_scale(photo, trails[0].path)
    level = Level(Evidence.around(photo, region, scale, LATENT_SIDE, device), early)
    trail, *others = yield from _reported(level.race(trails, steps), Stage.SEARCH, 0.35, 0.5, steps * len(trails))
    trail = yield from _reported(level.descend(trail, LATENT_STEPS, seed=200), Stage.SEARCH, 0.5, 0.6, LATENT_STEPS)

    extent = trajectory.extent(trail.path)
    side = int(np.clip(6 * extent, FULL_SIDE, WIDEST_FULL_SIDE))
    fits = late is exact_kernels or extent <= WIDEST
    full = Level(Evidence.around(photo, region, 1, side, device), late if fits else exact_kernels)
    steps = FULL_SIZE_STEPS if photo.cell == scale == 1 else FULL_SIZE_STEPS + 2
    last_steps = (full if fits else level).descend(trail, steps, seed=300)
    path = (yield from _reported(last_steps, Stage.SEARCH, 0.6, 0.78, steps)).path

    def with_kernel(kernel: Array) -> Shake:
        return replace(Shake.along(path), kernel=kernel)

    tuning = fine_tuning.fine_tune(full.evidence, full.kernel(path)[0].cpu().numpy())
    kernel, known = yield from _reported(tuning, Stage.FINE_TUNE, 0.78, 0.92, fine_tuning.STEPS, with_kernel)
    shake = Shake(kernel, path, doubt_of(full.evidence, path, known))
    runners_up = tuple(Shake.along(other.path) for other in others)
    if blind and (verdict := reason_to_discard(full.evidence, kernel, path)):
        yield Progress(Stage.FINE_TUNE, 1, STEADY, verdict, (shake, *runners_up))
    else:
        yield Progress(Stage.FINE_TUNE, 1, shake, shake_found(path), runners_up)


def reblurring_losses(photo: Photo, region: Box, shakes: Sequence[Shake], device: torch.device) -> Iterator[Loss]:
    """The risk for each sample, with one fixed probe, square and scale, so that any two shakes can be compared."""
    evidence = Evidence.around(photo, region, 1, FULL_SIDE, device)
    return (loss_of(evidence, shake.kernel) for shake in shakes)


def _tether(scale: int) -> float:
    """A path that was proposed at a reduced scale is less exact."""
    return TETHER if scale == 1 else TETHER / 4


def _fitting_scale(photo: Photo, path: Array) -> int:
    """The finest grey scale, doubled until the path fits the KTN or too little would be left of the photo."""
    scale = photo.cell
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
