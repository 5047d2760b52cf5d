"""Mending a sensor's faults."""

import math

import numpy as np

from plgui.photo.banding import remove_banding
from plgui.photo.censoring import restore_shadows
from plgui.photo.defects import medians, repair_hot_pixels, repair_other_pixels
from plgui.photo.noise import Noise
from plgui.runtime.arrays import Array

DEEPEST = 10
"""No noise reaches this many standard deviations below black. Samples that were never recorded may."""


def repair(samples: Array, period: int, noise: Noise, floor: float) -> None:
    """In place."""

    def deepen_shadows(plane: Array) -> None:
        if floor > -math.inf:
            restore_shadows(plane, period, floor, 1 / noise.photons, noise.read / noise.photons**2)

    def lift_the_impossible(*planes: Array) -> None:
        for plane in planes:
            np.maximum(plane, -DEEPEST * (noise.read + 1) ** 0.5 / noise.photons, out=plane)

    if samples.shape[2] > 1:  # Whatever demosaiced these has smeared any faulty pixel, or mended it.
        for plane in np.moveaxis(samples, 2, 0):
            deepen_shadows(plane)
        lift_the_impossible(samples)
        return
    plane = samples[..., 0]
    expected = medians(plane, period)
    repair_hot_pixels(plane, expected, noise)
    deepen_shadows(plane)
    lift_the_impossible(plane, expected)
    repair_other_pixels(plane, expected, period, noise)
    remove_banding(plane, period, noise)
