"""No repair acts on a sensor that lacks its fault."""

import cv2
import dng
import numpy as np
import pytest
from helpers import scene

from plgui.photo import raw
from plgui.photo.mosaic import BAYER
from plgui.photo.reading import read_photo
from plgui.training import graphics
from plgui.training.shots import Camera, shaken, write_dng

BLANK = np.full((480, 480, 3), 0.5, np.float32)
SCENES = {
    "portrait": lambda: scene("astronaut"),
    "dark": lambda: 0.2 * scene("coffee") ** 2,
    "stars": lambda: scene("hubble_deep_field")[:600, :600],
    "text": lambda: 0.7 * graphics.page(np.random.default_rng(2), BLANK),
    "shaken text": lambda: shaken(0.7 * graphics.page(np.random.default_rng(4), BLANK), np.full((1, 25), 0.04)),
    "evenly lit wall": lambda: BLANK * np.float32([0.5, 1.2, 0.3]),
}


@pytest.mark.parametrize("photons", [60, 600, 20_000])
@pytest.mark.parametrize("name", SCENES)
def test_a_faultless_file_is_left_as_it_is(tmp_path, monkeypatch, name, photons):
    through_a_lens = cv2.GaussianBlur(SCENES[name](), (0, 0), 0.5)
    write_dng(tmp_path / "a.dng", through_a_lens, Camera(photons), np.random.default_rng(0))
    photo = read_photo(tmp_path / "a.dng")
    monkeypatch.setattr(raw, "repair", lambda *_: None)
    np.testing.assert_array_equal(photo.samples, read_photo(tmp_path / "a.dng").samples)
    assert photo.clip == 1


@pytest.mark.parametrize("top", np.arange(0.49, 1, 0.03).round(2).tolist())
def test_a_ramp_is_not_taken_for_clipped_wherever_it_ends(tmp_path, top):
    dng.write(tmp_path / "a.dng", np.broadcast_to(np.linspace(0, top, 400)[:, None], (200, 400, 3)), BAYER)
    assert read_photo(tmp_path / "a.dng").clip == 1
