"""Training the judge. A lesson costs a pass of the solver, so each is kept and replayed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, smooth_l1_loss, softplus

from plgui.photo.adjustments import UNADJUSTED
from plgui.photo.model import Photo, block_means
from plgui.photo.orientation import Box
from plgui.restore.judge import (
    CELL,
    INVISIBLE,
    LONGEST,
    PATCH,
    QUICK_HALO,
    Judge,
    JudgeInput,
    display_white,
    judge_input_of,
)
from plgui.restore.solution import solve
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.shake import trajectory
from plgui.shake.model import STEADY
from plgui.training.graphics import subject_mask
from plgui.training.mistakes import candidates_for
from plgui.training.scenes import log_uniform
from plgui.training.situations import SENSORS, random_situation

BLOCK = CELL // 2
"""Side of the blocks for which a lesson's errors are kept."""
BINNINGS = {1: 0.72, 2: 0.18, 4: 0.1}
STEADY_SHARE = 0.4
GAINS = -12, 14
"""Beyond these, one gain is as bad or as good as another."""
HOPELESS = -3
"""How far a gain lies below this hardly matters."""
MOST_SHIFT = 20
BATCH = 16
EDGES = 0.1
COLLAGES = 0.15
"""The share of photos in which a part is taken from another candidate, as though that part had moved by itself."""


class Lesson(NamedTuple):
    """One photo. The first of each is for denoising alone, and the others for its candidates."""

    planes: Tensor
    conditioning: Tensor
    errors: Tensor
    """(1 + candidates, 1, PATCH / BLOCK, PATCH / BLOCK)"""
    shaken: float


@dataclass(frozen=True)
class JudgeRecipe:
    photographs: Sequence[Array]
    steps: int = 48_800
    learning_rate: float = 2e-3
    fresh: float = 0.14
    """The share of steps that add a lesson."""
    lessons: list[Lesson] = field(default_factory=list)

    def model(self) -> nn.Module:
        return channels_last(Judge())

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        if not self.lessons or rng.random() < self.fresh:
            self.lessons.append(new_lesson(rng, self.photographs, device))
        side, chosen = int(rng.choice([96, 128, PATCH], p=[0.25, 0.6, 0.15])), list[tuple[Tensor, ...]]()
        while sum(len(parts[0]) for parts in chosen) < BATCH:
            chosen.append(_cropped(rng, self.lessons[rng.integers(len(self.lessons))], side, len(chosen)))
        planes, conditioning, errors, denoised, shaken, scene = (
            torch.cat(p).to(device) for p in zip(*chosen, strict=True)
        )
        gain, odds, cells = model(JudgeInput(planes, conditioning))

        truth = gains_of(errors.mean((1, 2, 3)), denoised.mean((1, 2, 3)))
        miss = _eased(gain) - _eased(truth)
        # Choosing between one photo's candidates matters most, and those that are close are the hardest.
        rivals = (scene[:, None] == scene).float() * (truth > HOPELESS)
        rivals = rivals * rivals.T
        choice = (_huber(miss[:, None] - miss, 0.3) * rivals).sum() / rivals.sum().clamp(min=1)
        # A cell's errors are taken with those of its close surroundings.
        errors, denoised = (avg_pool2d(each, 4, 2, 1, count_include_pad=False) for each in (errors, denoised))
        local = _huber(_eased(cells[:, :1]) - _eased(gains_of(errors, denoised)), 1).mean()
        blur = _huber(cells[:, 1:2] - 10 * (denoised + INVISIBLE).log10(), 1).mean()
        # Each cell pulls towards the better picture, as hard as the two differ there.
        least = torch.minimum(errors, denoised) + INVISIBLE
        excess = (2 * (errors - denoised) / (least + least.mean((2, 3), True))).clamp(-3, 3)
        harm = (excess.abs() * softplus(-excess.sign() * cells[:, 2:])).mean()
        moved = binary_cross_entropy_with_logits(odds, shaken)
        return _huber(miss, 0.5).mean() + 0.8 * choice + 0.5 * local + 0.1 * blur + 2 * harm + 2 * moved


def gains_of(errors: Tensor, denoised: Tensor) -> Tensor:
    return (10 * ((denoised + INVISIBLE) / (errors + INVISIBLE)).log10()).clamp(*GAINS)


@torch.no_grad()
def new_lesson(rng: np.random.Generator, photographs: Sequence[Array], device: torch.device) -> Lesson:
    sensor = str(rng.choice(list(SENSORS), p=list(SENSORS.values())))
    binning = int(rng.choice(list(BINNINGS), p=list(BINNINGS.values())))
    binning = 3 if sensor == "x-trans" and binning > 1 else binning
    longest = (LONGEST - 2) * binning
    extent = rng.uniform(0.45 if binning > 1 else 0.18, 1) * longest
    if binning == 1 and rng.random() < 0.4:
        extent = log_uniform(rng, 3, 25) if rng.random() < 0.85 else rng.uniform(1, 2.5) * longest
    extent *= rng.random() > STEADY_SHARE
    situation = random_situation(rng, photographs, (PATCH + 2 * QUICK_HALO) * binning, extent, sensor)
    whole, box = situation.photo, Box(QUICK_HALO, QUICK_HALO, PATCH, PATCH)
    photo = whole if binning == 1 else whole.miniature(whole.frame, binning)
    truth = _shown(photo, block_means(situation.truth, binning))
    lost: Array | float = 0
    if binning > 1:  # Neither picture has the detail that binning has lost.
        full = _shown(photo, situation.truth)
        lost = np.square(full - np.atleast_3d(cv2.resize(truth, full.shape[:2], interpolation=cv2.INTER_CUBIC)))
        lost = block_means(lost, binning)[box.rows, box.columns].mean(2, keepdims=True)

    exhibits, errors = [], []
    # At the frame's edge, or a tile's, the solver sees little or nothing around the patch.
    halo = QUICK_HALO if rng.random() > EDGES else int(rng.choice([0, 8]))
    for shake in [STEADY, *candidates_for(rng, situation, binning, longest, device)]:
        solution = solve(photo, shake.reduced(binning), box, device, UNADJUSTED, halo)
        exhibits.append(judge_input_of(solution, binning))
        scene = _shown(photo, (solution.cut(solution.scene) * solution.problem.unit).permute(1, 2, 0).cpu().numpy())
        errors.append(block_means(_aligned_errors(scene, truth) + lost, BLOCK)[None, ..., 0])
    planes, conditioning = (torch.cat(parts).cpu() for parts in zip(*exhibits, strict=True))
    moved = 0 if situation.path is None else np.interp(trajectory.extent(situation.path), (2, 5), (0, 1))
    shaken = moved * np.interp(situation.followed, (0.05, 0.25), (1, 0))
    return Lesson(planes.half(), conditioning, torch.tensor(np.array(errors)), float(shaken))


def _cropped(rng: np.random.Generator, lesson: Lesson, side: int, number: int) -> tuple[Tensor, ...]:
    """A part of it, turned, so that the network cannot learn a lesson by heart."""
    (top, left), flipped, turns = rng.integers((PATCH - side) // BLOCK + 1, size=2), rng.random() < 0.5, rng.integers(4)

    def part(planes: Tensor, step: int) -> Tensor:
        planes = planes[..., top * step :, left * step :][..., : side * step // BLOCK, : side * step // BLOCK]
        return (planes.mT if flipped else planes).rot90(int(turns), (2, 3))

    planes, errors = part(lesson.planes, BLOCK).float(), part(lesson.errors, 1).clone()
    if rng.random() < COLLAGES:
        mask = cv2.GaussianBlur(subject_mask(rng, side), (0, 0), 3)
        others = 1 + torch.from_numpy(rng.permutation(len(planes) - 1))
        planes[1:] = planes[1:].lerp(planes[others], torch.from_numpy(mask))
        errors[1:] = errors[1:].lerp(errors[others], torch.from_numpy(block_means(mask, BLOCK)[..., 0]))
    first = int(rng.random() < 0.7)  # Denoising alone teaches only whether the photo is shaken.
    shaken, numbers = (torch.full((len(planes) - first,), float(value)) for value in (lesson.shaken, number))
    return (
        planes[first:],
        lesson.conditioning[first:],
        errors[first:],
        errors[:1].expand_as(errors[first:]),
        shaken,
        numbers,
    )


def _eased(gains: Tensor) -> Tensor:
    return torch.maximum(gains, HOPELESS + 0.3 * (gains - HOPELESS))


def _huber(miss: Tensor, knee: float) -> Tensor:
    return smooth_l1_loss(miss, torch.zeros_like(miss), reduction="none", beta=knee)


def _shown(photo: Photo, values: Array) -> Array:
    return np.asarray(((values / display_white(photo)).clip(0, 1) + 0.003) ** (1 / 2.2), np.float32)


def _aligned_errors(scene: Array, truth: Array) -> Array:
    """(PATCH, PATCH, 1): squared errors at the best shift, which no picture can tell. The truth includes the halo."""
    rim = QUICK_HALO - MOST_SHIFT
    costs = cv2.matchTemplate(truth[rim:-rim, rim:-rim].mean(2), scene.mean(2), cv2.TM_SQDIFF)
    corner = np.array(np.unravel_index(costs.argmin(), costs.shape)[::-1], float) + rim

    def errors_at(place: Array) -> Array:
        move, flags = np.column_stack([np.eye(2), place]), cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
        return np.square(np.atleast_3d(cv2.warpAffine(truth, move, (PATCH, PATCH), flags=flags)) - scene)

    padded, (x, y) = np.pad(costs, 1, "edge"), (corner - rim).astype(int) + 1
    fraction = [
        (before - after) / (2 * (before + after - 2 * least) + 1e-9)
        for before, least, after in (padded[y, x - 1 : x + 2], padded[y - 1 : y + 2, x])
    ]
    return errors_at(corner + np.clip(fraction, -0.5, 0.5)).mean(2, keepdims=True)
