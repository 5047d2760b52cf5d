"""Joining the changes that two windows have made to one photo's edits."""

from dataclasses import asdict, fields, replace
from typing import Any

from plgui.edits.file import encoded_shake
from plgui.edits.model import SHAKE_FIELDS, Edits
from plgui.photo.adjustments import Adjustments

ADJUSTMENTS = [field.name for field in fields(Adjustments)]
PARTS = SHAKE_FIELDS, ("region",), ("roll_regions",), ("method",), *((name,) for name in ADJUSTMENTS)
"""The fields that are taken from one window together."""


def merged(base: Edits, ours: Edits, theirs: Edits) -> tuple[Edits, bool]:
    """Theirs, with whatever ours has changed since `base`; and whether that replaces a change of theirs."""
    taken, clash = dict[str, Any](), False
    before, here, there = map(_comparable, (base, ours, theirs))
    for part in PARTS:
        if any(here[name] != before[name] for name in part):
            taken |= {name: getattr(ours.adjustments if name in ADJUSTMENTS else ours, name) for name in part}
            clash |= [there[name] for name in part] not in ([each[name] for name in part] for each in (before, here))
    adjustments = replace(theirs.adjustments, **{name: taken.pop(name) for name in ADJUSTMENTS if name in taken})
    return replace(theirs, adjustments=adjustments, **taken), clash


def _comparable(edits: Edits) -> dict[str, Any]:
    shakes = {"shake": edits.shake and encoded_shake(edits.shake), "others": [*map(encoded_shake, edits.others)]}
    return vars(edits) | asdict(edits.adjustments) | shakes
