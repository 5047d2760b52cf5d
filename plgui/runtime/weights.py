"""Loading and saving the weights of torch's networks."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
lazy import torch
lazy from safetensors.torch import load_file, save
lazy from torch import nn

from plgui.runtime.errors import PlguiError
from plgui.runtime.files import replacing
from plgui.runtime.weight_files import RECIPES, WeightFile, file_of


def trained[Model: "nn.Module"](
    recipe: str, network: Callable[..., Model], device: torch.device, *arguments: object
) -> Model:
    """`network(*arguments)` with that recipe's weights, ready to use."""
    return _loaded(file_of(recipe), network, arguments, device)  # type: ignore[return-value]


def channels_last[Model: "nn.Module"](model: Model) -> Model:
    """The model with its convolutions stored in the layout that is fastest on both CPU and CUDA."""
    return model.to(memory_format=torch.channels_last)


def save_weights(model: nn.Module, path: Path, label: Mapping[str, str]) -> None:
    with replacing(path) as file:
        file.write(save({name: part.cpu().half().contiguous() for name, part in model.state_dict().items()}, {**label}))


@lru_cache(2 * len(RECIPES))
def _loaded(
    file: WeightFile, network: Callable[..., nn.Module], arguments: tuple[object, ...], device: torch.device
) -> nn.Module:
    # Weights that were made in inference mode could not be back-propagated through later.
    with torch.inference_mode(False):
        with _without_random_weights():
            model = network(*arguments, **({"width": file.width} if file.width else {}))
        try:
            model.load_state_dict({name: part.float() for name, part in load_file(file.path).items()}, assign=True)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise PlguiError(f"Cannot use the weights in {file.path}: they do not fit the {file.recipe}.") from error
        if not all(parameter.isfinite().all() for parameter in model.parameters()):
            raise PlguiError(f"Cannot use the weights in {file.path}: some are NaN or infinite.")
        return channels_last(model).to(device).requires_grad_(False).eval()


def _without_random_weights() -> torch.overrides.TorchFunctionMode:
    """Drawing them would advance the caller's generator. The meta device draws none, but is slow to set up."""

    class Skipping(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
            skipped = getattr(function, "__module__", None) == "torch.nn.init"
            return kwargs["tensor"] if skipped else function(*args, **kwargs or {})

    return Skipping()
