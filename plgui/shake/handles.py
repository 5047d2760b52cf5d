"""Editing a path that has many key points. A few are its *handles*, and those between are detail that follows them."""

import math
from collections.abc import Collection

import numpy as np

from plgui.runtime.arrays import Array
from plgui.shake import trajectory

MOST_HANDLES = 10
"""A path with more key points than this has about as many handles as a plain one has points."""


def handles_of(count: int) -> list[int]:
    """The indices of a path's handles. They depend on nothing else, so that no edit makes them jump."""
    stride = 1 if count <= MOST_HANDLES else math.ceil(count / trajectory.KEY_POINTS)
    return np.linspace(0, count - 1, math.ceil((count - 1) / stride) + 1).round().astype(int).tolist()


def moved(key_points: Array, index: int, by: Array, pinned: Collection[int] = ()) -> Array:
    """With one point moved. A handle takes the detail along, less and less of it up to the next handle or pin."""
    indices, handles = np.arange(len(key_points)), handles_of(len(key_points))
    anchors = np.union1d(handles, list(pinned)) if index in handles else indices
    nearness = np.interp(indices, anchors, anchors == index)
    return np.asarray(key_points + np.sin(np.pi / 2 * nearness)[:, None] ** 2 * by, np.float32)
