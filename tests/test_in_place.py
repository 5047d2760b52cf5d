"""A file that is replaced by its result keeps all but its pixels."""

import os
import struct
import zlib
from collections import deque
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

from plgui.cli import main
from plgui.develop.development import Development
from plgui.export.in_place import Replacement
from plgui.job import Job
from plgui.photo.adjustments import Adjustments
from plgui.photo.colour import SPACES
from plgui.photo.reading import read_photo
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import sha256_of
from plgui.shake.model import STEADY
from plgui.training.shots import Camera, write_dng

PIXELS = data.astronaut()[100:164, 180:276]
DEEP = PIXELS.astype(np.uint16) * 257
NOTE = b"A maker's note, with offsets that nobody may move."
PROFILE = SPACES["prophoto"].profile


def replacement(path):
    development = Development.of(read_photo(path), Adjustments(exposure=-1))
    return development, Replacement(development, path, sha256_of(path).hex())


def halved(path):
    """Replace it by itself one stop darker, and check the light."""
    development, writer = replacement(path)
    photo = development.photo
    writer.add(photo.frame, photo.samples)
    deque(writer.write())
    result = read_photo(path)
    assert result.orientation == photo.orientation
    assert np.abs(result.samples - photo.samples / 2).mean() < 0.003
    np.testing.assert_array_equal(result.alpha, photo.alpha)
    assert os.listdir(path.parent) == [path.name]


def exif():
    tags = Image.Exif()
    tags.update({0x112: 6, 0x8769: {0x927C: NOTE, 0xA431: "serial 1"}, 0x8825: {1: "N", 2: (47.0, 36.0, 30.0)}})
    return tags


@pytest.mark.parametrize(
    ("pixels", "layout"),
    [
        (DEEP, {"iccprofile": PROFILE}),
        (DEEP, {"compression": "zlib", "predictor": True, "rowsperstrip": 10, "byteorder": ">"}),
        (PIXELS, {"compression": "lzw", "tile": (32, 32), "bigtiff": True}),
        (np.moveaxis(DEEP, 2, 0), {"planarconfig": "separate", "compression": "packbits"}),
        (np.dstack([DEEP, DEEP[..., 0]]), {"extrasamples": ["unassalpha"]}),
        (DEEP[..., 1], {"photometric": "minisblack"}),
        (PIXELS / np.float32(100), {"compression": "zlib", "predictor": True}),
    ],
    ids=["prophoto", "zip", "tiles", "planar", "alpha", "grey", "float"],
)
def test_a_tiff_file_keeps_its_depth_and_every_tag(tmp_path, pixels, layout):
    def tags():
        with tifffile.TiffFile(path) as tiff:
            return [
                {tag.name: tag.value for tag in page.tags if not tag.name.endswith(("Offsets", "Counts"))}
                for page in tiff.pages
            ]

    path, extra = tmp_path / "a.tif", [(274, "H", 1, 8), (700, "B", 9, b"<x:xmp/>\n"), (65000, "B", len(NOTE), NOTE)]
    with tifffile.TiffWriter(path, **{name: layout[name] for name in {"byteorder", "bigtiff"} & {*layout}}) as tiff:
        own = {"photometric": "rgb"} | {name: layout[name] for name in {*layout} - {"byteorder", "bigtiff"}}
        tiff.write(pixels, extratags=extra, metadata=None, **own)
        tiff.write(PIXELS[::8, ::8], subfiletype=1, metadata=None)
    before, size = tags(), path.stat().st_size
    halved(path)
    assert tags() == before
    assert path.stat().st_size < 1.4 * size
    np.testing.assert_array_equal(tifffile.imread(path, key=1), PIXELS[::8, ::8])


@pytest.mark.parametrize(
    "pixels", [DEEP, PIXELS[..., 0].copy(), np.dstack([PIXELS, PIXELS[..., 0]])], ids=["deep", "grey", "alpha"]
)
def test_a_png_file_keeps_its_depth_and_every_chunk(tmp_path, pixels):
    def chunk(name, content):
        return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))

    plain, path = bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels))), tmp_path / "a.png"
    head = plain[:33] + chunk(b"gAMA", struct.pack(">I", 55556)) + chunk(b"eXIf", exif().tobytes()[6:])
    tail = chunk(b"prVt", NOTE) + plain[-12:]
    path.write_bytes(head + plain[33:-12] + tail)
    halved(path)
    assert path.read_bytes().startswith(head)
    assert path.read_bytes().endswith(tail)


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"keep_rgb": True}], ids=["plain", "progressive", "rgb"]
)
def test_a_jpeg_file_keeps_its_profile_its_tags_and_what_follows_it(tmp_path, options):
    path = tmp_path / "a.jpg"
    Image.fromarray(PIXELS).save(path, exif=exif(), icc_profile=PROFILE, xmp=b"<x:xmp/>", comment="Party", **options)
    path.write_bytes(path.read_bytes() + NOTE)
    path.chmod(0o640)
    before, mode = Image.open(BytesIO(path.read_bytes())).info, path.stat().st_mode
    halved(path)
    after = Image.open(BytesIO(path.read_bytes())).info
    assert all(after[name] == before[name] for name in ("exif", "icc_profile", "xmp", "comment"))
    assert path.read_bytes().endswith(b"\xff\xd9" + NOTE)
    assert path.stat().st_mode == mode


def test_a_jpeg_files_second_picture_can_still_be_found(tmp_path):
    path, second = tmp_path / "a.jpg", Image.fromarray(PIXELS[:32, :32])
    Image.fromarray(PIXELS).save(path, "MPO", save_all=True, append_images=[second], exif=exif())

    def second_picture():
        image = Image.open(BytesIO(path.read_bytes()))
        image.seek(1)
        return np.asarray(image)

    before = second_picture()
    halved(path)
    np.testing.assert_array_equal(second_picture(), before)


def test_a_file_that_changed_meanwhile_or_a_cancelled_save_is_left_alone(tmp_path):
    Image.fromarray(PIXELS).save(path := tmp_path / "a.png")
    original, (development, writer) = path.read_bytes(), replacement(path)
    steps = Job.with_shake(development.photo, STEADY, "cpu").export(writer)
    assert 1 in steps
    assert path.read_bytes() == original
    Image.fromarray(PIXELS[::-1]).save(path)
    with pytest.raises(PlguiError, match="another program has changed it"):
        deque(steps)
    np.testing.assert_array_equal(imagecodecs.png_decode(path.read_bytes()), PIXELS[::-1])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.dng", "RAW"),
        ("raw.tif", "RAW"),
        ("a.webp", "not a TIFF"),
        ("cmyk.jpg", "CMYK"),
        ("few.png", "few colours"),
        ("gone.png", "missing"),
    ],
)
def test_what_cannot_be_replaced_is_refused_before_the_window_opens(tmp_path, capsys, name, cause):
    for raw in ("a.dng", "raw.tif"):
        write_dng(tmp_path / raw, PIXELS / 255, Camera(400), np.random.default_rng(0))
    for other, mode in (("a.webp", "RGB"), ("cmyk.jpg", "CMYK"), ("few.png", "P")):
        Image.fromarray(PIXELS).convert(mode).save(tmp_path / other)
    assert main(["--edit-in-place", str(tmp_path / name)]) == 1
    assert cause in capsys.readouterr().err
