"""The search from start to verdict: propose, optimise, judge, decide.

Each start, its half-turn, the outcome of each stage and the roll become candidates, and `decide` chooses among them.
"""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import torch

from plgui.estimate import roll
from plgui.estimate.decision import (
    NO_GOOD_PATH,
    Decision,
    decide,
    longest_shake,
    preferred,
    ruled_out,
    stated_focal_length,
)
from plgui.estimate.initial import ink, starts
from plgui.estimate.level import PathCandidate
from plgui.estimate.loss import Loss
from plgui.estimate.objective import loss_of
from plgui.estimate.optimise import PART_SIDE, fitting_scale, optimise
from plgui.estimate.patch import Patch
from plgui.estimate.progress import Candidate, Progress, Stage
from plgui.estimate.rating import rate, rate_steady
from plgui.estimate.region import around_region, choose_roll_regions
from plgui.estimate.reporting import reported
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.photo.reading import with_photons
from plgui.runtime.errors import PlguiError
from plgui.runtime.log import logged
from plgui.shake.editing import with_path
from plgui.shake.lens import WIDEST, Lens
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import disc_like, span
from plgui.shake.trajectory import extent

PROXIMAL_WEIGHT, USER_PROXIMAL_WEIGHT = 2.5, 0.2
"""How firmly a proposed start holds its path, and how firmly a rough drawing does."""
OUTCLASSED = 1.0
"""A start that is rated this many dB below another is not worth optimising."""
NO_CHANGE = 0.01
"""A stake, in dB. Every path has less in a blank picture."""
BOLD_UNCERTAINTY = 0.1
WIDEST_MISFOCUS = 30
SECOND_NOISE = 2
USUAL_LENSES = 40, 28, 24, 20
"""In millimetres: those that are tried if the file states none."""
BEFORE_ROLL = 0.85

Steps = Generator[Progress]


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
    work = _Search(photo, region, device, decoder, start, pinned, roll_regions)
    last = Progress(Stage.INITIALIZE, 0)
    blind = (work.blind, work.from_print, work.again, work.from_highlights, work.with_roll, work.against_misfocus)
    for part in blind if start is None else (work.seeded, work.bolder):
        try:
            for last in part():
                yield last
        except PlguiError:  # It is a ValueError too, but a refusal that the user has to see.
            raise
        except (ArithmeticError, ValueError, torch.linalg.LinAlgError) as error:  # type: ignore[attr-defined]
            # A degenerate picture or path can break the arithmetic. The candidates so far still stand.
            logged(error)
    chosen, verdict, others = work.decision()
    yield Progress(last.stage, 1, chosen.shake, verdict, others, chosen)


def reblurring_losses(photo: Photo, region: Box, shakes: Sequence[Shake], device: torch.device) -> Iterator[Loss]:
    """The SURE for each sample, with one fixed probe, square and scale, so that any two shakes can be compared."""
    square = around_region(photo, region, PART_SIDE)
    patch = Patch.of(photo, square, 1, device)
    return (loss_of(patch, shake.at(square.middle - photo.frame.middle).kernel) for shake in shakes)


@dataclass
class _Search:
    photo: Photo
    region: Box
    device: torch.device
    decoder: str
    given: Shake | None
    pinned: frozenset[int]
    roll_regions: Sequence[Box] | None
    candidates: list[Candidate] = field(default_factory=list)
    """The most optimised first."""
    _patches: dict[tuple[Photo, int], Patch] = field(default_factory=dict)

    def decision(self) -> Decision:
        return decide(self.candidates, longest_shake(self.photo), self.given)

    def blind(self) -> Steps:
        self.candidates.append((yield from reported(rate_steady(self.photo, self.device), Stage.INITIALIZE, (0, 0), 1)))
        if not self._hopeless():
            yield from self._attempt(self.photo)

    def from_print(self) -> Steps:
        if not self._hopeless():
            yield from self._from_ink(ink.ink_of)

    def again(self) -> Steps:
        """The networks can lock on to a wrong path. Told of more noise, they heed broader detail and may differ."""
        if self.decision().verdict is NO_GOOD_PATH:
            photo = with_photons(self.photo, self.photo.noise.photons / SECOND_NOISE)
            yield from (replace(step, fraction=BEFORE_ROLL) for step in self._attempt(photo))

    def from_highlights(self) -> Steps:
        """The last resort, for a path that is too tangled for the networks."""
        if self.decision().verdict is NO_GOOD_PATH:
            yield from self._from_ink(ink.highlights_of)

    def seeded(self) -> Steps:
        assert self.given is not None and self.given.key_points is not None
        path = self.given.key_points
        yield Progress(Stage.INITIALIZE, 0, self.given)
        yield from self._judged(self.given, Stage.INITIALIZE, 0)
        if self.given.angles is not None:
            regions = self._regions(self.given, self.given.lens)
            steps = roll.refine_roll(regions, self.given, self.pinned)
            yield from self._judged((yield from reported(steps, Stage.ROLL, (0, 1), regions.work)), Stage.ROLL, 1)
            return
        paths, scale = (
            {self.given: PathCandidate(path, path, USER_PROXIMAL_WEIGHT, self.pinned)},
            fitting_scale(self.photo, path),
        )
        if not self.pinned:
            patch = Patch.around(self.photo, self.region, scale, starts.CORRECTION_SIDE, self.device)
            reading = starts.read_path(patch, path)
            path = yield from reported(reading, Stage.INITIALIZE, (0, 0.3), starts.CORRECTOR_ROUNDS)
            paths[with_path(self.given, path)] = PathCandidate(path, path, PROXIMAL_WEIGHT)
        yield from self._optimised(self.photo, paths, self.given.thickness, 1)

    def bolder(self) -> Steps:
        """A path that the user has got right can be deconvolved with less care than an estimate."""
        careful = self.decision().chosen
        if careful.shake.uncertainty > BOLD_UNCERTAINTY:
            bold = yield from self._rated(replace(careful.shake, uncertainty=BOLD_UNCERTAINTY), Stage.FINE_TUNE, 1)
            if bold.gain > careful.gain:
                self.candidates = [bold if each is careful else each for each in self.candidates]

    def with_roll(self) -> Steps:
        if self._hopeless() or len(self._boxes()) < roll.FEWEST_REGIONS:
            return
        stated, size, halfway = stated_focal_length(self.photo) or 0, self.photo.frame[2:], (BEFORE_ROLL + 1) / 2
        lenses = [Lens.of(stated, size)] if stated >= WIDEST else [None, *(Lens.of(mm, size) for mm in USUAL_LENSES)]
        if lenses[0] and (spread := self._through(lenses[0])):
            yield from self._judged(spread, Stage.ROLL, BEFORE_ROLL, place=len(self.candidates))
        uniform = self.decision().chosen
        regions = self._regions(uniform.shake, lenses[0])
        steps = roll.fit_roll(regions, uniform.shake, lenses)
        shake = yield from reported(steps, Stage.ROLL, (BEFORE_ROLL, halfway), regions.work)
        # A roll is slower to restore, so one kernel is preferred to it.
        first = shake and (yield from self._judged(shake, Stage.ROLL, halfway, place=len(self.candidates)))
        if first and first.gain > uniform.gain and not self.photo.noise.processed:
            finer = roll.Regions.of(
                self.photo, self._boxes(), max(1, regions.scale // 2), self.device, first.shake.lens
            )
            shake = yield from reported(roll.polish_roll(finer, first.shake), Stage.ROLL, (halfway, 1), finer.work)
            yield from self._judged(shake, Stage.ROLL, 1, place=len(self.candidates) - 1)

    def against_misfocus(self) -> Steps:
        """A loop blurs much as a disc does, so the search finds one in a misfocused photo."""
        shake = self.decision().chosen.shake
        if shake is not STEADY and span(shake.kernel) <= WIDEST_MISFOCUS:
            rating = rate(self.photo, Shake(disc_like(shake.kernel), uncertainty=shake.uncertainty), self.device)
            self.candidates.append((yield from reported(rating, Stage.FINE_TUNE, (1, 1), 1)))

    def _attempt(self, photo: Photo) -> Steps:
        if (survey := (yield from self._best_start(photo))) is None:
            return
        proposing = starts.propose_path(photo, self.region, survey)
        path = yield from reported(proposing, Stage.INITIALIZE, (0.1, 0.3), starts.CORRECTOR_ROUNDS + 1)
        paths = (PathCandidate(way, way, PROXIMAL_WEIGHT) for way in (path, -path))
        yield from self._optimised(photo, {Shake.along(each.path): each for each in paths}, None, BEFORE_ROLL)

    def _from_ink(self, marks_of: Callable[[torch.Tensor], torch.Tensor | None]) -> Steps:
        """These kernels are finished as they come, and lose a tie."""
        for scale in starts.scales(self.photo)[:2]:
            if (marks := marks_of(self._survey_patch(self.photo, scale).counts[0, 0])) is None:
                continue
            if shake := (yield from reported(ink.shake_from_ink(marks, scale), Stage.SEARCH, [BEFORE_ROLL] * 2, 1)):
                yield from self._judged(shake, Stage.SEARCH, BEFORE_ROLL, place=len(self.candidates))

    def _best_start(self, photo: Photo) -> Generator[Progress, None, starts.Survey | None]:
        """Of the proposer's estimate and the lamps' streaks. None if the photo is plainly steady."""
        scales, surveys = starts.scales(self.photo), dict[Candidate, starts.Survey]()
        for start, shares in ((starts.survey, (0, 0.1)), (starts.from_streaks, (0.1, 0.1))):
            steps = start(scales, partial(self._survey_patch, photo))
            survey = yield from reported(steps, Stage.INITIALIZE, shares, starts.PROPOSER_ROUNDS * len(scales))
            if survey and (candidate := (yield from self._judged(Shake.along(survey.path), Stage.INITIALIZE, 0.1))):
                surveys[candidate] = survey
        best = preferred([each for each in surveys if each.odds > 0])
        if best is None:
            return None
        yield Progress(Stage.INITIALIZE, 0.1, best.shake)
        return surveys[best]

    def _optimised(
        self, photo: Photo, paths: Mapping[Shake, PathCandidate], thickness: float | None, end: float
    ) -> Steps:
        """Rate the starts, race those that are not outclassed, and take the winner through the other stages."""
        gains = {}
        for shake in reversed(list(paths)):
            if candidate := (yield from self._judged(shake, Stage.INITIALIZE, 0.3)):
                gains[paths[shake]] = candidate.gain
        if racing := [each for each in reversed(gains) if gains[each] >= max(gains.values()) - OUTCLASSED]:
            stages = optimise(photo, self.region, self.device, self.decoder, racing, thickness, (0.3, end))
            for shake in (yield from stages):
                yield from self._judged(shake, Stage.FINE_TUNE, end)

    def _judged(
        self, shake: Shake, stage: Stage, fraction: float, place: int = 0
    ) -> Generator[Progress, None, Candidate | None]:
        """Rate it and make it a candidate, unless it is one already, is out of bounds, or changes nothing."""
        if known := next((each for each in self.candidates if each.shake is shake), None):
            return known
        if not shake.fits(self.photo.frame[2:]):
            return None
        candidate = yield from self._rated(shake, stage, fraction)
        if candidate.stake < NO_CHANGE:
            return None
        self.candidates.insert(place, candidate)
        return candidate

    def _rated(self, shake: Shake, stage: Stage, fraction: float) -> Generator[Progress, None, Candidate]:
        candidate = yield from reported(rate(self.photo, shake, self.device), stage, (fraction, fraction), 1)
        yield Progress(stage, fraction, rated=candidate)
        return candidate

    def _through(self, lens: Lens) -> Shake | None:
        """The region's path as the lens spreads it over the frame, unless that makes no difference."""
        shake, frame = self.decision().chosen.shake, self.photo.frame
        if shake.key_points is None or extent(shake.key_points) * lens.growth(abs(frame.middle)) < roll.LEAST_SWEEP:
            return None
        offset = self.region.middle - frame.middle
        there = Shake.along(shake.key_points, None, shake.thickness, lens.moved(offset))
        return replace(there.at(-offset), uncertainty=shake.uncertainty)

    def _survey_patch(self, photo: Photo, scale: int) -> Patch:
        if (photo, scale) not in self._patches:
            self._patches[photo, scale] = Patch.around(photo, self.region, scale, starts.SURVEY_SIDE, self.device)
        return self._patches[photo, scale]

    def _hopeless(self) -> bool:
        return ruled_out(self.candidates, longest_shake(self.photo))

    def _boxes(self) -> Sequence[Box]:
        return choose_roll_regions(self.photo) if self.roll_regions is None else self.roll_regions

    def _regions(self, shake: Shake, lens: Lens | None) -> roll.Regions:
        photo, path = self.photo, shake.key_points
        room = roll.ROOM * (1 + (lens.growth(abs(photo.frame.middle)) if lens else 0))
        scale = photo.grey_binning if path is None else fitting_scale(photo, room * path)
        return roll.Regions.of(photo, self._boxes() or [self.region], scale, self.device, lens)
