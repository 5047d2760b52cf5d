"""The layers that the networks share."""

from contextlib import suppress
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, leaky_relu_

from plgui.runtime.interruption import check_in
from plgui.runtime.layout import interleaved, planar

LEAK = 0.1
FEWEST_WINOGRAD_PIXELS = 300
BAND = 80
"""In rows. With the four more, a whole number of Winograd's squares of six."""


class Block(nn.Module):
    """A residual block. With biases and a plain ReLU, most of its units die in training."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1, bias=False) for _ in range(2))

    def forward(self, features: Tensor) -> Tensor:
        check_in()
        if _suits_winograd(features):
            return self._in_bands(features)
        return self.second(leaky_relu_(self.first(features), LEAK)).add_(features)

    def _in_bands(self, features: Tensor) -> Tensor:
        """A band stays in the cache. Two more rows on each side cover the reach of both convolutions."""
        result = torch.empty_like(features)
        for top in range(0, features.shape[2], BAND):
            above, rows = min(top, 2), slice(top, top + BAND)
            inner = leaky_relu_(_winograd(self.first.weight, planar(features[:, :, top - above : rows.stop + 2])), LEAK)
            change = interleaved(_winograd(self.second.weight, inner))[:, :, above : above + BAND]
            torch.add(features[:, :, rows], change, out=result[:, :, rows])
        return result


class UNetLevel(nn.Module):
    """Adds what some layers make of the features at half the resolution."""

    def __init__(self, outer: int, inner: int, *layers: nn.Module) -> None:
        super().__init__()
        down, up = nn.Conv2d(outer, inner, 2, 2, bias=False), nn.ConvTranspose2d(inner, outer, 2, 2, bias=False)
        self.layers = nn.Sequential(down, *layers, up)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


def _suits_winograd(features: Tensor) -> bool:
    """With AVX2 and no bfloat16, NNPACK's fewer multiplications take half the time. Its own threads scale badly."""
    plain = features.is_cpu and features.dtype == torch.float32 and not torch.is_grad_enabled()
    large = features.shape[2:].numel() >= FEWEST_WINOGRAD_PIXELS and not torch.is_autocast_enabled("cpu")
    return plain and large and torch.get_num_threads() == 1 and _has_nnpack()


@cache
def _has_nnpack() -> bool:
    """The call is private to torch, so it has to give the right answer once."""
    with suppress(AttributeError, RuntimeError, TypeError):
        if torch.cpu.get_capabilities().get("avx2") and torch.backends.nnpack.is_available():
            planes, weight = torch.arange(288.0).cos().view(1, 2, 12, 12), torch.arange(36.0).sin().view(2, 2, 3, 3)
            return torch.allclose(_winograd(weight, planes), conv2d(planes, weight, padding=1), atol=1e-3)
    return False


def _winograd(weight: Tensor, planes: Tensor) -> Tensor:
    return torch._nnpack_spatial_convolution(planes, weight.contiguous(), None, (1, 1))
