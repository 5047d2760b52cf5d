import cv2
import numpy as np
import pytest
from helpers import PATH, scene

from plgui.photo.mosaic import BAYER, X_TRANS, repeated
from plgui.photo.noise import measure_noise
from plgui.shake.renderer import kernel_of
from plgui.training.shots import shaken


def recorded(light, tile, photons, read_noise):
    rng = np.random.default_rng(0)
    if tile is not None:
        light = np.take_along_axis(light, repeated(tile, light.shape[:2])[..., None], axis=2)
    counts = rng.poisson(light.clip(0) * photons) + rng.normal(0, read_noise, light.shape)
    return (counts / photons).astype(np.float32)


@pytest.mark.parametrize("tile", [BAYER, X_TRANS, None], ids=["bayer", "x-trans", "rgb"])
@pytest.mark.parametrize("photons", [5, 60, 700, 5000])
def test_the_variance_is_measured_within_a_tenth(tile, photons):
    light = shaken(cv2.resize(scene("astronaut"), None, fx=2, fy=2), kernel_of(PATH))
    noise = measure_noise(recorded(light, tile, photons, 2.0), tile, np.inf)
    for value in (0.05, 0.5):
        measured = value / noise.photons + noise.read / noise.photons**2
        assert measured == pytest.approx(value / photons + 4 / photons**2, rel=0.1)
    assert not noise.processed


def test_correlated_noise_is_recognised_and_measured_by_its_coarse_grain():
    samples = recorded(shaken(scene("astronaut"), kernel_of(PATH)), None, 100, 0)
    noise = measure_noise(cv2.GaussianBlur(samples, (0, 0), 0.6), None, np.inf)
    assert noise.processed
    assert 70 < noise.photons < 220


@pytest.mark.parametrize("value", [0.0, 0.4, 1.0])
def test_a_blank_frame_gets_a_usable_model(value):
    noise = measure_noise(np.full((64, 64, 1), value, np.float32), BAYER, 1.0)
    assert 0 < noise.photons < np.inf
    assert noise.read == 0
