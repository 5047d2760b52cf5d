"""Arrays as Qt's images."""

from io import BytesIO

import numpy as np
from PIL import Image
from PySide6.QtGui import QColorSpace, QImage, QWindow

from plgui.photo.colour import SPACES
from plgui.runtime.arrays import Array

WIDE = SPACES["display-p3"]
"""What the picture is developed in for a screen with a profile."""


def screen_profile(window: QWindow | None) -> bytes | None:
    """The ICC profile of the window's pixels, if Qt knows one and it is not sRGB."""
    space = window.format().colorSpace() if window else QColorSpace()
    return bytes(space.iccProfile().data()) if space.isValid() and space != QColorSpace.NamedColorSpace.SRgb else None


def for_screen(pixels: Array, profile: bytes | None) -> QImage:
    """In the format that Qt draws without converting. With a profile the pixels are WIDE, and else sRGB."""
    image = image_of(pixels).convertToFormat(QImage.Format.Format_RGB32)
    if profile:
        image.setColorSpace(QColorSpace.NamedColorSpace.DisplayP3)
        image.convertToColorSpace(QColorSpace.fromIccProfile(profile))
    return image


def image_of(pixels: Array) -> QImage:
    """A view of contiguous uint8 grey or RGB pixels."""
    kind = QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(pixels.data, pixels.shape[1], len(pixels), pixels.strides[0], kind)


def image_of_jpeg(data: bytes) -> QImage:
    """Bundles leave out Qt's own decoder."""
    return image_of(np.asarray(Image.open(BytesIO(data)))).copy()


def image_of_kernel(kernel: Array) -> QImage:
    """The root lifts the faint parts of the path, where the camera moved fast."""
    return image_of(np.ascontiguousarray(255 * (kernel.clip(0) / (kernel.max() + 1e-12)) ** 0.6, np.uint8)).copy()
