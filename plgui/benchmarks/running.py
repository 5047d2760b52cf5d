"""`plgui benchmark`: choosing what to measure, and where its figures go."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from plgui.benchmarks import ablation, papers
from plgui.benchmarks.captures import captured_sets
from plgui.benchmarks.cases import Case, Cases, known_kernel_sets, simulated_sets
from plgui.benchmarks.engine import engine
from plgui.benchmarks.features import features
from plgui.benchmarks.quality import quality
from plgui.benchmarks.report import write_json
from plgui.benchmarks.size import size
from plgui.benchmarks.speed import speed
from plgui.benchmarks.window import window
from plgui.runtime.device import choose_device
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import make_folder, shipped
from plgui.training.scenes import read_photographs

TIMINGS = {"speed": speed, "engine": engine, "features": features, "size": size, "window": window}
PAPER_COUNT = 8
"""Pictures in each set of the papers' tables, unless more are asked for. The published method is slow."""


@dataclass(frozen=True)
class Request:
    what: str
    folder: Path
    images: Path | None
    captures: Path | None
    sets: Sequence[str]
    rows: Sequence[str]
    count: int | None
    steps: int | None
    settings: Mapping[str, Any]
    """Keywords for `plgui.deblur`, with the device among them."""


def run(request: Request) -> Iterator[str]:
    """Yield the lines to print."""
    what, folder, device = request.what, request.folder, request.settings["device"]
    photographs = read_photographs(request.images or shipped("resources", "scenes"), skip_held_out=what == "secrets")
    make_folder(folder)
    if what in TIMINGS:
        figures = {}
        for name, figure in TIMINGS[what](photographs, device):
            figures[name] = figure
            yield f"{name:72}{figure:8.2f}"
        write_json(folder / f"{what}.json", figures)
    elif what == "secrets":
        names, steps = list(_chosen("row", ablation.VARIANTS, request.rows)), request.steps or ablation.STEPS
        yield from ablation.ablation(photographs, names, steps, folder, choose_device(device))
    else:
        if request.captures:
            sets = captured_sets(request.captures, photographs if request.images else None)
        else:
            sets = (
                known_kernel_sets(photographs) if what == "solvers" else simulated_sets(photographs, what == "quality")
            )
        count = request.count or (None if what == "quality" else PAPER_COUNT)
        sets = {name: partial(_sample, cases, count) for name, cases in _chosen("set", sets, request.sets).items()}
        if what == "quality":
            yield from quality(sets, request.settings, folder)
        else:
            rows = _chosen("row", papers.TABLES[what], request.rows)
            yield from papers.compared(rows, sets, device, folder / what)
    yield f"The results are in {folder}."


def _chosen[Item](kind: str, named: Mapping[str, Item], names: Sequence[str]) -> dict[str, Item]:
    if unknown := set(names) - set(named):
        raise PlguiError(f"There is no {kind} named {min(unknown)}. The {kind}s are {', '.join(named)}.")
    return {name: named[name] for name in names or named}


def _sample(cases: Cases, count: int | None) -> Iterator[Case]:
    """The same few at every light level, picked at random because folders are ordered by scene or by kernel."""
    if count is None:
        return cases()
    picked = set(np.random.default_rng(0).permutation(sum(1 for _ in cases()))[:count])
    return (case for index, case in enumerate(cases()) if index in picked)
