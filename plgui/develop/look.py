"""A look: how a camera, or a film, turns a scene's light into a picture."""

from dataclasses import dataclass, field

import numpy as np

from plgui.develop import tone
from plgui.runtime.arrays import Array

KNOTS = np.arange(-10.0, 0.1)
"""In stops from the sensor's white."""
SOFTNESS = 0.08
LEAST_SLOPE = 0.15
"""Of the bent light against the scene's, in stops. A flatter curve would wipe out detail."""


@dataclass(frozen=True, eq=False)
class Look:
    """By default the filmic one."""

    matrix: Array = field(default_factory=lambda: np.eye(3))
    """In linear sRGB, before the curve."""
    bends: Array | None = None
    """To match a preview: the stops that light gains at each of the KNOTS, before the filmic curve."""
    softness: float = SOFTNESS
    """Of the gamut's edge (see `gamut.compressed`)."""
    filmic: bool = True
    """A bitmap has its tones already, and only its highlights are rolled off."""

    @property
    def keeps_hue(self) -> bool:
        """A camera puts each colour through its curve by itself, which turns orange lamps yellow."""
        return self.bends is None

    def toned(self, light: Array, white: float, exposure: float) -> Array:
        """Light from 0 to 1 for the display. `white` is the scene's brightest, before the `exposure` in stops."""
        light, top = (self._bent(each * 2**exposure) for each in (light, np.array(white)))
        return (tone.filmic if self.filmic else tone.rolled_off)(light, float(top))

    def _bent(self, light: Array) -> Array:
        if self.bends is None:
            return light
        floor = LEAST_SLOPE * KNOTS
        bends = np.maximum.accumulate(KNOTS + self.bends - floor) + floor - KNOTS
        return np.asarray(light * 2 ** np.interp(np.log2(light + 1e-9), KNOTS, bends))
