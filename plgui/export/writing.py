"""From restored tiles to a file."""

from collections.abc import Generator, Iterator
from io import BytesIO

import numpy as np
from PIL import Image

from plgui.develop.development import Development
from plgui.export.options import SUFFIXES, Target
from plgui.export.png import encode_png
from plgui.export.resizing import reduced
from plgui.export.tags import Tags
from plgui.export.tiff import WHITE, encode_dng, encode_tiff
from plgui.photo import colour
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import NameTakenError, check_target, write_file

JPEG_SIDE, JPEG_XMP = 65_500, 65_000


class Export:
    """Making one refuses whatever cannot be written, before any time is spent on it."""

    def __init__(self, development: Development, target: Target) -> None:
        check_target(target.path, target.source, target.overwrite or bool(target.elsewhere), SUFFIXES)
        photo, options, kind = development.photo, target.options, target.kind
        self._development, self._target, self.path = development, target, target.path
        own = colour.space_that_holds(photo.to_srgb) if photo.rendered and photo.colours == 3 else colour.SRGB
        self._space = colour.SPACES.get(options.colour_space, own)
        self._size = options.size_for(*photo.upright_frame[2:])
        self._tags = Tags.of(photo.metadata, target, self._space is colour.SRGB and kind != "dng", self._size)
        if kind == "dng" and photo.alpha is not None:
            raise PlguiError(f"Cannot write {target.path}: a DNG file cannot hold the picture's transparency.")
        if kind == "jpg" and (max(self._size) > JPEG_SIDE or len(self._tags.xmp) > JPEG_XMP):
            raise PlguiError(f"Cannot write {target.path}: the picture's side or its keywords are too long for JPEG.")
        planes = photo.colours if kind == "dng" else 3 + (photo.alpha is not None and kind != "jpg")
        depth = np.uint8 if kind == "jpg" or (options.bits == 8 and kind != "dng") else np.uint16
        self._pixels = np.empty((photo.upright_frame.height, photo.upright_frame.width, planes), depth)

    def add(self, box: Box, scene: Array) -> None:
        """Take one tile, in sensor values."""
        photo, top = self._development.photo, np.iinfo(self._pixels.dtype).max
        place = photo.orientation.inverse.image(self._pixels)[box.rows, box.columns]
        if self._target.kind == "dng":
            place[:] = (scene * (WHITE / photo.white)).clip(0, WHITE).round()
            return
        place[..., :3] = self._development.display(scene, self._pixels.dtype.type, self._space)
        if photo.alpha is not None:
            alpha = photo.alpha[box.rows, box.columns, None].clip(0, 1)
            if self._target.kind == "jpg":  # On white, as a viewer would show it.
                place[:] = (place * alpha + top * (1 - alpha)).round()
            else:
                place[..., 3:] = (alpha * top).round()

    def write(self) -> Iterator[float]:
        """Yield the share that is encoded. Nothing is written until after the last yield."""
        target, pixels = self._target, self._pixels
        if self._size != pixels.shape[1::-1]:
            pixels = yield from reduced(pixels, self._size, None if target.kind == "dng" else self._space)
        if target.kind == "dng":
            parts = yield from encode_dng(pixels, self._tags, self._development)
        else:
            encode = {"png": encode_png, "tif": encode_tiff, "jpg": self._encode_jpeg}[target.kind]
            parts = yield from encode(pixels, self._tags, self._space.profile)
        yield 1
        done = False
        while not done:  # A file may have come meanwhile.
            check_target(self.path, target.source, target.overwrite or bool(target.elsewhere), SUFFIXES)
            try:
                write_file(self.path, parts, target.overwrite)
                return
            except NameTakenError:
                if target.elsewhere is None:
                    raise
                self.path, done = target.elsewhere()

    def _encode_jpeg(self, pixels: Array, tags: Tags, profile: bytes) -> Generator[float, None, list[bytes]]:
        yield 0
        file, quality = BytesIO(), self._target.options.quality
        Image.fromarray(pixels).save(
            file, "JPEG", quality=quality, subsampling=0, icc_profile=profile, exif=tags.exif, xmp=tags.xmp
        )
        return [file.getvalue()]
