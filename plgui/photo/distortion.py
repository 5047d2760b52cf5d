"""A DNG's correction of its lens's distortion and colour fringes. It comes after deblurring, as it bends the shake."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from plgui.photo.opcodes import WARP_RECTILINEAR, centre_and_radius, interpolation, opcodes_in, refusing_damage
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array

POINTS = 49
"""Along each side of a box, at which the warp is worked out. Between them it is interpolated."""
TAPS = 2
"""How far the resampling reaches, in pixels."""
LARGEST_COEFFICIENT = 100


@dataclass(frozen=True, eq=False)
class Warp:
    """Places are x + iy, with a pixel's middle at one half."""

    coefficients: Array
    """(1 or colours, 6): four radial and two tangential, as the DNG specification defines them."""
    centre: complex
    radius: float

    def sources(self, places: Array, colour: int = 1) -> Array:
        """Where on the sensor the corrected picture's places were recorded."""
        *radial, first, second = self.coefficients[min(colour, len(self.coefficients) - 1)].tolist()
        offsets = (places - self.centre) / self.radius
        x, y = offsets.real, offsets.imag
        square = x * x + y * y
        across, down = (
            2 * first * x * y + second * (square + 2 * x * x),
            2 * second * x * y + first * (square + 2 * y * y),
        )
        return np.asarray(self.centre + self.radius * (offsets * np.polyval(radial[::-1], square) + across + 1j * down))

    def corrected(self, sources: Array) -> Array:
        """The reverse, for green."""
        places = sources
        for _ in range(20):
            places = places + 0.7 * (sources - self.sources(places))
        return places

    def source_of(self, box: Box, frame: Box) -> Box:
        """The part of the frame that a box of the corrected picture is made from."""
        sources = np.array([self.sources(_grid(box), colour) for colour in range(len(self.coefficients))])
        (left, right), (top, bottom) = (
            np.clip([axis.min() - TAPS - 1, axis.max() + TAPS + 2], (0, 1), (side - 1, side)).astype(int).tolist()
            for axis, side in ((sources.real, frame.width), (sources.imag, frame.height))
        )
        return Box(left, top, right - left, bottom - top)

    def applied(self, values: Array, covered: Box, box: Box, size: Sequence[int]) -> Array:
        """A box of the corrected picture at this width and height, from values that cover its source at any scale."""
        across, down = (interpolation((np.arange(count) + 0.5) / count * (POINTS - 1), POINTS) for count in size)
        planes = []
        for colour, plane in enumerate(cv2.split(values)):
            if colour < len(self.coefficients):
                sources = self.sources(_grid(box), colour) - complex(covered.left, covered.top)
                x, y = (
                    (down @ (axis * scale - 0.5) @ across.T).astype(np.float32)
                    for axis, scale in (
                        (sources.real, plane.shape[1] / covered.width),
                        (sources.imag, len(plane) / covered.height),
                    )
                )
            planes.append(cv2.remap(plane, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT))
        return np.atleast_3d(cv2.merge(planes))

    def within(self, box: Box) -> Warp:
        """For the photo cut to a box."""
        return replace(self, centre=self.centre - complex(box.left, box.top))


def warp_of(opcode_list: bytes, frame: Box) -> Warp | None:
    """The list's first, if it changes anything."""
    with refusing_damage("lens correction"):
        data = next((data for kind, data in opcodes_in(opcode_list) if kind == WARP_RECTILINEAR), None)
        if data is None:
            return None
        coefficients = np.frombuffer(data[4:-16], ">f8").reshape(-1, 6).astype(float)
        if not (len(coefficients) and (np.abs(coefficients) < LARGEST_COEFFICIENT).all()):
            raise ValueError
        across, down = struct.unpack(">2d", data[-16:])
        warp = Warp(coefficients, *centre_and_radius(across, down, frame.width, frame.height))
    return None if (coefficients == (1, 0, 0, 0, 0, 0)).all() else warp


def _grid(box: Box) -> Array:
    x, y = (np.linspace(axis.start, axis.stop, POINTS) for axis in (box.columns, box.rows))
    return np.asarray(x + 1j * y[:, None])
