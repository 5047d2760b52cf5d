"""Kernels in and out, as .npy and PNG files."""

import stat
from io import BytesIO
from pathlib import Path
from tokenize import TokenError

import cv2
import numpy as np
from PIL import Image
lazy import imagecodecs

from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import write_file
from plgui.shake.model import ESTIMATE_UNCERTAINTY, MAX_KERNEL_SIDE, Shake, checked_kernel
from plgui.shake.streaks import has_background, isolated

SUFFIXES = (".npy", ".png")
GAMMA = 2.2


def read_kernel(path: Path) -> Shake:
    """A clean kernel is used as it is. A lamp that was cropped from a photo has its background taken off."""
    picture = path.suffix.lower() == ".png"
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise PlguiError("It is not an ordinary file.")
        with path.open("rb") as file:
            picture = {b"\x89PNG": True, b"\x93NUM": False}.get(file.read(4), picture)
        # An array is mapped, so that an oversized one is refused unread.
        stored = _grey_pixels(path) if picture else np.lib.format.open_memmap(path, mode="r")
        kernel = checked_kernel(stored)
        if not has_background(stored):
            return Shake(kernel)
        # A crop from a picture file has that file's tone curve.
        light = np.asarray(stored, np.float32)
        return Shake(checked_kernel(isolated(light**GAMMA if picture else light)), uncertainty=ESTIMATE_UNCERTAINTY)
    except PlguiError as error:
        raise PlguiError(f"Cannot use {path}. {error}") from error
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        RuntimeError,
        TokenError,
        Image.DecompressionBombError,
    ) as error:
        kind = "PNG picture" if picture else ".npy file of numbers"
        raise PlguiError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or f'it is not a whole {kind}'}."
        ) from error


def write_kernel(path: Path, kernel: Array) -> None:
    """A PNG file is 16-bit grey in linear light, with the kernel's brightest pixel at white."""
    file = BytesIO()
    if path.suffix.lower() == ".png":
        Image.fromarray((65535 * kernel.clip(0) / kernel.max()).round().astype(np.uint16)).save(file, "PNG")
    else:
        np.save(file, np.ascontiguousarray(kernel))
    write_file(path, [file.getvalue()])


def _grey_pixels(path: Path) -> Array:
    with Image.open(path, formats=["PNG"]) as image:
        if max(image.size) > MAX_KERNEL_SIDE:
            raise PlguiError(f"The kernel may be {MAX_KERNEL_SIDE} pixels a side, not {image.width} by {image.height}.")
    pixels = np.atleast_3d(imagecodecs.png_decode(path.read_bytes())).astype(np.float32)  # Pillow would drop to 8 bits.
    grey = pixels[..., 0] if pixels.shape[2] < 3 else cv2.cvtColor(pixels[..., :3], cv2.COLOR_RGB2GRAY)
    return np.asarray(grey if pixels.shape[2] % 2 else grey * pixels[..., -1])
