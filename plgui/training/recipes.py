"""One recipe for each shipped weight file: its model, its data and its loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from plgui.papers.restore.resunet import WIDTH
from plgui.restore.solver import Solver
from plgui.restore.solvers import UNROLLED
from plgui.runtime.arrays import Array
from plgui.runtime.device import fast_precision
from plgui.runtime.errors import PlguiError
from plgui.runtime.weight_files import WIDTHS
from plgui.runtime.weights import channels_last
from plgui.shake import ktn, trajectory
from plgui.shake.convolution import filtered, gaussian
from plgui.shake.renderer import render
from plgui.training.captures import Capture, random_batch
from plgui.training.corrections import CorrectorRecipe
from plgui.training.episodes import ProposerRecipe
from plgui.training.errors import solver_loss
from plgui.training.finishing import DenoiserRecipe, FinisherRecipe, HalfSizeRecipe, PooledRecipe
from plgui.training.graininess import GrainRecipe
from plgui.training.judging import JudgeRecipe
from plgui.training.loop import Recipe
from plgui.training.scenes import log_uniform, read_panoramas, read_photographs
from plgui.training.unrolled import UnrolledRecipe


@dataclass(frozen=True)
class SolverRecipe:
    colours: int
    photographs: Sequence[Array]
    steps: int
    learning_rate: float = 1.5e-3

    def model(self) -> nn.Module:
        return channels_last(Solver(self.colours))

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        capture = Capture.batch(random_batch(rng, self.photographs, self.colours), device)
        return solver_loss(model(capture.observation, capture.transfer, capture.uncertainty), capture)


@dataclass(frozen=True)
class KtnRecipe:
    count: int
    steps: int
    learning_rate: float = 3e-3

    def model(self) -> nn.Module:
        return channels_last(ktn.KernelTrajectoryNetwork(self.count))

    def loss(self, model: nn.Module, rng: np.random.Generator, device: torch.device) -> Tensor:
        paths = np.stack([_path_for_ktn(rng, self.count) for _ in range(32)])
        # Reversed, half-turned and transposed, each path teaches four times for the price of one.
        paths = np.concatenate([paths, -paths[:, ::-1], paths[:, ::-1, ::-1], -paths[..., ::-1]])
        key_points = torch.from_numpy(paths).to(device)
        truth = render(key_points, ktn.SIZE, torch)
        with fast_precision(device):
            ink = model(key_points).float()
        # Negative ink is clipped away in use, so it is no error away from the path.
        error = torch.where(truth > 1e-5, ink, ink.clamp(min=0)) - truth
        # Coarse errors matter most to a picture, whose power falls steeply with frequency.
        coarse = filtered(error, gaussian(error.shape[-2:], 1.5, device))
        return ((error.square() + 8 * coarse.square()).sum((1, 2)) / truth.square().sum((1, 2))).sqrt().mean()


KTN_RECIPES = {"ktn": KtnRecipe(8, 7_000), "ktn-4": KtnRecipe(4, 3_500), "ktn-6": KtnRecipe(6, 4_500)}
EXPOSED: dict[str, type[PooledRecipe]] = {
    "solver-half": HalfSizeRecipe,
    "solver-steady": DenoiserRecipe,
    "finisher": FinisherRecipe,
}
UNROLLED_STEPS = {"phdnet": 10_000, "denoiser": 4_000, "fionet": 8_000}


def recipe_named(
    name: str, images: Path | None, width: int | None = None, full_size: Path | None = None, hdr: Path | None = None
) -> Recipe:
    """The recipe for `weights/NAME.safetensors`. `full_size` holds photographs at their cameras' own resolution."""
    if width is not None and (name not in UNROLLED or width not in WIDTHS):
        raise PlguiError(f"--width runs from {WIDTHS[0]} to {WIDTHS[-1]}, and is for {', '.join(UNROLLED)}.")
    if name in KTN_RECIPES:
        return KTN_RECIPES[name]
    if images is None:
        raise PlguiError(f"The {name} recipe needs --images, a folder of sharp JPEG or PNG photographs.")
    photographs = read_photographs(images, skip_held_out=True)
    if full_size:  # Those get about half of the turns, however few they are.
        native = read_photographs(full_size, skip_held_out=True)
        photographs += native * max(1, round(len(photographs) / len(native)))
    if name in UNROLLED:
        network = partial(UNROLLED[name], width or WIDTH)
        return UnrolledRecipe(network, photographs, UNROLLED_STEPS[name], denoiser=name == "denoiser")
    if name in EXPOSED:
        return EXPOSED[name](photographs, read_panoramas(hdr) if hdr else ())
    others = {"proposer": ProposerRecipe, "corrector": CorrectorRecipe}
    others |= {"judge": JudgeRecipe, "grain": GrainRecipe}
    if name in others:
        return others[name](photographs)
    return SolverRecipe(1, photographs, 45_500) if name == "solver-grey" else SolverRecipe(3, photographs, 46_500)


def _path_for_ktn(rng: np.random.Generator, count: int) -> Array:
    """A smooth sweep, a tangle, or something between."""
    extent = rng.uniform(3, 28) if rng.random() < 0.85 else log_uniform(rng, 1, 50)
    sweep = trajectory.resampled(trajectory.random_walk(rng, int(rng.integers(3, 10)), 1), count)
    points = trajectory.centred(sweep + rng.normal(0, 0.3 * rng.random() ** 2, sweep.shape).cumsum(0))
    points *= extent / trajectory.extent(points)
    return points * min(1, ktn.REACH / trajectory.reach(points))
