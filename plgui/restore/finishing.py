"""Which networks restore a part of a photo: as few, and at as small a size, as its shake and its light allow."""

from typing import NamedTuple, Self

import torch

from plgui.photo.adjustments import Adjustments
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.denoiser import Denoiser
from plgui.restore.finisher import Finisher, setting_of, unexplained
from plgui.restore.grid import aligned
from plgui.restore.half_size import HalfSizeSolver
from plgui.restore.solution import Layout, Problem, Solution, solve, solved
from plgui.runtime.weights import trained
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import span

FINE_DETAIL, AT_SPAN = 0.06, 30
"""The strength of the finest detail against the noise, below which half size loses next to nothing, for a kernel of
that span. It rises with the span's square, since at half size the U-Nets see twice as far."""
ROUNDS_BELOW = 6e-3, 2e-4, 1e-4
"""The `unexplained` variance below which each round of the finisher pays."""


class Plan(NamedTuple):
    binning: int = 1
    """Of the photo that the solver is given."""
    rounds: int = 0
    """Of the finisher."""

    @classmethod
    def of(cls, photo: Photo, shake: Shake, adjustments: Adjustments) -> Self:
        """For the whole photo, so that all its tiles and cells look alike."""
        if adjustments.solver != "default":
            return cls()
        noise, inflation = photo.noise, adjustments.noise_reduction**2
        light, density = max(photo.mean_count / inflation, 0.05), photo.samples.shape[2] / photo.colours
        variance = unexplained(light, noise.shot, noise.read / inflation, density, shake.uncertainty, noise.processed)
        rounds = sum(variance < most for most in ROUNDS_BELOW)
        # By Parseval, the kernel's energy is its mean power, most of which is at frequencies that binning loses.
        detail = float((shake.kernel**2).sum()) * (1 + photo.contrast) / variance
        coarse = detail < FINE_DETAIL * (span(shake.kernel) / AT_SPAN) ** 2
        # Behind a tone curve, lamps that were solved at half size come out broader and more speckled.
        return cls(2 if coarse and not rounds and photo.colours == 3 and not noise.processed else 1, rounds)


class Rough(NamedTuple):
    """The solver's own scene, before it is enlarged or finished."""

    solution: Solution
    binning: int
    window: Box
    """The part of the photo at full size."""


def deblurred(problem: Problem, plan: Plan, solver: str = "default") -> tuple[Rough, Solution]:
    if plan.binning > 1:
        binned = problem.binned(plan.binning)
        small, scene = trained("solver-half", HalfSizeSolver, problem.device)(*binned.inputs)
        rough, solution = Solution(binned, small), Solution(problem, scene.mul_(binned.unit / problem.unit))
    else:
        rough = solved(problem, solver)
        solution = finished(problem, rough, plan.rounds) if plan.rounds else rough
    return Rough(rough, plan.binning, problem.layout.window), solution


def finished(problem: Problem, rough: Solution, rounds: int) -> Solution:
    """The finisher is told the noise as it is, whatever the solver was."""
    finisher, (observation, *blur) = trained("finisher", Finisher, problem.device), problem.inputs
    scene = (rough.scene * (rough.problem.unit / problem.unit)).expand(-1, 3, -1, -1)
    for done in range(rounds):
        setting = setting_of(problem.photo, done).to(problem.device)
        scene = finisher(observation.in_colour(), *blur, scene, setting)
    return _in_its_colours(problem, scene)


def denoised(photo: Photo, box: Box, device: torch.device, adjustments: Adjustments, halo: int | None) -> Solution:
    if adjustments.solver != "default":
        return solve(photo, STEADY, box, device, adjustments, halo)
    layout = Layout.around(box, photo.frame, STEADY, halo)
    # Nothing wraps around, so the canvas needs no gap.
    layout = layout._replace(canvas=(aligned(layout.window.height), aligned(layout.window.width)))
    problem = Problem.of(photo, STEADY, layout, device, adjustments)
    scene = trained("solver-steady", Denoiser, device)(problem.observation.in_colour(), setting_of(photo).to(device))
    return _in_its_colours(problem, scene)


def _in_its_colours(problem: Problem, scene: torch.Tensor) -> Solution:
    return Solution(problem, scene if problem.photo.colours == 3 else scene.mean(1, keepdim=True))
