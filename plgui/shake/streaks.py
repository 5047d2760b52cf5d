"""A lamp's streak is a picture of the kernel, on a background and in noise."""

from typing import Any, NamedTuple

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
LINE_WIDTHS, SHARES = (9, 21), (0.12, 0.25, 0.5)
"""Each reading takes what is narrower than one of the first, and brighter than one of the second of its peak."""
LINE_DEVIATIONS = 6.0
"""More than for a whole streak, since the brightest speck of noise near the click is picked."""
MOST_LENGTHS = 2
"""An island that would take a line of so many times its side is a piece of the scene."""
UNLIKE, MOST_READINGS = 0.15, 4


class Streak(NamedTuple):
    light: Array
    centre: tuple[int, int]
    """The (x, y) pixel of the picture that lies in its middle."""


def has_background(image: Array) -> bool:
    """Whether most of the picture is one level, as at its border, which holds much of its light or is noisy."""
    if min(image.shape) < LEAST_SIDE:
        return False
    values = np.asarray(image, np.float64)
    border, peak = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]]), values.max()
    level, scatter = _level_and_scatter(border)
    flat = np.median(values) - level < 2 * scatter + 0.02 * peak
    return bool(flat and level < 0.7 * peak and level * values.size > 0.2 * values.sum())


def isolated(light: Array) -> Array:
    """The brightest streak alone, centred on its light."""
    smooth = cv2.GaussianBlur(light.astype(np.float32), (0, 0), 0.8)
    rows, columns = np.indices(light.shape)
    peak = np.unravel_index(smooth.argmax(), light.shape)
    level, scatter = _level_and_scatter(smooth[np.hypot(rows - peak[0], columns - peak[1]) < SURROUNDINGS])
    height = smooth[peak] - level
    # In a busy scene the scatter is not noise, and only the streak's own height can set the threshold.
    threshold = level + max(FAINT * height, min(DEVIATIONS * scatter, 0.4 * height))
    inside = _island(smooth > threshold, peak)
    if not height > DEVIATIONS * scatter or inside.mean() > 0.4:
        raise PlguiError("No streak of light stands out there. It takes a small lamp or glint on a dark background.")
    return _centred((light - (level + threshold) / 2).clip(0) * inside).light


def streaks_near(light: Array, near: tuple[int, int], grip: float) -> list[Streak]:
    """A few readings of the streak within `grip` of an (x, y) pixel, the fullest first.

    Whatever is broader than a line is taken for background, so the streak may lie on a sign or a lit wall. How much of
    the rest belongs to it cannot be told here: too low a threshold joins its neighbours, and too high a one breaks it.
    """
    smooth, streaks = cv2.GaussianBlur(light.astype(np.float32), (0, 0), 0.8), list[Streak]()
    rows, columns = np.indices(light.shape)
    distances = np.hypot(columns - near[0], rows - near[1])
    around = distances < SURROUNDINGS
    for width in LINE_WIDTHS:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
        lines = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, disc)
        peak = np.unravel_index(np.where(distances <= grip, lines, -np.inf).argmax(), light.shape)
        level, scatter = _level_and_scatter(lines[around])
        if not (height := lines[peak] - level) > LINE_DEVIATIONS * scatter:
            continue
        for share in SHARES:
            threshold = level + max(share * height, 2 * scatter)
            inside = _island(lines > threshold, peak)
            if inside[[0, -1]].any() or inside[:, [0, -1]].any() or inside.sum() > MOST_LENGTHS * width * _side(inside):
                continue
            streak = _centred((lines - (level + threshold) / 2).clip(0, height) * inside)
            if all(abs(np.log(len(streak.light) / len(other.light))) > UNLIKE for other in streaks):
                streaks.append(streak)
    return sorted(streaks[:MOST_READINGS], key=lambda streak: -len(streak.light))


def _island(lit: Array, peak: tuple[Any, ...]) -> Array:
    islands = cv2.connectedComponents(lit.astype(np.uint8))[1]
    return cv2.dilate((islands == islands[peak]).astype(np.uint8), np.ones((3, 3), np.uint8))


def _side(inside: Array) -> int:
    return max(cv2.boundingRect(inside)[2:])


def _centred(streak: Array) -> Streak:
    y, x = (round(float((streak * along).sum() / streak.sum())) for along in np.indices(streak.shape))
    radius = int(np.abs(np.argwhere(streak) - (y, x)).max()) + 1
    return Streak(np.pad(streak, radius)[y : y + 2 * radius + 1, x : x + 2 * radius + 1].astype(np.float32), (x, y))


def _level_and_scatter(values: Array) -> tuple[float, float]:
    level = float(np.median(values))
    return level, 1.48 * float(np.median(np.abs(values - level)))
