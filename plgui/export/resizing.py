"""Reducing a finished picture. It averages light and not stored values, which would darken fine bright detail."""

from collections.abc import Generator

import cv2
import numpy as np

from plgui.photo.colour import Space
from plgui.runtime.arrays import Array


def reduced(pixels: Array, size: tuple[int, int], space: Space | None) -> Generator[float, None, Array]:
    """To (width, height), pausing after each plane. Pixels are integers, and linear if there is no `space`."""
    top, result = np.iinfo(pixels.dtype).max, np.empty((*size[::-1], pixels.shape[2]), pixels.dtype)
    levels = np.arange(top + 1, dtype=np.float32) / top
    table = space.decode(levels) if space else levels
    alpha: Array = np.ones(1, np.float32)
    cover = alpha
    if pixels.shape[2] == 4:
        cover = cv2.resize(alpha := levels[pixels[..., 3]], size, interpolation=cv2.INTER_AREA)
        result[..., 3] = (top * cover).round()
    for plane in range(min(3, pixels.shape[2])):
        light = cv2.resize(table[pixels[..., plane]] * alpha, size, interpolation=cv2.INTER_AREA) / cover.clip(1e-9)
        result[..., plane] = (top * (space.encode(light) if space else light.clip(0, 1))).round()
        yield 0
    return result
