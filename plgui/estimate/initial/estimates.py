"""Running the two networks that draw kernels. Each sees its input turned several ways, to average out its whims."""

from collections.abc import Iterator

import torch
from torch import Tensor

from plgui.estimate.initial.corrector import Corrector, input_planes
from plgui.estimate.initial.gradients import Gradients
from plgui.estimate.initial.proposer import SIZE, Proposer, half_turned, recentred
from plgui.estimate.patch import Patch
from plgui.runtime.arrays import Array
from plgui.runtime.interruption import check_in
from plgui.runtime.weights import trained
from plgui.shake.convolution import filtered, gaussian
from plgui.shake.decoders import exact_kernels
from plgui.shake.fourier import irfft2, rfft2

TURNS = 0, 1, 2, 3
"""In quarters."""


@torch.inference_mode()
def propose_kernels(patch: Patch, start: Tensor, rounds: int) -> Iterator[tuple[Tensor, float]]:
    """After each round: the mean of the last few (1, SIZE, SIZE) estimates, and that round's log odds of a shake."""
    estimate, recent = start, list[Tensor]()
    for index in range(rounds):
        check_in()
        quarters = TURNS[index % len(TURNS)]
        gradients = Gradients.of(patch.turned(quarters))
        proposal = trained("proposer", Proposer, start.device)(gradients, _turned(estimate, quarters))
        estimate = _turned(recentred(proposal.logarithms.exp()), -quarters)
        # The first estimate, made from a blob, is too hazy to keep.
        recent = [*(aligned(earlier, estimate) for earlier in recent[-3:] if index > 1), estimate]
        yield torch.stack(recent).mean(0), float(proposal.odds)


@torch.inference_mode()
def correct_kernel(patch: Patch, proposal: Tensor, rounds: int) -> Iterator[Tensor]:
    """The (1, SIZE, SIZE) estimate after each of the corrector's rounds."""
    estimate, corrector = proposal, trained("corrector", Corrector, proposal.device)
    for seed in range(rounds):
        inputs = input_planes(patch, estimate, proposal, seed)
        answers = corrector(torch.cat([_turned(inputs, quarters) for quarters in TURNS])).exp().split(1)
        estimate = torch.stack(
            [_turned(answer, -quarters) for answer, quarters in zip(answers, TURNS, strict=True)]
        ).mean(0)
        yield estimate


def divergence_from(estimate: Tensor, path: Array) -> float:
    """The Kullback-Leibler divergence of the path's kernel from an estimate, at the best shift."""
    kernel = exact_kernels(torch.tensor(path, device=estimate.device)[None], SIZE)
    return float(
        torch.xlogy(kernel, kernel).sum() - irfft2(rfft2((estimate + 1e-6).log()) * rfft2(kernel).conj()).max()
    )


def likeness(kernel: Tensor, other: Tensor) -> float:
    """The correlation of two (1, SIZE, SIZE) kernels, slightly blurred, at the best shift and way round."""
    softening = gaussian((SIZE, SIZE), 0.8, kernel.device)
    first, second = (filtered(part, softening).flatten() for part in (aligned(kernel, other), other))
    return float(torch.cosine_similarity(first, second, 0))


def aligned(kernel: Tensor, reference: Tensor, either_way: bool = True) -> Tensor:
    """A (1, SIZE, SIZE) kernel shifted, and perhaps half-turned, to overlap the reference most."""
    ways = torch.cat([kernel, half_turned(kernel)]) if either_way else kernel
    way, shift = divmod(int(irfft2(rfft2(reference) * rfft2(ways).conj()).argmax()), SIZE**2)
    return ways[way, None].roll(divmod(shift, SIZE), (1, 2))


def _turned(kernels: Tensor, quarters: int) -> Tensor:
    """About their origin, which lies half a pixel from their middle."""
    for _ in range(quarters % 4):
        kernels = kernels.rot90(1, (-2, -1)).roll(1, -2)
    return kernels
