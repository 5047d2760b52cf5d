"""Training the network that tells grain from texture, on processed pictures with any amount of noise, or none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from plgui.photo import grain
from plgui.runtime.arrays import Array
from plgui.shake.renderer import kernel_of
from plgui.training.graphics import gravel, screen
from plgui.training.processing import Look
from plgui.training.scenes import log_uniform, random_scene
from plgui.training.shots import random_path, shaken
from plgui.training.situations import scene_of_any_kind

SIZE, BATCH, BLOCKS = 192, 32, 64
CAUTION = 0.35
"""Texture that is taken for noise is lost, while noise that is taken for texture hardly shows."""
ROUGH = {gravel: 0.25, screen: 0.1}
"""The further chance of the kinds that are most often taken for noise."""
NOISELESS = 1e12
"""As a count of photons."""


@dataclass(frozen=True)
class GrainRecipe:
    photographs: Sequence[Array]
    steps: int = 7_000
    learning_rate: float = 3e-3
    lessons: list[Tensor] = field(default_factory=list)

    def model(self) -> nn.Module:
        return nn.ModuleDict({name: nn.Linear(*sides) for name, sides in grain.LAYERS.items()})

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        if not self.lessons or rng.random() < 0.7:
            self.lessons.append(self._lesson(rng))
        batch = torch.stack([self.lessons[index] for index in rng.integers(len(self.lessons), size=BATCH)])
        batch = batch[:, rng.permutation(batch.shape[1])[:BLOCKS].tolist()].to(device)
        # Real cameras are never quite like the simulated ones.
        features = batch[..., 1:] + batch.new_tensor(rng.normal(0, 0.06, (BATCH, 1, grain.FEATURES)))
        found, truth = grain.log_variances(features, dict(model.named_parameters()), torch), batch[..., 0]
        # What is used is the mean over the blocks, and it matters only above about one level.
        whole = (found.exp().mean(-1) + 0.5).log() - (truth.exp().mean(1) + 0.5).log()
        return 0.3 * (found - truth).abs().mean() + (whole.abs() + CAUTION * whole).mean()

    def _scene(self, rng: np.random.Generator) -> Array:
        colours = 3 if rng.random() < 0.85 else 1
        if rng.random() < 0.35:  # Reduced and sharpened for a screen, foliage and rock are the roughest of all.
            photograph = self.photographs[int(rng.integers(len(self.photographs)))]
            zoom = rng.uniform(min(1, SIZE / min(photograph.shape[:2])), 1)
            small = cv2.resize(
                photograph, None, fx=zoom, fy=zoom, interpolation=int(rng.choice([cv2.INTER_AREA, cv2.INTER_LINEAR]))
            )
            amount = rng.uniform(0, 1.5)
            crisp = cv2.addWeighted(
                small, 1 + amount, cv2.GaussianBlur(small, (0, 0), rng.uniform(0.6, 1.5)), -amount, 0
            )
            crops = (random_scene(rng, [np.clip(crisp, 8, 245)], SIZE, colours, balanced=True) for _ in range(3))
            return max(crops, key=lambda crop: np.median(np.abs(np.diff(crop[::4, :, 0]))))
        light = scene_of_any_kind(rng, self.photographs, SIZE, colours, steady=True)
        for kind, chance in ROUGH.items():
            light = kind(rng, light) if rng.random() < chance else light
        if rng.random() < 0.25:
            return np.atleast_3d(shaken(light, kernel_of(random_path(rng, log_uniform(rng, 2, 30)))))
        return light

    def _lesson(self, rng: np.random.Generator) -> Tensor:
        """For each block, the answer and then the features."""
        light = self._scene(rng)
        look, seed = Look.random(rng) if rng.random() < 0.7 else Look(), int(rng.integers(1 << 30))
        lights = light, light + _noise(rng, light) * (rng.random() < 0.6)
        clean, noisy = (grain.blocks_of(look.photographed(np.random.default_rng(seed), x, NOISELESS)) for x in lights)
        noise = (grain.levels_of(noisy) - grain.levels_of(clean)).mean(1)
        # It is stated as the white noise that has the same coarse grain.
        variances = 4 * noise.reshape(len(noise), -1, 2, grain.SIDE // 2, 2).mean((2, 4)).var((1, 2))
        return torch.tensor(np.column_stack([np.log(variances + grain.FAINTEST), grain.features_of(noisy)])).float()


def _noise(rng: np.random.Generator, light: Array) -> Array:
    """A sensor's, after demosaicing and noise reduction have treated its brightness and its colour differently."""
    white = rng.standard_normal(light.shape, np.float32)
    luma: Array = white.mean(2, keepdims=True)
    blurs = rng.choice([0.2, rng.uniform(0.4, 1.2)], p=[0.3, 0.7]), log_uniform(rng, 0.3, 3)
    luma, chroma = (
        np.atleast_3d(cv2.GaussianBlur(x, (0, 0), b)) for x, b in zip((luma, white - luma), blurs, strict=True)
    )
    photons = log_uniform(rng, 60, 20_000)
    # No camera cleans all the colour out of strong noise.
    noise = luma + chroma * log_uniform(rng, np.interp(photons, (100, 1000), (1, 0.2)), 3)
    spread = np.sqrt((light.clip(0) + log_uniform(rng, 1e-3, 0.1)) / photons)
    if rng.random() < 0.5:  # Noise reduction may wipe some tones quite clean.
        kept = rng.random(5) ** rng.uniform(0.2, 2)
        spread *= np.interp(np.sqrt(light.clip(0).mean(2, keepdims=True)), np.linspace(0, 1, 5), kept / kept.max())
    return np.asarray(noise / noise.std() * spread, np.float32)
