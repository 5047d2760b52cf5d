"""Where the tiles lie. The grid depends only on the frame, so the preview's tiles are the export's."""

import math

from plgui.photo.orientation import Box

TILE = 768
"""A tile's longest side. Larger ones waste less on their halo, but fall out of the cache and stop less promptly."""


def tile_grid(frame: Box) -> list[Box]:
    """Near-equal tiles that cover the frame."""
    width, height = (aligned(side / math.ceil(side / TILE)) for side in (frame.width, frame.height))
    corners = ((left, top) for top in range(0, frame.height, height) for left in range(0, frame.width, width))
    return [Box(left, top, width, height).overlap(frame) for left, top in corners]


def aligned(least: float) -> int:
    """The next multiple of 8. The solver halves its canvas three times, and tiles that agree on where leave no seam."""
    return 8 * math.ceil(least / 8)
