"""The result as a 16-bit sRGB PNG file. The libraries' encoders take seconds and cannot be stopped; this one can."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np
from PIL import ImageCms

from plgui.runtime.arrays import Array

BAND_BYTES = 4_000_000
SUB_FILTER = 1


def encode_png(pixels: Array) -> Iterator[tuple[bytes, float]]:
    """The file's bytes for (height, width, 3 or 4) uint16 pixels, in parts, each with the share that is then done."""
    height, width, planes = pixels.shape
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    header = _chunk(b"IHDR", struct.pack(">IIBBxxx", width, height, 16, 2 if planes == 3 else 6))
    yield b"\x89PNG\r\n\x1a\n" + header + _chunk(b"iCCP", b"sRGB\0\0" + zlib.compress(profile)), 0.0
    packer, step, rows = zlib.compressobj(1, strategy=zlib.Z_RLE), 2 * planes, max(1, BAND_BYTES // pixels[0].nbytes)
    for top in range(0, height, rows):
        band = np.ascontiguousarray(pixels[top : top + rows], ">u2").view(np.uint8).reshape(-1, width * step)
        lines = np.pad(band, ((0, 0), (1, 0)), constant_values=SUB_FILTER)
        lines[:, 1 + step :] -= band[:, :-step]
        yield _chunk(b"IDAT", packer.compress(lines.data)), top / height
    yield _chunk(b"IDAT", packer.flush()) + _chunk(b"IEND", b""), 1.0


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(data, zlib.crc32(kind)))
