"""The edit file, which docs/edit-file.md describes."""

import json
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plgui.edits.migration import NOT_CHANGED, Former, onto_the_crop
from plgui.edits.model import Edits, Identity
from plgui.estimate.method import DEFAULT_METHOD, Method
from plgui.estimate.progress import MOST_OTHERS, Finding, Verdict
from plgui.estimate.region import MOST_ROLL_REGIONS
from plgui.photo.adjustments import SLIDERS, WIDEST_BRUSH, Adjustments, Stroke
from plgui.photo.model import MAX_PIXELS, MIN_SIDE
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.shake.lens import WIDEST, Lens
from plgui.shake.model import MAX_KERNEL_SIDE, MOST_ANGLE, THICKEST, THINNEST, Shake, checked_kernel, checked_key_points
from plgui.shake.renderer import THICKNESS, kernel_of

FORMAT, VERSION = "plgui edits", 6
SHAKE_FIELDS = "doubt", "key_points", "angles", "focal_length", "thickness", "kernel"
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
        if sensor := former.sensor(version):
            return onto_the_crop(_decoded(document, version, sensor.within(sensor)), sensor, frame)
        return _decoded(document, version, frame)
    except PlguiError as error:
        cause = str(error)[0].lower() + str(error)[1:].rstrip(".")
    except OSError as error:
        cause = str(error.strerror)
    except DAMAGE as error:
        cause = f"it is damaged ({error})"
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
    document = json.loads(data, object_pairs_hook=_without_repeats)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PlguiError("it is not an edit file of plgui")
    if (version := _whole(document.get("version"), "the version", 1, 2**31)) > VERSION:
        raise PlguiError("it was written by a newer plgui, so please upgrade")
    return document, Header(
        Identity(*_fields(document.get("photo"), "photo", ("file_sha256", "samples_sha256"))), version
    )


def encoded_shake(shake: Shake) -> dict[str, Any]:
    points, (height, width) = shake.key_points, shake.kernel.shape
    kernel = None
    if points is None or not np.array_equal(shake.kernel, kernel_of(points, shake.thickness)):
        pixels = [[x, y, _short(shake.kernel[y, x])] for y, x in np.argwhere(shake.kernel).tolist()]
        kernel = {"width": width, "height": height, "pixels": pixels}
    path = None if points is None else [[_short(x), _short(y)] for x, y in points]
    angles = None if shake.angles is None else [_short(angle) for angle in shake.angles]
    fields = shake.doubt, path, angles, shake.lens and shake.lens.focal_length, shake.thickness, kernel
    return dict(zip(SHAKE_FIELDS, fields, strict=True))


def _short(value: float) -> float:
    """The fewest digits that give back the same float32."""
    return float(str(np.float32(value)))


def _decoded(document: Any, version: int, frame: Box) -> Edits:
    names = "format", "version", "photo", "region", "adjustments", "look", "verdict", "pinned", "shake"
    fields = _fields(document, "the file", (*names, "roll_regions", "protected", "method", "solver", "others"))
    region, adjustments, look, verdict, pinned, shake, roll_regions, strokes, method, solver, others = fields[3:]
    if look is None:
        look = "plain" if version < 5 else "camera"
    given = zip(SLIDERS, _fields({} if adjustments is None else adjustments, "adjustments", list(SLIDERS)), strict=True)
    shake = None if shake is None else _decoded_shake(shake, frame)
    last = -1 if shake is None or shake.key_points is None else len(shake.key_points) - 1
    sliders = Adjustments(**{name: _number(value, name) for name, value in given if value is not None})  # type: ignore[arg-type]
    if roll_regions is not None:
        if len(_rows(roll_regions, "roll_regions")) > MOST_ROLL_REGIONS:
            raise ValueError(f"it has over {MOST_ROLL_REGIONS} roll regions")
        roll_regions = tuple(_decoded_region(box, frame) for box in roll_regions)
    if len(_rows(others or [], "others")) > MOST_OTHERS:
        raise ValueError(f"it has over {MOST_OTHERS} other paths")
    protected = tuple(_decoded_stroke(stroke) for stroke in _rows(strokes or [], "protected"))
    return Edits(
        _decoded_region(region, frame),
        shake,
        frozenset(_whole(index, "a pinned point", 0, last) for index in _rows(pinned or [], "pinned")),
        None if verdict is None else _decoded_verdict(verdict),
        replace(sliders, protected=protected, look=look, solver=sliders.solver if solver is None else solver),
        roll_regions,
        DEFAULT_METHOD if method is None else _decoded_method(method),
        tuple(_decoded_shake(other, frame) for other in others or []),
    )


def _decoded_method(method: Any) -> Method:
    name, decoder, count = _fields(method, "method", ("name", "decoder", "key_points"))
    return Method(name, decoder, _whole(count, "the method's key_points", 0, 8))


def _decoded_region(region: Any, frame: Box) -> Box:
    box = Box(*(_whole(side, "a region", 0, 2**31) for side in _fields(region, "a region", Box._fields)))
    if min(box.overlap(frame)[2:]) < MIN_SIDE // 2:
        raise ValueError("a region lies outside the photo")
    return box.overlap(frame)


def _decoded_stroke(stroke: Any) -> Stroke:
    points, radius, *modes = _fields(stroke, "a stroke", Stroke._fields)
    places = tuple((_place(x), _place(y)) for x, y in (_rows(point, "a point") for point in _rows(points, "points")))
    if not places or not 0 < _number(radius, "a stroke's radius") <= WIDEST_BRUSH:
        raise ValueError(f"a stroke needs points and a radius of up to {WIDEST_BRUSH}")
    if any(mode not in (None, True, False) for mode in modes):
        raise ValueError("a stroke's erases and deblurs must be true or false")
    return Stroke(places, float(radius), *map(bool, modes))


def _place(value: Any) -> float:
    if abs(_number(value, "a stroke's point")) > MAX_PIXELS // MIN_SIDE:
        raise ValueError("a stroke lies far outside the photo")
    return float(value)


def _decoded_shake(shake: Any, frame: Box) -> Shake:
    doubt, points, angles, focal_length, thickness, kernel = _fields(shake, "shake", SHAKE_FIELDS)
    thickness = THICKNESS if thickness is None else _number(thickness, "the thickness")
    if not THINNEST <= thickness <= THICKEST:
        raise ValueError(f"the thickness must be from {THINNEST} to {THICKEST}")
    if not 0 <= _number(doubt, "the doubt") <= 1:
        raise ValueError("the doubt must be from 0 to 1")
    if points is not None or kernel is None:
        rows = (_rows(point, "a key point") for point in _rows(points, "key_points"))
        points = checked_key_points([[_number(value, "a key point") for value in row] for row in rows])
    if angles is not None:
        angles = np.array([_number(angle, "an angle") for angle in _rows(angles, "angles")], np.float32)
        if points is None or len(angles) != len(points):
            raise ValueError("each key point must have one angle")
    lens = None if focal_length is None else Lens(_number(focal_length, "the focal length"))
    if lens and (angles is None or lens.millimetres(frame[2:]) < WIDEST - 0.01):
        raise ValueError(f"a focal length needs angles, and must come to at least {WIDEST} mm")
    drawn = kernel_of(points, thickness) if kernel is None else _decoded_kernel(kernel)
    decoded = Shake(drawn, points, float(doubt), angles, thickness, lens)
    if not decoded.fits(frame[2:]):
        raise ValueError(f"a kernel may be {MAX_KERNEL_SIDE} pixels a side, and an angle {MOST_ANGLE} degrees")
    return decoded


def _decoded_kernel(kernel: Any) -> Array:
    *sides, pixels = _fields(kernel, "kernel", ("height", "width", "pixels"))
    height, width = (_whole(side, "the kernel's side", 1, MAX_KERNEL_SIDE) for side in sides)
    values = np.zeros((height, width))
    for x, y, value in (_rows(pixel, "a kernel's pixel") for pixel in _rows(pixels, "pixels")):
        place = _whole(y, "a pixel's y", 0, height - 1), _whole(x, "a pixel's x", 0, width - 1)
        values[place] = _number(value, "a pixel's value")
    checked = checked_kernel(values)
    # Scaling a kernel that sums to 1 already would change its last bits.
    return values.astype(np.float32) if checked.shape == values.shape and abs(values.sum() - 1) < 1e-4 else checked


def _decoded_verdict(verdict: Any) -> Verdict:
    finding, reason = _fields(verdict, "verdict", ("finding", "reason"))
    if str(finding).upper() not in Finding.__members__ or not isinstance(reason, str):
        raise ValueError("the verdict is not one of plgui's")
    return Verdict(Finding[finding.upper()], reason)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return fields


def _fields(value: Any, what: str, names: Sequence[str]) -> list[Any]:
    """An object's fields, with None for each that is missing. A misspelt one would be a silently wrong picture."""
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be an object")
    if unknown := sorted(value.keys() - names):
        raise ValueError(f"{what} has the unknown field {unknown[0][:40]!r}")
    return [value.get(name) for name in names]


def _rows(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"{what} must be a list")
    return value


def _number(value: Any, what: str) -> float:
    if type(value) not in {int, float} or not abs(value) < 1e30:
        raise ValueError(f"{what} must be a number")
    return float(value)


def _whole(value: Any, what: str, least: int, most: int) -> int:
    if not (_number(value, what).is_integer() and least <= value <= most):
        raise ValueError(f"{what} must be a whole number from {least} to {most}")
    return int(value)
