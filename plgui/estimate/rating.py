"""The judge's rating of a shake for a whole photo, from patches across the frame."""

from collections.abc import Generator

import numpy as np
import torch

from plgui.estimate.progress import Candidate
from plgui.estimate.region import choose_patches
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.guard import shares_of
from plgui.restore.judge import PATCH, QUICK_HALO, binning_for, predict_mirrored, quick_judge_input, stake_of
from plgui.runtime.arrays import Array
from plgui.runtime.parallel import paced
from plgui.shake.model import STEADY, Shake


def rate(photo: Photo, shake: Shake, device: torch.device) -> Generator[None, None, Candidate]:
    """It pauses after each patch. The same shake always gets the same rating, whatever the region."""
    if shake.kernel.size == 1:
        return Candidate(shake)
    *figures, contrasts = yield from _predictions(photo, shake, device)
    # A blank patch says nothing, and gains nothing.
    return Candidate(shake, *np.average(figures, 1, contrasts + 1e-6).tolist())


def rate_steady(photo: Photo, device: torch.device) -> Generator[None, None, Candidate]:
    """No shake at all, with the odds of the sharpest patch. A camera's shake would have blurred every one."""
    _, odds, *_ = yield from _predictions(photo, STEADY, device)
    return Candidate(STEADY, odds=float(odds.min()))


def _predictions(photo: Photo, shake: Shake, device: torch.device) -> Generator[None, None, Array]:
    """(5, patches): the gain, the odds, the stake, the share that is harmed, and the contrast."""
    binning = binning_for(photo, shake)

    def prediction(patch: Box) -> list[float]:
        judge_input = quick_judge_input(photo, shake.at(patch.middle - photo.frame.middle), patch, binning, device)
        gain, odds, cells = predict_mirrored(judge_input)
        shares = shares_of(cells[0, 2].cpu().numpy())
        figures = (
            gain,
            odds,
            stake_of(judge_input),
            0 if shares is None else shares.mean(),
            judge_input.planes[0, 1].std(),
        )
        return [*map(float, figures)]

    return np.transpose((yield from paced(prediction, choose_patches(photo, PATCH * binning, QUICK_HALO * binning))))
