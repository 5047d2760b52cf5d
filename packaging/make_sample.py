"""Makes resources/sample.dng: scikit-image's `coffee`, shaken and starved of light by plgui's simulator."""

import numpy as np
from skimage import data

from plgui.photo import srgb
from plgui.runtime.files import shipped
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, write_dng

CREDIT = "Simulated from 'coffee' by Rachel Michetti (CC0), courtesy of Pikolo Espresso Bar, via scikit-image"
PATH = np.array([(-9, 5), (-7, 0), (-4, -4), (0, -5), (3, -2), (4, 2), (7, 4), (10, 2)], np.float32)
UNDEREXPOSURE = 0.25


def main() -> None:
    scene = UNDEREXPOSURE * srgb.decode(data.coffee() / 255).astype(np.float32)
    light, camera = shaken(scene, kernel_of(PATH, 0.5)), Camera(photons=3000)
    write_dng(shipped("resources", "sample.dng"), light, camera, np.random.default_rng(0), CREDIT)


if __name__ == "__main__":
    main()
