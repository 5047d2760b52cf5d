import numpy as np
import pytest
import torch
from helpers import PATH

from plgui import PlguiError
from plgui.shake import trajectory
from plgui.shake.convolution import around_origin, fast_size, filtered, small_inverse, transfer
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.handles import handles_of, moved
from plgui.shake.model import checked_kernel
from plgui.shake.renderer import kernel_of, reduced_kernel, render
from plgui.shake.tracing import traced


def moments(kernel):
    lags = np.indices(kernel.shape)[::-1] - len(kernel) // 2
    return (lags * kernel).sum((1, 2)), (lags**2 * kernel).sum((1, 2))


@pytest.mark.parametrize("count", [2, 3, 8, 20])
def test_the_spline_passes_through_its_key_points(count):
    weights = trajectory.spline_weights(count, np.linspace(0, 1, count))
    np.testing.assert_allclose(weights, np.eye(count), atol=1e-6)


def test_the_spline_is_natural():
    path = trajectory.spline_weights(8, np.linspace(0, 1, 141)) @ PATH
    bend = np.abs(np.diff(path, 2, axis=0)).sum(1)
    assert max(bend[0], bend[-1]) < 0.1 * bend.max()


@pytest.mark.parametrize("seed", range(8))
def test_a_kernel_is_centred_and_sums_to_one(seed):
    rng = np.random.default_rng(seed)
    kernel = kernel_of(trajectory.random_walk(rng, int(rng.integers(3, 12)), rng.uniform(1, 120)) + 50)
    assert kernel.sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(moments(kernel)[0], 0, atol=0.02)
    assert max(kernel[0].max(), kernel[:, -1].max()) < 1e-3 * kernel.max()


def test_x_runs_across_and_a_pause_is_bright():
    kernel = kernel_of(np.array([(0, 0), (0, 0), (0, 0), (12, 0)], np.float32))
    row, column = np.unravel_index(kernel.argmax(), kernel.shape)
    assert row == len(kernel) // 2 > column


def test_the_renderers_gradient_matches_finite_differences(device):
    points = torch.tensor(PATH, device=device, requires_grad=True)
    weights = torch.randn(25, 25, generator=torch.Generator().manual_seed(0)).to(device)
    (render(points, 25, torch) * weights).sum().backward()
    step = torch.zeros_like(points)
    step[3, 1] = 0.01
    change = ((render(points + step, 25, torch) - render(points - step, 25, torch)) * weights).sum() / 0.02
    assert points.grad[3, 1].item() == pytest.approx(change.item(), rel=0.02)


@pytest.mark.parametrize("count", [5, 8, 12])
def test_the_ktn_draws_what_the_exact_renderer_does(device, count):
    points = torch.tensor(trajectory.resampled(PATH, count), device=device)[None] + 3
    exact = exact_kernels(points, 31)
    assert (ktn_kernels(points, 31) - exact).norm() < 0.25 * exact.norm()


def test_a_point_of_light_becomes_the_kernel_unflipped():
    kernel, point = torch.tensor(kernel_of(PATH)), torch.zeros(48, 64)
    point[0, 0] = 1
    torch.testing.assert_close(around_origin(filtered(point, transfer(kernel, (48, 64))), len(kernel)), kernel)


def test_correlation_is_the_adjoint_of_convolution():
    torch.manual_seed(0)
    a, b, spectrum = torch.randn(16, 24), torch.randn(16, 24), transfer(torch.rand(21, 5), (16, 24))
    assert (filtered(a, spectrum) * b).sum().item() == pytest.approx(
        (a * filtered(b, spectrum.conj())).sum().item(), 1e-3
    )


def test_fast_sizes_suit_the_solver():
    assert all(n <= fast_size(n) <= 1.2 * n + 8 and fast_size(n) % 8 == 0 for n in range(1, 2000, 7))


def test_a_reduced_kernel_keeps_its_weight_and_its_shape():
    kernel = kernel_of(4 * PATH)
    small = reduced_kernel(kernel, 4)
    assert small.sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(moments(small)[1], moments(kernel)[1] / 16, atol=0.3)


def test_tracing_a_kernel_recovers_its_path():
    kernel = kernel_of(PATH)
    found, true = trajectory.curve(traced(kernel)), trajectory.curve(trajectory.centred(PATH))
    assert min(np.linalg.norm(path - true, axis=1).mean() for path in (found, found[::-1])) < 0.8


def test_an_even_kernel_keeps_its_origin():
    given = np.zeros((4, 2))
    given[2, 1] = 7
    kernel = checked_kernel(given)
    assert kernel.shape == (5, 3)
    assert kernel[2, 1] == 1


@pytest.mark.parametrize(
    "given", [[1, 2], [[0]], [[np.nan]], [["a"]], [[1], [1, 2]], np.ones((513, 3)), np.ones((0, 3))]
)
def test_bad_kernels_are_refused(given):
    with pytest.raises(PlguiError, match="kernel must"):
        checked_kernel(given)


@pytest.mark.parametrize("shape", [(40, 48), (27, 31)])
def test_the_small_inverse_is_the_middle_of_the_whole_one(shape):
    image = torch.randn(2, *shape, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(small_inverse(torch.fft.rfft2(image), shape, 9), around_origin(image, 9))


@pytest.mark.parametrize("count", [2, 8, 10, 11, 12, 16, 24, 256])
def test_a_path_has_few_handles_and_moving_them_all_alike_keeps_its_shape(count):
    handles, path = handles_of(count), np.random.default_rng(0).normal(size=(count, 2)).astype(np.float32)
    assert (handles[0], handles[-1]) == (0, count - 1) and min(count, 6) <= len(set(handles)) == len(handles) <= 10
    shifted = path
    for index in handles:
        shifted = moved(shifted, index, np.array([3, -2]))
    np.testing.assert_allclose(shifted - path, np.tile((3, -2), (count, 1)), atol=1e-5)
