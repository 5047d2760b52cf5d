"""Sharing work between cores. Each core gets a whole piece, such as a tile, and not a slice of every operation.

No core then waits for another, so small operations scale, and a busy machine costs only its share.
"""

import itertools
import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache

import torch

from plgui.runtime.interruption import still_wanted

MOST_WORKERS = 8
"""Each holds a tile's working memory."""


def workers_for(count: int) -> int:
    """How many of so many pieces run at once. Too few to fill half the cores take turns, each using them all."""
    cores = min(torch.get_num_threads(), MOST_WORKERS)
    return min(count, cores) if 2 * count >= cores else 1


def as_finished[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], most: int = MOST_WORKERS
) -> Iterator[tuple[int, Result]]:
    """Each item's index and result, without gradients. Closing the iterator interrupts the work that is under way."""
    workers, waiting, work = min(most, workers_for(len(items))), enumerate(items), torch.inference_mode()(work)
    if workers < 2:
        yield from ((index, work(item)) for index, item in waiting)
        return
    pool, closed, running = _pool(torch.get_num_threads(), os.getpid()), threading.Event(), dict[Future[Result], int]()

    def watched(item: Item) -> Result:
        wanted = still_wanted.get()
        still_wanted.set(lambda: wanted() and not closed.is_set())
        return work(item)

    def begin(count: int) -> None:
        for index, item in itertools.islice(waiting, count):
            running[pool.submit(copy_context().run, watched, item)] = index

    try:
        begin(workers)
        while running:
            done = wait(running, return_when=FIRST_COMPLETED).done
            results = [(running.pop(future), future.result()) for future in done]
            begin(len(done))
            yield from results
    finally:
        closed.set()


def side_by_side[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    results = dict(as_finished(work, items))
    return [results[index] for index in range(len(items))]


def paced[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Generator[None, None, list[Result]]:
    """`side_by_side`, with a pause as each piece finishes."""
    results = {}
    for index, result in as_finished(work, items):
        results[index] = result
        yield None
    return [results[index] for index in range(len(items))]


@cache
def _pool(threads: int, _process: int) -> ThreadPoolExecutor:
    """Inside it torch has one thread, so work that is shared out again just runs in turn. A fork needs its own."""
    size = min(threads, MOST_WORKERS)
    pool, all_started = ThreadPoolExecutor(size, "plgui"), threading.Barrier(size)

    def narrow(_: int) -> None:
        torch.get_num_threads()  # A thread's first call sets its count from the default.
        torch.set_num_threads(1)
        all_started.wait()

    list(pool.map(narrow, range(size)))
    torch.set_num_threads(threads)  # The workers have also changed that default.
    return pool
