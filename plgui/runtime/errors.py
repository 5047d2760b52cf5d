"""The one error that plgui raises on purpose."""

import errno
import re
from collections.abc import Iterable

OUT_OF_MEMORY = re.compile(
    "out ?of ?memory|not enough memory|[iu]nsufficient ?memory|allocate memory|failed to allocate|bad.?alloc"
    "|could not create a primitive(?! descriptor)|can't start new thread|paging file is too small",
    re.IGNORECASE,
)
"""How torch on each system, oneDNN, OpenCV, LibRaw and Python put it."""


class PlguiError(ValueError):
    """Something that the user can put right. The message is one line that names the cause."""


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    return not isinstance(error, PlguiError) and bool(OUT_OF_MEMORY.search(f"{type(error).__name__} {error}"))


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise PlguiError(f"The {what} must be one of {', '.join(map(str, choices))}, not {value!r:.40}.")
