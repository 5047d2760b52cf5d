"""Each quick way against the plain one. These need neither Qt nor rawpy."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import PATH, captured, grey_scene
from torch.nn.functional import pixel_shuffle

import plgui
from plgui.benchmarks.scores import psnr
from plgui.estimate.objective import loss_of, quadratic_model
from plgui.estimate.patch import Patch
from plgui.estimate.steps import step_key_points, step_pixels
from plgui.photo.reading import photo_of_array
from plgui.restore import layers
from plgui.restore.layers import Block
from plgui.restore.tiles import restore
from plgui.runtime import graphs, layout, parallel
from plgui.runtime.interruption import Interrupted, check_in
from plgui.shake import fourier
from plgui.shake.decoders import exact_kernels, ktn_kernels
from plgui.shake.model import Shake
from plgui.shake.renderer import kernel_of

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(autouse=True)
def seeded(two_threads):
    torch.manual_seed(0)


@pytest.mark.parametrize("shape", [(128, 160), (2, 3, 136, 130), (1, 2, 9000), (1, 9000, 2), (131, 160), (8, 8)])
def test_the_ffts_agree_with_torchs(shape):
    image = torch.randn(shape)
    spectrum = torch.fft.rfft2(image)
    torch.testing.assert_close(fourier.rfft2(image), spectrum, atol=1e-3, rtol=0)
    torch.testing.assert_close(fourier.rfft2(image, (144, 200)), torch.fft.rfft2(image, (144, 200)), atol=1e-3, rtol=0)
    lopsided = torch.randn_like(spectrum).conj()
    untouched = lopsided.clone()
    torch.testing.assert_close(fourier.irfft2(lopsided, shape[-2:]), torch.fft.irfft2(lopsided, shape[-2:]))
    assert torch.equal(lopsided, untouched)


@pytest.mark.parametrize("kind", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(2, 12, 72, 90), (1, 8, 1, 20_000), (1, 4, 3, 5)])
def test_changes_of_layout_keep_every_value(kind, shape):
    planes = torch.randn(shape).to(kind)
    features = layout.interleaved(planes)
    assert features.is_contiguous(memory_format=torch.channels_last) and torch.equal(features, planes)
    assert layout.planar(features).is_contiguous() and torch.equal(layout.planar(features), planes)
    assert torch.equal(layout.unpacked(features), pixel_shuffle(planes, 2).float())


def test_a_block_gives_the_same_on_a_worker_as_in_training():
    block, features = Block(32), layout.interleaved(torch.randn(2, 32, 161, 50))
    for result in parallel.side_by_side(block, [features, features]):
        torch.testing.assert_close(result, block(features).detach(), atol=1e-3, rtol=0)


def test_pieces_run_at_once_on_one_thread_each_and_come_back_in_order():
    both, counts = threading.Barrier(2, timeout=30), []

    def work(item):
        both.wait()
        return item, torch.get_num_threads(), parallel.side_by_side(abs, [-item, item])

    assert parallel.side_by_side(work, range(4)) == [(item, 1, [item, item]) for item in range(4)]
    (later := threading.Thread(target=lambda: counts.append(torch.get_num_threads()))).start()
    later.join()
    assert counts == [torch.get_num_threads()] == [2]


def test_one_pieces_failure_stops_the_others():
    begun, stopped, seen = threading.Event(), threading.Event(), []

    def work(item):
        seen.append(item)
        if item:
            begun.wait(30)
            raise KeyError(item)
        begun.set()
        with pytest.raises(Interrupted):
            while not stopped.wait(0.001):
                check_in()
        stopped.set()

    try:
        with pytest.raises(KeyError):
            parallel.side_by_side(work, range(9))
        assert stopped.wait(30) and sorted(seen) == [0, 1]
    finally:
        stopped.set()


@pytest.mark.parametrize("fault", [None, "stale", "refused"])
def test_a_graph_is_replayed_only_if_it_gives_the_right_answer(monkeypatch, fault):
    launches = []

    def recorded(work):
        if fault == "refused":
            raise RuntimeError("operation not permitted when stream is capturing")
        output = work()
        return lambda: launches.append(fault or output.copy_(work())), output

    monkeypatch.setattr(graphs, "_can_record", lambda tensor: True)
    monkeypatch.setattr(graphs, "_recorded", recorded)
    tripled, inputs = graphs.replayed(lambda tensor: 3 * tensor), torch.randn(graphs.RECORD_AT + 3, 5)
    assert torch.equal(torch.stack([tripled(row) for row in inputs]), 3 * inputs)
    assert len(launches) == {None: 4, "stale": 1, "refused": 0}[fault]


@pytest.mark.parametrize("decoder", [ktn_kernels, exact_kernels])
def test_a_step_of_the_search_stays_on_its_device_and_never_reads_from_it(decoder):
    """The meta device holds no values, so reading one fails, as does mixing it with the CPU."""
    photo, meta = photo_of_array(grey_scene(), 20), torch.device("meta")
    patch = Patch.of(photo, photo.frame, 1, torch.device("cpu"))
    patch = replace(patch, **{name: x.to(meta) for name, x in vars(patch).items() if torch.is_tensor(x)})
    points = torch.tensor(PATH, device=meta)
    quadratic = quadratic_model(patch, kernels := decoder(points[None], 31), seed=0)
    assert step_key_points(points, quadratic, decoder, points, 1.0, pinned={2}).is_meta
    assert step_pixels(quadratic, kernels, kernels).is_meta


@needs_cuda
def test_the_solver_is_recorded_as_a_graph_on_cuda_for_probes_and_not_for_tiles(monkeypatch):
    proven, outcomes = graphs._proven, []
    monkeypatch.setattr(graphs, "_proven", lambda *given: outcomes.append(proven(*given)) or outcomes[-1])
    photo = photo_of_array(captured(grey_scene()[:100], kernel_of(PATH), 20), 20)
    pictures = [restore(photo, Shake(kernel_of(PATH)), photo.frame, torch.device("cuda")) for _ in range(5)]
    assert not outcomes
    np.testing.assert_allclose(pictures[-1], pictures[0], atol=0.01)
    patch = Patch.of(photo, photo.frame, 1, torch.device("cuda"))
    losses = [loss_of(patch, kernel_of(PATH)).value for _ in range(5)]
    assert [outcome.__name__ for outcome in outcomes] == ["replay"]
    assert losses[-1] == pytest.approx(losses[0], abs=0.002)


@pytest.mark.parametrize("fault", ["gone", "wrong"])
def test_a_private_convolution_that_has_changed_is_not_used(monkeypatch, fault):
    if fault == "gone":
        monkeypatch.delattr(torch, "_nnpack_spatial_convolution")
    else:
        monkeypatch.setattr(torch, "_nnpack_spatial_convolution", lambda planes, *_: planes)
    assert not layers._has_nnpack.__wrapped__()


@needs_cuda
@pytest.mark.parametrize("kernel", [kernel_of(PATH), None], ids=["given", "blind"])
def test_cuda_agrees_with_the_cpu(kernel):
    noisy = captured(sharp := grey_scene(), kernel_of(PATH), 40)
    cpu, cuda = (psnr(plgui.deblur(noisy, 40, kernel, device=name).image, sharp) for name in ("cpu", "cuda"))
    assert cuda == pytest.approx(cpu, abs=0.05)
