"""The one training loop: Muon for the hidden layers, AdamW for the rest, and a checkpoint to resume from."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from pickle import UnpicklingError
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from plgui.runtime.errors import PlguiError
from plgui.runtime.files import replacing
from plgui.runtime.weights import save_weights
from plgui.training.muon import Muon

WARM_UP_STEPS = 100
DECAY_SHARE = 0.6
"""The learning rate falls to zero over this last share of the steps. Until then a run can be lengthened freely."""
CHECKPOINT_STEPS = 500
SMALLEST_HIDDEN_SIDE = 24
"""Layers with fewer inputs or outputs than this are heads and tails, whose scale Muon would distort."""


class Recipe(Protocol):
    @property
    def steps(self) -> int: ...

    @property
    def learning_rate(self) -> float: ...

    def model(self) -> nn.Module: ...

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The loss on a fresh batch."""


def train(
    recipe: Recipe, steps: int, output: Path, device: torch.device, label: Mapping[str, str] = {}, seed: int = 0
) -> Iterator[tuple[int, float]]:
    """Yield each step's number and loss. The weights go to `output`. A run resumes from the checkpoint beside it."""
    torch.manual_seed(seed)
    model = recipe.model().to(device)
    hidden = dict.fromkeys(p for p in model.parameters() if p.ndim > 1 and min(p.shape[:2]) >= SMALLEST_HIDDEN_SIDE)
    others = [parameter for parameter in model.parameters() if parameter not in hidden]
    optimizers: tuple[torch.optim.Optimizer, ...] = (
        Muon(hidden),
        torch.optim.AdamW(others, weight_decay=0, betas=(0.9, 0.99), fused=True),
    )
    parts: tuple[nn.Module | torch.optim.Optimizer, ...] = (model, *optimizers)
    checkpoint, done = output.with_suffix(".checkpoint"), 0
    if checkpoint.exists():
        try:
            done, *states = torch.load(checkpoint, map_location=device, weights_only=True)
            for part, state in zip(parts, states, strict=True):
                part.load_state_dict(state)
        except (OSError, RuntimeError, ValueError, EOFError, UnpicklingError) as error:
            raise PlguiError(f"Cannot resume from {checkpoint}: it is damaged, or of another network.") from error
        save_weights(model, output, label)

    for step in range(done + 1, steps + 1):
        loss = recipe.loss(model, np.random.default_rng([step, seed]), device)
        model.zero_grad()
        torch.autograd.backward(loss)
        if nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = recipe.learning_rate * pace(step, steps)
                optimizer.step()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            with replacing(checkpoint) as file:
                torch.save([step, *(part.state_dict() for part in parts)], file)
            save_weights(model, output, label)
        yield step, loss.item()


def pace(step: int, steps: int) -> float:
    """The share of the learning rate."""
    return min(1, step / WARM_UP_STEPS, (steps + 1 - step) / (DECAY_SHARE * steps))
