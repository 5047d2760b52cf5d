"""Writing the result as a 16-bit sRGB PNG file."""

import os
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageCms

from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import replacing


def check_target(target: Path, source: Path | None, overwrite: bool) -> None:
    """Refuse a place where the result must not or cannot go, before any time is spent on it."""
    try:
        if source and target.exists() and source.exists() and target.samefile(source):
            cause = "it is the original photo, which is never overwritten"
        elif target.is_dir():
            cause = "it is a folder"
        elif target.suffix.lower() != ".png":
            cause = "the name must end in .png"
        elif not target.parent.is_dir():
            cause = "its folder does not exist"
        elif target.exists() and not overwrite:
            cause = "it already exists (--overwrite replaces it)"
        elif not os.access(target.parent, os.W_OK):
            cause = "its folder is read-only"
        else:
            return
    except OSError as error:
        cause = str(error.strerror)
    raise PlguiError(f"Cannot write {target}: {cause}.")


def encode_png(pixels: Array) -> Array:
    """The file's bytes for (height, width, 3 or 4) uint16 sRGB pixels."""
    profile = np.frombuffer(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), np.uint8)
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    return cv2.imencodeWithMetadata(".png", bgr, [cv2.IMAGE_METADATA_ICCP], [profile])[1]


def write_file(target: Path, data: Array) -> None:
    try:
        with replacing(target) as file:
            file.write(data.data)
    except OSError as error:
        raise PlguiError(f"Cannot write {target}: {error.strerror}.") from error
