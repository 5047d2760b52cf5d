"""Importing torch quickly, and without freezing other threads."""

import ctypes
import gc
import os
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path


@cache
def load_torch() -> None:
    """Python keeps its lock while it links a library, and torch's are huge. A call through ctypes lets go of it."""
    spec = find_spec("torch")
    if sys.platform == "linux" and spec and spec.origin:
        link = ctypes.CDLL(None).dlopen
        for name, scope in (("libtorch_global_deps.so", os.RTLD_GLOBAL), ("libtorch.so", os.RTLD_LOCAL)):
            link(os.fsencode(Path(spec.origin).parent / "lib" / name), os.RTLD_NOW | scope)
    collecting = gc.isenabled()
    gc.disable()
    try:
        import_module("torch")
    finally:
        gc.freeze()  # Walking its objects at each collection would stall the window, and slow the exit.
        if collecting:
            gc.enable()
