"""Telling an 8-bit picture's grain from its texture, with a small network that looks at the spectra of blocks.

Letters, grass and gravel are as rough as noise. But they are sparser, they differ from block to block, and they have
other colours. The network runs in numpy, so that opening a file does not wait for torch.
"""

import math
from collections.abc import Mapping
from functools import cache
from types import ModuleType

import numpy as np

from plgui.runtime.arrays import Array, Values
from plgui.runtime.weight_files import arrays_of

SIDE, MOST_BLOCKS = 16, 2000
BANDS = 1, 2.5, 4, 6, 8, 11, 14, 17, 23
"""Their edges, in half cycles across a block."""
BLACK = 0.003
FAINTEST = 0.02
"""A variance, in squared 255ths, that no one could see."""
FEATURES, WIDTH, POOLS = 29, 64, 4
MEMBERS = 4
"""The network is this many small ones. Their mean is far less often misled than any one of them."""
SIDES = {
    "first": (FEATURES, WIDTH),
    "second": (WIDTH, WIDTH),
    "attention": (WIDTH, POOLS),
    "context": (POOLS * WIDTH, WIDTH),
    "third": (WIDTH, WIDTH),
    "last": (WIDTH, 1),
}
"""The inputs and outputs of each layer."""
LAYERS = {f"{name}_{member}": sides for name, sides in SIDES.items() for member in range(MEMBERS)}


def grain_share(samples: Array, white: float, gain: float, dark: float) -> float:
    """How much of the variance `gain · value + dark`, in the mean of the colours, is really there as noise."""
    blocks = blocks_of(samples) / np.float32(white)
    light, usable = blocks.mean((1, 2, 3)).clip(0), ((blocks > 0) & (blocks < 0.98)).mean((1, 2, 3)) + 1e-6
    claimed = (gain / white * light + dark / white**2) * 255**2 / (4 * (light + BLACK))
    found = np.exp(log_variances(features_of(blocks), arrays_of("grain", LAYERS), np).mean(0)) - FAINTEST
    return float(usable @ found.clip(0) / (usable @ claimed + 1e-12))


def blocks_of(samples: Array) -> Array:
    """(count, planes, SIDE, SIDE), on the grid of a JPEG file's own blocks."""
    down, across = (side // SIDE for side in samples.shape[:2])
    grid = samples[: down * SIDE, : across * SIDE].reshape(down, SIDE, across, SIDE, -1)
    rows, columns = np.divmod(np.linspace(0, down * across - 1, min(down * across, MOST_BLOCKS)).astype(int), across)
    return grid[rows, :, columns].transpose(0, 3, 1, 2)


def levels_of(blocks: Array) -> Array:
    """Roughly 8-bit values, in which photon noise is equally strong at any brightness."""
    return np.asarray(255 * np.sqrt(blocks.clip(0, 1) + np.float32(BLACK)))


def features_of(blocks: Array) -> Array:
    """(count, FEATURES), for blocks whose white is 1."""
    levels = levels_of(blocks)
    grey = levels.mean(1)
    cosines, bands = _transform()
    luma, chroma = (np.square(cosines @ planes @ cosines.T) for planes in (grey, levels - grey[:, None]))
    luma, chroma = luma.reshape(len(blocks), -1), chroma.mean(1).reshape(len(blocks), -1)
    steps = np.stack([np.diff(grey, axis=1)[:, 1:, 1:-1], np.diff(grey, axis=2)[:, 1:-1, 1:]], 1)
    quarters = np.square(steps).reshape(len(blocks), 2, 2, SIDE // 2 - 1, 2, -1).mean((3, 5)).reshape(len(blocks), -1)
    energies = luma @ bands, np.square(np.sqrt(luma) @ bands), chroma @ bands, quarters.min(1), quarters.max(1)
    shares = grey / 128 - 1, 2 * ((blocks <= 0) | (blocks >= 0.98)), 2 * (np.abs(steps) < 1e-3)
    logs = (np.log(energy + FAINTEST) / 3 for energy in energies)
    return np.column_stack([*logs, *(share.reshape(len(blocks), -1).mean(1) for share in shares)]).astype(np.float32)


def log_variances(features: Values, weights: Mapping[str, Values], xp: ModuleType) -> Values:
    """(MEMBERS, ..., count): of each block's noise, plus FAINTEST."""
    return xp.stack([_member(features, weights, member, xp) for member in range(MEMBERS)])


def _member(features: Values, weights: Mapping[str, Values], member: int, xp: ModuleType) -> Values:
    """Each block is seen beside summaries of them all."""

    def layer(name: str, inputs: Values) -> Values:
        return inputs @ weights[f"{name}_{member}.weight"].T + weights[f"{name}_{member}.bias"]

    own = layer("second", layer("first", features).clip(min=0)).clip(min=0)
    attention = xp.exp(6 * xp.tanh(layer("attention", own) / 3)).mT
    summaries = (attention @ own / attention.sum(-1)[..., None]).reshape(*features.shape[:-2], 1, -1)
    return 3 * layer("last", (layer("third", own) + layer("context", summaries)).clip(min=0))[..., 0]


@cache
def _transform() -> tuple[Array, Array]:
    """The orthonormal cosine transform, and the matrix that averages its coefficients over each band."""
    index = np.arange(SIDE)
    cosines = np.cos(math.pi * np.outer(index, index + 0.5) / SIDE)
    bands = np.digitize(np.hypot(index, index[:, None]).ravel(), BANDS)[:, None] == np.arange(1, len(BANDS))
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    return cosines.astype(np.float32), (bands / bands.sum(0)).astype(np.float32)
