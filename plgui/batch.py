"""Many photos into one folder. Each export holds a mark of its source and settings, so a later run knows it."""

import hashlib
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from plgui.edits.places import in_use, other_places, own_places
from plgui.export.tags import mark_of
from plgui.photo.folders import photos_in
from plgui.photo.metadata import Metadata, of_sidecar
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import sha256_of


def photos_among(sources: Sequence[Path]) -> list[Path]:
    """The files, and each folder's photos but for plgui's own exports."""
    photos = []
    for source in sources:
        photos += [path for path in photos_in(source) if mark_of(path) is None] if os.path.isdir(source) else [source]
    if not photos:
        raise PlguiError(f"There are no photos in {', '.join(map(str, sources))}, leaving out what plgui has made.")
    return list({os.path.realpath(photo): photo for photo in photos}.values())


def mark_for(photo: Path, settings: bytes, with_edits: bool) -> str:
    """Digests of the photo's file, and of all that decides its result."""
    try:
        if not photo.is_file():
            raise PlguiError(f"Cannot read {photo}: it is missing, or not a file.")
        source = sha256_of(photo).hex()
        recipe = hashlib.sha256(settings)
        for place in _edit_files(photo, source) if with_edits else ():
            recipe.update(sha256_of(place))
        if (sidecar := of_sidecar(photo)) != Metadata():
            recipe.update(repr((sidecar.rating, sorted(sidecar.texts.items()))).encode())
    except OSError as error:
        raise PlguiError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return f"{source[:24]}-{recipe.hexdigest()[:16]}"


def place_for(photo: Path, mark: str, folder: Path, suffix: str, overwrite: bool) -> tuple[Path, bool]:
    """Where the photo's export goes, and whether it is there already.

    With `overwrite` that is its own latest export. No other file is ever replaced.
    """
    present = {name.casefold() for name in os.listdir(folder)}
    names = itertools.islice(names_for(photo.stem, suffix), len(present) + 1)
    own = [folder / name for name in names if name.casefold() in present and is_export_of(folder / name, mark)]
    done = [path for path in own if mark_of(path) == mark]
    if done or (own and overwrite):
        return (done or own)[-1], not overwrite
    return folder / next(name for name in names_for(photo.stem, suffix) if name.casefold() not in present), False


def is_export_of(path: Path, mark: str) -> bool:
    """Whether it was made from the same photo, with any settings."""
    return (mark_of(path) or "").partition("-")[0] == mark.partition("-")[0]


def _edit_files(photo: Path, source: str) -> list[Path]:
    own = [*filter(os.path.isfile, own_places(photo, source))]
    return own + [
        place
        for place, header in other_places(photo, source)
        if header.photo.file_sha256 == source and not in_use(place, source)
    ]


def names_for(stem: str, suffix: str) -> Iterator[str]:
    """The best first. They have brackets, because IMG-2 may be the next photo's own name."""
    yield stem + suffix
    yield from (f"{stem} ({number}){suffix}" for number in itertools.count(2))
