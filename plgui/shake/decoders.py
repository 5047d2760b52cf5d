"""The two ways from key points to kernels, behind one interface."""

from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import pad

from plgui.runtime.device import sent
from plgui.runtime.weights import trained
from plgui.shake import ktn, trajectory
from plgui.shake.renderer import THICKNESS, render


class Decoder(Protocol):
    def __call__(self, key_points: Tensor, size: int, /) -> Tensor:
        """Key points (batch, count, 2) to kernels (batch, size, size) that sum to 1. The size is odd."""


def ktn_kernels(key_points: Tensor, size: int, count: int = trajectory.KEY_POINTS) -> Tensor:
    """By the KTN for `count` points, to which paths are resampled. They must stay within `ktn.REACH`."""
    points = sent(trajectory.resampling(key_points.shape[1], count), key_points.device)
    name = "ktn" if count == trajectory.KEY_POINTS else f"ktn-{count}"
    ink = trained(name, ktn.KernelTrajectoryNetwork, key_points.device, count)(points @ key_points).clamp(min=1e-12)
    before = size // 2 - ktn.SIZE // 2
    kernels = pad(ink, (before, before + 1, before, before + 1))
    return kernels / kernels.sum((1, 2), keepdim=True)


def exact_kernels(key_points: Tensor, size: int, thickness: float = THICKNESS) -> Tensor:
    return render(key_points, size, torch, thickness)
