"""Muon: momentum, orthogonalised. torch's own works in bfloat16, which without hardware for it outlasts the step."""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor

from plgui.runtime.device import convolution_type

MOMENTUM, WEIGHT_DECAY = 0.95, 0.15
ROUNDS, COEFFICIENTS = 5, (3.4445, -4.7750, 2.0315)
"""Of the Newton-Schulz iteration."""
ADAM_RMS = 0.2
"""Updates are scaled to be as large as AdamW's, so that both can share a learning rate."""


class Muon(torch.optim.Optimizer):
    """For layers whose first axis is their outputs. Those of one shape are orthogonalised together."""

    def __init__(self, layers: Iterable[Tensor]) -> None:
        super().__init__(layers, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        alike = defaultdict[torch.Size, list[Tensor]](list)
        for layer in group["params"]:
            alike[layer.shape].append(layer)
        for layers in alike.values():
            # Convolutions are stored channels-last.
            gradients = torch.stack([cast(Tensor, layer.grad).movedim(1, -1).flatten(1) for layer in layers])
            momenta = self.state[layers[0]].setdefault("momenta", torch.zeros_like(gradients))
            updates = _orthogonalised(gradients.lerp(momenta.lerp_(gradients, 1 - MOMENTUM), MOMENTUM))
            rate = group["lr"] * ADAM_RMS * max(gradients.shape[1:]) ** 0.5
            for layer, update in zip(layers, updates, strict=True):
                layer.mul_(1 - group["lr"] * WEIGHT_DECAY)
                layer.sub_(update.reshape(layer.movedim(1, -1).shape).movedim(-1, 1), alpha=rate)


def _orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = COEFFICIENTS
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    matrices = matrices.to(convolution_type(matrices.device))
    for _ in range(ROUNDS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices
