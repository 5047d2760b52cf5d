"""How a photo stands, kept in the data folder so that a shoot can be sorted without decoding it. It is only a cache."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Self

import numpy as np

from plgui.edits.model import Edits
from plgui.edits.places import own_places
from plgui.edits.store import Store
from plgui.estimate.progress import LEAST_GAIN, Finding
from plgui.photo.orientation import Orientation
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import data_folder, make_folder, stamp_of, write_file
from plgui.shake.renderer import reduced_kernel

KERNEL_SIDE = 33


class Standing(Enum):
    NEEDS_A_HAND = "Needs a hand"
    RESCUED = "Rescued"
    STEADY = "Steady"


@dataclass(frozen=True, eq=False)
class Summary:
    standing: Standing
    verdict: str | None
    reason: str | None
    """Both are None once the user has changed the path."""
    gain: float
    kernel: Array
    """Upright, small, and 8-bit. It is only for show."""

    @classmethod
    def of(cls, edits: Edits, gain: float, turn: Orientation) -> Self:
        assert edits.shake is not None
        kernel, verdict = edits.shake.kernel, edits.verdict
        if kernel.size > 1:
            standing = Standing.RESCUED if gain >= LEAST_GAIN else Standing.NEEDS_A_HAND
        else:
            standing = Standing.NEEDS_A_HAND if verdict and verdict.finding is Finding.UNSURE else Standing.STEADY
        small = reduced_kernel(turn.image(kernel.clip(0)), max(1, max(kernel.shape) / KERNEL_SIDE))
        finding, reason = (verdict.finding.value, verdict.reason) if verdict else (None, None)
        return cls(standing, finding, reason, round(gain, 2), (255 * small / small.max()).round().astype(np.uint8))


def remember(store: Store, summary: Summary) -> None:
    """Call it once the edits are saved. It holds until they change, or the photo does."""
    digest, place = store.identity.file_sha256, _place(store.photo)
    fields = vars(summary) | {"standing": summary.standing.name, "kernel": summary.kernel.tolist()}
    with suppress(PlguiError):
        make_folder(place.parent)
        write_file(place, [json.dumps([digest, _stamps(store.photo, digest), fields]).encode()])


def recalled(photo: Path) -> Summary | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        digest, stamps, fields = json.loads(_place(photo).read_bytes())
        if stamps == _stamps(photo.absolute(), digest):
            kernel = np.array(fields["kernel"], np.uint8, ndmin=2)
            return Summary(**fields | {"standing": Standing[fields["standing"]], "kernel": kernel})
    return None


def _place(photo: Path) -> Path:
    return data_folder() / "summaries" / f"{hashlib.sha256(os.fsencode(os.path.abspath(photo))).hexdigest()[:32]}.json"


def _stamps(photo: Path, digest: str) -> str:
    return repr([stamp_of(path) for path in (photo, *own_places(photo, digest))])
