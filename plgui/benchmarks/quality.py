"""Picture quality: the blind result beside denoising alone, and beside the result for the true kernel."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import plgui
from plgui.benchmarks import scores
from plgui.benchmarks.cases import Case, Cases
from plgui.benchmarks.report import write_json
from plgui.benchmarks.sheet import Sheet
from plgui.photo import srgb
from plgui.shake.model import STEADY

MODES = "denoised", "blind", "true kernel"
CLOSE = 0.3
"""A result within this many dB of the true kernel's counts as close."""


def quality(sets: Mapping[str, Cases], device: str, decoder: str, folder: Path) -> Iterator[str]:
    """Yield a table's lines, and write each picture's scores and a contact sheet to the folder."""
    measured, sheet = {}, Sheet(["truth", *MODES])
    yield f"{'PSNR, SSIM':12}" + "".join(f"{mode:>15}" for mode in MODES) + "  close  worst gain  rolled: blind, true"
    for name, cases in sets.items():
        measured[name] = rows = [_measure(name, case, device, decoder, sheet) for case in cases()]
        denoised, blind, known = (np.array([row[mode]["psnr"] for row in rows]) for mode in MODES)
        line = "".join(f"{_mean(rows, mode, 'psnr'):9.2f} {_mean(rows, mode, 'ssim'):.3f}" for mode in MODES)
        line += f"{np.mean(blind >= known - CLOSE):7.0%}{(blind - denoised).min():12.2f}"
        if "rolled" in rows[0]["blind"]:
            line += "".join(f"{_mean(rows, mode, 'rolled'):11.2f}" for mode in MODES[1:])
        yield f"{name:12}{line}"
    write_json(folder / "quality.json", measured)
    sheet.write(folder / "quality.jpg")


def _measure(name: str, case: Case, device: str, decoder: str, sheet: Sheet) -> dict[str, Any]:
    row: dict[str, Any] = {}
    cells = []
    for mode, kernel in zip(MODES, (STEADY.kernel, None, case.kernel), strict=True):
        start = case.key_points if kernel is None else None
        result = plgui.deblur(
            case.source, case.photons, kernel, key_points=start, exposure=0, decoder=decoder, device=device
        )
        picture = srgb.encode(result.image) if isinstance(case.source, Path) else result.image
        shifted, truth = scores.aligned(picture, case.truth)
        row[mode] = {"psnr": scores.decibels(shifted, truth), "ssim": scores.ssim(shifted, truth)}
        if picture.ndim == 2:
            row[mode]["rolled"] = scores.rolled_psnr(picture, case.truth)
        if result.verdict:
            row["verdict"] = str(result.verdict)
        cells.append((shifted, result.kernel, f"{row[mode]['psnr']:.2f} dB"))
    sheet.add([(truth, None, name), *cells])
    return row


def _mean(rows: list[dict[str, Any]], mode: str, score: str) -> float:
    return float(np.mean([row[mode][score] for row in rows]))
