"""Choosing the device and the precision. CUDA and the CPU share all other code."""

import os
import shutil
from functools import cache

import torch

from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.runtime.layout import interleaved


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
    kind = "cuda" if device.type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=_has_bfloat16(device), cache_enabled=False)


def for_convolution(planes: torch.Tensor) -> torch.Tensor:
    """Pictures in the precision and layout that convolutions want. Narrowing first halves what has to be moved."""
    return interleaved(planes.to(convolution_type(planes.device)))


def sent(array: Array, device: torch.device) -> torch.Tensor:
    """A copy on the device. Through pinned memory, the CPU does not wait for the work that a GPU has queued."""
    tensor = torch.tensor(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def convolution_type(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if _has_bfloat16(device) else torch.float32


@cache
def _has_bfloat16(device: torch.device) -> bool:
    if os.environ.get("PLGUI_PRECISION") == "float32":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type != "cpu" or not torch.cpu.get_capabilities().get("avx512_bf16"):
        return False
    # It is private to torch, but honours ONEDNN_MAX_CPU_ISA.
    return bool(getattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", torch.backends.mkldnn.is_available)())


@cache
def _cuda_problem() -> str | None:
    if not torch.backends.cuda.is_built():
        return "the installed build of torch has no CUDA support"
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except RuntimeError as error:
        return str(error).splitlines()[0].rstrip(".")
    return None
