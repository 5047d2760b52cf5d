"""Times for the main job, on a small and a large simulated RAW file."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import plgui
from plgui.benchmarks.timing import (
    SIZES,
    YARDSTICKS,
    Timing,
    deblur_command,
    develop_time,
    module,
    photo_file,
    run_time,
    timed,
)
from plgui.export.options import KINDS, Target
from plgui.job import Job
from plgui.photo.reading import read_photo
from plgui.restore.grid import tile_grid
from plgui.runtime.arrays import Array
from plgui.shake.model import STEADY


def speed(photographs: Sequence[Array], device: str) -> Iterator[Timing]:
    yield "plgui --help, s", run_time(module("plgui", "--help"))
    for size in SIZES:
        with photo_file(photographs, size) as (source, _):
            yield from ((f"{size}: {what}", figure) for what, figure in _main_job(source, device))
            yield from ((f"{size}: {what}, s", seconds) for what, seconds in _files(source))


def _main_job(source: Path, device: str) -> Iterator[Timing]:
    develop = develop_time(source)
    yield "one develop: LibRaw's own, on one thread, s", develop
    command = deblur_command(source, source.with_suffix(".png"), device)
    yield "command line, blind, to PNG, s", (alone := run_time(command))
    yield "the same, in develops", alone / develop
    with _kept_busy():
        yield "the same beside a busy process on each core, times slower", run_time(command) / alone
    yield "API, blind, s", timed(plgui.deblur, source, device=device)


def _files(source: Path) -> Iterator[Timing]:
    """Reading the RAW file; then writing each kind of export, apart from the restoring, and reading that."""
    yield "read RAW", timed(read_photo, source)
    photo = read_photo(source)
    job, tiles = Job.with_shake(photo, STEADY, "cpu"), {box: photo.interpolated(box) for box in tile_grid(photo.frame)}
    for kind in dict.fromkeys(KINDS.values()):
        export = job.writer(Target(path := source.with_name(f"export.{kind}"), source))
        yield f"write {kind}", timed(list, job.export(export, tiles))
        yield f"read {kind}", timed(read_photo, path)


@contextmanager
def _kept_busy() -> Iterator[None]:
    rivals = [subprocess.Popen(module(YARDSTICKS, "spin"), stdin=subprocess.PIPE) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.communicate()
