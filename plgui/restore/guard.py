"""Where the judge expects deblurring to harm the picture, so that it is only denoised.

A subject that moved by itself leaves ripples in the solver's scene and outlines in its residual. So does a wrong path.
"""

import cv2
import numpy as np
import torch

from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.judge import CELL, binning_for, judge_input_of, predict, predict_mirrored, quick_judge_input
from plgui.restore.solution import Solution
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake

CERTAIN = 1.75
"""Log odds of harm."""
DOUBTFUL = (-3.3, -1.5), (-3.0, 0.5)
"""Those of the median cell; and from what odds a cell beside a certain one then counts. In a real JPEG few are calm."""
WHIM = 0.75
"""One look may be out by about this much. Anything that near to certain gets a second, in every mirror image."""
REACH, MARGIN = 10, 2
"""In cells: how far from a certain one that goes, and how much is added around it whatever the judge says."""
LEAST_VIEW = 128
"""Around a narrower box, the judge would disagree with what it says of the next one."""


def harmed(
    photo: Photo, shake: Shake, box: Box, device: torch.device, solution: Solution | None = None, binning: int = 1
) -> Array | None:
    """(height, width, 1), from 0 to 1; or None if no part of the box is. A `solution` of the box saves work."""
    binning = binning_for(photo, shake, binning)
    reused, step = solution if binning == 1 else None, CELL * binning
    known = reused.window if reused else photo.frame
    view = box.grown(max(0, LEAST_VIEW * binning - min(box[2:])) // 2).overlap(known)
    # The cells lie on a lattice that is fixed to the frame, so that neighbouring boxes agree.
    left, top = (start // step * step for start in view[:2])
    view = Box(left, top, view.columns.stop - left, view.rows.stop - top).overlap(known)
    if reused:
        judge_input = judge_input_of(photo, reused, view.within(known), 1)
    else:
        judge_input = quick_judge_input(photo, shake, view, binning, device)
    if predict(judge_input).cells[0, 2].max() <= CERTAIN - WHIM:
        return None
    if (shares := shares_of(predict_mirrored(judge_input).cells[0, 2].cpu().numpy())) is None:
        return None
    move = np.column_stack([np.eye(2), np.add(box.within(view)[:2], (1 - step) / 2)]) / step
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.atleast_3d(cv2.warpAffine(shares, move, box[2:], None, flags, cv2.BORDER_REPLICATE))


def shares_of(odds: Array) -> Array | None:
    """A subject is larger than its telling edges. And a false alarm costs a pass of the solver."""
    shares: Array = np.zeros_like(odds)
    shares[1:-1, 1:-1] = odds[1:-1, 1:-1] > CERTAIN  # Along the view's border the judge sees only half of a ripple.
    if not shares.any():
        return None
    doubtful = np.interp(np.median(odds), *DOUBTFUL)
    limits, neighbours = (odds - doubtful).clip(0, 1).astype(np.float32), np.ones((3, 3))
    for _ in range(REACH):
        shares = np.minimum(cv2.dilate(shares, neighbours), limits)
    return cv2.GaussianBlur(cv2.dilate(shares, neighbours, iterations=MARGIN), (3, 3), 0)
