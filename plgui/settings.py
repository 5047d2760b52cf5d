"""What a command or a program asks for. Nothing here needs torch or numpy."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plgui.estimate.method import Method
from plgui.photo.adjustments import Adjustments
from plgui.runtime.errors import PlguiError

if TYPE_CHECKING:
    from plgui.shake.model import Shake


@dataclass(frozen=True)
class Settings:
    """They override the edit file, and are in the upright orientation."""

    photons: float | None = None
    kernel: Shake | None = None
    key_points: object = None
    """A path to search from."""
    denoise_only: bool = False
    method: Mapping[str, Any] = field(default_factory=dict)
    """Those fields of a Method that were given."""
    edit_file: Path | None = None
    adjustments: Mapping[str, Any] = field(default_factory=dict)
    """Likewise."""
    saved_edits: bool = False
    """Whether to use what the window has saved for the photo, if anything."""

    def __post_init__(self) -> None:
        Adjustments(**self.adjustments)
        Method(**{"name": "published", **self.method})
        if self.photons is not None and not (isinstance(self.photons, Real) and 1e-12 <= float(self.photons) <= 1e12):
            raise PlguiError(f"The photons must be a number from 1e-12 to 1e12, not {self.photons}.")
        if (self.kernel is not None) + (self.key_points is not None) + bool(self.denoise_only) > 1:
            raise PlguiError("Give only one of a kernel, key points and denoise-only.")

    def digest(self) -> bytes:
        """Equal for settings that give the same picture."""
        return repr(replace(self, kernel=None)).encode() + (self.kernel.kernel.tobytes() if self.kernel else b"")


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
