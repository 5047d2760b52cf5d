"""The one path from a Photo to a result. The window, the command line and the API all go through it.

Each long step is a generator: to show progress is to iterate, and to cancel is to stop.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from plgui.develop.development import Development
from plgui.estimate.progress import DECODERS, Progress, Stage
from plgui.estimate.region import choose_region
from plgui.estimate.search import search
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.photo.png import encode_png, write_file
from plgui.restore.grid import tile_grid
from plgui.restore.tiles import restore
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.shake.model import STEADY, Shake, checked_kernel, checked_key_points

MOST_STOPS = 20


@dataclass(frozen=True)
class Settings:
    """What the user asked for. The kernel and the key points are in the upright picture's orientation."""

    photons: float | None = None
    kernel: object = None
    key_points: object = None
    denoise_only: bool = False
    exposure: float | None = None
    decoder: str = "auto"

    def __post_init__(self) -> None:
        if self.photons is not None and not 0 < self.photons < math.inf:
            raise PlguiError(f"The photons must be a positive number, not {self.photons}.")
        if self.exposure is not None and not abs(self.exposure) <= MOST_STOPS:
            raise PlguiError(f"The exposure must be from -{MOST_STOPS} to {MOST_STOPS} stops, not {self.exposure}.")
        if self.decoder not in DECODERS:
            raise PlguiError(f"The decoder must be one of {', '.join(DECODERS)}, not {self.decoder!r}.")
        if (self.kernel is not None) + (self.key_points is not None) + self.denoise_only > 1:
            raise PlguiError("Give only one of a kernel, key points and denoise-only.")


def find_shake(photo: Photo, settings: Settings, device: torch.device) -> Iterator[Progress]:
    """The last step holds the shake to restore with: the one given, or else the search's."""
    to_sensor = photo.orientation.inverse
    if settings.denoise_only:
        yield Progress(Stage.INITIALIZE, 1, STEADY)
    elif settings.kernel is not None:
        yield Progress(Stage.INITIALIZE, 1, Shake(to_sensor.image(checked_kernel(settings.kernel)).copy()))
    else:
        start = None if settings.key_points is None else to_sensor.offsets(checked_key_points(settings.key_points))
        yield from search(photo, choose_region(photo), device, settings.decoder, start)


def restored_tiles(photo: Photo, shake: Shake, device: torch.device) -> Iterator[tuple[Box, Array]]:
    for box in tile_grid(photo.frame):
        yield box, restore(photo, shake, box, device)


def finished_tile(development: Development, shake: Shake, box: Box, device: torch.device) -> Array:
    """One tile of the export, as uint16 sRGB in the sensor's orientation."""
    return development.display(restore(development.photo, shake, box, device), np.uint16)


def export(
    development: Development, shake: Shake, target: Path, device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[float]:
    """Write the PNG file, yielding the share that is done. Tiles that are `finished` already are used as they are.

    Nothing is written until after the last yield, so a cancelled export leaves no trace.
    """
    photo, grid = development.photo, tile_grid(development.photo.frame)
    upright = np.empty(
        (photo.upright_frame.height, photo.upright_frame.width, 3 + (photo.alpha is not None)), np.uint16
    )
    pixels = photo.orientation.inverse.image(upright)
    if photo.alpha is not None:
        pixels[..., 3] = (photo.alpha.clip(0, 1) * 65535).round()
    for count, box in enumerate(grid, 1):
        tile = finished[box] if box in finished else finished_tile(development, shake, box, device)
        pixels[box.rows, box.columns, :3] = tile
        yield 0.9 * count / len(grid)
    data = encode_png(upright)
    yield 1.0
    write_file(target, data)
