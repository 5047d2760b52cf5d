"""Where the tiles lie. The grid depends only on the frame, so the preview's tiles are the export's."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.model import Shake

TILE = 864
"""A tile's longest side. Larger ones waste less on their halo, but fall out of the cache and stop less promptly."""
CELL_DRIFT, SMALLEST_CELL = 0.9, 112
"""By how many pixels the path may move from one cell to the next. Less is more exact, and much slower."""
ALIGNMENT = 8
"""The solver halves its canvas three times, and tiles that agree on where leave no seam."""
FEATHER = 16
"""Tiles and cells fade into each other over twice this many pixels."""


def tile_grid(frame: Box) -> list[Box]:
    """Near-equal tiles that cover the frame."""
    width, height = (aligned(side / math.ceil(side / TILE)) for side in (frame.width, frame.height))
    corners = ((left, top) for top in range(0, frame.height, height) for left in range(0, frame.width, width))
    return [Box(left, top, width, height).overlap(frame) for left, top in corners]


def overlapping(tile: Box, frame: Box) -> Box:
    """What is restored for a tile: enough more to fade it into its neighbours."""
    return tile.grown(FEATHER).overlap(frame)


def halves(box: Box) -> tuple[Box, Box]:
    """Cut across its longer side."""
    half = aligned(max(box[2:]) / 2)
    if box.width > box.height:
        return box._replace(width=half), box._replace(left=box.left + half, width=box.width - half)
    return box._replace(height=half), box._replace(top=box.top + half, height=box.height - half)


def joined(box: Box, parts: Sequence[Array]) -> Array:
    """The box's values from those of its halves."""
    return np.concatenate(parts, int(box.width > box.height))


def aligned(least: float) -> int:
    return ALIGNMENT * math.ceil(least / ALIGNMENT)


def snapped(box: Box, step: int = ALIGNMENT) -> Box:
    """Grown up and to the left, until it starts on multiples of the step."""
    across, down = box.left % step, box.top % step
    return Box(box.left - across, box.top - down, box.width + across, box.height + down)


def cells(shake: Shake, box: Box, frame: Box) -> Iterator[tuple[Box, Shake, Array | None]]:
    """The parts of a box that each get one kernel, with weights (height, width, 1) that sum to 1 where they overlap.

    They lie on a lattice that is fixed to the frame, and as fine as the roll and the lens need.
    """
    if shake.angles is None:
        yield box, shake, None
        return
    sway = math.radians(float(trajectory.curve(shake.angles[:, None]).std()))
    if shake.lens and shake.key_points is not None:  # As it is about two thirds of the way to a corner.
        spread = float(np.linalg.norm(trajectory.curve(shake.key_points).std(0)))
        sway = math.hypot(sway, spread * (abs(frame.middle) + abs(shake.lens.offset)) / shake.lens.focal_length**2)
    side = max(SMALLEST_CELL, CELL_DRIFT / max(sway, 1e-9))
    for (top, y, down), (left, x, across) in itertools.product(
        _strips(box.rows, frame.height, side), _strips(box.columns, frame.width, side)
    ):
        part = Box(left, top, len(across), len(down))
        yield part, shake.at(complex(x, y) - frame.middle), np.outer(down, across)[..., None]


def _strips(wanted: slice, length: int, side: float) -> Iterator[tuple[int, float, Array]]:
    """Along one axis: where each cell's wanted part starts, the cell's middle, and that part's weights."""
    step = aligned(length / math.ceil(length / side))
    for start in range(0, length, step):
        stop = min(start + step, length)
        part = slice(max(start - FEATHER, wanted.start), min(stop + FEATHER, wanted.stop))
        if part.start < part.stop:
            yield part.start, (start + stop) / 2, fade(part, slice(start, stop), length)


def fade(wanted: slice, own: slice, length: int) -> Array:
    """Along one axis of a frame: the weights of a tile or a cell, which with its neighbours' sum to 1."""
    pixels = np.arange(wanted.start, wanted.stop, dtype=np.float32) + 0.5
    rising = ((pixels - own.start) / (2 * FEATHER) + 0.5).clip(0, 1) if own.start else 1
    falling = ((pixels - own.stop) / (2 * FEATHER) + 0.5).clip(0, 1) if own.stop < length else 0
    return np.ones_like(pixels) * rising - falling
