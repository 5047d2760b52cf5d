"""Restoring one case through the API, and scoring it."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import plgui
from plgui.benchmarks import scores
from plgui.benchmarks.cases import Case
from plgui.photo import srgb
from plgui.runtime.arrays import Array

TRUE_KERNEL = object()
"""As `kernel=`, it stands for each case's own."""


@dataclass(frozen=True, eq=False)
class Trial:
    figures: dict[str, Any]
    truth: Array
    cell: tuple[Array, Array, str]
    """For a contact sheet."""


def trial(case: Case, **keywords: Any) -> Trial:
    if keywords.get("kernel") is TRUE_KERNEL:
        keywords["kernel"] = case.kernel
    elif case.key_points is not None and not keywords.get("denoise_only"):
        keywords["key_points"] = case.key_points
    start = time.perf_counter()
    result = plgui.deblur(case.source, case.photons, exposure=0, **keywords)
    figures: dict[str, Any] = {"seconds": time.perf_counter() - start}
    picture = srgb.encode(result.image) if isinstance(case.source, Path) else result.image
    shifted, truth = scores.aligned(picture, case.truth)
    figures |= {"psnr": scores.decibels(shifted, truth), "ssim": scores.ssim(shifted, truth)}
    if picture.ndim == 2:
        figures["rolled"] = scores.paper_psnr(picture, case.truth)
    if result.verdict:
        figures["verdict"] = str(result.verdict)
    return Trial(figures, truth, (shifted, result.kernel, f"{figures['psnr']:.2f} dB"))
