"""Finding the look that turns a RAW file's light into its embedded preview."""

from collections.abc import Iterator

import cv2
import numpy as np

from plgui.develop import gamut
from plgui.develop.look import KNOTS, SOFTNESS, Look
from plgui.photo import srgb
from plgui.photo.orientation import Orientation
from plgui.runtime.arrays import Array

SIDE, MOST_SAMPLES = 96, 1200
LEAST_LIKENESS = 0.8
"""A preview whose tones agree less than this with the photo's, by their ranks, is of something else."""
TOLERANCE = 0.02
"""In display values. Places that differ by more count for less, since the two pictures never quite line up."""
MATRIX_WEIGHT, SLOPE_WEIGHT, BEND_WEIGHT, SOFTNESS_WEIGHT = 0.012, 0.001, 0.005, 0.002
"""How firmly tones and colours that the picture lacks are held to the filmic look."""
ROUNDS, NUDGE, DAMPINGS = 12, 2e-3, (1e-6, 1e-5, 1e-4, 1e-3, 1e-2)


def matched(light: Array, preview: Array, white: float, orientation: Orientation) -> Look | None:
    """For two small pictures in linear sRGB, of which the first is in the sensor's orientation."""
    _, light, preview = max(_pairs(light, preview, orientation), key=lambda pair: pair[0])
    if not _likeness(light, preview) >= LEAST_LIKENESS:
        return None
    wanted = srgb.encode(preview)
    # At an edge, the mean of a curve is not the curve of the mean.
    flatness = 1 / (1 + np.square(cv2.morphologyEx(wanted, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2) / 0.08))
    chosen = np.random.default_rng(0).permutation(flatness.size)[:MOST_SAMPLES]
    light, wanted = (picture.reshape(1, -1, 3)[:, chosen] for picture in (light, wanted))
    weights = np.sqrt(flatness.ravel()[chosen] / flatness.ravel()[chosen].sum()).repeat(3)

    def misses(values: Array) -> Array:
        look = _look(values)
        inside = gamut.compressed(cv2.transform(light, look.matrix), look.softness, 1)
        return np.asarray(srgb.encode(look.toned(inside.clip(0, white), white, 0)) - wanted).ravel()

    def cost(values: Array) -> float:
        fit = np.square(weights * TOLERANCE) @ np.log1p(np.square(misses(values) / TOLERANCE))
        return float(fit + np.square(prior @ values).sum())

    prior = _prior()
    starts = (np.concatenate([np.zeros(10), np.full(len(KNOTS), stops)]) for stops in np.arange(-2.75, 8))
    values = min(starts, key=lambda values: np.abs(weights * misses(values)).sum())
    for _ in range(ROUNDS):  # Of Levenberg and Marquardt's method.
        now, before = misses(values), cost(values)
        trust = weights / np.sqrt(1 + np.square(now / TOLERANCE))
        jacobian = np.transpose([(misses(values + step) - now) / NUDGE * trust for step in NUDGE * np.eye(len(values))])
        hessian = np.einsum("ni,nj->ij", jacobian, jacobian) + prior.T @ prior
        gradient = np.einsum("ni,n->i", jacobian, now * trust) + prior.T @ prior @ values
        steps = (np.linalg.solve(hessian + damping * np.eye(len(values)), gradient) for damping in DAMPINGS)
        values = min([values, *(values - step.clip(-2, 2) for step in steps)], key=cost)
        if cost(values) > 0.995 * before:
            break
    return _look(values)


def _look(values: Array) -> Look:
    return Look(np.eye(3) + values[:9].reshape(3, 3), values[10:], min(SOFTNESS * float(np.exp(values[9])), 0.3))


def _prior() -> Array:
    """The matrix whose product with the values is kept small."""
    own, bends = np.split(np.eye(10 + len(KNOTS)), [10])
    colours = MATRIX_WEIGHT * own[:9], 10 * MATRIX_WEIGHT * own[:9].sum(0, keepdims=True), SOFTNESS_WEIGHT * own[9:]
    return np.vstack([*colours, SLOPE_WEIGHT * np.diff(bends, axis=0), BEND_WEIGHT * np.diff(bends, 2, axis=0)])


def _pairs(light: Array, preview: Array, orientation: Orientation) -> Iterator[tuple[float, Array, Array]]:
    """Each way in which the two may line up, with their likeness. Previews may be upright, cropped or letterboxed."""
    for turned in (preview, orientation.inverse.image(preview)):
        for aspect in (picture.shape[1] / len(picture) for picture in (light, turned)):
            size = tuple(max(2, round(SIDE * min(1, share))) for share in (aspect, 1 / aspect))
            first, second = (
                cv2.resize(_middle(each, aspect), size, interpolation=cv2.INTER_AREA) for each in (light, turned)
            )
            yield _likeness(first, second), first, second


def _middle(picture: Array, aspect: float) -> Array:
    height, width = picture.shape[:2]
    top, left = (
        int(max(0, side - wanted) / 2 + 0.25) for side, wanted in ((height, width / aspect), (width, height * aspect))
    )
    return np.ascontiguousarray(picture[top : height - top, left : width - left], np.float32)


def _likeness(first: Array, second: Array) -> float:
    """Spearman's correlation of their brightness. 0 if either is blank."""
    ranks = []
    for tones in (np.sqrt(picture.clip(0)).sum(2).ravel() for picture in (first, second)):
        if np.ptp(tones) < 0.02:
            return 0.0
        ranks.append(np.searchsorted(np.sort(tones), tones))
    return float(np.corrcoef(np.array(ranks, float))[0, 1])
