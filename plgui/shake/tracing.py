"""From a kernel, or from a line that was drawn by hand, back to key points."""

import math
from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.renderer import reduced_kernel

Fits = tuple[Array, Array]

CACHED_VALUES = 300_000
"""Starts are settled in groups whose distances fit the processor's cache."""
MOMENTS = 28
MOST_PIXELS = 250
FAINT = 0.1
"""Pixels below this share of the brightest few are haze, not path."""
SPECK = 0.08
"""An island with less than this share of the light is no part of the path."""
STARTS, ROUNDS = 48, 24
"""With fewer starts, a hairpin often settles as a zigzag."""
BENDING = 0.04
LEAST_MISS = 0.4
"""In pixels². Among several kernels, one that is a mere dot would otherwise outweigh the rest."""
RIDGE = 1e-5
MOST_FITTED = 24
LOOSEST_FIT = 0.02
"""How far a fitted path may stray from a drawn line, as a share of its extent."""


def traced(kernel: Array, count: int = trajectory.KEY_POINTS) -> Array:
    """Centred key points of a path that spends its time where the kernel's light is."""
    return traced_across([kernel], np.eye(2, dtype=np.float32)[None], count)[0]


def traced_across(
    kernels: Sequence[Array],
    views: Array,
    count: int,
    either_way: bool = False,
    tries: int = STARTS,
    each: Callable[[Callable[[Array], Fits], Sequence[Array]], Iterable[Fits]] = map,
) -> Fits:
    """Centred poses (count, size) whose path in each view, poses @ view, follows that view's kernel.

    `views` are (kernels, size, 2). With `either_way`, any kernel may be half-turned. Also returns each kernel's mean
    squared distance from its path. `each` maps a function over groups of starts.

    Each round matches the path's moments to the kernels' pixels by optimal transport, then refits the spline to the
    matches. The matching starts vague and sharpens, which untangles the random paths that it starts from.
    """
    places, light = _bright_pixels(kernels)
    spread = max(float(np.sqrt((light * np.square(places).sum(2)).sum(1).mean())), 0.5)
    places, light = np.stack([places, -places][: 1 + either_way]), light[:, None]
    basis = trajectory.spline_weights(count, (np.arange(MOMENTS) + 0.5) / MOMENTS)
    bends, size = np.diff(np.eye(count, dtype=np.float32), 2, axis=0), views.shape[1]
    refit = np.linalg.solve(basis.T @ basis + BENDING * bends.T @ bends, basis.T)
    lengths, rng = np.square(places).sum(3, keepdims=True), np.random.default_rng(0)
    terms = np.concatenate([-2 * places, np.ones_like(lengths), lengths], 3).mT.copy()

    walks = [[trajectory.random_walk(rng, count, 3 * spread) for _ in range(0, size, 2)] for _ in range(tries)]
    poses = np.array([np.hstack(walk)[:, :size] for walk in walks], np.float32)

    def settled(poses: Array) -> Fits:
        # The axes are start, way round, kernel, moment and pixel.
        pull = np.ones((MOMENTS, 1), np.float32)
        for blur in np.geomspace(0.15 * spread + 0.5, 0.02 * spread + 0.28, ROUNDS).tolist():
            path = (basis @ poses)[:, None, None] @ views
            squares = np.square(path).sum(4, keepdims=True)
            distances = np.concatenate([path, squares, np.ones_like(squares)], 4) @ terms
            nearness = distances + np.float32(6 * blur**2)
            np.divide(np.float32(6 * blur**2), nearness, out=nearness)
            nearness *= nearness * nearness  # Heavy tails, so that no pixel is out of reach.
            for _ in range(2):
                shares = MOMENTS * light / (pull.mT @ nearness)
                pull = 1 / (nearness @ shares.mT)
            # The plan of the transport is pull · nearness · shares.
            misses = (pull.mT @ (nearness * distances) @ shares.mT)[..., 0, 0] / MOMENTS + LEAST_MISS * (
                len(kernels) > 1
            )
            # A kernel that fits badly has less of a say, and of its two ways round only the better has any.
            say = ((misses == misses.min(1, keepdims=True)) / (misses + blur**2) ** 2)[..., None, None]
            matched = (say * pull * (nearness @ (shares.mT * places)) @ views.mT).sum((1, 2))
            # Where one kernel has all the say, its shift cannot be told from a roll. The ridge then shares it out.
            normal = (say * views @ views.mT).sum((1, 2))
            ridge = RIDGE * normal[:, :1, :1] * np.eye(size, dtype=np.float32)
            poses = refit @ np.linalg.solve(normal + ridge, matched.mT).mT
        return poses, misses.min(1)

    groups = np.array_split(poses, min(tries, math.ceil(tries * MOMENTS * places[..., 0].size / CACHED_VALUES)))
    poses, misses = map(np.concatenate, zip(*each(settled, groups), strict=True))
    costs = np.exp(np.log(misses).mean(1)) + BENDING / MOMENTS * np.square(bends @ poses).sum((1, 2))
    # With no price on length, a thick line is traced there and back.
    travel = np.linalg.norm(np.diff((basis @ poses)[:, None] @ views, axis=2), axis=3).sum(2).mean(1)
    best = (costs * (travel + 2) ** 0.75).argmin()
    return trajectory.centred(poses[best]), misses[best]


def traced_at_any_size(kernel: Array, count: int = trajectory.KEY_POINTS) -> Array:
    """For a kernel that may be long, or as thick as a lamp. A thick line is reduced, or the path would zigzag."""
    line = (kernel > 0.2 * kernel.max()).astype(np.uint8)
    thickness = float(cv2.distanceTransform(np.pad(line, 1), cv2.DIST_L2, 3).max())
    factor = max(1.0, thickness / 2, (np.count_nonzero(kernel > FAINT * kernel.max()) / (0.7 * MOST_PIXELS)) ** 0.5)
    return np.asarray(factor * traced(reduced_kernel(kernel.clip(0), factor), count), np.float32)


def fitted(stroke: Array) -> Array:
    """As few key points as follow a line of (x, y) positions at an even speed."""
    along = np.append(0, np.linalg.norm(np.diff(stroke, axis=0), axis=1).cumsum())
    times = np.linspace(0, 1, trajectory.CURVE_SAMPLES)
    line = np.stack([np.interp(times * along[-1], along, axis) for axis in stroke.T], 1)
    for count in range(trajectory.KEY_POINTS, MOST_FITTED + 1, 2):
        points = np.linalg.lstsq(trajectory.spline_weights(count, times), line)[0].astype(np.float32)
        if np.abs(trajectory.curve(points) - line).max() <= LOOSEST_FIT * np.ptp(line, axis=0).max() + 0.2:
            break
    return points


def _bright_pixels(kernels: Sequence[Array]) -> tuple[Array, Array]:
    """Their (x, y) from each kernel's centre of light, (kernels, pixels, 2), and their shares of it."""
    values = np.stack([without_specks(kernel).ravel() for kernel in kernels])
    brightest = np.argsort(values)[:, ::-1][:, :MOST_PIXELS]
    light = np.take_along_axis(values, brightest, 1)
    light = light * (light > FAINT * light[:, :10].mean(1, keepdims=True))
    needed = np.count_nonzero(light.any(0))
    light = (light[:, :needed] / light.sum(1, keepdims=True)).astype(np.float32)
    places = np.stack(np.unravel_index(brightest[:, :needed], kernels[0].shape)[::-1], axis=2).astype(np.float32)
    return places - light[:, None] @ places, light


def without_specks(kernel: Array) -> Array:
    lit = kernel > FAINT * kernel.max() / 3
    islands = cv2.connectedComponents(cv2.dilate(lit.view(np.uint8), np.ones((2, 2), np.uint8)))[1].astype(int)
    light = np.bincount(islands.ravel(), (kernel * lit).ravel())
    return np.asarray(kernel * (light >= min(SPECK * light.sum(), light.max()))[islands])
