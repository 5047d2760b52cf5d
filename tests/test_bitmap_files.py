import os
import struct
import sys
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from helpers import scene, shown
from PIL import Image, ImageCms

import plgui
from plgui.photo import colour, srgb
from plgui.photo.reading import read_photo

PIXELS = (255 * srgb.encode(scene("coffee")[:96, 200:328])).round().astype(np.uint8)
LIGHT, DEEP, GREY = srgb.decode(PIXELS / 255), PIXELS * np.uint16(257), PIXELS[..., 1]
P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
TABLE = np.stack([np.arange(256) * 257] * 3).astype(np.uint16)
INKS = np.dstack([65535 - DEEP, 0 * DEEP[..., 0]])
CAMERA = [(271, "s", 0, "NIKON CORPORATION"), (272, "s", 0, "NIKON D750")]
SAVERS = {
    "16-bit CMYK TIFF": lambda path: tifffile.imwrite(path, INKS, photometric="separated"),
    "TIFF that names its camera": lambda path: tifffile.imwrite(path, DEEP, photometric="rgb", extratags=CAMERA),
    "grey TIFF that names its camera": lambda path: tifffile.imwrite(path, DEEP[..., 1], extratags=CAMERA),
    "half float TIFF": lambda path: tifffile.imwrite(path, LIGHT.astype(np.float16), photometric="rgb"),
    "32-bit TIFF": lambda path: tifffile.imwrite(path, DEEP * np.uint32(65537), photometric="rgb"),
    "big-endian BigTIFF": lambda path: tifffile.imwrite(path, DEEP, photometric="rgb", byteorder=">", bigtiff=True),
    "TIFF with spare channels": lambda path: tifffile.imwrite(
        path, np.dstack([DEEP, DEEP[..., :2]]), photometric="rgb", planarconfig="contig", extrasamples=(0, 0)
    ),
    "CMYK JPEG": lambda path: Image.fromarray(PIXELS).convert("CMYK").save(path, "JPEG", quality=100),
    "grey JPEG": lambda path: Image.fromarray(GREY).save(path, "JPEG", quality=100),
    "grey and alpha PNG": lambda path: Image.fromarray(np.dstack([GREY, GREY])).save(path, "PNG"),
    "grey palette PNG": lambda path: Image.fromarray(GREY).convert("P").save(path, "PNG"),
    "grey palette TIFF": lambda path: tifffile.imwrite(path, GREY, photometric="palette", colormap=TABLE),
    "grey inverted TIFF": lambda path: tifffile.imwrite(path, 65535 - DEEP[..., 1], photometric="miniswhite"),
}


def with_chunk(path, kind, data):
    png = imagecodecs.png_encode(PIXELS)
    path.write_bytes(
        png[:33] + struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)) + png[33:]
    )


@pytest.mark.parametrize("kind", SAVERS)
def test_each_kind_gives_the_same_light(tmp_path, kind):
    SAVERS[kind](tmp_path / "a")
    wanted = LIGHT[..., 1:2] if kind.startswith("grey") else LIGHT
    np.testing.assert_allclose(shown(tmp_path / "a"), wanted, atol=0.02 if "JPEG" in kind else 1e-3)


def test_a_tiff_file_that_is_named_as_a_raw_one_is_read_unless_it_may_be_a_preview(tmp_path):
    tifffile.imwrite(tmp_path / "a.nef", DEEP, photometric="rgb")
    np.testing.assert_allclose(shown(tmp_path / "a.nef"), LIGHT, atol=1e-3)
    tifffile.imwrite(tmp_path / "a.nef", PIXELS, photometric="rgb", extratags=CAMERA)
    with pytest.raises(plgui.PlguiError, match="convert it to DNG"):
        read_photo(tmp_path / "a.nef")


def test_a_heic_file_is_upright_and_deep_with_its_profile_and_camera(tmp_path, monkeypatch):
    exif = Image.Exif()
    exif.update({272: "Phone", 274: 6})
    picture = pillow_heif.from_bytes("RGB;16", (128, 96), DEEP.tobytes())
    profile = colour.SPACES["display-p3"].profile
    picture.save(tmp_path / "a.HEIC", quality=-1, chroma=444, exif=exif.tobytes(), icc_profile=profile)
    assert np.abs(shown(tmp_path / "a.HEIC") - np.rot90(LIGHT @ P3_TO_SRGB.T, -1)).mean() < 0.002
    assert read_photo(tmp_path / "a.HEIC").metadata.main[272] == "Phone"
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(plgui.PlguiError, match="pip install pillow-heif"):
        read_photo(tmp_path / "a.HEIC")


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (b"cICP", bytes([12, 13, 0, 1])),
        (b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)),
    ],
)
def test_a_png_file_may_state_its_primaries_without_a_profile(tmp_path, kind, data):
    with_chunk(tmp_path / "a.png", kind, data)
    np.testing.assert_allclose(shown(tmp_path / "a.png"), LIGHT @ P3_TO_SRGB.T, atol=0.002)


@pytest.mark.parametrize(("curve", "white"), [(16, 0.5806), (18, 0.75)])
def test_diffuse_white_is_1_in_the_hdr_curves(curve, white):
    assert np.interp(white, colour.LEVELS, colour.coded_curves_and_matrix(9, curve)[0][0]) == pytest.approx(1, abs=0.01)


def test_a_cameras_adobe_rgb_jpeg_needs_no_profile(tmp_path):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 65535, 0xA005: {1: "R03"}}
    Image.fromarray(PIXELS).save(tmp_path / "a.jpg", exif=exif)
    Image.fromarray(PIXELS).save(tmp_path / "b.jpg", icc_profile=imagecodecs.cms_profile("adobergb"))
    np.testing.assert_allclose(shown(tmp_path / "a.jpg"), shown(tmp_path / "b.jpg"), atol=0.003)


def test_a_lab_tiff_gives_its_colours(tmp_path):
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    ImageCms.profileToProfile(Image.fromarray(PIXELS), *profiles, outputMode="LAB").save(tmp_path / "a.tif")
    assert np.abs(shown(tmp_path / "a.tif") - LIGHT).mean() < 0.005


def test_unusable_bitmaps_are_refused_with_their_cause(tmp_path):
    tifffile.imwrite(tmp_path / "nan.tif", np.full((32, 32), np.nan, np.float32))
    tifffile.imwrite(tmp_path / "whole.tif", DEEP, photometric="rgb", compression="lzw")
    (tmp_path / "cut.tif").write_bytes((tmp_path / "whole.tif").read_bytes()[:-50])
    tifffile.imwrite(tmp_path / "vast.tif", shape=(16_000, 16_000), dtype=np.uint8)
    Image.fromarray(PIXELS).save(tmp_path / "profile.png", icc_profile=bytes(16) + b"RGB " + bytes(200))
    (tmp_path / "folder.png").mkdir()
    causes = {
        "nan.tif": "NaN",
        "cut.tif": "cut off",
        "vast.tif": "limit",
        "profile.png": "profile",
        "folder.png": "folder",
    }
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.png")
        causes["pipe.png"] = "not an ordinary file"
    for name, cause in causes.items():
        with pytest.raises(plgui.PlguiError, match=f"{name}: .*{cause}"):
            read_photo(tmp_path / name)


@pytest.mark.parametrize(("kind", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.int64, 1)])
def test_an_integer_array_has_its_documented_scale(kind, white):
    counts = np.random.default_rng(0).poisson(20 + 100 * LIGHT[..., 1])
    whole, real = (
        plgui.deblur(image, white, denoise_only=True).image for image in (counts.astype(kind), counts / white)
    )
    np.testing.assert_allclose(whole, real, rtol=0.01)
