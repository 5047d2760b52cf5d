"""The licences of all that a bundle holds, gathered from the files that went into it."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent.parent
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|patents", re.IGNORECASE)


def write_notices(bundle: Path, sources: Iterable[str]) -> None:
    folder, used = bundle / "licences", {Path(source).resolve() for source in sources}
    shutil.copytree(PACKAGING / "licences", folder)
    shutil.copy(PACKAGING.parent / "LICENSE", bundle)
    rows = [_python(folder), *sorted(_packages(folder, used)), *sorted(_system_libraries(folder, used))]
    with (folder / "README.md").open("a", encoding="utf-8") as index:
        index.writelines(f"| {' | '.join(row)} |\n" for row in rows)


def _python(folder: Path) -> tuple[str, ...]:
    text = Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"), "LICENSE.txt")
    _keep(text, folder / "python" / text.name)
    return "python", sys.version.split()[0], "PSF-2.0"


def _packages(folder: Path, used: set[Path]) -> Iterable[tuple[str, ...]]:
    for package in distributions():
        files, name = {file: Path(file.locate()).resolve() for file in package.files or ()}, package.name.lower()
        if name == "pyinstaller" or not used.isdisjoint(files.values()):
            for file, path in files.items():
                if LICENCE_FILE.search(str(file)) and file.suffix not in {".py", ".pyc"} and ".." not in file.parts:
                    _keep(path, folder.joinpath(name, *file.parts[1:]))
            stated = package.metadata.get("License-Expression") or package.metadata.get("License") or "\n"
            yield name, package.version, "see its folder" if "\n" in stated else stated


def _system_libraries(folder: Path, used: set[Path]) -> Iterable[tuple[str, ...]]:
    """Those that Debian and Ubuntu installed."""
    names = [f"*/{path.name}" for path in used if path.is_relative_to("/usr/lib") and ".so" in path.suffixes]
    if names and shutil.which("dpkg-query"):
        found = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True).stdout
        for name in set(re.findall(r"^([a-z0-9.+-]+):", found, re.MULTILINE)):
            _keep(Path("/usr/share/doc", name, "copyright"), folder / name / "copyright")
            query = ["dpkg-query", "--show", "--showformat", "${Version}", name]
            yield name, subprocess.check_output(query, text=True), "see its folder"


def _keep(text: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(text, place)
