"""What edit files of earlier versions meant by a photo's identity and by a position in it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from plgui.edits.model import Edits, Identity
from plgui.estimate.region import centred_square
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
lazy from plgui.photo.former_fingerprint import former_fingerprint


@dataclass(frozen=True)
class Former:
    """One photo, as earlier versions knew it."""

    uncropped: Box | None = None
    cropped_since: int = 0
    """Versions before this count positions from the corner of `uncropped`."""
    raw_file: Path | None = None

    @classmethod
    def of(cls, path: Path, photo: Photo) -> Self:
        return cls() if photo.rendered else cls(photo.uncropped, 3 if photo.dng else 5, path)

    @cached_property
    def fingerprint(self) -> str | None:
        """Of versions before 5. It takes a second decoding."""
        return former_fingerprint(self.raw_file) if self.raw_file else None

    def recognises(self, saved: Identity, version: int) -> bool:
        return version < 5 and saved.samples_sha256 == self.fingerprint

    def sensor(self, version: int) -> Box | None:
        """Where that version's frame lies around today's, if they differ."""
        return self.uncropped if version < self.cropped_since else None


NOT_CHANGED = Former()


def onto_the_crop(edits: Edits, sensor: Box, frame: Box) -> Edits:
    """`sensor` is where the uncropped picture lies around the `frame`."""

    def moved(box: Box) -> Box:
        shifted = box._replace(left=box.left + sensor.left, top=box.top + sensor.top)
        return shifted if shifted.overlap(frame) == shifted else centred_square(shifted.middle, max(box[2:]), frame)

    strokes = tuple(
        stroke._replace(points=tuple((x + sensor.left, y + sensor.top) for x, y in stroke.points))
        for stroke in edits.adjustments.protected
    )
    return replace(
        edits,
        region=moved(edits.region),
        shake=edits.shake and edits.shake.at(frame.middle - sensor.middle),
        others=tuple(other.at(frame.middle - sensor.middle) for other in edits.others),
        adjustments=replace(edits.adjustments, protected=strokes),
        roll_regions=edits.roll_regions and tuple(map(moved, edits.roll_regions)),
    )
