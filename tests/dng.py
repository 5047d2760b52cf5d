"""DNG files of every layout, with any tags, and LibRaw's own development to compare with."""

import struct

import numpy as np
import rawpy
import tifffile

from plgui.photo.mosaic import repeated
from plgui.photo.srgb import XYZ_FROM_SRGB

CODES = {name: code for code, name in reversed(tifffile.TIFF.TAGS.items())}
CAMERA_FROM_SRGB = np.array([[0.33, 0.17, 0.02], [0.08, 0.8, 0.12], [0.02, 0.16, 0.48]])
WHITE = 16383


def fractions(values):
    return [part for value in np.ravel(values) for part in (round(10_000 * value), 10_000)]


def write(path, light, tile=None, black=512, margins=(0, 0), **tags):
    """`light` is linear sRGB, or one grey plane. `black` may have a value for each channel."""
    colour = light.shape[2] == 3
    values = light @ CAMERA_FROM_SRGB.T if colour else light
    blacks, own = np.array(black), {"DNGVersion": ("B", 4, (1, 4, 0, 0)), "Make": ("s", 0, "Maker")}
    own |= {"Model": ("s", 0, "Model 1"), "BlackLevel": ("H", blacks.size, blacks.ravel().tolist())}
    if tile is not None:
        values = np.take_along_axis(values, repeated(tile, light.shape[:2])[..., None], 2)
        own |= {"CFARepeatPatternDim": ("H", 2, tile.shape), "CFAPattern": ("B", tile.size, tile.ravel().tolist())}
    if blacks.ndim == 2:
        own["BlackLevelRepeatDim"] = "H", 2, blacks.shape
        blacks = repeated(blacks, light.shape[:2])[..., None]
    if colour:
        own["ColorMatrix1"] = "2i", 9, fractions(CAMERA_FROM_SRGB @ np.linalg.inv(XYZ_FROM_SRGB))
        own |= {"CalibrationIlluminant1": ("H", 1, 21), "AsShotNeutral": ("2I", 3, fractions(CAMERA_FROM_SRGB.sum(1)))}
    spans = WHITE - (blacks if blacks.ndim == 1 else blacks.max())  # Each plane is scaled by itself.
    numbers = blacks + values * spans + np.random.default_rng(0).normal(0, 3, values.shape)
    numbers = np.pad(numbers.round().clip(0, WHITE).astype(np.uint16), ((margins[0], 0), (margins[1], 0), (0, 0)))
    own["WhiteLevel"] = "H", numbers.shape[2], [WHITE] * numbers.shape[2]
    if any(margins):
        own["ActiveArea"] = "I", 4, (*margins, *numbers.shape[:2])
    extra = [(CODES[name], *value, True) for name, value in (own | tags).items() if value]
    tifffile.imwrite(
        path, numbers.squeeze(), photometric="rgb" if numbers.shape[2] == 3 else "minisblack", extratags=extra
    )
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["PhotometricInterpretation"].overwrite(34892 if tile is None else 32803)


def gain_maps(frame_shape, maps):
    """An opcode list, for {(row, column) of the Bayer tile: grid of gains from corner to corner}."""
    opcodes = [struct.pack(">IIII", 4, 0x01030000, 1, 4) + bytes(4)]  # Of another kind.
    for corner, gains in maps.items():
        spacings = [1 / (side - 1) for side in gains.shape]
        data = struct.pack(">10I4dI", *corner, *frame_shape, 0, 1, 2, 2, *gains.shape, *spacings, 0, 0, 1)
        data += gains.astype(">f4").tobytes()
        opcodes.append(struct.pack(">IIII", 9, 0x01030000, 1, len(data)) + data)
    return struct.pack(">I", len(opcodes)) + b"".join(opcodes)


def opcode_list(*opcodes):
    """Of (kind, parameters), as a tag."""
    parts = (struct.pack(">IIII", kind, 0x01030000, 1, len(data)) + data for kind, data in opcodes)
    data = struct.pack(">I", len(opcodes)) + b"".join(parts)
    return "B", len(data), data


def warp(*coefficients, centre=(0.5, 0.5)):
    return 1, struct.pack(f">I{6 * len(coefficients) + 2}d", len(coefficients), *np.ravel(coefficients), *centre)


def by_libraw(path, **settings):
    with rawpy.imread(str(path)) as raw:
        plain = {"gamma": (1, 1), "no_auto_bright": True, "adjust_maximum_thr": 0, "use_camera_wb": not settings}
        return raw.postprocess(**plain, output_bps=16, **settings) / np.float32(65535)
