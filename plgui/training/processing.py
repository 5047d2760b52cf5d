"""What a camera or a phone does to its samples on the way to a JPEG file."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from plgui.photo.mosaic import BAYER, seen_map
from plgui.runtime.arrays import Array
from plgui.training.scenes import log_uniform

GAMMA = 2.2


@dataclass(frozen=True)
class Look:
    """A tone curve and sharpening, which the photo does not state. Pictures are (height, width, colours) light."""

    headroom: float = 1.0
    """The light that the curve's shoulder brings down to white."""
    knee: float = 0.5
    toe: float = 0.0
    """Below this light, the shadows are darkened."""
    contrast: float = 1.0
    sharpening: float = 0.0
    radius: float = 1.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        toe = log_uniform(rng, 0.002, 0.12) * (rng.random() < 0.6)
        curve = log_uniform(rng, 1, 3.5), rng.uniform(0.2, 0.6), toe, rng.uniform(0.92, 1.35)
        sharpening = rng.choice([0, rng.uniform(0, 1.2)]).item(), rng.uniform(0.7, 1.5)
        return cls(*(curve if rng.random() < 0.78 else (1.0, 0.5, 0.0, 1.0)), *sharpening)

    def encoded(self, light: Array) -> Array:
        """Display values, with white at 1."""
        light = light.clip(0, self.headroom).astype(np.float32)
        above, span = (light - self.knee).clip(0) / (1 - self.knee), (self.headroom - self.knee) / (1 - self.knee)
        light = np.minimum(light, self.knee) + (1 - self.knee) * above * (1 + above / span**2) / (1 + above)
        light *= (light + 0.3 * self.toe + 1e-9) / (light + self.toe + 1e-9) * ((1 + self.toe) / (1 + 0.3 * self.toe))
        values = light ** (self.contrast / GAMMA)
        blurred = np.atleast_3d(cv2.GaussianBlur(values, (0, 0), self.radius))
        return np.asarray(values + self.sharpening * (values - blurred)).clip(0, 1)

    def ideal(self, scene: Array) -> Array:
        """The scene as this camera would show it from a tripod, without noise, and with lamps beyond white."""
        return np.asarray(self.encoded(scene) ** GAMMA + (scene - self.headroom).clip(0), np.float32)

    def photographed(self, rng: np.random.Generator, light: Array, photons: float, read: float = 0.0) -> Array:
        """The file's pixels, read as if they had no curve. Its noise is at most that of `photons` at light 1."""
        noise = rng.standard_normal(light.shape, np.float32) * np.sqrt(light.clip(0) * photons + read) / photons
        # Noise reduction and resizing weaken the noise, and clump it.
        if rng.random() < 0.6:
            clump = rng.uniform(0.4, 1.3)
            noise = np.atleast_3d(cv2.GaussianBlur(noise.astype(np.float32), (0, 0), clump))
        picture = light + noise * (1 if rng.random() < 0.4 else log_uniform(rng, 0.15, 1))
        if picture.shape[2] == 3 and rng.random() < 0.3:
            picture = self.headroom * _demosaiced((picture / self.headroom).clip(0, 1))
        pixels: Array = (255 * self.encoded(picture)).round().astype(np.uint8)
        if rng.random() < 0.15:
            pixels = cv2.addWeighted(pixels, 0.4, cv2.medianBlur(pixels, 3), 0.6, 0)
        if rng.random() < 0.75:
            pixels = compressed(np.atleast_3d(pixels), int(rng.integers(62, 99)))
        return np.asarray((np.atleast_3d(pixels) / np.float32(255)) ** GAMMA, np.float32)


def compressed(pixels: Array, quality: int) -> Array:
    """8-bit (height, width, colours) pixels after a trip through a JPEG file."""
    _, data = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.atleast_3d(np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED)))[..., ::-1]


def _demosaiced(picture: Array) -> Array:
    mosaic = (picture * seen_map(BAYER, (3, *picture.shape[:2])).transpose(1, 2, 0)).sum(2)
    return np.asarray(cv2.cvtColor((mosaic * 65535).astype(np.uint16), cv2.COLOR_BayerRGGB2RGB_EA) / np.float32(65535))
