"""Tuning glibc's allocator for tiles, whose tensors are large, short-lived and always of the same few sizes."""

import ctypes
import os
import platform
import sys
from functools import cache

M_MXFAST, M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = 1, -1, -3, -8
SETTINGS = {M_MXFAST: 0, M_TRIM_THRESHOLD: 1 << 30, M_MMAP_THRESHOLD: 64 << 20, M_ARENA_MAX: 1}
"""They keep a tile's working memory for the next tile, and hand back only whole pictures."""
SPARE_BLOCKS = [*range(24, 1100, 16)] * 200 + [*range(24, 100, 16)] * 3000 + [4000, 20_000, 100_000] * 100
"""Sizes in bytes."""
NO_THREAD_CACHE = "glibc.malloc.tcache_count=0"


def restart_without_thread_cache() -> None:
    """That cache hands out slivers before the spare blocks below. It can be turned off only as a process starts."""
    # A privileged Python would lose glibc's own variable, and so restart for ever.
    if _has_glibc() and not {"GLIBC_TUNABLES", "PLGUI_RESTARTED"} & os.environ.keys():
        os.environ.update(GLIBC_TUNABLES=NO_THREAD_CACHE, PLGUI_RESTARTED="1")
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


@cache
def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system at once, and faulting them in again costs a third of the time."""
    if not _has_glibc():
        return
    glibc = ctypes.CDLL(None)
    for setting, value in SETTINGS.items():
        glibc.mallopt(setting, value)
    # Small objects would settle in the slivers between tensors and keep the gaps from joining, which triples the heap.
    # So they are left a stock of free blocks, each kept apart from the next by a byte that stays.
    glibc.malloc.restype, glibc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
    for block, _ in [(glibc.malloc(size), glibc.malloc(1)) for size in SPARE_BLOCKS]:
        glibc.free(block)


def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"
