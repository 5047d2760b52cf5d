"""The photos of a folder, or those that were opened together: what is known of each, and which are on show."""

import os
from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from plgui.edits.summaries import Standing, Summary, recalled
from plgui.export.options import KINDS
from plgui.export.tags import mark_of
from plgui.gui.state.tasks import attempt, thumbnail_of
from plgui.gui.state.worker import Lane, Worker
from plgui.photo.folders import name_order, photos_in
from plgui.photo.isolation import Reader
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import stamp_of
from plgui.runtime.interruption import check_in

ALL, WAITING, UNREADABLE = "All", "Not analysed", "Unreadable"
GROUPS = *(standing.value for standing in Standing), WAITING, UNREADABLE
ORDERS = "Name", "Verdict", "Expected gain"
MOST_WANTED, MOST_THUMBNAILS, SURVEYED_AT_ONCE = 200, 5000, 40
SETTLING = 1000
"""Milliseconds after a change in the folder, at which it is listed again."""

Stamp = tuple[int, int] | None


class Sighting(NamedTuple):
    stamp: Stamp
    exported: bool
    """Whether plgui made it. Such a file is no part of the shoot unless it is asked for."""
    summary: Summary | None


class Shoot(QObject):
    arranged = Signal()
    """The photos on show, or their order, have changed."""
    changed = Signal()
    """What is known of one has."""

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._reader = worker, Reader(thumbnail_of)
        self._sources: Sequence[Path] = ()
        self.photos: list[Path] = []
        self.shown: list[Path] = []
        self.current: Path | None = None
        """The one that was last asked for. It is on show whatever the filter."""
        self.group, self.order = ALL, ORDERS[0]
        self.summaries, self.problems, self.thumbnails = dict[Path, Summary](), dict[Path, str](), dict[Path, bytes]()
        self.surveyed, self._wanted = dict[Path, Stamp](), list[Path]()
        self._watcher, self._settling = QFileSystemWatcher(self), QTimer(self, singleShot=True, interval=SETTLING)
        self._watcher.directoryChanged.connect(lambda _: self._settling.start())
        self._settling.timeout.connect(self._survey)

    def open(self, sources: Sequence[Path]) -> None:
        """Files and folders."""
        if not (photos := _listed(sources)):
            raise PlguiError(f"There are no photos in {', '.join(map(str, sources))}.")
        self._worker.cancel(Lane.THUMBNAIL)
        self._sources, self.photos, self.current, self.group, self._wanted = sources, photos, None, ALL, []
        for known in (self.summaries, self.problems, self.thumbnails, self.surveyed):
            known.clear()
        if watched := self._watcher.directories():
            self._watcher.removePaths(watched)
        self._watcher.addPaths([str(path if os.path.isdir(path) else path.parent) for path in sources[:MOST_WANTED]])
        self._survey()
        self._arrange()

    def prepare(self) -> None:
        """Starting the decoder takes longer than a screenful of thumbnails does."""
        self._worker.submit(Lane.DECODER, attempt(self._reader.start), lambda _: None)

    def close(self) -> None:
        self._settling.stop()
        self._reader.close()

    def go_to(self, path: Path) -> None:
        self.current = path
        if path not in self.photos:
            self._insert(path)
        self._arrange()

    def beside(self, direction: int) -> Path | None:
        """The next photo on show that is still there, or with -1 the previous one."""
        order = self.shown[::direction]
        beyond = order[order.index(self.current) + 1 :] if self.current in order else order
        return next((path for path in beyond if os.path.lexists(path)), None)

    def group_of(self, path: Path) -> str:
        if path in self.problems:
            return UNREADABLE
        return self.summaries[path].standing.value if path in self.summaries else WAITING

    @property
    def counts(self) -> Counter[str]:
        return Counter(map(self.group_of, self.photos)) + Counter({ALL: len(self.photos)})

    def show_only(self, group: str) -> None:
        self.group = group
        self._arrange()

    def sort_by(self, order: str) -> None:
        self.order = order
        self._arrange()

    def note(self, path: Path, finding: Summary | PlguiError | None) -> None:
        """None says only that it could be read."""
        if isinstance(finding, PlguiError):
            self.problems[path] = str(finding)
        else:
            self.problems.pop(path, None)
            self.summaries |= {path: finding} if finding else {}
        self._arrange()

    def want_thumbnails(self, paths: Iterable[Path]) -> None:
        """Before any that were wanted earlier, which may have been scrolled away."""
        missing = (path for path in dict.fromkeys([*paths, *self._wanted]) if path not in self.thumbnails)
        self._wanted = [path for path in missing if path not in self.problems][:MOST_WANTED]
        if self._wanted and not self._worker.busy(Lane.THUMBNAIL):
            job, then = attempt(self._reader.read, self._wanted[0]), partial(self._on_thumbnail, self._wanted[0])
            self._worker.submit(Lane.THUMBNAIL, job, then, partial(self.want_thumbnails, ()))

    def _insert(self, path: Path) -> None:
        insort(self.photos, path, key=lambda each: (each.parent, name_order(each.name)))

    def _arrange(self) -> None:
        wanted = (
            path
            for path in self.photos
            if self.group == ALL or self.group == self.group_of(path) or path == self.current
        )
        if self.order == ORDERS[1]:
            shown = sorted(wanted, key=lambda path: GROUPS.index(self.group_of(path)))
        elif self.order == ORDERS[2]:
            shown = sorted(wanted, key=lambda path: -self.summaries[path].gain if path in self.summaries else np.inf)
        else:
            shown = list(wanted)
        if shown != self.shown:
            self.shown = shown
            self.arranged.emit()
        self.changed.emit()

    def _survey(self) -> None:
        job = _survey(self._sources, tuple(self.photos), dict(self.surveyed))
        self._worker.submit(Lane.SURVEY, job, self._on_survey)

    def _on_survey(self, found: dict[Path, Sighting]) -> None:
        listed = set(self.photos)
        for path, (stamp, exported, summary) in found.items():
            if path in self.surveyed:  # It has changed. One that could not be read may have been half copied.
                for known in (self.summaries, self.problems, self.thumbnails):
                    known.pop(path, None)
            self.surveyed[path] = stamp
            if stamp is None:
                self.problems[path] = f"Cannot read {path}: it has been moved or deleted."
            elif summary:
                self.summaries.setdefault(path, summary)
            if exported and path != self.current and path not in self._sources:
                self.photos = [other for other in self.photos if other != path]
            elif path not in listed:
                self._insert(path)
        self._arrange()

    def _on_thumbnail(self, path: Path, thumbnail: bytes | PlguiError) -> None:
        if isinstance(thumbnail, PlguiError):
            self.note(path, thumbnail)
            return
        if len(self.thumbnails) == MOST_THUMBNAILS:
            del self.thumbnails[next(iter(self.thumbnails))]
        self.thumbnails[path] = thumbnail
        self.changed.emit()


def _listed(sources: Sequence[Path]) -> list[Path]:
    return [*dict.fromkeys(path for each in sources for path in (photos_in(each) if os.path.isdir(each) else [each]))]


def _survey(
    sources: Sequence[Path], photos: Sequence[Path], known: Mapping[Path, Stamp]
) -> Iterator[dict[Path, Sighting]]:
    """The files that are new or have changed, a few at a time."""
    with suppress(PlguiError):
        photos = [*dict.fromkeys([*photos, *_listed(sources)])]
    for start in range(0, len(photos), SURVEYED_AT_ONCE):
        stamps = {path: stamp_of(path) for path in photos[start : start + SURVEYED_AT_ONCE]}
        if found := {path: _sighting(path, stamp) for path, stamp in stamps.items() if known.get(path, ()) != stamp}:
            yield found
        check_in()


def _sighting(path: Path, stamp: Stamp) -> Sighting:
    return Sighting(stamp, path.suffix.lower() in KINDS and mark_of(path) is not None, recalled(path))
