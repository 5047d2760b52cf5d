"""Whole simulated shots with a known answer, for the sample, the tests and the benchmarks."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import tifffile

from plgui.photo.model import Photo
from plgui.photo.mosaic import BAYER, repeated
from plgui.photo.noise import Noise
from plgui.photo.srgb import XYZ_FROM_SRGB
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.lens import Lens

WHITE = 16383
NEUTRAL = np.array([0.55, 1.0, 0.65], np.float32)
"""The simulated sensor's response to white."""


@dataclass(frozen=True)
class Camera:
    photons: float
    """Caught by a green pixel at the white level."""
    read_noise: float = 1.8
    """Standard deviation, in photons."""
    tile: Array = field(default_factory=lambda: BAYER)
    orientation: int = 1
    """The EXIF tag. Scenes and kernels are given as the sensor saw them."""
    black: int = 1024
    """The stored number for no light. At 0 the noise is cut off there, as some cameras do."""
    profile: tuple[float, float] | None = None
    """The slope and intercept of variance against value that the file states."""
    lens: int | None = None
    """The focal length that it states, as for 35 mm film."""


def tremor(rng: np.random.Generator, extent: float, moments: int = 24) -> Array:
    """A hand's path, as many key points: a damped, randomly pushed mass that eight key points only approximate."""
    velocity, positions = rng.normal(size=2), np.zeros((moments, 2))
    stiffness, damping = rng.uniform(0, 0.04, 2), rng.uniform(0.03, 0.2)
    for moment in range(1, moments):
        sway = positions[moment - 1] - positions[:moment].mean(0)
        velocity += rng.normal(0, 0.35, 2) - damping * velocity - stiffness * sway
        positions[moment] = positions[moment - 1] + velocity
    return trajectory.centred(positions * extent / trajectory.extent(positions))


def random_path(rng: np.random.Generator, extent: float) -> Array:
    """A smooth sweep or a tremor."""
    if rng.random() < 0.55:
        return trajectory.random_walk(rng, int(rng.integers(3, 11)), extent)
    return tremor(rng, extent, int(rng.integers(8, 30)))


def shaken(scene: Array, kernel: Array) -> Array:
    return cv2.filter2D(scene, -1, np.ascontiguousarray(kernel[::-1, ::-1]), borderType=cv2.BORDER_REFLECT)


def shaken_with_roll(
    scene: Array, key_points: Array, angles: Array, lens: Lens | None = None, poses: int = 96
) -> Array:
    """The mean of the scene over many poses of a camera that turns. The angles are clockwise, in degrees."""
    weights, (height, width) = trajectory.exposure_weights(len(angles), poses), scene.shape[:2]
    total, length = np.zeros_like(scene), lens.focal_length if lens else 1e7
    camera = np.array([[length, 0, (width - 1) / 2], [0, length, (height - 1) / 2], [0, 0, 1]])
    for (x, y), angle in zip((weights @ key_points).tolist(), (weights @ angles).tolist(), strict=True):
        turn = cv2.Rodrigues(np.array([-y / length, x / length, 0]))[0] @ cv2.Rodrigues(np.radians([0, 0, angle]))[0]
        pose = camera @ turn @ np.linalg.inv(camera)
        total += cv2.warpPerspective(scene, pose, (width, height), borderMode=cv2.BORDER_REFLECT).reshape(scene.shape)
    return total / poses


def mosaic_photo(light: Array, camera: Camera, rng: np.random.Generator) -> Photo:
    """Like `write_dng`, but with no file between."""
    samples = (_counts(light, camera, rng) / camera.photons).clip(max=1).astype(np.float32)[..., None]
    return Photo(samples, Noise(camera.photons, camera.read_noise**2), camera.tile)


def write_dng(
    path: Path,
    light: Array,
    camera: Camera,
    rng: np.random.Generator,
    credit: str = "",
    repeats: tuple[int, int] = (1, 1),
) -> None:
    """Record (height, width, 3) linear sRGB light through the mosaic and noise, so many times down and across."""
    counts = _counts(light, camera, rng)
    numbers = (camera.black + counts * (WHITE - camera.black) / camera.photons).round().clip(0, WHITE).astype(np.uint16)
    tags = {
        "Make": ("s", 0, "plgui"),
        "Model": ("s", 0, "Simulator"),
        "UniqueCameraModel": ("s", 0, "plgui Simulator"),
        "Orientation": ("H", 1, camera.orientation),
        "DNGVersion": ("B", 4, (1, 4, 0, 0)),
        "CFARepeatPatternDim": ("H", 2, camera.tile.shape),
        "CFAPattern": ("B", camera.tile.size, camera.tile.ravel().tolist()),
        "BlackLevel": ("H", 1, camera.black),
        "WhiteLevel": ("H", 1, WHITE),
        "ColorMatrix1": ("2i", 9, _fractions(NEUTRAL[:, None] * np.linalg.inv(XYZ_FROM_SRGB))),
        "CalibrationIlluminant1": ("H", 1, 21),
        "AsShotNeutral": ("2I", 3, _fractions(NEUTRAL)),
    }
    if camera.profile:
        tags["NoiseProfile"] = "d", 2, camera.profile
    if camera.lens:
        tags["FocalLengthIn35mmFilm"] = "H", 1, camera.lens
    codes = {name: code for code, name in reversed(tifffile.TIFF.TAGS.items())}
    extra = [(codes[name], *value, True) for name, value in tags.items()]
    tifffile.imwrite(
        path, np.tile(numbers, repeats), photometric="cfa", metadata=None, description=credit, extratags=extra
    )


def add_preview(path: Path, pixels: Array) -> None:
    """Append an sRGB picture to a DNG file, as a camera's preview."""
    with tifffile.TiffWriter(path, append="force") as tiff:
        tiff.write(pixels, subfiletype=1, photometric="rgb", metadata=None)


def _counts(light: Array, camera: Camera, rng: np.random.Generator) -> Array:
    colours = repeated(camera.tile, light.shape[:2])
    mean = np.take_along_axis(light * NEUTRAL, colours[..., None], axis=2)[..., 0].clip(0) * camera.photons
    return rng.poisson(mean) + rng.normal(0, camera.read_noise, mean.shape)


def _fractions(values: Array) -> list[int]:
    return [part for value in values.flat for part in (round(10_000 * float(value)), 10_000)]
