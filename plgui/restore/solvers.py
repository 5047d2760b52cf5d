"""The trained solvers, by name. Each takes an observation, a kernel's spectrum and a doubt, and returns the scene."""

import torch
from torch import nn

from plgui.restore.fionet import FioNet
from plgui.restore.phdnet import PhdNet
from plgui.restore.solver import Solver
from plgui.runtime.weights import trained

UNROLLED = {"phdnet": PhdNet, "denoiser": PhdNet, "fionet": FioNet}
"""The papers' networks. The denoiser G is PhD-Net again, trained to leave the blur."""


def solver_named(name: str, colours: int, device: torch.device) -> nn.Module:
    if name in UNROLLED:
        return trained(name, UNROLLED[name], device)
    return trained("solver-grey" if colours == 1 else "solver-colour", Solver, device, colours)
