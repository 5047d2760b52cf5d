"""New pixels in an old file. All else is carried over byte for byte, whether or not plgui understands it.

Each kind of file has a function that names what stands in the way, and one that does the work.
"""

import re
import struct
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import NamedTuple

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from plgui.photo.bitmap import OPENERS
from plgui.runtime.arrays import Array

Recolouring = Callable[[Array], None]
"""Changes a view of the stored colours, (height, width, 1 or 3), in place."""

PNG_SIGNATURE, PNG_PALETTE = b"\x89PNG\r\n\x1a\n", 3
JPEG_QUALITY = 97
JPEG_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
JPEG_END, JPEG_COMMENT, JPEG_APPLICATIONS, MP_ENTRIES = 0xD9, 0xFE, range(0xE0, 0xF0), 0xB002
LOSSLESS = COMPRESSION.NONE, COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.PACKBITS
PHOTOSHOP_LAYERS = 37724


class Splicer(NamedTuple):
    obstacle: Callable[[bytes], str | None]
    spliced: Callable[[bytes, Recolouring], bytes]


def splicer_for(data: bytes) -> Splicer | None:
    if data.startswith(PNG_SIGNATURE):
        return Splicer(_png_obstacle, _png)
    if data.startswith(b"\xff\xd8"):
        return Splicer(_jpeg_obstacle, _jpeg)
    return Splicer(_tiff_obstacle, _tiff) if data[:4] in {b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"} else None


def _colours(pixels: Array) -> Array:
    planes = np.atleast_3d(pixels)
    return planes[..., : 3 if planes.shape[2] >= 3 else 1]


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's name, and the whole of it."""
    start, name = len(PNG_SIGNATURE), b""
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", data, start)
        yield name, data[start : start + length + 12]
        start += length + 12


def _png_obstacle(data: bytes) -> str | None:
    depth, kind = data[24:26]
    if kind == PNG_PALETTE or depth < 8:
        return "it has too few colours"
    names = {name for name, _ in _chunks(data)}
    return "it is animated" if b"acTL" in names else "one colour stands for transparency" if b"tRNS" in names else None


def _png(data: bytes, recolour: Recolouring) -> bytes:
    recolour(_colours(pixels := imagecodecs.png_decode(data)))
    new, parts = list(_chunks(bytes(imagecodecs.png_encode(pixels, level=2)))), [PNG_SIGNATURE]
    fresh = {kind: [chunk for name, chunk in new if name == kind] for kind in (b"IHDR", b"IDAT")}
    for name, chunk in _chunks(data):
        if name in fresh:
            parts += fresh[name]
            fresh[name] = []
        elif name != b"iDOT":  # Apple's index to the old compressed rows.
            parts.append(chunk)
    return b"".join(parts)


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Each marker of the first picture, with the start and the end of its segment."""
    end = 2
    while match := JPEG_MARKER.search(data, end):
        marker, start = match[0][1], match.start()
        end = start + 2 + (marker != JPEG_END) * int.from_bytes(data[start + 2 : start + 4])
        yield marker, start, end
        if marker == JPEG_END:
            return


def _jpeg_obstacle(data: bytes) -> str | None:
    if OPENERS["JPEG"](BytesIO(data)).mode == "CMYK":
        return "it is CMYK"
    return None if [*_segments(data)][-1][0] == JPEG_END else "it is cut off"


def _jpeg(data: bytes, recolour: Recolouring) -> bytes:
    recolour(_colours(pixels := np.array(OPENERS["JPEG"](BytesIO(data)))))
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=JPEG_QUALITY, subsampling=0)
    new, old = file.getvalue(), list(_segments(data))
    picture = new[next(start for marker, start, _ in _segments(new) if marker not in JPEG_APPLICATIONS) :]
    kept = [data[start:end] for marker, start, end in old if marker in JPEG_APPLICATIONS or marker == JPEG_COMMENT]
    old_length, length, parts = old[-1][2], 2 + sum(map(len, kept)) + len(picture), [data[:2]]
    for segment in kept:
        if segment[4:9] == b"Adobe" and pixels.ndim == 3:  # It says whether the colours are stored as YCbCr.
            segment = segment[:15] + b"\1" + segment[16:]
        elif segment[4:8] == b"MPF\0":
            segment = _reindexed(segment, length, length - sum(map(len, parts)) - (old_length - data.index(segment)))
        parts.append(segment)
    return b"".join([*parts, picture, data[old_length:]])


def _reindexed(segment: bytes, length: int, shift: int) -> bytes:
    """The index of the pictures that follow the first, such as a preview or a gain map, now that they have moved."""
    directory, file = ImageFileDirectory_v2(segment[8:16]), BytesIO(segment[8:])
    file.seek(directory.next)
    directory.load(file)
    entries, form = directory[MP_ENTRIES], ("<" if directory.prefix == b"II" else ">") + "IIIHH"
    moved = (
        struct.pack(form, kind, *((size, offset + shift) if offset else (length, 0)), *links)
        for kind, size, offset, *links in struct.iter_unpack(form, entries)
    )
    return segment.replace(entries, b"".join(moved))


def _tiff_obstacle(data: bytes) -> str | None:
    page = tifffile.TiffFile(BytesIO(data)).pages.first
    if page.is_dng or page.is_reduced:
        return "it is a RAW file"
    if page.photometric not in {PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK} or page.compression not in LOSSLESS:
        return "it is not RGB or grey, with no compression, ZIP, LZW or PackBits"
    if page.dtype is None or page.dtype.kind not in "uf" or page.bitspersample != 8 * page.dtype.itemsize:
        return f"its {page.bitspersample}-bit samples are unusual"
    if EXTRASAMPLE.ASSOCALPHA in page.extrasamples or PHOTOSHOP_LAYERS in page.tags:
        return "it has layers or premultiplied transparency, so flatten it first"
    return None


def _tiff(data: bytes, recolour: Recolouring) -> bytes:
    """The new strips take the old ones' room, and those that do not fit go at the end. So no other offset changes."""
    old = tifffile.TiffFile(BytesIO(data)).pages.first
    pixels = old.asarray()
    planes = np.atleast_3d(np.moveaxis(pixels, 0, -1) if old.axes.startswith("S") else pixels)
    recolour(planes[..., : planes.shape[2] - len(old.extrasamples)])
    rooms: list[list[int]] = []
    for start, count in sorted(zip(old.dataoffsets, old.databytecounts, strict=True)):
        if rooms and rooms[-1][1] == start:
            rooms[-1][1] += count
        else:
            rooms.append([start, start + count])
    result, offsets, strips = bytearray(data), [], _strips(pixels, old)
    for start, end in rooms:
        result[start:end] = bytes(end - start)
    if rooms[-1][1] == len(result):
        del result[rooms.pop()[0] :]
    for strip in strips:
        room = next((room for room in rooms if room[1] - room[0] >= len(strip)), [len(result)])
        offsets.append(room[0])
        result[room[0] : room[0] + len(strip)] = strip
        room[0] += len(strip)
    with tifffile.TiffFile(file := BytesIO(result), mode="r+") as tiff:
        tags, kind = tiff.pages.first.tags, "Tile" if old.is_tiled else "Strip"
        for name, values in (("Offsets", offsets), ("ByteCounts", [*map(len, strips)])):
            tags[kind + name].overwrite(values, dtype="Q" if tiff.is_bigtiff else "I")
    return file.getvalue()


def _strips(pixels: Array, like: tifffile.TiffPage) -> list[bytes]:
    """Or tiles, laid out and compressed as the page's are."""
    tifffile.imwrite(
        file := BytesIO(),
        pixels,
        byteorder=like.parent.byteorder,
        photometric=like.photometric,
        planarconfig=like.planarconfig if like.samplesperpixel > 1 else None,
        extrasamples=like.extrasamples or None,
        tile=like.tile,
        rowsperstrip=like.rowsperstrip or None,
        compression=like.compression,
        predictor=like.predictor,
    )
    data = file.getvalue()
    page = tifffile.TiffFile(BytesIO(data)).pages.first
    return [data[start : start + count] for start, count in zip(page.dataoffsets, page.databytecounts, strict=True)]
