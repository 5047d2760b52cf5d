"""TIFF and linear DNG files. Pillow lays out the tags, since tifffile cannot write an Exif directory."""

import itertools
from collections.abc import Generator, Mapping
from typing import Any

import numpy as np
from isal import isal_zlib
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import IFDRational
from PIL.TiffTags import ASCII, BYTE, LONG, RATIONAL, SHORT, SIGNED_RATIONAL

from plgui.develop.development import Development
from plgui.export.tags import Tags
from plgui.photo import exif
from plgui.photo.srgb import XYZ_FROM_SRGB
from plgui.runtime.arrays import Array

STRIP_BYTES = 1_000_000
RGB, LINEAR_RAW, UNASSOCIATED_ALPHA = 2, 34892, 2
PLAIN, DEFLATE, DIFFERENCES, DAYLIGHT = 1, 8, 2, 21
WHITE = 65535
TYPES: dict[int, int] = {
    **dict.fromkeys((Base.DNGVersion, Base.DNGBackwardVersion, Base.XMLPacket), BYTE),
    **dict.fromkeys((Base.ColorMatrix1, Base.BaselineExposure), SIGNED_RATIONAL),
    **dict.fromkeys((Base.StripOffsets, Base.StripByteCounts, Base.WhiteLevel), LONG),
    Base.UniqueCameraModel: ASCII,
    Base.AsShotNeutral: RATIONAL,
    Base.CalibrationIlluminant1: SHORT,
}


def encode_tiff(pixels: Array, tags: Tags, profile: bytes) -> Generator[float, None, list[bytes]]:
    """Yield the share that is done, and return the file's parts. Pixels are (height, width, 3 or 4) integers."""
    own: dict[int, Any] = {Base.PhotometricInterpretation: RGB, Base.InterColorProfile: profile}
    own |= {Base.Compression: DEFLATE, Base.Predictor: DIFFERENCES}
    return _encoded(pixels, tags, own | ({Base.ExtraSamples: UNASSOCIATED_ALPHA} if pixels.shape[2] == 4 else {}))


def encode_dng(pixels: Array, tags: Tags, development: Development) -> Generator[float, None, list[bytes]]:
    """Likewise, for the camera's own colours before white balance, with the sensor's clip level at WHITE."""
    photo = development.photo
    names = {Base.Make: "plgui", Base.Model: "Linear", **tags.directory}
    own: dict[int, Any] = {
        Base.NewSubfileType: 0,
        Base.PhotometricInterpretation: LINEAR_RAW,
        Base.Compression: PLAIN,
        Base.DNGVersion: bytes([1, 4, 0, 0]),
        Base.DNGBackwardVersion: bytes([1, 1, 0, 0]),
        Base.UniqueCameraModel: f"{names[Base.Make]} {names[Base.Model]}",
        Base.WhiteLevel: (WHITE,) * photo.colours,
        Base.BaselineExposure: _fractions(np.array(np.log2(photo.white) + development.linear_exposure)),
    }
    if photo.colours == 3:
        camera_from_xyz = np.linalg.inv(XYZ_FROM_SRGB @ photo.to_srgb) / photo.daylight_balance[:, None]
        neutral = 1 / development.white_balance
        own[Base.ColorMatrix1], own[Base.CalibrationIlluminant1] = _fractions(camera_from_xyz), DAYLIGHT
        own[Base.AsShotNeutral] = _fractions(neutral / neutral.max())
    return _encoded(pixels, tags, names | own)


def _encoded(pixels: Array, tags: Tags, own: Mapping[int, Any]) -> Generator[float, None, list[bytes]]:
    (height, width, planes), strips = pixels.shape, []
    rows = min(height, max(1, STRIP_BYTES // pixels[0].nbytes))
    for top in range(0, height, rows):
        strip = pixels[top : top + rows].astype(f"<u{pixels.itemsize}")
        if own[Base.Compression] == DEFLATE:
            strip[:, 1:] -= pixels[top : top + rows, :-1]
        strips.append(isal_zlib.compress(strip.tobytes(), 1) if own[Base.Compression] == DEFLATE else strip.tobytes())
        yield top / height
    layout: dict[int, Any] = {
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.BitsPerSample: (8 * pixels.itemsize,) * planes,
        Base.SamplesPerPixel: planes,
        Base.PlanarConfiguration: 1,
        Base.RowsPerStrip: rows,
        Base.StripByteCounts: tuple(map(len, strips)),
        Base.StripOffsets: (0, *itertools.accumulate(map(len, strips[:-1]))),
        Base.XMLPacket: tags.xmp,
    }
    return [exif.encode_tags({**tags.directory, **layout, **own}, {**exif.TYPES, **TYPES}), *strips]


def _fractions(values: Array) -> tuple[IFDRational, ...]:
    return tuple(IFDRational(round(value * 1e6), 1_000_000) for value in np.ravel(values).tolist())
