"""Small photos of every kind that users bring, shaken or not, each with the picture that a tripod would have given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from plgui.photo.model import Photo, block_means
from plgui.photo.mosaic import BAYER, X_TRANS, repeated
from plgui.photo.noise import MOST_PHOTONS_AT_MEAN, MOST_PHOTONS_AT_MEAN_PROCESSED, SMOOTHED_AWAY, Noise
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.renderer import kernel_of
from plgui.training import graphics
from plgui.training.night import at_night
from plgui.training.processing import Look
from plgui.training.scenes import log_uniform, random_scene
from plgui.training.shots import NEUTRAL, random_path, shaken, tremor

SENSORS = {"processed": 0.56, "bayer": 0.19, "x-trans": 0.03, "colour": 0.05, "grey": 0.17}
ANY_SCENE = {
    graphics.crisp: 0.12,
    graphics.page: 0.05,
    graphics.drawing: 0.04,
    graphics.screen: 0.01,
    graphics.tiles: 0.03,
    graphics.shallow_focus: 0.1,
}
STEADY_SCENE = {
    graphics.tiles: 0.05,
    graphics.rain: 0.06,
    graphics.trails: 0.04,
    graphics.screen: 0.03,
    graphics.shallow_focus: 0.2,
}
"""The chance of each kind: in any photo, and besides in a steady one."""
THICKNESSES = 0.3, 0.75
NIGHTS, SUBJECTS = 0.33, 0.3


@dataclass(frozen=True)
class Situation:
    photo: Photo
    truth: Array
    """(height, width, colours) sensor values."""
    path: Array | None
    """None if the camera stood still."""
    thickness: float
    followed: float = 0.0
    """The share of the picture that is a subject which the camera followed, and is sharp."""


def random_situation(
    rng: np.random.Generator, photographs: Sequence[Array], size: int, extent: float, sensor: str | None = None
) -> Situation:
    """`extent` is the shake's, in pixels, or 0."""
    sensor = sensor or str(rng.choice(list(SENSORS), p=list(SENSORS.values())))
    colours = 1 if sensor == "grey" or (sensor == "processed" and rng.random() < 0.1) else 3
    margin = int(extent / 2)
    scene = scene_of_any_kind(rng, photographs, size + 2 * margin, colours, steady=not extent)
    path, thickness = hand_path(rng, extent) if extent else None, rng.uniform(*THICKNESSES)
    light, followed = scene if path is None else _blurred(scene, path, thickness), 0.0
    if path is not None and rng.random() < SUBJECTS:
        scene, light, followed = _with_subject(rng, scene, light, extent)
    inner = np.s_[margin : margin + size, margin : margin + size]
    photo, truth = recorded(rng, light[inner].clip(0), scene[inner], sensor)
    return Situation(photo, truth, path, thickness, followed)


def scene_of_any_kind(
    rng: np.random.Generator, photographs: Sequence[Array], size: int, colours: int, steady: bool
) -> Array:
    # A search looks at a photo's most detailed parts.
    crops = (random_scene(rng, photographs, size, colours, balanced=True) for _ in range(rng.choice([1, 3, 3])))
    scene = of_any_kind(rng, max(crops, key=_detail), steady)
    if rng.random() < NIGHTS * (0.6 if colours == 1 or steady else 1):
        return at_night(rng, scene)
    return np.asarray(scene * (1 if rng.random() < 0.6 else log_uniform(rng, 0.2, 1.8)), np.float32)


def of_any_kind(rng: np.random.Generator, scene: Array, steady: bool) -> Array:
    for kind, chance in [*ANY_SCENE.items(), *(STEADY_SCENE.items() if steady else ())]:
        scene = kind(rng, scene) if rng.random() < chance else scene
    return scene


def hand_path(rng: np.random.Generator, extent: float) -> Array:
    """A sweep or a tremor, often with pauses and fine wiggles."""
    path = random_path(rng, extent) if rng.random() < 0.85 else tremor(rng, extent, 60)
    if rng.random() < 0.5:
        return path
    pace = np.exp(np.interp(np.arange(48), np.linspace(0, 47, 7), rng.normal(0, rng.uniform(0, 1), 7))).cumsum()
    points = trajectory.spline_weights(len(path), (pace - pace[0]) / np.ptp(pace)) @ path
    wiggles = trajectory.resampled(rng.normal(0, rng.uniform(0, 0.04) * extent, (rng.integers(8, 24), 2)), 48)
    return trajectory.centred(points + wiggles)


def recorded(rng: np.random.Generator, light: Array, scene: Array, sensor: str) -> tuple[Photo, Array]:
    """The photo of the light, with its noise as roughly measured; and the scene in the photo's values."""
    if sensor == "processed":
        look = Look.random(rng)
        samples = look.photographed(rng, light, log_uniform(rng, 150, 60_000), rng.choice([0, rng.uniform(0, 16)]))
        level = max(float(samples.mean()), 1e-4)
        gain = grain(samples - look.ideal(light).clip(max=1)) / level * np.exp(rng.normal(0, 0.35))
        photo = Photo(samples, Noise(1 / max(gain, level / MOST_PHOTONS_AT_MEAN_PROCESSED), processed=True))
        truth = look.ideal(scene)
    else:
        tile = {"bayer": BAYER, "x-trans": X_TRANS}.get(sensor)
        response = np.float32(1) if tile is None else NEUTRAL
        light, truth = light * response, scene * response
        if tile is not None:
            light = np.take_along_axis(light, repeated(tile, light.shape[:2])[..., None], axis=2)
        level, dim = max(float(light.clip(max=1).mean()), 1e-3), rng.random() < (0.7 if sensor == "grey" else 0.4)
        photons = (log_uniform(rng, 2, 40) if dim else log_uniform(rng, 15, MOST_PHOTONS_AT_MEAN)) / level
        read = rng.choice([0, log_uniform(rng, 0.5, 4) ** 2], p=[0.8, 0.2] if sensor == "grey" else [0.1, 0.9]).item()
        samples = (rng.poisson(light * photons) + read**0.5 * rng.standard_normal(light.shape, np.float32)) / photons
        clip = np.inf if sensor == "grey" and light.max() < 2 else 1.0
        noise = Noise(photons * float(np.exp(rng.normal(0, 0.07))), read)
        photo = Photo(samples.clip(max=clip).astype(np.float32), noise, tile, clip)
    return replace(photo, whole_mean=photo.mean * float(np.exp(rng.normal(0, 0.3)))), np.asarray(truth, np.float32)


def grain(noise: Array) -> float:
    """The variance that `measure_noise` would give a processed picture with this noise and no detail."""
    halved = block_means(noise.astype(np.float32), 2).mean(2)
    fine = halved - cv2.blur(halved, (3, 3))
    return float(SMOOTHED_AWAY * 4 * noise.shape[2] * np.square(fine).mean() * 9 / 8)


def _detail(scene: Array) -> float:
    grey = np.sqrt(block_means(scene, max(1, len(scene) // 64)).mean(2))
    return float(min(np.abs(np.diff(grey, axis=axis)).mean() for axis in (0, 1)))


def _blurred(scene: Array, path: Array, thickness: float) -> Array:
    return np.atleast_3d(shaken(scene, kernel_of(path, thickness)))


def _with_subject(rng: np.random.Generator, scene: Array, light: Array, extent: float) -> tuple[Array, Array, float]:
    """A part that moved by itself, or that the camera followed."""
    alpha = graphics.subject_mask(rng, len(scene))[..., None]
    subject = alpha * np.roll(np.rot90(scene), rng.integers(len(scene), size=2).tolist(), (0, 1))
    followed = rng.random() < 0.55
    own = random_path(rng, 0.1 if followed else extent * log_uniform(rng, 0.3, 1.6))
    light = _blurred(subject, own, 0.4) + (1 - _blurred(alpha, own, 0.4)) * light
    return subject + (1 - alpha) * scene, light, followed * float(alpha.mean())
