"""Leaving a long step early, once its result is no longer wanted."""

from collections.abc import Callable
from contextvars import ContextVar

still_wanted: ContextVar[Callable[[], bool]] = ContextVar("still_wanted", default=lambda: True)
"""Set by a thread whose work can be cancelled."""


class Interrupted(Exception):
    pass


def check_in() -> None:
    if not still_wanted.get()():
        raise Interrupted
