"""Simulated captures for training the solvers: a scene, a shake, a sensor and its noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from plgui.photo.mosaic import BAYER, X_TRANS, seen_map
from plgui.restore.observation import Observation
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.convolution import filtered, transfer
from plgui.shake.renderer import kernel_of
from plgui.training.scenes import log_uniform, random_scene, with_lamps
from plgui.training.shots import random_path


@dataclass(frozen=True)
class Capture:
    """The solver's three inputs, and its answer. The first axis of each is the batch."""

    observation: Observation
    transfer: Tensor
    doubt: Tensor
    scene: Tensor
    """The truth, in photons."""
    clip: Tensor
    """(batch, 1, 1, 1): the count at which the sensor saturates."""

    @classmethod
    def batch(cls, members: Sequence["Capture"], device: torch.device) -> "Capture":
        observations, *tensors = zip(*(vars(member).values() for member in members), strict=True)
        return cls(Observation.batch(observations).to(device), *(torch.cat(parts).to(device) for parts in tensors))


def random_capture(rng: np.random.Generator, photographs: Sequence[Array], size: int, colours: int) -> Capture:
    """One capture of a periodic scene, so that none of the patch is spent on padding unless it shows a frame's edge."""
    scene = random_scene(rng, photographs, size, colours)
    mean_count = log_uniform(rng, 1.5, 150) if rng.random() < 0.55 else log_uniform(rng, 0.3, 3000)
    photons, white = mean_count / max(float(scene.mean()), 0.02), 1e3
    # The rest of the photo, which sets the Wiener strengths, may be much brighter or darker than this patch.
    typical = mean_count * np.exp(rng.normal(0, 0.7))
    if rng.random() < 0.1:
        scene, white = with_lamps(rng, scene), 1.0
    elif rng.random() < 0.1:
        white = max(float(np.quantile(scene[::3, ::3], rng.uniform(0.7, 1))), 0.1)
    truth = torch.from_numpy(scene * np.float32(photons)).permute(2, 0, 1)[None].contiguous()
    real, given, doubt = _kernels(rng)
    light = filtered(truth, transfer(torch.from_numpy(real), (size, size)))[0].clamp(min=0).numpy()

    # On some axes the frame ends inside the patch.
    height, width = (size - int(rng.integers(12, 37)) * (rng.random() < 0.25) for _ in range(2))
    read = 0.0 if rng.random() < 0.35 else log_uniform(rng, 0.5, 5) ** 2
    light, clip = light[:, :height, :width], white * photons
    counts = (rng.poisson(light) + np.sqrt(read) * rng.standard_normal(light.shape)).clip(max=clip)
    processed = mean_count > 6 and rng.random() < 0.17
    if processed:
        counts = _compressed(rng, counts, min(clip, 1.5 * float(light.max())))
    tile = None
    if colours == 3 and not processed and rng.random() < 0.8:
        tile = np.roll(BAYER if rng.random() < 0.75 else X_TRANS, rng.integers(6, size=2), (0, 1))
    seen = torch.from_numpy(seen_map(tile, counts.shape))[None]

    # The noise level is measured from the picture, so it is never quite right.
    error = float(np.exp(rng.normal(0, 0.25 if processed else 0.06)))
    samples = torch.from_numpy(counts).float()[None]
    observation = Observation.of(
        samples * error,
        seen,
        (samples >= 0.98 * clip).float(),
        (size, size),
        read=read * error**2,
        typical=typical * error,
        processed=processed,
    )
    doubts, clips = (torch.full((1, 1, 1, 1), value) for value in (doubt, clip * error))
    return Capture(
        observation, transfer(torch.from_numpy(given)[None, None], (size, size)), doubts, truth * error, clips
    )


def _kernels(rng: np.random.Generator) -> tuple[Array, Array, float]:
    """The real kernel, the one that the solver is given, and the doubt that goes with it."""
    if rng.random() < 0.1:
        return np.ones((1, 1), np.float32), np.ones((1, 1), np.float32), 0.0
    extent = log_uniform(rng, 7, 36) if rng.random() < 0.6 else log_uniform(rng, 1, 130)
    points = random_path(rng, extent)
    thickness = rng.uniform(0.38, 0.8) if rng.random() < 0.85 else rng.uniform(0.8, 2)
    real = kernel_of(points, thickness)
    if rng.random() < 0.55:
        return real, real, 0.0
    # A search errs in each key point, most at the ends, and in the path's length. Now and then it errs badly.
    doubt = rng.random()
    fault, points = doubt * np.exp(rng.normal(-0.2, 0.5)), trajectory.resampled(points, trajectory.KEY_POINTS)
    slip = rng.normal(0, fault * (0.6 + 0.04 * extent), points.shape)
    slip[[0, -1]] *= 2
    stretch, softness = np.exp(fault * rng.normal(0, 0.12)), thickness * np.exp(doubt**0.5 * rng.normal(-0.05, 0.25))
    return real, kernel_of(stretch * points + slip, max(softness, 0.38)), doubt


def _compressed(rng: np.random.Generator, counts: Array, white: float) -> Array:
    """What a camera's JPEG leaves of the samples: perhaps demosaiced and sharpened, then compressed."""
    picture: Array = (counts.transpose(1, 2, 0) / white).clip(0, 1).astype(np.float32)
    if picture.shape[2] == 3 and rng.random() < 0.5:
        mosaic = (picture * seen_map(BAYER, counts.shape).transpose(1, 2, 0)).sum(2)
        full = cv2.cvtColor((mosaic * 65535).astype(np.uint16), cv2.COLOR_BayerRGGB2RGB_EA)
        picture = full.astype(np.float32) / 65535
    elif rng.random() < 0.6:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 0.7))
    encoded = np.atleast_3d(picture) ** (1 / 2.2)
    encoded += rng.choice([0, rng.random()]) * (encoded - cv2.GaussianBlur(encoded, (0, 0), 1).reshape(encoded.shape))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 99))]
    _, data = cv2.imencode(".jpg", (encoded * 255).round().clip(0, 255).astype(np.uint8)[..., ::-1], quality)
    decoded = np.atleast_3d(np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED)))[..., ::-1]
    return np.ascontiguousarray((decoded.transpose(2, 0, 1) / 255) ** 2.2 * white)
