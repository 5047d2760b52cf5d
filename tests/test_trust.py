"""The default run improves a photo or leaves it alone, and knows which it did."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from helpers import PATH, captured, grey_scene, read_png, scene
from PIL import Image
from skimage import data

import plgui
from plgui.benchmarks.scores import decibels, psnr
from plgui.cli import main
from plgui.estimate import search
from plgui.estimate.initial import starts
from plgui.estimate.progress import Finding
from plgui.photo import srgb
from plgui.photo.reading import photo_of_array, read_photo
from plgui.restore.tiles import restore
from plgui.runtime.weights import save_weights
from plgui.shake import trajectory
from plgui.shake.editing import with_path, with_thickness
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of
from plgui.shake.tracing import traced_across
from plgui.training.processing import Look
from plgui.training.shots import Camera, shaken, write_dng

KERNEL, CPU = kernel_of(PATH, 0.5), torch.device("cpu")
LOOK = Look(2.0, 0.4, 0.02, 1.1, 0.5)


def saved(folder, shown, name="a.jpg"):
    Image.fromarray((255 * shown).round().astype(np.uint8)).save(folder / name, quality=92)
    return folder / name


def night():
    light = 0.25 * scene("coffee")[:320, 100:500]
    for row, column in (40, 60), (90, 330), (250, 40), (280, 300), (160, 200):
        light[row : row + 2, column : column + 2] = 25
    return light


def screenshot():
    page = np.full((300, 420), 255, np.uint8)
    for row in range(20, 300, 17):
        cv2.putText(page, f"{row} quick brown foxes jump over {row} lazy dogs at dusk", (8, row), 0, 0.45, 20)
    return page / 255


def steady_scenes():
    rng, portrait = np.random.default_rng(0), scene("astronaut")[:384, 64:448]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9)).astype(np.float32)
    defocused = shaken(portrait, disc / disc.sum())
    subject = cv2.circle(np.zeros((384, 384), np.float32), (170, 120), 100, 1, -1)[..., None]
    drops = 5 * (rng.random((384, 384), np.float32) < 0.002)
    return {
        "soft": cv2.resize(portrait[:160, 60:220], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC),
        "misfocused": defocused,
        "blurred background": defocused + subject * (portrait - defocused),
        "rain": 0.5 * portrait + shaken(np.float32(drops), kernel_of(np.array([(-3, -11), (3, 11)])))[..., None],
        "logo": srgb.decode(cv2.resize(data.logo()[..., :3], (384, 384), interpolation=cv2.INTER_AREA) / 255),
    }


@pytest.mark.parametrize("kind", ["soft", "misfocused", "blurred background", "rain", "logo"])
def test_a_steady_photo_gets_no_shake(tmp_path, kind):
    result = plgui.deblur(saved(tmp_path, LOOK.encoded(captured(steady_scenes()[kind], STEADY.kernel, 3000))))
    assert (result.kernel.tolist(), result.gain) == ([[1]], 0)
    assert result.verdict.finding is not Finding.SHAKE


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
@pytest.mark.parametrize("picture", [screenshot, lambda: data.grass() / 255, lambda: data.gravel() / 255])
def test_letters_and_texture_are_not_taken_for_noise(tmp_path, picture, name):
    path = saved(tmp_path, picture()[:300, :420], name)
    result = plgui.deblur(path, denoise_only=True)
    assert decibels(srgb.encode(result.image), np.asarray(Image.open(path)) / 255) > 33


def test_a_picture_without_noise_is_left_as_it_is_and_a_noisy_one_is_cleaned(tmp_path):
    plgui.deblur(saved(tmp_path, screenshot(), "a.png"), output=tmp_path / "same.png")
    np.testing.assert_allclose(read_png(tmp_path / "same.png")[..., 0], screenshot(), atol=1e-4)
    light = scene("astronaut")[:256, 100:356]
    noisy, truth = LOOK.encoded(captured(light, STEADY.kernel, 300)), LOOK.encoded(light)
    result = plgui.deblur(saved(tmp_path, noisy), denoise_only=True)
    assert decibels(srgb.encode(result.image), truth) > decibels(noisy, truth) + 2


@pytest.mark.parametrize("kind", ["jpeg", "raw"])
def test_ratings_follow_the_real_gains(tmp_path, kind):
    light, path = night(), tmp_path / "a.dng"
    if kind == "raw":
        write_dng(path, np.rot90(shaken(light, KERNEL)), Camera(1500, orientation=6), np.random.default_rng(0))
    else:
        path = saved(tmp_path, LOOK.encoded(captured(light, KERNEL, 3000)))
    truth = srgb.encode(light) if kind == "raw" else LOOK.encoded(light)
    kernels = [KERNEL, KERNEL[::-1, ::-1], kernel_of(0.6 * PATH), kernel_of(PATH[:, ::-1] * (-2, 2)), [[1]]]
    results = [plgui.deblur(path, kernel=kernel, exposure=0) for kernel in kernels]
    scores, ratings = np.array([psnr(srgb.encode(r.image), truth) for r in results]), plgui.rate(path, kernels)
    assert (np.argmax(ratings), ratings[-1]) == (0, 0)
    assert ratings[3] < 0
    assert np.median(np.abs(ratings - (scores - scores[-1]))[:-1]) < 2
    assert [result.gain for result in results] == pytest.approx(ratings)


def test_the_command_line_reports_the_same_gain(tmp_path, shot, capsys):
    np.save(tmp_path / "k.npy", shot.kernel)
    assert main(["deblur", *map(str, (shot.path, "--kernel", tmp_path / "k.npy", "-o", tmp_path, "--json"))]) == 0
    (report,) = json.loads(capsys.readouterr().out)["files"]
    assert report["gain"] == pytest.approx(plgui.rate(shot.path, [tmp_path / "k.npy"])[0], abs=0.01)
    assert report["gain"] > 2


@pytest.mark.parametrize(("kernels", "cause"), [("k.npy", "list"), (KERNEL, "two sides"), ([[[0]]], "positive sum")])
def test_bad_kernels_are_not_rated(kernels, cause):
    with pytest.raises(plgui.PlguiError, match=cause):
        plgui.rate(grey_scene(), kernels)


def test_refine_does_not_spoil_a_right_path_behind_a_tone_curve(tmp_path):
    path, truth = saved(tmp_path, LOOK.encoded(captured(night(), KERNEL, 3000))), LOOK.encoded(night())
    refined, known = plgui.deblur(path, key_points=PATH), plgui.deblur(path, kernel=KERNEL)
    assert psnr(srgb.encode(refined.image), truth) > psnr(srgb.encode(known.image), truth) - 1


def test_a_wrong_answer_is_not_announced_as_a_shake_but_is_offered(monkeypatch):
    wrong = np.float32(PATH[:, ::-1] * (-2, 2))
    monkeypatch.setattr(starts.Survey, "path", wrong)
    monkeypatch.setattr(starts, "propose_path", lambda photo, region, found: (yield) or wrong)
    monkeypatch.setattr(search, "optimise", lambda *_: (yield from ()) or [])
    monkeypatch.setattr(search.ink, "shake_from_ink", lambda *_: (yield) or Shake.along(wrong))
    photo = photo_of_array(captured(grey_scene(), KERNEL, 300), 300)
    *_, last = search.search(photo, photo.frame, CPU)
    assert (last.shake, last.verdict.finding) == (STEADY, Finding.UNSURE)
    assert trajectory.extent(last.runners_up[0].shake.key_points) == pytest.approx(trajectory.extent(wrong))


def test_a_stage_that_fails_leaves_the_earlier_candidates(monkeypatch, data_folder):
    def singular(*_):
        raise np.linalg.LinAlgError("Singular matrix")

    monkeypatch.setattr(search, "optimise", singular)
    result = plgui.deblur(captured(grey_scene(), KERNEL, 100), 100)
    assert result.verdict.finding is Finding.SHAKE
    assert psnr(result.image, grey_scene()) > psnr(shaken(grey_scene(), KERNEL), grey_scene()) + 2
    assert "Singular matrix" in (data_folder / "plgui.log").read_text("utf-8")


@pytest.mark.parametrize(("recipe", "advice"), [("guard", "train a judge"), ("scout", "train a solver-grey")])
def test_weights_of_a_replaced_network_are_refused_with_what_to_do(tmp_path, recipe, advice):
    save_weights(torch.nn.Linear(2, 2), tmp_path / "old.safetensors", {"recipe": recipe})
    with pytest.raises(plgui.PlguiError, match=advice):
        plgui.deblur(grey_scene()[:64, :64], 100, weights=tmp_path / "old.safetensors")


def test_weights_that_do_not_fit_are_refused_and_not_taken_for_a_failed_candidate(tmp_path):
    save_weights(torch.nn.Linear(2, 2), tmp_path / "odd.safetensors", {"recipe": "judge"})
    with pytest.raises(plgui.PlguiError, match="do not fit the judge"):
        plgui.deblur(grey_scene()[:64, :64], 100, weights=tmp_path / "odd.safetensors")


def test_a_roll_is_traced_even_if_the_regions_cannot_tell_it_from_a_shift():
    views = np.array([[(1, 0), (0, 1), (0.5, 0.5)]] * 3, np.float32)
    poses, misses = traced_across([KERNEL] * 3, views, 8)
    assert trajectory.extent(poses @ views[0]) == pytest.approx(trajectory.extent(PATH), rel=0.15)
    assert np.isfinite(misses).all()


def test_a_nudge_changes_the_kernel_by_a_nudge():
    tuned = 0.7 * kernel_of(PATH) + 0.3 * cv2.GaussianBlur(kernel_of(PATH), (0, 0), 1.5)
    shake, nudged = Shake(tuned / tuned.sum(), PATH, 0.15), PATH.copy()
    nudged[3] += 0.1
    for edited in (with_path(shake, nudged), with_thickness(shake, 0.605)):
        assert edited.uncertainty == 0.15
        assert np.abs(edited.kernel - shake.kernel).sum() < 0.3 * np.abs(kernel_of(PATH) - shake.kernel).sum()
    np.testing.assert_array_equal(with_path(shake, -PATH).kernel, kernel_of(-PATH))
    assert with_path(STEADY, PATH).uncertainty > 0


def test_denoising_a_sharpened_jpeg_takes_out_no_more_than_its_noise(tmp_path):
    rough = data.gravel()[:200, :200, None] * np.float32([1, 0.9, 0.8])
    crisp = 2.2 * rough - 1.2 * cv2.GaussianBlur(rough, (0, 0), 0.8)
    noisy = crisp + np.random.default_rng(0).normal(0, 2, crisp.shape)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(path := tmp_path / "a.jpg", quality=95)
    photo = read_photo(path)
    photo = replace(photo, noise=replace(photo.noise, photons=500 / photo.mean, read=0, present=1))
    change = restore(photo, STEADY, photo.frame, torch.device("cpu")) - photo.samples
    assert 0 < np.square(change).mean() < 2 * photo.mean / photo.noise.photons


def test_denoising_does_not_tint_a_wall_that_is_nearly_white(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "wall.jpg"
    halves = rng.normal((120, 70, 40), 6, (160, 160, 3)), rng.normal((250, 254, 250), 1, (160, 160, 3))
    Image.fromarray(np.hstack(halves).round().clip(0, 255).astype(np.uint8)).save(path, quality=97, subsampling=0)
    given, result = np.asarray(Image.open(path)), 255 * srgb.encode(plgui.deblur(path, denoise_only=True).image)
    np.testing.assert_allclose(result[:, 200:].mean((0, 1)), given[:, 200:].mean((0, 1)), atol=0.3)
    assert result[:, :120].std((0, 1)).mean() < 0.6 * given[:, :120].std((0, 1)).mean()
