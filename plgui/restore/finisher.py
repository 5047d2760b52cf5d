"""The finisher: one more round at full size, which takes the solver's scene as far as the light allows.

The solver is made for dim light. The finisher restores the finest detail, and removes the ripples and the speckle that
are left. In very good light it is repeated on its own answer.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate

from plgui.photo.model import Photo
from plgui.restore.observation import Observation
from plgui.restore.refiner import SUMMARY, Refiner
from plgui.restore.rounds import FOOTPRINT, INSET, SQUEEZE, Backdrop, inputs_of, wiener_step, wiener_steps
from plgui.restore.solver import WIDTHS
from plgui.runtime.device import fast_precision
from plgui.runtime.interruption import check_in
from plgui.shake.convolution import laplacian, power, small_inverse

LEVELS_IN = 1
MISFIT_NOISE, PROCESSING_NOISE, LEAST_NOISE = 2e-3, 3e-4, 2e-5
"""What a rough kernel, a tone curve and rounding add to the noise's variance, as shares of the squared light."""
USUAL_NOISE = 5e-3
"""With less than this, errors are small, and the U-Net's inputs and answer are magnified."""
GAIN = 0.3
"""Of the U-Net's answer. The scene is nearly right, so with more, training's jitter would outweigh what it finds."""
SETTING = 4


class Finisher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Conv2d(13, WIDTHS[0], 2, stride=2)
        self.summary = nn.Sequential(nn.Linear(FOOTPRINT**2 + 4 + SETTING + 1, SUMMARY), nn.SiLU())
        self.refiner = Refiner(3, WIDTHS, LEVELS_IN)
        # For each of the two Wiener steps: log strength, and log of the part that is flat in frequency.
        self.strengths = nn.Parameter(torch.tensor([[0.0, 0.3], [2.5, 0.3]]))
        # How those change with the summary and the light.
        self.dial = nn.Linear(SUMMARY + 1, 4)
        nn.init.zeros_(self.dial.weight)
        nn.init.zeros_(self.dial.bias)

    def forward(
        self, observation: Observation, transfer: Tensor, uncertainty: Tensor, scene: Tensor, setting: Tensor
    ) -> Tensor:
        """A better scene. All have three colours, and `setting` is from `setting_of`.

        With d_1 and d_2 as in the solver:  c, g = UNet(x, d_1, d_2);  x += scale · c + g · d_2
        """
        check_in()
        shape, shot = scene.shape[-2:], setting[:, :1, None, None]
        gain, roughness = power(transfer), laplacian(shape, scene.device)
        typical, density = observation.typical.clamp(min=0.05), observation.density.mean(1, keepdim=True)
        noise = unexplained(typical, shot, observation.read, density, uncertainty, observation.processed)
        kept = gain / torch.addcmul(gain + 1e-8, 12 * noise + 0.03 * (1 - density), roughness)
        footprint = small_inverse(kept + 0j, shape, FOOTPRINT).flatten(1)
        peak, light = footprint.amax(1, keepdim=True), noise.log().flatten(1) / 3 + 2
        dark = observation.read / (shot * typical + observation.read + 1e-6)
        figures = peak.log() / 3 + 1, 2 * uncertainty, density, observation.processed, setting, dark, light
        summary = self.summary(torch.cat([footprint / peak, *(figure.flatten(1) for figure in figures)], 1))
        # The less the noise, the smaller the error that is left to find, and the more a step has to be smoothed.
        turns = (
            2 * self.dial(torch.cat([summary, light], 1)).T.unflatten(0, (2, 2)) - 1.2 * light.T.clamp(max=0.5) + 0.6
        )
        strengths = (self.strengths[..., None] + turns).clamp(-8, 8).exp()[..., None, None, None]
        boost = (USUAL_NOISE / noise).clamp(min=1) ** 0.3
        steps = (wiener_step(gain, roughness, strength * noise, flat) * boost for strength, flat in strengths)

        observation, scene = observation.shifted(INSET), scene.roll((INSET, INSET), (2, 3))
        backdrop, context = Backdrop.with_context(observation, _surround(observation.counts), observation.counts)
        with fast_precision(scene.device):
            features = self.context(context)
        first, second = wiener_steps(scene, transfer, (transfer.conj() * step for step in steps), backdrop)
        step = (scene.detach().clamp(min=0) + backdrop.floor).sqrt_() * second
        inputs, scale = inputs_of(scene, first, second, backdrop)
        del observation, context, backdrop, first, second
        with fast_precision(scene.device):
            change, _ = self.refiner(inputs, features, summary)
        change = scale.mul(change[:, :-1]).addcmul_(step, change[:, -1:], value=4 / SQUEEZE)
        scene = scene.addcmul(change, GAIN / boost)
        return scene.roll((-INSET, -INSET), (2, 3))


def setting_of(photo: Photo, done: int = 0) -> Tensor:
    """(1, 3): the noise's `shot`, whether the photo is grey, and a measure of the rounds that are `done`."""
    return torch.tensor([[photo.noise.shot, photo.colours == 1, done / (1 + done)]])


def unexplained[Figure: (float, Tensor)](
    light: Figure, shot: Figure, read: Figure, density: Figure, uncertainty: Figure, processed: Figure
) -> Figure:
    """All that the kernel will not explain, as a variance over the squared light."""
    noise = (shot * light + read) / light**2 / density
    return noise + MISFIT_NOISE * uncertainty + PROCESSING_NOISE * processed + LEAST_NOISE


def _surround(counts: Tensor) -> Tensor:
    blocks = avg_pool2d(avg_pool2d(counts, 4), 3, 1, 1, count_include_pad=False)
    return interpolate(blocks, scale_factor=4.0, mode="bilinear")
