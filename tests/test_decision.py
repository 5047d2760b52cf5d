"""Choosing among rated candidates. No network runs here."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import PATH
from PIL.ExifTags import Base

from plgui.estimate.decision import KEPT, MISFOCUSED, decide, longest_shake
from plgui.estimate.progress import MOST_OTHERS, TIE, Candidate, Finding
from plgui.photo.metadata import Metadata
from plgui.photo.model import Photo
from plgui.photo.noise import Noise
from plgui.shake.model import STEADY, Shake


def rated(*gains, odds=3.0, stake=0.0, stretch=1.0):
    return [Candidate(Shake.along(stretch * PATH), gain, odds, stake) for gain in gains]


@pytest.mark.parametrize("seed", range(20))
def test_the_choice_is_never_clearly_worse_than_another_candidate(seed):
    candidates = rated(*np.random.default_rng(seed).normal(1, 2, 1 + seed % 7))
    chosen, verdict, others = decide(candidates)
    assert chosen.gain >= 0
    assert (verdict.finding is Finding.SHAKE) == (chosen.shake is not STEADY)
    assert chosen.shake is STEADY or all(chosen.gain >= other.gain - TIE for other in candidates)
    assert [other.gain for other in others] == sorted((c.gain for c in candidates if c is not chosen), reverse=True)[
        :MOST_OTHERS
    ]


def test_a_tie_goes_to_the_more_optimised_and_a_clear_win_to_anyone():
    tied, clear = rated(4, 4 + TIE / 2), rated(4, 4 + 2 * TIE)
    assert (decide(tied).chosen, decide(clear).chosen) == (tied[0], clear[1])


@pytest.mark.parametrize(
    ("candidates", "finding"),
    [
        ([], Finding.NO_SHAKE),
        (rated(-6, -3, odds=-4), Finding.NO_SHAKE),
        (rated(3, stretch=0.1), Finding.NO_SHAKE),
        (rated(-2, 0.05), Finding.UNSURE),
        (rated(0.8, stake=15), Finding.UNSURE),
        ([Candidate(Shake.along(PATH), 2.5, 3, 15, harmed=0.4)], Finding.UNSURE),
    ],
)
def test_without_a_real_gain_the_photo_is_only_denoised_and_the_candidates_are_offered(candidates, finding):
    chosen, verdict, others = decide(candidates)
    assert (chosen.shake, chosen.gain, verdict.finding) == (STEADY, 0, finding)
    assert set(others) == set(candidates)


def test_one_plainly_sharp_part_rules_a_shake_out():
    (shaken,) = rated(3)
    assert decide([shaken, Candidate(STEADY, odds=0.5)])[::2] == (shaken, ())
    chosen, verdict, _ = decide([shaken, Candidate(STEADY, odds=-3)])
    assert (chosen.shake, verdict.finding) == (STEADY, Finding.NO_SHAKE)


def test_a_path_that_does_no_better_than_a_disc_is_misfocus_and_is_only_offered():
    (loop,), disc = rated(4), Shake(np.full((5, 5), 0.04, np.float32))
    assert decide([loop, Candidate(disc, 1, 3)])[::2] == (loop, ())
    chosen, verdict, others = decide([loop, Candidate(disc, 3.6, 3)])
    assert (chosen.shake, verdict, others) == (STEADY, MISFOCUSED, (loop,))


def test_an_unlike_path_is_offered_before_another_copy_of_the_chosen_one():
    half_turn = Candidate(Shake.along(-PATH), 1, 3)
    assert decide([*rated(6, 5.9, 5.8, 5.7, 5.6, 5.5), half_turn]).others[-1] is half_turn


def test_the_users_path_is_kept_if_it_is_rated_higher_and_is_never_dropped():
    refined, mine = rated(5 - TIE / 2, 5)
    assert decide([refined, mine], given=mine.shake)[:2] == (mine, KEPT)
    worse, bad = rated(-5, -3)
    chosen, verdict, _ = decide([worse, bad], given=bad.shake)
    assert (chosen, verdict.finding) == (bad, Finding.UNSURE)


def test_a_short_exposure_rules_out_a_long_shake():
    photo = Photo(np.zeros((400, 600, 1), np.float32), Noise(100))

    def longest(seconds, lens=50):
        tags = {Base.ExposureTime: seconds, Base.FocalLengthIn35mmFilm: lens}
        return longest_shake(replace(photo, metadata=Metadata(exif=tags)))

    assert decide(rated(5), longest(1 / 1000)).chosen.shake is STEADY
    assert decide(rated(5), longest(1 / 8)).chosen.gain == 5
    assert longest(1 / 25, 4) == longest(1 / 25, 28)
    assert longest_shake(photo) == longest(0) == longest("fast") == longest(math.nan) == math.inf
