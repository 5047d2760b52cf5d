"""Finding the files that ship with plgui, and writing files so that a failure harms nothing."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

lazy from platformdirs import user_data_path

from plgui.runtime.errors import PlguiError

TAKEN = "it already exists (--overwrite replaces it)"


class NameTakenError(PlguiError):
    """Another file has come where one was about to be written."""


def shipped(folder: str, name: str) -> Path:
    """A file of `weights` or `resources`, which lie inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return (package if (package / folder).is_dir() else package.parent) / folder / name


def data_folder() -> Path:
    """For the window's settings, and for edits that cannot lie beside their photo."""
    return Path(os.environ.get("PLGUI_DATA") or user_data_path("plgui", appauthor=False))


def check_target(target: Path, source: Path | None, overwrite: bool, suffixes: tuple[str, ...]) -> None:
    """Refuse a place where the result must not or cannot go, before any time is spent on it."""
    try:
        if source and target.exists() and source.exists() and target.samefile(source):
            cause = "it is the original photo, which is never overwritten"
        elif target.is_dir():
            cause = "it is a folder"
        elif target.suffix.lower() not in suffixes:
            cause = f"the name must end in {' or '.join(suffixes)}"
        elif not target.parent.is_dir():
            cause = "its folder does not exist"
        elif os.path.lexists(target) and not overwrite:
            cause = TAKEN
        elif target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            cause = "it is read-only"
        elif not os.access(target.parent, os.W_OK):
            cause = "its folder is read-only"
        else:
            return
    except OSError as error:
        cause = str(error.strerror)
    raise PlguiError(f"Cannot write {target}: {cause}.")


def sha256_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def stamp_of(path: Path) -> tuple[int, int] | None:
    """It changes whenever the file does, and is None while there is none."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return None
    return status.st_mtime_ns, status.st_size


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PlguiError(f"Cannot write to {folder}: {error.strerror}.") from error


def write_file(target: Path, parts: Iterable[bytes], overwrite: bool = True) -> None:
    try:
        with replacing(target, overwrite) as file:
            file.writelines(parts)
    except FileExistsError as error:
        raise NameTakenError(f"Cannot write {target}: {TAKEN}.") from error
    except OSError as error:
        raise PlguiError(f"Cannot write {target}: {error.strerror}.") from error


@contextmanager
def replacing(target: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A temporary file that takes the target's place once it is wholly written, and is removed otherwise."""
    temporary = target.with_name(f".plgui-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not overwrite:  # Only one of two programs can make it. A hard link would not work on a camera's card.
            target.touch(exist_ok=False)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
