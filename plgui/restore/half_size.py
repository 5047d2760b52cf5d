"""The solver at half size, for a shake that has left no finer detail above the noise. It has a quarter of the work.

A light last stage enlarges its scene. The two are trained together, on the binned samples of mosaics and bitmaps.
"""

from torch import Tensor, nn
from torch.nn.functional import interpolate

from plgui.restore.layers import Block
from plgui.restore.observation import Observation
from plgui.restore.refiner import INPUT_GAIN
from plgui.restore.rounds import INSET, joined, tone_of
from plgui.restore.solver import WIDTHS, Solver
from plgui.runtime.device import fast_precision
from plgui.runtime.layout import unpacked

WIDTH = 16
GAIN = 0.06
"""Of the detail. With more, training's jitter would outweigh what it finds."""


class HalfSizeSolver(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.solver = Solver(3)
        self.head = nn.Conv2d(3, WIDTH, 3, padding=1, bias=False)
        self.from_solver = nn.ConvTranspose2d(WIDTHS[0], WIDTH, 2, stride=2, bias=False)
        self.block = Block(WIDTH)
        self.tail = nn.Conv2d(WIDTH, 4 * 3, 3, padding=1, bias=False)
        nn.init.zeros_(self.tail.weight)
        nn.init.zeros_(self.from_solver.weight)

    def forward(self, observation: Observation, transfer: Tensor, uncertainty: Tensor) -> tuple[Tensor, Tensor]:
        """As the solver's, for a photo that has been binned 2 by 2: the scene, and the same at twice the size."""
        scene, features, backdrop = self.solver.on_inset_canvas(observation, transfer, uncertainty)
        noise = scene.detach().clamp(min=0).add_(backdrop.floor).sqrt_()
        tone = tone_of(scene, noise, backdrop.typical, backdrop.floor, INPUT_GAIN)
        with fast_precision(scene.device):
            detail = self.tail(
                self.block(self.head(joined([tone * (1 + tone.abs()).rsqrt()])).add_(self.from_solver(features)))
            )
        scale = interpolate(noise.div_(backdrop.balance), scale_factor=2.0)
        doubled = interpolate(scene, scale_factor=2.0, mode="bilinear").addcmul_(scale, unpacked(detail), value=GAIN)
        return scene.roll((-INSET, -INSET), (2, 3)), doubled.roll((-2 * INSET, -2 * INSET), (2, 3))
