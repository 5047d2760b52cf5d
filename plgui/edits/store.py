"""Where a photo's edits are kept: beside it, or else in the user's data folder."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from plgui.edits.file import encode, read_edits
from plgui.edits.model import Edits, Identity
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import data_folder, shipped, write_file

SUFFIX = ".plgui.json"
SPARE_PLACES = 5


@dataclass(frozen=True)
class Store:
    """A file that cannot be read as this photo's edits is never written to. The next place is taken instead."""

    photo: Path
    identity: Identity
    frame: Box
    uncropped: Box | None = None

    @classmethod
    def of(cls, path: Path, photo: Photo) -> Self:
        return cls(path.absolute(), Identity.of(path, photo), photo.frame, photo.uncropped)

    def read(self, place: Path) -> Edits:
        return read_edits(place, self.identity, self.frame, self.uncropped)

    def load(self) -> tuple[Edits | None, str | None]:
        """The latest edits that can be used, and what is wrong with any file that cannot."""
        found, problems = [], []
        for place in filter(os.path.exists, self._places()):
            try:
                found.append((place.stat().st_mtime_ns, self.read(place)))
            except PlguiError as error:
                problems.append(str(error))
        return max(found, key=lambda entry: entry[0])[1] if found else None, problems[0] if problems else None

    def save(self, edits: Edits) -> None:
        data, failure = encode(edits, self.identity), None
        for place in self._places():
            try:
                if os.path.exists(place):
                    self.read(place)
                    if not os.access(place, os.W_OK):
                        raise PlguiError(f"{place} is read-only.")
                if place.is_relative_to(data_folder()):
                    with suppress(OSError):
                        place.parent.mkdir(parents=True, exist_ok=True)
                write_file(place, [data])
                return
            except PlguiError as error:
                failure = error
        raise PlguiError(f"Your edits could not be saved. {failure}")

    def _places(self) -> list[Path]:
        return edit_files(self.photo, self.identity.file_sha256)


def edit_files(photo: Path, file_sha256: str) -> list[Path]:
    """Every place where the photo's edits may be, the best first."""
    spares = [data_folder() / "edits" / f"{file_sha256[:32]}-{number}{SUFFIX}" for number in range(1, SPARE_PLACES + 1)]
    ours = photo.resolve().parent == shipped("resources", "").resolve()
    return spares if ours else [photo.with_name(photo.name + SUFFIX), *spares]
