"""Picture quality: the blind result beside denoising alone, and beside the result for the true kernel."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from plgui.benchmarks.cases import Case, Cases
from plgui.benchmarks.report import write_json
from plgui.benchmarks.sheet import Sheet
from plgui.benchmarks.trial import TRUE_KERNEL, trial
from plgui.estimate.progress import Finding
from plgui.runtime.errors import PlguiError

MODES: dict[str, dict[str, Any]] = {
    "denoised": {"denoise_only": True},
    "blind": {},
    "true kernel": {"kernel": TRUE_KERNEL},
}
CLOSE = 0.3
"""A result within this many dB of the true kernel's counts as close."""


def quality(sets: Mapping[str, Cases], settings: Mapping[str, Any], folder: Path) -> Iterator[str]:
    """Yield a table's lines, and write each picture's scores and a contact sheet to the folder."""
    measured, sheet = {}, Sheet(["truth", *MODES])
    columns = "  close  worst gain  shake found  rolled: denoised, blind, true"
    yield f"{'PSNR, SSIM':12}" + "".join(f"{mode:>15}" for mode in MODES) + columns
    for name, cases in sets.items():
        measured[name] = rows = [_measure(name, case, settings, sheet) for case in cases()]
        denoised, blind, known = (np.array([row[mode]["psnr"] for row in rows]) for mode in MODES)
        line = "".join(f"{_mean(rows, mode, 'psnr'):9.2f} {_mean(rows, mode, 'ssim'):.3f}" for mode in MODES)
        line += f"{np.mean(blind >= known - CLOSE):7.0%}{(blind - denoised).min():12.2f}"
        line += f"{np.mean([row['blind']['verdict'].startswith(Finding.SHAKE.value) for row in rows]):13.0%}"
        if "rolled" in rows[0]["blind"]:
            line += "".join(f"{_mean(rows, mode, 'rolled'):11.2f}" for mode in MODES)
        yield f"{name:12}{line}"
    write_json(folder / "quality.json", measured)
    sheet.write(folder / "quality.jpg")


def _measure(name: str, case: Case, settings: Mapping[str, Any], sheet: Sheet) -> dict[str, Any]:
    if case.kernel is None:
        raise PlguiError("These pairs have no kernels. Measure them with plgui benchmark methods.")
    trials = {mode: trial(case, **settings, **keywords) for mode, keywords in MODES.items()}
    sheet.add([(trials["blind"].truth, None, name), *(each.cell for each in trials.values())])
    return {mode: each.figures for mode, each in trials.items()}


def _mean(rows: list[dict[str, Any]], mode: str, score: str) -> float:
    return float(np.mean([row[mode][score] for row in rows]))
