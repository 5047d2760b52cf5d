"""From a kernel, or from a line that was drawn by hand, back to key points."""

import cv2
import numpy as np

from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.renderer import reduced_kernel

MOMENTS = 28
MOST_PIXELS = 250
FAINT = 0.1
"""Pixels below this share of the brightest few are haze, not path."""
STARTS, ROUNDS = 12, 30
BENDING = 0.02
MOST_FITTED = 24
LOOSEST_FIT = 0.02
"""How far a fitted path may stray from a drawn line, as a share of its extent."""


def traced(kernel: Array, count: int = trajectory.KEY_POINTS) -> Array:
    """Centred key points of a path that spends its time where the kernel's light is.

    Each round matches the path's moments to the kernel's pixels by optimal transport, then refits the spline to the
    matches. The matching starts vague and sharpens, which untangles the random paths that it starts from.
    """
    brightest = np.argsort(kernel, axis=None)[::-1][:MOST_PIXELS]
    brightest = brightest[kernel.flat[brightest] > FAINT * kernel.flat[brightest[:10]].mean()]
    light = kernel.flat[brightest] / kernel.flat[brightest].sum()
    places = np.stack(np.unravel_index(brightest, kernel.shape)[::-1], axis=1).astype(np.float32)
    places -= light @ places
    spread = max(float(np.sqrt(light @ np.square(places).sum(1))), 0.5)

    basis = trajectory.spline_weights(count, (np.arange(MOMENTS) + 0.5) / MOMENTS)
    bends = np.diff(np.eye(count, dtype=np.float32), 2, axis=0)
    refit = np.linalg.solve(basis.T @ basis + BENDING * bends.T @ bends, basis.T)
    rng = np.random.default_rng(0)
    points = np.stack([trajectory.random_walk(rng, count, 3 * spread) for _ in range(STARTS)]).astype(np.float32)
    pull = np.ones((STARTS, MOMENTS, 1), np.float32)
    for blur in np.geomspace(0.6 * spread + 0.5, 0.07 * spread + 0.4, ROUNDS).tolist():
        path = basis @ points
        distances = np.square(path).sum(2, keepdims=True) - 2 * path @ places.T + np.square(places).sum(1)
        nearness = (1 + distances / (6 * blur**2)) ** -3  # Heavy tails, so that no pixel is out of reach.
        for _ in range(2):
            shares = MOMENTS * light / (pull.mT @ nearness)
            pull = 1 / (nearness @ shares.mT)
        plan = pull * nearness * shares
        points = refit @ (plan @ places)
    cost = (plan * distances).sum((1, 2)) + BENDING * np.square(bends @ points).sum((1, 2))
    return trajectory.centred(points[cost.argmin()])


def traced_at_any_size(kernel: Array) -> Array:
    """For a kernel that may be long, or as thick as a lamp. A thick line is reduced, or the path would zigzag."""
    line = (kernel > 2 * FAINT * kernel.max()).astype(np.uint8)
    thickness = float(cv2.distanceTransform(np.pad(line, 1), cv2.DIST_L2, 3).max())
    factor = max(1.0, thickness / 2, (np.count_nonzero(kernel > FAINT * kernel.max()) / (0.7 * MOST_PIXELS)) ** 0.5)
    return np.asarray(factor * traced(reduced_kernel(kernel.clip(0), factor)), np.float32)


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
