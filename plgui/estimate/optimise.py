"""From starting paths to one finished kernel: its key points from coarse to fine, its thickness, then its pixels."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch

from plgui.estimate import fine_tuning
from plgui.estimate.level import Level, PathCandidate
from plgui.estimate.patch import Patch
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.region import around_region
from plgui.estimate.reporting import reported
from plgui.estimate.subjects import mask_subjects
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.model import ESTIMATE_UNCERTAINTY, Shake
from plgui.shake.renderer import THICKNESS, reduced_thickness

WIDEST = 32.0
"""The longest extent, at any one scale, that the KTN draws well."""
RACE_STEPS, LATENT_STEPS, COARSE_STEPS, FULL_SIZE_STEPS = 2, 2, 5, 3
REFINE_STEPS = 7
"""In place of the race's steps, for a user's path, which may be further off than a proposed one."""
FULL_SIDE, MOST_SIDE, PART_SIDE = 416, 768, 272
"""Of the patch, in its own pixels, and of the part of it that one step looks at. A long path gets more of both."""
KEY_POINT_SPACING, MOST_KEY_POINTS = 6.0, 24
"""A long path gets a key point for about this many pixels of its length."""
LOOSE_PROXIMAL_WEIGHT = 0.05
UNCERTAINTIES = (0.03, 0.1, 0.25, 0.6), (0.95, 0.5, 0.3, 0.15)
"""Shares of the kernel's spectrum that are known, and the uncertainty that restores best at each."""
LONG = 40


def optimise(
    photo: Photo,
    region: Box,
    device: torch.device,
    decoder: str,
    candidates: Sequence[PathCandidate],
    given_thickness: float | None,
    progress: tuple[float, float],
) -> Generator[Progress, None, list[Shake]]:
    """The shake before its pixels are tuned, and after if that helps. A user's start comes with its thickness."""
    blind, marks = given_thickness is None, np.interp([0, 0.25, 0.4, 0.55, 0.7, 0.85, 1], (0, 1), progress).tolist()
    extent = trajectory.extent(candidates[0].path)
    # At a reduced scale the KTN's line is too thick, which shortens the path. So only one that must is searched there.
    scale = 1 if extent <= WIDEST else fitting_scale(photo, candidates[0].path)

    @cache
    def whole(scale: int) -> Patch:
        square = around_region(photo, region, scale * int(np.clip(5 * extent / scale, FULL_SIDE, MOST_SIDE)))
        return mask_subjects(photo, square, scale, candidates[0].path, device).without_glare()

    def look(scale: int) -> list[Patch]:
        return whole(scale).parts(int(max(PART_SIDE, 4 * extent / scale)))

    level = Level(look(scale), ktn_kernels)
    if decoder == "exact" or extent > WIDEST * scale:
        level = _exact(level.parts, THICKNESS)
    steps = RACE_STEPS if blind else REFINE_STEPS
    candidate = yield from reported(level.race(candidates, steps), Stage.SEARCH, marks[:2], steps * len(candidates))
    candidate = yield from reported(
        level.descend(candidate, LATENT_STEPS, seed=200), Stage.SEARCH, marks[1:3], LATENT_STEPS
    )

    thickness = given_thickness or THICKNESS
    if decoder != "ktn" and scale > 1:
        candidate = _lengthened(candidate) if blind else candidate
        descent = _coarse_to_fine(look, candidate, scale, thickness)
        candidate = yield from reported(descent, Stage.SEARCH, marks[2:4], COARSE_STEPS * (scale.bit_length() - 1))
    full = _exact(look(1), thickness)
    last = full if decoder != "ktn" else replace(full, decoder=ktn_kernels) if scale == 1 else level
    candidate = yield from reported(
        last.descend(candidate, FULL_SIZE_STEPS, seed=300), Stage.SEARCH, marks[3:5], FULL_SIZE_STEPS
    )
    if steps := 2 * (photo.grey_binning > 1 and scale == 1) + 2 * (full.patch.counts.shape != whole(1).counts.shape):
        # With more steps a thin line would zigzag to stand in for a thick one, so the thickness is measured first.
        # It shows too faintly for a part to tell.
        if blind:
            given_thickness = yield from reported(
                fine_tuning.measure_thickness(whole(1), candidate.path), Stage.SEARCH, marks[4:5] * 2, 1
            )
        last = _exact(full.parts, given_thickness or THICKNESS) if last is full else last
        candidate = yield from reported(last.descend(candidate, steps, seed=310), Stage.SEARCH, marks[4:6], steps)

    path = candidate.path
    tuning = fine_tuning.fine_tune(full.parts, path, given_thickness)
    line, tuned, known = yield from reported(tuning, Stage.FINE_TUNE, marks[5:], fine_tuning.STEPS + 2)
    return [replace(shake, uncertainty=_uncertainty_of(full.patch, path, known)) for shake in (line, tuned) if shake]


def fitting_scale(photo: Photo, path: Array) -> int:
    """The finest grey scale, doubled until the path fits the KTN or too little would be left of the photo."""
    scale = photo.grey_binning
    while trajectory.extent(path) > WIDEST * scale and min(photo.frame[2:]) >= 16 * scale:
        scale *= 2
    return scale


def _exact(parts: Sequence[Patch], thickness: float) -> Level:
    return Level(parts, partial(exact_kernels, thickness=reduced_thickness(thickness, parts[0].scale)))


def _uncertainty_of(patch: Patch, path: Array, known: float) -> float:
    """The less of the kernel the picture pins down, the more carefully it is deconvolved."""
    # The uncertainty is in proportion to the path's extent, and a long path's errors are not.
    uncertainty = float(np.interp(known, *UNCERTAINTIES)) * LONG / max(LONG, trajectory.extent(path))
    return round(max(uncertainty, ESTIMATE_UNCERTAINTY * patch.processed), 2)  # No kernel is exact behind a tone curve.


def _lengthened(candidate: PathCandidate) -> PathCandidate:
    length = np.linalg.norm(np.diff(trajectory.curve(candidate.path), axis=0), axis=1).sum()
    path = trajectory.resampled(
        candidate.path, int(np.clip(length / KEY_POINT_SPACING, len(candidate.path), MOST_KEY_POINTS))
    )
    return PathCandidate(path, path, LOOSE_PROXIMAL_WEIGHT)


def _coarse_to_fine(
    look: Callable[[int], Sequence[Patch]], candidate: PathCandidate, scale: int, thickness: float
) -> Generator[Array, None, PathCandidate]:
    """Steps at each reduced scale. Those see more of the photo for their time, and carry the path further."""
    while scale > 1:
        level = _exact(look(scale), thickness)
        candidate = yield from level.descend(candidate, COARSE_STEPS, seed=250)
        scale //= 2
    return candidate
