"""Finding the kernel in the streaks that small lamps and glints have drawn."""

import cv2
import numpy as np

from plgui.estimate.patch import Patch
from plgui.runtime.arrays import Array

WIDEST_LINE = 7
DEVIATIONS, CONTRAST, FAINT = 6.0, 0.5, 0.12
"""A streak stands out by this much from the noise and from its background, and this share of its peak belongs to it."""
SHORTEST, DOT = 8, 4
MOST_STREAKS = 80
ALIKE, FEWEST_ALIKE = 0.75, 3
"""One streak may be a bent wire. It takes several, whose correlation is at least this."""


def common_streak(patch: Patch, size: int) -> Array | None:
    """The (size, size) mean of the streaks that are alike, if there are such and they outnumber the sharp dots."""
    light, variance = (plane[0, 0].cpu().numpy() for plane in (patch.counts, patch.variance))
    smooth, disc = cv2.GaussianBlur(light, (0, 0), 0.7), np.ones((WIDEST_LINE, WIDEST_LINE), np.uint8)
    background = cv2.morphologyEx(smooth, cv2.MORPH_OPEN, disc)
    lines = smooth - background
    least = np.maximum(0.4 * DEVIATIONS * np.sqrt(variance), CONTRAST * background)
    bright = lines > np.maximum(least, FAINT * cv2.dilate(lines, disc, iterations=2))
    _, islands, boxes, _ = cv2.connectedComponentsWithStats(bright.view(np.uint8))
    extents, inside = boxes[:, 2:4].max(1), (boxes[:, :2] > 0) & (boxes[:, :2] + boxes[:, 2:4] < light.shape[::-1])
    strengths = np.bincount(islands.ravel(), (lines / least).ravel())
    thin = inside.all(1) & (extents >= SHORTEST) & (extents < size - 3) & (boxes[:, 4] < 0.55 * extents**2)
    chosen = [index for index in np.argsort(-strengths) if thin[index]][:MOST_STREAKS]
    if len(chosen) < FEWEST_ALIKE:
        return None

    streaks = np.stack([_centred(lines, islands, index, boxes[index], size) for index in chosen])
    shapes = np.stack([cv2.GaussianBlur(streak, (0, 0), 0.8).ravel() for streak in streaks])
    shapes = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
    alike = shapes @ shapes.T > ALIKE
    # Pieces of a broken streak are alike too, so length counts.
    group = alike[((alike.sum(1) >= FEWEST_ALIKE) * alike.sum(1) * extents[chosen] ** 2).argmax()]
    dots = (extents <= DOT) & (strengths > 0.3 * np.median(strengths[chosen][group]))
    return None if group.sum() < max(FEWEST_ALIKE, dots.sum() + 1) else np.asarray(streaks[group].mean(0), np.float32)


def _centred(lines: Array, islands: Array, index: int, box: Array, size: int) -> Array:
    """One streak with its centre of light on the origin, scaled to sum to 1."""
    part = np.s_[box[1] : box[1] + box[3], box[0] : box[0] + box[2]]
    streak = lines[part] * (islands[part] == index)
    y, x = (np.indices(streak.shape) * streak).sum((1, 2)) / streak.sum()
    moved = cv2.warpAffine(streak, np.array([[1, 0, size // 2 - x], [0, 1, size // 2 - y]]), (size, size))
    return np.asarray(moved / moved.sum())
