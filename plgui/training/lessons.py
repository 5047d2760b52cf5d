"""A pool of simulated lessons. Each takes longer to make than to learn, so it is drawn several times."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

Lessons = Sequence[Tensor]
"""The first axis of each counts the lessons."""

STEPS_KEPT = 500
"""A lesson stays in the pool for about this many steps."""


@dataclass
class Pool:
    make: Callable[[np.random.Generator], Lessons]
    """One lesson, on the CPU. Beside a GPU, other processes call it."""
    fresh: int
    """Lessons made for each batch."""

    def __post_init__(self) -> None:
        self._stream: Iterator[Lessons] | None = None
        self._kept: Lessons = ()
        self._added, self._room = 0, STEPS_KEPT * self.fresh

    def batch(self, size: int, rng: np.random.Generator, device: torch.device) -> Lessons:
        """The first batches are smaller."""
        if self._stream is None:
            self._stream = self._lessons(int(rng.integers(2**62)), device)
        self.add([part.to(device, non_blocking=True) for part in next(self._stream)])
        held = min(self._added, self._room)
        places = torch.from_numpy(rng.choice(held, min(size, held), replace=False)).to(device)
        return [part[places] for part in self._kept]

    def add(self, lessons: Lessons) -> None:
        """They take the places of the oldest."""
        self._kept = self._kept or [part.new_empty(self._room, *part.shape[1:]) for part in lessons]
        places = (self._added + torch.arange(len(lessons[0]), device=lessons[0].device)) % self._room
        for kept, part in zip(self._kept, lessons, strict=True):
            kept[places] = part
        self._added += len(places)

    def _lessons(self, seed: int, device: torch.device) -> Iterator[Lessons]:
        cuda = device.type == "cuda"
        workers = torch.get_num_threads() - 1 if cuda else 0
        source, start = _Source(partial(_group, self.make, self.fresh, seed)), _on_one_thread
        return iter(
            DataLoader(
                source, None, sampler=itertools.count(), num_workers=workers, pin_memory=cuda, worker_init_fn=start
            )
        )


@dataclass(frozen=True)
class _Source(Dataset[Lessons]):
    group: Callable[[int], Lessons]

    def __getitem__(self, number: int) -> Lessons:
        return self.group(number)


@torch.no_grad()
def _group(make: Callable[[np.random.Generator], Lessons], count: int, seed: int, number: int) -> Lessons:
    rng = np.random.default_rng([seed, number])
    return [torch.cat(parts) for parts in zip(*(make(rng) for _ in range(count)), strict=True)]


def _on_one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)
