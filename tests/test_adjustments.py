import numpy as np
import pytest
from helpers import PATH, captured, read_png, scene

import plgui
from plgui.benchmarks.scores import psnr
from plgui.cli import main
from plgui.shake.renderer import kernel_of
from plgui.training.shots import shaken

KERNEL, SHARP = kernel_of(PATH), scene("astronaut")[:160, 150:310]
NOISY = captured(SHARP, KERNEL, 100)


def restored(**sliders):
    return plgui.deblur(NOISY, 100, KERNEL, **sliders).image


def test_strength_runs_from_the_clean_blurred_picture_to_the_sharp_one():
    none, half, full = (restored(strength=strength) for strength in (0, 0.5, 1))
    assert psnr(none, shaken(SHARP, KERNEL)) > psnr(none, SHARP) + 10
    np.testing.assert_allclose(half, (none + full) / 2, atol=1e-5)


def test_more_noise_reduction_is_smoother():
    roughness = [np.abs(np.diff(restored(noise_reduction=amount), axis=0)).mean() for amount in (0.5, 1, 2)]
    assert roughness == sorted(roughness, reverse=True)


def test_grain_is_the_photos_own_noise_without_its_colour():
    grain, noise = restored(grain=1) - restored(), (NOISY - shaken(SHARP, KERNEL)).mean(2)
    assert np.ptp(grain, axis=2).max() < 1e-6
    assert np.corrcoef(grain[..., 0].ravel(), noise.ravel())[0, 1] > 0.95


def test_warmth_and_tint_are_in_stops():
    red, green, blue = np.log2(restored(warmth=1, tint=0.5).mean((0, 1)) / restored().mean((0, 1)))
    assert (red - blue, (red + blue) / 2 - green) == pytest.approx((1, 0.5), abs=1e-3)


def test_flags_and_keywords_agree_and_brightening_rolls_highlights_off(tmp_path, shot):
    sliders = {"exposure": 2, "warmth": -0.2, "tint": 0.1, "strength": 0.8, "noise_reduction": 1.3, "grain": 0.1}
    np.save(tmp_path / "k.npy", shot.kernel)
    result = plgui.deblur(shot.path, kernel=tmp_path / "k.npy", output=tmp_path / "api.png", **sliders)
    flags = [word for name, value in sliders.items() for word in (f"--{name.replace('_', '-')}", value)]
    flags += ["--kernel", tmp_path / "k.npy", "--save-kernel", tmp_path / "used.npy", "-o", tmp_path / "flags.png"]
    assert main(["deblur", *map(str, (shot.path, *flags))]) == 0
    exported = read_png(tmp_path / "flags.png")
    np.testing.assert_array_equal(exported, read_png(tmp_path / "api.png"))
    np.testing.assert_allclose(np.load(tmp_path / "used.npy"), shot.kernel, atol=1e-7)
    assert (exported == 1).mean() < 0.05 * (result.image > 1).mean()
