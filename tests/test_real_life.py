"""What real photos have and the papers' patches do not. Each is shot, searched and restored with default settings."""

import cv2
import numpy as np
import pytest
import tifffile
import torch
from helpers import PATH, captured, grey_scene, scene
from PIL import Image

import plgui
from plgui.benchmarks.scores import aligned, decibels, psnr
from plgui.estimate.initial import proposer, starts
from plgui.photo import srgb
from plgui.photo.mosaic import BAYER, X_TRANS
from plgui.photo.reading import read_photo
from plgui.shake import trajectory
from plgui.shake.decoders import exact_kernels
from plgui.shake.renderer import kernel_of
from plgui.training.processing import Look
from plgui.training.shots import Camera, shaken, write_dng

KERNEL, SHARP = kernel_of(PATH, 0.5), scene("astronaut")
BLURRED = shaken(SHARP, KERNEL)


def shoot(folder, light, camera=None, faults=None):
    """`faults` changes the stored numbers, counted from black."""
    path, camera = folder / "shot.dng", camera or Camera(400)
    write_dng(path, light, camera, np.random.default_rng(0))
    if faults:
        numbers = tifffile.memmap(path)
        numbers[:] = (faults(numbers.astype(float) - camera.black) + camera.black).clip(0, 16383)
        numbers.flush()
    return path


def shown(path, **settings):
    return srgb.encode(plgui.deblur(path, exposure=0, **settings).image)


def gain_on_denoising(path, truth, *areas):
    """In dB, for each mask. Each has its own best shift, since a kernel's origin moves only what it deblurs."""
    pictures, truth = [shown(path, denoise_only=only) for only in (False, True)], srgb.encode(truth)

    def score(picture, area):
        left, top, width, height = cv2.boundingRect(area.astype(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        return decibels(*(image[area[box][16:-16, 16:-16]] for image in aligned(picture[box], truth[box])))

    return [score(pictures[0], area) - score(pictures[1], area) for area in areas]


@pytest.mark.parametrize("own", [0 * PATH, 1.2 * PATH[:, ::-1] * (1, -1)], ids=["followed", "moving"])
def test_a_subject_that_moved_by_itself_is_only_denoised(tmp_path, own):
    cover = cv2.ellipse(np.zeros((512, 512), np.float32), ((400, 400), (190, 170), 0), 1, -1)[..., None]
    subject = cover * cv2.resize(scene("coffee"), (512, 512))[::-1, ::-1]
    blur = kernel_of(own, 0.5)
    light = shaken(subject, blur) + (1 - shaken(cover, blur)[..., None]) * BLURRED
    areas = cover[..., 0] > 0, cv2.dilate(cover, np.ones((41, 41))) == 0
    inside, outside = gain_on_denoising(shoot(tmp_path, light), subject + (1 - cover) * SHARP, *areas)
    assert inside > -0.2
    assert outside > 3


@pytest.mark.parametrize("tile", [BAYER, X_TRANS], ids=["bayer", "x-trans"])
def test_bad_pixels_do_not_become_streaks(tmp_path, tile):
    hot, dead, pairs = (np.random.default_rng(seed).random((512, 512)) < 2e-4 for seed in range(3))
    masked = np.zeros_like(hot)
    masked[5::24, 4::16] = True
    hot |= pairs | np.roll(pairs, 1, 1)
    path = shoot(tmp_path, BLURRED, Camera(1500, tile=tile), lambda y: y * ~dead * (1 - 0.5 * masked) + 15000 * hot)
    around = cv2.dilate((hot | dead).view(np.uint8), np.ones((15, 15))) > 0
    assert gain_on_denoising(path, SHARP, around)[0] > 3
    faulty = shown(path, kernel=KERNEL)
    clean = shown(shoot(tmp_path, BLURRED, Camera(1500, tile=tile)), kernel=KERNEL)
    for area in (around, masked):
        assert decibels(faulty[area], srgb.encode(SHARP)[area]) > decibels(clean[area], srgb.encode(SHARP)[area]) - 0.3


def test_banding_is_not_amplified(tmp_path):
    sharp, bands = SHARP.copy(), np.random.default_rng(1).normal(0, 1.2 * 15359 / 400, (512, 1))
    sharp[:, 380:] = 0.02
    plain = np.broadcast_to(np.arange(512) > 410, (512, 512))
    path = shoot(tmp_path, shaken(sharp, KERNEL), faults=lambda y: y + bands)
    assert gain_on_denoising(path, sharp, plain)[0] > -0.2
    rows = read_photo(path).samples[::2, 410:, 0].mean(1)
    assert 400 * np.diff(rows).std() / 2**0.5 < 0.6


@pytest.mark.parametrize("quality", [70, 92])
def test_a_cameras_jpeg_is_sharpened_without_its_blocks(tmp_path, quality):
    look, sharp = Look(2.0, 0.4, 0.02, 1.1, 0.6), 1.4 * SHARP
    sharp[:, 380:] = np.linspace(0.05, 0.3, 512)[:, None, None]
    plain = np.broadcast_to(np.arange(512) > 410, (512, 512))
    pixels = look.encoded(captured(sharp, KERNEL, 3000))
    Image.fromarray((255 * pixels).round().astype(np.uint8)).save(tmp_path / "a.jpg", quality=quality)
    sky, rest = gain_on_denoising(tmp_path / "a.jpg", srgb.decode(look.encoded(sharp)), plain, ~plain)
    assert sky > -0.2
    assert rest > 2.5


def test_clipped_lamps_become_points_of_their_own_colour_without_halos(tmp_path):
    sharp, spots = 0.25 * SHARP, [(60, 440), (120, 460), (300, 40), (470, 300), (40, 100)]
    for row, column in spots:
        sharp[row - 1 : row + 2, column - 1 : column + 2] = 30, 12, 3
    # The sensor saturates well below the white level that it states.
    path = shoot(tmp_path, shaken(sharp, KERNEL), Camera(1000), lambda y: y.clip(max=9000))
    assert read_photo(path).clip == pytest.approx(9000 / 15359, abs=0.005)
    result, truth = aligned(shown(path), srgb.encode(sharp))
    lamps = (truth[..., 0] > 0.99).view(np.uint8)
    ring = cv2.dilate(lamps, np.ones((31, 31))) > cv2.dilate(lamps, np.ones((7, 7)))
    assert np.percentile(np.abs(result - truth)[ring], 95) < 0.1
    assert result[lamps > 0, 0].mean() > 0.75
    assert result[cv2.dilate(lamps, np.ones((7, 7))) > 0].mean(0).argsort().tolist() == [2, 1, 0]


@pytest.mark.parametrize("black", [1024, 0], ids=["kept", "cut off"])
def test_deep_shadows_have_no_colour_cast(tmp_path, black):
    sharp = SHARP.copy()
    sharp[:, 350:] = 0.004
    path = shoot(tmp_path, shaken(sharp, KERNEL), Camera(400, 3, black=black))
    shadows = shown(path, kernel=KERNEL)[:, 390:].mean((0, 1))
    np.testing.assert_allclose(255 * shadows, 255 * srgb.encode(np.array(0.004)), atol=2)


def test_the_frames_edges_are_about_as_clean_as_if_it_went_on(tmp_path):
    inner = np.s_[64:-64, 64:-64]
    whole, cut = (
        shown(shoot(tmp_path, BLURRED), kernel=KERNEL)[inner],
        shown(shoot(tmp_path, BLURRED[inner]), kernel=KERNEL),
    )
    rim, truth = np.pad(np.zeros((352, 352), bool), 16, constant_values=True), srgb.encode(SHARP[inner])
    assert decibels(cut[rim], truth[rim]) > decibels(whole[rim], truth[rim]) - 2


def test_a_soft_lens_thickens_the_path_and_a_sharp_one_does_not():
    sharp = cv2.resize(scene("astronaut")[..., 1], (384, 384), interpolation=cv2.INTER_AREA)
    thin, thick = (plgui.deblur(captured(sharp, kernel_of(PATH, width), 500), 500) for width in (0.5, 1.6))
    assert thin.thickness == 0.6
    assert thick.thickness >= 1
    assert (
        psnr(thick.image, sharp)
        > psnr(plgui.deblur(captured(sharp, kernel_of(PATH, 1.6), 500), 500, KERNEL).image, sharp) + 0.3
    )


def test_a_shake_of_200_pixels_is_found_without_being_asked_for():
    parts = [scene(name)[:300, :400, 1] for name in ("astronaut", "coffee", "chelsea", "rocket")] + [
        np.tile(grey_scene(), (2, 2))[:300, :400]
    ]
    sharp = np.block(
        [[np.rot90(parts[(3 * row + column) % 5], 2 * (row % 2)) for column in range(4)] for row in range(4)]
    )
    path = PATH * (200 / trajectory.extent(PATH))
    noisy = captured(sharp, kernel_of(path), 200)
    result = plgui.deblur(noisy, 200)
    assert trajectory.extent(result.key_points) == pytest.approx(200, rel=0.1)
    assert psnr(result.image, sharp) > psnr(shaken(sharp, kernel_of(path)), sharp) + 4


def test_marks_that_pass_for_streaks_do_not_overrule_a_sharp_picture(monkeypatch):
    def mistaken(scales, patch_at):
        yield None
        estimate = exact_kernels(torch.tensor(1.6 * PATH)[None], proposer.SIZE)
        return starts.Survey(estimate, patch_at(1))

    monkeypatch.setattr(starts, "from_streaks", mistaken)
    monkeypatch.setattr(starts, "propose_path", lambda photo, region, found: (yield) or found.path)
    result = plgui.deblur(captured(grey_scene(), np.ones((1, 1), np.float32), 200), 200)
    assert result.kernel.shape == (1, 1) and str(result.verdict).startswith("No shake")
