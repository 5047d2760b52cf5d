import json
import os
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import PATH

import plgui
from plgui.edits import store
from plgui.edits.file import encode, read_edits
from plgui.edits.model import Edits, Identity
from plgui.estimate.method import Method
from plgui.estimate.progress import Finding, Verdict
from plgui.photo import raw
from plgui.photo.adjustments import SLIDERS, Adjustments, Stroke
from plgui.photo.orientation import Box
from plgui.photo.reading import read_photo
from plgui.shake.lens import Lens
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of

FRAME, IDENTITY = Box(0, 0, 600, 400), Identity("a" * 64, "b" * 64)
TUNED = Shake(np.array([[0, 0.25, 0], [0.125, 0.5, 0.125], [0, 0, 0]], np.float32), PATH[:3], 0.5)
EDITS = Edits(
    Box(10, 20, 300, 300), TUNED, frozenset({1}), Verdict(Finding.SHAKE, "it moved 2 µm."), Adjustments(1.5, grain=0.25)
)
ROLLED = replace(
    EDITS,
    shake=Shake.along(PATH[:3], np.array([-0.25, 0.1, 0.5]), 1.2),
    adjustments=Adjustments(1.5, protected=(Stroke(((10.5, 20), (300, -4)), 25), Stroke(((40, 30),), 8.5, True))),
    roll_regions=(Box(0, 0, 160, 160), Box(400, 200, 160, 160)),
)


PUBLISHED = replace(ROLLED, method=Method("published", "exact", 6), adjustments=Adjustments(1.5, solver="fionet"))
OFFERED = replace(
    ROLLED,
    adjustments=Adjustments(protected=(Stroke(((10.5, 20),), 25), Stroke(((40, 30),), 8.5, deblurs=True))),
    others=(TUNED, Shake.along(-PATH[:3])),
)
GRADED = replace(EDITS, adjustments=Adjustments(contrast=0.25, highlights=-0.5, shadows=0.75, saturation=-0.125))
WIDE = replace(EDITS, shake=Shake.along(PATH[:3], lens=Lens(412.5)))


def read(tmp_path, data):
    (tmp_path / "e.json").write_bytes(data)
    return read_edits(tmp_path / "e.json", IDENTITY, FRAME)


def assert_same(edits, wanted):
    assert replace(edits, shake=None, others=()) == replace(wanted, shake=None, others=())
    assert (edits.shake is None) == (wanted.shake is None)
    for shake, other in zip((edits.shake, *edits.others), (wanted.shake, *wanted.others), strict=True):
        for name in ("kernel", "key_points", "uncertainty", "angles", "thickness", "lens") if other else ():
            np.testing.assert_array_equal(getattr(shake, name), getattr(other, name))


@pytest.mark.parametrize(
    ("version", "edits"), [(1, EDITS), (2, ROLLED), (3, PUBLISHED), (4, OFFERED), (5, GRADED), (6, WIDE)]
)
def test_a_file_of_each_released_version_opens_whole(version, edits):
    if version < 5:
        edits = replace(edits, adjustments=replace(edits.adjustments, look="plain"))
    assert_same(read_edits(Path(__file__).parent / "saved" / f"version-{version}.plgui.json", IDENTITY, FRAME), edits)


def test_a_raw_files_fingerprint_does_not_depend_on_any_repair(shot, monkeypatch):
    monkeypatch.setattr(raw, "repair", lambda samples, *_: samples.fill(0.5))
    repaired = Identity.of(shot.path, read_photo(shot.path))
    monkeypatch.undo()
    assert repaired == Identity.of(shot.path, read_photo(shot.path))


@pytest.mark.parametrize("seed", range(30))
def test_any_edits_come_back_to_the_last_bit(tmp_path, seed):
    rng = np.random.default_rng(seed)
    path = rng.normal(0, 8, (rng.integers(2, 30), 2)).astype(np.float32)
    kernel = kernel_of(path) * (rng.random(kernel_of(path).shape, np.float32) + 0.5)
    kernel /= kernel.sum()
    rolled = Shake.along(path, rng.normal(0, 1, len(path)), rng.uniform(0.4, 4))
    shake = [None, STEADY, Shake(kernel), rolled, Shake(kernel, path, rng.random())][seed % 5]
    sliders = Adjustments(**{name: rng.uniform(*slider[1:3]) for name, slider in SLIDERS.items() if rng.random() < 0.7})
    edits = Edits(Box(*rng.integers(16, 200, 4).tolist()), shake, adjustments=sliders)
    assert_same(read(tmp_path, encode(edits, IDENTITY)), edits)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_that_another_program_saved_again_means_the_same(tmp_path, encoding):
    document = json.loads(encode(EDITS, IDENTITY), parse_int=float)
    text = json.dumps(document, indent="\t", sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    assert_same(read(tmp_path, f"\r\n{text}\r\n\r\n".encode(encoding)), EDITS)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 6', '"version": 7, "depth": 3', "newer"),
        ('"look": "camera"', '"look": "vivid"', "look must be one of"),
        ('"solver": "default"', '"solver": ["best"]', r"Expected `str.* got `array` - at `\$.solver"),
        ('"key_points": 8', '"key_points": 4', "Only the published"),
        ("plgui edits", "other", "not an edit file"),
        ('"grain"', '"grian"', "unknown field `grian`"),
        ('"grain": 0.25', '"grain": 0.25, "grain": 1', "twice"),
        ('"grain": 0.25', '"grain": 7', "from 0 to 1"),
        ('"grain": 0.25', '"grain": NaN', r"Expected `float`.* at `\$.adjustments.grain"),
        ('"grain": 0.25', '"grain": true', r"Expected `float.* got `bool` - at `\$.adjustments.grain"),
        ('"left": 10', '"left": 9000', "outside the photo"),
        ('"pinned": [1]', '"pinned": [3]', "pinned point"),
        ('"others": []', '"others": [1, 2, 3, 4, 5]', r"length <= 4 - at `\$.others"),
        ('"others": []', '"others": [null]', r"Expected `object`, got `null` - at `\$.others"),
        ('"width": 3,', '"width": 99999,', "511"),
        ('"pinned": [1]', '"pinned": ' + "[" * 100_000, "damaged"),
        ('"pinned": [1]', '"pinned": [1]' + " " * 16_000_000, "16 MB"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(plgui.PlguiError, match=cause):
        read(tmp_path, encode(EDITS, IDENTITY).decode().replace(old, new).encode())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[-0.25, 0.1, 0.5]", "[-0.25, 0.1]", "one angle"),
        ("[-0.25, 0.1, 0.5]", "[-0.25, 0.1, 1e20]", "10 degrees"),
        ('"thickness": 1.2', '"thickness": 90', "thickness"),
        ('"radius": 25', '"radius": -1', "radius"),
        ("[300, -4]", "[3e20, -4]", r"Expected `float` <= .* at `\$.protected"),
        ('"left": 400', '"left": 700', "outside the photo"),
    ],
)
def test_a_bad_roll_region_or_stroke_is_refused(tmp_path, old, new, cause):
    with pytest.raises(plgui.PlguiError, match=cause):
        read(tmp_path, encode(ROLLED, IDENTITY).decode().replace(old, new).encode())


def test_any_damage_gives_usable_edits_or_a_refusal(tmp_path):
    rng, refused = random.Random(0), 0
    for _ in range(600):
        node = document = json.loads(encode(rng.choice([EDITS, ROLLED, PUBLISHED]), IDENTITY))
        while isinstance(
            node[key := rng.choice(list(node) if isinstance(node, dict) else range(len(node)))], dict | list
        ):
            if rng.random() < 0.3 or not node[key]:
                break
            node = node[key]
        node[key] = rng.choice([None, True, -1, 0, 0.5, 1e300, 10**400, "", "x", [], [[]], [[1, 2], [3]], {}, {"a": 1}])
        try:
            shake = read(tmp_path, json.dumps(document).encode()).shake or STEADY
            assert shake.kernel.sum() == pytest.approx(1, abs=1e-3)
        except plgui.PlguiError as error:
            assert "e.json" in str(error)
            refused += 1
    assert refused > 400


def test_edits_follow_a_photo_whose_metadata_changed_and_no_other(tmp_path, shot):
    photo = read_photo(shot.path)
    edits = Edits(photo.frame, Shake(shot.kernel), adjustments=Adjustments(exposure=1, grain=0.5))
    (tmp_path / "e.json").write_bytes(encode(edits, Identity.of(shot.path, photo)))
    data = shot.path.read_bytes()
    (tmp_path / "rated.dng").write_bytes(data.replace(b"Simulator", b"Simulater"))
    (tmp_path / "next.dng").write_bytes(data[:-400_000] + data[-200_000:] * 2)
    result = plgui.deblur(tmp_path / "rated.dng", edits=tmp_path / "e.json", grain=0)
    np.testing.assert_allclose(result.image, plgui.deblur(shot.path, kernel=shot.kernel, exposure=1).image, atol=0.01)
    with pytest.raises(plgui.PlguiError, match="another photo"):
        plgui.deblur(tmp_path / "next.dng", edits=tmp_path / "e.json")


def test_edits_go_to_the_data_folder_when_the_photos_is_read_only(tmp_path, data_folder, monkeypatch):
    def refusing(path, mode="r", *arguments, **keywords):
        if path.parent == tmp_path and "x" in mode:
            raise PermissionError(13, "Permission denied")
        return opening(path, mode, *arguments, **keywords)

    place, opening = store.Store(tmp_path / "a.dng", IDENTITY, FRAME), Path.open
    place.save(replace(EDITS, pinned=frozenset()))
    os.utime(tmp_path / "a.dng.plgui.json", (0, 0))
    monkeypatch.setattr(Path, "open", refusing)
    place.save(EDITS)
    assert len(list(data_folder.rglob("*.plgui.json"))) == 1
    assert_same(place.load()[0], EDITS)
