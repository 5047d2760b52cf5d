"""The Kernel Trajectory Network of Sanghvi et al. (CVPR 2023): a learned way from key points to a kernel."""

import torch
from torch import Tensor, nn

from plgui.shake import trajectory

SIZE = 64
"""Side of the kernels that it draws. Their origin is pixel SIZE // 2."""

REACH = 28.0
"""How far from the origin its paths may stray."""

INK = 0.02
"""The value of a typical pixel on the path, so that the network's own output is near 1."""


class KernelTrajectoryNetwork(nn.Module):
    """Three dense layers whose output, reshaped into an 8 x 8 picture, passes through the decoding half of a U-Net."""

    def __init__(
        self, count: int = trajectory.KEY_POINTS, waves: int = 1024, hidden: int = 512, channels: int = 24
    ) -> None:
        super().__init__()
        self.first = nn.Linear(2 * count, waves)
        self.dense = nn.Sequential(nn.Linear(waves, hidden), nn.SiLU(), nn.Linear(hidden, 8 * 8 * channels))
        self.decoder = nn.Sequential(
            *_doubling(channels, 32), *_doubling(32, 16), nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2)
        )
        if self.first.weight.is_meta:  # It is about to be loaded, and arithmetic there takes a second to start.
            return
        # The first layer feeds a sine, and each unit starts as a plane wave sampled at one moment of the exposure.
        # With an ordinary start, a network this small only ever learns a blur of the path.
        moments = torch.tensor(trajectory.exposure_weights(count, waves))
        with torch.no_grad():
            self.first.weight.copy_((moments[..., None] * nn.init.normal_(torch.empty(waves, 1, 2)) * 2).flatten(1))
            nn.init.uniform_(self.first.bias, -torch.pi, torch.pi)

    def forward(self, key_points: Tensor) -> Tensor:
        """Centred key points (batch, count, 2) to ink (batch, 64, 64), not yet clipped at 0 or scaled to sum to 1."""
        with torch.autocast("cuda" if key_points.is_cuda else "cpu", enabled=False):  # Phases need every bit.
            waves = self.first(key_points.flatten(1) / 8).sin()
        seed = self.dense(waves).unflatten(1, (8, 8, -1)).movedim(-1, 1)
        return self.decoder(seed)[:, 0] * INK


def _doubling(inputs: int, outputs: int) -> list[nn.Module]:
    return [
        nn.ConvTranspose2d(inputs, outputs, 2, stride=2),
        nn.SiLU(),
        nn.Conv2d(outputs, outputs, 3, padding=1),
        nn.SiLU(),
    ]
