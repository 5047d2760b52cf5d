"""Training the proposer on its own output: each simulated picture is kept for several rounds, as in a real search."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from plgui.estimate.initial.gradients import Gradients, differences
from plgui.estimate.initial.proposer import SIZE, Proposer, blob, half_turned, recentred
from plgui.estimate.patch import Patch
from plgui.photo.model import Photo
from plgui.photo.noise import Noise
from plgui.photo.orientation import Orientation
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.shake import trajectory
from plgui.shake.convolution import around_origin, power, small_inverse
from plgui.shake.fourier import irfft2, rfft2
from plgui.shake.renderer import kernel_of, render
from plgui.training.night import at_night
from plgui.training.processing import Look
from plgui.training.scenes import log_uniform, random_scene
from plgui.training.shots import random_path, shaken
from plgui.training.situations import of_any_kind

BATCHES = ((144, 12), (192, 8), (192, 8), (256, 5), (320, 3))
"""The side of the patches, and how many make a batch."""
POOL = 600
"""Of each side. A picture comes back rarely, and turned, or the network would learn its answer by heart."""
ROUNDS = 6
NIGHTS = 0.3
STILL, MOVED = 2.0, 5.0
"""Extents at which a picture counts as wholly sharp and as wholly shaken."""
HALF_TURN_TOLL = 0.25
"""Nats for an estimate that is the wrong way round. The search tries both, and a blend of the two is of no use."""
SHIFT_TOLL = 0.06
"""Nats for each squared pixel of shift. Were shifts free, a bright dot would fit any path's brightest knot."""


@dataclass(frozen=True)
class Episode:
    photo: Photo
    sharp: Array
    path: Array
    thickness: float
    kernel: Array
    """The network's last estimate."""
    rounds_left: int

    def turned(self, turn: Orientation) -> Episode:
        photo = replace(self.photo, samples=turn.image(self.photo.samples).copy())
        kernel = turn.image(np.pad(self.kernel, (0, 1)))[:SIZE, :SIZE].copy()
        return replace(
            self, photo=photo, sharp=turn.image(self.sharp).copy(), path=turn.offsets(self.path), kernel=kernel
        )

    def truths(self) -> Array:
        """(4, SIZE, SIZE): the true kernel at each half-pixel shift."""
        fine = render(2 * self.path, 2 * SIZE, np, 2 * self.thickness)
        kernels = np.stack([fine[down::2, across::2] for down, across in np.ndindex(2, 2)])
        return np.asarray(kernels / kernels.sum((1, 2), keepdims=True))


@dataclass(frozen=True)
class ProposerRecipe:
    photographs: Sequence[Array]
    steps: int = 35_000
    learning_rate: float = 8e-4
    pool: dict[tuple[int, int], Episode] = field(default_factory=dict)

    def model(self) -> nn.Module:
        return channels_last(Proposer())

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        def stacked(arrays: Iterable[ArrayLike]) -> Tensor:
            return torch.tensor(np.array(list(arrays), np.float32), device=device)

        side, count = BATCHES[rng.integers(len(BATCHES))]
        slots = [(side, int(index)) for index in rng.choice(POOL, count, replace=False)]
        batch = [self._next_round(rng, slot) for slot in slots]
        gradients = Gradients.batch([Gradients.of(Patch.of(e.photo, e.photo.frame, 1, device)) for e in batch])
        logarithms, odds, edge_map = model(gradients, stacked(episode.kernel for episode in batch))
        for slot, episode, estimate in zip(slots, batch, recentred(logarithms.detach().exp()), strict=True):
            kernel = half_turned(estimate) if rng.random() < 0.05 else estimate
            self.pool[slot] = replace(episode, kernel=kernel.cpu().numpy(), rounds_left=episode.rounds_left - 1)

        # Asking one sketch to resemble the sharp scene gives a lesson at every pixel, and not just one a picture.
        edges = rfft2(differences(stacked(episode.sharp for episode in batch)[:, None]) * gradients.weight)
        lengths = (4 * power(edge_map).sum((1, 2, 3)) * power(edges).sum((1, 2, 3)) + 1).sqrt() / side**2
        likeness = small_inverse((edge_map * edges.conj()).sum(1), (side, side), 9).amax((1, 2)) / lengths
        moved = stacked(np.interp(trajectory.extent(episode.path), (STILL, MOVED), (0, 1)) for episode in batch)
        error = divergence(logarithms, stacked(episode.truths() for episode in batch))
        # A path that is too long to draw only teaches that the picture is shaken.
        drawable = stacked(trajectory.extent(episode.path) < SIZE - 1 for episode in batch)
        return (drawable * (error - 0.4 * likeness)).mean() + 0.4 * binary_cross_entropy_with_logits(odds, moved)

    def _next_round(self, rng: np.random.Generator, slot: tuple[int, int]) -> Episode:
        if slot in self.pool and self.pool[slot].rounds_left:
            return self.pool[slot].turned(Orientation(*(rng.random(3) < 0.5).tolist()))
        return new_episode(rng, self.photographs, slot[0])


def divergence(logarithms: Tensor, truths: Tensor) -> Tensor:
    """A picture cannot tell where its kernel's origin is, so the truth is taken at whichever nearby shift fits best."""
    either_way = torch.stack([logarithms, half_turned(logarithms)], 1)[:, :, None]
    fits = around_origin(irfft2(rfft2(either_way) * rfft2(truths[:, None]).conj()), 9)
    lags = torch.arange(-4, 5, device=fits.device).square()
    fits = (fits - SHIFT_TOLL * (lags + lags[:, None])).amax((2, 3, 4)) - fits.new_tensor([0, HALF_TURN_TOLL])
    return torch.xlogy(truths[:, 0], truths[:, 0]).sum((1, 2)) - fits.amax(1)


def new_episode(rng: np.random.Generator, photographs: Sequence[Array], side: int) -> Episode:
    extent = rng.choice(
        [rng.uniform(7, 29), rng.uniform(1, 9), 0.1, log_uniform(rng, 36, 120)], p=[0.58, 0.11, 0.23, 0.08]
    )
    path = random_path(rng, extent)
    if extent < SIZE:
        path = np.asarray(path * min(1, (SIZE / 2 - 2) / trajectory.reach(path)), np.float32)
    thickness = rng.uniform(0.38, 0.7)

    margin = SIZE // 2
    scene, clip = _telling_scene(rng, photographs, side + 2 * margin), 1e3
    if extent < 1:  # A steady photo may be soft, out of focus, or full of streaks of its own.
        scene = of_any_kind(rng, scene, steady=True)
    mean_count = log_uniform(rng, 2.5, 40) if rng.random() < 0.6 else log_uniform(rng, 15, 2000)
    night = rng.random() < NIGHTS
    processed = rng.random() < (0.7 if night else 0.2)
    if night:
        scene, clip, mean_count = at_night(rng, scene), 1.0, log_uniform(rng, 8, 2000)
    if processed:
        clip, mean_count = 1.0, log_uniform(rng, 60, 6000)
    photons = mean_count / max(float(scene.clip(max=clip).mean()), 0.004 if night else 0.02)
    # A soft lens is no shake, so the answer leaves it out.
    softness = rng.uniform(0, 1.1) * (rng.random() < (0.5 if processed else 0.2))
    blur = kernel_of(path, math.hypot(0.2 if extent < 1 else thickness, softness))
    light = shaken(scene, blur)[margin:-margin, margin:-margin, None].clip(0)
    samples = (
        Look.random(rng).photographed(rng, light, photons) if processed else rng.poisson(light * photons) / photons
    )
    noise = Noise(photons * float(np.exp(rng.normal(-0.02, 0.3 if processed else 0.1))), processed=processed)
    photo = Photo(samples.clip(max=clip).astype(np.float32), noise, clip=clip)
    sharp = cv2.GaussianBlur(scene.clip(max=6 * clip), (0, 0), 0.6)[margin:-margin, margin:-margin]

    start = blob(torch.device("cpu"))[0].numpy()
    if (
        extent < SIZE and rng.random() < 0.2
    ):  # From a user or a coarser scale. Never nearly right, or a thin line would be trusted.
        slip, haze = (
            (rng.uniform(0.1, 0.2), 0.6) if rng.random() < 0.5 else (rng.uniform(0.04, 0.12), rng.uniform(1.5, 3))
        )
        knots = trajectory.resampled(path, 7) + rng.normal(0, slip * max(extent, 8), (7, 2))
        start = render(knots.astype(np.float32), SIZE, np, haze)
    return Episode(photo, sharp, path, thickness, start, int(rng.integers(2, ROUNDS + 1)) if extent < SIZE else 1)


def _telling_scene(rng: np.random.Generator, photographs: Sequence[Array], size: int) -> Array:
    """A crop or, for as much variety as in the far larger squares that a search looks at, a collage of crops."""
    scene = random_scene(rng, photographs, size, 1)
    for _ in range(rng.choice(3, p=[0.6, 0.25, 0.15])):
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
    elif rng.random() < 0.03:  # Blinds, boards and horizons, whose edges all run one way.
        stripes = np.repeat(rng.uniform(0.05, 0.8, size), rng.integers(2, rng.integers(6, 60), size))[:size]
        turn = cv2.getRotationMatrix2D((size / 2, size / 2), rng.choice([0, 90, rng.uniform(0, 180)]), 1)
        bars = cv2.warpAffine(
            np.tile(stripes.astype(np.float32), (size, 1)), turn, (size, size), None, 1, cv2.BORDER_REFLECT
        )
        scene = bars[..., None] + np.float32(0.3 * rng.random()) * scene
    return scene
