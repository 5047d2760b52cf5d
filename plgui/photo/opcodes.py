"""A DNG's opcode lists: the corrections that its writer has left for the reader to make."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError

WARP_RECTILINEAR, FIX_VIGNETTE_RADIAL, MAP_POLYNOMIAL, GAIN_MAP = 1, 3, 8, 9
HEADER = struct.Struct(">I8xI")
"""An opcode's kind, and the length of its parameters."""
AREA = struct.Struct(">4i4I")
"""Top, left, bottom and right; the first plane and their count; and the pitch of the rows and of the columns."""
MOST_OPCODES, HIGHEST_DEGREE = 144, 8


def opcodes_in(opcode_list: bytes) -> Iterator[tuple[int, bytes]]:
    """Each one's kind and parameters."""
    position, count = 4, int.from_bytes(opcode_list[:4])
    if count > MOST_OPCODES:
        raise ValueError
    for _ in range(count):
        kind, length = HEADER.unpack_from(opcode_list, position)
        position += HEADER.size + length
        yield kind, opcode_list[position - length : position]


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    try:
        with np.errstate(over="raise", invalid="raise"):
            yield
    except (struct.error, ValueError, ArithmeticError) as error:
        raise PlguiError(f"its {what} is damaged") from error


def centre_and_radius(across: float, down: float, width: int, height: int) -> tuple[complex, float]:
    """The lens's axis, from its shares of the frame's sides; and the distance from it to the farthest corner."""
    if not (0 <= across <= 1 and 0 <= down <= 1):
        raise ValueError
    farthest = complex(max(across, 1 - across) * width, max(down, 1 - down) * height)
    return complex(across * width, down * height), abs(farthest)


def interpolation(places: Array, count: int) -> Array:
    """The matrix that takes `count` values to those at fractional `places`. Beyond the ends they stay constant."""
    return np.asarray((1 - np.abs(places.clip(0, count - 1)[:, None] - np.arange(count))).clip(0), np.float32)


def map_polynomials(samples: Array, opcode_list: bytes) -> None:
    """In place. Lossy files store their light on a curve, and undo it like this."""
    with refusing_damage("tone curve"):
        for data in (data for kind, data in opcodes_in(opcode_list) if kind == MAP_POLYNOMIAL):
            top, left, bottom, right, plane, planes, row_pitch, column_pitch = AREA.unpack_from(data)
            coefficients = np.frombuffer(data, ">f8", offset=AREA.size + 4).astype(np.float32)
            if not (0 < len(coefficients) <= HIGHEST_DEGREE + 1 and np.isfinite(coefficients).all()):
                raise ValueError
            part = samples[top:bottom:row_pitch, left:right:column_pitch, plane : plane + planes]
            part[:] = np.polyval(coefficients[::-1], part)
