"""A bitmap as its file holds it, and the way from there to linear light."""

from dataclasses import dataclass, field

import imagecodecs
import numpy as np

from plgui.photo import colour, srgb
from plgui.photo.colour import LEVELS, WIDEST
from plgui.photo.metadata import Metadata
from plgui.photo.model import Photo, check_values
from plgui.photo.noise import measure_noise
from plgui.photo.orientation import Orientation
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError


@dataclass(frozen=True)
class Stored:
    pixels: Array
    """(height, width) or (height, width, planes), with any alpha last."""
    white: float
    orientation: int = 1
    profile: bytes | None = None
    curves_and_matrix: tuple[Array, Array] | None = None
    """Where the file describes its colours without a profile. With neither, it is sRGB."""
    inks: bool = False
    """Whether it is CMYK."""
    compressed: bool = False
    metadata: Metadata = field(default_factory=Metadata)


def photo_of(stored: Stored) -> Photo:
    pixels, alpha = np.atleast_3d(stored.pixels), None
    if pixels.dtype.kind == "f":
        check_values(pixels)
    if (planes := pixels.shape[2]) not in ({4, 5} if stored.inks else {1, 2, 3, 4}):
        raise PlguiError(f"it has {planes} channels, and is not a grey, RGB or CMYK picture")
    if planes in ({5} if stored.inks else {2, 4}):
        pixels, alpha = pixels[..., :-1], pixels[..., -1].astype(np.float32) / stored.white
    try:
        samples, to_srgb, curves = linear_light(pixels, stored)
    except imagecodecs.CmsError as error:
        raise PlguiError("its colour profile is damaged") from error
    clip = max(float(samples.max()), 1.0)
    noise = measure_noise(samples, None, clip, stored.compressed, eight_bit=1 < stored.white <= 255)
    alpha = alpha if alpha is not None and alpha.min() < 1 else None
    orientation = Orientation.from_exif(stored.orientation)
    return Photo(
        samples,
        noise,
        None,
        clip,
        orientation,
        to_srgb=to_srgb,
        rendered=True,
        curves=curves,
        alpha=alpha,
        metadata=stored.metadata,
    )


def linear_light(pixels: Array, stored: Stored) -> tuple[Array, Array, Array | None]:
    """The samples, the matrix from their colours to sRGB, and the curves, unless it took more to make the samples."""
    profile, white = stored.profile or b"", stored.white
    space, described = profile[16:20], stored.curves_and_matrix
    tabled = stored.inks or (space == b"RGB " and b"A2B0" in profile and pixels.shape[2] == 3)
    if stored.inks and space != b"CMYK":
        pixels, white, space = (1 - pixels[..., :3] / white) * (1 - pixels[..., 3:] / white), 1, b""
    elif tabled:
        # Such a profile is a table, which no curves and matrix can stand for.
        deep = (pixels * np.float32(65535 / white)).clip(0, 65535).round().astype(np.uint16)
        holder = WIDEST if stored.inks else colour.space_that_holds(colour.curves_and_matrix(profile)[1])
        pixels, white = colour.converted(deep, profile, "cmyk" if stored.inks else "rgb", holder).clip(0, 1), 1
        profile, space = holder.profile, b"RGB "
    if space in {b"RGB ", b"GRAY"}:
        described = colour.curves_and_matrix(profile)
    curves, to_srgb = described or (np.stack([srgb.decode(LEVELS)] * 3), colour.SRGB.to_srgb)
    if pixels.shape[2] == 3 and all(np.array_equal(pixels[..., 0], pixels[..., plane]) for plane in (1, 2)):
        pixels = pixels[..., :1]
    samples = np.empty(pixels.shape, np.float32)
    for plane, curve in enumerate(curves[: pixels.shape[2]]):
        if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
            table = np.interp(np.arange(white + 1) / white, LEVELS, curve).astype(np.float32)
            samples[..., plane] = table[pixels[..., plane]]
        else:
            values = pixels[..., plane] / white
            samples[..., plane] = np.interp(values, LEVELS, curve) + (values - values.clip(0, 1))
    return samples, to_srgb, None if tabled else curves
