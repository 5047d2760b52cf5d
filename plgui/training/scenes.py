"""Sharp scenes to train on: crops of photographs in linear light, with text drawn in."""

import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

HELD_OUT = "gb82"
"""Photographs whose names start with this are kept for validation and tuning."""

LETTERS = list(string.ascii_letters + string.digits + "  .,")


def read_photographs(folder: Path, skip_held_out: bool = False) -> list[Array]:
    """The folder's JPEG and PNG pictures, as 8-bit RGB."""
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in {".jpg", ".jpeg", ".png"})
    chosen = (path for path in paths if not (skip_held_out and path.name.startswith(HELD_OUT)))
    pictures = (cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB) for path in chosen)
    if photographs := [picture for picture in pictures if picture is not None]:
        return photographs
    raise PlguiError(f"--images and --full-size need sharp JPEG or PNG photographs, and {folder} holds none.")


def read_panoramas(folder: Path) -> list[Array]:
    """The folder's Radiance pictures, as linear RGB."""
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
    pictures = (cv2.imdecode(np.fromfile(path, np.uint8), flags) for path in sorted(folder.glob("*.hdr")))
    if panoramas := [picture for picture in pictures if picture is not None]:
        return panoramas
    raise PlguiError(f"--hdr needs Radiance pictures, whose names end in .hdr, and {folder} holds none.")


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_scene(
    rng: np.random.Generator, photographs: Sequence[Array], size: int, colours: int, balanced: bool = False
) -> Array:
    """A (size, size, colours) scene whose white is near 1, in a sensor's colours unless it is `balanced`."""
    # Cameras are softer at 100% than these reduced photographs, so some crops are enlarged. The grey solver gets few:
    # the search relies on it to expect sharp scenes.
    patch = random_crop(rng, photographs[int(rng.integers(len(photographs)))], size, 0.22 if colours == 3 else 0.08)
    if rng.random() < 0.12:
        _draw_text(rng, patch)
    # Grey test sets are scored on gamma-encoded values, so the grey solver sees more of those.
    gamma = 2.2 if rng.random() < (0.6 if colours == 3 else 0.3) else max(1.0, rng.uniform(0.5, 2.2))
    scene = (patch.astype(np.float32) / 255) ** np.float32(gamma) + np.float32(log_uniform(rng, 1e-3, 0.02))
    if colours == 1:
        return np.asarray(scene @ rng.dirichlet((3, 6, 2)).astype(np.float32))[..., None]
    if rng.random() < (
        0.35 if balanced else 0.15
    ):  # A soft lens is part of the scene: undoing it is not asked of the solver.
        scene[:] = cv2.GaussianBlur(scene, (0, 0), log_uniform(rng, 0.5, 1.6))
    if balanced:
        return np.asarray(scene)
    # A camera's filters overlap, and respond unevenly to white.
    overlap = np.float32(rng.choice([0, rng.uniform(0, 0.6)]))
    scene += overlap * (scene @ np.full((3, 3), 1 / 3, np.float32) - scene)
    response = np.array([0.5, 1, 0.6]) if rng.random() < 0.8 else np.ones(3)
    return np.asarray(scene * (response * np.exp(rng.normal(0, 0.2, 3))), np.float32)


def random_crop(rng: np.random.Generator, photograph: Array, size: int, enlarged_share: float) -> Array:
    zoom = rng.choice([1, rng.uniform(0.5, 1), rng.uniform(1, 2.2)], p=[0.7 - enlarged_share, 0.3, enlarged_share])
    side = min(round(size / zoom), *photograph.shape[:2])
    corners = rng.integers(0, np.subtract(photograph.shape[:2], side - 1), (2, 2))
    # Blank sky teaches little, so the busier of two crops is taken.
    crop = max((photograph[y : y + side, x : x + side] for y, x in corners), key=lambda crop: crop[::4, ::4, 1].std())
    crop = cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA if side > size else cv2.INTER_CUBIC)
    return np.ascontiguousarray(np.rot90(crop[:: rng.choice([1, -1])], int(rng.choice(4, p=[0.35, 0.15, 0.35, 0.15]))))


def _draw_text(rng: np.random.Generator, patch: Array) -> None:
    size, height = len(patch), log_uniform(rng, 6, 30)
    paper, ink = np.clip(rng.permutation([205, 45])[:, None] + rng.normal(0, 25, (2, 3)), 0, 255)
    top, bottom = rng.integers(size // 2), size - rng.integers(size // 3)
    if rng.random() < 0.6:
        patch[top:bottom] = paper
    cover = np.zeros((2 * size, 2 * size), np.uint8)
    for row in np.arange(top + height, bottom, height * rng.uniform(1.3, 2)):
        font = int(rng.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_COMPLEX]))
        origin = int(rng.integers(-10, size)), int(2 * row)
        cv2.putText(cover, "".join(rng.choice(LETTERS, 30)), origin, font, height / 11, [255], 1 + int(height / 9))
    alpha = np.rot90(cv2.resize(cover, (size, size), interpolation=cv2.INTER_AREA), int(rng.choice([0, 0, 0, 1, 2])))
    patch[:] = patch + alpha[..., None] / 255 * (ink - patch)
