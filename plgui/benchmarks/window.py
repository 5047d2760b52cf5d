"""How long the user waits. A fresh process starts the real window, and drives it with mouse and key events."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from plgui.benchmarks.cases import collage, written
from plgui.benchmarks.timing import PLAIN, SIZES, Timing, develop_time, module, photo_file
from plgui.photo import srgb
from plgui.photo.model import block_means
from plgui.runtime.arrays import Array
from plgui.training.shots import add_preview

DIFFERENT, FOLDERS = 6, (300, 3000)


def window(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    for name in SIZES:
        with photo_file(photographs, name) as (source, _):
            yield from _driven(name, "driver", source.parent, source, device, time.time())
    yield from shoots(photographs, device)


def shoots(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    """The folder's first photos are all different, and alternately steady and shaken. The others are links to them."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "shoot")).mkdir()
        for number in range(DIFFERENT):
            scene = collage(rng, photographs, *SIZES["24 MP"])
            file, _ = written(Path(name), scene, PLAIN if number % 2 else PLAIN._replace(extent=0), rng)
            preview = (255 * srgb.encode(block_means(scene, 4))).astype(np.uint8)
            add_preview(file, preview)
            file.rename(folder / f"{number}.dng")
        for count in FOLDERS:
            for edit_file in folder.glob("*.json"):
                edit_file.unlink()
            for number in range(len(os.listdir(folder)), count):
                (folder / f"{number}.dng").hardlink_to(folder / f"{number % DIFFERENT}.dng")
            develop = develop_time(folder / "0.dng")
            yield from _driven(f"{count} photos", "browsing", Path(name, str(count)), folder, device, develop)


def _driven(name: str, driver: str, data: Path, *arguments: object) -> Iterator[Timing]:
    command, environment = module(f"plgui.benchmarks.{driver}", *arguments), os.environ | {"PLGUI_DATA": str(data)}
    report = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    return ((f"{name}: {what}", figure) for what, figure in json.loads(report).items())
