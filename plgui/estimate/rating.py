"""The judge's rating of a shake for a whole photo, from patches across the frame."""

from collections.abc import Generator

import numpy as np
import torch

from plgui.estimate.progress import Candidate
from plgui.estimate.region import choose_patches
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.guard import shares_of
from plgui.restore.judge import GLANCE_HALO, PATCH, binning_for, considered, glanced_at, stake_of
from plgui.runtime.arrays import Array
from plgui.runtime.parallel import paced
from plgui.shake.model import STEADY, Shake


def rated(photo: Photo, shake: Shake, device: torch.device) -> Generator[None, None, Candidate]:
    """It pauses after each patch. The same shake always gets the same rating, whatever the region."""
    if shake.kernel.size == 1:
        return Candidate(shake)
    *figures, contrasts = yield from _opinions(photo, shake, device)
    # A blank patch says nothing, and gains nothing.
    return Candidate(shake, *np.average(figures, 1, contrasts + 1e-6).tolist())


def rated_steady(photo: Photo, device: torch.device) -> Generator[None, None, Candidate]:
    """No shake at all, with the odds of the sharpest patch. A camera's shake would have blurred every one."""
    _, odds, *_ = yield from _opinions(photo, STEADY, device)
    return Candidate(STEADY, odds=float(odds.min()))


def _opinions(photo: Photo, shake: Shake, device: torch.device) -> Generator[None, None, Array]:
    """(5, patches): the gain, the odds, the stake, the share that is harmed, and the contrast."""
    binning = binning_for(photo, shake)

    def opinion(patch: Box) -> list[float]:
        exhibit = glanced_at(photo, shake.at(patch.middle - photo.frame.middle), patch, binning, device)
        gain, odds, cells = considered(exhibit)
        shares = shares_of(cells[0, 2].cpu().numpy())
        figures = gain, odds, stake_of(exhibit), 0 if shares is None else shares.mean(), exhibit.planes[0, 1].std()
        return [*map(float, figures)]

    return np.transpose((yield from paced(opinion, choose_patches(photo, PATCH * binning, GLANCE_HALO * binning))))
