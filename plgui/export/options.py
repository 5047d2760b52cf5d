"""How a result is written. Nothing here needs numpy."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from plgui.runtime.errors import PlguiError, check_choice

KINDS = {".png": "png", ".tif": "tif", ".tiff": "tif", ".jpg": "jpg", ".jpeg": "jpg", ".dng": "dng"}
SUFFIXES = tuple(KINDS)
COLOUR_SPACES = {
    "auto": "sRGB, or as wide as the source",
    "srgb": "sRGB",
    "display-p3": "Display P3",
    "adobe-rgb": "Adobe RGB",
    "rec2020": "Rec. 2020",
    "prophoto": "ProPhoto RGB",
}


@dataclass(frozen=True)
class Options:
    bits: int = 16
    """Of a PNG or TIFF file."""
    quality: int = 95
    """Of a JPEG file."""
    colour_space: str = "auto"
    location: bool = False

    def __post_init__(self) -> None:
        check_choice("bits", self.bits, (8, 16))
        check_choice("colour space", self.colour_space, COLOUR_SPACES)
        check_choice("location setting", self.location, (False, True))
        if not isinstance(self.quality, int) or not 1 <= self.quality <= 100:
            raise PlguiError(f"The quality must be a whole number from 1 to 100, not {self.quality}.")


DEFAULT_OPTIONS = Options()


@dataclass(frozen=True)
class Target:
    path: Path
    source: Path | None
    """Which is never written to."""
    overwrite: bool = False
    options: Options = DEFAULT_OPTIONS
    mark: str = ""
    """Written into the file, so that a later run over the same folder knows what it was made from."""
    elsewhere: Callable[[], tuple[Path, bool]] | None = None
    """Should another run take the name: gives the next place, and whether the same export is there already."""

    @property
    def kind(self) -> str:
        return KINDS[self.path.suffix.lower()]
