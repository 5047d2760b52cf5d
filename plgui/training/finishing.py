"""Teaching the finisher to improve the shipped solver's scenes, and then its own."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from plgui.photo.adjustments import UNADJUSTED
from plgui.restore.finisher import Finisher, history_of
from plgui.restore.finishing import roughly, unfinished
from plgui.restore.solution import Layout
from plgui.restore.solvers import solver_named
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.shake.renderer import span
from plgui.training.captures import Capture, as_planes
from plgui.training.errors import restoration_error
from plgui.training.exposures import random_exposure

SIDE = 128
BATCH, FRESH, KEPT = 4, 1, 600
"""Lessons: in a step, made for each step, and kept to be drawn again."""
UNSEEN, DIM = 4e-5, 100
MOST_ROUNDS, WORTHWHILE = 4, 0.95
"""The finisher's answer becomes a lesson for the next round, if it left less than that share of the error."""
CPU = torch.device("cpu")


class Lesson(NamedTuple):
    capture: Capture
    start: Tensor
    shot: float
    colours: int
    binning: int
    done: int = 0


@dataclass(frozen=True)
class FinisherRecipe:
    photographs: Sequence[Array]
    panoramas: Sequence[Array] = ()
    steps: int = 10_000
    learning_rate: float = 5e-4
    lessons: deque[Lesson] = field(default_factory=lambda: deque(maxlen=KEPT))

    def model(self) -> nn.Module:
        """It starts from the colour solver's last round."""
        finisher, known = Finisher(), solver_named("default", 3, CPU).state_dict()
        state = finisher.state_dict()
        for name in state:
            if name.startswith(("refiner", "context")) or name == "summary.0.bias":
                state[name] = known[name.replace("refiner.", "refiners.2.")].clone()
        state["summary.0.weight"][:, : known["summary.0.weight"].shape[1]] = known["summary.0.weight"]
        state["refiner.tail.weight"] *= 0.3
        finisher.load_state_dict(state)
        return channels_last(finisher)

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        for _ in range(FRESH if len(self.lessons) > KEPT / 4 else BATCH):
            self.lessons.append(new_lesson(rng, self.photographs, self.panoramas))
        lessons = [self.lessons[index] for index in rng.integers(len(self.lessons), size=BATCH)]
        scenes, left = errors_left(model, lessons, device)
        for lesson, scene, share in zip(lessons, scenes.detach().cpu().split(1), left.tolist(), strict=True):
            if share < WORTHWHILE and lesson.done + 1 < MOST_ROUNDS and rng.random() < 0.22:
                self.lessons.append(lesson._replace(start=scene, done=lesson.done + 1))
        return eased(left).mean()


def eased(left: Tensor) -> Tensor:
    """Harm costs more than it would in dB, and yet one bad lesson does not swamp its batch."""
    return left**0.4


def errors_left(model: nn.Module, lessons: Sequence[Lesson], device: torch.device) -> tuple[Tensor, Tensor]:
    """The finisher's scenes, and the error of each over that of its start."""
    capture = Capture.batch([lesson.capture for lesson in lessons], device)
    starts = torch.cat([lesson.start for lesson in lessons]).to(device)
    history = torch.cat([history_of(*lesson[2:]) for lesson in lessons]).to(device)
    scenes = model(capture.observation, capture.transfer, capture.uncertainty, starts, history)
    return scenes, restoration_error(scenes, capture, UNSEEN) / restoration_error(starts, capture, UNSEEN)


@torch.no_grad()
def new_lesson(rng: np.random.Generator, photographs: Sequence[Array], panoramas: Sequence[Array]) -> Lesson:
    while True:
        photo, shake, truth = random_exposure(rng, photographs, panoramas, SIDE)
        # A long shake is mostly solved at half size. At full size, the solver leaves little to find in dim light.
        binning = 1 + int(rng.random() < np.interp(span(shake.kernel), (20, 50), (0, 0.6)))
        if binning > 1 or min(photo.mean_count, float(photo.samples.mean()) * photo.noise.photons) > DIM:
            break
    layout = Layout(photo.frame, (SIDE, SIDE), photo.frame)
    start = unfinished(roughly(layout, photo, shake, binning, CPU, UNADJUSTED), layout, photo, shake, CPU, UNADJUSTED)
    scene, first = (planes.expand(-1, 3, -1, -1) for planes in (as_planes(truth) / start.unit, start.scene))
    uncertainty, clip = (torch.full((1, 1, 1, 1), x) for x in (shake.uncertainty, min(photo.clip, 1e3) / start.unit))
    capture = Capture(start.observation.in_colour(), start.transfer, uncertainty, scene, clip)
    return Lesson(capture, first, photo.noise.shot, photo.colours, binning)
