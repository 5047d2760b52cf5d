"""From a file or an array to a Photo."""

import math
import stat
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from plgui.photo.folders import RAW_SUFFIXES
from plgui.photo.metadata import of_sidecar
from plgui.photo.model import LARGEST_VALUE, Photo, check_size, check_values
from plgui.photo.noise import Noise, measure_noise
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError, is_out_of_memory

# Arrays, training and the engine's tests need neither rawpy nor the codecs.
lazy from plgui.photo.bitmap import read_bitmap
lazy from plgui.photo.heif import read_heif
lazy from plgui.photo.raw import read_raw
lazy from plgui.photo.tiff import read_tiff


def read_photo(path: Path) -> Photo:
    """Read a file by its content, whatever its name. Any failure is a PlguiError that names the file."""
    named_raw = path.suffix.lower()[1:] in RAW_SUFFIXES
    readers = read_bitmap, read_heif, partial(read_raw, named_raw=named_raw), read_tiff
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise PlguiError("it is a folder" if path.is_dir() else "it is not an ordinary file")
        with path.open("rb", buffering=0) as file:  # LibRaw may move the same position.
            if not file.read(1):
                raise PlguiError("the file is empty")
            for reader in readers:
                file.seek(0)
                if photo := reader(file):
                    return replace(photo, metadata=of_sidecar(path).over(photo.metadata))
        raise PlguiError("it is damaged, or not a RAW, PNG, JPEG, WebP, HEIC or TIFF picture")
    except Exception as error:  # Each codec has its own errors for damaged data.
        cause = getattr(error, "strerror", None) or f"it is cut off or damaged ({error})"
        if is_out_of_memory(error.__cause__ or error):
            cause = "there is not enough memory"
        elif isinstance(error, PlguiError):
            cause = str(error)
        raise PlguiError(f"Cannot read {path}: {cause}.") from error


def photo_of_array(image: Array, photons: float | None) -> Photo:
    """A linear picture, H x W or H x W x 3. Without `photons`, its noise is measured.

    In uint8 and uint16 the largest number is white, and clipped. Any other type is taken as it is, and never clipped.
    """
    if image.dtype.kind not in "fiu" or image.ndim < 2 or image.shape[2:] not in {(), (3,)}:
        raise PlguiError(f"The image must be an array of numbers, H x W or H x W x 3, not {image.dtype} {image.shape}.")
    try:
        check_size(image.shape[1], image.shape[0])
        check_values(image)
    except PlguiError as error:
        raise PlguiError(f"Cannot use the image: {error}.") from error
    samples = np.ascontiguousarray(np.atleast_3d(image), np.float32)
    clip = 1.0 if image.dtype.kind == "u" and image.itemsize <= 2 else math.inf
    if clip == 1:
        samples /= np.iinfo(image.dtype).max
    if samples.mean() < -0.5 * samples.std():
        raise PlguiError("The image is mostly negative, but it must hold light, with black at 0.")
    noise = measure_noise(samples, None, clip) if photons is None else Noise(photons, given=True)
    return _countable(Photo(samples, noise, clip=clip, rendered=True))


def with_photons(photo: Photo, photons: float) -> Photo:
    """The photo with its count at value 1 set by the user, and the measured noise in the dark unchanged."""
    scale = photons / photo.noise.photons
    noise = Noise(photons, photo.noise.read * scale**2, photo.noise.processed, given=True)
    return _countable(replace(photo, noise=noise))


def _countable(photo: Photo) -> Photo:
    if photo.noise.photons * photo.white > LARGEST_VALUE and photo.noise.given:
        raise PlguiError(f"With so many photons, the brightest pixel would count over {LARGEST_VALUE:g}.")
    return photo
