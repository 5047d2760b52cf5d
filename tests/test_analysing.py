import json
from dataclasses import replace
from io import BytesIO

import dng
import numpy as np
import pytest
from helpers import PATH, read_png, scene, with_saved_shake
from PIL import Image

import plgui
from plgui.analysis import analysing
from plgui.cli import main
from plgui.cli.arguments import parsed
from plgui.edits.store import Store
from plgui.edits.summaries import recalled
from plgui.photo import srgb
from plgui.photo.mosaic import BAYER
from plgui.photo.reading import read_photo
from plgui.photo.thumbnails import embedded_thumbnail, packed
from plgui.shake.model import Shake
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, add_preview, shaken, write_dng


def shoot(path, kernel):
    write_dng(path, shaken(scene("astronaut"), kernel)[40:200, 130:330], Camera(600), np.random.default_rng(0))
    return path


def report(capsys, *words, status=0):
    assert main([*map(str, words), "--json"]) == status
    return json.loads(capsys.readouterr().out)["files"]


def test_a_shoot_is_analysed_once_and_the_users_edits_stay(tmp_path, capsys):
    found = shoot(tmp_path / "1.dng", kernel_of(PATH))
    (tmp_path / "2.dng").write_text("nonsense")
    with_saved_shake(shoot(tmp_path / "3.dng", kernel_of(-PATH)), Shake.along(-PATH))
    (damaged := tmp_path / "4.dng.plgui.json").write_text("{")
    shoot(tmp_path / "4.dng", kernel_of(PATH[:, ::-1]))
    mine = (tmp_path / "3.dng.plgui.json").read_bytes()
    first = report(capsys, "analyse", tmp_path, status=1)
    outcomes = [("done", "Rescued"), ("failed", None), ("skipped", "Rescued"), ("failed", None)]
    assert [(each["status"], each["standing"]) for each in first] == outcomes
    assert (first[0]["verdict"], first[0]["gain"] > 1) == ("Shake found", True)
    assert ((tmp_path / "3.dng.plgui.json").read_bytes(), damaged.read_text()) == (mine, "{")
    assert report(capsys, "analyse", found) == [first[0] | {"status": "skipped"}]
    (exported,) = report(capsys, "deblur", found, "-o", tmp_path / "out")
    assert (exported["reason"], exported["gain"]) == (first[0]["reason"], first[0]["gain"])

    assert recalled(found) is not None
    with_saved_shake(found, Shake.along(2 * PATH))
    assert recalled(found) is None


@pytest.mark.parametrize("shake", [None, Shake.along(PATH)], ids=["sliders", "a path"])
def test_edits_that_are_made_during_an_analysis_stay(tmp_path, shake):
    Image.fromarray((255 * scene("coffee")[:64, :64]).astype(np.uint8)).save(path := tmp_path / "a.png")
    *_, analysis = analysing(path, photo := read_photo(path), "cpu")
    store, edits = Store.of(path, photo), analysis.before
    store.save(replace(edits, shake=shake, adjustments=replace(edits.adjustments, grain=0.5)))
    assert analysis.keep() == (shake is None)
    saved = store.load()[0]
    assert saved.adjustments.grain == 0.5
    np.testing.assert_array_equal(saved.shake.kernel, (shake or analysis.after.shake).kernel)


def test_the_window_takes_several_photos():
    assert [path.name for path in parsed(["a.jpg", "b.dng"]).photos] == ["a.jpg", "b.dng"]


@pytest.mark.parametrize("name", ["a.dng", "a.jpg"])
def test_a_thumbnail_is_upright_and_comes_from_the_preview(tmp_path, name):
    pixels, path = (255 * srgb.encode(scene("coffee"))).astype(np.uint8), tmp_path / name
    if name == "a.dng":
        dng.write(path, np.zeros((400, 600, 3)), BAYER, Orientation=("H", 1, 6))
        assert embedded_thumbnail(path) is None
        add_preview(path, pixels[::2, ::2])
    else:
        (exif := Image.Exif())[0x112] = 6
        Image.fromarray(pixels).save(path, exif=exif)
    thumbnail = Image.open(BytesIO(packed(embedded_thumbnail(path))))
    wanted = Image.fromarray(np.rot90(pixels, -1)).resize(thumbnail.size)
    assert thumbnail.height == 1.5 * thumbnail.width
    assert np.abs(np.subtract(thumbnail, wanted, dtype=float)).mean() < 8


def test_a_long_edge_averages_the_light_and_never_enlarges(tmp_path):
    pixels = np.zeros((40, 64, 4), np.uint8)
    pixels[:, ::2, :3], pixels[:20, :, 3], pixels[:10, 1::2, 3] = 255, 255, 0
    Image.fromarray(pixels).save(source := tmp_path / "lines.png")
    assert main(["deblur", str(source), "--denoise-only", "--long-edge", "32", "-o", str(tmp_path / "half.png")]) == 0
    half = read_png(tmp_path / "half.png")
    assert half.shape == (20, 32, 4)
    np.testing.assert_allclose(half[7], [[*[srgb.encode(np.array(0.5))] * 3, 1]] * 32, atol=0.01)
    np.testing.assert_allclose(half[2], [[1, 1, 1, 0.5]] * 32, atol=0.01, err_msg="hidden pixels lend no colour")
    plgui.deblur(source, denoise_only=True, output=tmp_path / "same.jpg", long_edge=500)
    assert Image.open(tmp_path / "same.jpg").size == (64, 40)
    with pytest.raises(plgui.PlguiError, match="long edge"):
        plgui.deblur(source, output=tmp_path / "no.png", long_edge=0)
