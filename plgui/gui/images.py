"""Arrays as Qt's images."""

import numpy as np
from PySide6.QtGui import QImage

from plgui.runtime.arrays import Array


def image_of(pixels: Array) -> QImage:
    """A view of contiguous uint8 grey or RGB pixels."""
    kind = QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(pixels.data, pixels.shape[1], len(pixels), pixels.strides[0], kind)


def image_of_kernel(kernel: Array) -> QImage:
    """The root lifts the faint parts of the path, where the camera moved fast."""
    return image_of(np.ascontiguousarray(255 * (kernel.clip(0) / (kernel.max() + 1e-12)) ** 0.6, np.uint8)).copy()
