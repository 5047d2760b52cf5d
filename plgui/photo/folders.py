"""Which files of a folder are photos."""

import os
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
        with os.scandir(folder) as entries:
            named = (entry for entry in entries if os.path.splitext(entry.name)[1].lower()[1:] in SUFFIXES)
            names = [entry.name for entry in named if not entry.name.startswith(".") and not entry.is_dir()]
        return [folder / name for name in sorted(names, key=name_order)]
    except OSError as error:
        raise PlguiError(f"Cannot read {folder}: {error.strerror}.") from error


def name_order(name: str) -> tuple[str, str]:
    """As a file manager sorts them, with 9 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()), name
