"""From coarse to fine: the solver at full or half size, and then the finisher's rounds."""

from dataclasses import replace
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import interpolate, max_pool2d, pad

from plgui.photo.adjustments import Adjustments
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.finisher import Finisher, history_of, unexplained
from plgui.restore.solution import Layout, Solution, observed, solve_on
from plgui.runtime.device import sent
from plgui.runtime.weights import trained
from plgui.shake.convolution import transfer
from plgui.shake.model import Shake
from plgui.shake.renderer import span

LONG = 52
"""In dim light, a kernel that spans more pixels leaves so little fine detail that the solver can work at half size."""
ROUNDS_BELOW = 1.2e-3, 2e-4, 1e-4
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
        # Behind a tone curve, lamps that were solved at half size come out broader and more speckled.
        halved = span(shake.kernel) > LONG and not rounds and not noise.processed
        return cls(2, 1) if halved else cls(1, rounds)


class Rough(NamedTuple):
    """The solver's work, before the finisher's."""

    photo: Photo
    """What was solved: the photo itself, or a binned copy of the window."""
    solution: Solution
    binning: int
    window: Box
    """The part of the photo at full size."""


def deblurred(
    layout: Layout, photo: Photo, shake: Shake, plan: Plan, device: torch.device, adjustments: Adjustments
) -> tuple[Rough, Solution]:
    rough = roughly(layout, photo, shake, plan.binning, device, adjustments)
    if not plan.rounds:
        return rough, rough.solution
    return rough, finished(unfinished(rough, layout, photo, shake, device, adjustments), photo.noise.shot, plan)


def roughly(
    layout: Layout, photo: Photo, shake: Shake, binning: int, device: torch.device, adjustments: Adjustments
) -> Rough:
    window = layout.window
    if binning > 1:
        photo, shake = photo.miniature(window, binning), shake.reduced(binning)
        canvas, inner = [side // binning for side in layout.canvas], Box(*(side // binning for side in layout.inner))
        layout = Layout(photo.frame, canvas, inner)
    return Rough(photo, solve_on(layout, photo, shake, device, adjustments, binning), binning, window)


def unfinished(
    rough: Rough, layout: Layout, photo: Photo, shake: Shake, device: torch.device, adjustments: Adjustments
) -> Solution:
    """The rough scene at full size, with the photo's noise as it is."""
    inflation, solved = adjustments.noise_reduction**2, rough.solution
    unit, spectrum = inflation / photo.noise.photons, solved.transfer
    scene = solved.scene * (solved.unit / unit)
    if rough.binning > 1:
        spectrum, scene = transfer(sent(shake.kernel, device)[None, None], layout.canvas), _doubled(scene)
    observation = observed(photo, layout, device, inflation)
    return Solution(
        observation, scene, spectrum, solved.uncertainty, span(shake.kernel), unit, layout.window, layout.inner
    )


def finished(solution: Solution, shot: float, plan: Plan) -> Solution:
    observation, device = solution.observation.in_colour(), solution.scene.device
    finisher, colours = trained("finisher", Finisher, device), solution.scene.shape[1]
    scene, uncertainty = solution.scene.expand(-1, 3, -1, -1), torch.full_like(observation.read, solution.uncertainty)
    for done in range(plan.rounds):
        history = history_of(shot, colours, plan.binning, done).to(device)
        scene = finisher(observation, solution.transfer, uncertainty, scene, history)
    return replace(solution, scene=scene if colours == 3 else scene.mean(1, keepdim=True))


def _doubled(scene: Tensor) -> Tensor:
    """Bicubic, but never darker than the pixels that it lies between, or a lamp would get a black rim."""
    scene = pad(scene, (2, 2, 2, 2), "circular")
    darkest = -max_pool2d(-scene, 2, 1)
    floor = interpolate(darkest, scale_factor=2.0)[..., 3:-3, 3:-3]
    return torch.maximum(interpolate(scene, scale_factor=2.0, mode="bicubic")[..., 4:-4, 4:-4], floor)
