"""`plgui.deblur`, for programs."""

import os
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from plgui import pipeline
from plgui.develop.development import Development
from plgui.estimate.progress import Verdict
from plgui.photo.png import check_target
from plgui.photo.reading import photo_of_array, read_photo, with_photons
from plgui.runtime.arrays import Array
from plgui.runtime.device import choose_device


@dataclass(frozen=True, eq=False)
class Result:
    """Everything is in the upright picture's orientation."""

    image: Array
    """float32 in linear light. For an array, the same shape and scale. For a file, sRGB primaries with white at 1."""
    kernel: Array
    """What the picture was deconvolved by. It is [[1]] if the picture was only denoised."""
    key_points: Array | None
    """(count, 2): the trajectory's (x, y) in pixels from the kernel's middle, or None if there is no trajectory."""
    verdict: Verdict | None
    """What the search concluded, or None if there was no search."""


def deblur(
    image: str | os.PathLike[str] | Array,
    photons: float | None = None,
    kernel: ArrayLike | None = None,
    *,
    key_points: ArrayLike | None = None,
    denoise_only: bool = False,
    exposure: float | None = None,
    decoder: str = "auto",
    device: str = "auto",
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Result:
    """Find the camera's shake in a photo, and remove it along with the noise.

    Args:
        image: A RAW, PNG, JPEG, WebP or TIFF file, or a linear float array, H x W or H x W x 3.
        photons: The count at value 1. By default the noise is measured from the picture.
        kernel: A known blur, applied by convolution, to use in place of a search. [[1]] only denoises.
        key_points: A rough path, as (x, y) pairs in pixels, for the search to start from.
        denoise_only: Remove the noise and leave any blur.
        exposure: In stops. By default a RAW file is brightened automatically, and anything else is left as it is.
        decoder: How the search turns key points into a kernel: "auto", "ktn" or "exact".
        device: "auto", "cpu" or "cuda".
        output: Also write a 16-bit sRGB PNG file here.
        overwrite: Let `output` replace an existing file. The source is never replaced.

    Raises:
        PlguiError: The input or a setting cannot be used. The message names the cause.
    """
    settings = pipeline.Settings(photons, kernel, key_points, denoise_only, exposure, decoder)
    source = Path(image) if isinstance(image, str | os.PathLike) else None
    if output is not None:
        check_target(Path(output), source, overwrite)
    processor = choose_device(device)
    photo = read_photo(source) if source else photo_of_array(np.asarray(image), photons)
    if photons is not None:
        photo = with_photons(photo, photons)
    *_, last = pipeline.find_shake(photo, settings, processor)
    assert last.shake is not None

    development, turn, finished = Development.of(photo, exposure), photo.orientation, {}
    upright = np.empty((photo.upright_frame.height, photo.upright_frame.width, photo.colours), np.float32)
    for box, scene in pipeline.restored_tiles(photo, last.shake, processor):
        turn.inverse.image(upright)[box.rows, box.columns] = development.linear(scene)
        if output is not None:
            finished[box] = development.display(scene, np.uint16)
    if output is not None:
        deque(pipeline.export(development, last.shake, Path(output), processor, finished), maxlen=0)
    path = None if last.shake.key_points is None else turn.offsets(last.shake.key_points)
    picture = upright[..., 0] if photo.colours == 1 else upright
    return Result(picture, turn.image(last.shake.kernel).copy(), path, last.verdict)
