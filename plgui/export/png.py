"""PNG files. The libraries' encoders take seconds and cannot be stopped; this one can."""

import struct
from collections.abc import Generator

import numpy as np
from isal import isal_zlib as zlib  # As compact on photos, and four times as quick.

from plgui.export.tags import Tags
from plgui.runtime.arrays import Array

BAND_BYTES = 4_000_000
SUB_FILTER = 1


def encode_png(pixels: Array, tags: Tags, profile: bytes) -> Generator[float, None, list[bytes]]:
    """Yield the share that is done, and return the file's parts. Pixels are (height, width, 3 or 4) integers."""
    (height, width, planes), size = pixels.shape, pixels.itemsize
    parts = [
        b"\x89PNG\r\n\x1a\n",
        _chunk(b"IHDR", struct.pack(">IIBBxxx", width, height, 8 * size, 2 if planes == 3 else 6)),
        _chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(profile)),
        _chunk(b"eXIf", tags.exif.removeprefix(b"Exif\0\0")),
        _chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + tags.xmp),
    ]
    packer, step, rows = zlib.compressobj(1), size * planes, max(1, BAND_BYTES // pixels[0].nbytes)
    for top in range(0, height, rows):
        band = np.ascontiguousarray(pixels[top : top + rows], f">u{size}").view(np.uint8).reshape(-1, width * step)
        lines = np.pad(band, ((0, 0), (1, 0)), constant_values=SUB_FILTER)
        lines[:, 1 + step :] -= band[:, :-step]
        parts.append(_chunk(b"IDAT", packer.compress(lines.data)))
        yield top / height
    return [*parts, _chunk(b"IDAT", packer.flush()), _chunk(b"IEND", b"")]


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(data, zlib.crc32(kind)))
