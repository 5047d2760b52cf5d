import json
import random
import shutil
import struct
from dataclasses import replace
from io import BytesIO

import cv2
import dng
import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile
from helpers import PATH, read_png, scene, shown
from PIL import Image

import plgui
from plgui.develop.development import Development
from plgui.edits.file import encode
from plgui.edits.model import Edits, Identity
from plgui.edits.store import Store
from plgui.photo.adjustments import Adjustments, Stroke
from plgui.photo.model import block_means
from plgui.photo.mosaic import BAYER, X_TRANS
from plgui.photo.orientation import Box
from plgui.photo.raw_metadata import raw_metadata
from plgui.photo.reading import read_photo
from plgui.photo.shading import shading_of
from plgui.shake.model import Shake

LIGHT = 0.55 * scene("coffee")[:192, 150:438]
LARGE = cv2.resize(LIGHT, (720, 600))
CROP = {"DefaultCropOrigin": ("H", 2, (37, 11)), "DefaultCropSize": ("2I", 2, (400, 2, 320, 2))}
LAYOUTS = {
    **{f"Bayer {index}": {"tile": np.roll(BAYER, divmod(index, 2), (0, 1))} for index in range(4)},
    "Bayer with margins": {"tile": BAYER, "margins": (26, 152)},
    "X-Trans with margins": {"tile": X_TRANS, "margins": (12, 30), "light": LARGE},
    "uneven black": {"tile": BAYER[::-1], "black": [[500, 540], [580, 620]]},
    "linear": {},
    "monochrome": {"light": LIGHT[..., 1:2]},
    "oblong pixels": {"tile": BAYER, "DefaultScale": ("2I", 2, (3, 2, 1, 1))},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_agrees_with_libraws_own_development(tmp_path, name):
    dng.write(tmp_path / "a.dng", **{"light": LIGHT, **LAYOUTS[name]})
    ours, theirs = shown(tmp_path / "a.dng"), dng.by_libraw(tmp_path / "a.dng")
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(block_means(ours, 24), block_means(theirs, 24), atol=0.006, rtol=0.012)


def test_a_linear_file_may_have_a_black_level_for_each_colour(tmp_path):
    """The planes' spans then differ. The white balance evens them out, but for a common factor."""
    dng.write(tmp_path / "a.dng", LIGHT, black=[500, 560, 620])
    ours = block_means(shown(tmp_path / "a.dng"), 24)
    factor = ours.mean() / LIGHT.mean()
    assert factor == pytest.approx(1, abs=0.005)
    np.testing.assert_allclose(ours / factor, block_means(LIGHT, 24), atol=0.001)


def test_a_pattern_that_libraw_misreads_is_refused(tmp_path):
    dng.write(tmp_path / "a.dng", LIGHT, np.kron(BAYER, np.ones((2, 2), int)))
    with pytest.raises(plgui.PlguiError, match="colour filter"):
        read_photo(tmp_path / "a.dng")


@pytest.mark.parametrize("orientation", [1, 6])
def test_the_default_crop_is_applied(tmp_path, orientation):
    dng.write(tmp_path / "a.dng", LIGHT, BAYER, margins=(4, 8), Orientation=("H", 1, orientation), **CROP)
    ours, wanted = shown(tmp_path / "a.dng"), np.rot90(LIGHT[11:171, 37:237], -(orientation == 6))
    assert ours.shape == wanted.shape
    np.testing.assert_allclose(block_means(ours, 8), block_means(wanted, 8), atol=0.03)


def test_edits_of_version_2_keep_their_place_on_a_cropped_photo(tmp_path):
    dng.write(tmp_path / "a.dng", LIGHT, BAYER, **CROP)
    dng.write(tmp_path / "whole.dng", LIGHT, BAYER)
    brush, shake = Adjustments(protected=(Stroke(((100, 50),), 9),)), Shake.along(PATH, np.linspace(0, 3, 8))
    old = Edits(Box(50, 20, 64, 64), shake, adjustments=brush, roll_regions=(Box(0, 0, 32, 32),))
    document = json.loads(encode(old, Identity.of(tmp_path / "whole.dng", read_photo(tmp_path / "whole.dng"))))
    del document["method"], document["solver"]
    (tmp_path / "a.dng.plgui.json").write_text(json.dumps(document | {"version": 2}))
    store = Store.of(tmp_path / "a.dng", read_photo(tmp_path / "a.dng"))
    new = store.load()[0]
    assert (new.region, new.roll_regions) == (Box(13, 9, 64, 64), (Box(0, 0, 32, 32),))
    assert new.adjustments.protected == (Stroke(((63, 39),), 9),)
    np.testing.assert_allclose(
        new.shake.at(-100 - 80j).key_points, shake.at(37 + 11j - 144 - 96j).key_points, atol=1e-4
    )
    store.save(new)
    assert replace(store.load()[0], shake=None) == replace(new, shake=None)


def test_the_gain_map_is_applied_after_restoring(tmp_path):
    across, down = np.meshgrid(np.linspace(0, 1, 288), np.linspace(0, 1, 192))
    gains = np.dstack([1 + 2 * across, 1 + down, np.full_like(down, 1.5)])
    red, green, blue = (gains[::191, ::287, colour] for colour in range(3))
    maps = dng.gain_maps((192, 288), {(0, 0): red, (0, 1): green, (1, 0): green, (1, 1): blue})
    shaded = (LIGHT @ dng.CAMERA_FROM_SRGB.T / gains) @ np.linalg.inv(dng.CAMERA_FROM_SRGB).T
    dng.write(tmp_path / "a.dng", shaded, BAYER, OpcodeList2=("B", len(maps), maps), **CROP)
    dng.write(tmp_path / "plain.dng", shaded, BAYER, **CROP)
    photo, wanted = read_photo(tmp_path / "a.dng"), block_means(LIGHT[11:171, 37:237], 20)
    np.testing.assert_array_equal(photo.samples, read_photo(tmp_path / "plain.dng").samples)
    result = plgui.deblur(tmp_path / "a.dng", denoise_only=True, exposure=0).image
    np.testing.assert_allclose(block_means(result, 20), wanted, atol=0.015)
    small = photo.miniature(Box(40, 20, 160, 140), 2)
    ones = np.ones((7, 8, 3), np.float32)
    np.testing.assert_allclose(small.unshaded(ones, small.frame), block_means(gains[31:171, 77:237], 20), atol=0.02)


def test_any_damage_to_a_gain_map_gives_finite_gains_or_a_refusal():
    rng, refused = random.Random(0), 0
    whole = dng.gain_maps((64, 96), {(0, 0): np.ones((3, 4)), (1, 1): np.full((2, 2), 2.0)})
    for _ in range(600):
        data, place = bytearray(whole), rng.randrange(len(whole)) // 4 * 4
        data[place : place + 4] = rng.choice([rng.randbytes(4), b"\xff" * 4, bytes(4), struct.pack(">I", 7), b""])
        try:
            shading = shading_of([bytes(data)], Box(0, 0, 96, 64), BAYER, 3)
            assert shading is None or np.isfinite(shading.applied(np.ones((4, 4, 3)), Box(0, 0, 96, 64))).all()
        except plgui.PlguiError:
            refused += 1
    assert 100 < refused < 500


def test_baseline_exposure_feeds_only_the_automatic_brightness(tmp_path):
    dng.write(tmp_path / "a.dng", LIGHT, BAYER)
    dng.write(tmp_path / "b.dng", LIGHT, BAYER, BaselineExposure=("2i", 1, (3, 2)))
    np.testing.assert_array_equal(shown(tmp_path / "a.dng"), shown(tmp_path / "b.dng"))
    plain, lifted = (Development.of(read_photo(tmp_path / name)).exposure for name in ("a.dng", "b.dng"))
    assert plain < 1.4
    assert lifted == pytest.approx(1.5)


def test_compressed_data_that_is_cut_off_is_refused(tmp_path):
    dng.write(tmp_path / "a.dng", LIGHT, BAYER)
    with tifffile.TiffFile(tmp_path / "a.dng", mode="r+") as tiff:
        page = tiff.pages.first
        data, start = imagecodecs.ljpeg_encode(page.asarray(), bitspersample=14), page.dataoffsets[0]
        page.tags["Compression"].overwrite(7)
        page.tags["StripByteCounts"].overwrite(len(data))
    whole = (tmp_path / "a.dng").read_bytes()[:start] + data
    (tmp_path / "a.dng").write_bytes(whole)
    np.testing.assert_allclose(block_means(shown(tmp_path / "a.dng"), 24), block_means(LIGHT, 24), atol=0.01)
    (tmp_path / "a.dng").write_bytes(whole[:-2])
    with pytest.raises(plgui.PlguiError, match="cut off"):
        read_photo(tmp_path / "a.dng")


@pytest.mark.parametrize("name", ["夜 の 写真.DNG", "wrong.jpg", "wrong.tif", "none", "\udcff.dng"])
def test_a_raw_file_is_read_whatever_its_name(tmp_path, name):
    dng.write(tmp_path / "a.dng", LIGHT, BAYER)
    try:
        shutil.copy(tmp_path / "a.dng", tmp_path / name)
    except OSError, UnicodeError:
        pytest.skip("this file system does not allow the name")
    np.testing.assert_array_equal(shown(tmp_path / name), shown(tmp_path / "a.dng"))


def test_the_camera_is_named_in_containers_that_are_not_tiff(tmp_path, shot):
    main, shooting = Image.Exif(), Image.Exif()
    main[272], shooting[34855] = "Canon EOS", 6400
    first, second = main.tobytes()[6:], shooting.tobytes()[6:]
    files = {
        "CR3": b"\0\0\0\x18ftypcrx CMT1" + first + b"\0\0\0\0CMT2" + second,
        "RAF": b"FUJIFILMCCD-RAW \xff\xd8\xff\xe1\0\0Exif\0\0" + first,
        "MRW": b"\0MRM\0\0\0\0\0TTW\0\0\n\0" + first,
        "ORF": first[:2] + b"OR" + first[4:],
        "CRW": b"II\x1a\0\0\0HEAPCCDR" + bytes(99) + b"Canon\0Canon EOS\0",
    }
    with rawpy.imread(str(shot.path)) as raw:
        found = {kind: raw_metadata(raw, BytesIO(data)) for kind, data in files.items()}
    assert {each.main[272] for each in found.values()} == {"Canon EOS"}
    assert found["CR3"].exif[34855] == 6400


@pytest.mark.parametrize("side", [24, 96, 400])
@pytest.mark.parametrize(("light", "wanted"), [(-1, 0), (0, 0), (9, 1)], ids=["zeros", "black", "clipped"])
def test_a_blank_frame_stays_blank(tmp_path, side, light, wanted):
    dng.write(tmp_path / "a.dng", np.full((side, side + 8, 3), light, np.float32), BAYER)
    assert plgui.deblur(tmp_path / "a.dng", exposure=0, output=tmp_path / "a.png").kernel.size == 1
    np.testing.assert_allclose(read_png(tmp_path / "a.png"), wanted, atol=0.03)
