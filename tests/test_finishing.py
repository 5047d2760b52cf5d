from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from helpers import PATH, captured, scene
from skimage import data

from plgui.benchmarks.scores import psnr
from plgui.photo.adjustments import UNADJUSTED, Adjustments
from plgui.photo.model import Photo, block_means
from plgui.photo.mosaic import BAYER, X_TRANS, repeated
from plgui.photo.noise import Noise
from plgui.photo.orientation import Box
from plgui.photo.reading import photo_of_array
from plgui.restore.finisher import Finisher
from plgui.restore.finishing import Plan, denoised
from plgui.restore.observation import Observation
from plgui.restore.solution import Layout, Problem, Solution, solve
from plgui.restore.tiles import restore, restored
from plgui.shake.convolution import transfer
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of
from plgui.training.captures import as_planes
from plgui.training.exposures import random_exposure
from plgui.training.finishing import BRIGHT
from plgui.training.shots import shaken

CPU = torch.device("cpu")
SHORT, LONG = Shake(kernel_of(PATH)), Shake(kernel_of(4.2 * PATH))


def recorded(light, shake, tile, photons):
    noisy = captured(light, shake.kernel, photons)
    if tile is not None:
        noisy = np.take_along_axis(noisy, repeated(tile, light.shape[:2])[..., None], axis=2)
    return Photo(noisy, Noise(photons), tile, np.inf)


@pytest.mark.parametrize("colours", [1, 3])
def test_a_very_clean_photo_gains_on_the_solver_alone(device, colours):
    sharp = data.astronaut()[:288, 100:388, :colours] / np.float32(255)
    light = np.atleast_3d(shaken(sharp, SHORT.kernel))
    photo = photo_of_array((light + np.random.default_rng(0).normal(0, 0.002, light.shape)).squeeze(), None)
    alone, finished = (restored(photo, SHORT, photo.frame, device, plan=plan).scene for plan in (Plan(), None))
    assert psnr(finished.squeeze(), sharp.squeeze()) > psnr(alone.squeeze(), sharp.squeeze()) + 1.5


@pytest.mark.parametrize("tile", [BAYER, X_TRANS, None], ids=["bayer", "x-trans", "rgb"])
def test_a_long_shake_loses_nothing_to_speak_of_at_half_size(device, tile):
    sharp = cv2.resize(scene("astronaut")[:256, 100:356], (385, 387), interpolation=cv2.INTER_CUBIC).clip(0)
    photo = recorded(sharp, LONG, tile, 300)
    assert Plan.of(recorded(sharp, LONG, tile, 300 / photo.samples.shape[2]), LONG, UNADJUSTED).binning == 2
    whole, halved = (restored(photo, LONG, photo.frame, device, plan=plan).scene for plan in (Plan(), Plan(2)))
    assert psnr(halved, sharp) > psnr(whole, sharp) - 0.1
    np.testing.assert_allclose(halved.mean((0, 1)), sharp.mean((0, 1)), rtol=0.02)


def test_fine_detail_that_stands_out_of_the_noise_keeps_the_full_size():
    def binning(light, shake, photons):
        return Plan.of(recorded(light, shake, BAYER, photons), shake, UNADJUSTED).binning

    room = scene("astronaut")
    street = 0.1 * room
    street[16::64, 16::64] = 600
    assert binning(room, SHORT, 2) == binning(room, LONG, 150) == 2
    assert binning(room, SHORT, 1000) == binning(street, LONG, 1000) == 1


@pytest.mark.parametrize("shift", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_each_colour_of_a_binned_bayer_cell_is_modelled_where_it_was_sampled(shift):
    rows, columns = np.indices((64, 64)) * (np.pi / 16)
    light = np.dstack([2 + np.sin(rows) + np.cos(columns)] * 3).astype(np.float32)
    photo = recorded(light, STEADY, np.roll(BAYER, shift, (0, 1)), 1e8)
    binned = Problem(photo, STEADY, Layout(photo.frame, (64, 64), photo.frame), CPU).binned(2)
    modelled = Solution(binned, as_planes(block_means(light, 2))).reblurred
    np.testing.assert_allclose(modelled, as_planes(binned.photo.samples), atol=0.03)


def test_noise_is_not_taken_for_contrast():
    light = np.random.default_rng(0).choice([0.1, 0.3], (600, 600, 3))
    for photons in (10, 10_000):
        photo = Photo(np.random.default_rng(1).poisson(light * photons).astype(np.float32) / photons, Noise(photons))
        assert photo.contrast == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("photons", [30, 1000])
@pytest.mark.parametrize("tile", [BAYER, X_TRANS, None], ids=["bayer", "x-trans", "rgb"])
def test_one_pass_denoises_about_as_well_as_the_solver(device, tile, photons):
    photo = recorded(sharp := scene("astronaut")[:250, 100:353], STEADY, tile, photons)
    with torch.inference_mode():
        quick, slow = (
            (each.cut(each.scene) * each.problem.unit).permute(1, 2, 0).cpu().numpy()
            for each in (
                denoised(photo, photo.frame, device, UNADJUSTED, None),
                solve(photo, STEADY, photo.frame, device, UNADJUSTED),
            )
        )
    assert psnr(quick, sharp) > psnr(slow, sharp) - 0.3
    np.testing.assert_allclose(quick.mean((0, 1)), sharp.mean((0, 1)), rtol=0.01)


@pytest.mark.parametrize("box", [Box(168, 136, 200, 184), Box(171, 133, 101, 95)])
@pytest.mark.parametrize("plan", [Plan(), Plan(2)], ids=["full size", "half size"])
def test_a_tile_with_a_long_kernel_is_nearly_as_good_as_the_whole(box, plan):
    photo, part = recorded(sharp := scene("astronaut"), LONG, BAYER, 200), (box.rows, box.columns)
    whole, tile = (
        restored(photo, LONG, photo.frame, CPU, plan=plan).scene[part],
        restored(photo, LONG, box, CPU, plan=plan).scene,
    )
    assert np.abs(tile - sharp[part]).mean() < 1.3 * np.abs(whole - sharp[part]).mean()


@pytest.mark.parametrize("size", [(16, 16), (17, 91)])
def test_a_photo_smaller_than_its_kernel_is_restored(size):
    photo = photo_of_array(np.random.default_rng(0).poisson(20, (*size, 3)) / 50, 50)
    assert restore(photo, replace(LONG, uncertainty=0.5), photo.frame, CPU).mean() == pytest.approx(0.4, rel=0.1)


def test_more_light_and_a_surer_kernel_get_more_rounds():
    def rounds(photons, shake=SHORT, adjustments=UNADJUSTED):
        return Plan.of(photo_of_array(np.full((32, 32, 3), 0.5), photons), shake, adjustments).rounds

    assert 0 == rounds(20) < rounds(2000) < rounds(100_000)
    assert rounds(100_000, replace(SHORT, uncertainty=0.5)) < rounds(100_000)
    assert rounds(100_000, adjustments=Adjustments(solver="fionet")) == 0


def test_the_finisher_creates_nothing_on_another_device():
    samples = torch.ones(1, 3, 40, 40, device=(meta := torch.device("meta")))
    observation = Observation.of(samples, samples, samples, (64, 64), read=1, typical=1, processed=False)
    spectrum, setting = transfer(samples[:, :1, :5, :5], (64, 64)), torch.ones(1, 3, device=meta)
    assert Finisher().to(meta)(observation, spectrum, observation.read, observation.counts, setting).device == meta


def test_simulated_exposures_state_about_the_noise_that_they_have():
    ratios = []
    for seed in range(60):
        photo, shake, truth = random_exposure(np.random.default_rng(seed), [data.coffee()], (), 64, BRIGHT)
        if not shake.uncertainty and photo.tile is None and photo.clip == np.inf and photo.frame[2:] == (64, 64):
            noise, spectrum = photo.noise, transfer(torch.tensor(shake.kernel), (64, 64)).numpy()[..., None]
            light = np.fft.irfft2(np.fft.rfft2(truth, axes=(0, 1)) * spectrum, axes=(0, 1))
            stated = (noise.shot * light.mean() * noise.photons + noise.read) / noise.photons**2
            ratios.append((photo.samples - light).var() / stated)
    assert np.median(ratios) == pytest.approx(1, rel=0.25)
