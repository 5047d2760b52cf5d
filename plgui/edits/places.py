"""Where a photo's edits may be: in its own places, or where they were left when it was renamed, moved or rated."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from plgui.edits.file import Header, header_of
from plgui.runtime.files import data_folder, sha256_of, shipped

SUFFIX = ".plgui.json"
SPARE_PLACES = 5


def own_places(photo: Path, file_sha256: str) -> list[Path]:
    """The best first."""
    spares = [data_folder() / "edits" / f"{file_sha256[:32]}-{number}{SUFFIX}" for number in range(1, SPARE_PLACES + 1)]
    ours = photo.resolve().parent == shipped("resources", "").resolve()
    return spares if ours else [photo.with_name(photo.name + SUFFIX), *spares]


def signpost(file_sha256: str) -> Path:
    """A file that holds the path of the photo's latest edits, for when it has been moved to another folder."""
    return data_folder() / "edits" / f"{file_sha256[:32]}.path"


def other_places(photo: Path, file_sha256: str) -> Iterator[tuple[Path, Header]]:
    """Every edit file that may have been left behind, whichever photo it is for."""
    places = dict[Path, None]()
    for folder in (photo.parent, data_folder() / "edits"):
        with suppress(OSError):
            places |= dict.fromkeys(folder / name for name in sorted(os.listdir(folder)) if name.endswith(SUFFIX))
    with suppress(OSError):
        places[Path(os.fsdecode(signpost(file_sha256).read_bytes()))] = None
    own = own_places(photo, file_sha256)
    for place in (place for place in places if place not in own):
        with suppress(OSError, ValueError):
            if header := _header(place, place.stat().st_mtime_ns):
                yield place, header


def photo_of(place: Path) -> Path:
    return place.with_name(place.name.removesuffix(SUFFIX))


def in_use(place: Path, *file_hashes: str) -> bool:
    """Whether its photo is still beside it. A copy of a photo has edits of its own."""
    with suppress(OSError):
        return photo_of(place).is_file() and sha256_of(photo_of(place)).hex() in file_hashes
    return False


@lru_cache(5000)
def _header(place: Path, _modified: int) -> Header | None:
    return header_of(place)
