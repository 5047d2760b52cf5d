"""The shooting data as EXIF tags and an XMP packet, and the mark by which plgui knows its own files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from xml.sax.saxutils import escape

from PIL.ExifTags import GPS, IFD, Base

from plgui.export.options import Target
from plgui.photo.exif import encode_tags, tag_text
from plgui.photo.metadata import NAMESPACES, TEXTS, Metadata
from plgui.runtime.version import VERSION

MARK = re.compile(rb'plgui:Mark="([0-9a-f-]*)"')
SEARCHED = 1 << 19
"""The mark lies within this many bytes of a file's start."""
MIRRORED = {"creator": Base.Artist, "rights": Base.Copyright, "description": Base.ImageDescription}
"""Texts that EXIF holds too. The two must agree."""
EXIF_SRGB, EXIF_OTHER, INCH, CENTRED, Y_CB_CR = 1, 65535, 2, 1, bytes([1, 2, 3, 0])


@dataclass(frozen=True)
class Tags:
    directory: dict[int, Any]
    """EXIF's first, with the others inside it."""
    xmp: bytes

    @classmethod
    def of(cls, metadata: Metadata, target: Target, is_srgb: bool, size: Sequence[int]) -> Self:
        exif = {**metadata.exif, Base.ExifVersion: b"0232", Base.ColorSpace: EXIF_SRGB if is_srgb else EXIF_OTHER}
        directory = {**metadata.main, Base.Orientation: 1, Base.Software: f"plgui {VERSION}", IFD.Exif: exif}
        directory |= {Base.XResolution: 300, Base.YResolution: 300, Base.ResolutionUnit: INCH}
        exif[Base.FlashPixVersion] = b"0100"
        if target.kind == "jpg":
            exif |= {Base.ComponentsConfiguration: Y_CB_CR, Base.ExifImageWidth: size[0], Base.ExifImageHeight: size[1]}
            directory[Base.YCbCrPositioning] = CENTRED
        for name, tag in MIRRORED.items():
            if texts := metadata.texts.get(name):
                directory[tag] = tag_text(("; ".join(texts) if name == "creator" else texts[0])[:1000])
        if target.options.location and metadata.location:
            directory[IFD.GPSInfo] = {GPS.GPSVersionID: bytes([2, 3, 0, 0]), **metadata.location}
        return cls(directory, _packet(metadata, target.mark))

    @property
    def exif(self) -> bytes:
        """With the prefix that it has in a JPEG file."""
        return b"Exif\0\0" + encode_tags(self.directory)


def mark_of(path: Path) -> str | None:
    """None unless plgui wrote this file."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            match = MARK.search(file.read(SEARCHED))
    except OSError:
        return None
    return match and match[1].decode()


def _packet(metadata: Metadata, mark: str) -> bytes:
    attributes = [f'xmlns:{prefix}="{name}"' for prefix, name in (NAMESPACES | {"plgui": "urn:plgui:1"}).items()]
    rating, elements = "" if metadata.rating is None else f' xmp:Rating="{metadata.rating}"', []
    for name, texts in ((name, texts) for name, texts in metadata.texts.items() if texts):
        prefix, kind = TEXTS[name]
        # Of a text with one version for each language, the first is kept.
        language = ' xml:lang="x-default"' * (kind == "Alt")
        items = "".join(f"<rdf:li{language}>{escape(text)}</rdf:li>" for text in texts[: 1 if language else None])
        value = f"<rdf:{kind}>{items}</rdf:{kind}>" if kind else escape(texts[0])
        elements.append(f"<{prefix}:{name}>{value}</{prefix}:{name}>")
    return (
        f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF {" ".join(attributes)}><rdf:Description rdf:about="" plgui:Mark="{mark}"{rating}>'
        f'{"".join(elements)}</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()
