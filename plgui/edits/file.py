"""The edit file, which docs/edit-file.md describes."""

import json
import stat
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import convert
from msgspec.structs import asdict as fields_of
from msgspec.structs import astuple

from plgui.edits import schema
from plgui.edits.migration import NOT_CHANGED, Former, onto_the_crop
from plgui.edits.model import Edits, Identity
from plgui.estimate.method import DEFAULT_METHOD, Method
from plgui.estimate.progress import Finding, Verdict
from plgui.photo.adjustments import SLIDERS, Adjustments, Stroke
from plgui.photo.model import MIN_SIDE
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.shake.lens import WIDEST, Lens
from plgui.shake.model import MAX_KERNEL_SIDE, MOST_ANGLE, Shake, checked_kernel, checked_key_points
from plgui.shake.renderer import THICKNESS, kernel_of

FORMAT, VERSION = "plgui edits", 6
MAX_BYTES = 16_000_000
DAMAGE = ValueError, OverflowError, RecursionError


class Header(NamedTuple):
    photo: Identity
    version: int


def encode(edits: Edits, identity: Identity) -> bytes:
    shake, verdict = edits.shake, edits.verdict
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "photo": asdict(identity),
        "region": edits.region._asdict(),
        "roll_regions": None if edits.roll_regions is None else [box._asdict() for box in edits.roll_regions],
        "adjustments": {name: getattr(edits.adjustments, name) for name in SLIDERS},
        "look": edits.adjustments.look,
        "protected": [stroke._asdict() for stroke in edits.adjustments.protected],
        "method": asdict(edits.method),
        "solver": edits.adjustments.solver,
        "verdict": verdict and {"finding": verdict.finding.name.lower(), "reason": verdict.reason},
        "pinned": sorted(edits.pinned),
        "shake": shake and encoded_shake(shake),
        "others": [encoded_shake(other) for other in edits.others],
    }
    return ("{\n" + ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in fields.items()) + "\n}\n").encode()


def read_edits(path: Path, identity: Identity, frame: Box, former: Former = NOT_CHANGED) -> Edits:
    """The edits of the photo with this identity and frame. Any failure is a PlguiError that names the file."""
    try:
        document, (saved, version) = _loaded(path)
        if not (identity.matches(saved) or former.recognises(saved, version)):
            raise PlguiError("they were made for another photo")
        checked = convert(document, schema.Document)
        if sensor := former.sensor(version):
            return onto_the_crop(_decoded(checked, sensor.within(sensor)), sensor, frame)
        return _decoded(checked, frame)
    except PlguiError as error:
        cause = str(error)[0].lower() + str(error)[1:].rstrip(".")
    except OSError as error:
        cause = str(error.strerror)
    except DAMAGE as error:
        cause = f"it is damaged ({error!s:.200})"
    raise PlguiError(f"Cannot use the edits in {path}: {cause}.")


def header_of(path: Path) -> Header | None:
    """None unless it is an edit file that this version can read."""
    with suppress(OSError, *DAMAGE):
        return _loaded(path)[1]
    return None


def _loaded(path: Path) -> tuple[Any, Header]:
    if not stat.S_ISREG(path.stat().st_mode):
        raise PlguiError("it is not an ordinary file")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise PlguiError(f"it is over the limit of {MAX_BYTES // 10**6} MB")
    document = json.loads(data, parse_float=_number, object_pairs_hook=_without_repeats)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PlguiError("it is not an edit file of plgui")
    if (heading := convert(document, schema.Heading)).version > VERSION:
        raise PlguiError("it was written by a newer plgui, so please upgrade")
    return document, Header(Identity(*astuple(convert(heading.photo, schema.Hashes))), heading.version)


def encoded_shake(shake: Shake) -> dict[str, Any]:
    points, (height, width) = shake.key_points, shake.kernel.shape
    kernel = None
    if points is None or not np.array_equal(shake.kernel, kernel_of(points, shake.thickness)):
        pixels = [[x, y, _short(shake.kernel[y, x])] for y, x in np.argwhere(shake.kernel).tolist()]
        kernel = {"width": width, "height": height, "pixels": pixels}
    path = None if points is None else [[_short(x), _short(y)] for x, y in points]
    angles = None if shake.angles is None else [_short(angle) for angle in shake.angles]
    fields = shake.uncertainty, path, angles, shake.lens and shake.lens.focal_length, shake.thickness, kernel
    return dict(zip(schema.Shake.__struct_fields__, fields, strict=True))


def _short(value: float) -> float:
    """The fewest digits that give back the same float32."""
    return float(str(np.float32(value)))


def _decoded(saved: schema.Document, frame: Box) -> Edits:
    shake, pinned = _decoded_shake(saved.shake, frame) if saved.shake else None, saved.pinned or frozenset()
    if pinned and (shake is None or shake.key_points is None or max(pinned) >= len(shake.key_points)):
        raise ValueError("a pinned point is not among the key points")
    given: dict[str, Any] = fields_of(saved.adjustments or schema.Sliders()) | {
        "solver": saved.solver,
        "look": saved.look,
    }
    given = {name: value for name, value in given.items() if value is not None}
    given.setdefault("look", "plain" if saved.version < 5 else "camera")
    strokes = (
        Stroke(each.points, each.radius, bool(each.erases), bool(each.deblurs)) for each in saved.protected or ()
    )
    return Edits(
        _decoded_region(saved.region, frame),
        shake,
        pinned,
        Verdict(Finding[saved.verdict.finding.upper()], saved.verdict.reason) if saved.verdict else None,
        Adjustments(protected=tuple(strokes), **given),
        None if saved.roll_regions is None else tuple(_decoded_region(box, frame) for box in saved.roll_regions),
        Method(*astuple(saved.method)) if saved.method else DEFAULT_METHOD,
        tuple(_decoded_shake(other, frame) for other in saved.others or ()),
    )


def _decoded_region(saved: schema.Box, frame: Box) -> Box:
    if min((box := Box(*astuple(saved)).overlap(frame))[2:]) < MIN_SIDE // 2:
        raise ValueError("a region lies outside the photo")
    return box


def _decoded_shake(saved: schema.Shake, frame: Box) -> Shake:
    points = None if saved.key_points is None else checked_key_points(saved.key_points)
    angles = None if saved.angles is None else np.array(saved.angles, np.float32)
    lens, thickness = None if saved.focal_length is None else Lens(saved.focal_length), saved.thickness or THICKNESS
    if angles is not None and (points is None or len(angles) != len(points)):
        raise ValueError("each key point must have one angle")
    if lens and (angles is None or lens.millimetres(frame[2:]) < WIDEST - 0.01):
        raise ValueError(f"a focal length needs angles, and must come to at least {WIDEST} mm")
    if saved.kernel:
        kernel = _decoded_kernel(saved.kernel)
    elif points is not None:
        kernel = kernel_of(points, thickness)
    else:
        raise ValueError("a shake needs key points or a kernel")
    if not (shake := Shake(kernel, points, saved.doubt, angles, thickness, lens)).fits(frame[2:]):
        raise ValueError(f"a kernel may be {MAX_KERNEL_SIDE} pixels a side, and an angle {MOST_ANGLE} degrees")
    return shake


def _decoded_kernel(saved: schema.Kernel) -> Array:
    values = np.zeros((saved.height, saved.width))
    for x, y, value in saved.pixels:
        if x >= saved.width or y >= saved.height:
            raise ValueError("a pixel lies outside its kernel")
        values[y, x] = value
    checked = checked_kernel(values)
    # Scaling a kernel that sums to 1 already would change its last bits.
    return values.astype(np.float32) if checked.shape == values.shape and abs(values.sum() - 1) < 1e-4 else checked


def _number(text: str) -> float:
    """JSON does not tell 10 from 10.0, so a program that saved the file again may have written either."""
    return int(value) if (value := float(text)).is_integer() else value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return fields
