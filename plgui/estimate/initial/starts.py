"""Initialization: the paths that a search starts from, and the scale at which they fit the KTN."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from plgui.estimate.initial import proposer
from plgui.estimate.initial.estimates import aligned, correct_kernel, divergence_from, likeness, propose_kernels
from plgui.estimate.initial.lamps import common_streak
from plgui.estimate.patch import Patch
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.parallel import side_by_side
from plgui.shake import trajectory
from plgui.shake.decoders import exact_kernels
from plgui.shake.tracing import traced

WIDEST = 30.0
"""The longest extent, at any one scale, that the proposer draws well."""
SLIGHT = 11.0
"""An extent, in sensor pixels."""
SHARP_ODDS = -1.0
"""With lower log odds of a shake, the proposer draws nothing, which spares a sharp photo the search."""
CONFIDENT = 2.5
"""With lower log odds of a shake, the extent of an estimate means little."""
SURVEY_SIDE, CORRECTION_SIDE = 512, 384
"""The proposer is cheap, so it looks at a larger square than the solver does."""
BRIGHT = 40
"""Above this mean count the picture can always place more key points."""
SMALLEST_SURVEY = 128
COARSEST_SCALE = 8
STREAK_ODDS, STREAK_LIKENESS = 5.0, 0.83
PROPOSER_ROUNDS, CORRECTOR_ROUNDS = 4, 4
MORE_KEY_POINTS, WORTH_MORE = 12, 0.05
"""A path gets more key points if that brings it this many nats closer to the estimate."""


@dataclass(frozen=True, eq=False)
class Survey:
    estimate: Tensor
    """The proposer's kernel, (1, SIZE, SIZE) at the patch's scale."""
    patch: Patch

    @property
    def scale(self) -> int:
        return self.patch.scale

    @cached_property
    def path(self) -> Array:
        return self.scale * traced(self.estimate[0].cpu().numpy())


def scales(photo: Photo) -> list[int]:
    """From the finest scale at which the photo is grey, to the coarsest that leaves enough of it."""
    doublings = (photo.grey_binning << level for level in range(1, 4))
    fitting = (s for s in doublings if s <= COARSEST_SCALE and min(photo.frame[2:]) >= s * SMALLEST_SURVEY)
    return [photo.grey_binning, *fitting]


def odds_of_shake(patch: Patch) -> float:
    """Log odds. They are surest from a blob, before the proposer has talked itself into a path."""
    blob = proposer.blob(patch.counts.device)
    return float(
        np.mean(side_by_side(lambda quarters: next(propose_kernels(patch.turned(quarters), blob, 1))[1], (0, 1)))
    )


def survey(scales: Sequence[int], patch_at: Callable[[int], Patch]) -> Generator[None, None, Survey | None]:
    """None if the photo looks sharp. Sums over a mosaic's cells hide a slight shake, so that takes a closer look."""
    found = yield from _coarse_to_fine(scales, patch_at)
    if scales[0] > 1 and (found is None or trajectory.extent(found.path) < SLIGHT):
        return (yield from _coarse_to_fine([1], patch_at)) or found
    return found


def _coarse_to_fine(scales: Sequence[int], patch_at: Callable[[int], Patch]) -> Generator[None, None, Survey | None]:
    """For as long as the path fits."""
    if odds_of_shake(finest := patch_at(scales[0])) < SHARP_ODDS:
        return None
    start, found, confident = proposer.blob(finest.counts.device), None, False
    for scale in reversed(scales):
        patch = patch_at(scale)
        for estimate, odds in propose_kernels(patch, start, PROPOSER_ROUNDS):  # noqa: B007
            yield None
        finer = Survey(estimate, patch)
        extent = trajectory.extent(finer.path) / scale
        if confident and extent > WIDEST:
            break
        found, start = finer, proposer.recentred(estimate, zoom=2)
        if (confident := odds > CONFIDENT) and 2 * extent > WIDEST:
            break
    return found


def from_streaks(scales: Sequence[int], patch_at: Callable[[int], Patch]) -> Generator[None, None, Survey | None]:
    """A start from the streaks of small lamps, whose thin lines can make a shaken photo look sharp.

    Letters and railings also make alike marks, so the proposer has to keep their shape and be sure of it.
    """
    best, highest = None, STREAK_ODDS
    for patch in map(patch_at, scales):
        if (streak := common_streak(patch, proposer.SIZE)) is None:
            continue
        start = torch.tensor(streak, device=patch.counts.device)[None]
        for estimate, odds in propose_kernels(patch, start, PROPOSER_ROUNDS - 1):  # noqa: B007
            yield None
            if odds < STREAK_ODDS / 2:
                break
        if odds > highest and likeness(estimate, start) > STREAK_LIKENESS:
            best, highest = Survey(aligned(estimate, start), patch), odds
    return best


def propose_path(photo: Photo, region: Box, found: Survey) -> Generator[Array | None, None, Array]:
    """The path through the corrector's estimate, in sensor pixels."""
    device, scale = found.estimate.device, found.scale
    patch = Patch.around(photo, region, scale, CORRECTION_SIDE, device)
    for estimate in correct_kernel(patch, found.estimate, CORRECTOR_ROUNDS):  # noqa: B007
        yield None
    few, more = (traced(estimate[0].cpu().numpy(), count) for count in (trajectory.KEY_POINTS, MORE_KEY_POINTS))
    needed = divergence_from(estimate, more) < divergence_from(estimate, few) - WORTH_MORE
    path = scale * (more if needed or patch.typical > BRIGHT else few)
    yield path
    return np.asarray(path)


def read_path(patch: Patch, path: Array) -> Generator[None, None, Array]:
    """What the networks make of a user's path. Steps over the key points cannot carry a path far."""
    scale = patch.scale
    start = exact_kernels(torch.tensor(path / scale, device=patch.counts.device)[None], proposer.SIZE)
    *_, (proposal, _) = propose_kernels(patch, start, PROPOSER_ROUNDS - 1)
    for estimate in correct_kernel(patch, proposal, CORRECTOR_ROUNDS):  # noqa: B007
        yield None
    reading, centred = scale * traced(estimate[0].cpu().numpy(), len(path)), trajectory.centred(path)
    # Neither its direction in time nor its place shows in the picture, so both are taken from the user's.
    reading = min((reading, reading[::-1]), key=lambda points: np.square(points - centred).sum())
    return np.asarray(reading + (path - centred))
