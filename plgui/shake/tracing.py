"""From a kernel back to key points."""

import numpy as np

from plgui.runtime.arrays import Array
from plgui.shake import trajectory

MOMENTS = 28
MOST_PIXELS = 250
FAINT = 0.1
"""Pixels below this share of the brightest few are haze, not path."""
STARTS, ROUNDS = 12, 30
BENDING = 0.02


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
