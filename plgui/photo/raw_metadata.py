"""Finding the shooting data in a RAW file. LibRaw reports some of it, but not the camera's name."""

import re
from io import BytesIO
from typing import Any, BinaryIO

from PIL.ExifTags import Base
from PIL.TiffImagePlugin import IFDRational

from plgui.photo import metadata
from plgui.photo.exif import tag_text
from plgui.photo.metadata import Metadata

SEARCHED = 1 << 20
EMBEDDED = {b"CMT1": False, b"CMT2": True, b"CMT4": True, rb"\0TTW....": False, rb"Exif\0\0": False}
"""What comes before a TIFF structure in CR3, in MRW, and in the JPEG preview of RAF and RW2; and if it is a
sub-directory."""
CRW_CAMERA = re.compile(rb"(Canon)\0(Canon [ -~]{1,32})\0")


def raw_metadata(raw: Any, file: BinaryIO) -> Metadata:
    found = metadata.of_tiff(file)
    file.seek(0)
    head = file.read(SEARCHED)
    for marker, is_exif in EMBEDDED.items():
        if match := re.search(marker + rb"(?=II\*\0|MM\0\*)", head, re.DOTALL):
            found = found.over(metadata.of_tiff(BytesIO(head[match.end() :]), is_exif))
    found = found.over(metadata.of_packet(head))
    if head[6:14] == b"HEAPCCDR":  # CRW keeps its records at the end.
        file.seek(max(0, file.seek(0, 2) - SEARCHED))
        if match := CRW_CAMERA.search(file.read()):
            found = found.over(Metadata({Base.Make: match[1].decode(), Base.Model: match[2].decode()}))
    return found.over(_from_libraw(raw))


def _from_libraw(raw: Any) -> Metadata:
    try:
        other, lens = raw.other, tag_text(raw.lens.model)
    except ValueError, OverflowError, OSError:  # A date or a name that rawpy cannot convert.
        return Metadata()
    exif: dict[int, Any] = {Base.LensModel: lens} if lens else {}
    if other.timestamp.year > 1970:
        exif[Base.DateTimeOriginal] = other.timestamp.strftime("%Y:%m:%d %H:%M:%S")
    if 0 < other.iso_speed < 1 << 16:
        numbers = {
            Base.ExposureTime: other.shutter_speed,
            Base.FNumber: other.aperture,
            Base.FocalLength: other.focal_length,
        }
        exif |= {tag: IFDRational(round(value * 1e5), 100_000) for tag, value in numbers.items() if 0 < value < 4e4}
        exif[Base.ISOSpeedRatings] = round(other.iso_speed)
    return Metadata(exif=exif)
