"""Turning a stage's steps into the search's progress."""

from collections.abc import Generator, Sequence

import numpy as np

from plgui.estimate.progress import Progress, Stage
from plgui.runtime.arrays import Array
from plgui.shake.model import Shake


def reported[Outcome](
    steps: Generator[Shake | Array | None, None, Outcome], stage: Stage, shares: Sequence[float], count: int
) -> Generator[Progress, None, Outcome]:
    """Turn at most `count` steps, each a new shake, a new path or None, into progress between two `shares`."""
    done, (begin, end) = 0, shares
    while True:
        try:
            step = next(steps)
        except StopIteration as stop:
            return stop.value
        done += 1
        shake = Shake.along(step) if isinstance(step, np.ndarray) else step
        yield Progress(stage, min(begin + (end - begin) * done / count, end), shake)
