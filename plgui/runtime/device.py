"""Choosing the device and the precision. CUDA and the CPU share all other code."""

import ctypes
import os
import platform
import shutil
from functools import cache

import torch

from plgui.runtime.errors import PlguiError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
ALLOCATOR_SETTINGS = {M_TRIM_THRESHOLD: 1 << 30, M_MMAP_THRESHOLD: 64 << 20, M_ARENA_MAX: 1}
"""They keep a tile's working memory for the next tile, and hand back only whole pictures."""


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where it works, else the CPU."""
    if name not in {"auto", "cpu", "cuda"}:
        raise PlguiError(f"The device must be auto, cpu or cuda, not {name!r}.")
    if name != "cpu":
        problem = _cuda_problem()
        if problem is None:
            return torch.device("cuda")
        if name == "cuda":
            raise PlguiError(f"CUDA cannot be used: {problem}.")
    _keep_freed_memory()
    return torch.device("cpu")


def describe(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


def idle_gpu_warning() -> str | None:
    """Why an NVIDIA GPU that is in this machine cannot be used, if that is so."""
    if shutil.which("nvidia-smi") and (problem := _cuda_problem()):
        return f"This computer has an NVIDIA GPU, but plgui is using the slower CPU: {problem}."
    return None


def fast_precision(device: torch.device) -> torch.autocast:
    """Runs convolutions in bfloat16 where the hardware has it. Emulated, it would be ten times slower."""
    return torch.autocast("cuda" if device.type == "cuda" else "cpu", torch.bfloat16, enabled=_has_bfloat16(device))


def for_convolution(planes: torch.Tensor) -> torch.Tensor:
    """Pictures in the precision and layout that convolutions want. Narrowing first halves what has to be moved."""
    narrow = planes.to(torch.bfloat16) if _has_bfloat16(planes.device) else planes
    return narrow.contiguous(memory_format=torch.channels_last)


@cache
def _has_bfloat16(device: torch.device) -> bool:
    if os.environ.get("PLGUI_PRECISION") == "float32":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # The last test honours ONEDNN_MAX_CPU_ISA.
    return device.type == "cpu" and bool(
        torch.cpu.get_capabilities().get("avx512_bf16") and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


@cache
def _cuda_problem() -> str | None:
    if not torch.backends.cuda.is_built():
        return "the installed build of torch has no CUDA support"
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except RuntimeError as error:
        return str(error).splitlines()[0].rstrip(".")
    return None


@cache
def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the system at once, and faulting them in again costs a third of the time."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ALLOCATOR_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)
