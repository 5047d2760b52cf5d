"""The camera's look, the plain one, and the sliders for tone."""

import cv2
import dng
import numpy as np
import pytest
import tifffile
from helpers import read_png, scene

import plgui
from plgui.cli import main
from plgui.develop import tone
from plgui.develop.development import Development
from plgui.photo import srgb
from plgui.photo.adjustments import Adjustments
from plgui.photo.colour import SPACES
from plgui.photo.mosaic import BAYER
from plgui.photo.reading import read_photo
from plgui.training.shots import add_preview

LIGHT = 0.5 * scene("astronaut")[:384]
PUNCHY = np.array([[1.25, -0.1, -0.05], [-0.1, 1.15, -0.05], [0.05, -0.3, 1.15]], np.float32)


def displayed(path, space="srgb", **adjustments):
    photo = read_photo(path)
    development = Development.of(photo, Adjustments(**adjustments))
    return development.display(photo.interpolated(photo.frame), np.uint16, SPACES[space]) / 65535


def as_a_camera_shows(light):
    steep = (2.5 * (light @ PUNCHY.T).clip(0)) ** 1.4
    return srgb.encode(1.15 * steep / (steep + 0.4))


def small(picture):
    return cv2.resize(picture, (128, 96), interpolation=cv2.INTER_AREA)


def shoot(path, light, preview, **tags):
    dng.write(path, light, **tags)
    add_preview(path, np.ascontiguousarray((255 * preview).round().astype(np.uint8)))
    return path


@pytest.mark.parametrize("stored", ["alike", "upright", "letterboxed", "cropped"])
def test_the_default_follows_the_embedded_preview(tmp_path, stored):
    wanted = as_a_camera_shows(LIGHT)
    preview = {"upright": np.rot90(wanted, -1), "cropped": wanted[48:-48]}.get(stored, wanted)
    preview = np.pad(preview, ((64, 64), (0, 0), (0, 0))) if stored == "letterboxed" else preview
    path = shoot(tmp_path / "a.dng", LIGHT, preview, Orientation=("H", 1, 6))
    assert 255 * np.abs(small(displayed(path) - wanted)).mean() < 3
    assert 255 * np.abs(small(displayed(path, look="plain") - wanted)).mean() > 10


def test_a_preview_of_something_else_is_ignored(tmp_path):
    dng.write(tmp_path / "none.dng", LIGHT)
    path = shoot(tmp_path / "a.dng", LIGHT, srgb.encode(scene("coffee")[:384, :512]))
    np.testing.assert_array_equal(displayed(path), displayed(tmp_path / "none.dng"))


def test_a_photo_that_is_too_dark_is_still_brightened(tmp_path):
    preview = as_a_camera_shows(LIGHT / 12)
    path = shoot(tmp_path / "a.dng", LIGHT / 12, preview)
    assert preview.mean() < 0.15 < 0.25 < displayed(path).mean() < 0.45
    assert displayed(path, exposure=0).mean() == pytest.approx(preview.mean(), abs=0.01)


@pytest.mark.parametrize("colour", [(-0.03, -0.04, 1), (1, 0.3, -0.1), (1, -0.04, 0.02)], ids=["led", "sodium", "neon"])
def test_light_outside_srgb_keeps_its_hue_and_detail_and_fades_towards_white(tmp_path, colour):
    dng.write(tmp_path / "a.dng", np.broadcast_to(np.geomspace(0.02, 0.9, 256)[:, None] * colour, (64, 256, 3)))
    ramp = srgb.decode(displayed(tmp_path / "a.dng", exposure=3).mean(0))
    order = np.argsort(colour)
    low, middle, high = ramp[:, order].T
    wanted = np.diff(np.array(colour)[order])
    np.testing.assert_allclose(((middle - low) / (high - low))[:200], wanted[0] / wanted.sum(), atol=0.02)
    assert 255 * srgb.encode(low).min() > 2
    assert np.diff(ramp[::8] @ srgb.LUMINANCE).min() > 0
    assert low[-1] > 0.8
    assert displayed(tmp_path / "a.dng", exposure=3, look="plain").min(2).max() == 0


def test_every_colour_space_gets_the_same_look(tmp_path):
    path = shoot(tmp_path / "a.dng", 0.6 * LIGHT + 0.03, as_a_camera_shows(0.6 * LIGHT + 0.03))
    wide = srgb.encode(srgb.decode(displayed(path, "rec2020")) @ SPACES["rec2020"].to_srgb.T)
    assert 255 * np.abs(wide - displayed(path)).mean() < 0.5


def test_an_hdr_bitmaps_highlights_are_rolled_off(tmp_path):
    light = np.broadcast_to(np.geomspace(0.01, 12, 256, dtype=np.float32)[:, None] * (1, 0.5, 0.1), (32, 256, 3))
    tifffile.imwrite(tmp_path / "a.tif", np.float32(light), photometric="rgb")
    ramp = displayed(tmp_path / "a.tif")[0]
    np.testing.assert_allclose(ramp[:140], srgb.encode(light[0, :140]), atol=0.002)
    assert np.diff(ramp[::4, 0]).min() > 0
    assert ramp[-1].min() > 0.95


def test_an_exposure_without_a_look_means_the_plain_one(tmp_path):
    path, pictures = shoot(tmp_path / "a.dng", LIGHT[:96, :128], as_a_camera_shows(LIGHT[:96, :128]), tile=BAYER), {}
    for flags in ("--exposure 0", "--exposure 0 --look plain", "--exposure 0 --look camera"):
        assert (
            main(["deblur", str(path), "--denoise-only", "--overwrite", "-o", str(tmp_path / "b.png"), *flags.split()])
            == 0
        )
        pictures[flags.removeprefix("--exposure 0")] = read_png(tmp_path / "b.png")
    result = plgui.deblur(path, denoise_only=True, exposure=0, look="camera", output=tmp_path / "c.png")
    np.testing.assert_array_equal(pictures[""], pictures[" --look plain"])
    np.testing.assert_array_equal(pictures[" --look camera"], read_png(tmp_path / "c.png"))
    np.testing.assert_allclose(pictures[""], srgb.encode(result.image), atol=0.001)
    assert np.abs(pictures[""] - pictures[" --look camera"]).mean() > 0.03


@pytest.mark.parametrize("seed", range(20))
def test_the_tone_sliders_keep_black_white_and_the_order_of_tones(seed):
    contrast, highlights, shadows = np.random.default_rng(seed).uniform(-1.5, 1.5, 3).clip(-1, 1).tolist()
    light = tone.shaped(
        np.linspace(0, 1, 500) ** 2, Adjustments(contrast=contrast, highlights=highlights, shadows=shadows)
    )
    assert (light[0], light[-1]) == pytest.approx((0, 1), abs=1e-6)
    assert np.diff(light).min() > 0


@pytest.mark.parametrize("look", ["camera", "plain"])
def test_each_slider_moves_its_own_tones(tmp_path, look):
    dng.write(tmp_path / "a.dng", 1.9 * LIGHT)
    before = displayed(tmp_path / "a.dng", look=look)
    dark, bright = (np.abs(before - level) < 0.05 for level in (0.2, 0.8))

    def change(**slider):
        moved = displayed(tmp_path / "a.dng", look=look, **slider) - before
        return [round(moved[tones].mean() / 0.05) for tones in (dark, bright)]

    assert np.sign(change(shadows=1)).tolist() == [1, 0]
    assert np.sign(change(highlights=-1)).tolist() == [0, -1]
    assert np.sign(change(contrast=1)).tolist() == [-1, 1]
    assert np.ptp(displayed(tmp_path / "a.dng", look=look, saturation=-1), axis=2).max() < 0.002
