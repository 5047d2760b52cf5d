"""The papers' pieces against their equations, and the papers' methods through the API and the command line."""

import json
import math

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import PATH, captured, grey_scene, read_png, scene
from PIL import Image
from torch.fft import irfft2, rfft2

import plgui
from plgui.benchmarks.scores import psnr
from plgui.cli import main
from plgui.estimate.method import Method
from plgui.papers.estimate import published
from plgui.papers.estimate.polyblur import polyblur_path
from plgui.papers.estimate.reblurring import BORDER, Reblurring, mirrored
from plgui.papers.restore.phdnet import PhdNet
from plgui.papers.restore.resunet import FULL_WIDTH
from plgui.papers.restore.unrolled import poisson_step, wiener_step
from plgui.photo import srgb
from plgui.photo.reading import photo_of_array
from plgui.runtime import device as devices
from plgui.runtime.files import shipped
from plgui.shake import trajectory
from plgui.shake.convolution import filtered, transfer
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.renderer import kernel_of
from plgui.training.shots import shaken

KERNEL, SHARP = kernel_of(PATH), grey_scene()[24:152, 64:192]
NOISY = captured(grey_scene(), KERNEL, 40)[24:152, 64:192]


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(published, "MOST_STEPS", 3)


def test_the_wiener_step_solves_its_least_squares_problem():
    torch.manual_seed(0)
    (prior, data), kernel, mu = torch.rand(2, 6, 8).double(), torch.rand(3, 3).double(), torch.tensor(2.5)
    spectrum = transfer(kernel, (6, 8))
    blur = filtered(torch.eye(48).double().view(48, 6, 8), spectrum).flatten(1).T
    direct = torch.linalg.solve(torch.eye(48) + mu * blur.T @ blur, prior.flatten() + mu * blur.T @ data.flatten())
    torch.testing.assert_close(irfft2(wiener_step(rfft2(prior), rfft2(data), spectrum, mu)).flatten(), direct)


@pytest.mark.parametrize(("photons", "rho"), [(2.0, 30.0), (40.0, 10.0), (500.0, 900.0)])
def test_the_poisson_step_finds_the_least_of_its_objective(photons, rho):
    prior, image = torch.tensor([[-0.3, 0.1, 0.9, 0.4, 1.5], [0.5, 0.0, 0.0, 1.2, 0.05]]).double()
    values = torch.linspace(1e-9, 2, 100_001).double()[:, None]
    costs = photons * (values - image * values.log()) + rho / 2 * (values - prior) ** 2
    found = poisson_step(prior, image, torch.tensor(photons), torch.tensor(rho))
    torch.testing.assert_close(found, values[costs.argmin(0), 0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("degrees", [0, 30, 75, 90, 140])
def test_polyblur_finds_the_angle_of_a_straight_blur(degrees):
    rows, columns = np.indices((96, 96)) - 47.5
    disc = (0.1 + 0.8 * (32 - np.hypot(rows, columns)).clip(0, 1)).astype(np.float32)
    direction, lengths = np.array([math.cos(math.radians(degrees)), -math.sin(math.radians(degrees))]), []
    for length in (7, 14):
        path = polyblur_path(shaken(disc, kernel_of(np.outer([-0.5, 0.5], length * direction))), 8)
        lengths.append(np.linalg.norm(path[-1] - path[0]))
        assert abs((path[-1] - path[0]) @ direction) / lengths[-1] > math.cos(math.radians(6))
    assert lengths[1] / lengths[0] == pytest.approx(2, rel=0.2)


def test_the_boundaries_are_symmetric():
    image = torch.rand(1, 1, 20, 45)
    wanted = np.pad(image[0, 0], BORDER, "symmetric")
    np.testing.assert_array_equal(mirrored(image)[0, 0, : len(wanted), : wanted.shape[1]], wanted)


@pytest.mark.parametrize(("solver", "photons"), [("phdnet", 40), ("fionet", None), ("default", 40)])
@pytest.mark.parametrize("decoder", [ktn_kernels, exact_kernels])
def test_the_gradient_through_the_solver_agrees_with_finite_differences(monkeypatch, device, solver, photons, decoder):
    monkeypatch.setattr(devices, "_has_bfloat16", lambda _: False)
    photo = photo_of_array(NOISY[:64, :64], photons)
    loss = Reblurring.of(photo, photo.frame, solver, device)
    assert loss.on_gradients == (photons is None)
    points = torch.tensor(PATH * (0.8, 1.2), dtype=torch.float32, device=device, requires_grad=True)
    (gradient,) = torch.autograd.grad(loss(decoder(points[None], 65)[0]), points)
    step = 0.02 * gradient / gradient.norm()
    above, below = (loss(decoder((points + sign * step)[None], 65)[0]).item() for sign in (1, -1))
    # The default solver holds its scale for each pixel fixed when it is differentiated.
    assert (above - below) / 0.04 == pytest.approx(gradient.norm().item(), rel=0.3 if solver == "default" else 0.05)


def test_stage_one_halves_a_step_that_raises_the_loss_and_leaves_pinned_points():
    def loss(points):
        return (points - goal).square().sum() * 3e-5

    goal = torch.tensor(PATH)
    steps = list(published.stage_one(loss, torch.zeros(8, 2), 28, frozenset({0})))
    # At 1e5 and at half of that, the step overshoots.
    assert not steps[2].any()
    torch.testing.assert_close(steps[3][1:], 1.5 * goal[1:])
    torch.testing.assert_close(steps[-1][1:], goal[1:], atol=0.02, rtol=0)
    assert not steps[-1][0].any()


def test_stage_two_follows_equations_6_and_7():
    goal = torch.tensor(KERNEL)
    kernel = sparse = torch.full_like(goal, 1 / goal.numel())
    _, *steps = published.stage_two(lambda kernel: 0.05 * (kernel - goal).square().sum(), kernel)
    for step, mu in zip(steps, (2, 2.02, 2.0402), strict=False):
        kernel = (kernel - 2 * (0.1 * (kernel - goal) + mu * (kernel - sparse))).clamp(min=0)
        kernel /= kernel.sum()
        sparse = (kernel - 1e-4 / mu).clamp(min=0)
        torch.testing.assert_close(step, kernel, atol=1e-7, rtol=1e-5)
    assert 3 < len(steps) <= 150
    assert (steps[-1] - goal).abs().sum() < 0.2


@pytest.mark.parametrize("count", [4, 6, 8])
def test_each_ktn_draws_what_the_exact_renderer_does(count):
    points = torch.tensor(trajectory.resampled(PATH, count))[None]
    learned, exact = ktn_kernels(points, 65, count), exact_kernels(points, 65)
    assert (learned - exact).norm() < 0.25 * exact.norm()


def test_the_full_width_is_the_papers_17_million_parameters():
    with torch.device("meta"):
        assert round(sum(part.numel() for part in PhdNet(FULL_WIDTH).parameters()) / 1e6) == 17


@pytest.mark.parametrize("solver", ["phdnet", "fionet"])
def test_given_the_kernel_each_solver_comes_close_to_the_default(device, solver):
    theirs, ours = (plgui.deblur(NOISY, 40, KERNEL, solver=name, device=device.type).image for name in (solver, None))
    assert not np.allclose(theirs, ours, atol=0.01)
    assert psnr(theirs, SHARP) > psnr(ours, SHARP) - 1


def test_each_stage_of_the_published_method_lowers_its_loss(device, monkeypatch):
    monkeypatch.setattr(published, "MOST_STEPS", 11)  # The first seven may only halve the step.
    photo = photo_of_array(NOISY, 40)
    steps = published.published_search(photo, photo.frame, device, Method("published", "exact"), "phdnet")
    kernels = list({step.stage: step.shake.kernel for step in steps}.values())
    loss = Reblurring.of(photo, photo.frame, "phdnet", device)
    start, first, second = (loss(torch.tensor(kernel, device=device)).item() for kernel in kernels)
    assert second < first < 0.8 * start
    assert kernels[2].min() >= 0
    assert kernels[2].sum() == pytest.approx(1)


@pytest.mark.parametrize(("count", "solver"), [(0, None), (4, "fionet"), (6, "default")])
def test_key_points_takes_a_count_and_0_skips_stage_one(few_steps, monkeypatch, count, solver):
    def noted(loss, points, *arguments):
        moved.append(len(points))
        return stage_one(loss, points, *arguments)

    moved, stage_one = [], published.stage_one
    monkeypatch.setattr(published, "stage_one", noted)
    path = plgui.deblur(NOISY[:64, :64], 40, method="published", key_points=count, solver=solver).key_points
    assert (len(path), moved) == ((count, [count]) if count else (8, []))


def test_a_raw_file_is_searched_at_half_size_and_restored_colour_by_colour(tmp_path, shot, few_steps, monkeypatch):
    # At the paper's length the first step leaps far from the path, and rounding decides whether it is taken back.
    monkeypatch.setattr(published, "PATH_STEP", published.PATH_STEP / 16)
    result = plgui.deblur(shot.path, method="published", key_points=PATH, exposure=0)
    assert trajectory.extent(result.key_points) == pytest.approx(trajectory.extent(PATH), abs=4)
    blurred = psnr(srgb.encode(shaken(shot.scene, shot.kernel)), srgb.encode(shot.scene))
    assert psnr(srgb.encode(result.image), srgb.encode(shot.scene)) > blurred + 1


def test_what_train_makes_is_used_by_weights_and_only_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray((255 * srgb.encode(scene("chelsea")[:96, :96])).astype(np.uint8)).save("cat.png")
    assert main(["train", "fionet", "--images", ".", "--steps", "2", "--width", "8"]) == 0
    (tmp_path / "fionet.safetensors").rename("mine.safetensors")
    for name, flags in {"before": [], "own": ["--weights", "mine.safetensors"], "after": []}.items():
        assert main(["deblur", "cat.png", "-o", f"{name}.png", "--denoise-only", "--solver", "fionet", *flags]) == 0
    assert np.abs(read_png("own.png") - read_png("before.png")).max() > 0.01
    np.testing.assert_array_equal(read_png("after.png"), read_png("before.png"))
    assert main(["train", "fionet", "--images", ".", "--steps", "3"]) == 1, "the checkpoint is of another width"


def test_unusable_weights_are_refused(tmp_path):
    tensors = safetensors.torch.load_file(shipped("weights", "phdnet.safetensors"))
    torch.save(tensors, tmp_path / "pickled")
    safetensors.torch.save_file(tensors, tmp_path / "nameless")
    safetensors.torch.save_file(tensors, tmp_path / "narrow", {"recipe": "phdnet", "width": "8"})
    safetensors.torch.save_file(tensors, tmp_path / "vast", {"recipe": "phdnet", "width": "99999"})
    safetensors.torch.save_file({k: v / 0 for k, v in tensors.items()}, tmp_path / "broken", {"recipe": "phdnet"})
    causes = {
        "pickled": "not a whole",
        "nameless": "not make",
        "narrow": "not fit",
        "vast": "not make",
        "broken": "NaN",
    }
    for name, cause in (causes | {"missing": "No such file"}).items():
        with pytest.raises(plgui.PlguiError, match=f"{name}: .*{cause}"):
            plgui.deblur(NOISY, 40, KERNEL, solver="phdnet", weights=tmp_path / name)


def test_the_benchmark_takes_any_folder_of_pairs(tmp_path, few_steps, capsys):
    for name, picture in {"blur/blur_1.png": shaken(SHARP, KERNEL), "gt/gt_1.png": SHARP}.items():
        (tmp_path / "scene" / name).parent.mkdir(parents=True)
        Image.fromarray((255 * picture).astype(np.uint8)).save(tmp_path / "scene" / name)
    words = "--captures", str(tmp_path), "--sets", "real-40", "-o", str(tmp_path / "out")
    assert main(["benchmark", "methods", *words]) == 0
    rows = json.loads((tmp_path / "out" / "methods.json").read_text())["figures"]["real-40"]
    assert list(rows) == ["denoised", "published", "default"]
    assert rows["default"][0]["psnr"] > rows["denoised"][0]["psnr"] + 1
    assert f"{rows['published'][0]['psnr']:.2f}" in capsys.readouterr().out
    assert main(["benchmark", "solvers", *words]) == 1


def test_each_secret_can_be_switched_off(tmp_path):
    assert main(["benchmark", "secrets", "--steps", "1", "-o", str(tmp_path)]) == 0
    means = [np.mean(row) for row in json.loads((tmp_path / "secrets.json").read_text())["figures"].values()]
    assert len(set(means)) == 7
    assert min(means) > 5
