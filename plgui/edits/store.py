"""Loading and saving a photo's edits: beside it, or else in the user's data folder."""

import itertools
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from plgui.edits import places
from plgui.edits.file import encode, read_edits
from plgui.edits.merging import merged
from plgui.edits.migration import NOT_CHANGED, Former
from plgui.edits.model import Edits, Identity
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import data_folder, write_file


class Found(NamedTuple):
    place: Path
    edits: Edits


@dataclass(frozen=True)
class Store:
    """A file that cannot be read as this photo's edits is never written to. The next place is taken instead."""

    photo: Path
    identity: Identity
    frame: Box
    former: Former = field(default=NOT_CHANGED, compare=False)

    @classmethod
    def of(cls, path: Path, photo: Photo) -> Self:
        return cls(path.absolute(), Identity.of(path, photo), photo.frame, Former.of(path.absolute(), photo))

    def read(self, place: Path) -> Edits:
        return read_edits(place, self.identity, self.frame, self.former)

    def load(self) -> tuple[Edits | None, str | None]:
        """The latest edits that can be used, and what is wrong with any file that cannot."""
        found, problem = self._latest(self._places())
        if found is None and (found := self._left_behind()):
            problem = None  # Photos that are numbered afresh take each other's names.
        return found and found.edits, problem

    def load_or_refuse(self) -> Edits | None:
        """For work that nobody watches, which must not pass over edits that it cannot read."""
        edits, problem = self.load()
        if problem and not edits:
            raise PlguiError(problem)
        return edits

    def retire(self) -> None:
        """The photo has been replaced by its result. Its edits move to the data folder, where a copy finds them."""
        beside, *spares = self._places()
        with suppress(OSError, PlguiError):
            data = encode(self.read(beside), self.identity)
            self._note(self._write(data, spares))
            beside.unlink()

    def save(self, edits: Edits, base: Edits | None = None) -> Path | None:
        """With a `base`, only what has changed since it, so that another window's changes stay.

        Where both have changed one thing, the other's edits are first copied to a file of their own, which is returned.
        """
        saved, spared = self._latest(self._places())[0], None
        left_behind = None if saved else self._left_behind()
        if base and saved:
            edits, clash = merged(base, edits, saved.edits)
            if clash:
                names = (f"{self.photo.name}.replaced-{number}.json" for number in itertools.count(1))
                spared = next(path for name in names if not os.path.lexists(path := saved.place.with_name(name)))
                spared = spared if os.access(spared.parent, os.W_OK) else data_folder() / spared.name
                write_file(spared, [encode(saved.edits, self.identity)])
        place = self._write(encode(edits, self.identity), self._places())
        with suppress(OSError, PlguiError):
            orphan = left_behind and not os.path.lexists(places.photo_of(left_behind.place))
            if left_behind and orphan and left_behind.place.parent == place.parent == self.photo.parent:
                left_behind.place.unlink()  # It has followed its photo's new name.
            self._note(place)
        return spared

    def _write(self, data: bytes, candidates: Iterable[Path]) -> Path:
        failure = None
        for place in candidates:
            try:
                if os.path.exists(place):
                    self.read(place)
                    if not os.access(place, os.W_OK):
                        raise PlguiError(f"{place} is read-only.")
                if place.is_relative_to(data_folder()):
                    with suppress(OSError):
                        place.parent.mkdir(parents=True, exist_ok=True)
                write_file(place, [data])
                return place
            except PlguiError as error:
                failure = error
        raise PlguiError(f"Your edits could not be saved. {failure}")

    def _note(self, place: Path) -> None:
        signpost = places.signpost(self.identity.file_sha256)
        if not signpost.exists() or signpost.read_bytes() != os.fsencode(place):
            signpost.parent.mkdir(parents=True, exist_ok=True)
            write_file(signpost, [os.fsencode(place)])

    def _latest(self, candidates: Iterable[Path]) -> tuple[Found | None, str | None]:
        found, problems = [], []
        for place in filter(os.path.exists, candidates):
            try:
                found.append((place.stat().st_mtime_ns, Found(place, self.read(place))))
            except PlguiError as error:
                problems.append(str(error))
        return max(found, key=lambda entry: entry[0])[1] if found else None, problems[0] if problems else None

    def _left_behind(self) -> Found | None:
        mine = self.identity

        def may_be_mine(place: Path, saved: Identity, version: int) -> bool:
            if mine.matches(saved):
                return not places.in_use(place, saved.file_sha256, mine.file_sha256)
            return not os.path.exists(places.photo_of(place)) and self.former.recognises(saved, version)

        others = places.other_places(self.photo, mine.file_sha256)
        return self._latest(place for place, header in others if may_be_mine(place, *header))[0]

    def _places(self) -> list[Path]:
        return places.own_places(self.photo, self.identity.file_sha256)
