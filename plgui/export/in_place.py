"""Replacing a bitmap by its result, for `--edit-in-place`. This is the only code that writes to a source."""

import hashlib
import os
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from plgui.develop.development import Development
from plgui.export.splicing import splicer_for
from plgui.photo import colour
from plgui.photo.folders import RAW_SUFFIXES
from plgui.photo.model import MAX_PIXELS, Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import replacing

BAND = 256
MOST_BYTES = 16 * MAX_PIXELS


def check_replaceable(path: Path, photo: Photo | None = None) -> bytes:
    """Refuse a file whose depth, profile or metadata could not be kept, before any work on it. Returns its bytes."""
    try:
        if path.suffix.lower()[1:] in RAW_SUFFIXES or (photo and not photo.rendered):
            cause = "it is a RAW file"
        elif not path.is_file() or path.stat().st_size > MOST_BYTES:
            cause = "it is missing, too large, or not a file"
        elif not os.access(path, os.W_OK) or not os.access(path.resolve().parent, os.W_OK):
            cause = "it or its folder is read-only"
        elif (splicer := splicer_for(data := path.read_bytes())) is None:
            cause = "it is not a TIFF, PNG or JPEG file"
        elif obstacle := splicer.obstacle(data):
            cause = obstacle
        elif photo and (photo.curves is None or (np.diff(photo.curves) < -1e-5).any()):
            cause = "its colour profile is a table, so convert it to sRGB, Adobe RGB or ProPhoto first"
        else:
            return data
    except OSError as error:
        cause = error.strerror or "it is damaged"
    except ValueError, SyntaxError, IndexError, struct.error:
        cause = "it is damaged"
    raise PlguiError(f"Cannot edit {path} in place: {cause}.")


class Replacement:
    """It takes tiles as an Export does. The pixels keep the file's own orientation, primaries, curves and depth."""

    def __init__(self, development: Development, path: Path, file_sha256: str) -> None:
        photo = development.photo
        self._development, self.path, self._file_sha256 = development, path, file_sha256
        self._original()
        self._scene = np.empty((photo.frame.height, photo.frame.width, photo.colours), np.float32)

    def add(self, box: Box, scene: Array) -> None:
        self._scene[box.rows, box.columns] = scene

    def write(self) -> Iterator[float]:
        """Nothing is written until after the last yield."""
        data = self._original()
        splicer = splicer_for(data)
        assert splicer is not None
        result = splicer.spliced(data, self._recolour)
        yield 1
        self._original()
        real = self.path.resolve()  # A link stays one.
        try:
            with replacing(real) as file:
                shutil.copymode(real, file.name)
                file.write(result)
        except OSError as error:
            raise PlguiError(f"Cannot write {self.path}: {error.strerror}.") from error

    def _original(self) -> bytes:
        data = check_replaceable(self.path, self._development.photo)
        if hashlib.sha256(data).hexdigest() != self._file_sha256:
            raise PlguiError(f"Cannot replace {self.path}: another program has changed it. Export the result instead.")
        return data

    def _recolour(self, pixels: Array) -> None:
        curves, floating = self._development.photo.curves, pixels.dtype.kind == "f"
        assert curves is not None
        for top in range(0, len(pixels), BAND):
            band, light = pixels[top : top + BAND], self._light(self._scene[top : top + BAND], floating)
            for plane, curve in enumerate(curves[: band.shape[2]]):
                values = np.interp(light[..., plane], curve, colour.LEVELS)
                if floating:
                    band[..., plane] = values + (light[..., plane] - light[..., plane].clip(curve[0], curve[-1]))
                else:
                    band[..., plane] = (values * np.iinfo(pixels.dtype).max).round()

    def _light(self, scene: Array, floating: bool) -> Array:
        """(height, width, 3) in the file's primaries. A file that can hold light beyond white keeps it."""
        development, photo = self._development, self._development.photo
        to_own = np.linalg.inv(photo.to_srgb)
        if floating or photo.clip > 1:
            light = np.broadcast_to(development.linear(scene), (*scene.shape[:2], 3))
        else:
            space = colour.space_that_holds(photo.to_srgb)
            light = space.decode(development.display(scene, np.uint16, space) / np.float32(65535))
            to_own = to_own @ space.to_srgb
        return np.asarray(light @ to_own.T) if photo.colours == 3 else light
