"""The one error that plgui raises on purpose."""

from collections.abc import Iterable


class PlguiError(ValueError):
    """Something that the user can put right. The message is one line that names the cause."""


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise PlguiError(f"The {what} must be one of {', '.join(map(str, choices))}, not {value!r:.40}.")


def explained(error: Exception, subject: str) -> str:
    """One line for the user, for any error that came up while working on `subject`."""
    if isinstance(error, PlguiError):
        return str(error)
    if isinstance(error, MemoryError) or "allocate memory" in str(error):
        return f"There is not enough memory for {subject}."
    cause = str(error).strip().partition("\n")[0]
    return f"Something went wrong with {subject} ({type(error).__name__}: {cause})."
