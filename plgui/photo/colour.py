"""Colour spaces: those that plgui exports in, and those that files say they hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import imagecodecs

from plgui.photo import srgb
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

LEVELS = np.linspace(0, 1, 4096, dtype=np.float32)
"""The stored values at which a file's curves are sampled."""
D65, D50 = (0.3127, 0.3290), (0.3457, 0.3585)
UNNAMED = "RGB built-in"
"""What Little CMS calls a profile that it has made. A name of the same length can take its place."""
SLACK = 0.01
"""A space holds primaries that lie outside it by less than this."""


@dataclass(frozen=True)
class Space:
    name: str
    primaries: Sequence[float]
    """The x and y of red, green and blue."""
    white: Sequence[float] = D65
    gamma: float | None = None
    """None for the sRGB curve."""

    @cached_property
    def profile(self) -> bytes:
        if self.name == "sRGB":
            return imagecodecs.cms_profile("srgb")
        made = imagecodecs.cms_profile(
            "rgb",
            whitepoint=(*self.white, 1),
            primaries=np.insert(self.primaries, (2, 4, 6), 1).tolist(),
            transferfunction=None if self.gamma else srgb.decode(LEVELS[::5]).astype(np.float32),
            gamma=self.gamma,
        )
        return made.replace(UNNAMED.encode("utf-16-be"), self.name.ljust(len(UNNAMED), "\0").encode("utf-16-be"))

    @cached_property
    def to_srgb(self) -> Array:
        """The matrix for linear light."""
        return np.eye(3, dtype=np.float32) if self.name == "sRGB" else curves_and_matrix(self.profile)[1]

    @cached_property
    def from_srgb(self) -> Array:
        return np.linalg.inv(self.to_srgb)

    def encode(self, light: Array) -> Array:
        return light.clip(0, 1) ** (1 / self.gamma) if self.gamma else srgb.encode(light)

    def decode(self, values: Array) -> Array:
        return values**self.gamma if self.gamma else srgb.decode(values)


SPACES = {
    "srgb": Space("sRGB", (0.64, 0.33, 0.3, 0.6, 0.15, 0.06)),
    "display-p3": Space("Display P3", (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)),
    "adobe-rgb": Space("Adobe RGB", (0.64, 0.33, 0.21, 0.71, 0.15, 0.06), gamma=563 / 256),
    "rec2020": Space("Rec. 2020", (0.708, 0.292, 0.17, 0.797, 0.131, 0.046)),
    "prophoto": Space("ProPhoto RGB", (0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), D50, 1.8),
}
SRGB, WIDEST = SPACES["srgb"], SPACES["prophoto"]
CODED_PRIMARIES = {1: SRGB, 2: SRGB, 5: SRGB, 6: SRGB, 9: SPACES["rec2020"], 12: SPACES["display-p3"]}
"""By their numbers in ITU-T H.273."""


def space_that_holds(to_srgb: Array) -> Space:
    """The smallest that holds the primaries of this matrix."""
    return next((space for space in SPACES.values() if (space.from_srgb @ to_srgb).min() > -SLACK), WIDEST)


def curves_and_matrix(profile: bytes) -> tuple[Array, Array]:
    """For an RGB or grey profile: each colour's light at the LEVELS, (3, levels), and the matrix to linear sRGB."""
    # Sending a ramp of each primary through the profile once is far quicker than sending every pixel.
    identity, grey = np.eye(3, dtype=np.float32), profile[16:20] == b"GRAY"
    ramps = np.stack([LEVELS] * 3) if grey else identity[:, None, :] * LEVELS[:, None]
    light = srgb.decode(converted(ramps, profile, "gray" if grey else "rgb", SRGB))
    primaries = light[:, -1]
    curves = np.einsum("plc,pc->pl", light, primaries) / np.square(primaries).sum(1, keepdims=True)
    return curves, identity if grey else np.ascontiguousarray(primaries.T)


def coded_curves_and_matrix(primaries: int, curve: int) -> tuple[Array, Array]:
    """Likewise for H.273's numbers. In the two HDR curves, diffuse white becomes 1 (ITU-R BT.2100 and BT.2408)."""
    if primaries not in CODED_PRIMARIES:
        raise PlguiError(f"its colour primaries (number {primaries}) are not supported; save it with an ICC profile")
    if curve == 16:
        root = LEVELS ** (32 / 2523)
        light = ((root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305) * 10_000 / 203
    elif curve == 18:
        light = np.where(LEVELS <= 0.5, LEVELS**2 / 3, (np.exp((LEVELS - 0.559911) / 0.178833) + 0.284669) / 12) / 0.265
    else:
        light = LEVELS if curve == 8 else srgb.decode(LEVELS)
    return np.stack([light] * 3), CODED_PRIMARIES[primaries].to_srgb


def converted(pixels: Array, profile: bytes, kind: str, target: Space) -> Array:
    """float32 values in the target space, for `kind` "gray", "rgb" or "cmyk"."""
    return imagecodecs.cms_transform(
        np.ascontiguousarray(pixels),
        profile,
        target.profile,
        colorspace=kind,
        outcolorspace="rgb",
        outdtype=np.float32,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )
