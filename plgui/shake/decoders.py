"""The two ways from key points to kernels, behind one interface."""

from functools import cache
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import pad

from plgui.runtime.weights import with_shipped_weights
from plgui.shake import ktn, trajectory
from plgui.shake.renderer import THICKNESS, render


class Decoder(Protocol):
    def __call__(self, key_points: Tensor, size: int, /) -> Tensor:
        """Key points (batch, count, 2) to kernels (batch, size, size) that sum to 1. The size is odd."""


def ktn_kernels(key_points: Tensor, size: int) -> Tensor:
    """Paths with another number of points are resampled. They must stay within `ktn.REACH` of their centre."""
    points = torch.tensor(trajectory.resampling(key_points.shape[1], trajectory.KEY_POINTS), device=key_points.device)
    ink = _shipped_ktn(key_points.device)(points @ key_points).clamp(min=1e-12)
    before = size // 2 - ktn.SIZE // 2
    kernels = pad(ink, (before, before + 1, before, before + 1))
    return kernels / kernels.sum((1, 2), keepdim=True)


def exact_kernels(key_points: Tensor, size: int, thickness: float = THICKNESS) -> Tensor:
    return render(key_points, size, torch, thickness)


@cache
def _shipped_ktn(device: torch.device) -> ktn.KernelTrajectoryNetwork:
    return with_shipped_weights(ktn.KernelTrajectoryNetwork(), "ktn", device)
