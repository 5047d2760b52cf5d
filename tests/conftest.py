import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import PATH, scene
from replay import replaying

from plgui.restore.solver import Solver
from plgui.runtime.allocator import keep_freed_memory
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, shaken, write_dng

keep_freed_memory()
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "PYTEST_XDIST_WORKER" in os.environ:  # The processes already have a core each.
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)


@dataclass(frozen=True)
class Shot:
    path: Path
    scene: np.ndarray
    kernel: np.ndarray


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("PLGUI_DATA", str(folder))
    return folder


@pytest.fixture
def shot(tmp_path_factory):
    """A dim, shaken DNG file whose answer is known, alone in its folder."""
    path, sharp, kernel = tmp_path_factory.mktemp("shot") / "shaken.dng", scene("astronaut"), kernel_of(PATH, 0.5)
    write_dng(path, shaken(sharp, kernel), Camera(photons=400), np.random.default_rng(1))
    return Shot(path, sharp, kernel)


@pytest.fixture
def replayed_solver(tmp_path_factory, monkeypatch):
    """Not for a test of the solver itself, or of whether it gives the same answer twice."""
    base = tmp_path_factory.getbasetemp()
    (folder := (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "solved").mkdir(exist_ok=True)
    monkeypatch.setattr(Solver, "forward", replaying(Solver.forward, folder))


@pytest.fixture
def two_threads():
    """So that work is shared out, whatever the machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    return torch.device(request.param)
