"""What the export dialog is set to, and the files that this means for some photos."""

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from plgui.batch import names_for
from plgui.export.options import DEFAULT_OPTIONS, KINDS, Options
from plgui.runtime.errors import PlguiError, check_choice

FORMATS = {"png": "PNG", "tif": "TIFF", "jpg": "JPEG", "dng": "Linear DNG, to develop elsewhere"}
OWN_NAME = "{name}"


@dataclass(frozen=True)
class Preset:
    kind: str = "png"
    options: Options = DEFAULT_OPTIONS
    folder: str = ""
    """Unless it is absolute, it is counted from the photo's own."""
    name: str = f"{OWN_NAME}-sharp"

    def __post_init__(self) -> None:
        check_choice("format", self.kind, FORMATS)

    @classmethod
    def decoded(cls, text: object) -> Self | None:
        with suppress(ValueError, TypeError, KeyError):
            fields = json.loads(str(text))
            return cls(fields["kind"], Options(**fields["options"]), str(fields["folder"]), str(fields["name"]))
        return None

    def encoded(self) -> str:
        return json.dumps(asdict(self))

    def for_another_photo(self) -> Self:
        """Without what was meant for one photo alone: its location, and a name that is not made from its own."""
        name = self.name if OWN_NAME in self.name else Preset.name
        return replace(self, options=replace(self.options, location=False), name=name)

    def path_for(self, photo: Path) -> Path:
        """A name that ends as an export's does has that format."""
        if not self.name.strip() or any(letter in self.name for letter in ("/", os.sep, "\0")):
            raise PlguiError("The name must not be empty, or hold a folder.")
        ending = "" if Path(self.name).suffix.lower() in KINDS else f".{self.kind}"
        return photo.parent / os.path.expanduser(self.folder) / (self.name.replace(OWN_NAME, photo.stem) + ending)

    def free_paths(self, photos: Sequence[Path], promised: Collection[Path]) -> list[Path]:
        """One for each, none of which is taken. `promised` files are about to be written."""
        taken, paths = {str(path).casefold() for path in promised}, []
        for wanted in map(self.path_for, photos):
            offered = map(wanted.with_name, names_for(wanted.stem, wanted.suffix))
            paths.append(
                next(path for path in offered if str(path).casefold() not in taken and not os.path.lexists(path))
            )
            taken.add(str(paths[-1]).casefold())
        return paths


BUILT_IN = {
    "Full quality": Preset(),
    "For sharing": Preset("jpg", Options(8, 90, "srgb", long_edge=2048), name=f"{OWN_NAME}-small"),
    "For further editing": Preset("tif", Options(colour_space="prophoto")),
}
