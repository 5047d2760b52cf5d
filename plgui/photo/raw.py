"""RAW files, as linear sensor samples that are not clipped at black."""

import os
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import rawpy

from plgui.photo.censoring import black_floor
from plgui.photo.model import MIN_SIDE, Photo, check_size
from plgui.photo.mosaic import repeated
from plgui.photo.noise import measure_noise
from plgui.photo.orientation import Box, Orientation
from plgui.photo.raw_colour import LINEAR, with_colour
from plgui.photo.raw_metadata import raw_metadata
from plgui.photo.raw_tags import RawTags, raw_tags
from plgui.photo.repairs import repair
from plgui.photo.shading import shading_of
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

UNDECODABLE = "the RAW data is cut off, damaged or in an unsupported format; if it opens elsewhere, convert it to DNG"

FEWEST_CLIPPED = 15
"""A pile of this many samples at the very top is saturation, and not just the brightest thing in the scene."""


def read_raw(file: BinaryIO, named_raw: bool) -> Photo | None:
    """The photo, or None if the file is of another kind."""
    tags = raw_tags(file)
    # Most RAW formats are TIFF files too, whose first picture is only a preview and must not be taken instead.
    surely_raw = named_raw and (tags.names_a_maker or not tags.bitmap)
    file.seek(0)
    with rawpy.RawPy() as raw:
        try:
            # Given bytes, rawpy would read all of them before it looked at the header. It takes only UTF-8 names.
            raw.open_file(f"/dev/fd/{file.fileno()}" if os.name == "posix" else str(file.name))
        except rawpy.LibRawError as error:
            if surely_raw:
                raise PlguiError(UNDECODABLE) from error
            return None
        if not surely_raw and tags.bitmap == (raw.sizes.raw_width, raw.sizes.raw_height):
            return None
        check_size(raw.sizes.width, raw.sizes.height)
        if tags.cut_off:
            raise PlguiError("it is cut off")
        try:
            raw.unpack()
            visible = Box(0, 0, raw.sizes.width, raw.sizes.height)
            photo = _photo(raw, tags.noise_profile)
        except rawpy.LibRawError as error:
            raise PlguiError(UNDECODABLE) from error
        if raw.num_colors > 3:  # Their gain maps are for colours that LibRaw has mixed by now.
            tags.opcode_lists = []
        return _as_tagged(replace(photo, metadata=raw_metadata(raw, file)), tags, visible)


def _as_tagged(photo: Photo, tags: RawTags, visible: Box) -> Photo:
    """With a DNG's gain map, baseline exposure and crop. Where LibRaw has stretched the pixels, so is the crop."""
    shading = shading_of(tags.opcode_lists, photo.frame, photo.tile, photo.colours) if photo.frame == visible else None
    photo = replace(photo, shading=shading, baseline_exposure=tags.baseline_exposure)
    stretch = np.tile(np.divide(photo.frame[2:], visible[2:]), 2)
    crop = Box(*(stretch * (tags.crop or visible)).round().astype(int).tolist()).overlap(photo.frame)
    return photo if crop == photo.frame or min(crop[2:]) < MIN_SIDE else photo.cropped(crop)


def _photo(raw: Any, profile: tuple[float, float] | None) -> Photo:
    orientation, sizes = Orientation.from_libraw(raw.sizes.flip), raw.sizes
    stacked = raw.raw_type == rawpy.RawType.Stack
    indices = None if stacked or raw.num_colors != 3 else _colour_indices(raw)
    tile = None if indices is None else np.where(indices == 3, 1, indices)
    # A SuperCCD's picture lies diagonally, on a canvas that is larger than its data.
    upright_grid = sizes.pixel_aspect == 1 and sizes.height <= sizes.raw_height and sizes.width <= sizes.raw_width
    mosaic = tile is not None
    if tile is not None and len(np.unique(tile)) != 3:
        raise PlguiError("LibRaw misreads its colour filter pattern; convert it to a linear DNG")
    if not upright_grid or not (mosaic or raw.num_colors == 1 or (stacked and raw.num_colors == 3)):
        return _developed_by_libraw(raw, orientation)

    samples = np.atleast_3d(raw.raw_image_visible)[..., : raw.num_colors].astype(np.float32)
    blacks = np.array(raw.black_level_per_channel, np.float32)[: 4 if mosaic else raw.num_colors]
    samples -= blacks if indices is None else repeated(blacks[indices], samples.shape[:2])[..., None]
    span = raw.white_level - blacks.max()
    if span <= 0:
        raise PlguiError("the file's white level is not above its black level")
    samples /= span
    linear_up_to = min(raw.camera_white_level_per_channel or [0]) - blacks.max()
    clip = min(_clip_level(samples, tile), float(linear_up_to / span) if linear_up_to > span / 2 else 1.0)
    floor, period = black_floor(samples), 1 if tile is None else len(tile)
    noise = measure_noise(samples, tile, clip, floor=floor, profile=profile)
    fingerprint = repair(samples, period, noise, floor)
    photo = Photo(samples, noise, tile, clip, orientation, fingerprint=fingerprint)
    return photo if raw.num_colors == 1 else with_colour(photo, raw)


def _colour_indices(raw: Any) -> Array:
    """The tile from the visible corner, with 3 for Bayer's second green. `raw_pattern` is wrong for wide margins."""
    top, left, side = raw.sizes.top_margin, raw.sizes.left_margin, 6 if len(raw.raw_pattern) == 6 else 2
    return np.array([[raw.raw_color(top + row, left + column) for column in range(side)] for row in range(side)])


def _clip_level(samples: Array, tile: Array | None) -> float:
    """The lowest value at which a colour piles up: many cameras saturate below the white level that they state."""
    levels, colours = [1.0], [samples[..., plane] for plane in range(samples.shape[2])]
    if tile is not None and len(tile) == 2:
        colours = [samples[row::2, column::2, 0] for row, column in np.ndindex(2, 2)]
    for values in colours:
        if len(bright := values[values > 0.5]) > FEWEST_CLIPPED:
            top = np.partition(bright, -FEWEST_CLIPPED)[-FEWEST_CLIPPED]
            pile = bright[bright > 0.985 * top]
            if len(pile) > 3 * np.count_nonzero(bright > 0.97 * top) - 3 * len(pile) + FEWEST_CLIPPED:
                levels.append(float(np.median(pile)))
    return min(levels)


def _developed_by_libraw(raw: Any, orientation: Orientation) -> Photo:
    """For sensors that the solver does not model: four colours, oblong pixels, a diagonal grid."""
    linear = raw.postprocess(**LINEAR)
    samples = linear.astype(np.float32) / 65535
    return Photo(samples, measure_noise(samples, None, 1.0, compressed=True), orientation=orientation)
