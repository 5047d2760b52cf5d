"""The types and ranges of the edit file's fields. An unknown field is refused: misspelt, it would do nothing."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct

from plgui.estimate.progress import MOST_OTHERS
from plgui.estimate.region import MOST_ROLL_REGIONS
from plgui.photo.adjustments import SLIDERS, WIDEST_BRUSH
from plgui.photo.model import MAX_PIXELS, MIN_SIDE
from plgui.shake.model import MAX_KERNEL_SIDE, THICKEST, THINNEST

Number = Annotated[float, Meta(gt=-1e30, lt=1e30)]
Count = Annotated[int, Meta(ge=0, le=2**31)]
Side = Annotated[int, Meta(ge=1, le=MAX_KERNEL_SIDE)]
Place = Annotated[float, Meta(ge=-(MAX_PIXELS // MIN_SIDE), le=MAX_PIXELS // MIN_SIDE)]


class Record(Struct, forbid_unknown_fields=True):
    pass


class Hashes(Record):
    file_sha256: str = ""
    samples_sha256: str = ""


class Heading(Struct):
    """What every version has."""

    version: Annotated[int, Meta(ge=1)]
    photo: Any = None


class Box(Record):
    left: Count
    top: Count
    width: Count
    height: Count


class Stroke(Record):
    points: Annotated[tuple[tuple[Place, Place], ...], Meta(min_length=1)]
    radius: Annotated[float, Meta(gt=0, le=WIDEST_BRUSH)]
    erases: bool | None = None
    deblurs: bool | None = None


class Method(Record):
    name: str
    decoder: str
    key_points: Count


class Verdict(Record):
    finding: Literal["shake", "no_shake", "unsure"]
    reason: str


class Kernel(Record):
    width: Side
    height: Side
    pixels: list[tuple[Count, Count, Number]]


class Shake(Record):
    doubt: Annotated[float, Meta(ge=0, le=1)]
    key_points: list[tuple[Number, Number]] | None = None
    angles: list[Number] | None = None
    focal_length: Number | None = None
    thickness: Annotated[float, Meta(ge=THINNEST, le=THICKEST)] | None = None
    kernel: Kernel | None = None


Sliders = defstruct("Sliders", [(name, Number | None, None) for name in SLIDERS], bases=(Record,))


class Document(Record):
    format: str
    version: int
    photo: Hashes
    region: Box
    roll_regions: Annotated[list[Box], Meta(max_length=MOST_ROLL_REGIONS)] | None = None
    adjustments: Sliders | None = None  # type: ignore[valid-type]
    look: str | None = None
    protected: list[Stroke] | None = None
    method: Method | None = None
    solver: str | None = None
    verdict: Verdict | None = None
    pinned: frozenset[Count] | None = None
    shake: Shake | None = None
    others: Annotated[list[Shake], Meta(max_length=MOST_OTHERS)] | None = None
