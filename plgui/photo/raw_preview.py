"""The picture that a camera embeds in its RAW file."""

from io import BytesIO
from typing import Any

import cv2
import numpy as np
import rawpy
from PIL import Image

from plgui.photo.bitmap import opened, through_pillow
from plgui.photo.metadata import leniently
from plgui.photo.stored import Stored, linear_light
from plgui.runtime.arrays import Array

SIDE = 192


def preview_of(raw: Any, side: int = SIDE) -> Array | None:
    """(height, width, 3): a small copy in linear sRGB, as it is stored. None if there is none that can be read."""
    with leniently():
        thumbnail = raw.extract_thumb()
        if thumbnail.format != rawpy.ThumbFormat.JPEG:
            return _reduced(Stored(thumbnail.data, np.iinfo(thumbnail.data.dtype).max), side)
        image = opened(BytesIO(thumbnail.data), "JPEG")
        assert image is not None
        return small_copy(image, side)
    return None


def small_copy(image: Image.Image, side: int) -> Array:
    """Likewise of a JPEG file, of which only the coarse detail is decoded."""
    image.thumbnail((3 * SIDE, 3 * SIDE))
    return _reduced(through_pillow(image), side)


def _reduced(stored: Stored, side: int) -> Array:
    light, to_srgb, _ = linear_light(np.atleast_3d(stored.pixels), stored)
    scale = min(1, side / max(light.shape))
    light = np.atleast_3d(cv2.resize(light, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    return np.asarray(np.broadcast_to(light, (*light.shape[:2], 3)) @ to_srgb.T)
