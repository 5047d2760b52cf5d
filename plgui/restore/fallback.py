"""Carrying on when the GPU runs out of memory: with smaller tiles, and then on the CPU."""

import logging
import re
from collections.abc import Callable, Iterator
from functools import cache

import torch

from plgui.photo.orientation import Box
from plgui.restore.grid import halves
from plgui.runtime.errors import is_out_of_memory
from plgui.runtime.graphs import forget_graphs

CPU = torch.device("cpu")
LIBRARY_FAILURES = re.compile(
    "CU(FFT|DNN|BLAS|SOLVER)_(STATUS_)?(ALLOC_FAILED|INTERNAL_ERROR|NOT_INITIALIZED)|unable to find an engine"
)
"""These libraries take memory of their own, and do not say that it ran out."""
SMALLEST_SIDE = 192
"""Below this, most of a tile's memory goes to its halo."""


def in_pieces[Item](
    work: Callable[[Box, torch.device], Item], box: Box, device: torch.device, join: Callable[[Box, list[Item]], Item]
) -> Item:
    """What `work` makes of the box, which is halved for as long as it does not fit."""
    try:
        return work(box, device)
    except RuntimeError as error:
        if not _lacks_room(device, error):
            raise
    _make_room()
    if max(box[2:]) <= SMALLEST_SIDE:
        _say("The GPU is out of memory, so plgui is using the slower CPU.")
        return work(box, CPU)
    _say("The GPU is short of memory, so plgui is using smaller tiles.")
    return join(box, [in_pieces(work, half, device, join) for half in halves(box)])


def or_on_the_cpu[Item](steps: Callable[[torch.device], Iterator[Item]], device: torch.device) -> Iterator[Item]:
    """The steps, which start again on the CPU if they do not fit."""
    try:
        yield from steps(device)
        return
    except RuntimeError as error:
        if not _lacks_room(device, error):
            raise
    _make_room()
    _say("The GPU is out of memory, so plgui is using the slower CPU.")
    yield from steps(CPU)


def _lacks_room(device: torch.device, error: RuntimeError) -> bool:
    return device != CPU and (is_out_of_memory(error) or bool(LIBRARY_FAILURES.search(str(error))))


def _make_room() -> None:
    """Call it outside the handler, whose traceback still holds the failed attempt's tensors."""
    forget_graphs()
    if torch.cuda.is_initialized():
        torch.backends.cuda.cufft_plan_cache.clear()
        torch.cuda.empty_cache()


@cache
def _say(message: str) -> None:
    """Once, and not for every tile."""
    logging.getLogger(__name__).warning(message)
