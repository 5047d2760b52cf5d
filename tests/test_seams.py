import cv2
import numpy as np
import pytest
import torch
from helpers import PATH, captured, scene
from PIL import Image

from plgui.benchmarks.scores import decibels
from plgui.job import Job
from plgui.photo import srgb
from plgui.photo.adjustments import Adjustments
from plgui.photo.orientation import Box
from plgui.photo.reading import read_photo
from plgui.restore import grid
from plgui.restore.seams import Seams
from plgui.restore.tiles import restore
from plgui.shake.model import Shake
from plgui.shake.renderer import kernel_of
from plgui.training.processing import Look


@pytest.mark.parametrize("size", [(500, 400), (900, 100), (1800, 1730), (2600, 880)])
def test_tiles_that_disagree_fade_into_each_other_in_any_order(size):
    frame, rng = Box(0, 0, *size), np.random.default_rng(0)
    seams, tiles, whole = Seams(frame), grid.tile_grid(frame), np.zeros((*size[::-1], 2))
    common = rng.random(whole.shape[:2])
    for tile in (tiles[index] for index in rng.permutation(len(tiles))):
        reach = grid.overlapping(tile, frame)
        values = np.dstack([common[reach.rows, reach.columns], np.full(reach[:1:-1], rng.random())])
        for box, part in [
            (tile, values[tile.within(reach).rows, tile.within(reach).columns]),
            *seams.add(tile, values),
        ]:
            whole[box.rows, box.columns] = part
    np.testing.assert_allclose(whole[..., 0], common, atol=1e-6)
    assert max(np.abs(np.diff(whole[..., 1], axis=axis)).max() for axis in (0, 1)) <= 1 / (2 * grid.FEATHER)


@pytest.mark.parametrize("guess", [3.6 * PATH, 4 * PATH[:, ::-1]], ids=["near", "wrong"])
@pytest.mark.parametrize("strength", [1, 2], ids=["guarded", "used everywhere"])
def test_a_night_jpeg_with_a_long_estimated_kernel_is_the_same_tiled_as_whole(tmp_path, monkeypatch, guess, strength):
    light = 0.2 * scene("coffee")
    light[60::90, 40::85] = 150
    shown = Look(2.0, 0.4, 0.02, 1.1, 0.5).encoded(captured(light, kernel_of(4 * PATH), 3000))
    Image.fromarray((255 * shown).round().astype(np.uint8)).save(tmp_path / "a.jpg", quality=90)
    photo, shake, cpu = read_photo(tmp_path / "a.jpg"), Shake.along(guess), torch.device("cpu")
    monkeypatch.setattr(grid, "TILE", 400)
    tiled, sliders = np.empty_like(photo.samples), Adjustments(strength=strength)
    for box, part in Job.with_shake(photo, shake, "cpu", sliders).restore():
        tiled[box.rows, box.columns] = part
    tiled, whole = srgb.encode(tiled), srgb.encode(restore(photo, shake, photo.frame, cpu, sliders))
    assert decibels(tiled, whole) > 30
    steps = np.abs(np.diff(cv2.blur(tiled - whole, (1, 5)), axis=1)).mean((0, 2))
    steps = steps.clip(1 / 65535)  # No file holds a smaller one.
    border = grid.tile_grid(photo.frame)[1].left
    assert steps[border - grid.FEATHER - 1 : border + grid.FEATHER].max() < 3 * np.median(
        steps[border - 40 : border + 40]
    )
