"""Training the papers' solvers as they describe: grey patches, exact kernels, Poisson noise and the L1 loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from plgui.papers.restore.unrolled import MEAN, MOST_PHOTONS, UnrolledSolver
from plgui.photo.mosaic import BAYER, X_TRANS, seen_map
from plgui.restore.observation import Observation
from plgui.runtime.arrays import Array
from plgui.runtime.weights import channels_last
from plgui.shake.convolution import transfer
from plgui.training.captures import Capture, as_planes, random_shake
from plgui.training.scenes import log_uniform, random_scene

SIDE, BATCH = 80, 4
MOSAICS = 0.1
"""The share of patches that are one colour of a mosaic, with its gaps filled."""


@dataclass(frozen=True)
class UnrolledRecipe:
    network: Callable[[], UnrolledSolver]
    photographs: Sequence[Array]
    steps: int
    denoiser: bool = False
    """G is given the identity kernel, and its answer is the blurred scene."""
    learning_rate: float = 2e-3

    def model(self) -> nn.Module:
        return channels_last(self.network())

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> torch.Tensor:
        capture = Capture.batch([self._capture(rng) for _ in range(BATCH)], device)
        scene = model(capture.observation, capture.transfer, capture.uncertainty)
        errors = (scene - capture.scene).abs().mean((1, 2, 3)) / capture.scene.mean((1, 2, 3))
        # The root keeps the darkest and busiest patches from drowning the rest in so small a batch.
        return (errors + 0.005).sqrt().mean()

    def _capture(self, rng: np.random.Generator) -> Capture:
        shape = SIDE, SIDE
        scene = random_scene(rng, self.photographs, SIDE, 1)
        light, kernel, _ = random_shake(rng, scene, 0)
        if self.denoiser:
            scene, kernel = light, np.ones((1, 1), np.float32)
        count = log_uniform(rng, 2, 60) if rng.random() < 0.75 else log_uniform(rng, 0.5, MEAN * MOST_PHOTONS)
        photons, colours = count / float(scene.mean()), 3 if rng.random() < MOSAICS else 1
        tile = None if colours == 1 else BAYER if rng.random() < 0.7 else X_TRANS
        seen = torch.from_numpy(seen_map(tile, (colours, *shape)))[None]
        counts = as_planes(rng.poisson(photons * light.clip(0))).expand_as(seen)
        # The rest of the photo, which sets the units, may be brighter or darker than this patch.
        typical = count * float(np.exp(rng.normal(0.1, 0.5)))
        whole = Observation.of(counts, seen, 0 * seen, shape, read=0, typical=typical, processed=False)
        colour = [int(rng.integers(colours))]
        planes = {name: getattr(whole, name)[:, colour] for name in ("counts", "seen", "clipped", "density")}
        spectrum, zero = transfer(torch.from_numpy(kernel)[None, None], shape), torch.zeros(1, 1, 1, 1)
        return Capture(replace(whole, **planes), spectrum, zero, as_planes(photons * scene), zero + torch.inf)
