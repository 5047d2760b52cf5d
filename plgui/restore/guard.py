"""Where the judge expects deblurring to harm the picture, so that it is only denoised.

A subject that moved by itself leaves ripples in the solver's scene and outlines in its residual. So does a wrong path.
"""

import cv2
import numpy as np
import torch

from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.finishing import Rough
from plgui.restore.grid import snapped
from plgui.restore.judge import CELL, LONGEST, binning_for, judge_input_of, predict, predict_mirrored, quick_judge_input
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake
from plgui.shake.renderer import span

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
    photo: Photo, shake: Shake, box: Box, device: torch.device, rough: Rough | None = None, binning: int = 1
) -> Array | None:
    """(height, width, 1), from 0 to 1; or None if no part of the box is. The box's `rough` scene saves work."""
    reused = rough if rough and span(shake.kernel) <= LONGEST * rough.binning else None
    binning = reused.binning if reused else binning_for(photo, shake, binning)
    known, step = reused.window if reused else photo.frame, CELL * binning
    view = box.grown(max(0, LEAST_VIEW * binning - min(box[2:])) // 2).overlap(known)
    # The cells lie on a lattice that is fixed to the frame, so that neighbouring boxes agree.
    view = snapped(view, step).overlap(known)
    if reused:
        place = Box(*(side // binning for side in view.within(known)))
        judge_input = judge_input_of(reused.solution, binning, place)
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
