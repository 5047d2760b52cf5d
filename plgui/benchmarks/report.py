"""A benchmark's figures as a file."""

import json
from pathlib import Path

from plgui import __version__
from plgui.runtime.files import write_file


def write_json(path: Path, figures: object) -> None:
    write_file(path, [json.dumps({"plgui": __version__, "figures": figures}, indent=1).encode()])
