"""A DNG's gain maps, which undo the lens's darkening and tinting of the corners.

They are applied after deblurring, since they would make the noise differ from place to place.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

GAIN_MAP = 9
OPCODE = struct.Struct(">I8xI")
"""Its kind, and the length of its parameters."""
PARAMETERS = struct.Struct(">4i6I4dI")
SPACING, MOST_MAPS, MOST_GAIN = 16, 144, 1000
"""All the maps are merged on one grid, with a point every so many pixels."""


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
            _interpolation((start + (np.arange(count) + 0.5) * length / count - first) / self.spacing, points)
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

    def within(self, box: Box, factor: int = 1) -> "Shading":
        """For the photo cut to a box, and reduced."""
        return replace(self, origin=(self.origin - complex(box.left, box.top)) / factor, spacing=self.spacing / factor)


def shading_of(opcode_lists: list[bytes], frame: Box, tile: Array | None, colours: int) -> Shading | None:
    """From the bytes of the OpcodeList tags. None if they hold no gain map."""
    rows, columns = (SPACING * np.arange(side // SPACING + 2.0) for side in (frame.height, frame.width))
    period = 1 if tile is None else len(tile)
    gains, count = np.ones((period, period, len(rows), len(columns), colours if tile is None else 1), np.float32), 0
    try:
        for count, data in enumerate((data for opcodes in opcode_lists for data in _gain_maps(opcodes)), 1):
            top, left, bottom, right, plane, planes, *rest = PARAMETERS.unpack_from(data)
            row_pitch, column_pitch, down, across, row_spacing, column_spacing, first_row, first_column, depth = rest
            stored = np.frombuffer(data, ">f4", offset=PARAMETERS.size).reshape(down, across, depth)
            places = first_row, first_column, row_spacing, column_spacing
            sound = np.isfinite(places).all() and stored.size and min(row_pitch, column_pitch) > 0
            if count > MOST_MAPS or not sound or not (np.abs(stored) < MOST_GAIN).all():
                raise ValueError
            vertical = _interpolation((rows / frame.height - first_row) / max(row_spacing, 1e-9), down)
            horizontal = _interpolation((columns / frame.width - first_column) / max(column_spacing, 1e-9), across)
            covered = np.outer(_between(rows, top, bottom), _between(columns, left, right))
            phases = np.s_[top % min(row_pitch, period) :: row_pitch, left % min(column_pitch, period) :: column_pitch]
            for index in range(plane, min(plane + planes, gains.shape[4])):
                values = vertical @ stored[..., min(index - plane, depth - 1)] @ horizontal.T
                gains[phases][..., index] *= np.where(covered, values, 1)
    except (struct.error, ValueError, OverflowError) as error:
        raise PlguiError("its gain map is damaged") from error
    if not count:
        return None
    merged = gains[0, 0] if tile is None else np.dstack([gains[tile == colour].mean(0) for colour in range(3)])
    return Shading(merged.clip(0, MOST_GAIN), 0j, SPACING)


def _gain_maps(opcodes: bytes) -> Iterator[bytes]:
    position = 4
    for _ in range(int.from_bytes(opcodes[:4])):
        kind, length = OPCODE.unpack_from(opcodes, position)
        position += OPCODE.size + length
        if kind == GAIN_MAP:
            yield opcodes[position - length : position]


def _between(places: Array, start: int, stop: int) -> Array:
    return (places > start - SPACING) & (places < stop + 2 * SPACING) & (stop > start)


def _interpolation(places: Array, count: int) -> Array:
    """The matrix that takes `count` values to those at fractional `places`. Beyond the ends they stay constant."""
    return np.asarray((1 - np.abs(places.clip(0, count - 1)[:, None] - np.arange(count))).clip(0), np.float32)
