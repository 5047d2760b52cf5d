"""Edits follow their photo, and outlast other programs and other windows."""

import json
import shutil
from dataclasses import replace

import dng
import numpy as np
import pytest
from helpers import PATH, scene

from plgui.edits.file import encode
from plgui.edits.model import Edits, Identity
from plgui.edits.store import Store
from plgui.photo.adjustments import Adjustments, Stroke
from plgui.photo.mosaic import BAYER
from plgui.photo.orientation import Box
from plgui.photo.reading import read_photo
from plgui.shake.model import Shake

LIGHT = 0.5 * scene("coffee")[:96, :128]
EDITS = Edits(Box(30, 20, 64, 64), Shake.along(PATH), frozenset({1}), adjustments=Adjustments(grain=0.5))


def store_of(path):
    return Store.of(path, read_photo(path))


def edited(path, light=LIGHT, grain=0.5):
    dng.write(path, light, BAYER)
    store_of(path).save(replace(EDITS, adjustments=Adjustments(grain=grain)))
    return path


def rate(path):
    path.write_bytes(path.read_bytes().replace(b"Model 1", b"Model 2"))


def grain_of(path):
    edits, problem = store_of(path).load()
    assert problem is None
    return edits and edits.adjustments.grain


def test_a_renamed_photo_finds_its_edits_and_they_then_take_its_name(tmp_path):
    path = edited(tmp_path / "a.dng").rename(tmp_path / "b.dng")
    rate(path)
    assert grain_of(path) == 0.5
    store_of(path).save(EDITS)
    assert [place.name for place in tmp_path.glob("*.json")] == ["b.dng.plgui.json"]


def test_a_photo_that_is_moved_alone_finds_its_edits(tmp_path):
    (tmp_path / "best").mkdir()
    assert grain_of(edited(tmp_path / "a.dng").rename(tmp_path / "best" / "b.dng")) == 0.5


def test_photos_that_take_each_others_names_keep_their_own_edits(tmp_path):
    first, second = edited(tmp_path / "1.dng", grain=0.1), edited(tmp_path / "2.dng", LIGHT[::-1], 0.2)
    third = second.rename(tmp_path / "3.dng")
    first.rename(second)
    for _ in range(2):
        for path, grain in ((second, 0.1), (third, 0.2)):
            assert store_of(path).load()[0].adjustments.grain == grain
            store_of(path).save(store_of(path).load()[0])


def test_a_copy_starts_afresh_and_leaves_the_originals_edits(tmp_path):
    copy = tmp_path / "copy.dng"
    shutil.copy(edited(tmp_path / "a.dng"), copy)
    assert grain_of(copy) is None
    store_of(copy).save(replace(EDITS, adjustments=Adjustments(grain=1)))
    assert (grain_of(tmp_path / "a.dng"), grain_of(copy)) == (0.5, 1)


def test_a_copy_does_not_take_away_the_edits_of_an_original_that_was_rated_since(tmp_path):
    copy = tmp_path / "copy.dng"
    shutil.copy(edited(tmp_path / "a.dng"), copy)
    rate(tmp_path / "a.dng")
    store_of(copy).save(replace(EDITS, adjustments=Adjustments(grain=1)))
    assert (grain_of(tmp_path / "a.dng"), grain_of(copy)) == (0.5, 1)


def test_edits_in_the_data_folder_outlive_a_rating(tmp_path):
    (tmp_path / "a.dng.plgui.json").mkdir()
    edited(tmp_path / "a.dng")
    (tmp_path / "a.dng.plgui.json").rmdir()
    rate(tmp_path / "a.dng")
    assert grain_of(tmp_path / "a.dng") == 0.5


def test_edits_of_version_4_know_a_photo_that_has_been_rated_since(tmp_path):
    numbers = (np.arange(96 * 128).reshape(96, 128, 1) * 7919 % 101 + 4000) / dng.WHITE
    numbers[14, 50] = 0.9
    dng.write(tmp_path / "a.dng", numbers, black=[[63.75]], BlackLevel=("2I", 1, (255, 4)))
    saved = Identity(
        "0" * 64, "a8c1ffd7302cca820796af324323c700856bcefa1ec148e217b7abdc24dbfab6"
    )  # As version 3's own reader gave it.
    (tmp_path / "a.dng.plgui.json").write_text(json.dumps(json.loads(encode(EDITS, saved)) | {"version": 4}))
    assert grain_of(tmp_path / "a.dng") == 0.5
    dng.write(tmp_path / "a.dng", numbers[::-1], black=[[63.75]], BlackLevel=("2I", 1, (255, 4)))
    assert "another photo" in store_of(tmp_path / "a.dng").load()[1]


def test_edits_of_version_4_move_with_a_cameras_own_crop(tmp_path):
    crop = {"DefaultCropOrigin": ("I", 2, (24, 8)), "DefaultCropSize": ("I", 2, (128, 96)), "DNGVersion": None}
    dng.write(tmp_path / "a.arw", np.pad(LIGHT, ((8, 8), (24, 16), (0, 0))), BAYER, Make=("s", 0, "SONY"), **crop)
    store, old = (
        store_of(tmp_path / "a.arw"),
        replace(EDITS, adjustments=Adjustments(protected=(Stroke(((50, 40),), 9),))),
    )
    document = json.loads(encode(old, store.identity)) | {"version": 4, "look": None}
    (tmp_path / "a.arw.plgui.json").write_text(json.dumps(document))
    for _ in range(2):
        new = store.load()[0]
        assert new.region == Box(6, 12, 64, 64)
        assert new.adjustments == Adjustments(protected=(Stroke(((26, 32),), 9),), look="plain")
        store.save(new)


@pytest.mark.parametrize("theirs", [1.5, 2], ids=["the same", "another"])
def test_a_path_that_two_windows_have_changed_is_set_aside_only_if_they_differ(tmp_path, theirs):
    store = store_of(edited(tmp_path / "a.dng"))
    assert store.save(replace(EDITS, shake=Shake.along(theirs * PATH), region=Box(0, 0, 32, 32)), EDITS) is None
    spared = store.save(replace(EDITS, shake=Shake.along(1.5 * PATH)), EDITS)
    assert store.load()[0].region == Box(0, 0, 32, 32)
    np.testing.assert_array_equal(store.load()[0].shake.key_points, 1.5 * PATH)
    assert (spared is None) if theirs == 1.5 else np.array_equal(store.read(spared).shake.key_points, 2 * PATH)
