"""The photographer's sliders, brush and solver. The window, flags, keywords and edit file all take them from here."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple

from plgui.runtime.errors import PlguiError, check_choice

SOLVERS = {"default": "Default", "phdnet": "PhD-Net", "fionet": "FIO-Net"}


class Slider(NamedTuple):
    label: str
    least: float
    most: float
    meaning: str


SLIDERS = {
    "exposure": Slider("Exposure", -20, 20, "brightness in stops; by default automatic for RAW, else 0"),
    "warmth": Slider("Warmth", -4, 4, "stops of red against blue, from the white balance as shot"),
    "tint": Slider("Tint", -2, 2, "stops of magenta against green, from the white balance as shot"),
    "strength": Slider("Deblur strength", 0, 2, "below 1 leaves some blur; above 1 is crisper, and may show ripples"),
    "noise_reduction": Slider("Noise reduction", 0.5, 2, "the noise to remove, as a multiple of what was measured"),
    "grain": Slider("Grain kept", 0, 1, "the share of the photo's own noise to put back, without its colour"),
}


WIDEST_BRUSH = 4000


class Stroke(NamedTuple):
    """One sweep of the brush that protects part of the picture from deblurring, in sensor pixels."""

    points: tuple[tuple[float, float], ...]
    radius: float
    erases: bool = False
    deblurs: bool = False
    """In place of protecting, it deblurs where plgui itself would only denoise."""


@dataclass(frozen=True)
class Adjustments:
    exposure: float | None = None
    warmth: float = 0.0
    tint: float = 0.0
    strength: float = 1.0
    noise_reduction: float = 1.0
    grain: float = 0.0
    protected: tuple[Stroke, ...] = ()
    solver: str = "default"

    def __post_init__(self) -> None:
        check_choice("solver", self.solver, SOLVERS)
        for name, (_, least, most, _) in SLIDERS.items():
            if (value := getattr(self, name)) is not None and not (
                isinstance(value, Real) and least <= float(value) <= most
            ):
                raise PlguiError(f"The {name.replace('_', ' ')} must be from {least} to {most}, not {value}.")

    @property
    def for_solver(self) -> "Adjustments":
        """Only those that change what the solver returns. The others can follow without restoring again."""
        return replace(self, exposure=None, warmth=0.0, tint=0.0)


UNADJUSTED = Adjustments()
