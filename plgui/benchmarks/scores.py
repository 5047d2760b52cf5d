"""Scoring a blind result, which is defined only up to a shift. Values are in [0, 1]."""

import cv2
import numpy as np

from plgui.runtime.arrays import Array

BORDER = 16
FARTHEST_ROLL = 20


def aligned(result: Array, truth: Array) -> tuple[Array, Array]:
    """Both without a border of 16 pixels, the result at its best shift to a quarter pixel."""
    result, inner = result.clip(0, 1).astype(np.float32), truth[BORDER:-BORDER, BORDER:-BORDER].astype(np.float32)
    corner = cv2.minMaxLoc(cv2.matchTemplate(result, inner, cv2.TM_SQDIFF))[2]
    fractions, flags = np.linspace(-0.5, 0.5, 5), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moves = (np.array([[1, 0, corner[0] + x], [0, 1, corner[1] + y]]) for x in fractions for y in fractions)
    moved = (
        cv2.warpAffine(result, move, inner.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REFLECT) for move in moves
    )
    return min(moved, key=lambda image: cv2.norm(image, inner, cv2.NORM_L2SQR)), inner


def decibels(result: Array, truth: Array) -> float:
    return float(-10 * np.log10(np.square(result - truth).mean(dtype=np.float64) + 1e-12))


def psnr(result: Array, truth: Array) -> float:
    return decibels(*aligned(result, truth))


def paper_psnr(result: Array, truth: Array) -> float:
    """The rule of Sanghvi et al., for grey pictures: the best circular whole-pixel shift, with every pixel scored."""
    result = result.clip(0, 1)
    wrapped = np.pad(result, FARTHEST_ROLL, "wrap").astype(np.float32)
    x, y = cv2.minMaxLoc(cv2.matchTemplate(wrapped, truth.astype(np.float32), cv2.TM_SQDIFF))[2]
    return decibels(np.roll(result, (FARTHEST_ROLL - y, FARTHEST_ROLL - x), (0, 1)), truth)


def ssim(result: Array, truth: Array) -> float:
    """Wang et al.'s structural similarity, with their Gaussian window."""

    def local(image: Array) -> Array:
        return cv2.GaussianBlur(image.astype(np.float64), (11, 11), 1.5)[5:-5, 5:-5]

    ours, theirs = local(result), local(truth)
    product, squares = ours * theirs, ours**2 + theirs**2
    covariance, variances = local(result * truth) - product, local(result**2 + truth**2) - squares
    return float(((2 * product + 1e-4) * (2 * covariance + 9e-4) / ((squares + 1e-4) * (variances + 9e-4))).mean())
