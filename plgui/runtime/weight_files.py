"""Weight files: float16 safetensors, which hold numbers and can run no code. Nothing here needs torch."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from safetensors import SafetensorError, safe_open
lazy import numpy as np
lazy from safetensors.numpy import load_file

from plgui.runtime.errors import PlguiError
from plgui.runtime.files import shipped
lazy from plgui.runtime.arrays import Array

OF_ANY_WIDTH = "phdnet", "denoiser", "fionet"
KTNS = "ktn", "ktn-4", "ktn-6"
SOLVERS = "solver-grey", "solver-colour", "solver-half", "solver-steady", "finisher"
RECIPES = *SOLVERS, "proposer", "corrector", "judge", "grain", *KTNS, *OF_ANY_WIDTH
REPLACED = {"guard": "judge", "scout": "solver-grey"}
WIDTHS = range(4, 129)


@dataclass(frozen=True)
class WeightFile:
    path: Path
    recipe: str
    width: int | None
    changed: int
    """So that a file that has been trained further is loaded again."""

    @classmethod
    def at(cls, path: Path) -> WeightFile:
        try:
            changed = path.stat().st_mtime_ns
            with safe_open(path, "numpy") as file:
                label = file.metadata() or {}
            recipe, width = label.get("recipe", path.stem), int(label["width"]) if "width" in label else None
        except (OSError, SafetensorError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "it is not a whole safetensors file"
            raise PlguiError(f"Cannot use the weights in {path}: {cause}.") from error
        if heir := REPLACED.get(recipe):
            raise PlguiError(
                f"Cannot use the weights in {path}: the {heir} has replaced the {recipe}, so train a {heir}."
            )
        if recipe not in RECIPES or not (width is None or (recipe in OF_ANY_WIDTH and width in WIDTHS)):
            raise PlguiError(f"Cannot use the weights in {path}: plgui train did not make them.")
        return cls(path, recipe, width, changed)


_chosen: ContextVar[Mapping[str, WeightFile]] = ContextVar("chosen_weights")


@contextmanager
def using_weights(paths: Iterable[Path]) -> Iterator[None]:
    """Within this, each file takes the place of the shipped one that the same recipe made."""
    chosen: dict[str, WeightFile] = {}
    for file in map(WeightFile.at, paths):
        if chosen.setdefault(file.recipe, file) != file:
            raise PlguiError(f"{chosen[file.recipe].path} and {file.path} both hold the {file.recipe} weights.")
    token = _chosen.set({**_chosen.get({}), **chosen})
    try:
        yield
    finally:
        _chosen.reset(token)


def arrays_of(recipe: str, layers: Mapping[str, tuple[int, int]]) -> dict[str, Array]:
    """For a network that runs without torch. It has dense `layers`, each with so many inputs and outputs."""
    path = file_of(recipe).path
    arrays = {name: array.astype(np.float32) for name, array in load_file(path).items()}
    shapes = {f"{name}.weight": sides[::-1] for name, sides in layers.items()}
    shapes |= {f"{name}.bias": sides[1:] for name, sides in layers.items()}  # type: ignore[misc]
    if {name: array.shape for name, array in arrays.items() if np.isfinite(array).all()} != shapes:
        raise PlguiError(f"Cannot use the weights in {path}: they do not fit the {recipe}.")
    return arrays


def chosen_weights() -> list[Path]:
    """The files that `using_weights` was given, for another process to use too."""
    return [file.path for file in _chosen.get({}).values()]


def file_of(recipe: str) -> WeightFile:
    return _chosen.get({}).get(recipe) or _shipped(recipe)


@cache
def _shipped(recipe: str) -> WeightFile:
    return WeightFile.at(shipped("weights", f"{recipe}.safetensors"))
