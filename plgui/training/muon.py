"""Muon: momentum, orthogonalised. torch's own works in bfloat16, which without hardware for it outlasts the step."""

from collections.abc import Iterable

import torch
from torch import Tensor

from plgui.runtime.device import convolution_type

MOMENTUM, WEIGHT_DECAY = 0.95, 0.15
ROUNDS, COEFFICIENTS = 5, (3.4445, -4.7750, 2.0315)
"""Of the Newton-Schulz iteration."""
ADAM_RMS = 0.2
"""Updates are scaled to be as large as AdamW's, so that both can share a learning rate."""


class Muon(torch.optim.Optimizer):
    """For layers whose first axis is their outputs."""

    def __init__(self, layers: Iterable[Tensor]) -> None:
        super().__init__(layers, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for layer in group["params"]:
            gradient = layer.grad.movedim(1, -1).flatten(1)  # Convolutions are stored channels-last.
            momentum = (
                self.state[layer]
                .setdefault("momentum_buffer", torch.zeros_like(gradient))
                .lerp_(gradient, 1 - MOMENTUM)
            )
            update = _orthogonalised(gradient.lerp(momentum, MOMENTUM)).reshape(layer.movedim(1, -1).shape)
            layer.mul_(1 - group["lr"] * WEIGHT_DECAY)
            layer.sub_(update.movedim(-1, 1), alpha=group["lr"] * ADAM_RMS * max(gradient.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = COEFFICIENTS
    matrix = (matrix / matrix.norm().clamp(min=1e-7)).to(convolution_type(matrix.device))
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
