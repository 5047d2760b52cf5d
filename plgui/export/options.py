"""How a result is written. Nothing here needs numpy."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path

from plgui.runtime.errors import PlguiError, check_choice

KINDS = {".png": "png", ".tif": "tif", ".tiff": "tif", ".jpg": "jpg", ".jpeg": "jpg", ".dng": "dng"}
SUFFIXES = tuple(KINDS)
LEAST_EDGE = 16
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
    long_edge: int | None = field(default=None, repr=False)
    """In pixels. A smaller picture is not enlarged."""

    def __post_init__(self) -> None:
        check_choice("bits", self.bits, (8, 16))
        check_choice("colour space", self.colour_space, COLOUR_SPACES)
        check_choice("location setting", self.location, (False, True))
        if not isinstance(self.quality, int) or not 1 <= self.quality <= 100:
            raise PlguiError(f"The quality must be a whole number from 1 to 100, not {self.quality}.")
        if self.long_edge is not None and (not isinstance(self.long_edge, Integral) or self.long_edge < LEAST_EDGE):
            raise PlguiError(f"The long edge must be a whole number of at least {LEAST_EDGE}, not {self.long_edge}.")

    def digest(self) -> bytes:
        """Equal for options that give the same file. It is kept in exports, so a new option's default adds nothing."""
        return f"{self!r}{self.long_edge or ''}".encode()

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        scale = min(1, self.long_edge / max(width, height)) if self.long_edge else 1
        return max(1, round(scale * width)), max(1, round(scale * height))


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
    in_place_of: str | None = None
    """Only for `--edit-in-place`: the digest of the source, which is also the path, and is replaced."""

    @property
    def kind(self) -> str:
        return KINDS[self.path.suffix.lower()]
