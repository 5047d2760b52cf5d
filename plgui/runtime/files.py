"""Finding the files that ship with plgui, and writing files so that a failure harms nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def shipped(folder: str, name: str) -> Path:
    """A file of `weights` or `resources`, which lie inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return (package if (package / folder).is_dir() else package.parent) / folder / name


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A temporary file that takes the target's place once it is wholly written, and is removed otherwise."""
    temporary = target.with_name(f".plgui-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
