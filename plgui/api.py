"""`plgui.deblur` and `plgui.rate`, for programs."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from plgui.estimate.progress import Verdict
from plgui.export.options import SUFFIXES, Options, Target
from plgui.job import Job
from plgui.photo.adjustments import SLIDERS
from plgui.photo.orientation import Box
from plgui.preparation import on_sensor
from plgui.runtime.arrays import Array
from plgui.runtime.device import choose_device
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import check_target
from plgui.runtime.guest import as_a_guest
from plgui.runtime.weight_files import using_weights
from plgui.settings import Settings, given
from plgui.shake.kernel_files import read_kernel
from plgui.shake.model import Shake, checked_kernel
from plgui.shake.renderer import THICKNESS
from plgui.shake.trajectory import centred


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
    angles: Array | None = None
    """(count,): each key point's clockwise angle in degrees, or None for one kernel. `kernel` is the middle's."""
    thickness: float = THICKNESS
    """Of the path, in pixels."""
    gain: float = 0.0
    """The dB by which the kernel is expected to beat denoising alone: see `rate`."""
    focal_length: float | None = None
    """In millimetres, as for 35 mm film, if the path grows towards the frame's edges as that lens would make it."""


def deblur(
    image: str | os.PathLike[str] | Array,
    photons: float | None = None,
    kernel: ArrayLike | os.PathLike[str] | None = None,
    *,
    key_points: int | ArrayLike | None = None,
    denoise_only: bool = False,
    edits: str | os.PathLike[str] | None = None,
    look: str | None = None,
    exposure: float | None = None,
    contrast: float | None = None,
    highlights: float | None = None,
    shadows: float | None = None,
    warmth: float | None = None,
    tint: float | None = None,
    saturation: float | None = None,
    strength: float | None = None,
    noise_reduction: float | None = None,
    grain: float | None = None,
    method: str | None = None,
    solver: str | None = None,
    decoder: str | None = None,
    weights: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = (),
    device: str = "auto",
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    bits: int = 16,
    quality: int = 95,
    colour_space: str = "auto",
    location: bool = False,
    long_edge: int | None = None,
) -> Result:
    """Find the camera's shake in a photo, and remove it along with the noise.

    Args:
        image: A RAW, PNG, JPEG, WebP, HEIC or TIFF file, or an array of linear light, H x W or H x W x 3. uint8 and
            uint16 are scaled so that their largest number is 1, and other types are taken as they are.
        photons: The count at value 1. By default the noise is measured from the picture.
        kernel: A known blur, or its .npy or PNG file, to use in place of a search. [[1]] only denoises.
        key_points: A rough path, as (x, y) pairs in pixels, for the search to start from. Or, for the published
            method, how many to use: 0, 4, 6 or 8.
        denoise_only: Remove the noise and leave any blur.
        edits: An edit file that the window saved for this photo. The other arguments override it.
        look: Of `output`: "camera" or "plain". By default the first, unless an exposure is given.
        exposure: In stops. By default a RAW file is brightened automatically, and anything else is left as it is.
        contrast: From -1 to 1, around middle grey.
        highlights: From -1 to 1: darker or lighter bright tones.
        shadows: Likewise for dark tones.
        warmth: Stops of red against blue, from the white balance as shot.
        tint: Stops of magenta against green, likewise.
        saturation: From -1, which is grey, to 1.
        strength: From 0, which leaves the blur, through the default 1, to 2, which is crisper and may show ripples.
        noise_reduction: From 0.5 to 2: the noise to remove, as a multiple of what was measured.
        grain: From the default 0 to 1: the share of the photo's own noise to put back, without its colour.
        method: How to find the shake: "default", or "published" for the scheme of Sanghvi et al.
        solver: What restores the picture: "default", "phdnet" or "fionet". Unless given, the method's own.
        decoder: How the search turns key points into a kernel: "auto", "ktn" or "exact".
        weights: Files that `plgui train` made, to use in place of the shipped ones.
        device: "auto", "cpu" or "cuda".
        output: Also write a file here, of the kind that its name says: .png, .tif, .jpg or .dng.
        overwrite: Let `output` replace an existing file. The source is never replaced.
        bits: 8 or 16, for a PNG or TIFF file.
        quality: From 1 to 100, for a JPEG file.
        colour_space: Of the file: "auto", "srgb", "display-p3", "adobe-rgb", "rec2020" or "prophoto".
        location: Let the file say where the photo was taken.
        long_edge: Reduce a larger picture to so many pixels, in the file.

    Raises:
        PlguiError: The input or a setting cannot be used. The message names the cause.
    """
    count, path = (int(key_points), None) if isinstance(key_points, int | np.integer) else (None, key_points)
    values = exposure, contrast, highlights, shadows, warmth, tint, saturation, strength, noise_reduction, grain
    settings = Settings(
        photons,
        None if kernel is None else _known(kernel),
        path,
        denoise_only,
        given(name=method, decoder=decoder, key_points=count),
        None if edits is None else Path(edits),
        given(solver=solver, look=look, **dict(zip(SLIDERS, values, strict=True))),
    )
    source = Path(image) if isinstance(image, str | os.PathLike) else None
    options = Options(bits, quality, colour_space, location, long_edge)
    target = None if output is None else Target(Path(output), source, overwrite, options)
    if target:
        check_target(target.path, source, overwrite, SUFFIXES)
    with as_a_guest(), using_weights(_paths(weights)):
        choose_device(device)
        return _result_of(Job.open(source or np.asarray(image), settings, device), target)


def rate(
    image: str | os.PathLike[str] | Array,
    kernels: Iterable[ArrayLike | os.PathLike[str]],
    photons: float | None = None,
    *,
    weights: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = (),
    device: str = "auto",
) -> list[float]:
    """The dB by which deblurring with each kernel is expected to beat denoising alone. [[1]] gets 0.

    The arguments are those of `deblur`, with a list of kernels in place of one.

    Raises:
        PlguiError: The input or a setting cannot be used. The message names the cause.
    """
    if isinstance(kernels, str | os.PathLike) or not isinstance(kernels, Iterable):
        raise PlguiError("The kernels must be a list, even of one.")
    known, settings = [_known(kernel) for kernel in kernels], Settings(photons)
    source = Path(image) if isinstance(image, str | os.PathLike) else np.asarray(image)
    with as_a_guest(), using_weights(_paths(weights)):
        choose_device(device)
        job = Job.open(source, settings, device)
        return [each.gain for each in job.rate([on_sensor(job.photo, shake) for shake in known]) if each]


def _result_of(job: Job, target: Target | None) -> Result:
    photo, turn, writer = job.photo, job.photo.orientation, target and job.writer(target)
    upright = np.empty((photo.upright_frame.height, photo.upright_frame.width, photo.colours), np.float32)

    def keep(box: Box, scene: Array) -> None:
        turn.inverse.image(upright)[box.rows, box.columns] = job.development.linear(scene)

    deque(job.find_shake(), maxlen=0)
    deque(job.export(writer, also=keep) if writer else starmap(keep, job.restore()), maxlen=0)
    shake = job.shake
    return Result(
        upright[..., 0] if photo.colours == 1 else upright,
        turn.image(shake.kernel).copy(),
        None if shake.key_points is None else turn.offsets(centred(shake.key_points)),
        job.edits.verdict,
        None if shake.angles is None else turn.angles(shake.angles),
        shake.thickness,
        job.expected_gain(),
        round(shake.lens.millimetres(photo.frame[2:]), 1) if shake.lens else None,
    )


def _paths(given: Iterable[str | os.PathLike[str]] | str | os.PathLike[str]) -> Iterable[Path]:
    return map(Path, [given] if isinstance(given, str | os.PathLike) else given)


def _known(kernel: ArrayLike | os.PathLike[str]) -> Shake:
    if isinstance(kernel, str | os.PathLike):
        return read_kernel(Path(kernel))
    return Shake(checked_kernel(kernel))
