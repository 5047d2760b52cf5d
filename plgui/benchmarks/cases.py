"""The pictures that quality is measured on. Each set is seeded, so that a run can be repeated."""

import itertools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from plgui.photo import srgb
from plgui.photo.mosaic import BAYER, X_TRANS
from plgui.runtime.arrays import Array
from plgui.shake import trajectory
from plgui.shake.lens import Lens
from plgui.shake.model import STEADY
from plgui.shake.renderer import kernel_of
from plgui.training.night import at_night
from plgui.training.processing import Look
from plgui.training.shots import Camera, shaken, shaken_with_roll, tremor, write_dng


class Shot(NamedTuple):
    photons: float
    """At white."""
    extent: float
    """Of the shake, in pixels."""
    roll: float = 0.0
    """In degrees at COLOUR_SIZE. In a larger picture it moves the corners by as many pixels."""
    night: bool = False
    x_trans: bool = False
    jpeg: bool = False
    moments: int = 24
    """Of the path. More give it more loops and wiggles."""
    lens: int | None = None
    """In millimetres. The camera then turns, and the scene is as soft as at a camera's own resolution."""


SHOTS = {
    "dark": Shot(60, 20),
    "dim": Shot(400, 20),
    "wide": Shot(150, 45),
    "steady": Shot(150, 0),
    "long": Shot(150, 100),
    "roll": Shot(300, 14, roll=1.2),
    "x-trans": Shot(150, 20, x_trans=True),
    "lamps": Shot(1500, 25, night=True),
    "night-jpeg": Shot(5000, 25, night=True, jpeg=True),
    "day-jpeg": Shot(5000, 20, jpeg=True),
    "tangled-jpeg": Shot(5000, 50, jpeg=True, moments=60),
    "steady-jpeg": Shot(800, 0, jpeg=True),
    "full-steady": Shot(600, 0, lens=50),
    "full-slight": Shot(600, 7, lens=50),
    "full-wide": Shot(600, 36, roll=0.8, lens=24),
    "full-tele": Shot(600, 80, lens=100),
}
JPEG_LOOK = Look(headroom=2.0, knee=0.4, toe=0.02, contrast=1.1, sharpening=0.5)
COLOUR_SIZE = 1536, 1024
ENLARGEMENT = 1.75
"""Of a shot with a lens."""
TAKES, GREY_TAKES = 4, 20
LEVELS = 10, 20, 40
ROUGHNESS = 0.2
"""How far each point of a user's path is off, as a share of its extent."""


@dataclass(frozen=True)
class Case:
    source: Array | Path
    photons: float | None
    truth: Array
    """In display values. A file's result is compared in sRGB, and an array's as it is."""
    kernel: Array | None
    key_points: Array | None = None


Cases = Callable[[], Iterator[Case]]


def collage(rng: np.random.Generator, photographs: Sequence[Array], width: int, height: int) -> Array:
    """A linear scene of any size, made of the photographs' corners."""
    side = min(min(photograph.shape[:2]) for photograph in photographs)
    choices = rng.integers(len(photographs), size=(-(-height // side), -(-width // side)))
    pixels = np.vstack([np.hstack([photographs[index][:side, :side] for index in row]) for row in choices])
    return (0.8 * srgb.decode(np.arange(256) / 255)).astype(np.float32)[pixels[:height, :width]]


def simulated_sets(photographs: Sequence[Array], every_kind: bool) -> dict[str, Cases]:
    """Grey pictures like the papers', or else `every_kind` of shot."""
    greys: dict[str, Cases] = {f"grey-{level}": partial(_grey_shots, photographs, [level], level) for level in LEVELS}
    if not every_kind:
        return greys
    sets: dict[str, Cases] = {name: partial(_colour_shots, photographs, name) for name in SHOTS}
    sets |= greys
    sets["sharp"] = partial(_grey_shots, photographs, LEVELS, 1, moved=False)
    return sets | {"seeded": partial(_grey_shots, photographs, LEVELS, 2, seeded=True)}


def known_kernel_sets(photographs: Sequence[Array]) -> dict[str, Cases]:
    """The test of Gnanasambandam et al.: five kernels of each size, at three mean counts of photons."""

    def at(size: int, count: int) -> Iterator[Case]:
        kernels = [kernel_of(tremor(np.random.default_rng([size, take]), size - 3), 0.5) for take in range(5)]
        rng = np.random.default_rng([size, count])
        for photograph, kernel in zip(photographs, itertools.cycle(kernels)):
            scene = photograph / np.float32(255)
            photons = count / max(float(scene.mean()), 0.01)
            yield Case(with_noise(rng, shaken(scene, kernel), photons), photons, scene, kernel)

    return {f"{size}px-{count}": partial(at, size, count) for size in (9, 27, 45) for count in (10, 30, 50)}


def _colour_shots(photographs: Sequence[Array], name: str) -> Iterator[Case]:
    shot = SHOTS[name]
    for take in range(TAKES):
        rng = np.random.default_rng([list(SHOTS).index(name), take])
        scene = collage(rng, photographs, *COLOUR_SIZE)
        if shot.lens:
            scene = cv2.resize(scene, None, fx=ENLARGEMENT, fy=ENLARGEMENT, interpolation=cv2.INTER_CUBIC).clip(0)
        with tempfile.TemporaryDirectory() as folder:
            file, kernel = written(Path(folder), scene, shot, rng)
            yield Case(file, None, JPEG_LOOK.encoded(scene) if shot.jpeg else srgb.encode(scene), kernel)


def written(
    folder: Path, scene: Array, shot: Shot, rng: np.random.Generator, repeats: tuple[int, int] = (1, 1)
) -> tuple[Path, Array]:
    """The shot's file and its kernel. For a night shot, the scene is first turned to night in place."""
    path = tremor(rng, shot.extent or 1, shot.moments)
    kernel = kernel_of(path, 0.45) if shot.extent else STEADY.kernel
    if shot.night:
        for top, left in itertools.product(*(range(0, side - 511, 512) for side in scene.shape[:2])):
            square = np.s_[top : top + 512, left : left + 512]
            scene[square] = at_night(rng, scene[square])
    if shot.roll or (shot.lens and shot.extent):
        angles, roll = tremor(rng, 1, shot.moments)[:, 0], shot.roll * COLOUR_SIZE[0] / scene.shape[1]
        lens = Lens.of(shot.lens, scene.shape[:2]) if shot.lens else None
        light = shaken_with_roll(scene, path, angles * roll / np.ptp(angles), lens)
    else:
        light = shaken(scene, kernel)
    file = folder / ("shot.jpg" if shot.jpeg else "shot.dng")
    if shot.jpeg:
        pixels = (255 * JPEG_LOOK.encoded(with_noise(rng, light, shot.photons))).round().astype(np.uint8)
        cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tofile(file)
    else:
        camera = Camera(shot.photons, tile=X_TRANS if shot.x_trans else BAYER, lens=shot.lens)
        write_dng(file, light, camera, rng, repeats=repeats)
    return file, kernel


def _grey_shots(
    photographs: Sequence[Array], levels: Sequence[int], seed: int, moved: bool = True, seeded: bool = False
) -> Iterator[Case]:
    for take in range(GREY_TAKES):
        rng, level = np.random.default_rng([100 + seed, take]), levels[take % len(levels)]
        scene, path = as_grey(photographs[take % len(photographs)]), tremor(rng, rng.uniform(9, 25))
        kernel = kernel_of(path, 0.5) if moved else STEADY.kernel
        top, left = (max(0, (side - 384) // 2) for side in scene.shape)
        middle = np.s_[top : top + 384, left : left + 384]
        angles = rng.uniform(0, 2 * np.pi, trajectory.KEY_POINTS)
        slips = ROUGHNESS * trajectory.extent(path) * np.stack([np.cos(angles), np.sin(angles)], 1)
        rough = trajectory.resampled(path, trajectory.KEY_POINTS) + slips if seeded else None
        yield Case(with_noise(rng, shaken(scene, kernel)[middle], level), level, scene[middle], kernel, rough)


def as_grey(photograph: Array) -> Array:
    return np.asarray(cv2.cvtColor(photograph, cv2.COLOR_RGB2GRAY) / np.float32(255))


def with_noise(rng: np.random.Generator, light: Array, photons: float) -> Array:
    return np.asarray(rng.poisson(photons * light.clip(0)) / photons, np.float32)
