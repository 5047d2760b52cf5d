"""What today's cameras and converters write, and LibRaw alone gets wrong."""

import struct

import cv2
import dng
import numpy as np
import pytest
import tifffile
from helpers import scene, shown

import plgui
from plgui.photo.distortion import warp_of
from plgui.photo.model import block_means
from plgui.photo.mosaic import BAYER
from plgui.photo.orientation import Box
from plgui.photo.reading import read_photo
from plgui.photo.srgb import XYZ_FROM_SRGB

LIGHT = 0.55 * scene("coffee")[:192, 150:438]
GREY = np.full((192, 288, 3), 0.2, np.float32)
OF_A_CAMERA = dict.fromkeys(("DNGVersion", "ColorMatrix1", "CalibrationIlluminant1", "BlackLevel"))
OF_A_CAMERA["Make"] = "s", 0, "SONY"
"""Leaves a TIFF file that LibRaw takes for the RAW file of a camera that it does not know."""


def colour_of(picture):
    means = picture.mean((0, 1))
    return means / means[1]


def denoised(path):
    return plgui.deblur(path, denoise_only=True, exposure=0).image


def under(light, white):
    """The sRGB colours that the camera's matrix gives a light with this chromaticity."""
    return light * (np.linalg.inv(XYZ_FROM_SRGB) @ (*white, 1 - sum(white)) / white[1]).astype(np.float32) / 2


def test_samples_that_the_camera_has_balanced_are_not_balanced_again(tmp_path):
    luma = np.linspace(700, 1500, 640 * 512 // 2).astype(np.uint64)
    packed = (luma | luma << 12 | 2048 << 24 | 2048 << 36).astype("<u8").view(np.uint8).reshape(-1, 8)[:, :6]
    tags = {"Make": ("s", 0, "NIKON CORPORATION"), "Model": ("s", 0, "NIKON D810")}
    tags["AsShotNeutral"] = "2I", 3, dng.fractions([0.5, 1, 0.7])
    extra = [(dng.CODES[name], *value, True) for name, value in tags.items()]
    tifffile.imwrite(tmp_path / "a.nef", packed.reshape(512, 640, 3), photometric="rgb", extratags=extra)
    with tifffile.TiffFile(tmp_path / "a.nef", mode="r+") as tiff:
        tiff.pages.first.tags["Compression"].overwrite(34713)
        tiff.pages.first.tags["BitsPerSample"].overwrite((14, 14, 14))
    photo = read_photo(tmp_path / "a.nef")
    assert not photo.rendered
    np.testing.assert_allclose(colour_of(shown(tmp_path / "a.nef")), 1, atol=0.02)


@pytest.mark.parametrize("white", [(0.4476, 0.4074), (0.3127, 0.329)], ids=["tungsten", "daylight"])
def test_a_white_that_is_given_as_a_chromaticity_becomes_grey(tmp_path, white):
    from_xyz, drift = dng.CAMERA_FROM_SRGB @ np.linalg.inv(XYZ_FROM_SRGB), np.array([1.1, 1, 0.85])
    tags = {"AsShotNeutral": None, "AsShotWhiteXY": ("2I", 2, dng.fractions(white))}
    tags |= {
        "ColorMatrix2": ("2i", 9, dng.fractions(drift[:, None] * from_xyz)),
        "CalibrationIlluminant2": ("H", 1, 17),
    }
    seen = under(GREY, white) @ dng.CAMERA_FROM_SRGB.T * (drift if white[0] > 0.4 else 1)
    dng.write(tmp_path / "a.dng", seen @ np.linalg.inv(dng.CAMERA_FROM_SRGB).T, BAYER, **tags)
    np.testing.assert_allclose(colour_of(shown(tmp_path / "a.dng")), 1, atol=0.015)


def test_with_no_white_balance_it_is_measured_from_the_picture(tmp_path):
    dng.write(tmp_path / "a.dng", under(LIGHT[..., 1:2], (0.4476, 0.4074)), BAYER, AsShotNeutral=None)
    np.testing.assert_allclose(colour_of(shown(tmp_path / "a.dng")), 1, atol=0.03)


@pytest.mark.parametrize("black", [[[63.75]], [[63.75, 64.5], [62.25, 63.9]], np.arange(60.5, 76).reshape(4, 4)])
def test_a_black_level_keeps_its_fraction_and_its_pattern(tmp_path, black):
    stated = {"BlackLevel": ("2I", np.size(black), dng.fractions(black))}
    dng.write(tmp_path / "a.dng", GREY * 0 + 8 / dng.WHITE, BAYER, black, margins=(2, 6), **stated)
    np.testing.assert_allclose(shown(tmp_path / "a.dng").mean((0, 1)) * dng.WHITE, 8, atol=0.3)


def test_a_gain_map_for_the_demosaiced_picture_has_a_plane_for_each_colour(tmp_path):
    corners = np.array([[[2, 1.5, 1.1], [1, 1, 1]], [[1, 1, 1], [1.2, 1.4, 1.9]]], np.float32)
    down, across = (np.linspace((1, 0), (0, 1), side) for side in (192, 288))
    gains = np.einsum("yi,ijc,xj->yxc", down, corners, across)
    data = struct.pack(">10I4dI", 0, 0, 192, 288, 0, 3, 1, 1, 2, 2, 1, 1, 0, 0, 3) + corners.astype(">f4").tobytes()
    shaded = (GREY @ dng.CAMERA_FROM_SRGB.T / gains) @ np.linalg.inv(dng.CAMERA_FROM_SRGB).T
    dng.write(tmp_path / "a.dng", shaded, BAYER, OpcodeList3=dng.opcode_list((9, data)))
    np.testing.assert_allclose(block_means(denoised(tmp_path / "a.dng"), 24), 0.2, atol=0.004)


@pytest.mark.parametrize("warp_first", [False, True])
def test_distortion_colour_fringes_and_vignetting_are_corrected(tmp_path, warp_first):
    light, lens = (
        cv2.GaussianBlur(LIGHT, (0, 0), 1.5),
        [(size, -0.12, 0.01, 0, 0.004, -0.003) for size in (1.01, 1, 0.99)],
    )
    centre, (y, x) = np.array([0.47 * 288, 0.52 * 192]), np.mgrid[:192, :288] + 0.5
    radius = np.hypot(0.53 * 288, 0.52 * 192)
    sensor_x, sensor_y, planes = (x - centre[0]) / radius, (y - centre[1]) / radius, []
    for plane, (k0, k1, k2, _, t0, t1) in zip(np.moveaxis(light @ dng.CAMERA_FROM_SRGB.T, 2, 0), lens, strict=True):
        u, v = sensor_x, sensor_y
        for _ in range(30):  # The place in the true picture that each sample saw.
            r = u * u + v * v
            scale = k0 + k1 * r + k2 * r * r
            u, v = (
                (sensor_x - 2 * t0 * u * v - t1 * (r + 2 * u * u)) / scale,
                (sensor_y - 2 * t1 * u * v - t0 * (r + 2 * v * v)) / scale,
            )
        places = [np.float32(axis * radius + middle - 0.5) for axis, middle in zip((u, v), centre, strict=True)]
        darkening = 1 + 0.8 * (u * u + v * v if warp_first else sensor_x**2 + sensor_y**2)
        planes.append(cv2.remap(np.float32(plane), *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT) / darkening)
    opcodes = (3, struct.pack(">7d", 0.8, 0, 0, 0, 0, 0.47, 0.52)), dng.warp(*lens, centre=(0.47, 0.52))
    tags = {"OpcodeList3": dng.opcode_list(*opcodes[:: -1 if warp_first else 1]), "Orientation": ("H", 1, 6)}
    tags |= {"DefaultCropOrigin": ("H", 2, (8, 6)), "DefaultCropSize": ("H", 2, (270, 180))}
    dng.write(tmp_path / "a.dng", np.dstack(planes) @ np.linalg.inv(dng.CAMERA_FROM_SRGB).T, black=0, **tags)
    errors = np.abs(denoised(tmp_path / "a.dng") - np.rot90(light[6:186, 8:278], -1))
    assert errors.mean() < 0.002
    assert np.percentile(errors, 99) < 0.012
    photo, points = read_photo(tmp_path / "a.dng"), np.array([[3.0, 4.0], [170, 200]])
    np.testing.assert_allclose(photo.finished_places(photo.sensor_places(points)), points, atol=0.01)


def test_any_damage_to_a_warp_gives_a_finite_picture_or_a_refusal():
    rng, frame, refused = np.random.default_rng(0), Box(0, 0, 96, 64), 0
    whole = dng.opcode_list(dng.warp((1, -0.1, 0, 0, 0, 0)))[2]
    for _ in range(200):
        data, place = bytearray(whole), rng.integers(len(whole)) // 4 * 4
        data[place : place + 4] = [rng.bytes(4), b"\xff" * 4, b""][rng.integers(3)]
        try:
            if warp := warp_of(bytes(data), frame):
                source = warp.source_of(frame, frame)
                assert np.isfinite(
                    warp.applied(np.ones((*source[:1:-1], 3), np.float32), source, frame, (96, 64))
                ).all()
        except plgui.PlguiError:
            refused += 1
    assert 40 < refused < 180


def test_a_cameras_own_crop_is_applied_and_its_masked_margin_gives_the_black(tmp_path):
    light = np.pad(LIGHT, ((8, 8), (24, 16), (0, 0)))
    crop = {"DefaultCropOrigin": ("I", 2, (24, 8)), "DefaultCropSize": ("I", 2, (288, 192))}
    dng.write(tmp_path / "a.arw", light, BAYER, **OF_A_CAMERA, **crop)
    wanted = LIGHT @ dng.CAMERA_FROM_SRGB.T / dng.CAMERA_FROM_SRGB.sum(1)
    picture = shown(tmp_path / "a.arw")
    picture *= wanted.mean() / picture.mean()
    np.testing.assert_allclose(block_means(picture, 24), block_means(wanted, 24), atol=0.004)


def test_an_unknown_camera_whose_black_cannot_be_told_is_refused(tmp_path):
    dng.write(tmp_path / "a.arw", LIGHT, BAYER, black=2048, **OF_A_CAMERA)
    with pytest.raises(plgui.PlguiError, match=r"does not know its camera.*black level"):
        read_photo(tmp_path / "a.arw")


def in_jpeg_xl(source, target, change=lambda pixels: pixels, **more):
    """As converters write it: in tiles, in a directory of its own under a thumbnail's."""
    with tifffile.TiffFile(source) as tiff:
        page, names = tiff.pages.first, ("DNGVersion", "Make", "Model", "ColorMatrix1", "AsShotNeutral")
        pixels, photometric = change(page.asarray()), page.photometric
        tags = [
            (tag.code, tag.dtype, tag.count, tag.value, True)
            for tag in page.tags
            if tag.code > 33000 or tag.name in names
        ]
    first = [tag for tag in tags if tag[0] in [dng.CODES[name] for name in names]]
    rest = [tag for tag in tags if tag not in first] + [(int(code[1:]), *value, True) for code, value in more.items()]
    with tifffile.TiffWriter(target) as tiff:
        tiff.write(np.zeros((16, 24, 3), np.uint8), subfiletype=1, subifds=1, extratags=first, metadata=None)
        settings = {"compression": 52546, "compressionargs": {"lossless": True, "effort": 1}, "tile": (128, 128)}
        tiff.write(
            pixels, photometric="rgb" if pixels.ndim == 3 else "minisblack", extratags=rest, metadata=None, **settings
        )
    with tifffile.TiffFile(target, mode="r+") as tiff:
        tiff.pages.first.pages[0].tags["PhotometricInterpretation"].overwrite(photometric)


@pytest.mark.parametrize("kind", ["linear", "mosaic", "interleaved"])
def test_jpeg_xl_gives_the_same_samples_as_no_compression(tmp_path, kind):
    def interleaved(pixels):
        return np.block([[pixels[row::2, column::2] for column in range(2)] for row in range(2)])

    dng.write(tmp_path / "plain.dng", LIGHT, None if kind == "linear" else BAYER)
    settings = {"change": interleaved, "_50975": ("H", 1, 2), "_52547": ("H", 1, 2)} if kind == "interleaved" else {}
    in_jpeg_xl(tmp_path / "plain.dng", tmp_path / "a.dng", **settings)
    np.testing.assert_array_equal(shown(tmp_path / "a.dng"), shown(tmp_path / "plain.dng"))
    (tmp_path / "a.dng").write_bytes((tmp_path / "a.dng").read_bytes()[:-900])
    with pytest.raises(plgui.PlguiError, match="cut off"):
        read_photo(tmp_path / "a.dng")


def test_the_curve_of_a_lossy_file_is_undone(tmp_path):
    dng.write(tmp_path / "plain.dng", LIGHT, black=0)
    squares = dng.opcode_list((8, struct.pack(">9I3d", 0, 0, 192, 288, 0, 3, 1, 1, 2, 0, 0, 1)))
    roots = lambda pixels: np.sqrt(pixels * float(dng.WHITE)).round().astype(np.uint16)  # noqa: E731
    in_jpeg_xl(tmp_path / "plain.dng", tmp_path / "a.dng", roots, _51009=squares)
    np.testing.assert_allclose(shown(tmp_path / "a.dng"), shown(tmp_path / "plain.dng"), atol=0.002)


def test_a_tiny_dng_is_called_small_and_not_damaged(tmp_path):
    dng.write(tmp_path / "a.dng", LIGHT[:16, :16], BAYER)
    with pytest.raises(plgui.PlguiError, match="16 by 16 pixels, and each side must be at least 22"):
        read_photo(tmp_path / "a.dng")
