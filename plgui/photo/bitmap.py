"""PNG, JPEG and WebP files."""

import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import Image, ImageChops, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin
from PIL.ExifTags import IFD, Base, Interop
from PIL.ImageFile import ImageFile

from plgui.photo import colour, metadata, srgb
from plgui.photo.model import Photo, check_size
from plgui.photo.stored import Stored, photo_of
from plgui.runtime.arrays import Array

OPENERS: dict[str, Callable[[BinaryIO], ImageFile]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.jpeg_factory,
    "WEBP": WebPImagePlugin.WebPImageFile,
    "TIFF": TiffImagePlugin.TiffImageFile,
}
LAST_BLOCK = 18
GREY_MODES = {"1", "L", "LA"}


def read_bitmap(file: BinaryIO) -> Photo | None:
    """The photo in a PNG, JPEG or WebP file, or None if it is another kind."""
    if not (image := opened(file, "PNG", "JPEG", "WEBP")):
        return None
    check_size(*image.size)
    if image.format == "PNG":
        file.seek(0)
        data = file.read()
        pixels = imagecodecs.png_decode(data)  # Pillow would drop to 8 bits.
        stored = Stored(
            pixels, np.iinfo(pixels.dtype).max, 1, image.info.get("icc_profile"), _png_colours(image.info, data)
        )
    else:
        stored = replace(through_pillow(_whole(image, file)), compressed=True)
    orientation, adobe = 1, False
    with metadata.leniently():
        exif = image.getexif()
        orientation = int(exif.get(Base.Orientation, 1))
        # A camera that is set to Adobe RGB says so only here.
        adobe = (
            exif.get_ifd(IFD.Exif).get(Base.ColorSpace) != 1
            and exif.get_ifd(IFD.Interop)[Interop.InteropIndex] == "R03"
        )
    profile = stored.profile or (colour.SPACES["adobe-rgb"].profile if adobe else None)
    return photo_of(replace(stored, orientation=orientation, profile=profile, metadata=metadata.of_image(image)))


def opened(file: BinaryIO, *kinds: str) -> ImageFile | None:
    """Like `Image.open`, but without its limit on size, which belongs to the whole process. `check_size` is ours."""
    for kind in kinds:
        file.seek(0)
        accepts = Image.OPEN[kind][1]
        if accepts and accepts(file.read(16)):
            file.seek(0)
            with suppress(SyntaxError, IndexError, TypeError, struct.error):
                return OPENERS[kind](file)
    return None


def through_pillow(image: Image.Image) -> Stored:
    profile = None if image.mode == "LAB" else image.info.get("icc_profile")
    if image.mode == "CMYK":
        return Stored(np.asarray(image), 255, profile=profile, inks=True)
    mode = ("L" if image.mode in GREY_MODES else "RGB") + "A" * image.has_transparency_data
    return Stored(np.asarray(image.convert(mode)), 255, profile=profile)


def _png_colours(info: dict[Any, Any], data: bytes) -> tuple[Array, Array] | None:
    """What a file says of its colours in place of a profile."""
    if "icc_profile" in info or "srgb" in info:
        return None
    if (start := data.find(b"\0\0\0\4cICP", 0, data.find(b"IDAT"))) >= 0:
        return colour.coded_curves_and_matrix(data[start + 8], data[start + 9])
    gamma, points = info.get("gamma"), info.get("chromaticity")
    # Programs write a gamma of 1 / 2.2 to mean sRGB.
    curve = colour.LEVELS ** (1 / gamma) if gamma and abs(gamma - 1 / 2.2) > 0.01 else srgb.decode(colour.LEVELS)
    own = points and min(points) > 0 and not np.allclose(points[2:], colour.SRGB.primaries, atol=0.005)
    return np.stack([curve] * 3), (
        colour.Space("PNG", points[2:], points[:2]) if points and own else colour.SRGB
    ).to_srgb


def _whole(image: Image.Image, file: BinaryIO) -> Image.Image:
    """Some phones leave a JPEG file unfinished. It will do if whatever completes it changes only the last block."""
    try:
        image.load()
    except OSError:
        if image.format == "WEBP":
            raise
        file.seek(0)
        data = file.read()
        image, other = (OPENERS["JPEG"](BytesIO(data + filler * 64 + b"\xff\xd9")) for filler in (b"\0", b"U"))
        unknown = ImageChops.difference(image, other).getbbox()
        if unknown and (unknown[0] < image.width - LAST_BLOCK or unknown[1] < image.height - LAST_BLOCK):
            raise
    return image
