from itertools import product

import cv2
import numpy as np
import pytest
from helpers import PATH, scene

from plgui.photo.censoring import black_floor
from plgui.photo.mosaic import BAYER, X_TRANS, repeated
from plgui.photo.noise import measure_noise
from plgui.photo.reading import read_photo
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, write_dng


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


def test_the_texture_of_a_very_clean_picture_is_not_taken_for_correlated_noise():
    rng = np.random.default_rng(0)
    texture = cv2.GaussianBlur(rng.normal(0.4, 0.1, (384, 384, 3)), (0, 0), 1.3)
    noise = measure_noise((texture + rng.normal(0, 0.003, texture.shape)).astype(np.float32), None, 1.0)
    assert not noise.processed
    assert (noise.shot * 0.4 * noise.photons + noise.read) ** 0.5 / noise.photons == pytest.approx(0.003, rel=0.2)


@pytest.mark.parametrize("value", [0.0, 0.4, 1.0])
def test_a_blank_frame_gets_a_usable_model(value):
    noise = measure_noise(np.full((64, 64, 1), value, np.float32), BAYER, 1.0)
    assert 0 < noise.photons < np.inf
    assert noise.read == 0


# At 5,000 photons the sharp photograph's own grain is as strong as the noise, and cannot be told from it.
@pytest.mark.parametrize(
    ("texture", "photons"), [*product(["none", "shaken", "sharp"], [5, 20, 200]), ("none", 5000), ("shaken", 5000)]
)
def test_noise_that_the_camera_cut_off_at_black_is_measured_and_its_shadows_stay_dark(tmp_path, texture, photons):
    ramp = np.broadcast_to(np.linspace(0, 0.8, 1024, dtype=np.float32)[:, None, None] ** 2, (1024, 1024, 3))
    light = ramp if texture == "none" else np.tile(scene("astronaut"), (2, 2, 1))
    light = shaken(light, kernel_of(PATH)) if texture == "shaken" else light
    write_dng(tmp_path / "a.dng", light, Camera(photons, black=0), np.random.default_rng(0))
    photo = read_photo(tmp_path / "a.dng")
    for value in (0.05, 0.4):
        measured = value / photo.noise.photons + photo.noise.read / photo.noise.photons**2
        assert measured == pytest.approx(value / photons + (1.8 / photons) ** 2, rel=0.1)
    if texture == "none":
        shadows = np.s_[:40, :, 1]
        assert photo.reduced(2)[shadows].mean() == pytest.approx(light[:80].mean(), abs=0.15 / photons + 1e-4)


def test_true_zeros_are_not_taken_for_a_cut():
    assert black_floor(recorded(scene("astronaut"), BAYER, 8, 0)) == -np.inf
    assert black_floor(recorded(scene("astronaut"), BAYER, 8, 2).clip(0)) == 0


@pytest.mark.parametrize(("stated", "used"), [(1.1, True), (3.0, False), (0.3, False)])
def test_a_noise_profile_is_used_where_it_agrees_with_the_picture(tmp_path, stated, used):
    camera = Camera(300, profile=(stated / 300, stated * (1.8 / 300) ** 2))
    write_dng(tmp_path / "a.dng", scene("astronaut"), camera, np.random.default_rng(0))
    photons = read_photo(tmp_path / "a.dng").noise.photons
    assert photons == (pytest.approx(300 / stated) if used else pytest.approx(300, rel=0.1))
