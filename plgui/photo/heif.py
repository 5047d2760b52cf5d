"""HEIC and other HEIF files, if the optional decoder is installed."""

from typing import BinaryIO

import numpy as np

from plgui.photo import colour, metadata
from plgui.photo.model import Photo, check_size
from plgui.photo.stored import Stored, photo_of
from plgui.runtime.errors import PlguiError

BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}


def read_heif(file: BinaryIO) -> Photo | None:
    """The file's primary picture, or None if it is another kind."""
    head = file.read(12)
    if head[4:8] != b"ftyp" or head[8:] not in BRANDS:
        return None
    try:
        import pillow_heif
    except ImportError as error:
        raise PlguiError("HEIC files need one more package, which bundles lack: pip install pillow-heif") from error
    file.seek(0)
    picture = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    check_size(*picture.size)
    pixels, info = np.asarray(picture), picture.info  # The decoder stands it upright, whatever its EXIF says.
    codes = info.get("nclx_profile")
    stored = Stored(
        pixels,
        np.iinfo(pixels.dtype).max,
        profile=info.get("icc_profile"),
        curves_and_matrix=codes
        and colour.coded_curves_and_matrix(codes["color_primaries"], codes["transfer_characteristics"]),
        compressed=True,
        metadata=metadata.of_packet(info.get("xmp")).over(metadata.of_exif_block(info.get("exif"))),
    )
    return photo_of(stored)
