"""Keeping subjects that moved by themselves out of the search. A sharp one would pull the path towards a dot."""

from dataclasses import replace

import torch

from plgui.estimate.patch import Patch
from plgui.photo.model import Photo, block_means
from plgui.photo.orientation import Box
from plgui.restore.guard import harmed
from plgui.runtime.arrays import Array
from plgui.runtime.device import sent
from plgui.shake.model import Shake

MOST_LEFT_OUT = 0.5
"""If more is unexplained, the fault is the path's, and the search needs all of it."""


@torch.inference_mode()
def mask_subjects(photo: Photo, box: Box, scale: int, path: Array, device: torch.device) -> Patch:
    """The box's patch, but for what the judge expects this path to harm."""
    patch, share = (
        Patch.of(photo, box, scale, device),
        harmed(photo, Shake.along(path), box, device, binning=scale),
    )
    if share is None or share.mean() > MOST_LEFT_OUT:
        return patch
    return replace(patch, trusted=patch.trusted * (1 - sent(block_means(share, scale)[..., 0], device)))
