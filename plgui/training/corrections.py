"""Training the corrector on its own output. A lesson costs a pass of the solver, so each is kept and replayed."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from plgui.estimate.initial.corrector import Corrector, input_planes
from plgui.estimate.initial.estimates import aligned, propose_kernels
from plgui.estimate.initial.proposer import SIZE, half_turned
from plgui.estimate.patch import Patch
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.shake import trajectory
from plgui.shake.renderer import render
from plgui.shake.tracing import traced
from plgui.training.episodes import MOVED, divergence, new_episode

SIDES = 160, 192, 224, 288
BATCH, KEPT = 20, 7000
FRESH = 0.57
"""The share of steps that add a picture's lessons. Fewer are quicker, and let the network learn them by heart."""
FILLING = 0.25
"""Until this share of the lessons is there, every step adds some."""


@dataclass(frozen=True)
class CorrectorRecipe:
    photographs: Sequence[Array]
    steps: int = 11_000
    learning_rate: float = 6e-4
    lessons: deque[Tensor] = field(default_factory=lambda: deque(maxlen=KEPT))

    def model(self) -> nn.Module:
        return channels_last(Corrector())

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        if len(self.lessons) < FILLING * KEPT or rng.random() < FRESH:
            self.lessons.extend(self._episode(model, rng, device))
        batch = torch.stack(
            [_turned(rng, self.lessons[index]) for index in rng.integers(len(self.lessons), size=BATCH)]
        )
        return divergence(model(batch[:, 4:]), batch[:, :4]).mean()

    @torch.no_grad()
    def _episode(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Iterator[Tensor]:
        """Each lesson is the four true kernels, then the inputs."""
        episode = new_episode(rng, self.photographs, int(rng.choice(SIDES)))
        while not MOVED < trajectory.extent(episode.path) < SIZE - 1:
            episode = new_episode(rng, self.photographs, int(rng.choice(SIDES)))
        patch = Patch.of(episode.photo, episode.photo.frame, 1, device)
        *_, (estimate, _) = propose_kernels(patch, torch.tensor(episode.kernel, device=device)[None], rounds=3)
        kernel = estimate = half_turned(estimate) if rng.random() < 0.1 else estimate
        for _ in range(rng.integers(2, 6)):
            if rng.random() < 0.2:  # As the search over key points leaves it.
                line = torch.tensor(render(traced(kernel[0].cpu().numpy()), SIZE, np), device=device)
                kernel = aligned(line[None], kernel, either_way=False)
            inputs = input_planes(patch, kernel, estimate, int(rng.integers(1 << 30)))
            yield torch.cat([torch.tensor(episode.truths(), device=device), inputs[0]])
            kernel = model(inputs).exp()


def _turned(rng: np.random.Generator, lesson: Tensor) -> Tensor:
    """Mirrored about the kernels' origin, and perhaps transposed."""
    for _ in range(rng.integers(1, 3)):
        lesson = (pad(lesson[..., 1:].flip(-1), (1, 0), "replicate") if rng.random() < 0.5 else lesson).mT
    return lesson if rng.random() < 0.5 else lesson.mT
