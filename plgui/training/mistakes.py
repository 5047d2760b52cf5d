"""Candidates for the judge to learn from: the search's own answers, and made ones that err as it does."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from plgui.estimate.initial import proposer
from plgui.estimate.initial.estimates import correct_kernel, propose_kernels
from plgui.estimate.initial.lamps import common_streak
from plgui.estimate.level import Level, PathCandidate
from plgui.estimate.patch import Patch
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.decoders import exact_kernels
from plgui.shake.model import Shake
from plgui.shake.tracing import traced
from plgui.training.graphics import straight_path
from plgui.training.scenes import log_uniform
from plgui.training.shots import random_path
from plgui.training.situations import Situation

CORRECTED, OPTIMISED = 0.16, 0.12
"""The shares of proposals that go on through each of the search's slow stages."""
ERRORS = {
    "none": 0.2,
    "slipped": 0.2,
    "half-turned": 0.15,
    "part": 0.11,
    "shrunk": 0.11,
    "stretched": 0.05,
    "simplified": 0.07,
    "knotted": 0.05,
    "other": 0.06,
}


def candidates_for(
    rng: np.random.Generator, situation: Situation, binning: int, longest: float, device: torch.device
) -> list[Shake]:
    """A few, of extents up to `longest`. Their uncertainty says nothing of how right they are."""
    real, paths = situation.path, list[Array]()
    if rng.random() < (0.75 if real is None else 0.5):
        paths += _searched(rng, situation, binning, device)
    while len(paths) < (2 if real is None else 4):
        paths.append(_false(rng, longest) if real is None else _mistaken(rng, real, first=not paths))
    paths = [path * min(1, longest / (trajectory.extent(path) + 1e-3)) for path in paths]

    def shake(path: Array) -> Shake:
        thickness = rng.choice([situation.thickness, 0.6, log_uniform(rng, 0.7, 2.2)], p=[0.35, 0.53, 0.12])
        uncertainty = rng.choice([0, 0.5, rng.uniform(0.05, 0.5), rng.uniform(0.3, 1)], p=[0.35, 0.25, 0.3, 0.1])
        return replace(Shake.along(path.astype(np.float32), thickness=float(thickness)), uncertainty=float(uncertainty))

    return [shake(path) for path in paths]


def _searched(rng: np.random.Generator, situation: Situation, binning: int, device: torch.device) -> Iterator[Array]:
    """The stages of a short search."""
    photo, length = situation.photo, 0 if situation.path is None else trajectory.extent(situation.path)
    scale = max(binning, photo.grey_binning) * (2 if length > 34 * max(binning, photo.grey_binning) else 1)
    patch = Patch.of(photo, photo.frame, scale, device)
    streak = common_streak(patch, proposer.SIZE) if rng.random() < 0.6 else None
    start = proposer.blob(device) if streak is None else torch.tensor(streak, device=device)[None]
    *_, (estimate, _) = propose_kernels(patch, start, 3)
    if rng.random() < CORRECTED:
        *_, estimate = correct_kernel(patch, estimate, 2)
    path = scale * traced(estimate[0].cpu().numpy(), int(rng.choice([8, 12])))
    yield path
    if situation.path is not None and rng.random() < 0.5:
        yield -path
    if rng.random() < OPTIMISED:
        steps = Level([patch.without_glare()], exact_kernels).descend(
            PathCandidate(path, path, log_uniform(rng, 0.05, 2.5)), 3, 0
        )
        yield deque(steps, maxlen=1)[0]


def _false(rng: np.random.Generator, longest: float) -> Array:
    extent = log_uniform(rng, longest / 12, longest)
    path = straight_path(rng, extent) if rng.random() < 0.5 else random_path(rng, extent)
    return _knotted(rng, path) if rng.random() < 0.4 else path


def _mistaken(rng: np.random.Generator, path: Array, first: bool) -> Array:
    error = "none" if first and rng.random() < 0.6 else rng.choice(list(ERRORS), p=list(ERRORS.values()))
    extent = trajectory.extent(path)
    if error == "slipped" or (error != "none" and rng.random() < 0.25):
        path = trajectory.resampled(path, int(rng.choice([8, 12, 20])))
        path = path + rng.normal(0, log_uniform(rng, 0.15, 1.2) * (0.6 + 0.04 * extent), path.shape)
    match error:
        case "half-turned":
            return -path
        case "part":
            share = rng.uniform(0.3, 0.9)
            times = rng.choice([0, 1, rng.random()]) * (1 - share) + np.linspace(0, share, 24)
            return trajectory.spline_weights(len(path), times) @ path
        case "shrunk" | "stretched":
            return path * (rng.uniform(0.5, 0.95) if error == "shrunk" else rng.uniform(1.05, 1.5))
        case "simplified":
            return trajectory.resampled(path, int(rng.integers(2, 8)))
        case "knotted":
            return _knotted(rng, path)
        case "other":
            return random_path(rng, extent * log_uniform(rng, 0.25, 1.5))
    return path


def _knotted(rng: np.random.Generator, path: Array) -> Array:
    """Most of the light in one knot, with a faint trail. It mostly just shifts the picture."""
    moments, knot = np.linspace(0, 1, 48), rng.choice([0, 1, rng.random()])
    times = knot + (moments - knot) * (np.abs(moments - knot) / max(knot, 1 - knot)) ** log_uniform(rng, 1, 12)
    return trajectory.spline_weights(len(path), times) @ path
