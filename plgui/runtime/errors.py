"""The one error that plgui raises on purpose."""

from collections.abc import Iterable


class PlguiError(ValueError):
    """Something that the user can put right. The message is one line that names the cause."""


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise PlguiError(f"The {what} must be one of {', '.join(map(str, choices))}, not {value!r:.40}.")
