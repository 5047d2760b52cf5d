"""A camera's response to a white that a DNG gives as a chromaticity, by chapter 6 of its specification."""

from collections.abc import Callable

import numpy as np
from PIL.ExifTags import Base

from plgui.runtime.arrays import Array

KELVINS = {2: 4150, 3: 2850, 12: 6400, 13: 5050, 14: 4150, 15: 3525, 16: 2925, 17: 2850, 23: 5000, 24: 3200}
KELVINS |= dict.fromkeys((1, 4, 9, 18, 20), 5500) | dict.fromkeys((10, 19, 21), 6500) | dict.fromkeys((11, 22), 7500)
"""Of EXIF's light sources."""
CALIBRATIONS = (
    (Base.CalibrationIlluminant1, Base.ColorMatrix1, Base.CameraCalibration1),
    (Base.CalibrationIlluminant2, Base.ColorMatrix2, Base.CameraCalibration2),
)


def neutral_of(numbers: Callable[..., Array]) -> Array:
    """`numbers` takes a tag's code, and a default for one that may be missing."""
    x, y = numbers(Base.AsShotWhiteXY).tolist()
    calibrated = {}
    for light, matrix, correction in CALIBRATIONS:
        if len(from_xyz := numbers(matrix, ())):
            mireds = 1e6 / KELVINS.get(int(numbers(light, 0)[0]), 6500)
            calibrated[mireds] = (
                numbers(correction, np.eye(3)).reshape(3, 3) @ from_xyz.reshape(3, 3) @ (x, y, 1 - x - y)
            )
    kelvins = np.polyval((449, 3525, 6823.3, 5520.33), np.clip((x - 0.332) / (0.1858 - y), -1.2, 2))  # After McCamy.
    lights, responses = zip(*sorted(calibrated.items()), strict=True)
    between = [np.interp(1e6 / kelvins, lights, colour) for colour in np.transpose(responses)]
    return np.asarray(numbers(Base.AnalogBalance, (1, 1, 1)) * between)
