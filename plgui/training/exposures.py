"""Photos in any light up to the brightest, each with a kernel as wrong as a search's. Scenes are periodic."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from plgui.photo.model import Photo
from plgui.photo.mosaic import BAYER, X_TRANS, repeated
from plgui.photo.noise import Noise
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.model import ESTIMATE_UNCERTAINTY, STEADY, Shake
from plgui.shake.renderer import kernel_of
from plgui.training import graphics
from plgui.training.captures import blurred, with_slips
from plgui.training.night import at_night, from_panorama
from plgui.training.processing import Look
from plgui.training.scenes import log_uniform, random_scene
from plgui.training.situations import grain, hand_path, of_any_kind

PANORAMAS, GRAPHICS, BRANCHES, POSTERS = 0.2, 0.5, 0.03, 0.2
FEWEST_AT_WHITE = 40
"""Photons. No camera is so sensitive that its noise alone clips."""


class Range(NamedTuple):
    share: float
    least: float
    most: float


class Conditions(NamedTuple):
    photons: Mapping[str, Range]
    """For each kind of sensor: processed, bayer, x-trans or linear."""
    extents: Sequence[Range] = ()
    """Of the shakes. With none, the camera stands still."""
    grey: float = 0.12
    """The share of the bitmaps."""
    nights: float = 0.24


def random_exposure(
    rng: np.random.Generator,
    photographs: Sequence[Array],
    panoramas: Sequence[Array],
    size: int,
    conditions: Conditions,
) -> tuple[Photo, Shake, Array]:
    """The photo, the shake that the solver is told, and the scene in the photo's values. The frame may end early."""
    kind, count = _drawn(rng, list(conditions.photons.values()))
    sensor = list(conditions.photons)[kind]
    processed, tile = sensor == "processed", {"bayer": BAYER, "x-trans": X_TRANS}.get(sensor)
    colours = 1 if tile is None and rng.random() < conditions.grey else 3
    night = rng.random() < conditions.nights * (1.5 if processed else 0.8)
    scene = random_scene(rng, photographs, size, colours, balanced=tile is None and rng.random() < 0.5 + processed)
    scene = of_any_kind(rng, scene, steady=not conditions.extents) if rng.random() < GRAPHICS else scene
    scene, white = graphics.branches(rng, scene) if rng.random() < BRANCHES else scene, 1.0
    if night:
        real = panoramas and rng.random() < PANORAMAS
        scene = from_panorama(rng, panoramas, size, colours) if real else at_night(rng, scene)
    elif sensor == "linear" and rng.random() < POSTERS:
        scene = graphics.poster(rng, scene)
    elif processed or rng.random() < 0.15:
        scene = scene / max(float(np.quantile(scene[::3, ::3], rng.uniform(0.7, 1))), 0.1)
        scene *= log_uniform(rng, 0.1, 1) if processed and rng.random() < 0.65 else 1
    else:
        white = np.inf
    light, shake = _shaken(rng, scene, conditions.extents, processed) if conditions.extents else (scene, STEADY)

    height, width = (size - int(rng.integers(12, 37)) * (rng.random() < 0.25) for _ in range(2))
    light, level = light[:height, :width].clip(0), max(float(scene.clip(max=white).mean()), 0.004 if night else 0.02)
    count = max(count, level * FEWEST_AT_WHITE) if white == 1 else count
    read = 0.0 if rng.random() < 0.35 else log_uniform(rng, 0.5, 5) ** 2
    if processed:
        look = Look.random(rng)
        samples, scene = look.photographed(rng, light, count / level, read), look.ideal(scene)
        level = max(float(samples.mean()), 0.004)
        variance, even = grain(samples - look.ideal(light).clip(max=1)), rng.random() ** 4
        # Compression can wipe out the noise, and its own errors are not measured.
        variance *= log_uniform(rng, 0.02, 1) if rng.random() < 0.5 else 1
        gain, dark = (1 - even) * variance / level, even * variance
    else:
        # An edited file's noise need not grow with the light.
        even = rng.choice([1, rng.random(), 0], p=[0.25, 0.2, 0.55]) * (tile is None and count > 300)
        gain, dark = (1 - even) * level / count, (even * count + read) * (level / count) ** 2
        if tile is not None:
            tile = np.roll(tile, rng.integers(6, size=2).tolist(), (0, 1))
            light = np.take_along_axis(light, repeated(tile, light.shape[:2])[..., None], axis=2)
        samples = rng.poisson(light / gain) * gain if gain else light
        samples = (samples + dark**0.5 * rng.standard_normal(light.shape, np.float32)).clip(max=white)
        if even and white == 1:  # Such a file holds nothing below black either.
            samples = samples.clip(0)
    # The noise is measured from the picture, so it is never quite right, and in good light texture adds to it.
    error = float(np.exp(rng.normal(0, 0.5 if processed else 0.25 if count > 1000 else 0.07)))
    # The rest of the photo may be much brighter or darker than this patch.
    mean = level * float(np.exp(rng.normal(0, 1.0 if night else 0.6)))
    noise = Noise.of(float(gain * error), float(dark * error), mean, processed)
    return Photo(samples.astype(np.float32), noise, tile, white, whole_mean=mean), shake, scene


def _drawn(rng: np.random.Generator, ranges: Sequence[Range]) -> tuple[int, float]:
    """Which of the ranges, and a value from it."""
    index = int(rng.choice(len(ranges), p=[each.share for each in ranges]))
    return index, log_uniform(rng, ranges[index].least, ranges[index].most)


def _shaken(rng: np.random.Generator, scene: Array, extents: Sequence[Range], processed: bool) -> tuple[Array, Shake]:
    _, extent = _drawn(rng, extents)
    points = hand_path(rng, extent := min(extent, 1.1 * len(scene)))
    thickness = rng.uniform(0.38, 0.8) if rng.random() < 0.85 else rng.uniform(0.8, 2)
    given = kernel_of(points, thickness)
    light, uncertainty = blurred(scene, given), 0.0
    if rng.random() < (0.7 if processed else 0.5):
        uncertainty = ESTIMATE_UNCERTAINTY if processed and rng.random() < 0.6 else log_uniform(rng, 0.08, 0.9)
    # A kernel that is given for a camera's file is called exact, and seldom is.
    fault = uncertainty or rng.uniform(0, 0.3) * (rng.random() < (0.4 if processed else 0.1))
    if fault:
        fault *= min(1, 40 / extent) ** 0.5 * rng.uniform(0.7, 1.6)
        given = with_slips(rng, points, thickness, fault, int(rng.choice([trajectory.KEY_POINTS, 12, 12, 20, 24])))
        if rng.random() < 0.5:  # The blur is never quite the same across a frame.
            wave = np.sin(np.arange(len(scene), dtype=np.float32) * (np.pi / len(scene))) ** 2
            other = blurred(scene, with_slips(rng, points, thickness, fault / 2, 20))
            light = light + (other - light) * (wave[:, None] if rng.random() < 0.5 else wave[:, None, None])
    return light, Shake(given, uncertainty=uncertainty)
