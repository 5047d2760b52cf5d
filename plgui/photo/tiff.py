"""TIFF files, at any depth."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from plgui.photo import metadata
from plgui.photo.bitmap import OPENERS, through_pillow
from plgui.photo.colour import LEVELS, SRGB
from plgui.photo.model import Photo, check_size
from plgui.photo.raw_tags import runs_past_the_end
from plgui.photo.stored import Stored, photo_of
from plgui.runtime.errors import PlguiError

GREY = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE


def read_tiff(file: BinaryIO) -> Photo | None:
    """The first picture of a TIFF file, or None if it is another kind, or only the preview in a RAW file."""
    try:
        page = tifffile.TiffFile(file).pages.first
    except tifffile.TiffFileError:
        return None
    if page.is_dng or page.is_reduced:
        return None
    check_size(page.imagewidth, page.imagelength)
    if runs_past_the_end(page):
        raise PlguiError("it is cut off")
    if page.photometric in {PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED, PHOTOMETRIC.PALETTE, *GREY}:
        stored = _stored(page)
    elif page.bitspersample == 8:
        file.seek(0)
        stored = through_pillow(OPENERS["TIFF"](file))  # It stands TIFF files upright.
    else:
        raise PlguiError(f"its {page.bitspersample}-bit colours are not RGB, CMYK or grey; save it as RGB")
    compressed = page.compression == tifffile.COMPRESSION.JPEG
    return photo_of(replace(stored, compressed=compressed, metadata=metadata.of_tiff(file)))


def _stored(page: tifffile.TiffPage) -> Stored:
    pixels = page.asarray()
    pixels = np.atleast_3d(np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels)
    floating = pixels.dtype.kind == "f"
    white = 1 if floating else 2 ** (page.bitspersample - (pixels.dtype.kind == "i")) - 1
    if extra := page.extrasamples:  # Only the first can be the picture's alpha.
        pixels = pixels[..., : pixels.shape[2] - len(extra) + (extra[0] != EXTRASAMPLE.UNSPECIFIED)]
        if extra[0] == EXTRASAMPLE.ASSOCALPHA:
            divided = pixels[..., :-1] / (pixels[..., -1:] / white).clip(1e-6)
            pixels[..., :-1] = divided.clip(max=None if floating else white)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = np.dstack([white - pixels[..., :1].astype(np.promote_types(pixels.dtype, np.uint8)), pixels[..., 1:]])
    elif page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        table = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        pixels, white = np.dstack([table[pixels[..., 0].astype(int)], pixels[..., 1:]]), 255
    linear = (np.stack([LEVELS] * 3), SRGB.to_srgb) if floating else None
    orientation, inks = page.tags.valueof("Orientation", 1), page.photometric == PHOTOMETRIC.SEPARATED
    return Stored(pixels, white, orientation, page.iccprofile, linear, inks)
