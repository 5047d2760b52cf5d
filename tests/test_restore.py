from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
import torch
from helpers import PATH, captured, grey_scene, scene

from plgui.benchmarks.scores import psnr
from plgui.papers.restore.fionet import FioNet
from plgui.papers.restore.phdnet import PhdNet
from plgui.photo.model import Photo
from plgui.photo.mosaic import BAYER, X_TRANS, repeated
from plgui.photo.noise import Noise
from plgui.photo.orientation import Box
from plgui.photo.reading import photo_of_array
from plgui.restore.grid import TILE, tile_grid
from plgui.restore.observation import Observation
from plgui.restore.solver import Solver
from plgui.restore.tiles import restore, restored
from plgui.shake.convolution import transfer
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of
from plgui.training.shots import shaken

KERNEL = kernel_of(PATH)


def mosaic(light, tile, photons):
    noisy = captured(light, KERNEL, photons)
    if tile is not None:
        noisy = np.take_along_axis(noisy, repeated(tile, light.shape[:2])[..., None], axis=2)
    return Photo(noisy.clip(max=1), Noise(photons), tile)


@pytest.mark.parametrize("photons", [5, 50, 2000])
def test_the_solver_denoises_and_the_kernel_adds_to_that(device, photons):
    sharp = grey_scene()
    photo = photo_of_array(captured(sharp, KERNEL, photons), photons)
    cleaned, mended = (restore(photo, s, photo.frame, device)[..., 0] for s in (STEADY, Shake(KERNEL)))
    denoised, deblurred = psnr(cleaned, sharp), psnr(mended, sharp)
    assert denoised > psnr(photo.samples[..., 0], sharp) - 0.05
    left, before = (np.std(each - shaken(sharp, KERNEL)) for each in (cleaned, photo.samples[..., 0]))
    assert left < 0.6 * before
    assert deblurred > denoised + {5: 0.8, 50: 2.5, 2000: 6}[photons]


@pytest.mark.parametrize("tile", [BAYER, X_TRANS, None], ids=["bayer", "x-trans", "rgb"])
def test_each_kind_of_sensor_is_restored_in_colour(device, tile):
    sharp = scene("astronaut")[:256, 100:356]
    photo = mosaic(sharp, tile, 500)
    result = restore(photo, Shake(KERNEL), photo.frame, device)
    assert psnr(result, sharp) > psnr(captured(sharp, KERNEL, 1e6), sharp) + 3
    np.testing.assert_allclose(result.mean((0, 1)), sharp.mean((0, 1)), rtol=0.02)


@pytest.mark.parametrize("tile", [BAYER, X_TRANS], ids=["bayer", "x-trans"])
def test_a_tile_matches_the_whole_up_to_its_very_edge(device, tile):
    photo, box = mosaic(scene("astronaut"), tile, 200), Box(160, 128, 200, 184)
    whole = restore(photo, Shake(KERNEL), photo.frame, device)[box.rows, box.columns]
    difference = np.abs(restore(photo, Shake(KERNEL), box, device) - whole)
    error = np.abs(whole - scene("astronaut")[box.rows, box.columns]).mean()
    edges = difference[0], difference[-1], difference[:, 0], difference[:, -1]
    assert max(edge.mean() for edge in edges) < 0.2 * error


@pytest.mark.parametrize("size", [(16, 16), (769, 17), (6000, 4000), (1537, 3001)])
def test_the_grid_covers_each_pixel_once(size):
    cover = np.zeros(size[::-1], np.uint8)
    for box in tile_grid(Box(0, 0, *size)):
        assert 0 < min(box[2:]) <= max(box[2:]) <= TILE
        cover[box.rows, box.columns] += 1
    assert (cover == 1).all()


def test_a_clipped_lamp_collapses_towards_a_point(device):
    sharp = 0.3 * scene("coffee")[:160, :160]
    sharp[78:83, 78:83] = 20
    photo = mosaic(sharp, BAYER, 500)
    result = restore(photo, Shake(KERNEL), photo.frame, device)
    assert result[80, 80].min() > 1
    assert np.count_nonzero(result[..., 1] > 0.8) < 0.5 * np.count_nonzero(photo.samples > 0.8)


@pytest.mark.parametrize("network", [partial(Solver, 3), PhdNet, FioNet])
def test_a_solver_creates_nothing_on_another_device(network):
    meta = torch.device("meta")
    samples = torch.ones(1, 3, 40, 40, device=meta)
    observation = Observation.of(samples, samples, samples, (64, 64), read=1, typical=1, processed=False)
    spectrum = transfer(torch.ones(1, 1, 5, 5, device=meta), (64, 64))
    assert network().to(meta)(observation, spectrum, observation.read).device == meta


def test_the_guard_does_not_take_a_tiles_border_for_a_moving_subject():
    """The tile is dark at the top and bright at the bottom, which meet on the solver's periodic canvas."""
    sharp = cv2.resize(grey_scene(), (640, 640)) * np.geomspace(0.05, 1, 640, dtype=np.float32)[:, None]
    shake = replace(Shake.along(2.5 * PATH), uncertainty=0.15)
    photo = photo_of_array(captured(sharp, shake.kernel, 600), 600)
    share = restored(photo, shake, Box(128, 128, 384, 384), torch.device("cpu")).denoised
    assert share is None or share.mean() < 0.02
