"""The photographer's sliders, brush and solver. The window, flags, keywords and edit file all take them from here."""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

from plgui.runtime.errors import PlguiError, check_choice

SOLVERS = {"default": "Default", "phdnet": "PhD-Net", "fionet": "FIO-Net"}
LOOKS = {"camera": "Camera", "plain": "Plain"}


class Slider(NamedTuple):
    label: str
    least: float
    most: float
    meaning: str


SLIDERS = {
    "exposure": Slider("Exposure", -20, 20, "brightness in stops; by default automatic for RAW, else 0"),
    "contrast": Slider("Contrast", -1, 1, "flatter or steeper around middle grey"),
    "highlights": Slider("Highlights", -1, 1, "darker or lighter bright tones; white stays white"),
    "shadows": Slider("Shadows", -1, 1, "darker or lighter dark tones; black stays black"),
    "warmth": Slider("Warmth", -4, 4, "stops of red against blue, from the white balance as shot"),
    "tint": Slider("Tint", -2, 2, "stops of magenta against green, from the white balance as shot"),
    "saturation": Slider("Saturation", -1, 1, "from no colour to twice as much"),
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
    look: str = "camera"
    contrast: float = 0.0
    highlights: float = 0.0
    shadows: float = 0.0
    saturation: float = 0.0

    def __post_init__(self) -> None:
        check_choice("solver", self.solver, SOLVERS)
        check_choice("look", self.look, LOOKS)
        for name, (_, least, most, _) in SLIDERS.items():
            if (value := getattr(self, name)) is not None and not (
                isinstance(value, Real) and least <= float(value) <= most
            ):
                raise PlguiError(f"The {name.replace('_', ' ')} must be from {least} to {most}, not {value}.")

    @property
    def for_solver(self) -> Adjustments:
        """Only those that change what the solver returns. The others can follow without restoring again."""
        names = "strength", "noise_reduction", "grain", "protected", "solver"
        return Adjustments(**{name: getattr(self, name) for name in names})


UNADJUSTED = Adjustments()
