"""Night scenes: a photograph dimmed and unevenly lit, with lights in it that are far brighter than white."""

from collections.abc import Sequence

import cv2
import numpy as np

from plgui.runtime.arrays import Array
from plgui.training.scenes import LETTERS, log_uniform, random_crop

LENS = 0.25, 1.2
"""The radius of its blur, at the least and the most."""
BRIGHTEST = 300
"""Of a real lamp, in whites. Beyond this, its streak is clipped from end to end anyway."""
PATCH_AREA = 96**2
"""Lights are counted for each area of this many pixels."""


def at_night(rng: np.random.Generator, scene: Array) -> Array:
    """Takes and returns a square (size, size, colours) scene. The sensor's white is near 1."""
    size, colours = scene.shape[1:]
    scene = scene / max(float(np.quantile(scene[::4, ::4], 0.99)), 0.05)
    lights = np.zeros_like(scene)
    if rng.random() < 0.6:  # The photograph's own highlights, whose shapes are real.
        brightness = scene.mean(2, keepdims=True)
        if sparkling := rng.random() < 0.55:  # Only the fine ones, as on wet leaves or a lit bridge.
            brightness = brightness - np.atleast_3d(cv2.GaussianBlur(brightness, (0, 0), log_uniform(rng, 1.5, 10)))
        threshold = np.quantile(brightness[::2, ::2], 1 - log_uniform(rng, 0.003, 0.06 if sparkling else 0.12))
        excess = (brightness - threshold).clip(0) / (brightness.max() - threshold + 1e-3)
        lights += scene * excess * log_uniform(rng, 0.7, 10) * (1 + 5 * sparkling)
    for _ in range(rng.poisson(size**2 / PATCH_AREA * log_uniform(rng, 0.15, 4)) + (rng.random() < 0.7)):
        _draw_light(rng, lights, np.exp(rng.normal(0, 0.4, int(colours))))
    core = cv2.GaussianBlur(lights, (0, 0), rng.uniform(*LENS))
    glow = cv2.blur(cv2.blur(lights, (int(rng.integers(2, 8)) * 2 + 1,) * 2), (9, 9)) * rng.choice([0, 0.03, 0.12])
    pools = rng.normal(0, rng.uniform(0, 1.1), (2 + size // 64,) * 2).astype(np.float32)
    shading = np.exp(cv2.resize(pools, (size, size), interpolation=cv2.INTER_CUBIC))[..., None]
    cast = np.exp(rng.normal(0, rng.choice([0, 0.5]), colours))
    return np.asarray(scene * shading * cast * log_uniform(rng, 0.01, 0.6) + np.atleast_3d(core + glow), np.float32)


def from_panorama(rng: np.random.Generator, panoramas: Sequence[Array], size: int, colours: int) -> Array:
    """A scene whose lamps are as bright as they really were."""
    patch = random_crop(rng, panoramas[int(rng.integers(len(panoramas)))], size, 0.3).clip(0)
    patch = patch * np.exp(rng.normal(0, 0.25, 3)) * log_uniform(rng, 0.01, 0.25) / (np.median(patch[::3, ::3]) + 1e-4)
    patch = cv2.GaussianBlur((patch if colours == 3 else patch.mean(2)).clip(max=BRIGHTEST), (0, 0), rng.uniform(*LENS))
    return np.atleast_3d(patch).astype(np.float32)


def _draw_light(rng: np.random.Generator, lights: Array, colour: Array) -> None:
    start, kind = rng.integers(len(lights), size=2), rng.choice(6, p=[0.5, 0.17, 0.1, 0.13, 0.04, 0.06])
    light = (colour * log_uniform(rng, 0.5, 80 if kind == 0 else 30 if kind == 1 else 8)).tolist()
    if kind < 3:  # A glint, a lamp or a tube.
        end = start + (kind == 2) * rng.integers(-25, 26, 2)
        cv2.line(lights, start.tolist(), end.tolist(), light, int(rng.integers(*((1, 3), (3, 14), (1, 6))[kind])))
    elif kind == 3:  # A row of windows.
        sides = np.array([log_uniform(rng, 3, 24), log_uniform(rng, 3, 24)])
        step = np.array([sides[0] * rng.uniform(1.2, 3), rng.normal(0, 1.5)])
        for index in range(rng.integers(1, 5)):
            first, last = (np.array([start, start + sides]) + index * step).astype(int).tolist()
            cv2.rectangle(lights, first, last, np.multiply(light, rng.uniform(0.3, 1)).tolist(), -1)
    elif kind == 5:  # Glitter on chrome, wet ground or a distant town.
        spread = rng.normal(0, log_uniform(rng, 4, 25), (2, 2))
        for x, y in (start + rng.normal(size=(rng.integers(5, 30), 2)) @ spread).astype(int) % len(lights):
            lights[y, x] += np.multiply(light, log_uniform(rng, 0.5, 8))
    else:
        sign, height = np.zeros(lights.shape[:2], np.uint8), log_uniform(rng, 8, 35)
        text, font = "".join(rng.choice(LETTERS, 5)), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(sign, text, start.tolist(), font, height / 22, [255], 1 + int(height / 10))
        lights += sign[..., None] * np.float32(light) / 255
