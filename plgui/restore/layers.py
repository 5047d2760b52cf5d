"""The layers that the networks share."""

from torch import Tensor, nn
from torch.nn.functional import leaky_relu_

from plgui.runtime.interruption import check_in


class Block(nn.Module):
    """A residual block. With biases and a plain ReLU, most of its units die in training."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1, bias=False) for _ in range(2))

    def forward(self, features: Tensor) -> Tensor:
        check_in()
        return self.second(leaky_relu_(self.first(features), 0.1)).add_(features)


class Detour(nn.Module):
    """Adds what some layers make of the features at half the resolution."""

    def __init__(self, outer: int, inner: int, *layers: nn.Module) -> None:
        super().__init__()
        down, up = nn.Conv2d(outer, inner, 2, 2, bias=False), nn.ConvTranspose2d(inner, outer, 2, 2, bias=False)
        self.layers = nn.Sequential(down, *layers, up)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)
