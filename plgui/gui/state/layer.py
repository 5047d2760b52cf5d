"""One version of the picture, as far as it has been made."""

from collections.abc import Sequence
from dataclasses import replace

from plgui.gui.state.mipmap import Mipmap
from plgui.gui.state.rendering import Recipe
from plgui.photo.adjustments import Stroke
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.restore.brush import touches
from plgui.restore.grid import overlapping
from plgui.restore.seams import Seams

MOST_PROOFS = 3


class Layer:
    """A draft is one Wiener filter; a proof is one pass of the solver over the view; tiles are the export's own."""

    def __init__(self, photo: Photo, recipe: Recipe) -> None:
        self._photo, self.recipe = photo, recipe
        self.drafted: Recipe | None = None
        """What the last draft was asked for."""
        self._beneath: list[Mipmap] = []
        self.proofs: list[tuple[Box, int, Mipmap]] = []
        """Each with its box of the sensor, and the factor by which it is reduced."""
        self.tiles: dict[Box, Mipmap] = {}
        """Each overlaps its neighbours."""
        self._blending, self._seams = Seams(photo.frame, replaceable=True), dict[Box, Mipmap]()

    @property
    def mipmaps(self) -> tuple[Mipmap, ...]:
        """In drawing order."""
        return (*self._beneath, *(mipmap for _, _, mipmap in self.proofs), *self.tiles.values(), *self._seams.values())

    @property
    def untouched(self) -> bool:
        """Whether the solver has made nothing of it yet."""
        return not self.proofs and not self.tiles

    def follow(self, recipe: Recipe) -> bool:
        """Start again if the recipe is new, and say so. The old picture stays on show until there is a new one."""
        if recipe.same_as(self.recipe):
            return False
        self._beneath, spared = list(self.mipmaps), self._spared_by(recipe)
        for tile in self.tiles.keys() - spared.keys():
            for seam in self._blending.remove(tile):
                self._seams.pop(seam, None)
        self.recipe, self.proofs, self.tiles = recipe, [], spared
        return True

    def has_proof(self, box: Box, factor: int) -> bool:
        return any(box.overlap(done) == box and reduced <= factor for done, reduced, _ in self.proofs)

    def add_draft(self, recipe: Recipe, mipmap: Mipmap) -> None:
        if self.untouched or recipe is self.recipe:
            self._beneath = [mipmap]

    def add_proof(self, box: Box, factor: int, mipmap: Mipmap) -> None:
        self._beneath = []
        self.proofs = sorted([*self.proofs[1 - MOST_PROOFS :], (box, factor, mipmap)], key=lambda proof: -proof[1])

    def add_tile(self, box: Box, mipmap: Mipmap, last_in_view: bool) -> None:
        self.tiles[box] = mipmap
        for seam, values in self._blending.add(box, self._photo.orientation.inverse.image(mipmap.levels[0])):
            self._seams[seam] = Mipmap.of(self._photo, seam, values)
        if last_in_view:
            self._beneath = []

    def forget_stale(self) -> None:
        self._beneath = []

    def _spared_by(self, recipe: Recipe) -> dict[Box, Mipmap]:
        """If only the brush has been used, the tiles that it did not reach."""
        old, new = self.recipe.adjustments.protected, recipe.adjustments.protected
        if not self.recipe.same_as(replace(recipe, adjustments=replace(recipe.adjustments, protected=old))):
            return {}

        def on(tile: Box, strokes: Sequence[Stroke]) -> list[Stroke]:
            return [stroke for stroke in strokes if touches(stroke, overlapping(tile, self._photo.frame))]

        return {tile: mipmap for tile, mipmap in self.tiles.items() if on(tile, old) == on(tile, new)}
