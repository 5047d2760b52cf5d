"""The shooting data that an export carries over. Only listed tags are kept, so no serial number or maker's note leaks.

Damaged metadata is left out. It never stops a photo from opening.
"""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base
from PIL.ImageFile import ImageFile
from PIL.TiffImagePlugin import TiffImageFile

from plgui.photo.exif import encode_tags

MAIN_TAGS = Base.Make, Base.Model, Base.ImageDescription, Base.Artist, Base.Copyright
EXIF_TAGS = (
    *(Base.ExposureTime, Base.FNumber, Base.ISOSpeedRatings, Base.ExposureBiasValue, Base.ExposureProgram),
    *(Base.MeteringMode, Base.Flash, Base.FocalLength, Base.FocalLengthIn35mmFilm),
    *(Base.LensMake, Base.LensModel, Base.LensSpecification),
    *(Base.DateTimeOriginal, Base.OffsetTimeOriginal, Base.SubsecTimeOriginal, Base.DateTimeDigitized),
)
EXPOSURE_FORMS = {
    Base.ExposureTime: "{:g} s",
    Base.FNumber: "f/{:g}",
    Base.ISOSpeedRatings: "ISO {:g}",
    Base.FocalLength: "{:g} mm",
}
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "darktable": "http://darktable.sf.net/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
}
RDF, XMP = (f"{{{NAMESPACES[prefix]}}}" for prefix in ("rdf", "xmp"))
TEXTS = {
    **dict.fromkeys(("title", "description", "rights"), ("dc", "Alt")),
    "creator": ("dc", "Seq"),
    "subject": ("dc", "Bag"),
    "hierarchicalSubject": ("lr", "Bag"),
    "TagsList": ("digiKam", "Seq"),
    "Label": ("xmp", None),
    "LabelColor": ("photoshop", None),
    "colorlabels": ("darktable", "Seq"),
    "ColorLabel": ("digiKam", None),
}
"""XMP's name for each, with its prefix and its kind of list. The subjects are the keywords."""
IPTC_NUMBERS = {"subject": 25, "creator": 80, "rights": 116, "title": 5, "description": 120}
"""In its second record."""
IPTC_UTF8 = b"\x1b%G"
LONGEST_TAG, LONGEST_XMP = 4000, 16_000_000
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Metadata:
    main: Mapping[int, Any] = field(default_factory=dict)
    exif: Mapping[int, Any] = field(default_factory=dict)
    location: Mapping[int, Any] = field(default_factory=dict)
    """The tags of three EXIF directories."""
    rating: int | None = None
    texts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def over(self, other: Metadata) -> Metadata:
        """These, with the other's wherever they are silent."""
        merged: dict[str, Any] = {
            name: {**getattr(other, name), **getattr(self, name)} for name in ("main", "exif", "location", "texts")
        }
        return Metadata(rating=other.rating if self.rating is None else self.rating, **merged)


def of_image(image: ImageFile) -> Metadata:
    """From a file that Pillow has opened."""
    exif = Metadata()
    with leniently():
        exif = _of_exif(image.getexif())
    return of_packet(image.info.get("xmp")).over(_of_iptc(image)).over(exif)


def of_tiff(file: BinaryIO, is_exif: bool = False) -> Metadata:
    """From a TIFF structure, whatever its magic number. `is_exif` says that its first directory is the Exif one."""
    with leniently():
        file.seek(0)
        head, exif = file.read(8), Image.Exif()
        exif.endian, order = {b"II": ("<", "little"), b"MM": (">", "big")}[head[:2]]
        exif.load_from_fp(file, int.from_bytes(head[4:], order))  # type: ignore[arg-type]
        if is_exif:
            return Metadata(exif=_kept(exif, EXIF_TAGS, IFD.Exif), location=_kept(exif, GPS, IFD.GPSInfo))
        packet, iptc = exif.get(Base.XMLPacket), Metadata()
        if Base.IPTCNAA in exif:
            with leniently():
                file.seek(0)
                iptc = _of_iptc(TiffImageFile(file))
        return of_packet(packet[0] if isinstance(packet, tuple) else packet).over(iptc).over(_of_exif(exif))
    return Metadata()


def of_exif_block(data: bytes | None) -> Metadata:
    return of_tiff(BytesIO((data or b"").removeprefix(b"Exif\0\0")))


def of_packet(data: object) -> Metadata:
    """From the first XMP packet in these bytes, whatever padding lies around it."""
    for root in (b"x:xmpmeta", b"rdf:RDF"):  # The outer one is optional.
        if isinstance(data, bytes) and (start := data.find(b"<" + root)) >= 0:
            return _of_xmp(b"".join(data[start:].partition(b"</" + root + b">")[:2]))
    return Metadata()


def _of_xmp(document: bytes) -> Metadata:
    with leniently():
        root = ElementTree.fromstring(document)
        values: dict[str, tuple[str, ...]] = {}
        for description in next(root.iter(f"{RDF}RDF")):
            values |= {name: (text,) for name, text in description.items()}
            for element in description:
                items = element.findall(f"*/{RDF}li") if len(element) else [element]
                values[element.tag] = tuple(item.text for item in items if item.text and item.text.strip())
        tags = {name: f"{{{NAMESPACES[prefix]}}}{name}" for name, (prefix, _) in TEXTS.items()}
        found = Metadata(texts={name: values[tag] for name, tag in tags.items() if tag in values})
        with suppress(KeyError, IndexError, ValueError, OverflowError):
            found = replace(found, rating=_rating(float(values[XMP + "Rating"][0])))
        return found
    return Metadata()


def of_sidecar(photo: Path) -> Metadata:
    """Where darktable (PHOTO.ext.xmp) and Lightroom (PHOTO.xmp) keep the rating and keywords."""
    found = Metadata()
    for name in (f"{stem}.{suffix}" for stem in (photo.name, photo.stem) for suffix in ("xmp", "XMP")):
        with suppress(OSError):
            if (sidecar := photo.with_name(name)).is_file() and sidecar.stat().st_size <= LONGEST_XMP:
                found = found.over(_of_xmp(sidecar.read_bytes()))
    return found


def exposure_words(metadata: Metadata) -> list[str]:
    """The shutter speed, aperture, ISO and focal length, where they are known, as photographers write them."""
    words = []
    for tag, form in EXPOSURE_FORMS.items():
        with leniently():
            stated = metadata.exif[tag]
            value = float(stated[0] if isinstance(stated, tuple) else stated)
            if value > 0:
                words.append(
                    f"1/{1 / value:.0f} s" if tag == Base.ExposureTime and value < 0.3 else form.format(round(value, 1))
                )
    return words


def _of_exif(exif: Image.Exif) -> Metadata:
    # Some RAW files hold the exposure in their first directory.
    shooting = _kept(exif, EXIF_TAGS, IFD.Exif) | _kept(exif.get_ifd(IFD.Exif), EXIF_TAGS, IFD.Exif)
    found = Metadata(_kept(exif, MAIN_TAGS, None), shooting, _kept(exif.get_ifd(IFD.GPSInfo), GPS, IFD.GPSInfo))
    with leniently():  # As Windows keeps them.
        found = replace(found, rating=_rating(exif.get(Base.Rating)))
        if keywords := bytes(exif.get(Base.XPKeywords, b"")).decode("utf-16-le").strip("\0"):
            found = replace(found, texts={"subject": tuple(UNWRITABLE.sub("", keywords).split(";"))})
    return found


def _of_iptc(image: ImageFile) -> Metadata:
    texts = {}
    with leniently():
        records = IptcImagePlugin.getiptcinfo(image) or {}
        encoding = "utf-8" if records.get((1, 90)) == IPTC_UTF8 else "cp1252"
        for name, number in IPTC_NUMBERS.items():
            if stored := records.get((2, number)):
                items = stored if isinstance(stored, list) else [stored]
                texts[name] = tuple(UNWRITABLE.sub("", item.decode(encoding, "replace")) for item in items)
    return Metadata(texts=texts)


def _kept(directory: Mapping[int, Any], tags: Any, group: int | None) -> dict[int, Any]:
    """Those that are there, and that can be written again."""
    kept = {}
    for tag in map(int, tags):
        with leniently():
            value = stored.rstrip("\0 ") if isinstance(stored := directory[tag], str) else stored
            if value != "" and len(encode_tags({group: {tag: value}} if group else {tag: value})) < LONGEST_TAG:
                kept[tag] = value
    return kept


def _rating(stars: float | None) -> int | None:
    """-1 marks a rejected photo."""
    return None if stars is None else min(max(round(stars), -1), 5)


@contextmanager
def leniently() -> Iterator[None]:
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        yield
