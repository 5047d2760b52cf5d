"""Messages, progress bars and signals."""

import sys
from typing import NoReturn

lazy from tqdm import tqdm


def progress_bar(label: str) -> tqdm[NoReturn]:
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}{postfix}"
    return tqdm(desc=label, total=1.0 + 1e-9, bar_format=layout, leave=False, disable=None, miniters=0)


def interrupt(*_: object) -> NoReturn:
    """Unwind on a polite kill as on Ctrl-C, so that no temporary file is left."""
    raise KeyboardInterrupt


def say(message: str) -> None:
    # A file's name or text may hold line breaks or terminal codes.
    print("".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in message), file=sys.stderr)
