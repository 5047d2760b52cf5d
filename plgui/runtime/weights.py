"""Weight files: float16 safetensors, which hold numbers and can run no code."""

from pathlib import Path
from typing import TypeVar

import safetensors.torch
import torch
from torch import nn

from plgui.runtime.files import replacing, shipped

Model = TypeVar("Model", bound=nn.Module)


def channels_last(model: Model) -> Model:
    """The model with its convolutions stored in the layout that is fastest on both CPU and CUDA."""
    return model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def save_weights(model: nn.Module, path: Path) -> None:
    tensors = {name: tensor.to("cpu", torch.float16).contiguous() for name, tensor in model.state_dict().items()}
    with replacing(path) as file:
        file.write(safetensors.torch.save(tensors))


def with_shipped_weights(model: Model, name: str, device: torch.device) -> Model:
    model.load_state_dict(safetensors.torch.load_file(shipped("weights", f"{name}.safetensors")))
    return channels_last(model).to(device).requires_grad_(False).eval()
