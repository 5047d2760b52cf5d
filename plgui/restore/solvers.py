"""The trained solvers, by name. Each makes the scene from an observation, a kernel's spectrum and its uncertainty."""

from collections.abc import Callable
from functools import lru_cache, partial

import torch
from torch import Tensor, nn

from plgui.papers.restore.fionet import FioNet
from plgui.papers.restore.phdnet import PhdNet
from plgui.restore.observation import Observation
from plgui.restore.solver import Solver
from plgui.runtime.graphs import replayed
from plgui.runtime.parallel import side_by_side, workers_for
from plgui.runtime.weights import trained

UNROLLED = {"phdnet": PhdNet, "denoiser": PhdNet, "fionet": FioNet}
"""The papers' networks. The denoiser G is PhD-Net again, trained to leave the blur."""


def solver_named(name: str, colours: int, device: torch.device) -> nn.Module:
    if name in UNROLLED:
        return trained(name, UNROLLED[name], device)
    return trained("solver-grey" if colours == 1 else "solver-colour", Solver, device, colours)


def scenes(solver: nn.Module, observation: Observation, transfer: Tensor, uncertainty: Tensor) -> Tensor:
    """The solver's answer for a batch, with one kernel and uncertainty for each. A CPU gives each member a core.

    For probes, which come often at one small size and are worth a graph on CUDA. A tile's would hold too much memory.
    """
    tensors = transfer, uncertainty, *observation.tensors
    solving = _graphed(solver, observation.any_processed)
    if not transfer.is_cpu or workers_for(len(transfer)) == 1:
        return solving(*tensors)
    members = list(zip(*(tensor.split(1) for tensor in tensors), strict=True))
    return torch.cat(side_by_side(lambda member: solving(*member), members))


def _solved(
    solver: nn.Module, any_processed: bool, transfer: Tensor, uncertainty: Tensor, *observation: Tensor
) -> Tensor:
    return solver(Observation.of_tensors(observation, any_processed), transfer, uncertainty)


@lru_cache(8)
def _graphed(solver: nn.Module, any_processed: bool) -> Callable[..., Tensor]:
    return replayed(partial(_solved, solver, any_processed))
