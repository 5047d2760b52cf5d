"""A small picture of a file, quickly: from a RAW file's embedded preview, or a JPEG file's coarse detail."""

from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import rawpy
from PIL import Image
from PIL.ExifTags import Base

from plgui.photo import srgb
from plgui.photo.bitmap import opened
from plgui.photo.folders import RAW_SUFFIXES
from plgui.photo.metadata import leniently
from plgui.photo.model import check_size
from plgui.photo.orientation import Orientation
from plgui.photo.raw import open_with
from plgui.photo.raw_preview import preview_of, small_copy
from plgui.runtime.arrays import Array

SIDE = 384


def embedded_thumbnail(path: Path) -> Array | None:
    """Upright 8-bit sRGB pixels, or None if it takes the whole photo to make them."""
    with leniently():
        if not path.is_file():
            return None
        with path.open("rb", buffering=0) as file, rawpy.RawPy() as raw:
            if image := opened(file, "JPEG"):
                check_size(*image.size)
                turn, light = Orientation.from_exif(image.getexif().get(Base.Orientation, 1)), small_copy(image, SIDE)
            elif path.suffix.lower()[1:] in RAW_SUFFIXES:
                open_with(raw, file)
                turn = Orientation.from_libraw(raw.sizes.flip)
                if (preview := preview_of(raw, SIDE)) is None:
                    return None
                light = preview
                if (len(light) > light.shape[1]) != (raw.sizes.height > raw.sizes.width):
                    turn = Orientation()  # Some cameras store it upright.
            else:
                return None
        return np.asarray((255 * srgb.encode(turn.image(light))).round(), np.uint8)
    return None


def packed(pixels: Array) -> bytes:
    """As a JPEG file of about 15 kB, so that thousands can be kept."""
    scale, file = min(1, SIDE / max(pixels.shape)), BytesIO()
    size = [max(1, round(scale * side)) for side in pixels.shape[1::-1]]
    small = cv2.resize(np.ascontiguousarray(pixels), size, interpolation=cv2.INTER_AREA)
    Image.fromarray(small).save(file, "JPEG", quality=85)
    return file.getvalue()
