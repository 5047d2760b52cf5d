"""Training the proposer on its own output: each simulated picture is kept for several rounds, as in a real search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.fft import irfft2, rfft2

from plgui.estimate.evidence import Evidence
from plgui.estimate.proposer import SIZE, Gradients, Proposer, blob, differences, recentred
from plgui.photo.model import Photo
from plgui.photo.noise import Noise
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.shake import trajectory
from plgui.shake.convolution import around_origin, filtered, gaussian
from plgui.shake.renderer import kernel_of, render
from plgui.training.scenes import log_uniform, random_scene, with_lamps
from plgui.training.shots import shaken, tremor

PATCH = 192
POOL, BATCH, ROUNDS = 200, 8, 7
SHIFT_TOLL = 0.06
"""Nats for each squared pixel of shift. Were shifts free, a bright dot would fit any path's brightest knot."""


@dataclass
class Episode:
    gradients: Gradients
    truths: Tensor
    """(4, SIZE, SIZE): the true kernel at each half-pixel shift."""
    edges: Tensor
    """The spectrum of the sharp scene's gradients, of unit length."""
    kernel: Tensor
    rounds_left: int


@dataclass(frozen=True)
class ProposerRecipe:
    photographs: Sequence[Array]
    steps: int = 10_000
    learning_rate: float = 1.2e-3
    pool: dict[int, Episode] = field(default_factory=dict)

    def model(self) -> nn.Module:
        return channels_last(Proposer())

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        batch = []
        for slot in rng.choice(POOL, BATCH, replace=False).tolist():
            if slot not in self.pool or not self.pool[slot].rounds_left:
                self.pool[slot] = _new_episode(rng, self.photographs, device)
            batch.append(self.pool[slot])
        gradients = Gradients(
            *(torch.cat(parts) for parts in zip(*(vars(e.gradients).values() for e in batch), strict=True))
        )
        logarithms, sketch = model(gradients, torch.cat([episode.kernel for episode in batch]))
        for episode, kernel in zip(batch, recentred(logarithms.detach().exp()).split(1), strict=True):
            episode.kernel, episode.rounds_left = kernel, episode.rounds_left - 1
        # A picture cannot tell where its kernel's origin is, so the truth is taken at whichever nearby shift fits best.
        truths = torch.stack([episode.truths for episode in batch])
        fits = around_origin(irfft2(rfft2(logarithms[:, None]) * rfft2(truths).conj()), 9)
        lags = torch.arange(-4, 5, device=device).square()
        fits = fits - SHIFT_TOLL * (lags + lags[:, None])
        divergence = torch.xlogy(truths[:, 0], truths[:, 0]).sum((1, 2)) - fits.amax((1, 2, 3))
        # Asking one sketch to resemble the sharp scene gives a lesson at every pixel, and not just one a picture.
        overlap = irfft2((sketch * torch.cat([episode.edges for episode in batch]).conj()).sum(1))
        likeness = around_origin(overlap, 9).amax((1, 2)) / (irfft2(sketch).square().sum((1, 2, 3)) + 1e-6).sqrt()
        return (divergence - 0.4 * likeness).mean()


def _new_episode(rng: np.random.Generator, photographs: Sequence[Array], device: torch.device) -> Episode:
    extent = rng.uniform(6, 27) if rng.random() < 0.72 else log_uniform(rng, 0.3, 9)
    smooth = rng.random() < 0.55
    path = (
        trajectory.random_walk(rng, int(rng.integers(3, 9)), extent)
        if smooth
        else tremor(rng, extent, int(rng.integers(8, 30)))
    )
    path = np.asarray(path * min(1, (SIZE / 2 - 2) / trajectory.reach(path)), np.float32)
    thickness = rng.uniform(0.38, 0.7)

    margin = SIZE // 2
    scene, clip = _telling_scene(rng, photographs, PATCH + 2 * margin), 1e3
    photons = log_uniform(rng, 6, 2000) / max(float(scene.mean()), 0.02)
    if rng.random() < 0.08:
        scene, clip = with_lamps(rng, scene), 1.0
    # A soft lens is no shake, so the answer leaves it out.
    softness = rng.uniform(0, 0.9) * (rng.random() < 0.2)
    light = shaken(scene, kernel_of(path, math.hypot(thickness, softness)))[margin:-margin, margin:-margin, None].clip(
        0
    )
    samples = (rng.poisson(light * photons) / photons).clip(max=clip).astype(np.float32)
    photo = Photo(samples, Noise(photons * float(np.exp(rng.normal(-0.05, 0.15)))), clip=clip)
    gradients = Gradients.of(Evidence.of(photo, photo.frame, 1, device))

    sharp = torch.tensor(
        cv2.GaussianBlur(scene.clip(max=2 * clip), (0, 0), 0.6)[margin:-margin, margin:-margin], device=device
    )
    edges = differences(sharp[None, None]) * gradients.weight

    truth = render(2 * path, 2 * SIZE, np, 2 * thickness)
    truths = torch.tensor(np.stack([truth[down::2, across::2] for down, across in np.ndindex(2, 2)]), device=device)
    start = blob(device)
    if rng.random() < 0.35:  # As if it came from a coarser scale, or from a user's rough drawing.
        knots = trajectory.resampled(path, 6) + rng.normal(0, 0.15 * extent * rng.random(), (6, 2))
        rough = torch.tensor(render(knots.astype(np.float32), SIZE, np), device=device)[None]
        start = recentred(filtered(rough, gaussian((SIZE, SIZE), rng.uniform(0, 2), device)).clamp(min=0))
    return Episode(
        gradients,
        truths / truths.sum((1, 2), keepdim=True),
        rfft2(edges / (edges.norm() + 1e-9)),
        start,
        int(rng.integers(ROUNDS // 2, 3 * ROUNDS // 2)),
    )


def _telling_scene(rng: np.random.Generator, photographs: Sequence[Array], size: int) -> Array:
    """A patch with as much variety as the far larger ones that a search looks at: a collage of reduced crops."""
    scene = random_scene(rng, photographs, size, 1)
    for _ in range(rng.choice(3, p=[0.35, 0.35, 0.3])):
        other = cv2.resize(random_scene(rng, photographs, size * 3 // 2, 1), (size, size), interpolation=cv2.INTER_AREA)
        cover = np.zeros((size, size), np.uint8)
        outline = rng.integers(size, size=2).tolist(), rng.integers(size // 2, size, 2).tolist(), rng.uniform(0, 180)
        cv2.ellipse(cover, outline, [255], -1, cv2.LINE_AA)
        # The joins fade, or they would be better edges than real scenes have.
        alpha = cv2.GaussianBlur(cover / np.float32(255), (0, 0), 4)
        scene = scene + (alpha * (other * (scene.mean() / other.mean()) - scene[..., 0]))[..., None]
    if rng.random() < 0.06:  # Charts, shelves and facades, whose parallel edges look like a streak.
        for _ in range(rng.integers(3, 12)):
            (left, right), (top, bottom) = np.sort(rng.integers(-size // 3, 4 * size // 3, (2, 2)).clip(0))
            scene[top:bottom, left:right] = rng.uniform(0.02, 0.8)
    return scene
