"""`plgui analyse`: find and save each photo's shake, so that the window opens on a sorted shoot."""

import argparse
import json
from collections import Counter
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

from plgui.cli.terminal import progress_bar, say
from plgui.photo.isolation import Reader, photo_at
from plgui.runtime.errors import PlguiError
from plgui.runtime.log import explained
lazy from plgui.analysis import Analysis, analysing
lazy from plgui.batch import photos_among
lazy from plgui.edits.summaries import Summary, recalled
lazy from plgui.photo.model import Photo

STATUSES = "done", "skipped", "failed", "stopped"


@dataclass
class Report:
    source: str
    status: str = "stopped"
    standing: str | None = None
    verdict: str | None = None
    reason: str | None = None
    gain: float | None = None
    error: str | None = None

    def fill(self, summary: Summary, status: str) -> None:
        self.status, self.standing, self.gain = status, summary.standing.value, summary.gain
        self.verdict, self.reason = summary.verdict, summary.reason

    def __str__(self) -> str:
        gain = f", {self.gain:+.1f} dB" if self.gain else ""
        return self.error or f"{self.source}: {self.standing}{gain}{' (as saved)' * (self.status == 'skipped')}"


def analyse(options: argparse.Namespace) -> int:
    photos, reports = photos_among(options.photos), list[Report]()
    known = {path: summary for path in photos if (summary := recalled(path))}
    waiting = [path for path in photos if path not in known]
    following = dict(pairwise(waiting))
    try:
        with closing(Reader(photo_at)) as reader:
            for number, path in enumerate(photos, 1):
                reports.append(report := Report(str(path)))
                label = f"[{number}/{len(photos)}] "
                try:
                    if path in known:
                        report.fill(known[path], "skipped")
                    else:
                        photo = reader.read(path)
                        if path in following:
                            reader.ask_for(following[path])
                        report.fill(*_analysed(path, photo, options.device, label))
                except Exception as error:
                    report.status, report.error = "failed", explained(error, str(path))
                say(f"{label}{report}")
    finally:
        tally = Counter((report.standing or report.status).lower() for report in reports)
        say(
            f"Of {len(photos)} photo{'s' * (len(photos) > 1)}: {', '.join(f'{n} {word}' for word, n in tally.items())}."
        )
        if options.json:
            counts = {status: sum(report.status == status for report in reports) for status in STATUSES}
            print(json.dumps({"files": [*map(asdict, reports)], **counts}, indent=1))
    return int(any(report.error for report in reports))


def _analysed(path: Path, photo: Photo, device: str, label: str) -> tuple[Summary, str]:
    with progress_bar(f"{label}Finding the shake") as bar:
        for step in analysing(path, photo, device):
            if not isinstance(step, Analysis):
                bar.update(step - bar.n)
            elif step.keep():
                return step.summary, "skipped" if step.before.shake else "done"
    raise PlguiError(f"{path} was edited meanwhile, and those edits are kept.")
