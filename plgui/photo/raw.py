"""RAW files, as linear sensor samples that are not clipped at black."""

import os
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import rawpy

from plgui.photo.censoring import black_floor
from plgui.photo.distortion import warp_of
from plgui.photo.jpeg_xl import uncompressed
from plgui.photo.levels import clip_level, darkest, subtract_black
from plgui.photo.model import MIN_SIDE, Photo, check_size, fingerprint_of
from plgui.photo.noise import measure_noise
from plgui.photo.opcodes import map_polynomials
from plgui.photo.orientation import Box, Orientation
from plgui.photo.raw_colour import LINEAR, with_colour
from plgui.photo.raw_metadata import raw_metadata
from plgui.photo.raw_preview import preview_of
from plgui.photo.raw_tags import RawTags, raw_tags
from plgui.photo.repairs import repair
from plgui.photo.shading import shading_of
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

UNDECODABLE = "the RAW data is cut off, damaged or in an unsupported format"
LIBRAW_MIN_SIDE = 22
PEDESTAL = 0.007
"""If nothing is darker than this share of white, an unknown camera may have added to every sample."""


def read_raw(file: BinaryIO, named_raw: bool) -> Photo | None:
    """The photo, or None if the file is of another kind."""
    tags = raw_tags(file)
    if tags.dng_size:
        check_size(*tags.dng_size, LIBRAW_MIN_SIDE)
    # Most RAW formats are TIFF files too, whose first picture is only a preview and must not be taken instead.
    surely_raw = named_raw and (tags.names_a_maker or not tags.bitmap)
    undecodable = PlguiError(UNDECODABLE + "; if it opens elsewhere, convert it to DNG" * (not tags.dng_size))
    with rawpy.RawPy() as raw:
        try:
            if tags.jpeg_xl and not tags.cut_off:
                raw.open_buffer(uncompressed(file))
            else:
                open_with(raw, file)
        except rawpy.LibRawError as error:
            if surely_raw:
                raise undecodable from error
            return None
        if not surely_raw and tags.bitmap == (raw.sizes.raw_width, raw.sizes.raw_height):
            return None
        check_size(raw.sizes.width, raw.sizes.height)
        if tags.cut_off:
            raise PlguiError("it is cut off")
        try:
            raw.unpack()
            visible, crop = Box(0, 0, raw.sizes.width, raw.sizes.height), _crop(raw, tags)
            photo = replace(_photo(raw, tags, crop), fingerprint=fingerprint_of(raw.raw_image), dng=bool(tags.dng_size))
        except rawpy.LibRawError as error:
            raise undecodable from error
        if raw.num_colors > 3:  # Their gain maps are for colours that LibRaw has mixed by now.
            tags.opcode_lists = [b"", b""]
        photo = replace(photo, metadata=raw_metadata(raw, file), preview=preview_of(raw))
        return _as_tagged(photo, tags, visible, crop)


def open_with(raw: Any, file: BinaryIO) -> None:
    file.seek(0)
    # Given bytes, rawpy would read all of them before it looked at the header. It takes only UTF-8 names.
    raw.open_file(f"/dev/fd/{file.fileno()}" if os.name == "posix" else str(file.name))


def mosaic_of(raw: Any) -> tuple[Array, Array] | tuple[None, None]:
    """From the visible corner: LibRaw's tile, with 3 for Bayer's second green, and the tile of colours."""
    if raw.raw_type == rawpy.RawType.Stack or raw.num_colors != 3:
        return None, None
    # `raw_pattern` is wrong for wide margins.
    top, left, side = raw.sizes.top_margin, raw.sizes.left_margin, 6 if len(raw.raw_pattern) == 6 else 2
    indices = np.array([[raw.raw_color(top + row, left + column) for column in range(side)] for row in range(side)])
    return indices, np.where(indices == 3, 1, indices)


def is_modelled(raw: Any) -> bool:
    """Whether the solver can take the sensor's own samples. It cannot for four colours or oblong pixels."""
    sizes = raw.sizes
    # A SuperCCD's picture lies diagonally, on a canvas that is larger than its data.
    upright_grid = sizes.pixel_aspect == 1 and sizes.height <= sizes.raw_height and sizes.width <= sizes.raw_width
    return bool(upright_grid and raw.num_colors in {1, 3})


def _crop(raw: Any, tags: RawTags) -> Box:
    """The file's own, within the visible area."""
    sizes = raw.sizes
    visible, crop = Box(0, 0, sizes.width, sizes.height), tags.crop
    if not tags.dng_size and is_modelled(raw):
        corner = sizes.crop_left_margin - sizes.left_margin, sizes.crop_top_margin - sizes.top_margin
        crop = Box(*corner, sizes.crop_width, sizes.crop_height)
    return crop.overlap(visible) if crop and min(crop.overlap(visible)[2:]) >= MIN_SIDE else visible


def _as_tagged(photo: Photo, tags: RawTags, visible: Box, crop: Box) -> Photo:
    """With its lens corrections, baseline exposure and crop. Where LibRaw has stretched the pixels, so is the crop."""
    photo = replace(photo, baseline_exposure=tags.baseline_exposure)
    if photo.frame == visible:
        shading = shading_of(tags.opcode_lists, photo.frame, photo.tile, photo.colours)
        photo = replace(photo, shading=shading, warp=warp_of(tags.opcode_lists[1], photo.frame))
    stretch = np.tile(np.divide(photo.frame[2:], visible[2:]), 2)
    crop = Box(*(stretch * crop).round().astype(int).tolist()).overlap(photo.frame)
    return photo if crop == photo.frame or min(crop[2:]) < MIN_SIDE else photo.cropped(crop)


def _photo(raw: Any, tags: RawTags, crop: Box) -> Photo:
    orientation, (indices, tile) = Orientation.from_libraw(raw.sizes.flip), mosaic_of(raw)
    if tile is not None and len(np.unique(tile)) != 3:
        raise PlguiError("LibRaw misreads its colour filter pattern; convert it to a linear DNG")
    if not is_modelled(raw):
        samples = raw.postprocess(**LINEAR).astype(np.float32) / 65535
        return Photo(samples, measure_noise(samples, None, 1.0, compressed=True), orientation=orientation)

    samples = np.atleast_3d(raw.raw_image_visible)[..., : raw.num_colors].astype(np.float32)
    black = subtract_black(samples, raw, indices, tags, crop)
    span = (tags.white or raw.white_level) - black
    if span <= 0:
        raise PlguiError("the file's white level is not above its black level")
    samples /= span
    if not tags.lossy_jpeg:  # LibRaw does it for those alone.
        map_polynomials(samples, tags.opcode_lists[0])

    # Bars of padding would pass for noise that was cut off at black.
    picture, picture_tile = (
        samples[crop.rows, crop.columns],
        None if tile is None else np.roll(tile, (-crop.top, -crop.left), (0, 1)),
    )
    linear_up_to = min(raw.camera_white_level_per_channel or [0]) - black
    stated, floor = linear_up_to / span if span / 2 < linear_up_to < span else 1.0, black_floor(picture)
    noise = measure_noise(picture, picture_tile, stated, floor=floor, profile=tags.noise_profile)
    if (clip := min(stated, clip_level(picture, picture_tile, noise))) < stated:
        noise = measure_noise(picture, picture_tile, clip, floor=floor, profile=tags.noise_profile)
    repair(picture, 1 if tile is None else len(tile), noise, floor)
    photo = Photo(samples, noise, tile, clip, orientation)
    if raw.num_colors == 1:
        return photo
    photo = with_colour(photo, raw, tags)
    unknown = not (black or tags.dng_size or tile is None) and np.allclose(photo.to_srgb, np.eye(3), atol=0.01)
    if unknown and darkest(picture) > PEDESTAL:
        raise PlguiError("LibRaw does not know its camera, and its black level cannot be told; convert it to DNG")
    return photo
