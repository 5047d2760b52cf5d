"""The Photo: what every kind of file becomes, so that nothing downstream asks where it came from."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import cv2
import numpy as np

from plgui.photo.distortion import Warp
from plgui.photo.metadata import Metadata
from plgui.photo.mosaic import INTERPOLATION_TAPS, repeated, seen_map
from plgui.photo.noise import Noise
from plgui.photo.orientation import Box, Orientation
from plgui.photo.shading import Shading
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.interruption import check_in

MAX_PIXELS = 250_000_000
MIN_SIDE = 16
LARGEST_VALUE = 1e12
"""Sums of larger ones' squares would overflow."""
NEAR_CLIP = 0.985
"""Samples above this share of the clip level count as clipped: sensors bend a little before they saturate."""
SHOULDER = 0.6, 0.95
"""Between these shares of white, a camera's tone curve holds back more and more of the light."""


@dataclass(frozen=True, eq=False)
class Photo:
    samples: Array
    """(height, width, 1 or 3) float32 in linear light, with black at 0 and white at 1. Noise may go below 0."""
    noise: Noise
    tile: Array | None = None
    """For a mosaic, the colour that each pixel sees (see `mosaic`)."""
    clip: float = 1.0
    """The value at which samples saturate."""
    orientation: Orientation = field(default_factory=Orientation)
    white_balance: Array = field(default_factory=lambda: np.ones(3, np.float32))
    """The as-shot multiplier of each colour. The smallest is 1."""
    to_srgb: Array = field(default_factory=lambda: np.eye(3, dtype=np.float32))
    """From white-balanced camera colours to linear sRGB."""
    rendered: bool = False
    """Whether the brightness has been chosen already, as in a JPEG file."""
    curves: Array | None = None
    """For a bitmap whose stored values can be made again from its light: each plane's light at `colour.LEVELS`."""
    alpha: Array | None = None
    """(height, width) opacity from 0 to 1, passed through to the export."""
    fingerprint: str | None = None
    """Of a RAW file's stored numbers."""
    daylight_balance: Array = field(default_factory=lambda: np.ones(3, np.float32))
    """The multipliers for daylight, to which `to_srgb` is scaled."""
    baseline_exposure: float = 0.0
    """The stops by which the camera meant the picture to be brightened."""
    shading: Shading | None = None
    warp: Warp | None = None
    preview: Array | None = None
    """(height, width, 3): a small copy, in linear sRGB, of the picture that the camera made of a RAW file."""
    dng: bool = False
    uncropped: Box | None = None
    """Where the whole sensor lies, if the file's own crop has been applied."""
    metadata: Metadata = field(default_factory=Metadata)
    whole_mean: float | None = None
    """For a part of a photo, the mean of all of it, so that all parts are filtered alike."""

    @property
    def frame(self) -> Box:
        return Box(0, 0, self.samples.shape[1], self.samples.shape[0])

    @property
    def upright_frame(self) -> Box:
        return self.orientation.box(self.frame, self.frame)

    @property
    def colours(self) -> int:
        return 3 if self.tile is not None else int(self.samples.shape[2])

    @property
    def cell(self) -> int:
        """Side of the smallest square in which every colour is seen, in the same shares everywhere."""
        return 1 if self.tile is None else 2 if len(self.tile) == 2 else 3

    @property
    def grey_binning(self) -> int:
        """The least scale at which `grey_sums` works."""
        return min(self.cell, 2)

    @cached_property
    def mean(self) -> float:
        return self.whole_mean or max(float(self.samples.mean(dtype=np.float64)), 0.0)

    @cached_property
    def contrast(self) -> float:
        """The variance of the light over its squared mean: under 1 for most scenes, and far more for lamps at night."""
        counts = self.samples[::5, ::5].astype(np.float64) * self.noise.photons  # That step meets all of a mosaic.
        noise = self.noise.shot * counts.mean() + self.noise.read
        return max(float(counts.var() - noise), 0) / max(float(counts.mean()), 0.05) ** 2

    @cached_property
    def white(self) -> float:
        """The clip level, or for a picture that never clipped, a value that holds all of it."""
        return self.clip if self.clip < math.inf else max(float(self.samples.max()), 1.0)

    @property
    def mean_count(self) -> float:
        """The photons that an average sample caught."""
        return self.mean * self.noise.photons

    def tile_at(self, box: Box) -> Array | None:
        """The mosaic's tile as it starts at the box's corner."""
        return None if self.tile is None else np.roll(self.tile, (-box.top, -box.left), (0, 1))

    def reduced(self, factor: int, box: Box | None = None) -> Array:
        """(height // factor, width // factor, colours): each colour's mean over blocks, best of whole cells."""
        box = box or self.frame
        samples, tile = self.samples[box.rows, box.columns], self.tile_at(box)
        if tile is None:
            return block_means(samples, factor)
        if factor % self.cell:
            return block_means(self.interpolated(box), factor)
        # Each place in the tile is a picture of one colour, so cells can be summed without a map of the whole frame.
        side, cell = len(tile), self.cell
        height, width = box.height // cell, box.width // cell
        sums, counts = np.zeros((3, height, width), np.float32), np.zeros((3, side // cell, side // cell), np.float32)
        for (row, column), colour in np.ndenumerate(tile):
            check_in()
            place = samples[row : height * cell : side, column : width * cell : side, 0]
            sums[colour, row // cell :: side // cell, column // cell :: side // cell] += place
            counts[colour, row // cell, column // cell] += 1
        return block_means(
            cv2.merge(list(np.divide(sums, repeated(counts, (height, width)), out=sums))), factor // cell
        )

    def grey_sums(self, box: Box, scale: int) -> tuple[Array, float]:
        """(height // scale, width // scale) sums over blocks, with no trace of a mosaic; and the samples in each.

        Of an X-Trans sensor only the greens count, since a small block holds its colours in uneven shares.
        """
        samples, tile = self.samples[box.rows, box.columns], self.tile_at(box)
        if tile is None or len(tile) == 2:
            return block_means(samples, scale).sum(2) * np.float32(scale**2), scale**2 * samples.shape[2]
        greens = repeated((tile == 1).astype(np.float32), samples.shape[:2])[..., None]
        shares = block_means(greens, scale)[..., 0].clip(0.1)
        count = scale**2 / float((1 / shares).mean())
        return block_means(samples * greens, scale)[..., 0] / shares * np.float32(count), count

    def in_grey(self, box: Box) -> Photo:
        """Part of a mosaic as a grey photo at full size. Each sample is scaled by the colour around it."""
        samples = self.samples[box.rows, box.columns, 0]
        seen, blurred = (
            seen_map(self.tile_at(box), (3, *samples.shape)),
            partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=3),
        )
        light = np.array([blurred(samples * each) / blurred(each) for each in seen]).clip(0) + 3 / self.noise.photons
        gains = light.mean(0) / (light * seen).sum(0)
        grey = np.where(samples < NEAR_CLIP * self.clip, samples * gains, samples).astype(np.float32)
        return Photo(
            grey[..., None], replace(self.noise, photons=self.noise.photons / float(gains.mean())), clip=self.clip
        )

    def clipped_blocks(self, box: Box, factor: int) -> Array:
        """(height // factor, width // factor): whether any sample of each block is clipped."""
        clipped = self.samples[box.rows, box.columns] >= self.clip * (
            SHOULDER[1] if self.noise.processed else NEAR_CLIP
        )
        return np.asarray(block_means(clipped.view(np.uint8) * np.uint8(255), factor).any(axis=2))

    def miniature(self, box: Box, factor: int) -> Photo:
        """Part of the photo at a smaller scale, in full colour, with the lower noise of averaged samples."""
        averaged = factor**2 * self.samples.shape[2] / self.colours
        noise = replace(self.noise, photons=self.noise.photons * averaged, read=self.noise.read * averaged)
        samples, shading = self.reduced(factor, box), self.shading and self.shading.within(box, factor)
        return replace(self, samples=samples, noise=noise, tile=None, alpha=None, shading=shading, whole_mean=self.mean)

    def cropped(self, box: Box) -> Photo:
        samples, shading = self.samples[box.rows, box.columns].copy(), self.shading and self.shading.within(box)
        return replace(
            self,
            samples=samples,
            tile=self.tile_at(box),
            shading=shading,
            warp=self.warp and self.warp.within(box),
            uncropped=self.frame.within(box),
        )

    def unshaded(self, values: Array, box: Box) -> Array:
        """Values that cover a box, at any resolution, with the lens's shading undone. The last step before colour."""
        return self.shading.applied(values, box) if self.shading else values

    def sensor_places(self, points: Array) -> Array:
        """Where on the sensor the (x, y) pixels of the finished picture were recorded."""
        return _warped(
            self.orientation.inverse.places(points, self.upright_frame), self.warp.sources if self.warp else None
        )

    def sensor_pixel(self, x: float, y: float) -> tuple[int, int]:
        """The nearest, for one."""
        left, top = self.sensor_places(np.array([x, y])).round().clip(0, np.subtract(self.frame[2:], 1))
        return int(left), int(top)

    def finished_places(self, points: Array) -> Array:
        """The reverse."""
        return self.orientation.places(_warped(points, self.warp.corrected if self.warp else None), self.frame)

    def sensor_box(self, box: Box) -> Box:
        """The part of the sensor that a box of the finished picture is made from."""
        box = self.orientation.inverse.box(box, self.upright_frame)
        return self.warp.source_of(box, self.frame) if self.warp else box

    def interpolated(self, box: Box) -> Array:
        """(height, width, colours): the box as it was shot, with a mosaic's missing colours plainly filled in."""
        if self.tile is None:
            return self.samples[box.rows, box.columns]
        window = box.grown(2).overlap(self.frame)
        samples, inner = self.samples[window.rows, window.columns, 0], box.within(window)
        planes, taps = [], np.array(INTERPOLATION_TAPS)
        for seen in seen_map(self.tile_at(window), (3, window.height, window.width)):
            light, weight = (cv2.sepFilter2D(image, -1, taps, taps) for image in (samples * seen, seen))
            planes.append(np.where(seen, samples, light / weight)[inner.rows, inner.columns])
        return cv2.merge(planes)


def _warped(points: Array, warp: Callable[[Array], Array] | None) -> Array:
    if warp is None:
        return points
    places = warp((points + 0.5) @ (1, 1j))
    return np.stack([places.real, places.imag], -1) - 0.5


def block_means(image: Array, factor: int) -> Array:
    """The mean of each whole factor by factor block of a (height, width, planes) picture."""
    height, width = image.shape[0] // factor, image.shape[1] // factor
    whole = image[: height * factor, : width * factor]
    return np.atleast_3d(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))


def fingerprint_of(samples: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(samples[::7]).data).hexdigest()


def clipping(samples: Array, clip: float, processed: bool) -> Array:
    """From 0 to 1: how likely it is that the light was brighter than each sample says."""
    if not processed or clip == math.inf:
        return np.asarray(samples >= NEAR_CLIP * clip, np.float32)
    return np.asarray(((samples / clip - SHOULDER[0]) / (SHOULDER[1] - SHOULDER[0])).clip(0, 1) ** 2, np.float32)


def check_values(values: Array) -> None:
    largest = max(float(values.max()), -float(values.min()))
    if not math.isfinite(largest):
        raise PlguiError("it holds NaN or infinite values")
    if largest > LARGEST_VALUE:
        raise PlguiError(f"it holds values beyond {LARGEST_VALUE:g}; scale it down")


def check_size(width: int, height: int, least: int = MIN_SIDE) -> None:
    if width * height > MAX_PIXELS:
        raise PlguiError(f"the picture is {width} by {height} pixels, over the limit of {MAX_PIXELS // 10**6} million")
    if min(width, height) < least:
        raise PlguiError(f"the picture is {width} by {height} pixels, and each side must be at least {least}")
