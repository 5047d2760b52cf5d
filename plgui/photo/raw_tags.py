"""What the TIFF tags of a RAW file say that LibRaw ignores."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
import tifffile

from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

CROP_ORIGIN, CROP_SIZE, BASELINE_EXPOSURE, NOISE_PROFILE = 50719, 50720, 50730, 51041
OPCODE_LISTS = 51009, 51022
SENSOR_DATA = tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW
RATIONALS = tifffile.DATATYPE.RATIONAL, tifffile.DATATYPE.SRATIONAL


@dataclass
class RawTags:
    bitmap: tuple[int, int] | None = None
    """The width and height of the first picture, if it is an ordinary one. LibRaw takes some such for RAW data."""
    names_a_maker: bool = False
    cut_off: bool = False
    """Some of LibRaw's decoders run past the end of a file without a word. All the rest is for DNG files."""
    crop: Box | None = None
    opcode_lists: list[bytes] = field(default_factory=list)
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
        pages: list[Any] = [*tiff.pages[:8], *(first.pages or ())]
        main = max(pages, key=lambda page: (not page.is_reduced, sum(page.databytecounts)))
        # Cameras misstate the length of plain data, whose end LibRaw does notice.
        tags.cut_off = main.compression != tifffile.COMPRESSION.NONE and runs_past_the_end(main)
        if first.is_dng:
            _add_dng_tags(tags, {tag.code: tag for page in (first, main) for tag in page.tags})
    return tags


def runs_past_the_end(page: tifffile.TiffPage) -> bool:
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > page.parent.filehandle.size


def _add_dng_tags(tags: RawTags, found: dict[int, Any]) -> None:
    def numbers(code: int) -> Array:
        values = np.array(found[code].value, float).ravel()
        with np.errstate(all="raise"):
            return values[::2] / values[1::2] if found[code].dtype in RATIONALS else values

    tags.opcode_lists = [bytes(found[code].value) for code in OPCODE_LISTS if code in found]
    missing = suppress(LookupError, ValueError, TypeError, ArithmeticError)
    with missing:
        corner = numbers(CROP_ORIGIN) if CROP_ORIGIN in found else (0, 0)
        tags.crop = Box(*(round(value) for value in (*corner, *numbers(CROP_SIZE))))
    with missing:
        tags.baseline_exposure = float(np.nan_to_num(numbers(BASELINE_EXPOSURE)[0]).clip(-10, 10))
    with missing:
        pairs = numbers(NOISE_PROFILE).reshape(-1, 2)
        slope, intercept = pairs[len(pairs) // 2].tolist()
        tags.noise_profile = (slope, max(intercept, 0.0)) if slope > 0 else None
