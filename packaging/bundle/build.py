"""Builds a folder in dist/ that runs plgui with no Python installed, checks it, and packs it into an archive.

It needs only Python: everything else goes into a virtual environment of its own, in build/.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
INDEXES = {"cpu": "https://download.pytorch.org/whl/cpu", "cuda": "https://download.pytorch.org/whl/cu132"}
USUAL_BUILD = "cuda" if sys.platform == "linux" else "cpu"
"""Of torch, on pip's usual index."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", choices=INDEXES, nargs="?", default="cpu")
    parser.add_argument("--torch", default="2.16.0", metavar="VERSION")
    options = parser.parse_args()
    work = ROOT / "build" / options.variant
    python = environment(work / "venv", options.variant, f"torch=={options.torch}")
    places = "--workpath", work, "--distpath", work / "made"
    shutil.rmtree(work / "made", ignore_errors=True)
    subprocess.run([python, "-m", "PyInstaller", *places, HERE / "plgui.spec"], check=True, cwd=work)
    (made,) = (work / "made").glob("plgui-*")
    if not made.name.endswith(options.variant):
        sys.exit(f"pip did not install torch's {options.variant} build. Delete {work} before trying again.")
    check(made)
    shutil.rmtree(bundle := ROOT / "dist" / made.name, ignore_errors=True)
    bundle.parent.mkdir(exist_ok=True)
    made.rename(bundle)
    kind = "zip" if sys.platform == "win32" else "gztar"
    archive = Path(shutil.make_archive(str(bundle), kind, bundle.parent, bundle.name))
    unpacked = sum(path.lstat().st_size for path in bundle.rglob("*"))
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB, and {unpacked / 1e6:.0f} MB unpacked")


def environment(folder: Path, variant: str, torch: str) -> Path:
    venv.create(folder, with_pip=True)
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    pip = [python, "-m", "pip", "install", "--quiet"]
    if variant != USUAL_BUILD:  # If that index cannot be reached, pip's own settings may still find the build.
        subprocess.run([*pip, "--retries", "1", "--no-deps", "--index-url", INDEXES[variant], torch], check=False)
    subprocess.run([*pip, torch, "pyinstaller>=6.22", ROOT], check=True)
    return python


def check(bundle: Path) -> None:
    """The main job, with nothing of this Python in the environment."""
    with tempfile.TemporaryDirectory() as home:
        bare = {name: os.environ[name] for name in ("SYSTEMROOT", "USERNAME") if name in os.environ}
        bare |= dict.fromkeys(("HOME", "USERPROFILE", "PLGUI_DATA", "TEMP"), home)
        sample, result = ROOT / "resources" / "sample.dng", Path(home, "sharp.png")
        for words in (["--version"], ["deblur", sample, "-o", result]):
            subprocess.run([bundle / "plgui", *words], check=True, env=bare, cwd=home)


if __name__ == "__main__":
    main()
