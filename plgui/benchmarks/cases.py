"""The pictures that quality is measured on. Each set is seeded, so that a run can be repeated."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from plgui.photo import srgb
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.shake import trajectory
from plgui.shake.model import STEADY
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, tremor, write_dng

SHOTS = {"dark": (60, 20), "dim": (400, 20), "wide": (150, 45), "steady": (150, 0)}
"""Photons at white, and the shake's extent in pixels."""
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
    kernel: Array
    key_points: Array | None = None


Cases = Callable[[], Iterator[Case]]


def collage(rng: np.random.Generator, photographs: Sequence[Array], width: int, height: int) -> Array:
    """A linear scene of any size, made of the photographs' corners."""
    side = min(min(photograph.shape[:2]) for photograph in photographs)
    choices = rng.integers(len(photographs), size=(-(-height // side), -(-width // side)))
    pixels = np.vstack([np.hstack([photographs[index][:side, :side] for index in row]) for row in choices])
    return (0.8 * srgb.decode(np.arange(256) / 255)).astype(np.float32)[pixels[:height, :width]]


def simulated_sets(photographs: Sequence[Array]) -> dict[str, Cases]:
    sets: dict[str, Cases] = {name: partial(_raw_shots, photographs, name) for name in SHOTS}
    sets |= {f"grey-{level}": partial(_grey_shots, photographs, [level], level) for level in LEVELS}
    sets["sharp"] = partial(_grey_shots, photographs, LEVELS, 1, moved=False)
    return sets | {"seeded": partial(_grey_shots, photographs, LEVELS, 2, seeded=True)}


def captured_sets(folder: Path, photographs: Sequence[Array] | None) -> dict[str, Cases]:
    """Real shakes at each light level: the folder's own captures, or the photographs blurred by their kernels."""
    try:
        files = [np.load(path) for path in sorted(folder.glob("*.npz"))]
        captures = [(file["sharp"], file["blurred"], file["kernel"]) for file in files]
    except (OSError, ValueError, KeyError):
        captures = []
    if not captures:
        raise PlguiError(f"--captures must be a folder of .npz files with sharp, blurred and kernel, unlike {folder}.")
    if photographs:
        kernels = [_centred(kernel) for _, _, kernel in captures]
        scenes = [(_grey(photograph), kernels[index % len(kernels)]) for index, photograph in enumerate(photographs)]
        captures = [(scene, shaken(scene, kernel), kernel) for scene, kernel in scenes]

    def at(level: int) -> Iterator[Case]:
        rng = np.random.default_rng([0, level])
        return (Case(_noisy(rng, blurred, level), level, sharp, kernel) for sharp, blurred, kernel in captures)

    return {f"real-{level}": partial(at, level) for level in LEVELS}


def _raw_shots(photographs: Sequence[Array], name: str) -> Iterator[Case]:
    photons, extent = SHOTS[name]
    for take in range(TAKES):
        rng = np.random.default_rng([list(SHOTS).index(name), take])
        scene = collage(rng, photographs, 1536, 1024)
        kernel = kernel_of(tremor(rng, extent), 0.45) if extent else STEADY.kernel
        with tempfile.TemporaryDirectory() as folder:
            write_dng(Path(folder, "shot.dng"), shaken(scene, kernel), Camera(photons), rng)
            yield Case(Path(folder, "shot.dng"), None, srgb.encode(scene), kernel)


def _grey_shots(
    photographs: Sequence[Array], levels: Sequence[int], seed: int, moved: bool = True, seeded: bool = False
) -> Iterator[Case]:
    for take in range(GREY_TAKES):
        rng, level = np.random.default_rng([100 + seed, take]), levels[take % len(levels)]
        scene, path = _grey(photographs[take % len(photographs)]), tremor(rng, rng.uniform(9, 25))
        kernel = kernel_of(path, 0.5) if moved else STEADY.kernel
        top, left = (max(0, (side - 384) // 2) for side in scene.shape)
        middle = np.s_[top : top + 384, left : left + 384]
        angles = rng.uniform(0, 2 * np.pi, trajectory.KEY_POINTS)
        slips = ROUGHNESS * trajectory.extent(path) * np.stack([np.cos(angles), np.sin(angles)], 1)
        rough = trajectory.resampled(path, trajectory.KEY_POINTS) + slips if seeded else None
        yield Case(_noisy(rng, shaken(scene, kernel)[middle], level), level, scene[middle], kernel, rough)


def _grey(photograph: Array) -> Array:
    return np.asarray(cv2.cvtColor(photograph, cv2.COLOR_RGB2GRAY) / np.float32(255))


def _noisy(rng: np.random.Generator, light: Array, photons: int) -> Array:
    return np.asarray(rng.poisson(photons * light.clip(0)) / photons, np.float32)


def _centred(kernel: Array) -> Array:
    padded = np.pad(kernel, max(kernel.shape) // 4)
    centre = (np.indices(padded.shape) * padded).sum((1, 2)) / padded.sum()
    return np.roll(padded, (np.array(padded.shape) // 2 - centre).round().astype(int), (0, 1))
