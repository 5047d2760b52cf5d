"""PNG, JPEG, WebP and TIFF files, made linear."""

from dataclasses import dataclass, replace
from io import BytesIO
from typing import BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageChops, ImageCms, UnidentifiedImageError

from plgui.photo import srgb
from plgui.photo.model import Photo, check_size
from plgui.photo.noise import measure_noise
from plgui.photo.orientation import Orientation
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

Image.MAX_IMAGE_PIXELS = None  # check_size is the limit.

CURVE_POINTS = 4096
LAST_BLOCK = 18
GREY_MODES = {"1", "L", "LA"}


@dataclass(frozen=True)
class _Stored:
    """A bitmap as its file holds it."""

    pixels: Array
    """(height, width) or (height, width, planes), with any alpha last."""
    white: float
    orientation: int = 1
    profile: bytes | None = None
    gamma: float | None = None
    """The exponent that encoded the values, where the file states one instead of a profile."""
    compressed: bool = False


def read_bitmap(file: BinaryIO) -> Photo | None:
    """The photo in a PNG, JPEG or WebP file, or None if it is another kind."""
    try:
        image = Image.open(file, formats=["PNG", "JPEG", "WEBP"])
    except UnidentifiedImageError:
        return None
    check_size(*image.size)
    if image.format == "PNG":
        file.seek(0)
        pixels = imagecodecs.png_decode(file.read())  # Pillow would drop to 8 bits.
        profile, gamma = image.info.get("icc_profile"), None if "srgb" in image.info else image.info.get("gamma")
    else:
        (pixels, profile), gamma = _through_pillow(_whole(image, file)), None
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return _photo(_Stored(pixels, np.iinfo(pixels.dtype).max, orientation, profile, gamma, image.format != "PNG"))


def read_tiff(file: BinaryIO) -> Photo | None:
    """The photo in a TIFF file, or None if it is another kind, or only the preview in a RAW file."""
    try:
        tiff = tifffile.TiffFile(file)
    except tifffile.TiffFileError:
        return None
    page = tiff.pages.first
    if page.is_dng or page.is_reduced:
        return None
    check_size(page.imagewidth, page.imagelength)
    compressed = page.compression == tifffile.COMPRESSION.JPEG
    if page.photometric not in {tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.MINISBLACK}:
        if page.bitspersample > 8:
            raise PlguiError(f"its {page.bitspersample}-bit colours are neither RGB nor grey; save it as RGB")
        pixels, profile = _through_pillow(Image.open(file, formats=["TIFF"]))  # It stands TIFF files upright.
        return _photo(_Stored(pixels, 255, profile=profile, compressed=compressed))
    pixels = page.asarray()
    if page.axes.startswith("S"):
        pixels = np.moveaxis(pixels, 0, -1)
    floating = pixels.dtype.kind == "f"
    white = 1 if floating else 2**page.bitspersample - 1
    if tifffile.EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        pixels[..., :-1] = (pixels[..., :-1] / (pixels[..., -1:] / white).clip(1e-6)).clip(
            max=None if floating else white
        )
    elif page.extrasamples and page.extrasamples[0] == tifffile.EXTRASAMPLE.UNSPECIFIED:
        pixels = pixels[..., : -len(page.extrasamples)]
    orientation = page.tags.valueof("Orientation", 1)
    return _photo(_Stored(pixels, white, orientation, page.iccprofile, 1.0 if floating else None, compressed))


def _whole(image: Image.Image, file: BinaryIO) -> Image.Image:
    """Some phones leave a JPEG file unfinished. It will do if whatever completes it changes only the last block."""
    try:
        image.load()
    except OSError:
        if image.format == "WEBP":
            raise
        file.seek(0)
        data = file.read()
        image, other = (
            Image.open(BytesIO(data + filler * 64 + b"\xff\xd9"), formats=["JPEG"]) for filler in (b"\0", b"U")
        )
        unknown = ImageChops.difference(image, other).getbbox()
        if unknown and (unknown[0] < image.width - LAST_BLOCK or unknown[1] < image.height - LAST_BLOCK):
            raise
    return image


def _through_pillow(image: Image.Image) -> tuple[Array, bytes | None]:
    """8-bit grey or RGB pixels, and the profile that still applies to them."""
    profile = image.info.get("icc_profile")
    if image.mode in {"CMYK", "LAB"}:
        if profile and image.mode == "CMYK":
            source, target = ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
        profile = None
    mode = ("L" if image.mode in GREY_MODES else "RGB") + "A" * image.has_transparency_data
    return np.asarray(image.convert(mode)), profile


def _photo(stored: _Stored) -> Photo:
    pixels, alpha = np.atleast_3d(stored.pixels), None
    if pixels.shape[2] > 4 or not np.isfinite(pixels).all():
        raise PlguiError("it is not a grey or RGB picture of finite values")
    if pixels.shape[2] in {2, 4}:
        pixels, alpha = pixels[..., :-1], pixels[..., -1].astype(np.float32) / stored.white
    if pixels.shape[2] == 3 and all(np.array_equal(pixels[..., 0], pixels[..., plane]) for plane in (1, 2)):
        pixels = pixels[..., :1]
    levels = np.linspace(0, 1, CURVE_POINTS, dtype=np.float32)
    curves, to_srgb = _colour_space(stored, levels)
    samples = np.empty(pixels.shape, np.float32)
    for plane, curve in enumerate(curves[: pixels.shape[2]]):
        if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
            table = np.interp(np.arange(stored.white + 1) / stored.white, levels, curve).astype(np.float32)
            samples[..., plane] = table[pixels[..., plane]]
        else:
            values = pixels[..., plane] / stored.white
            samples[..., plane] = np.interp(values, levels, curve) + (values - values.clip(0, 1))
    clip = max(float(samples.max()), 1.0)
    noise = measure_noise(samples, None, clip, stored.compressed)
    if stored.white <= 255:  # However clean its grain, it is too coarse and too curved to be a sensor's own.
        noise = replace(noise, processed=True)
    alpha = alpha if alpha is not None and alpha.min() < 1 else None
    orientation = Orientation.from_exif(stored.orientation)
    return Photo(samples, noise, clip=clip, orientation=orientation, to_srgb=to_srgb, rendered=True, alpha=alpha)


def _colour_space(stored: _Stored, levels: Array) -> tuple[Array, Array]:
    """Each colour's linear light at the stored `levels`, (3, levels), and the matrix from those colours to sRGB."""
    identity = np.eye(3, dtype=np.float32)
    space = stored.profile[16:20] if stored.profile else None
    if stored.profile and space in {b"RGB ", b"GRAY"}:
        # Sending a ramp of each primary through the profile once is far quicker than sending every pixel.
        ramps = identity[:, None, :] * levels[:, None] if space == b"RGB " else np.stack([levels] * 3)
        encoded = imagecodecs.cms_transform(
            ramps,
            stored.profile,
            imagecodecs.cms_profile("srgb"),
            colorspace="rgb" if space == b"RGB " else "gray",
            outcolorspace="rgb",
            outdtype=np.float32,
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        )
        light = srgb.decode(encoded)
        primaries = light[:, -1]
        curves = np.einsum("plc,pc->pl", light, primaries) / np.square(primaries).sum(1, keepdims=True)
        return curves, np.ascontiguousarray(primaries.T) if space == b"RGB " else identity
    # Programs write a gamma of 1 / 2.2 to mean sRGB.
    if stored.gamma and abs(stored.gamma - 1 / 2.2) > 0.01:
        return np.stack([levels ** (1 / stored.gamma)] * 3), identity
    return np.stack([srgb.decode(levels)] * 3), identity
