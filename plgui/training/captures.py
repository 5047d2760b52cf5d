"""Simulated captures for training the solvers: a scene, a shake, a sensor and its noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from plgui.photo.model import clipping
from plgui.photo.mosaic import BAYER, X_TRANS, seen_map
from plgui.restore.observation import Observation
from plgui.restore.solution import Problem
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.convolution import filtered, transfer
from plgui.shake.renderer import kernel_of
from plgui.training.night import at_night
from plgui.training.processing import Look
from plgui.training.scenes import log_uniform, random_scene
from plgui.training.shots import random_path

NIGHTS, PROCESSED = {1: 0.16, 3: 0.33}, {1: 0.17, 3: 0.33}
"""The shares of night scenes and of JPEG files, for the grey solver and the colour one."""


@dataclass(frozen=True)
class Capture:
    """The solver's three inputs, and its answer. The first axis of each is the batch."""

    observation: Observation
    transfer: Tensor
    uncertainty: Tensor
    scene: Tensor
    """The truth, in photons."""
    clip: Tensor
    """(batch, 1, 1, 1): the count at which the sensor saturates."""

    @classmethod
    def batch(cls, members: Sequence[Capture], device: torch.device) -> Capture:
        observations, *tensors = zip(*(vars(member).values() for member in members), strict=True)
        return cls(Observation.batch(observations).to(device), *(torch.cat(parts).to(device) for parts in tensors))

    @classmethod
    def of(cls, problem: Problem, truth: Array) -> Capture:
        """Always in three colours. The truth is in the photo's values."""
        observation, spectrum, uncertainty = problem.inputs
        clip = torch.full_like(uncertainty, min(problem.photo.clip, 1e3) / problem.unit)
        scene = (as_planes(truth) / problem.unit).expand(-1, 3, -1, -1)
        return cls(observation.in_colour(), spectrum, uncertainty, scene, clip)

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return *self.observation.tensors, self.transfer, self.uncertainty, self.scene, self.clip

    @classmethod
    def of_tensors(cls, tensors: Sequence[Tensor], any_processed: bool = True) -> Capture:
        return cls(Observation.of_tensors(tensors[:-4], any_processed), *tensors[-4:])


class Blur(NamedTuple):
    light: Array
    """What reaches the sensor."""
    given: Array
    """The kernel that the solver is told."""
    uncertainty: float


def random_shake(rng: np.random.Generator, scene: Array, wrong_share: float) -> Blur:
    """`wrong_share` is the share of paths that the solver is given wrong."""
    if rng.random() < 0.1:
        return Blur(scene, np.ones((1, 1), np.float32), 0.0)
    points = random_path(rng, log_uniform(rng, 7, 36) if rng.random() < 0.6 else log_uniform(rng, 1, 130))
    thickness = rng.uniform(0.38, 0.8) if rng.random() < 0.85 else rng.uniform(0.8, 2)
    real, uncertainty = kernel_of(points, thickness), rng.random() * (rng.random() < wrong_share)
    return Blur(
        blurred(scene, real),
        with_slips(rng, points, thickness, uncertainty) if uncertainty else real,
        uncertainty,
    )


def with_slips(
    rng: np.random.Generator, points: Array, thickness: float, uncertainty: float, count: int = trajectory.KEY_POINTS
) -> Array:
    """A search errs in each key point, most at the ends, and in the path's length. Now and then it errs badly."""
    fault, points = uncertainty * np.exp(rng.normal(-0.2, 0.5)), trajectory.resampled(points, count)
    slip = rng.normal(0, fault * (0.6 + 0.04 * trajectory.extent(points)), points.shape)
    slip[[0, -1]] *= 2
    stretch, softness = (
        np.exp(fault * rng.normal(0, 0.12)),
        thickness * np.exp(uncertainty**0.5 * rng.normal(-0.05, 0.25)),
    )
    return kernel_of(stretch * points + slip, max(softness, 0.38))


def blurred(scene: Array, kernel: Array) -> Array:
    """The scene is taken to be periodic."""
    spectrum = transfer(torch.tensor(kernel, dtype=torch.float32), scene.shape[:2])
    return np.asarray(filtered(as_planes(scene), spectrum)[0].permute(1, 2, 0))


def random_capture(rng: np.random.Generator, photographs: Sequence[Array], size: int, colours: int) -> Capture:
    """One capture of a periodic scene, so that none of the patch is spent on padding unless it shows a frame's edge."""
    night = rng.random() < NIGHTS[colours]
    processed = rng.random() < PROCESSED[colours] * (1.6 if night else 0.8)
    scene = random_scene(rng, photographs, size, colours, balanced=processed)
    mean_count = log_uniform(rng, 1.5, 150) if rng.random() < 0.55 else log_uniform(rng, 0.3, 3000)
    if processed:
        mean_count = log_uniform(rng, 12, 1500)
    white = np.inf
    if night:
        scene, white = at_night(rng, scene), 1.0
    elif processed or rng.random() < 0.1:
        scene, white = scene / max(float(np.quantile(scene[::3, ::3], rng.uniform(0.7, 1))), 0.1), 1.0
        scene *= log_uniform(rng, 0.1, 1) if processed and rng.random() < 0.65 else 1
    photons = mean_count / max(float(scene.clip(max=white).mean()), 0.004 if night else 0.02)
    # The rest of the photo, which sets the Wiener strengths, may be much brighter or darker than this patch.
    typical = mean_count * np.exp(rng.normal(0, 1.0 if night else 0.7))
    light, given, uncertainty = random_shake(rng, scene, 0.75 if processed and colours == 3 else 0.45)

    # On some axes the frame ends inside the patch.
    height, width = (size - int(rng.integers(12, 37)) * (rng.random() < 0.25) for _ in range(2))
    read = 0.0 if rng.random() < 0.35 else log_uniform(rng, 0.5, 5) ** 2
    light, tile = light[:height, :width].clip(0), None
    if processed:
        look = Look.random(rng)
        samples, scene = look.photographed(rng, light, photons, read), look.ideal(scene)
    else:
        counts = rng.poisson(light * photons) + np.sqrt(read) * rng.standard_normal(light.shape)
        samples = (counts / photons).clip(max=white)
        if colours == 3 and rng.random() < 0.88:
            tile = np.roll(BAYER if rng.random() < 0.7 else X_TRANS, rng.integers(6, size=2).tolist(), (0, 1))

    # The noise level is measured from the picture, so it is never quite right.
    error = float(np.exp(rng.normal(0, 0.25 if processed else 0.06)))
    observation = Observation.of(
        as_planes(samples * photons * error),
        torch.from_numpy(seen_map(tile, (colours, height, width)))[None],
        as_planes(clipping(samples, white, processed)),
        (size, size),
        read=read * error**2,
        typical=typical * error,
        processed=processed,
    )
    uncertainties, clips = (
        torch.full((1, 1, 1, 1), value) for value in (uncertainty, min(white, 1e3) * photons * error)
    )
    spectrum = transfer(torch.from_numpy(given)[None, None], (size, size))
    return Capture(observation, spectrum, uncertainties, as_planes(scene * photons * error), clips)


def random_batch(rng: np.random.Generator, photographs: Sequence[Array], colours: int) -> list[Capture]:
    """Many small patches teach fastest; a few large ones show the U-Nets what lies far from any border."""
    size, count = (96, 8) if rng.random() < 0.75 else (160, 3)
    return [random_capture(rng, photographs, size, colours) for _ in range(count)]


def as_planes(picture: Array) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(picture.transpose(2, 0, 1), np.float32))[None]
