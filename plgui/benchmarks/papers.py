"""The papers' tables: several ways to restore, side by side on the same pictures."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from plgui.benchmarks.cases import Cases
from plgui.benchmarks.report import write_json
from plgui.benchmarks.sheet import Sheet
from plgui.benchmarks.trial import TRUE_KERNEL, Trial, trial
from plgui.estimate.method import KEY_POINT_COUNTS
from plgui.photo.adjustments import SOLVERS
from plgui.runtime.errors import PlguiError

PUBLISHED = {"method": "published"}
TABLES: dict[str, dict[str, dict[str, Any]]] = {
    "methods": {
        "denoised": {"denoise_only": True},
        "published": PUBLISHED,
        "default": {},
        "phdnet-true-kernel": {"solver": "phdnet", "kernel": TRUE_KERNEL},
    },
    "key-points": {
        **{f"{count}-points": {**PUBLISHED, "key_points": count} for count in KEY_POINT_COUNTS},
        "8-points-exact": {**PUBLISHED, "decoder": "exact"},
    },
    "solvers": {name: {"solver": name, "kernel": TRUE_KERNEL} for name in SOLVERS},
}
"""For each table, its rows' keywords for `plgui.deblur`."""
FIGURES = {"rolled": ".2f", "psnr": ".2f", "ssim": ".3f", "seconds": ".1f"}


def compared(
    rows: Mapping[str, Mapping[str, Any]], sets: Mapping[str, Cases], device: str, stem: Path
) -> Iterator[str]:
    """Yield a table's lines, and write each picture's scores and a contact sheet."""
    measured: dict[str, dict[str, Any]] = {name: {} for name in sets}
    sheet = Sheet(["truth", *rows])
    yield f"{'':32}" + "".join(f"{heading:>10}" for heading in ("rolled", "aligned", "SSIM", "seconds"))
    for name, cases in sets.items():
        pictures = list(cases())
        columns: list[list[Trial]] = []
        for row, keywords in rows.items():
            if "kernel" in keywords and pictures[0].kernel is None:
                if not columns:
                    raise PlguiError(f"The row {row} needs the true kernels, which these pairs do not have.")
                continue
            columns.append(trials := [trial(case, device=device, **keywords) for case in pictures])
            measured[name][row] = scored = [each.figures for each in trials]
            means = {figure: np.mean([each.get(figure, np.nan) for each in scored]) for figure in FIGURES}
            line = "".join(f"{means[figure]:10{digits}}" for figure, digits in FIGURES.items())
            yield f"{name:12}{row:20}{line.replace('nan', '  -')}"
        for across in zip(*columns, strict=True):
            sheet.add([(across[0].truth, None, name), *(each.cell for each in across)])
    write_json(stem.with_suffix(".json"), measured)
    sheet.write(stem.with_suffix(".jpg"))
