"""Writing tags as a TIFF structure. A text is held as Pillow reads it: one character for each of its bytes."""

from collections.abc import Mapping
from typing import Any

from PIL import TiffTags
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

HEADER = b"II*\0\x08\0\0\0"
TYPES: dict[int, int] = {
    Base.ComponentsConfiguration: TiffTags.UNDEFINED,
    Base.ExposureBiasValue: TiffTags.SIGNED_RATIONAL,
}
"""Pillow would guess these wrongly from their values."""


def tag_text(text: str) -> str:
    return text.encode().decode("latin-1")


def encode_tags(tags: Mapping[int, Any], types: Mapping[int, int] = TYPES) -> bytes:
    """The header, the first directory, and those that are its values. Strip offsets count from the end of all that."""
    groups = {tag: value for tag, value in tags.items() if isinstance(value, dict)}
    first, later = {**tags, **dict.fromkeys(groups, 0)}, b""
    end = len(HEADER + _directory(first, types, None, len(HEADER)))
    for group, members in groups.items():
        first[group] = end + len(later)
        later += _directory(members, types, group, first[group])
    if Base.StripOffsets in first:  # Pillow adds only the first directory's end.
        first[Base.StripOffsets] = tuple(offset + len(later) for offset in first[Base.StripOffsets])
    return HEADER + _directory(first, types, None, len(HEADER)) + later


def _directory(tags: Mapping[int, Any], types: Mapping[int, int], group: int | None, offset: int) -> bytes:
    directory = ImageFileDirectory_v2(HEADER, group=group)
    for tag, value in tags.items():
        if tag in types:
            directory.tagtype[tag] = types[tag]
        elif isinstance(value, str):
            directory.tagtype[tag] = TiffTags.lookup(tag, group).type or TiffTags.ASCII
        directory[tag] = value.encode("latin-1", "replace") if isinstance(value, str) else value
    return directory.tobytes(offset)
