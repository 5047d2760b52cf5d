"""Teaching the scout to answer as the grey solver does, for the rough kernels and the light that a search gives it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from plgui.estimate.objective import BRIGHTEST
from plgui.restore.solver import SCOUT_ROUNDS, Solver
from plgui.restore.solvers import solver_named
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.training.captures import Blur, Capture, random_batch, random_shake
from plgui.training.errors import solver_loss

WRONG_KERNELS = 0.8
KEPT_ROUNDS = 0, 2


@dataclass(frozen=True)
class ScoutRecipe:
    photographs: Sequence[Array]
    steps: int = 16_000
    learning_rate: float = 1e-3

    def model(self) -> nn.Module:
        """It starts from the grey solver's first and last rounds."""
        scout, known = Solver(1, SCOUT_ROUNDS), solver_named("default", 1, torch.device("cpu")).state_dict()
        known["strengths"] = known["strengths"][list(KEPT_ROUNDS)]
        known["dial.weight"] = known["dial.weight"].unflatten(0, (-1, 4))[list(KEPT_ROUNDS)].flatten(0, 1)
        last = f"refiners.{KEPT_ROUNDS[1]}."
        scout.load_state_dict({name: known[name.replace("refiners.1.", last)] for name in scout.state_dict()})
        return channels_last(scout)

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        capture = Capture.batch(random_batch(rng, self.photographs, 1, _mostly_wrong), device).at_most(BRIGHTEST)
        inputs = capture.observation, capture.transfer, capture.uncertainty
        return solver_loss(model(*inputs), replace(capture, scene=solver_named("default", 1, device)(*inputs)))


def _mostly_wrong(rng: np.random.Generator, scene: Array, _: float) -> Blur:
    """A search never tells the solver of any uncertainty."""
    return random_shake(rng, scene, WRONG_KERNELS)._replace(uncertainty=0.0)
