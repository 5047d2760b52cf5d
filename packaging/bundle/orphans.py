"""Dropping the shared libraries that only files which were left out had needed."""

import re
import subprocess
from pathlib import Path

Entry = tuple[str, str, str]
"""A file's name in the bundle, its source, and PyInstaller's word for its kind."""

LOADED_BY_NAME = "torch/", "nvidia/", "PySide6/Qt/plugins/", "libpython"


def without_orphans(binaries: list[Entry], others: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    sources = {Path(name).name: source for name, source, kind in binaries if kind != "SYMLINK"}
    waiting = [
        Path(name).name
        for name, _, kind in binaries
        if kind == "EXTENSION" or name.startswith(LOADED_BY_NAME) or not Path(name).name.startswith("lib")
    ]
    needed: set[str] = set()
    while waiting:
        if (name := waiting.pop()) in sources and name not in needed:
            needed.add(name)
            waiting += direct_needs(sources[name])
    orphans = sources.keys() - needed

    def kept(entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if Path(entry[0]).name not in orphans]

    return kept(binaries), kept(others)


def direct_needs(library: str) -> list[str]:
    headers = subprocess.run(["objdump", "--private-headers", library], capture_output=True, text=True).stdout
    return re.findall(r"NEEDED +(\S+)", headers)
