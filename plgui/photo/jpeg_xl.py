"""DNG files compressed with JPEG XL, which LibRaw cannot decode. It is given a copy whose picture is stored plainly."""

from io import BytesIO
from typing import BinaryIO

import numpy as np
import tifffile

from plgui.photo.raw_tags import main_page

INTERLEAVE_FACTORS = 50975, 52547
"""Of the rows and of the columns. Each colour of a mosaic compresses better as a picture of its own."""


def uncompressed(file: BinaryIO) -> BytesIO:
    file.seek(0)
    copy = BytesIO(file.read())
    copy.seek(0)
    with tifffile.TiffFile(copy, mode="r+") as tiff:
        page = main_page(tiff)
        pixels, (height, width) = page.asarray(), (page.imagelength, page.imagewidth)
        for axis, code in enumerate(INTERLEAVE_FACTORS):
            if (factor := page.tags.valueof(code, 1)) > 1:
                stored_order = np.argsort(np.arange(pixels.shape[axis]) % factor, kind="stable")
                pixels = pixels.take(np.argsort(stored_order), axis)
        start = copy.seek(0, 2)
        copy.write(np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(tiff.byteorder)).data)
        layout = {"TileWidth": width, "TileLength": height, "RowsPerStrip": height}
        layout |= dict.fromkeys(("TileOffsets", "StripOffsets"), start)
        layout |= dict.fromkeys(("TileByteCounts", "StripByteCounts"), pixels.nbytes)
        for name in layout.keys() & {tag.name for tag in page.tags}:
            page.tags[name].overwrite(layout[name], dtype="I")
        page.tags["BitsPerSample"].overwrite((8 * pixels.itemsize,) * page.samplesperpixel)
        page.tags["Compression"].overwrite(tifffile.COMPRESSION.NONE)
    copy.seek(0)
    return copy
