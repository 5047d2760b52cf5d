"""Denoising a bitmap takes out no more than its noise. The solver alone would also soften the finest texture."""

import cv2
import numpy as np

from plgui.photo.adjustments import Adjustments
from plgui.photo.noise import Noise
from plgui.runtime.arrays import Array

CLEAN = 0.02, 0.15
"""The solver takes any photo to be a little noisy. With less than the first share of that, one is left as it is."""
LEEWAY = 2.0
"""How many times the noise's variance a change may have, by chance or because the noise was measured too low."""
SURROUND = 3.0
BROAD = 29
"""Over about this many pixels, a camera's picture keeps its tone and colour."""


def is_clean(noise: Noise, adjustments: Adjustments) -> bool:
    return noise.present * adjustments.noise_reduction**2 <= CLEAN[0]


def restrained(scene: Array, samples: Array, clip: float, noise: Noise, adjustments: Adjustments) -> Array:
    """Where the change is stronger than the noise, the excess was the picture's, and only the noise's share is made."""
    change, assumed = scene - samples, adjustments.noise_reduction**2
    variance = assumed * (scene.clip(0) / noise.photons + (noise.read + 0.5) / noise.photons**2)
    allowed, made = (cv2.GaussianBlur(each.mean(2), (0, 0), SURROUND) for each in (LEEWAY * variance, change**2))
    share = float(np.interp(noise.present * assumed, CLEAN, (0, 1))) * allowed / np.maximum(made, allowed)
    change = np.asarray(share[..., None] * change, np.float32)
    if noise.processed:  # The solver takes its brightest tones to be partly clipped, and would lift and tint them.
        change = np.minimum(change, (clip - samples).clip(0))
        change -= np.atleast_3d(cv2.blur(cv2.blur(change, (BROAD, BROAD)), (BROAD, BROAD)))
    return samples + change
