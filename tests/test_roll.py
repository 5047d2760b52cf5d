import numpy as np
import pytest
from helpers import PATH, captured, scene

import plgui
from plgui.benchmarks.scores import psnr
from plgui.photo.orientation import Box, Orientation
from plgui.photo.reading import photo_of_array
from plgui.restore.grid import cells
from plgui.restore.tiles import restore
from plgui.shake.editing import with_path_at
from plgui.shake.lens import Lens, path_at
from plgui.shake.model import STEADY, Shake
from plgui.training.shots import shaken_with_roll

ANGLES = np.array([-1.0, -0.9, -0.5, 0.1, 0.6, 0.9, 1.0, 0.8], np.float32)
SHAKE = Shake.along(0.6 * PATH, ANGLES)


@pytest.fixture(scope="module")
def sharp():
    top, bottom = (
        np.hstack([scene("astronaut")[:300], scene("chelsea")[:, :256]]),
        np.hstack([scene("coffee")[80:380]] * 2),
    )
    return np.ascontiguousarray(np.vstack([top, bottom[:, :768]])[..., 1])


def rolled_photo(sharp, shake, photons=200):
    return captured(shaken_with_roll(sharp, shake.key_points, shake.angles, shake.lens), STEADY.kernel, photons)


@pytest.mark.parametrize("spot", [(40, 40), (360, 50), (200, 150), (60, 260)])
@pytest.mark.parametrize("lens", [None, Lens(280)])
def test_a_point_of_light_becomes_the_kernel_of_its_place(spot, lens):
    (x, y), point = spot, np.zeros((301, 401), np.float32)
    point[y, x] = 1
    kernel = Shake.along(SHAKE.key_points, ANGLES, 0.42, lens).at(complex(x - 200, y - 150)).kernel
    streak = shaken_with_roll(point, SHAKE.key_points, ANGLES, lens)[y - len(kernel) // 2 :, x - len(kernel) // 2 :]
    assert np.abs(streak[: len(kernel), : len(kernel)] - kernel).sum() < 0.15


def test_a_path_that_is_edited_near_a_corner_is_that_path_there():
    shake, corner, wanted = Shake.along(PATH, ANGLES, lens=Lens(500)), 300 - 200j, PATH + np.eye(8, 2, dtype=np.float32)
    edited = with_path_at(shake, wanted, corner)
    assert edited.lens == shake.lens
    np.testing.assert_allclose(edited.at(corner).key_points, wanted, atol=1e-4)
    np.testing.assert_allclose(shake.reduced(2).at(corner / 2).key_points, shake.at(corner).key_points / 2, atol=1e-4)


@pytest.mark.parametrize("tag", range(1, 9))
def test_turning_the_photo_turns_the_path_at_each_place(tag):
    turn, place = Orientation.from_exif(tag), np.array([120, -70], np.float32)
    turned = path_at(turn.offsets(PATH), turn.angles(ANGLES), complex(*turn.offsets(place)))
    np.testing.assert_allclose(turned, turn.offsets(path_at(PATH, ANGLES, complex(*place))), atol=1e-4)


@pytest.mark.parametrize("box", [Box(0, 0, 1000, 700), Box(328, 96, 400, 311), Box(992, 0, 8, 9)])
def test_the_cells_weights_sum_to_one(box):
    total = np.zeros((box.height, box.width, 1))
    for part, _, weights in cells(SHAKE, box, Box(0, 0, 1000, 700)):
        total[part.within(box).rows, part.within(box).columns] += weights
    np.testing.assert_allclose(total, 1, atol=1e-5)


def test_the_true_roll_beats_one_kernel_and_leaves_no_seam(sharp, device):
    photo = photo_of_array(rolled_photo(sharp, SHAKE), 200)
    halves = Box(0, 0, 384, 600), Box(384, 0, 384, 600)
    restored = np.hstack([restore(photo, SHAKE, half, device) for half in halves])[..., 0]
    assert psnr(restored, sharp) > psnr(restore(photo, Shake(SHAKE.kernel), photo.frame, device)[..., 0], sharp) + 2
    across = restore(photo, SHAKE, Box(320, 0, 128, 600), device)[..., 0]
    assert np.abs(restored[:, 383:385] - across[:, 63:65]).mean() < 0.3 * np.abs(restored - sharp)[:, 383:385].mean()


def test_the_search_finds_the_roll(sharp, device):
    noisy = rolled_photo(sharp, SHAKE)
    result, photo = plgui.deblur(noisy, 200, device=device.type), photo_of_array(noisy, 200)
    assert np.ptp(result.angles) == pytest.approx(np.ptp(ANGLES), rel=0.3)
    assert "rolled" in result.verdict.reason
    assert psnr(result.image, sharp) > psnr(restore(photo, SHAKE, photo.frame, device)[..., 0], sharp) - 1


def test_the_search_finds_a_wide_lens_that_no_file_states(sharp):
    shake = Shake.along(PATH, lens=Lens.of(22, sharp.shape))
    result = plgui.deblur(noisy := rolled_photo(sharp, shake), 200)
    assert result.focal_length == pytest.approx(22, abs=4)
    assert psnr(result.image, sharp) > psnr(plgui.deblur(noisy, 200, shake.kernel).image, sharp) + 0.5


@pytest.mark.parametrize("shake", [Shake.along(PATH), STEADY], ids=["shaken", "sharp"])
def test_no_roll_is_found_where_there_was_none(sharp, shake):
    assert plgui.deblur(captured(sharp, shake.kernel, 200), 200).angles is None
