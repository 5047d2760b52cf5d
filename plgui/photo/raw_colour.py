"""A RAW file's white balance and colour matrix, as LibRaw would use them."""

from dataclasses import replace
from typing import Any

import numpy as np
import rawpy

from plgui.photo.model import Photo
from plgui.photo.raw_tags import RawTags
from plgui.photo.srgb import XYZ_FROM_SRGB
from plgui.runtime.arrays import Array

LINEAR: dict[str, Any] = {
    "gamma": (1, 1),
    "no_auto_bright": True,
    "adjust_maximum_thr": 0,
    "use_camera_wb": True,
    "output_bps": 16,
    "user_flip": 0,
}
"""For LibRaw's own development, with nothing but white balance and colour."""


def with_colour(photo: Photo, raw: Any, tags: RawTags) -> Photo:
    stated = _balance(raw.camera_whitebalance if tags.neutral is None else 1 / tags.neutral)
    daylight, used = _balance(raw.daylight_whitebalance), stated
    if stated is None or not tags.dng_size:
        # Only by developing does LibRaw tell whether the camera has balanced the samples, or measure the picture.
        raw.dcraw_process(**LINEAR, half_size=True, output_color=rawpy.ColorSpace.raw)
        used = _balance(raw.auto_whitebalance)
    daylight = np.ones(3, np.float32) if daylight is None else daylight
    if used is not None and stated is not None and np.allclose(used, 1):
        daylight = daylight / stated
    balance = daylight if used is None else used
    return replace(photo, white_balance=balance, daylight_balance=daylight, to_srgb=_to_srgb(raw))


def _balance(multipliers: Any) -> Array | None:
    """None unless the file fills them in."""
    colours = np.array(multipliers[:3], np.float32)
    return colours / colours.min() if np.isfinite(colours).all() and colours.min() > 0 else None


def _to_srgb(raw: Any) -> Array:
    """The file's own matrix, else LibRaw's for this camera."""
    if raw.color_matrix[0, 0] > 0.125:
        return np.array(raw.color_matrix[:, :3], np.float32)
    camera_from_srgb = raw.rgb_xyz_matrix[:3] @ XYZ_FROM_SRGB
    if not camera_from_srgb.any():
        return _fitted_matrix(raw)
    return np.asarray(np.linalg.inv(camera_from_srgb / camera_from_srgb.sum(1, keepdims=True)), np.float32)


def _fitted_matrix(raw: Any) -> Array:
    """For a few old cameras LibRaw has a matrix that rawpy does not show, but for what it does to the picture."""
    before, after = (
        raw.postprocess(**LINEAR, half_size=True, output_color=space)[::4, ::4].reshape(-1, 3) / 65535
        for space in (rawpy.ColorSpace.raw, rawpy.ColorSpace.sRGB)
    )
    unclipped = ((after > 0) & (after < 1)).all(1)
    change = np.linalg.lstsq(before[unclipped], (after - before)[unclipped], rcond=1e-3)[0]
    return np.asarray(np.eye(3) + change.T, np.float32)
