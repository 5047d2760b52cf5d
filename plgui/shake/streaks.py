"""A lamp's streak is a picture of the kernel, on a background and in noise."""

import cv2
import numpy as np

from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

LEAST_SIDE = 7
DEVIATIONS = 4.0
"""A streak stands this far above the background's scatter."""
FAINT = 0.1
"""Of its peak. Fainter light is the lamp's glow."""
SURROUNDINGS = 60
"""The radius within which the background is measured."""
GRIP = 8.0
"""How far from a streak, in pixels, a click may miss it."""


def has_background(image: Array) -> bool:
    """Whether most of the picture is one level, as at its border, which holds much of its light or is noisy."""
    if min(image.shape) < LEAST_SIDE:
        return False
    values = np.asarray(image, np.float64)
    border, peak = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]]), values.max()
    level, scatter = _level_and_scatter(border)
    flat = np.median(values) - level < 2 * scatter + 0.02 * peak
    return bool(flat and level < 0.7 * peak and level * values.size > 0.2 * values.sum())


def isolated(light: Array, near: tuple[int, int] | None = None, grip: float = GRIP) -> tuple[Array, tuple[int, int]]:
    """The streak alone, centred on its light, and the (x, y) pixel of that centre.

    It is the one within `grip` of the (x, y) pixel `near`, or else the brightest.
    """
    smooth = cv2.GaussianBlur(light.astype(np.float32), (0, 0), 0.8)
    rows, columns = np.indices(light.shape)
    reached = smooth if near is None else np.where(np.hypot(columns - near[0], rows - near[1]) <= grip, smooth, -np.inf)
    peak = np.unravel_index(reached.argmax(), light.shape)
    level, scatter = _level_and_scatter(smooth[np.hypot(rows - peak[0], columns - peak[1]) < SURROUNDINGS])
    height = smooth[peak] - level
    # In a busy scene the scatter is not noise, and only the streak's own height can set the threshold.
    threshold = level + max(FAINT * height, min(DEVIATIONS * scatter, 0.4 * height))
    islands = cv2.connectedComponents((smooth > threshold).astype(np.uint8))[1]
    inside = cv2.dilate((islands == islands[peak]).astype(np.uint8), np.ones((3, 3), np.uint8))
    if not height > DEVIATIONS * scatter or inside.mean() > 0.4:
        raise PlguiError("No streak of light stands out there. It takes a small lamp or glint on a dark background.")
    streak = (light - (level + threshold) / 2).clip(0) * inside
    y, x = (round(float((streak * along).sum() / streak.sum())) for along in (rows, columns))
    radius = int(np.abs(np.argwhere(streak) - (y, x)).max()) + 1
    return np.pad(streak, radius)[y : y + 2 * radius + 1, x : x + 2 * radius + 1].astype(np.float32), (x, y)


def _level_and_scatter(values: Array) -> tuple[float, float]:
    level = float(np.median(values))
    return level, 1.48 * float(np.median(np.abs(values - level)))
