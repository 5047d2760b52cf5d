"""Where the judge expects deblurring to harm the picture, so that it is only denoised.

A subject that moved by itself leaves ripples in the solver's scene and outlines in its residual. So does a wrong path.
"""

import cv2
import numpy as np
import torch

from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.judge import CELL, binning_for, exhibit_of, glanced_at, opinion_of
from plgui.restore.solution import Solution
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake

HARM = 1.5, 2.5
"""Between these losses in dB, the picture goes over from deblurred to denoised."""
POOLING, REACH = 0.7, 8
"""In cells: the radius over which gains are averaged, and how far a subject reaches beyond its telling edges."""
SHORTFALL = 0.45
"""It reaches only over cells that gain less than this share of the best gain around them."""


def harmed(
    photo: Photo, shake: Shake, box: Box, device: torch.device, solution: Solution | None = None, binning: int = 1
) -> Array | None:
    """(height, width, 1), from 0 to 1; or None if no part of the box is. A `solution` of the box saves work."""
    binning = binning_for(photo, shake, binning)
    # The cells lie on a lattice that is fixed to the frame, so that neighbouring boxes agree.
    step = CELL * binning
    left, top = box.left % step, box.top % step
    seen = Box(box.left - left, box.top - top, box.width + left, box.height + top)
    if solution is not None and binning == 1:
        on_canvas = seen._replace(left=solution.inner.left - left, top=solution.inner.top - top)
        exhibit = exhibit_of(photo, solution, on_canvas, 1)
    else:
        exhibit = glanced_at(photo, shake, seen, binning, device)
    shares = _shares(opinion_of(exhibit).cells[0].cpu().numpy())
    if not shares.any():
        return None
    move, flags = np.array([[1, 0, left + (1 - step) / 2], [0, 1, top + (1 - step) / 2]]) / step, cv2.WARP_INVERSE_MAP
    return np.atleast_3d(cv2.warpAffine(shares, move, box[2:], None, cv2.INTER_LINEAR | flags, cv2.BORDER_REPLICATE))


def _shares(cells: Array) -> Array:
    gains = cv2.GaussianBlur(cells[0], (0, 0), POOLING, borderType=cv2.BORDER_REPLICATE)
    shares = ((-gains - HARM[0]) / (HARM[1] - HARM[0])).clip(0, 1)
    best, neighbours = cv2.dilate(gains, np.ones((2 * REACH + 1,) * 2)), np.ones((3, 3))
    suspect = (gains < np.maximum(SHORTFALL * best, 0)).astype(np.float32)
    for _ in range(REACH):
        shares = suspect * cv2.dilate(shares, neighbours)
    return cv2.GaussianBlur(cv2.dilate(shares, neighbours), (3, 3), 0)
