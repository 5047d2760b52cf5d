"""Explaining errors, and keeping the details of unexpected ones in a file."""

import logging
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path

from plgui.runtime.errors import PlguiError, is_out_of_memory
from plgui.runtime.files import data_folder
from plgui.runtime.version import versions

MOST_BYTES = 1_000_000
"""A longer log is set aside, in place of the one before it."""


def log_file() -> Path:
    return data_folder() / "plgui.log"


def explained(error: BaseException, subject: str) -> str:
    """One line for the user, for any error that came up while working on `subject`."""
    if isinstance(error, PlguiError):
        return str(error)
    if is_out_of_memory(error):
        return f"There is not enough memory for {subject}."
    cause = str(error).strip().partition("\n")[0]
    return f"Something went wrong with {subject} ({type(error).__name__}: {cause}). {logged(error)}"


def logged(error: BaseException) -> str:
    """Write its details to the log, and say where they are."""
    path = log_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(_Handler(path, "a", MOST_BYTES, 1, "utf-8", errors="backslashreplace")) as handler:
            handler.setFormatter(logging.Formatter("%(asctime)s\n%(message)s"))
            handler.emit(
                logging.makeLogRecord({"msg": versions(), "exc_info": (type(error), error, error.__traceback__)})
            )
    except OSError as failure:
        return f"The details could not be written to {path}: {failure.strerror}."
    return f"The details are in {path}"


class _Handler(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """By default a failure to write is only printed."""
        raise
