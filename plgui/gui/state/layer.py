"""One version of the picture, as far as it has been made."""

from dataclasses import replace

from plgui.gui.state.patch import Patch
from plgui.gui.state.rendering import Recipe
from plgui.photo.orientation import Box
from plgui.restore.brush import touches

MOST_PROOFS = 3


class Layer:
    """A draft is one Wiener filter; a proof is one pass of the solver over the view; tiles are the export's own."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.drafted: Recipe | None = None
        """What the last draft was asked for."""
        self._beneath: list[Patch] = []
        self.proofs: list[tuple[Box, int, Patch]] = []
        """Each with its box of the sensor, and the factor by which it is reduced."""
        self.tiles: dict[Box, Patch] = {}

    @property
    def patches(self) -> tuple[Patch, ...]:
        """In drawing order."""
        return (*self._beneath, *(patch for _, _, patch in self.proofs), *self.tiles.values())

    @property
    def untouched(self) -> bool:
        """Whether the solver has made nothing of it yet."""
        return not self.proofs and not self.tiles

    def follow(self, recipe: Recipe) -> bool:
        """Start again if the recipe is new, and say so. The old picture stays on show until there is a new one."""
        if recipe.same_as(self.recipe):
            return False
        self.recipe, self._beneath, self.proofs, self.tiles = recipe, list(self.patches), [], self._spared_by(recipe)
        return True

    def has_proof(self, box: Box, factor: int) -> bool:
        return any(box.overlap(done) == box and reduced <= factor for done, reduced, _ in self.proofs)

    def add_draft(self, recipe: Recipe, patch: Patch) -> None:
        if self.untouched or recipe is self.recipe:
            self._beneath = [patch]

    def add_proof(self, box: Box, factor: int, patch: Patch) -> None:
        self._beneath = []
        self.proofs = sorted([*self.proofs[1 - MOST_PROOFS :], (box, factor, patch)], key=lambda proof: -proof[1])

    def add_tile(self, box: Box, patch: Patch, last_in_view: bool) -> None:
        self.tiles[box] = patch
        if last_in_view:
            self._beneath = []

    def forget_stale(self) -> None:
        self._beneath = []

    def _spared_by(self, recipe: Recipe) -> dict[Box, Patch]:
        """If only the brush has been used, the tiles that it did not reach."""
        old, new = self.recipe.adjustments.protected, recipe.adjustments.protected
        if not self.recipe.same_as(replace(recipe, adjustments=replace(recipe.adjustments, protected=old))):
            return {}
        return {
            box: patch
            for box, patch in self.tiles.items()
            if [stroke for stroke in old if touches(stroke, box)] == [stroke for stroke in new if touches(stroke, box)]
        }
