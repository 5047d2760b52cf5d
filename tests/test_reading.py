import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile
from helpers import scene, shown
from PIL import Image, ImageOps

from plgui import PlguiError
from plgui.develop.development import Development
from plgui.photo import srgb
from plgui.photo.adjustments import Adjustments
from plgui.photo.model import block_means
from plgui.photo.mosaic import BAYER, X_TRANS
from plgui.photo.orientation import Box, Orientation
from plgui.photo.reading import read_photo
from plgui.training.shots import Camera, write_dng

PIXELS = (255 * srgb.encode(scene("chelsea")[:96, 100:228])).round().astype(np.uint8)


@pytest.mark.parametrize("tile", [BAYER, BAYER[::-1], BAYER[:, ::-1], BAYER[::-1, ::-1], X_TRANS])
def test_each_mosaic_gives_the_scenes_colours(tmp_path, tile):
    light = scene("chelsea")[:288, :432]
    write_dng(tmp_path / "a.dng", light, Camera(5000, tile=tile), np.random.default_rng(0))
    np.testing.assert_allclose(block_means(shown(tmp_path / "a.dng"), 24), block_means(light, 24), atol=0.008)
    photo = read_photo(tmp_path / "a.dng")
    small = Development.of(photo, Adjustments(exposure=0)).linear(photo.reduced(24, Box(7, 5, 240, 240)))
    np.testing.assert_allclose(small, block_means(light[5:245, 7:247], 24), atol=0.02)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_raw_file_stands_as_libraw_stands_it(tmp_path, orientation):
    write_dng(
        tmp_path / "a.dng", scene("chelsea")[:96, :128], Camera(5000, orientation=orientation), np.random.default_rng(0)
    )
    with rawpy.imread(str(tmp_path / "a.dng")) as raw:
        theirs = raw.postprocess(gamma=(1, 1), no_auto_bright=True, use_camera_wb=True, adjust_maximum_thr=0) / 255
    np.testing.assert_allclose(block_means(shown(tmp_path / "a.dng"), 16), block_means(theirs, 16), atol=0.012)


@pytest.mark.parametrize("flip", range(8))
def test_pictures_boxes_and_offsets_turn_together(flip):
    turn, frame, image = Orientation.from_libraw(flip), Box(0, 0, 9, 7), np.zeros((7, 9))
    image[4, 7] = 1
    row, column = np.argwhere(turn.image(image))[0]
    upright = turn.box(frame, frame)
    assert turn.box(Box(7, 4, 1, 1), frame) == Box(column, row, 1, 1)
    assert turn.offsets(np.array([3, 1])).tolist() == [column - upright.width // 2, row - upright.height // 2]
    np.testing.assert_array_equal(turn.inverse.image(turn.image(image)), image)


def test_shadows_are_not_clipped_at_black(tmp_path):
    write_dng(tmp_path / "a.dng", np.full((128, 128, 3), 1e-3, np.float32), Camera(300, 4), np.random.default_rng(0))
    greens = read_photo(tmp_path / "a.dng").samples[::2, 1::2]
    assert greens.min() < 0
    assert greens.mean() == pytest.approx(1e-3, abs=6e-4)


def test_a_dark_raw_file_is_brightened_and_its_blown_highlights_are_white(tmp_path):
    light = scene("chelsea") / 30
    light[:24, :24] = 5
    write_dng(tmp_path / "a.dng", light, Camera(20000), np.random.default_rng(0))
    photo = read_photo(tmp_path / "a.dng")
    pixels = Development.of(photo).display(photo.interpolated(photo.frame), np.uint8)
    assert 90 < np.median(pixels) < 150
    assert pixels[4:20, 4:20].min() == 255


SAVERS = {
    "8-bit PNG": lambda path: Image.fromarray(PIXELS).save(path, "PNG"),
    "16-bit PNG": lambda path: path.write_bytes(imagecodecs.png_encode(PIXELS * np.uint16(257))),
    "opaque RGBA": lambda path: Image.fromarray(PIXELS).convert("RGBA").save(path, "PNG"),
    "lossless WebP": lambda path: Image.fromarray(PIXELS).save(path, "WEBP", lossless=True),
    "LZW TIFF": lambda path: tifffile.imwrite(path, PIXELS * np.uint16(257), photometric="rgb", compression="lzw"),
    "planar TIFF": lambda path: tifffile.imwrite(path, PIXELS.transpose(2, 0, 1), photometric="rgb", planarconfig=2),
    "float TIFF": lambda path: tifffile.imwrite(path, srgb.decode(PIXELS / np.float32(255)), photometric="rgb"),
    "CMYK TIFF": lambda path: Image.fromarray(PIXELS).convert("CMYK").save(path, "TIFF"),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_a_bitmap_is_made_linear_whatever_its_name(tmp_path, kind):
    SAVERS[kind](tmp_path / "снимок 1.JPG")
    np.testing.assert_allclose(shown(tmp_path / "снимок 1.JPG"), srgb.decode(PIXELS / 255), atol=1e-4)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", [3, 5, 6])
def test_a_bitmap_stands_as_its_exif_says(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(PIXELS).save(path, exif=exif)
    with Image.open(path) as image:
        np.testing.assert_allclose(
            srgb.encode(shown(path)), np.asarray(ImageOps.exif_transpose(image)) / 255, atol=1e-3
        )


def test_a_colour_profile_is_honoured(tmp_path):
    adobe = imagecodecs.cms_profile("adobergb")
    wide = imagecodecs.cms_transform(
        PIXELS, imagecodecs.cms_profile("srgb"), adobe, colorspace="rgb", outcolorspace="rgb"
    )
    assert np.abs(wide / 255 - PIXELS / 255).mean() > 0.01
    Image.fromarray(wide).save(tmp_path / "a.png", icc_profile=adobe)
    assert np.abs(srgb.encode(shown(tmp_path / "a.png")) - PIXELS / 255).mean() < 0.002


def test_files_that_cannot_be_read_are_refused_with_their_cause(tmp_path, shot):
    Image.fromarray(PIXELS).save(tmp_path / "whole.jpg")
    Image.new("1", (20_000, 13_000)).save(tmp_path / "huge.png")
    Image.new("L", (5, 400)).save(tmp_path / "thin.png")
    (tmp_path / "empty.dng").touch()
    (tmp_path / "notes.png").write_text("not a picture")
    (tmp_path / "half.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:1500])
    (tmp_path / "half.dng").write_bytes(shot.path.read_bytes()[:100_000])
    causes = {
        "missing.nef": "No such file",
        "empty.dng": "empty",
        "notes.png": "not a RAW",
        "half.jpg": "cut off",
        "half.dng": "cut off",
        "huge.png": "over the limit",
        "thin.png": "at least 16",
    }
    for name, cause in causes.items():
        with pytest.raises(PlguiError, match=f"{name}: .*{cause}"):
            read_photo(tmp_path / name)


@pytest.mark.parametrize("tile", [BAYER, X_TRANS], ids=["bayer", "x-trans"])
def test_hot_pixels_are_repaired_and_stars_are_kept(tmp_path, tile):
    light = np.full((96, 96, 3), 0.02, np.float32)
    light[20, 31] = light[41, 70] = 0.8
    light[69:72, 29:32] += 0.9 * np.outer([0.35, 1, 0.35], [0.35, 1, 0.35])[..., None]
    write_dng(tmp_path / "a.dng", light, Camera(3000, tile=tile), np.random.default_rng(0))
    samples = read_photo(tmp_path / "a.dng").samples
    assert samples[:60].max() < 0.04
    assert samples[70, 30] > 0.4


@pytest.mark.parametrize(("lost", "whole"), [(2, True), (3, True), (400, False)])
def test_a_jpeg_file_may_lack_its_end_but_not_its_picture(tmp_path, lost, whole):
    Image.fromarray(PIXELS).save(tmp_path / "a.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-lost])
    if whole:
        first, second = (read_photo(tmp_path / name).samples[:-18] for name in ("a.jpg", "b.jpg"))
        np.testing.assert_array_equal(first, second)
    else:
        with pytest.raises(PlguiError, match="cut off"):
            read_photo(tmp_path / "b.jpg")
