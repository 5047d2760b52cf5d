"""The API inside another program."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import PATH, captured, grey_scene

import plgui
from plgui.restore import solution
from plgui.runtime.log import explained
from plgui.shake.renderer import kernel_of

KERNEL = kernel_of(PATH)
NOISY = captured(grey_scene()[40:168, 60:188], KERNEL, 100)
HOST = """
import sys, numpy as np, torch, plgui
from PIL import Image
from plgui.runtime.allocator import keep_freed_memory
limit, state, numpy_state = Image.MAX_IMAGE_PIXELS, torch.get_rng_state(), np.random.get_state()[1].copy()
Image.fromarray((255 * np.load(sys.argv[1]).clip(0, 1) ** 0.45).astype(np.uint8)).save(sys.argv[2])
assert plgui.deblur(sys.argv[2]).key_points is not None
assert Image.MAX_IMAGE_PIXELS == limit
assert torch.equal(torch.get_rng_state(), state) and (np.random.get_state()[1] == numpy_state).all()
assert keep_freed_memory.cache_info().misses == 0
Image.MAX_IMAGE_PIXELS = 100
plgui.deblur(sys.argv[2], denoise_only=True)
"""


def test_it_leaves_its_hosts_limits_generators_and_allocator_alone(tmp_path):
    np.save(tmp_path / "a.npy", NOISY)
    subprocess.run([sys.executable, "-c", HOST, tmp_path / "a.npy", tmp_path / "a.png"], check=True)


def test_its_hosts_precision_does_not_change_the_result():
    wanted = plgui.deblur(NOISY, 100, key_points=PATH).image
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu", torch.bfloat16), torch.inference_mode():
            np.testing.assert_array_equal(plgui.deblur(NOISY, 100, key_points=PATH).image, wanted)
            assert torch.is_autocast_enabled("cpu")
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("scale", [1e-30, 1e-9, 1e5, 5e11])
@pytest.mark.parametrize("photons", [None, 1])
def test_any_scale_within_the_limit_gives_a_finite_picture(scale, photons):
    result = plgui.deblur(NOISY * np.float32(scale), photons, KERNEL)
    assert np.isfinite(result.image).all() and np.isfinite(result.gain)


@pytest.mark.parametrize(("scale", "photons"), [(1e20, None), (1e20, 1e-12), (1e300, None), (1e9, 1e9)])
def test_larger_values_are_refused(scale, photons):
    with pytest.raises(plgui.PlguiError, match=r"1e\+12"):
        plgui.deblur(NOISY.astype(float) * scale, photons)


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("could not create a primitive"),
        RuntimeError("[enforce fail at alloc_cpu.cpp:114] data. DefaultCPUAllocator: not enough memory: you tried"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory"),
        RuntimeError("std::bad_alloc"),
        OSError(12, "Nicht genug Hauptspeicher"),
    ],
)
def test_running_out_of_memory_says_so(monkeypatch, error):
    def failing(*_):
        raise error

    assert explained(error, "a.dng") == "There is not enough memory for a.dng."
    monkeypatch.setattr(solution, "solver_named", lambda *_: failing)
    with pytest.raises(MemoryError, match="not enough memory"):
        plgui.deblur(NOISY, 100, KERNEL)
