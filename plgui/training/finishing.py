"""Teaching the networks that stand in for the solver or follow it. Each starts from the shipped colour solver."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from plgui.photo.model import block_means
from plgui.restore.denoiser import Denoiser
from plgui.restore.finisher import Finisher, setting_of
from plgui.restore.half_size import HalfSizeSolver
from plgui.restore.solution import Layout, Problem, solved
from plgui.restore.solvers import solver_named
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.training.captures import Capture, as_planes
from plgui.training.errors import restoration_error, solver_loss
from plgui.training.exposures import Conditions, Range, random_exposure
from plgui.training.lessons import Lessons, Pool

CPU = torch.device("cpu")
UNSEEN = 4e-5

DIM = Conditions(
    {"bayer": Range(0.74, 0.5, 600), "x-trans": Range(0.14, 0.5, 600), "linear": Range(0.12, 0.3, 300)},
    (Range(0.6, 12, 50), Range(0.1, 4, 12), Range(0.3, 40, 200)),
    grey=0,
    nights=0.18,
)
BRIGHT = Conditions(
    {
        "processed": Range(0.45, 60, 12_000),
        "bayer": Range(0.2, 100, 6000),
        "x-trans": Range(0.04, 100, 6000),
        "linear": Range(0.31, 80, 50_000),
    },
    (Range(0.58, 8, 45), Range(0.12, 2, 12), Range(0.3, 30, 140)),
)
STILL = Conditions(
    {
        "processed": Range(0.2, 10, 6000),
        "bayer": Range(0.54, 0.3, 3000),
        "x-trans": Range(0.1, 0.5, 3000),
        "linear": Range(0.16, 0.3, 5000),
    },
    grey=0.25,
)

MOST_ROUNDS, WORTHWHILE = 4, 0.95
"""The finisher's answer becomes a lesson for the next round, if it left less than that share of the error."""


@dataclass(frozen=True)
class PooledRecipe(ABC):
    photographs: Sequence[Array]
    panoramas: Sequence[Array] = ()
    steps: int = 10_000
    learning_rate: float = 5e-4
    batch: int = 4
    fresh: int = 2
    """Lessons made for each step."""

    @abstractmethod
    def model(self) -> nn.Module: ...

    @abstractmethod
    def lesson(self, rng: np.random.Generator) -> Lessons: ...

    @abstractmethod
    def score(self, model: nn.Module, lessons: Lessons) -> Tensor: ...

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        return self.score(model, self._pool.batch(self.batch, rng, device))

    @cached_property
    def _pool(self) -> Pool:
        return Pool(replace(self).lesson, self.fresh)  # Other processes get a copy that has no pool.

    def _problem(self, rng: np.random.Generator, side: int, conditions: Conditions) -> tuple[Problem, Array]:
        photo, shake, truth = random_exposure(rng, self.photographs, self.panoramas, side, conditions)
        return Problem(photo, shake, Layout(photo.frame, (side, side), photo.frame), CPU), truth


@dataclass(frozen=True)
class HalfSizeRecipe(PooledRecipe):
    steps: int = 2_500
    learning_rate: float = 1.5e-4

    def model(self) -> nn.Module:
        model = HalfSizeSolver()
        model.solver.load_state_dict(_colour_solver())
        return channels_last(model)

    def lesson(self, rng: np.random.Generator) -> Lessons:
        problem, truth = self._problem(rng, 192, DIM)
        binned = problem.binned(2)
        return *Capture.of(binned, block_means(truth, 2)).tensors, as_planes(truth) / binned.unit

    def score(self, model: nn.Module, lessons: Lessons) -> Tensor:
        binned = Capture.of_tensors(lessons[:-1], any_processed=False)
        small, scene = model(binned.observation, binned.transfer, binned.uncertainty)
        observation = replace(binned.observation, seen=interpolate(binned.observation.seen[:, :1], scale_factor=2.0))
        error = restoration_error(scene, replace(binned, observation=observation, scene=lessons[-1]))
        # The guard reads the small scene.
        return error.pow(0.3).mean() + 0.15 * solver_loss(small, binned)


@dataclass(frozen=True)
class DenoiserRecipe(PooledRecipe):
    steps: int = 23_000
    learning_rate: float = 1.5e-3
    batch: int = 6

    def model(self) -> nn.Module:
        model = Denoiser()
        model.refiner.load_state_dict(_last_round())
        return channels_last(model)

    def lesson(self, rng: np.random.Generator) -> Lessons:
        problem, truth = self._problem(rng, 96, STILL)
        return *Capture.of(problem, truth).tensors, setting_of(problem.photo)

    def score(self, model: nn.Module, lessons: Lessons) -> Tensor:
        capture = Capture.of_tensors(lessons[:-1])
        return restoration_error(model(capture.observation, lessons[-1]), capture, UNSEEN).pow(0.2).mean()


@dataclass(frozen=True)
class FinisherRecipe(PooledRecipe):
    def model(self) -> nn.Module:
        finisher, known = Finisher(), _colour_solver()
        state = finisher.state_dict()
        state |= {name: known[name] for name in state if name.startswith("context") or name == "summary.0.bias"}
        state |= {f"refiner.{name}": part for name, part in _last_round().items() if f"refiner.{name}" in state}
        state["summary.0.weight"][:, : known["summary.0.weight"].shape[1]] = known["summary.0.weight"]
        finisher.load_state_dict(state)
        return channels_last(finisher)

    def lesson(self, rng: np.random.Generator) -> Lessons:
        problem, truth = self._problem(rng, 128, BRIGHT)
        rough = solved(problem)
        start = (rough.scene * (rough.problem.unit / problem.unit)).expand(-1, 3, -1, -1)
        return *Capture.of(problem, truth).tensors, start, setting_of(problem.photo)

    def score(self, model: nn.Module, lessons: Lessons) -> Tensor:
        *tensors, start, setting = lessons
        capture = Capture.of_tensors(tensors)
        scene = model(capture.observation, capture.transfer, capture.uncertainty, start, setting)
        left = restoration_error(scene, capture, UNSEEN) / restoration_error(start, capture, UNSEEN)
        # That setting is done / (1 + done).
        later = torch.cat([setting[:, :-1], 1 / (2 - setting[:, -1:])], 1)
        again = ((left < WORTHWHILE) & (later[:, -1] < 1 - 1 / (MOST_ROUNDS + 0.5))).nonzero()[
            : round(self.fresh / 3), 0
        ]
        self._pool.add([part[again] for part in (*tensors, scene.detach(), later)])
        # Harm costs more than it would in dB, and yet one bad lesson does not swamp its batch.
        return left.pow(0.4).mean()


def _colour_solver() -> dict[str, Tensor]:
    return solver_named("default", 3, CPU).state_dict()


def _last_round() -> dict[str, Tensor]:
    """The colour solver's last U-Net, with smaller answers."""
    state = {name.split(".", 2)[2]: part for name, part in _colour_solver().items() if name.startswith("refiners.2.")}
    return state | {"tail.weight": 0.3 * state["tail.weight"]}
