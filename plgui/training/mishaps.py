"""Training the guard on captures that one kernel does not wholly explain. Each lesson is kept and replayed."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d

from plgui.restore import guard
from plgui.restore.solution import MOST_COUNT_IN_DOUBT
from plgui.restore.solvers import solver_named
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.shake import trajectory
from plgui.shake.convolution import filtered
from plgui.shake.renderer import kernel_of, span
from plgui.training.captures import Blur, blurred, random_capture, with_slips
from plgui.training.errors import weighted_errors
from plgui.training.scenes import log_uniform
from plgui.training.shots import random_path

SIDE, BATCH, KEPT = 192, 12, 5000
FRESH, FILLING = 0.55, 1000
"""The share of steps that add a lesson. Until there are this many lessons, every step adds two."""
TOLL = 0.04
"""For denoising a place, as a share of the picture's error. Where it makes no difference, it only costs time."""


@dataclass(frozen=True)
class GuardRecipe:
    photographs: Sequence[Array]
    steps: int = 12_500
    learning_rate: float = 1.5e-3
    lessons: deque[tuple[Tensor, Tensor, Tensor]] = field(default_factory=lambda: deque(maxlen=KEPT))

    def model(self) -> nn.Module:
        return channels_last(guard.Guard())

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        self.lessons.extend(
            self._lesson(rng, device) for _ in range(2 if len(self.lessons) < FILLING else rng.random() < FRESH)
        )
        chosen = [self.lessons[index] for index in rng.integers(len(self.lessons), size=BATCH)]
        clues, facts, errors = (torch.cat(parts) for parts in zip(*chosen, strict=True))
        # The canvas is periodic, so it may be shifted and turned. The network then cannot learn a lesson by heart.
        shift, turns, flip = rng.integers(SIDE // guard.STRIDE, size=2), int(rng.integers(4)), rng.random() < 0.5
        clues, errors = (
            (planes.mT if flip else planes).rot90(turns, (2, 3)).roll((step * shift).tolist(), (2, 3))
            for planes, step in ((clues, guard.STRIDE), (errors, 1))
        )
        odds = model(clues, facts)
        deblurred, denoised = errors.chunk(2, 1)
        # Each place pulls towards the better picture, as hard as the two differ there.
        gain = (deblurred - denoised) / (torch.minimum(deblurred, denoised) + errors.amin(1, True).mean((2, 3), True))
        gain = (2 * gain).clamp(-4, 4) - TOLL
        return (gain.abs() * nn.functional.softplus(-gain.sign() * odds)).mean()

    @torch.no_grad()
    def _lesson(self, rng: np.random.Generator, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        """The guard's two inputs, and the errors of the deblurred and of the denoised picture in each square."""
        colours, spans = int(rng.choice([1, 3], p=[0.3, 0.7])), []

        def blur(rng: np.random.Generator, scene: Array, _: float) -> Blur:
            made = _mishap(rng, scene)
            spans.append(span(made.given))
            return made

        capture = random_capture(rng, self.photographs, SIDE, colours, blur)
        capture = capture.batch([capture.at_most(MOST_COUNT_IN_DOUBT)], device)
        observation, solver = capture.observation, solver_named("default", colours, device)
        scene = solver(observation, capture.transfer, capture.doubt)
        denoised = solver(observation, torch.ones_like(capture.transfer), 0 * capture.doubt)
        reblurred = filtered(scene, capture.transfer)
        clues, facts = guard.clues_for(observation, scene, reblurred, float(capture.doubt), spans[0])
        errors = torch.cat([weighted_errors(result, capture, reblurred) for result in (scene, denoised)], 1)
        return clues.to(torch.bfloat16), facts, avg_pool2d(avg_pool2d(errors, guard.STRIDE), 3, 1, 1) + 1e-4


def _mishap(rng: np.random.Generator, scene: Array) -> Blur:
    """A shake as a search would give it, and often a subject that moved by itself, or a path that is quite wrong."""
    points = random_path(rng, log_uniform(rng, 7, 40) if rng.random() < 0.8 else log_uniform(rng, 4, 110))
    doubt, extent, kind = rng.uniform(0.1, 0.8), trajectory.extent(points), rng.random()
    thickness = rng.uniform(0.4, 0.8)
    real, given = kernel_of(points, thickness), with_slips(rng, points, thickness, 0.7 * doubt)
    other = kernel_of(random_path(rng, extent * log_uniform(rng, 0.3, 2))) if rng.random() < 0.6 else np.ones((1, 1))
    if kind < 0.33:
        return Blur(scene, blurred(scene, real), given, doubt)
    if kind < 0.45:
        return Blur(scene, blurred(scene, other), given, doubt)
    cover = np.zeros(scene.shape[:2], np.uint8)
    for _ in range(rng.integers(1, 4)):
        outline = rng.integers(30, SIDE - 30, 2).tolist(), rng.integers(20, 150, 2).tolist(), rng.uniform(0, 180)
        cv2.ellipse(cover, outline, [255], -1, cv2.LINE_AA)
    alpha = cover[..., None] / np.float32(255)
    subject = alpha * np.roll(np.rot90(scene), rng.integers(SIDE, size=2), (0, 1))
    light = blurred(subject, other) + (1 - blurred(alpha, other)) * blurred(scene, real)
    return Blur(subject + (1 - alpha) * scene, light, given, doubt)
