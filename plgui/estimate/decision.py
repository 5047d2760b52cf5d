"""The one place where a shake is chosen from the rated candidates, and the verdict is given. Nothing needs torch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL.ExifTags import Base

from plgui.estimate.progress import LEAST_GAIN, MOST_OTHERS, TIE, Candidate, Finding, Verdict
from plgui.photo.metadata import leniently
from plgui.photo.model import Photo
from plgui.shake import trajectory
from plgui.shake.lens import Lens
from plgui.shake.model import STEADY, Shake

WRONG_PATH, FALSE_SHAKE = 0.07, 0.4
"""Beyond the least gain, a shake has to gain these shares of its stake. The second is times the chance of no shake."""
PLAINLY_SHARP, LEAST_ODDS = -3.0, 1.0
"""Log odds of a shake. The judge starts from about the second, since most of what it was shown was shaken."""
MOST_HARM = 0.08
SHORTEST_SHAKE = 2.5
MISFOCUS = 0.8
"""Where undoing a disc gains this share of what a path does, the path is only standing in for misfocus."""
ALIKE = 0.15
"""Two paths are, if neither strays from the other by this share of its extent."""
FASTEST_TURN = math.radians(30)
"""In a second. A hand that is trying to hold still turns about a tenth as fast."""
SHORTEST_LENS, LONGEST_LENS = 28, 600
"""In millimetres, for 35 mm film. Some phones give their tiny real focal length as that, and many files give none."""

NO_SHAKE = Verdict(Finding.NO_SHAKE, "nothing shows that the camera moved, so only the noise is removed.")
MISFOCUSED = Verdict(Finding.NO_SHAKE, "the photo looks out of focus rather than shaken, so only the noise is removed.")
NO_GOOD_PATH = Verdict(
    Finding.UNSURE, "the photo may be shaken, but no path that was found improves it, so only the noise is removed."
)
NO_GAIN = Verdict(Finding.UNSURE, "neither this path nor any near it is expected to improve the photo.")
KEPT = Verdict(Finding.SHAKE, "your path is kept, since refining did not improve on it.")


class Decision(NamedTuple):
    chosen: Candidate
    verdict: Verdict
    others: tuple[Candidate, ...]
    """The best first."""


def decide(candidates: Sequence[Candidate], longest: float = math.inf, given: Shake | None = None) -> Decision:
    """`candidates` come in order of preference. `longest` bounds a path's extent, and `given` is the user's shake.

    No shake at all is always a candidate, unless the user has given one. Nothing that is rated below theirs is chosen.
    Any other without a path is a disc, which is never chosen.
    """
    paths = [each for each in candidates if each.shake.key_points is not None]
    if given:
        floor = max((each.gain for each in candidates if each.shake is given), default=-math.inf)
        best = preferred([each for each in candidates if each.gain >= floor]) or Candidate(given)
        kept = best.shake.key_points is given.key_points
        verdict = NO_GAIN if best.gain < LEAST_GAIN else KEPT if kept else shake_found(best.shake)
    else:
        allowed = [] if ruled_out(candidates, longest) else paths
        possible = [each for each in allowed if SHORTEST_SHAKE <= _extent(each.shake) <= longest]
        best = preferred([each for each in possible if _pays(each)]) or Candidate(STEADY)
        shaken = bool(possible) and max(possible, key=lambda each: each.gain).odds > LEAST_ODDS
        verdict = shake_found(best.shake) if best.shake is not STEADY else NO_GOOD_PATH if shaken else NO_SHAKE
        if best.gain and any(each.gain >= MISFOCUS * best.gain for each in candidates if each not in paths):
            best, verdict = Candidate(STEADY), MISFOCUSED
    others = sorted((each for each in paths if each is not best), key=lambda each: -each.gain)
    # The stages of one path look alike, and would crowd out its half-turn.
    unlike = [best]
    for other in others:
        unlike += [other] * (not any(_alike(other.shake, earlier.shake) for earlier in unlike))
    offered = [*dict.fromkeys(unlike[1:] + others)][:MOST_OTHERS]
    return Decision(best, verdict, tuple(each for each in others if each in offered))


def ruled_out(candidates: Sequence[Candidate], longest: float) -> bool:
    """Whether the photo cannot be shaken, by its exposure time or because a part of it is plainly sharp."""
    return longest < SHORTEST_SHAKE or any(each.shake is STEADY and each.odds <= PLAINLY_SHARP for each in candidates)


def preferred(candidates: Sequence[Candidate]) -> Candidate | None:
    """The first that ties with the best. Among such close ones, trust the reblurring loss that ordered them."""
    highest = max((each.gain for each in candidates), default=0)
    return next((each for each in candidates if each.gain >= highest - TIE), None)


def longest_shake(photo: Photo) -> float:
    """In pixels: how far a hand can have turned the camera while its shutter was open."""
    with leniently():
        if (seconds := float(photo.metadata.exif.get(Base.ExposureTime, 0))) > 0:
            length = max(stated_focal_length(photo) or LONGEST_LENS, SHORTEST_LENS)
            return FASTEST_TURN * seconds * Lens.of(length, photo.frame[2:]).focal_length
    return math.inf


def stated_focal_length(photo: Photo) -> float | None:
    """In millimetres, as for 35 mm film."""
    with leniently():
        if 0 < (length := float(photo.metadata.exif.get(Base.FocalLengthIn35mmFilm, 0))) < math.inf:
            return length
    return None


def shake_found(shake: Shake) -> Verdict:
    roll = 0 if shake.angles is None else np.ptp(shake.angles)
    turn = f" and rolled {roll:.2g} degrees" if roll else ""
    return Verdict(Finding.SHAKE, f"the camera moved about {_extent(shake):.0f} pixels{turn}.")


def _pays(candidate: Candidate) -> bool:
    margin = WRONG_PATH + FALSE_SHAKE / (1 + math.exp(min(candidate.odds, 20)))
    margin += min(candidate.harmed**2, MOST_HARM)  # A small share may be a moving subject; a large one, a wrong path.
    return candidate.odds > LEAST_ODDS and candidate.gain >= LEAST_GAIN + margin * candidate.stake


def _alike(shake: Shake, other: Shake) -> bool:
    if shake.key_points is None or other.key_points is None or (shake.angles is None) != (other.angles is None):
        return False
    first, second = (trajectory.curve(trajectory.centred(path))[::4] for path in (shake.key_points, other.key_points))
    distances = np.linalg.norm(first[:, None] - second, axis=2)
    return bool(max(distances.min(0).max(), distances.min(1).max()) < ALIKE * _extent(shake))


def _extent(shake: Shake) -> float:
    assert shake.key_points is not None
    return trajectory.extent(shake.key_points)
