"""The reblurring loss that users see. Nothing here needs torch."""

from dataclasses import dataclass

from plgui.runtime.arrays import Array

TIE = 2.0
"""Losses tie unless they differ by this many standard errors."""


@dataclass(frozen=True, eq=False)
class Loss:
    parts: Array
    """What each block of the region adds to it."""

    @property
    def value(self) -> float:
        return float(self.parts.sum())

    def ties_with(self, other: Loss) -> bool:
        """Whether the blocks disagree so much that another piece of the photo might rank the two the other way."""
        differences = self.parts - other.parts
        return bool(abs(differences.sum()) <= TIE * differences.std() * differences.size**0.5)

    def beats(self, other: Loss) -> bool:
        return self.value < other.value and not self.ties_with(other)
