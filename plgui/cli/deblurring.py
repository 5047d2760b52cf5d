"""`plgui deblur`: one photo to a file, or many to a folder."""

import argparse
import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from plgui.cli.terminal import progress_bar, say
from plgui.export.options import SUFFIXES, Options, Target
from plgui.photo.adjustments import SLIDERS
from plgui.photo.isolation import Reader, photo_at
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import check_target, make_folder
from plgui.runtime.log import explained
from plgui.settings import Settings, given
lazy from plgui import batch
lazy from plgui.job import Job, load_engine
lazy from plgui.photo.model import Photo
lazy from plgui.shake import kernel_files

FOR_ONE_PHOTO = "edits", "save_kernel"


@dataclass
class Report:
    """What became of one photo."""

    source: str
    output: str | None = None
    status: str = "failed"
    verdict: str | None = None
    reason: str | None = None
    gain: float | None = None
    error: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[step] = round(time.perf_counter() - start, 3)


def deblur(options: argparse.Namespace) -> int:
    reports: list[Report] = []
    (first, *others), output = options.photos, Path(options.output)
    named_as_folder = not output.suffix or options.output.endswith(("/", os.sep))
    to_folder = others or named_as_folder or os.path.isdir(first) or os.path.isdir(output)
    try:
        with closing(Reader(photo_at)) as reader:
            (_to_folder if to_folder else _to_file)(options, reader, reports)
    finally:
        if options.json:
            print(json.dumps({"files": [*map(asdict, reports)], **_counts(reports)}, indent=1))
    return int(any(report.error for report in reports))


def _to_file(options: argparse.Namespace, reader: Reader[Photo], reports: list[Report]) -> None:
    (source,), output = options.photos, Path(options.output)
    reports.append(report := Report(str(source)))
    with _noting_failure(report):
        check_target(output, source, options.overwrite, SUFFIXES)
        target = Target(output, source, options.overwrite, _export_options(options))
        if options.format not in {None, target.kind}:
            raise PlguiError(f"Cannot write {output}: its name does not suit --format {options.format}.")
        reader.ask_for(source)
        if options.save_kernel:
            check_target(options.save_kernel, source, options.overwrite, kernel_files.SUFFIXES)
            if options.save_kernel.resolve() == output.resolve():
                raise PlguiError("The kernel and the picture need different names.")
        _restore(options, _settings(options, False), reader, target, report, "")
        if report.verdict:
            say(f"{report.verdict}: {report.reason}")


def _to_folder(options: argparse.Namespace, reader: Reader[Photo], reports: list[Report]) -> None:
    folder, suffix = Path(options.output), f".{options.format or 'png'}"
    if folder.suffix.lower() in SUFFIXES and not os.path.isdir(folder):
        raise PlguiError(f"Several photos need a folder to go to, not {folder}. --format chooses their kind.")
    if name := next((name for name in FOR_ONE_PHOTO if getattr(options, name)), None):
        raise PlguiError(f"--{name.replace('_', '-')} is for one photo and one output file.")
    photos, writing = batch.photos_among(options.photos), _export_options(options)
    settings = _settings(options, not options.ignore_edits)
    reader.start()
    make_folder(folder)
    if not os.access(folder, os.R_OK | os.W_OK):
        raise PlguiError(f"Cannot write to {folder}: it is read-only.")
    recipe = settings.digest() + writing.digest() + b"".join(path.read_bytes() for path in options.weights)
    try:
        for number, source in enumerate(photos, 1):
            reports.append(report := Report(str(source)))
            label = f"[{number}/{len(photos)}] "
            with _noting_failure(report, label):
                mark = batch.mark_for(source, recipe, settings.saved_edits)
                output, done = batch.place_for(source, mark, folder, suffix, options.overwrite)
                if done:
                    report.output, report.status = str(output), "skipped"
                else:
                    replaces = options.overwrite and batch.is_export_of(output, mark)
                    elsewhere = partial(batch.place_for, source, mark, folder, suffix, False)
                    target = Target(output, source, replaces, writing, mark, elsewhere)
                    _restore(options, settings, reader, target, report, label)
                outcome = "Done before" if done else report.verdict or "Done"
                say(f"{label}{source} -> {report.output}: {outcome}")
    finally:
        counts = ", ".join(f"{count} {status}" for status, count in _counts(reports).items() if count)
        say(f"Of {len(photos)} photo{'s' * (len(photos) > 1)}: {counts}.")


def _restore(
    options: argparse.Namespace, settings: Settings, reader: Reader[Photo], target: Target, report: Report, label: str
) -> None:
    assert target.source is not None
    with report.timing("read"):
        job = Job.open(target.source, settings, options.device, reader.read)
        writer = job.writer(target)
    load_engine()
    with report.timing("search"), progress_bar(f"{label}Finding the shake") as bar:
        for progress in job.find_shake():
            bar.update(progress.fraction - bar.n)
    if verdict := job.edits.verdict:
        report.verdict, report.reason = verdict.finding.value, verdict.reason
    if options.json:
        report.gain = round(job.expected_gain(), 2)
    with report.timing("restore"), progress_bar(f"{label}Restoring") as bar:
        for done in job.export(writer):
            bar.update(done - bar.n)
    if options.save_kernel:
        kernel_files.write_kernel(options.save_kernel, job.photo.orientation.image(job.shake.kernel))
    report.output, report.status = str(writer.path), "done"


@contextmanager
def _noting_failure(report: Report, label: str = "plgui: ") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        report.error = explained(error, report.source)
        say(label + report.error)
    except KeyboardInterrupt:
        report.status = "stopped"
        raise


def _settings(options: argparse.Namespace, saved_edits: bool) -> Settings:
    return Settings(
        options.photons,
        kernel_files.read_kernel(options.kernel) if options.kernel else None,
        denoise_only=options.denoise_only,
        method=given(name=options.method, decoder=options.decoder, key_points=options.key_points),
        edit_file=options.edits,
        adjustments=given(**{name: getattr(options, name) for name in (*SLIDERS, "look", "solver")}),
        saved_edits=saved_edits,
    )


def _export_options(options: argparse.Namespace) -> Options:
    return Options(options.bits, options.quality, options.colour_space, options.location, options.long_edge)


def _counts(reports: list[Report]) -> dict[str, int]:
    counts = Counter(report.status for report in reports)
    return {status: counts[status] for status in ("done", "skipped", "failed", "stopped")}
