"""Mending a sensor's faults, in the order that keeps a photo's fingerprint the same from release to release."""

import math

import numpy as np

from plgui.photo.banding import remove_banding
from plgui.photo.censoring import restore_shadows
from plgui.photo.defects import medians, repair_hot_pixels, repair_other_pixels
from plgui.photo.model import fingerprint_of
from plgui.photo.noise import Noise
from plgui.runtime.arrays import Array

DEEPEST = 10
"""No noise reaches this many standard deviations below black. Samples that were never recorded may."""


def repair(samples: Array, period: int, noise: Noise, floor: float) -> str:
    """Mend the sensor's faults in place, and return the photo's fingerprint."""

    def deepen_shadows(plane: Array) -> None:
        if floor > -math.inf:
            restore_shadows(plane, period, floor, 1 / noise.photons, noise.read / noise.photons**2)

    def lift_the_impossible(*planes: Array) -> None:
        for plane in planes:
            np.maximum(plane, -DEEPEST * (noise.read + 1) ** 0.5 / noise.photons, out=plane)

    # Edit files hold the fingerprint, so a new repair must come after it is taken.
    if samples.shape[2] > 1:  # Whatever demosaiced these has smeared any faulty pixel, or mended it.
        fingerprint = fingerprint_of(samples)
        for plane in np.moveaxis(samples, 2, 0):
            deepen_shadows(plane)
        lift_the_impossible(samples)
        return fingerprint
    plane = samples[..., 0]
    expected = medians(plane, period)
    repair_hot_pixels(plane, expected, noise)
    deepen_shadows(plane)
    fingerprint = fingerprint_of(samples)
    lift_the_impossible(plane, expected)
    repair_other_pixels(plane, expected, period, noise)
    remove_banding(plane, period, noise)
    return fingerprint
