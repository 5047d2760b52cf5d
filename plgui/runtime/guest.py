"""Running inside another program, whose settings of torch are neither obeyed nor disturbed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from plgui.runtime.errors import is_out_of_memory

_lock, _callers_types = threading.Lock(), list[torch.dtype]()


@contextmanager
def as_a_guest() -> Iterator[None]:
    try:
        with (
            _in_single_precision(),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
            torch.inference_mode(False),
        ):
            yield
    except Exception as error:
        if is_out_of_memory(error) and not isinstance(error, MemoryError | torch.OutOfMemoryError):
            raise MemoryError("There is not enough memory for this photo.") from error
        raise


@contextmanager
def _in_single_precision() -> Iterator[None]:
    """The default type is the whole process's, so only the last of several threads to leave puts it back."""
    with _lock:
        _callers_types.append(torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        with _lock:
            torch.set_default_dtype(_callers_types.pop())
