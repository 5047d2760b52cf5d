"""Which files of a folder are photos."""

import re
from pathlib import Path

from plgui.runtime.errors import PlguiError

BITMAP_SUFFIXES = ("heic", "heif", "hif", "jfif", "jpe", "jpeg", "jpg", "mpo", "png", "tif", "tiff", "webp")
RAW_SUFFIXES = (
    *("3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "fff", "gpr", "iiq", "kdc", "mef", "mos", "mrw", "nef"),
    *("nrw", "orf", "ori", "pef", "raf", "raw", "rw2", "rwl", "sr2", "srf", "srw", "x3f"),
)
SUFFIXES = *RAW_SUFFIXES, *BITMAP_SUFFIXES


def photos_in(folder: Path) -> list[Path]:
    """In the order of their names. Hidden files, such as those that macOS leaves on a card, are left out."""
    try:
        named = (path for path in folder.iterdir() if path.suffix.lower()[1:] in SUFFIXES)
        return sorted((path for path in named if not path.name.startswith(".") and not path.is_dir()), key=name_order)
    except OSError as error:
        raise PlguiError(f"Cannot read {folder}: {error.strerror}.") from error


def name_order(path: Path) -> tuple[str, str]:
    """As a file manager sorts them, with 9 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.casefold()), path.name
