"""Real shakes from a user's folder: .npz files with their kernels, or any pairs of blurred and sharp pictures."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from plgui.benchmarks.cases import LEVELS, Case, Cases, as_grey, with_noise
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.training.shots import shaken

BLURRED = re.compile("blur(red|ry)?", re.IGNORECASE)
SHARP = "sharp", "gt", "truth"
PICTURES = {".png", ".jpg", ".jpeg", ".tif", ".tiff"}
SIDE = 256
"""Of the middle of a pair, as in the first paper's test on RealBlur."""

Capture = tuple[Array, Array, Array | None]
"""Sharp, blurred and the kernel, in grey with white at 1."""


def captured_sets(folder: Path, photographs: Sequence[Array] | None) -> dict[str, Cases]:
    """At each light level: the folder's own captures, or the photographs blurred by their kernels."""
    captures = [*map(_with_kernel, sorted(folder.glob("*.npz")))] or [*_pairs(folder)]
    if not captures:
        raise PlguiError(f"{folder} holds neither .npz captures nor pairs of pictures named blurred and sharp.")
    kernels = [_centred(kernel) for _, _, kernel in captures if kernel is not None]
    if photographs and kernels:
        scenes = [(as_grey(photograph), kernels[index % len(kernels)]) for index, photograph in enumerate(photographs)]
        captures = [(scene, shaken(scene, kernel), kernel) for scene, kernel in scenes]

    def at(level: int) -> Iterator[Case]:
        rng = np.random.default_rng([0, level])
        return (Case(with_noise(rng, blurred, level), level, sharp, kernel) for sharp, blurred, kernel in captures)

    sets: dict[str, Cases] = {f"real-{level}": partial(at, level) for level in LEVELS}
    if not kernels:  # Pairs may have been shot in low light, with noise of their own.
        sets["as-shot"] = lambda: (Case(blurred, None, sharp, None) for sharp, blurred, _ in captures)
    return sets


def _with_kernel(path: Path) -> Capture:
    try:
        with np.load(path) as file:
            return file["sharp"], file["blurred"], file["kernel"]
    except (OSError, ValueError, KeyError, EOFError) as error:
        raise PlguiError(f"{path} must hold the arrays sharp, blurred and kernel.") from error


def _pairs(folder: Path) -> Iterator[Capture]:
    """A pair's paths are alike, but one says blur, blurred or blurry wherever the other says sharp, gt or truth."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in PICTURES)
    named = {str(path.relative_to(folder).with_suffix("")).lower(): path for path in paths}
    for name, path in named.items():
        partners = (named.get(BLURRED.sub(word, name)) for word in SHARP)
        if partner := next((other for other in partners if other not in {None, path}), None):
            sharp, blurred = _grey_file(partner), _grey_file(path)
            if sharp.shape != blurred.shape:
                raise PlguiError(f"{path} and {partner} differ in size.")
            top, left = (max(0, (side - SIDE) // 2) for side in sharp.shape)
            yield (
                sharp[top : top + SIDE, left : left + SIDE].copy(),
                blurred[top : top + SIDE, left : left + SIDE].copy(),
                None,
            )


def _grey_file(path: Path) -> Array:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH) if path.stat().st_size else None
    if pixels is None:
        raise PlguiError(f"Cannot read {path}: it is damaged, or not a picture.")
    return np.asarray(pixels / (256**pixels.itemsize - 1 if pixels.dtype.kind == "u" else 1), np.float32)


def _centred(kernel: Array) -> Array:
    padded = np.pad(kernel, max(kernel.shape) // 4)
    centre = (np.indices(padded.shape) * padded).sum((1, 2)) / padded.sum()
    return np.roll(padded, (np.array(padded.shape) // 2 - centre).round().astype(int), (0, 1))
