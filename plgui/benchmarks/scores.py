"""Scoring a blind result, which is defined only up to a shift."""

import cv2
import numpy as np

from plgui.runtime.arrays import Array

BORDER = 16


def psnr(result: Array, truth: Array) -> float:
    """In dB, for values in [0, 1], at the best shift to a quarter pixel. A border of 16 pixels is left out."""
    result, inner = result.clip(0, 1).astype(np.float32), truth[BORDER:-BORDER, BORDER:-BORDER].astype(np.float32)
    corner = cv2.minMaxLoc(cv2.matchTemplate(result, inner, cv2.TM_SQDIFF))[2]
    fractions, flags = np.linspace(-0.5, 0.5, 5), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moves = (np.array([[1, 0, corner[0] + x], [0, 1, corner[1] + y]]) for x in fractions for y in fractions)
    moved = (
        cv2.warpAffine(result, move, inner.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REFLECT) for move in moves
    )
    return float(-10 * np.log10(min(cv2.norm(image, inner, cv2.NORM_L2SQR) for image in moved) / inner.size + 1e-12))
