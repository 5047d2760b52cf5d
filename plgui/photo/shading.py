"""A DNG's gain maps and radial gains, which undo the lens's darkening and tinting of the corners.

They are applied after deblurring, since they would make the noise differ from place to place.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from plgui.photo.distortion import warp_of
from plgui.photo.opcodes import (
    AREA,
    FIX_VIGNETTE_RADIAL,
    GAIN_MAP,
    WARP_RECTILINEAR,
    centre_and_radius,
    interpolation,
    opcodes_in,
    refusing_damage,
)
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

GRID = struct.Struct(">2I4dI")
"""The count, spacing and origin of a gain map's points, each down and across; and its planes."""
SPACING, MOST_GAIN = 16, 1000
"""All the gains are merged on one grid, with a point every so many pixels."""


@dataclass(frozen=True, eq=False)
class Shading:
    gains: Array
    """(rows, columns, colours), at evenly spaced points."""
    origin: complex
    """Where the first of them lies, as x + iy. A pixel's middle is at one half."""
    spacing: float

    def applied(self, values: Array, box: Box) -> Array:
        """To values (height, width, colours) that cover a box, at any resolution."""
        down, across = (
            interpolation((start + (np.arange(count) + 0.5) * length / count - first) / self.spacing, points)
            for start, length, first, count, points in zip(
                box[1::-1],
                box[:1:-1],
                (self.origin.imag, self.origin.real),
                values.shape,
                self.gains.shape,
                strict=False,
            )
        )
        return np.asarray(values * np.moveaxis(down @ np.moveaxis(self.gains, 2, 0) @ across.T, 0, 2))

    def within(self, box: Box, factor: int = 1) -> Shading:
        """For the photo cut to a box, and reduced."""
        return replace(self, origin=(self.origin - complex(box.left, box.top)) / factor, spacing=self.spacing / factor)


def shading_of(opcode_lists: Sequence[bytes], frame: Box, tile: Array | None, colours: int) -> Shading | None:
    """From the opcode lists for the sensor's samples and for the demosaiced picture. None if they hold no gain."""
    rows, columns = (SPACING * np.arange(side // SPACING + 2.0) for side in (frame.height, frame.width))
    gains, warp = None, None
    with refusing_damage("gain map"):
        for opcodes, mosaic in zip(opcode_lists, (tile, None), strict=False):
            for kind, data in opcodes_in(opcodes):
                if kind == WARP_RECTILINEAR:
                    warp = warp_of(opcodes, frame)
                elif kind in {GAIN_MAP, FIX_VIGNETTE_RADIAL}:
                    grid = columns + 1j * rows[:, None]
                    own = (
                        _mapped(data, rows, columns, frame, mosaic) if kind == GAIN_MAP else _radial(data, grid, frame)
                    )
                    if warp:  # These gains are for the corrected picture.
                        places = warp.corrected(grid).astype(np.complex64) / SPACING
                        x, y = places.real.copy(), places.imag.copy()
                        own = cv2.remap(own, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                    gains = (own if gains is None else gains * own).clip(0, MOST_GAIN)
    return None if gains is None else Shading(gains[..., :colours], 0j, SPACING)


def _mapped(data: bytes, rows: Array, columns: Array, frame: Box, tile: Array | None) -> Array:
    """(rows, columns, 3). A mosaic is one plane, and a map's corner and pitch pick the colours that it is for."""
    top, left, bottom, right, plane, planes, row_pitch, column_pitch = AREA.unpack_from(data)
    down, across, *places, depth = GRID.unpack_from(data, AREA.size)
    stored = np.frombuffer(data, ">f4", offset=AREA.size + GRID.size).reshape(down, across, depth)
    sound = np.isfinite(places).all() and stored.size and min(row_pitch, column_pitch) > 0
    if not sound or not (np.abs(stored) < MOST_GAIN).all():
        raise ValueError
    row_spacing, column_spacing, first_row, first_column = places
    vertical = interpolation((rows / frame.height - first_row) / max(row_spacing, 1e-9), down)
    horizontal = interpolation((columns / frame.width - first_column) / max(column_spacing, 1e-9), across)
    covered = np.outer(_between(rows, top, bottom), _between(columns, left, right))
    gains = np.ones((len(rows), len(columns), 3), np.float32)
    for colour in range(3):
        index, share = colour - plane, 1.0
        if tile is not None:
            picked = tile[
                top % min(row_pitch, len(tile)) :: row_pitch, left % min(column_pitch, len(tile)) :: column_pitch
            ]
            index, share = -plane, np.count_nonzero(picked == colour) / np.count_nonzero(tile == colour)
        if share and 0 <= index < planes:
            values = vertical @ stored[..., min(index, depth - 1)] @ horizontal.T
            gains[..., colour] = np.where(covered, values.clip(0) ** share, 1)
    return gains


def _radial(data: bytes, places: Array, frame: Box) -> Array:
    *coefficients, across, down = struct.unpack(">7d", data)
    centre, radius = centre_and_radius(across, down, frame.width, frame.height)
    gains = np.polyval([*coefficients[::-1], 1], np.abs((places - centre) / radius) ** 2)
    if not np.isfinite(gains).all():
        raise ValueError
    return np.dstack([gains.astype(np.float32)] * 3)


def _between(places: Array, start: int, stop: int) -> Array:
    return (places > start - SPACING) & (places < stop + 2 * SPACING) & (stop > start)
