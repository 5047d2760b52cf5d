"""The one path from a Photo to a result. The window, the command line and the API all go through it.

Each long step is a generator: to show progress is to iterate, and to cancel is to stop.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from plgui.develop.development import Development
from plgui.edits.file import read_edits
from plgui.edits.model import Edits, Identity
from plgui.estimate.method import OWN_SOLVERS, Method
from plgui.estimate.progress import Progress, Stage
from plgui.estimate.published import published_search
from plgui.estimate.region import choose_region
from plgui.estimate.search import search
from plgui.photo.adjustments import Adjustments
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.photo.png import encode_png
from plgui.restore.grid import tile_grid
from plgui.restore.tiles import restore
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import write_file
from plgui.shake.model import STEADY, Shake, checked_key_points

ENCODING_SHARE = 0.1


@dataclass(frozen=True)
class Settings:
    """What a command or a program asked for. It overrides the edit file, and is in the upright orientation."""

    photons: float | None = None
    kernel: Shake | None = None
    key_points: object = None
    denoise_only: bool = False
    method: Mapping[str, Any] = field(default_factory=dict)
    """Those fields of a Method that were given."""
    edit_file: Path | None = None
    adjustments: Mapping[str, Any] = field(default_factory=dict)
    """Likewise."""

    def __post_init__(self) -> None:
        Adjustments(**self.adjustments)
        if self.photons is not None and not 0 < self.photons < math.inf:
            raise PlguiError(f"The photons must be a positive number, not {self.photons}.")
        Method(**{"name": "published", **self.method})
        if (self.kernel is not None) + (self.key_points is not None) + self.denoise_only > 1:
            raise PlguiError("Give only one of a kernel, key points and denoise-only.")


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def edits_for(photo: Photo, source: Path | None, settings: Settings) -> Edits:
    """What the settings ask of this photo. Its shake is None if that takes a search."""
    if settings.edit_file is None:
        edits = Edits(choose_region(photo))
    elif source is None:
        raise PlguiError("An edit file belongs to a photo's file, and cannot be used with an array.")
    else:
        edits = read_edits(settings.edit_file, Identity.of(source, photo), photo.frame)
    method, adjustments = edits.method, edits.adjustments
    if settings.method.get("name", method.name) != method.name:
        method = Method(settings.method["name"])
        adjustments = replace(adjustments, solver=OWN_SOLVERS[method.name])
    method, adjustments = replace(method, **settings.method), replace(adjustments, **settings.adjustments)
    if settings.denoise_only or settings.key_points is not None:
        edits = replace(edits, shake=STEADY if settings.denoise_only else None, verdict=None)
    elif settings.kernel is not None:
        turned = photo.orientation.inverse.image(settings.kernel.kernel).copy()
        edits = replace(edits, shake=replace(settings.kernel, kernel=turned), verdict=None)
    elif (method.name, method.key_points) != (edits.method.name, edits.method.key_points):
        edits = replace(edits, shake=None, verdict=None)
    return replace(edits, adjustments=adjustments, method=method)


def find_shake(photo: Photo, edits: Edits, settings: Settings, device: torch.device) -> Iterator[Progress]:
    """The last step holds the shake to restore with: the one given, or else the search's."""
    if edits.shake is not None:
        yield Progress(Stage.INITIALIZE, 1, edits.shake, edits.verdict)
    else:
        given = settings.key_points
        start = None if given is None else Shake.along(photo.orientation.inverse.offsets(checked_key_points(given)))
        yield from search_for(photo, replace(edits, pinned=frozenset()), start, device)


def search_for(photo: Photo, edits: Edits, start: Shake | None, device: torch.device) -> Iterator[Progress]:
    """The steps of the edits' method, from nothing or from a user's path."""
    method, pinned = edits.method, frozenset() if start is None else edits.pinned
    if method.name == "published":
        return published_search(photo, edits.region, device, method, edits.adjustments.solver, start, pinned)
    return search(photo, edits.region, device, method.decoder, start, pinned, edits.roll_regions)


def restored_tiles(
    development: Development, shake: Shake, device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[tuple[Box, Array]]:
    """The whole scene in sensor values. Tiles that are `finished` already are used as they are."""
    photo = development.photo
    for box in tile_grid(photo.frame):
        yield box, finished[box] if box in finished else restore(photo, shake, box, device, development.adjustments)


def export(
    development: Development, shake: Shake, target: Path, device: torch.device, finished: Mapping[Box, Array]
) -> Iterator[float]:
    """Write the PNG file, yielding the share that is done.

    Nothing is written until after the last yield, so a cancelled export leaves no trace.
    """
    photo, parts = development.photo, []
    upright = np.empty(
        (photo.upright_frame.height, photo.upright_frame.width, 3 + (photo.alpha is not None)), np.uint16
    )
    pixels, total = photo.orientation.inverse.image(upright), len(tile_grid(photo.frame))
    if photo.alpha is not None:
        pixels[..., 3] = (photo.alpha.clip(0, 1) * 65535).round()
    for count, (box, scene) in enumerate(restored_tiles(development, shake, device, finished), 1):
        pixels[box.rows, box.columns, :3] = development.display(scene, np.uint16)
        yield (1 - ENCODING_SHARE) * count / total
    for part, share in encode_png(upright):
        parts.append(part)
        yield 1 - ENCODING_SHARE * (1 - share)
    write_file(target, parts)
