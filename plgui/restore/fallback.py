"""Carrying on when the GPU runs out of memory: with smaller tiles, and then on the CPU."""

import logging
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar

import torch

from plgui.photo.orientation import Box
from plgui.restore.grid import halves

Item = TypeVar("Item")
CPU = torch.device("cpu")
SMALLEST_SIDE = 192
"""Below this, most of a tile's memory goes to its halo."""


def in_pieces(
    work: Callable[[Box, torch.device], Item], box: Box, device: torch.device, join: Callable[[Box, list[Item]], Item]
) -> Item:
    """What `work` makes of the box, which is halved for as long as it does not fit."""
    try:
        return work(box, device)
    except torch.OutOfMemoryError:
        if device == CPU:
            raise
    # Only out here are the failed attempt's tensors freed.
    if max(box[2:]) <= SMALLEST_SIDE:
        _say("The GPU is out of memory, so plgui is using the slower CPU.")
        return work(box, CPU)
    _say("The GPU is short of memory, so plgui is using smaller tiles.")
    return join(box, [in_pieces(work, half, device, join) for half in halves(box)])


def or_on_the_cpu(steps: Callable[[torch.device], Iterator[Item]], device: torch.device) -> Iterator[Item]:
    """The steps, which start again on the CPU if they do not fit."""
    try:
        yield from steps(device)
        return
    except torch.OutOfMemoryError:
        if device == CPU:
            raise
    _say("The GPU is out of memory, so plgui is using the slower CPU.")
    yield from steps(CPU)


@cache
def _say(message: str) -> None:
    """Once, and not for every tile."""
    logging.getLogger(__name__).warning(message)
