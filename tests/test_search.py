import cv2
import numpy as np
import pytest
import torch
from helpers import PATH, captured, distance, grey_scene, scene
from skimage import data

import plgui
from plgui.benchmarks.scores import psnr
from plgui.estimate import level, search
from plgui.estimate.initial.lamps import common_streak
from plgui.estimate.objective import QuadraticModel, quadratic_model
from plgui.estimate.patch import Patch
from plgui.estimate.progress import Finding, Stage
from plgui.estimate.region import choose_region
from plgui.estimate.steps import step_key_points, step_pixels
from plgui.photo.model import Photo
from plgui.photo.mosaic import BAYER, X_TRANS, repeated
from plgui.photo.noise import Noise
from plgui.photo.orientation import Box
from plgui.photo.reading import photo_of_array
from plgui.restore.tiles import restore
from plgui.shake import trajectory
from plgui.shake.convolution import gaussian
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of
from plgui.shake.tracing import traced
from plgui.training.shots import shaken

KERNEL = kernel_of(PATH)
CPU = torch.device("cpu")


def through_mosaic(sharp, kernel, photons, tile):
    colours = repeated(tile, sharp.shape[:2])[..., None]
    return Photo(np.take_along_axis(captured(sharp, kernel, photons), colours, axis=2), Noise(photons), tile)


def bowl_around(target, kernels):
    """A quadratic model whose minimum is the target."""
    hessian = 1e5 * gaussian((48, 48), 1.0, CPU)[None] + 1e3
    gradient = torch.fft.irfft2(torch.fft.rfft2(target - kernels, s=(48, 48)) * hessian)[:, :31, :31]
    return QuadraticModel(kernels, torch.zeros(1, 1, 1, 1), gradient, hessian)


def test_a_difference_in_risk_estimates_the_difference_in_error_of_the_reblurred_pictures(device):
    sharp, photons = grey_scene(), 30
    kernels = exact_kernels(torch.tensor(np.stack([PATH, 1.5 * PATH[:, ::-1]]), device=device), 31)
    clean, sures, errors = shaken(sharp, KERNEL), [], []
    for seed in range(4):
        photo = photo_of_array(captured(sharp, KERNEL, photons, seed), photons)
        sures.append(quadratic_model(Patch.of(photo, photo.frame, 1, device), kernels, seed).sure.tolist())
        reblurred = [shaken(restore(photo, Shake(k), photo.frame, device), k) for k in kernels.cpu().numpy()]
        errors.append([(photons * (image - clean) ** 2 / clean)[14:-14, 14:-14].sum() for image in reblurred])
    assert np.diff(sures).mean() == pytest.approx(np.diff(errors).mean(), rel=0.3)


def test_the_loss_is_lowest_for_the_true_kernel(device):
    photo = photo_of_array(captured(grey_scene(), KERNEL, 100), 100)
    wrong = [STEADY, *(Shake.along(path) for path in (-PATH, 0.6 * PATH, 1.4 * PATH, PATH[:, ::-1]))]
    shakes = Shake.along(PATH), Shake.along(PATH), Shake.along(PATH * 1.01), *wrong
    true, again, almost, *others = search.reblurring_losses(photo, photo.frame, shakes, device)
    assert true.value < min(other.value for other in others)
    assert true.value == pytest.approx(again.value)
    assert true.ties_with(almost)
    assert not any(true.ties_with(other) for other in others)


@pytest.mark.parametrize("wrong", [0.7 * PATH, 1.3 * PATH, PATH * (1, 0.5)], ids=["short", "long", "flat"])
def test_the_slope_agrees_with_a_finite_difference_of_the_risk(wrong):
    """Not exactly: it is the likelihood's gradient, and the scene follows the kernel."""
    photo = photo_of_array(captured(grey_scene(), KERNEL, 100), 100)
    start, true = exact_kernels(torch.tensor(np.float32([wrong, PATH])), 31)
    step = 0.1 * (true - start)
    found = quadratic_model(
        Patch.of(photo, photo.frame, 1, CPU), torch.stack([start, start + step, start + 2 * step]), 0
    )
    predicted, measured = -4 * (found.gradient[1] * step).sum(), found.sure[2] - found.sure[0]
    assert predicted < 0
    assert 0.5 < measured / predicted < 2


@pytest.mark.parametrize("kernel", [kernel_of(1.2 * PATH), STEADY.kernel], ids=["shaken", "steady"])
def test_lamps_give_their_streak_only_if_the_camera_moved(kernel):
    night = 0.05 * grey_scene()
    night[40:220:60, 30:240:65] = 30
    photo = photo_of_array(captured(night, kernel, 1000), 1000)
    streak = common_streak(Patch.of(photo, photo.frame, 1, CPU), 36)
    assert streak is None if kernel is STEADY.kernel else distance(traced(streak), 1.2 * PATH) < 1.5


def test_key_point_steps_find_the_bottom_of_the_model():
    target = exact_kernels(torch.tensor(PATH)[None], 31)
    points = torch.tensor(0.85 * PATH + np.random.default_rng(0).normal(0, 0.5, PATH.shape), dtype=torch.float32)
    for _ in range(6):
        points = step_key_points(points, bowl_around(target, exact_kernels(points[None], 31)), exact_kernels, points, 0)
    assert (exact_kernels(points[None], 31) - target).norm() < 0.1 * target.norm()


def test_pixel_steps_find_the_bottom_of_the_model_and_stay_kernels():
    target, start = (exact_kernels(torch.tensor(path)[None], 31) for path in (PATH, 0.8 * PATH))
    tuned = step_pixels(bowl_around(target, start), start, torch.zeros_like(start))
    assert (tuned - target).norm() < 0.3 * (start - target).norm()
    assert tuned.min() >= 0
    assert tuned.sum().item() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("decoder", ["auto", "ktn", "exact"])
def test_the_blind_result_is_close_to_the_true_kernels(device, decoder):
    sharp = grey_scene()
    noisy = captured(sharp, KERNEL, 40)
    blind, known = (plgui.deblur(noisy, 40, k, decoder=decoder, device=device.type) for k in (None, KERNEL))
    assert blind.verdict.finding is Finding.SHAKE
    assert blind.key_points.shape in {(8, 2), (12, 2)}
    assert psnr(blind.image, sharp) > psnr(known.image, sharp) - 0.5


def test_by_default_most_steps_go_through_the_ktn_and_the_last_do_not(monkeypatch):
    used, step = [], level.step_key_points
    monkeypatch.setattr(level, "step_key_points", lambda *given: used.append(given[2]) or step(*given))
    photo = photo_of_array(captured(grey_scene(), KERNEL, 40), 40)
    steps = list(search.search(photo, photo.frame, CPU))
    assert used.count(ktn_kernels) > len(used) / 2
    assert used[-1].func is exact_kernels
    assert list(dict.fromkeys(progress.stage for progress in steps)) == [
        Stage.INITIALIZE,
        Stage.SEARCH,
        Stage.FINE_TUNE,
    ]
    assert [progress.fraction for progress in steps] == sorted(progress.fraction for progress in steps)
    assert [progress.verdict is not None for progress in steps].index(True) == len(steps) - 1


@pytest.mark.parametrize(("tile", "stretch"), [(X_TRANS, 1), (BAYER, 3)], ids=["x-trans", "wide"])
def test_shakes_are_found_through_mosaics(device, tile, stretch):
    sharp, kernel = scene("astronaut"), kernel_of(stretch * PATH)
    photo = through_mosaic(sharp, kernel, 300, tile)
    *_, last = search.search(photo, choose_region(photo), device)
    blind, known = (psnr(restore(photo, shake, photo.frame, device), sharp) for shake in (last.shake, Shake(kernel)))
    assert blind > known - 1.5


@pytest.mark.parametrize("count", [4, 8, 13])
def test_a_rough_path_of_any_length_is_refined(count):
    sharp = grey_scene()
    noisy = captured(sharp, KERNEL, 40)
    rough = trajectory.resampled(0.8 * PATH + np.random.default_rng(0).normal(0, 1.5, PATH.shape), count)
    refined, known = plgui.deblur(noisy, 40, key_points=rough), plgui.deblur(noisy, 40, KERNEL)
    assert refined.key_points.shape == (count, 2)
    assert psnr(refined.image, sharp) > psnr(known.image, sharp) - 0.6


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea", "rocket"])
def test_a_sharp_photo_is_only_denoised(device, name):
    photo = through_mosaic(scene(name), STEADY.kernel, 200, BAYER)
    *_, last = search.search(photo, choose_region(photo), device)
    assert last.shake is STEADY
    assert last.verdict.finding is not Finding.SHAKE


@pytest.mark.parametrize("photons", [10, 50, 1000])
@pytest.mark.parametrize("kind", ["sky", "stripes", "slanted", "text"])
def test_a_picture_that_invites_a_false_streak_gets_none(kind, photons):
    bars = np.random.default_rng(0).random(60).repeat(12)
    pictures = {
        "sky": np.tile(np.linspace(0.3, 0.6, 300), (300, 1)),
        "stripes": np.tile(bars[:300], (300, 1)),
        "slanted": bars[np.add.outer(np.arange(300), np.arange(300))],
        "text": data.page() / 255,
    }
    assert plgui.deblur(captured(pictures[kind], STEADY.kernel, photons), photons).kernel.size == 1


def test_pinned_points_stay_while_the_others_find_the_bottom_of_the_model():
    target, start = exact_kernels(torch.tensor(PATH)[None], 31), torch.tensor(PATH)
    start[2:5] += 1.5
    points = start
    for _ in range(6):
        model = bowl_around(target, exact_kernels(points[None], 31))
        points = step_key_points(points, model, exact_kernels, points, 0, pinned={0, 1, 7})
    assert torch.equal(points[[0, 1, 7]], start[[0, 1, 7]])
    assert (exact_kernels(points[None], 31) - target).norm() < 0.15 * target.norm()


def test_the_parts_of_the_evidence_leave_out_a_blank_corner_and_each_weighs_as_the_whole():
    light = np.tile(grey_scene(), (2, 2))[:400, :400]
    light[:230, 170:] = 0.5
    photo = photo_of_array(captured(light, KERNEL, 400), 400)
    whole = Patch.of(photo, photo.frame, 1, CPU)
    parts = whole.parts(230)
    assert 1 < len(parts) < 4
    assert not any(torch.equal(part.counts, whole.counts[..., :230, 170:]) for part in parts)
    assert [float(part.trusted.sum()) for part in parts] == pytest.approx([400 * 400] * len(parts))
    (same,) = whole.parts(400)
    assert torch.equal(same.counts, whole.counts)


def test_the_region_avoids_blank_clipped_and_one_way_parts():
    light = np.full((600, 2400), 0.2, np.float32)
    light[:, 500:1000] = np.random.default_rng(0).random(50).repeat(10)
    light[40:552, 1100:1612] = 30 * scene("astronaut")[..., 1]
    light[40:552, 1750:2262] = scene("astronaut")[..., 1]
    region = choose_region(Photo(captured(light, KERNEL, 200).clip(max=1)[..., None], Noise(200)))
    assert 1750 < region.middle.real < 2262


@pytest.mark.parametrize("tile", [BAYER, X_TRANS], ids=["bayer", "x-trans"])
def test_a_mosaic_in_grey_shows_no_pattern_and_keeps_its_finest_detail(tile):
    detail = grey_scene()[:120, :120]
    photo = through_mosaic(detail[..., None] * np.float32([0.3, 0.8, 0.5]), STEADY.kernel, 1e6, tile)
    grey = photo.in_grey(Box(5, 3, 100, 100)).samples[..., 0]
    assert np.corrcoef(np.diff(grey).ravel(), np.diff(detail[3:103, 5:105]).ravel())[0, 1] > 0.98


def test_a_slight_shake_is_found_in_a_mosaic_of_a_soft_scene():
    sharp, kernel = cv2.resize(scene("coffee")[100:300, 200:400], (352, 352)), kernel_of(0.4 * PATH, 0.45)
    photo = through_mosaic(sharp, kernel, 600, BAYER)
    *_, last = search.search(photo, choose_region(photo), CPU)
    blind, denoised = (psnr(restore(photo, shake, photo.frame, CPU), sharp) for shake in (last.shake, STEADY))
    assert blind > denoised + 2
