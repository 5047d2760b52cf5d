"""The Edits: with the photo, all that it takes to make the same picture again. They are in sensor pixels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from plgui.estimate.method import DEFAULT_METHOD, Method
from plgui.estimate.progress import Verdict
from plgui.photo.adjustments import UNADJUSTED, Adjustments
from plgui.photo.model import Photo, fingerprint_of
from plgui.photo.orientation import Box
from plgui.runtime.files import sha256_of
from plgui.shake.model import Shake

SHAKE_FIELDS = "shake", "pinned", "verdict", "others"
"""Those of the Edits that only make sense together."""


@dataclass(frozen=True)
class Edits:
    region: Box
    shake: Shake | None = None
    """None until a search has found it or the user has drawn it."""
    pinned: frozenset[int] = frozenset()
    """The key points that a search leaves where they are."""
    verdict: Verdict | None = None
    """The search's, for as long as the shake is the one that it found."""
    adjustments: Adjustments = UNADJUSTED
    roll_regions: tuple[Box, ...] | None = None
    """Where the roll is measured, or None to let plgui choose."""
    method: Method = DEFAULT_METHOD
    """Of the next search."""
    others: tuple[Shake, ...] = ()
    """Other paths that searches have found, for the user to try."""


@dataclass(frozen=True)
class Identity:
    """Tells one photo from the next in a burst, whatever their names."""

    file_sha256: str
    samples_sha256: str

    @classmethod
    def of(cls, path: Path, photo: Photo) -> Self:
        return cls(sha256_of(path).hex(), photo.fingerprint or fingerprint_of(photo.samples))

    def matches(self, other: Self) -> bool:
        """Either will do: a new rating changes the file, and a new decoder may change the samples."""
        return self.file_sha256 == other.file_sha256 or self.samples_sha256 == other.samples_sha256
