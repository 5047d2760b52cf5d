"""Times for the engine alone, on arrays. It needs neither Qt nor rawpy, so it runs on a bare GPU server."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

import plgui
from plgui.benchmarks.cases import Case, collage, with_noise
from plgui.benchmarks.timing import PLAIN, SIZES, Timing, timed
from plgui.benchmarks.trial import trial
from plgui.edits.model import Edits
from plgui.estimate.region import choose_region
from plgui.job import Job
from plgui.photo.adjustments import UNADJUSTED
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.finishing import Plan, deblurred
from plgui.restore.grid import tile_grid
from plgui.restore.solution import Layout, Problem
from plgui.restore.tiles import at_once, restored
from plgui.runtime.arrays import Array
from plgui.runtime.device import choose_device, convolution_type
from plgui.runtime.parallel import side_by_side
from plgui.shake.model import ESTIMATE_UNCERTAINTY, Shake
from plgui.shake.renderer import kernel_of
from plgui.training.shots import Camera, mosaic_photo, shaken, tremor

SMALL_CASES, SMALL_PHOTONS = 3, 20
VIEW, UPDATES = Box(0, 0, 1232, 816), 8
MATRIX_SIDE, PRODUCTS = 2048, 8


def engine(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    rng, processor = np.random.default_rng(0), choose_device(device)
    yield from _small([_small_case(rng, photographs) for _ in range(SMALL_CASES)], processor)
    path = tremor(rng, PLAIN.extent)
    light = shaken(collage(rng, photographs, *SIZES["24 MP"]), kernel_of(path, 0.45))
    photo, shake = mosaic_photo(light, Camera(PLAIN.photons), rng), Shake.along(path)
    yield "24 MP, decoded samples to finished pixels, blind, s", timed(_finish, photo, None, processor)

    def update(step: int) -> None:
        dragged = replace(Shake.along(path * (1 + step / 200)), uncertainty=ESTIMATE_UNCERTAINTY)
        at_once(partial(restored, photo, dragged, device=processor), VIEW.overlap(photo.frame), processor)

    warm = [timed(update, step) for step in range(UPDATES)][UPDATES // 2 :]
    yield "1 MP view, full-quality updates a second", 1 / float(np.median(warm))
    exact = replace(shake, uncertainty=0)
    yield "solver, its networks' GFLOP/s", _operations(photo, exact) / timed(_finish, photo, exact, processor) / 1e9
    yield "the device's peak in matrix products, GFLOP/s", _peak(processor) / 1e9


def _small_case(rng: np.random.Generator, photographs: Sequence[Array]) -> Case:
    # A crop might be blank, and then the search would end at once.
    scene = cv2.resize(collage(rng, photographs, 600, 600), (255, 255), interpolation=cv2.INTER_AREA)[..., 1] ** 0.45
    kernel = kernel_of(tremor(rng, 17))
    return Case(with_noise(rng, shaken(scene, kernel), SMALL_PHOTONS), SMALL_PHOTONS, scene, kernel)


def _small(cases: Sequence[Case], device: torch.device) -> Iterator[Timing]:
    def median(figure: str, **keywords: str) -> float:
        return float(np.median([trial(case, **keywords).figures[figure] for case in cases]))

    plgui.deblur(cases[0].source, SMALL_PHOTONS, device=device.type)
    yield "255 px grey, blind, warm, s", (seconds := median("seconds", device=device.type))
    yield "the published method, times slower", median("seconds", device=device.type, method="published") / seconds
    if device.type == "cuda":
        yield "CUDA's result less the CPU's, dB", median("psnr", device="cuda") - median("psnr", device="cpu")


def _finish(photo: Photo, shake: Shake | None, device: torch.device) -> None:
    job = Job(photo, Edits(choose_region(photo), shake), device.type)
    deque(job.find_shake(), maxlen=0)
    for _, scene in job.restore():
        job.development.display(scene, np.uint16)


def _operations(photo: Photo, shake: Shake) -> int:
    """Counted on a device that computes nothing."""
    plan = Plan.of(photo, shake, UNADJUSTED)
    with FlopCounterMode(display=False) as counter:
        for box in tile_grid(photo.frame):
            layout = Layout.around(box, photo.frame, shake, binning=plan.binning)
            deblurred(Problem(photo, shake, layout, torch.device("meta")), plan)
    return counter.get_total_flops()


def _peak(device: torch.device) -> float:
    side, lanes = (MATRIX_SIDE, torch.get_num_threads()) if device.type == "cpu" else (4 * MATRIX_SIDE, 1)
    # As a convolution over one pixel, so that the same library does it.
    rows = torch.rand(1, side, side, 1, device=device, dtype=convolution_type(device))
    rows, columns = rows.contiguous(memory_format=torch.channels_last), rows.view(side, side, 1, 1)

    def multiply(_: int) -> float:
        return float([torch.conv2d(rows, columns) for _ in range(PRODUCTS)][-1][0, 0, 0, 0])

    return lanes * PRODUCTS * 2 * side**3 / min(timed(side_by_side, multiply, range(lanes)) for _ in range(3))
