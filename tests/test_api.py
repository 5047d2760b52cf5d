import numpy as np
import pytest
from helpers import PATH, captured, grey_scene, read_png, scene

import plgui
from plgui.benchmarks.scores import psnr
from plgui.photo import srgb
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, write_dng

KERNEL = kernel_of(PATH)


@pytest.mark.parametrize("shape", [(16, 16), (41, 67), (50, 23, 3)])
def test_an_array_keeps_its_shape_and_scale(shape):
    image = np.random.default_rng(0).poisson(700, shape) / 100
    before = image.copy()
    result = plgui.deblur(image, photons=100)
    assert (result.image.shape, result.image.dtype) == (shape, np.float32)
    assert result.image.mean() == pytest.approx(7, rel=0.01)
    assert result.image.std() < image.std() / 2
    np.testing.assert_array_equal(image, before)


def test_a_kernel_of_one_pixel_only_denoises():
    noisy = captured(grey_scene(), KERNEL, 20)
    given, flagged = plgui.deblur(noisy, 20, [[1]]), plgui.deblur(noisy, 20, denoise_only=True)
    np.testing.assert_array_equal(given.image, flagged.image)
    assert (given.kernel.tolist(), given.key_points, given.verdict) == ([[1]], None, None)


def test_a_given_kernel_is_used_as_it_is():
    sharp, shift = grey_scene(), np.zeros((7, 7))
    shift[1, 6] = 1
    restored = plgui.deblur(captured(sharp, shift, 2000), 2000, shift).image
    assert np.abs(restored - sharp)[8:-8, 8:-8].mean() < 0.012


def test_the_noise_is_measured_when_no_photons_are_given():
    noisy = captured(grey_scene(), KERNEL, 30)
    assert psnr(plgui.deblur(noisy, kernel=KERNEL).image, plgui.deblur(noisy, 30, KERNEL).image) > 42


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, 1), (3, 2), (8, 3)])
def test_kernels_and_results_are_upright(tmp_path, orientation, turns):
    sharp = scene("astronaut")[:192, 100:356]
    stored = np.rot90(shaken(sharp, KERNEL), turns)
    write_dng(tmp_path / "a.dng", stored, Camera(3000, orientation=orientation), np.random.default_rng(0))
    result = plgui.deblur(tmp_path / "a.dng", kernel=KERNEL, exposure=0, output=tmp_path / "a.png")
    assert psnr(result.image, sharp) > psnr(shaken(sharp, KERNEL), sharp) + 4
    np.testing.assert_allclose(result.kernel, KERNEL, atol=1e-7)
    np.testing.assert_allclose(read_png(tmp_path / "a.png"), srgb.encode(result.image), atol=1e-4)


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_a_blank_picture_stays_blank(value):
    result = plgui.deblur(np.full((200, 200), value))
    np.testing.assert_allclose(result.image, value, atol=0.01)
    assert np.abs(result.image - value).mean() < 0.003
    assert result.key_points is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"image": np.zeros((32, 32), complex)}, "array of numbers"),
        ({"image": np.zeros((32, 32, 4))}, "array of numbers"),
        ({"image": np.full((32, 32), np.nan)}, "NaN"),
        ({"image": np.zeros((4, 32))}, "at least 16"),
        ({"image": -np.ones((32, 32))}, "negative"),
        ({"photons": 0}, "photons"),
        ({"exposure": float("nan")}, "exposure"),
        ({"decoder": "best"}, "decoder"),
        ({"method": "best"}, "method"),
        ({"solver": "best"}, "solver"),
        ({"key_points": 4}, "Only the published"),
        ({"key_points": 5, "method": "published"}, "0, 4, 6, 8"),
        ({"exposure": "bright"}, "exposure"),
        ({"bits": 12}, "bits"),
        ({"device": "tpu"}, "device"),
        ({"kernel": [[1]], "denoise_only": True}, "only one"),
        ({"key_points": [(0, 0), (9000, 0)]}, "within"),
        ({"key_points": [1, 2, 3]}, "pairs"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(arguments, cause):
    with pytest.raises(plgui.PlguiError, match=cause):
        plgui.deblur(**{"image": np.ones((32, 32)), **arguments})
