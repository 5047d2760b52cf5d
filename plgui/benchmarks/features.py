"""What each feature costs, from file to PNG, through the command line and the API."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import plgui
from plgui.benchmarks.cases import SHOTS
from plgui.benchmarks.timing import SIZES, Timing, deblur_command, photo_file, run_time, timed
from plgui.runtime.arrays import Array

SMALL = next(iter(SIZES))
BLIND = "steady", "long", "roll", "x-trans", "night-jpeg"
SLIDERS: dict[str, dict[str, float]] = {
    "given the kernel": {},
    "with exposure, warmth and tint": {"exposure": 1, "warmth": 0.5, "tint": 0.2},
    "with strength, noise reduction and grain": {"strength": 0.7, "noise_reduction": 1.3, "grain": 0.5},
}


def features(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    for size in SIZES:
        with photo_file(photographs, size) as (source, kernel):
            np.save(known := source.with_name("kernel.npy"), kernel)
            for name, sliders in SLIDERS.items():
                yield from _both_ways(f"{size}, {name}", source, device, kernel=known, **sliders)
            yield f"{size}, a folder of three, blind: command line, s", _folder(source, device)
        for name in BLIND:
            with photo_file(photographs, size, SHOTS[name]) as (source, _):
                yield from _both_ways(f"{size}, {name}, blind", source, device)


def _both_ways(name: str, source: Path, device: str, **keywords: Any) -> Iterator[Timing]:
    flags = (f"--{keyword.replace('_', '-')}={value}" for keyword, value in keywords.items())
    target = source.with_name("result.png")
    yield f"{name}: command line, s", run_time(deblur_command(source, target, device, *flags))
    if name.startswith(SMALL):  # The two differ by the program's start, whatever the size.
        yield f"{name}: API, s", timed(plgui.deblur, source, output=target, overwrite=True, device=device, **keywords)


def _folder(source: Path, device: str) -> float:
    (folder := source.with_name("three")).mkdir()
    for number in range(3):
        # Copies that were the same to the last byte would be taken for one photo.
        with Path(shutil.copy(source, folder / f"{number}.dng")).open("ab") as copy:
            copy.write(bytes(number))
    return run_time(deblur_command(folder, source.with_name("results"), device))
