"""What the TIFF tags of a RAW file say that LibRaw ignores."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL.ExifTags import Base

from plgui.photo.calibration import neutral_of
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

OPCODE_LISTS = 51009, 51022
SENSOR_DATA = tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW
RATIONALS = tifffile.DATATYPE.RATIONAL, tifffile.DATATYPE.SRATIONAL
LOSSY_JPEG, JPEG_XL = 34892, 52546


@dataclass
class RawTags:
    bitmap: tuple[int, int] | None = None
    """The width and height of the first picture, if it is an ordinary one. LibRaw takes some such for RAW data."""
    names_a_maker: bool = False
    cut_off: bool = False
    """Some of LibRaw's decoders run past the end of a file without a word. All the rest is for DNG files."""
    dng_size: tuple[int, int] | None = None
    jpeg_xl: bool = False
    lossy_jpeg: bool = False
    crop: Box | None = None
    active_corner: tuple[int, int] = 0, 0
    """Top and left, where the black level's pattern starts."""
    black: Array | None = None
    """(rows, columns, planes)"""
    black_deltas: list[Array] = field(default_factory=lambda: [np.zeros(0)] * 2)
    """For each row, and for each column."""
    white: int | None = None
    """Only where LibRaw cannot know it."""
    neutral: Array | None = None
    """The camera's response to its as-shot white, where that is given as a chromaticity."""
    opcode_lists: list[bytes] = field(default_factory=lambda: [b"", b""])
    """For the sensor's samples, and for the demosaiced picture."""
    baseline_exposure: float = 0.0
    noise_profile: tuple[float, float] | None = None
    """The slope and intercept of variance against value, for green if there is one for each colour."""


def raw_tags(file: BinaryIO) -> RawTags:
    tags = RawTags()
    file.seek(0)
    with suppress(Exception), tifffile.TiffFile(file) as tiff:  # Many RAW files are no TIFF files, or odd ones.
        first = tiff.pages.first
        tags.names_a_maker = "Make" in first.tags
        if not (first.is_dng or first.is_reduced or first.photometric in SENSOR_DATA):
            tags.bitmap = first.imagewidth, first.imagelength
        main = main_page(tiff)
        # Cameras misstate the length of plain data, whose end LibRaw does notice.
        tags.cut_off = main.compression != tifffile.COMPRESSION.NONE and runs_past_the_end(main)
        if first.is_dng:
            _add_dng_tags(tags, first, main)
    return tags


def main_page(tiff: tifffile.TiffFile) -> Any:
    pages: list[Any] = [*tiff.pages[:8], *(tiff.pages.first.pages or ())]
    return max(pages, key=lambda page: (not page.subfiletype, not page.is_reduced, sum(page.databytecounts)))


def runs_past_the_end(page: tifffile.TiffPage) -> bool:
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > page.parent.filehandle.size


def _add_dng_tags(tags: RawTags, first: Any, main: Any) -> None:
    found = {tag.code: tag for page in (first, main) for tag in page.tags}

    def numbers(code: int, default: Any = None) -> Array:
        if code not in found and default is not None:
            return np.array(default, float).ravel()
        values = np.array(found[code].value, float).ravel()
        with np.errstate(all="raise"):
            return values[::2] / values[1::2] if found[code].dtype in RATIONALS else values

    tags.dng_size = main.imagewidth, main.imagelength
    tags.jpeg_xl, tags.lossy_jpeg = main.compression == JPEG_XL, main.compression == LOSSY_JPEG
    tags.opcode_lists = [bytes(found[code].value) if code in found else b"" for code in OPCODE_LISTS]
    whole_numbers = main.sampleformat != tifffile.SAMPLEFORMAT.IEEEFP and not tags.lossy_jpeg  # LibRaw rescales others.
    if tags.jpeg_xl and whole_numbers and not found.keys() & {Base.WhiteLevel, Base.LinearizationTable}:
        tags.white = 2**main.bitspersample - 1
    missing = suppress(LookupError, ValueError, TypeError, ArithmeticError)
    with missing:
        corner = numbers(Base.DefaultCropOrigin, (0, 0))
        tags.crop = Box(*(round(value) for value in (*corner, *numbers(Base.DefaultCropSize))))
    with missing:
        top, left = numbers(Base.ActiveArea, (0, 0))[:2].astype(int).tolist()
        deltas = [numbers(code, ()).astype(np.float32) for code in (Base.BlackLevelDeltaV, Base.BlackLevelDeltaH)]
        black = numbers(Base.BlackLevel).reshape(*numbers(Base.BlackLevelRepeatDim, (1, 1)).astype(int), -1)
        if whole_numbers and black.shape[2] in {1, main.samplesperpixel}:
            tags.active_corner, tags.black, tags.black_deltas = (top, left), black.astype(np.float32), deltas
    with missing:
        tags.neutral = neutral_of(numbers) if Base.AsShotNeutral not in found else None
    with missing:
        tags.baseline_exposure = float(np.nan_to_num(numbers(Base.BaselineExposure)[0]).clip(-10, 10))
    with missing:
        pairs = numbers(Base.NoiseProfile).reshape(-1, 2)
        slope, intercept = pairs[len(pairs) // 2].tolist()
        tags.noise_profile = (slope, max(intercept, 0.0)) if slope > 0 else None
