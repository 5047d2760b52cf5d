"""Picture quality on simulated RAW shots of photographs that no weights were trained on."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import plgui
from plgui.benchmarks.scores import psnr
from plgui.photo import srgb
from plgui.runtime.arrays import Array
from plgui.shake.model import STEADY
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, tremor, write_dng

SHOTS = {"dark": (60, 20), "dim": (400, 20), "wide": (150, 45), "steady": (150, 0)}
"""Photons at white, and the shake's extent in pixels."""
TAKES = 4


def collage(rng: np.random.Generator, photographs: Sequence[Array], width: int, height: int) -> Array:
    """A linear scene of any size, made of the photographs' corners."""
    side = min(min(photograph.shape[:2]) for photograph in photographs)
    choices = rng.integers(len(photographs), size=(-(-height // side), -(-width // side)))
    pixels = np.vstack([np.hstack([photographs[index][:side, :side] for index in row]) for row in choices])
    return (0.8 * srgb.decode(np.arange(256) / 255)).astype(np.float32)[pixels[:height, :width]]


def quality(photographs: Sequence[Array], device: str) -> Iterator[str]:
    yield "PSNR in dB: denoised only, blind, and given the true kernel"
    for index, (name, (photons, extent)) in enumerate(SHOTS.items()):
        scores = [_take(np.random.default_rng([index, n]), photographs, photons, extent, device) for n in range(TAKES)]
        yield f"{name:8}" + "".join(f"{score:8.2f}" for score in np.mean(scores, axis=0))


def _take(
    rng: np.random.Generator, photographs: Sequence[Array], photons: int, extent: int, device: str
) -> list[float]:
    scene = collage(rng, photographs, 1536, 1024)
    kernel = kernel_of(tremor(rng, extent), 0.45) if extent else STEADY.kernel
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shot.dng")
        write_dng(path, shaken(scene, kernel), Camera(photons), rng)
        results = [plgui.deblur(path, kernel=k, exposure=0, device=device) for k in (STEADY.kernel, None, kernel)]
    return [psnr(srgb.encode(result.image), srgb.encode(scene)) for result in results]
