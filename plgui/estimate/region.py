"""Choosing where to measure the shake."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from plgui.photo.model import Photo, block_means
from plgui.photo.orientation import Box

SIDE = 384
"""Of the region, doubled for mosaics and large photos. Larger gathers more detail, and takes longer."""
LARGE_SIDE = 1500
LEAST_SHARE = 1 / 3
"""Of its side: a smaller patch than this is of no use, however small the region."""

ROLL_SIDE, FEWEST_PARTS, MOST_ROLL_REGIONS = 160, 6, 24
"""A roll is measured in several smaller squares, across each of which the kernel hardly changes."""

SURVEY_SIDE = 700
"""The photo is surveyed at a scale that leaves about this many pixels along its longer side."""


type Choice[**Sides] = Callable[Concatenate[Photo, Sides], tuple[Box, ...]]


def _remembered[**Sides](choose: Choice[Sides]) -> Choice[Sides]:
    """For as long as the photo lives. A choice across the frame reads all its samples."""
    choices = WeakKeyDictionary[Photo, dict[object, tuple[Box, ...]]]()

    @wraps(choose)
    def remembering(photo: Photo, /, *sides: Sides.args, **named: Sides.kwargs) -> tuple[Box, ...]:
        known, key = choices.setdefault(photo, {}), (*sides, *named.items())
        if key not in known:
            known[key] = choose(photo, *sides, **named)
        return known[key]

    return remembering


def choose_region(photo: Photo) -> Box:
    return best_box(photo, photo.frame, usual_side(photo))


def usual_side(photo: Photo) -> int:
    shortest = min(photo.frame[2:])
    return min(SIDE * (2 if photo.cell > 1 or shortest >= LARGE_SIDE else 1), int(0.85 * shortest))


@_remembered
def choose_roll_regions(photo: Photo) -> tuple[Box, ...]:
    """The best square of each part of the frame. A small photo has none: its roll could not be told from noise."""
    frame, most = photo.frame, (4, 3) if photo.frame.width >= photo.frame.height else (3, 4)
    across, down = (
        min(count, length // (ROLL_SIDE * photo.grey_binning)) for length, count in zip(frame[2:], most, strict=True)
    )
    if across * down < FEWEST_PARTS:
        return ()
    width, height, side = frame.width // across, frame.height // down, roll_side(photo)
    parts = (Box(column * width, row * height, width, height) for row in range(down) for column in range(across))
    return tuple(best_box(photo, centred_square(part.middle, 2 * side, part), side) for part in parts)


@_remembered
def choose_patches(photo: Photo, side: int, margin: int) -> tuple[Box, ...]:
    """For the judge: the best square in each of up to six parts of the frame. A small photo is one patch."""
    frame, most = photo.frame, (3, 2) if photo.frame.width >= photo.frame.height else (2, 3)
    inner = frame.grown(-min(margin, min(frame[2:]) // 8))
    across, down = (int(np.clip(length // side, 1, count)) for length, count in zip(inner[2:], most, strict=True))
    if across * down == 1:
        return (inner,)
    width, height = inner.width // across, inner.height // down
    corners = ((inner.left + column * width, inner.top + row * height) for row, column in np.ndindex(down, across))
    return tuple(best_box(photo, Box(left, top, width, height), side) for left, top in corners)


def roll_side(photo: Photo) -> int:
    return max(ROLL_SIDE * photo.grey_binning, min(photo.frame[2:]) // 10)


def resized(photo: Photo, region: Box, side: int) -> Box:
    """A square of another size: the best part of the region, or the region with its surroundings."""
    if side <= min(region.width, region.height):
        return best_box(photo, region, side)
    return centred_square(region.middle, side, photo.frame)


def around_region(photo: Photo, region: Box, side: int) -> Box:
    """Like `resized`. But a region that was made smaller is to keep something out, so it takes in less around it."""
    shares = (max(length / usual_side(photo), LEAST_SHARE) for length in region[2:])
    width, height = (
        min(side, max(length, round(share * side))) for length, share in zip(region[2:], shares, strict=True)
    )
    square = resized(photo, region, side)
    across, down = (
        centred_square(square.middle if length == side else region.middle, length, photo.frame)
        for length in (width, height)
    )
    return square if width == height == side else Box(across.left, down.top, across.width, down.height)


def best_box(photo: Photo, within: Box, side: int) -> Box:
    """The square whose edges stand out most from the noise in their weakest direction, away from clipped light.

    Edges that all run one way say nothing of the shake along them, so the measure is the smaller eigenvalue of the
    structure tensor. Of equally good squares the central one wins: lenses are sharpest there, and roll matters least.
    """
    width, height = min(side, within.width), min(side, within.height)
    factor = photo.cell * max(2, round(max(within.width, within.height) / SURVEY_SIDE / photo.cell))
    if min(width, height) < 4 * factor or (width, height) == (within.width, within.height):
        return centred_square(within.middle, side, within)
    samples = photo.samples[within.rows, within.columns]
    counts = block_means(samples, factor).mean(axis=2) * np.float32(photo.noise.photons)
    usable = cv2.dilate(photo.clipped_blocks(within, factor).view(np.uint8), np.ones((9, 9), np.uint8)) == 0
    # In units of the noise, and compressed, so that many fair edges count for more than one harsh one.
    level = cv2.GaussianBlur(2 * factor * np.sqrt(counts.clip(0) + photo.noise.read + 0.4), (0, 0), 0.8)
    down, across = np.gradient(level)
    weight = usable / np.sqrt(down**2 + across**2 + 4)
    box = (width // factor, height // factor)
    xx, xy, yy = (
        cv2.blur(product * weight, box, anchor=(0, 0))[: 1 + len(level) - box[1], : 1 + level.shape[1] - box[0]]
        for product in (across * across, across * down, down * down)
    )
    score = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    rows, columns = (np.linspace(-1, 1, length) for length in score.shape)
    row, column = np.unravel_index(
        ((score + 1e-6) * (1 - 0.15 * (rows[:, None] ** 2 + columns**2))).argmax(), score.shape
    )
    left, top = min(int(column) * factor, within.width - width), min(int(row) * factor, within.height - height)
    return Box(within.left + left, within.top + top, width, height)


def centred_square(middle: complex, side: int, within: Box) -> Box:
    """The square around a point, moved and cut as needed to lie within a box."""
    width, height = min(side, within.width), min(side, within.height)
    left = min(max(int(middle.real - width / 2), within.left), within.columns.stop - width)
    return Box(left, min(max(int(middle.imag - height / 2), within.top), within.rows.stop - height), width, height)
