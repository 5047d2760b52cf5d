"""From a file or an array to a Photo."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from plgui.photo.model import Photo, check_size
from plgui.photo.noise import Noise, measure_noise
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

BITMAP_SUFFIXES = ("jpeg", "jpg", "png", "tif", "tiff", "webp")
RAW_SUFFIXES = (
    *("3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "iiq", "kdc", "mef", "mos", "mrw", "nef"),
    *("nrw", "orf", "pef", "raf", "raw", "rw2", "rwl", "sr2", "srf", "srw", "x3f"),
)


def read_photo(path: Path) -> Photo:
    """Read a file by its content, whatever its name. Any failure is a PlguiError that names the file."""
    # Imported here so that arrays, training and the engine's tests need neither rawpy nor the codecs.
    from plgui.photo.bitmap import read_bitmap, read_tiff
    from plgui.photo.raw import UNDECODABLE, read_raw

    named_raw = path.suffix.lower()[1:] in RAW_SUFFIXES
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise PlguiError("the file is empty")
            # Most RAW formats are TIFF files too, whose first picture is only a preview.
            for reader in (read_bitmap, read_raw) if named_raw else (read_bitmap, read_raw, read_tiff):
                file.seek(0)
                if photo := reader(file):
                    return photo
        raise PlguiError(UNDECODABLE if named_raw else "it is damaged, or not a RAW, PNG, JPEG, WebP or TIFF picture")
    except PlguiError as error:
        raise PlguiError(f"Cannot read {path}: {error}.") from error
    except Exception as error:  # Each codec has its own errors for damaged data.
        cause = getattr(error, "strerror", None) or f"it is cut off or damaged ({error})"
        raise PlguiError(f"Cannot read {path}: {cause}.") from error


def photo_of_array(image: Array, photons: float | None) -> Photo:
    """A linear float picture, H x W or H x W x 3, that never clipped. Without `photons`, its noise is measured."""
    if image.dtype.kind != "f" or image.ndim < 2 or image.shape[2:] not in {(), (3,)}:
        raise PlguiError(f"The image must be a float array, H x W or H x W x 3, not {image.dtype} {image.shape}.")
    try:
        check_size(image.shape[1], image.shape[0])
    except PlguiError as error:
        raise PlguiError(f"Cannot use the image: {error}.") from error
    samples = np.ascontiguousarray(np.atleast_3d(image), np.float32)
    if not np.isfinite(samples).all():
        raise PlguiError("The image holds NaN or infinite values.")
    if samples.mean() < -0.5 * samples.std():
        raise PlguiError("The image is mostly negative, but it must hold light, with black at 0.")
    noise = measure_noise(samples, None, math.inf) if photons is None else Noise(photons, given=True)
    return Photo(samples, noise, clip=math.inf, rendered=True)


def with_photons(photo: Photo, photons: float) -> Photo:
    """The photo with its count at value 1 set by the user, and the measured noise in the dark unchanged."""
    scale = photons / photo.noise.photons
    return replace(photo, noise=replace(photo.noise, photons=photons, read=photo.noise.read * scale**2, given=True))
