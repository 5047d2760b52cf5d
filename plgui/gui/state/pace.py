"""How many pixels this computer can draft in time to keep up with a drag."""

import math
from statistics import median

from plgui.photo.orientation import Box

MOST_PIXELS, FEWEST_PIXELS = 750_000, 90_000
SECONDS = 1 / 30
"""For one picture."""
TIMINGS = 3
"""The first draft at a new size is slow, so it takes this many to tell."""


class Pace:
    def __init__(self) -> None:
        self.pixels: float = MOST_PIXELS
        self._rates: list[float] = []

    def note(self, pixels: float, seconds: float) -> None:
        """Each change of size costs a new spectrum, so it takes a large gap to make one."""
        self._rates.append(pixels / seconds)
        if len(self._rates) == TIMINGS:
            fitting, self._rates = min(max(median(self._rates) * SECONDS, FEWEST_PIXELS), MOST_PIXELS), []
            if not 0.8 < fitting / self.pixels < 1.5:
                self.pixels = fitting


def scale_within(pixels: float, area: Box, zoom: float) -> float:
    return min(zoom, 1, math.sqrt(pixels / (area.width * area.height)))
