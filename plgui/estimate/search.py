"""The search from start to verdict: initialization, the key points and pixels of one kernel, then the roll."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import torch

from plgui.estimate import roll, starts
from plgui.estimate.evidence import Evidence
from plgui.estimate.improvement import FULL_SIDE, fitting_scale, improved
from plgui.estimate.level import Trail
from plgui.estimate.loss import Loss
from plgui.estimate.objective import loss_of
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.region import choose_roll_regions, resized
from plgui.estimate.reporting import reported
from plgui.estimate.verdict import (
    BLANK,
    LEAST_DETAIL,
    NO_SHAKE,
    SHAKEN_ODDS,
    SHARP_ODDS,
    SHORTEST_SHAKE,
    STRIPED,
    UNCLEAR,
    detail,
    runs_one_way,
    shake_found,
)
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.shake import trajectory
from plgui.shake.model import STEADY, Shake

HALF_TURN_HANDICAP = 0.0004
"""It wins the race only if its risk for each sample is lower by this much. Smaller gaps are the probe's noise."""
TETHER, USER_TETHER = 2.5, 0.2
"""How firmly a proposed start holds its path, and how firmly a rough drawing does."""
BEFORE_ROLL = 0.85


def search(
    photo: Photo,
    region: Box,
    device: torch.device,
    decoder: str = "auto",
    start: Shake | None = None,
    pinned: frozenset[int] = frozenset(),
    roll_regions: Sequence[Box] | None = None,
) -> Iterator[Progress]:
    """Find the shake, from nothing or from a user's key points. Each step is short, and the last holds the verdict."""
    if start is not None and start.angles is None:
        yield (yield from _seeded(photo, region, device, decoder, start, pinned))
        return
    boxes = choose_roll_regions(photo) if roll_regions is None else roll_regions
    if start is None:
        last = yield from _blind(photo, region, device, decoder)
        yield (yield from _with_roll(photo, boxes, device, last)) if len(boxes) >= roll.FEWEST_REGIONS else last
    else:
        regions = roll.Regions.of(photo, boxes or [region], _roll_scale(photo, start), device)
        shake = yield from reported(roll.refined(regions, start, pinned), Stage.ROLL, (0, 1), regions.work)
        shake = shake if shake.fits(photo.frame[2:]) else start
        yield Progress(Stage.ROLL, 1, shake, shake_found(shake))


def reblurring_losses(photo: Photo, region: Box, shakes: Sequence[Shake], device: torch.device) -> Iterator[Loss]:
    """The risk for each sample, with one fixed probe, square and scale, so that any two shakes can be compared."""
    square = resized(photo, region, FULL_SIDE)
    evidence = Evidence.of(photo, square, 1, device)
    return (loss_of(evidence, shake.at(square.middle - photo.frame.middle).kernel) for shake in shakes)


def _blind(photo: Photo, region: Box, device: torch.device, decoder: str) -> Generator[Progress, None, Progress]:
    found = yield from _surveyed(photo, region, device)
    if not isinstance(found, Progress):
        return (yield from _from_survey(photo, region, device, decoder, found))
    streaks = yield from reported(starts.from_streaks(photo, region, device), Stage.INITIALIZE, (0.1, 0.1), 1)
    if streaks is None:
        return found
    last = yield from _from_survey(photo, region, device, decoder, streaks)
    assert last.shake is not None
    if photo.noise.processed:  # Behind a tone curve the risk prefers a dot even to the right path.
        return last
    # A repeated ornament can pass for streaks, but then the rest of the picture is better explained by no shake.
    steady, shaken = reblurring_losses(photo, region, (STEADY, last.shake), device)
    return replace(found, stage=last.stage) if steady.beats(shaken) else last


def _from_survey(
    photo: Photo, region: Box, device: torch.device, decoder: str, found: starts.Survey
) -> Generator[Progress, None, Progress]:
    yield Progress(Stage.INITIALIZE, 0.1, Shake.along(found.path))
    proposing = starts.proposed_path(photo, region, found)
    path = yield from reported(proposing, Stage.INITIALIZE, (0.1, 0.3), starts.CORRECTOR_ROUNDS + 1)
    tether = _tether(found.scale)
    trails = [Trail(path, path, tether), Trail(-path, -path, tether, handicap=HALF_TURN_HANDICAP)]
    shake, *others = yield from improved(photo, region, device, decoder, trails, None, (0.3, BEFORE_ROLL))
    runners_up = *others, Shake.along(path), Shake.along(found.path)
    assert shake.key_points is not None
    if trajectory.extent(shake.key_points) < SHORTEST_SHAKE:
        return Progress(Stage.FINE_TUNE, 1, STEADY, NO_SHAKE, (shake, *runners_up))
    return Progress(Stage.FINE_TUNE, 1, shake, shake_found(shake), runners_up)


def _surveyed(photo: Photo, region: Box, device: torch.device) -> Generator[Progress, None, starts.Survey | Progress]:
    """What the proposer draws, or else the verdict that there is nothing to search for."""
    finest = Evidence.around(photo, region, photo.grey_scale, starts.SURVEY_SIDE, device)
    odds = starts.odds_of_shake(finest)
    if odds < SHARP_ODDS:
        return Progress(Stage.INITIALIZE, 1, STEADY, NO_SHAKE)
    rounds = starts.PROPOSER_ROUNDS * len(starts.scales(photo))
    found = yield from reported(starts.survey(photo, region, finest), Stage.INITIALIZE, (0, 0.1), rounds)
    if detail(found.evidence) < LEAST_DETAIL:
        return Progress(Stage.INITIALIZE, 1, STEADY, BLANK)
    if runs_one_way(found.evidence):
        return Progress(Stage.INITIALIZE, 1, STEADY, STRIPED)
    if found.scale > photo.grey_scale:
        odds = min(odds, starts.odds_of_shake(found.evidence))
    if odds < SHAKEN_ODDS:
        return Progress(Stage.INITIALIZE, 1, STEADY, UNCLEAR, (Shake.along(found.path), Shake.along(-found.path)))
    return found


def _seeded(
    photo: Photo, region: Box, device: torch.device, decoder: str, start: Shake, pinned: frozenset[int]
) -> Generator[Progress, None, Progress]:
    yield Progress(Stage.INITIALIZE, 0, start)
    path = start.key_points
    assert path is not None
    trails, scale = [Trail(path, path, USER_TETHER, pinned)], fitting_scale(photo, path)
    if not pinned:
        reading = starts.reading_of(Evidence.around(photo, region, scale, starts.CORRECTION_SIDE, device), path)
        path = yield from reported(reading, Stage.INITIALIZE, (0, 0.3), starts.CORRECTOR_ROUNDS)
        trails.append(Trail(path, path, _tether(scale)))
    shake, *others = yield from improved(photo, region, device, decoder, trails, start.thickness, (0.3, 1))
    return Progress(Stage.FINE_TUNE, 1, shake, shake_found(shake), tuple(others))


def _with_roll(
    photo: Photo, boxes: Sequence[Box], device: torch.device, last: Progress
) -> Generator[Progress, None, Progress]:
    """`last` is the outcome for one kernel, and stands unless a roll does better."""
    assert last.shake is not None
    regions, halfway = roll.Regions.of(photo, boxes, _roll_scale(photo, last.shake), device), (BEFORE_ROLL + 1) / 2
    shake = yield from reported(roll.found(regions, last.shake), Stage.ROLL, (BEFORE_ROLL, halfway), regions.work)
    if shake and not photo.noise.processed:
        finer = roll.Regions.of(photo, boxes, max(1, regions.scale // 2), device)
        shake = yield from reported(roll.finished(finer, shake), Stage.ROLL, (halfway, 1), finer.work)
    if shake is None or not shake.fits(photo.frame[2:]):
        return replace(last, stage=Stage.ROLL)
    others = () if last.shake is STEADY else (last.shake,)
    return Progress(Stage.ROLL, 1, shake, shake_found(shake), (*others, *last.runners_up))


def _roll_scale(photo: Photo, shake: Shake) -> int:
    return photo.grey_scale if shake.key_points is None else fitting_scale(photo, roll.ROOM * shake.key_points)


def _tether(scale: int) -> float:
    """A path that was proposed at a reduced scale is less exact."""
    return TETHER if scale == 1 else TETHER / 4
