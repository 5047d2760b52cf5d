"""One photo on its way from file to export. The window, its preview, the command line and the API all call a Job.

Each long step is a generator: to show progress is to iterate, and to cancel is to stop. The engine is imported
lazily, so that whatever is wrong with a file or a setting is refused before torch loads.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

lazy import torch

from plgui.develop.development import Development
from plgui.edits.model import Edits
from plgui.estimate.progress import Candidate, Progress, Stage
from plgui.export.options import Target
from plgui.photo.adjustments import UNADJUSTED, Adjustments
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.photo.reading import photo_of_array, read_photo
from plgui.preparation import prepared
from plgui.restore.brush import reduced_strokes
from plgui.restore.grid import overlapping, tile_grid
from plgui.runtime.arrays import Array
from plgui.runtime.loading import load_torch
from plgui.settings import Settings
from plgui.shake.model import Shake, checked_key_points
lazy from plgui.estimate.rating import rate
lazy from plgui.estimate.search import reblurring_losses, search
lazy from plgui.export.in_place import Replacement
lazy from plgui.export.writing import Export
lazy from plgui.papers.estimate.published import published_search
lazy from plgui.restore.fallback import or_on_the_cpu
lazy from plgui.restore.finishing import Plan
lazy from plgui.restore.frame import restore_frame
lazy from plgui.restore.tiles import Restored, at_once, residual, restored, restored_tile, tiles
lazy from plgui.runtime.device import choose_device
lazy from plgui.runtime.parallel import workers_for

ENCODING_SHARE = 0.1


def load_engine() -> None:
    """For a process that is plgui's own: import now, in the quickest way, all that a search needs."""
    load_torch()
    _ = search, rate, restore_frame


class Job:
    """A search leaves its outcome in `edits`, so a Job belongs to one thread."""

    def __init__(self, photo: Photo, edits: Edits, device: str = "auto", start: Shake | None = None) -> None:
        """`start` is a user's path, for the search to begin from."""
        self.photo, self.edits, self.start, self._device_name = photo, edits, start, device
        self._gain: float | None = None

    @classmethod
    def open(
        cls, source: Path | Array, settings: Settings, device: str, read: Callable[[Path], Photo] = read_photo
    ) -> Self:
        """With the settings laid over any saved edits."""
        if isinstance(source, Path):
            photo, edits = prepared(read(source), source, settings)
        else:
            photo, edits = prepared(photo_of_array(source, settings.photons), None, settings)
        if settings.key_points is None:
            return cls(photo, edits, device)
        start = Shake.along(photo.orientation.inverse.offsets(checked_key_points(settings.key_points)))
        return cls(photo, replace(edits, pinned=frozenset()), device, start)

    @classmethod
    def with_shake(cls, photo: Photo, shake: Shake, device: str, adjustments: Adjustments = UNADJUSTED) -> Self:
        return cls(photo, Edits(photo.frame, shake, adjustments=adjustments), device)

    @cached_property
    def device(self) -> torch.device:
        return choose_device(self._device_name)

    @cached_property
    def development(self) -> Development:
        return Development.of(self.photo, self.edits.adjustments)

    @property
    def shake(self) -> Shake:
        """Once it is known."""
        assert self.edits.shake is not None
        return self.edits.shake

    def find_shake(self) -> Iterator[Progress]:
        """Search, unless the edits have a shake already."""
        if self.edits.shake is None:
            yield from self.search()
        else:
            yield Progress(Stage.INITIALIZE, 1, self.edits.shake, self.edits.verdict)

    def search(self) -> Iterator[Progress]:
        """The steps of the edits' method. The last holds the verdict."""
        edits, method = self.edits, self.edits.method
        if method.name == "published":
            steps = partial(published_search, method=method, solver=edits.adjustments.solver)
        else:
            steps = partial(search, decoder=method.decoder, roll_regions=edits.roll_regions)
        pinned = frozenset() if self.start is None else edits.pinned
        steps = partial(steps, self.photo, edits.region, start=self.start, pinned=pinned)
        for last in or_on_the_cpu(steps, self.device):
            yield last
        others = tuple(candidate.shake for candidate in last.runners_up)
        self.edits = replace(edits, shake=last.shake, pinned=pinned, verdict=last.verdict, others=others)
        self._gain = last.rated.gain if last.rated else None

    def rate(self, shakes: Sequence[Shake]) -> Iterator[Candidate | None]:
        """Each shake with the judge's rating, and None after each short step."""

        def steps(shake: Shake, device: torch.device) -> Iterator[Candidate | None]:
            yield (yield from rate(self.photo, shake, device))

        for shake in shakes:
            yield from or_on_the_cpu(partial(steps, shake), self.device)

    def expected_gain(self) -> float:
        """The dB by which the shake should beat denoising alone."""
        return next(filter(None, self.rate([self.shake]))).gain if self._gain is None else self._gain

    def measure_loss(self) -> Iterator[float]:
        """The shake's reblurring loss in the region."""
        for loss in or_on_the_cpu(partial(reblurring_losses, self.photo, self.edits.region, [self.shake]), self.device):
            yield loss.value

    def restore(self, finished: Mapping[Box, Array] | None = None) -> Iterator[tuple[Box, Array]]:
        """The whole scene in sensor values, a box at a time. Later boxes lie over earlier ones."""
        yield from restore_frame(self.photo, self.shake, self.edits.adjustments, self.device, finished or {})

    def restore_next(self, wanted: Sequence[Box], as_residual: bool = False) -> Iterator[tuple[Box, Restored]]:
        """The first few of these tiles: as many as can be made at once. By then others may be more wanted."""
        work = partial(self._residual if as_residual else self._restored, True)
        yield from tiles(work, wanted[: workers_for(len(wanted))], self.device)

    def proof(self, box: Box, factor: int, as_residual: bool = False) -> Restored:
        """A box of the sensor, reduced by `factor`, in one pass of the solver."""
        if factor == 1:
            return at_once(partial(self._residual if as_residual else self._restored, False), box, self.device)
        photo, adjustments = self.photo.miniature(box, factor), self.edits.adjustments
        shake = self.shake.at(box.middle - self.photo.frame.middle).reduced(factor)
        adjustments = replace(adjustments, protected=reduced_strokes(adjustments.protected, box, factor))
        small = self.with_shake(photo, shake, self._device_name, adjustments)
        if as_residual:
            return small.proof(photo.frame, 1, as_residual)
        # Binning has made it clean, but what the finisher would add is too fine to see there.
        work = partial(restored, photo, shake, device=self.device, adjustments=adjustments, plan=Plan())
        return at_once(work, photo.frame, self.device)

    def writer(self, target: Target) -> Export | Replacement:
        """Asking for it refuses whatever cannot be written, before any time is spent on it."""
        if target.in_place_of:
            return Replacement(self.development, target.path, target.in_place_of)
        return Export(self.development, target)

    def export(
        self,
        writer: Export | Replacement,
        finished: Mapping[Box, Array] | None = None,
        also: Callable[[Box, Array], None] | None = None,
    ) -> Iterator[float]:
        """Restore the picture and write it, yielding the share that is done. A cancelled export leaves no trace.

        `finished` tiles are used as they are, and `also` is given each box that the writer is.
        """
        grid, count = set(tile_grid(self.photo.frame)), 0
        for box, scene in self.restore(finished):
            writer.add(box, scene)
            if also:
                also(box, scene)
            count += box in grid
            yield (1 - ENCODING_SHARE) * min(count / len(grid), 1)
        for share in writer.write():
            yield 1 - ENCODING_SHARE * (1 - share)

    def _restored(self, is_tile: bool, box: Box) -> Restored:
        return (restored_tile if is_tile else restored)(
            self.photo, self.shake, box, self.device, self.edits.adjustments
        )

    def _residual(self, is_tile: bool, box: Box) -> Restored:
        box = overlapping(box, self.photo.frame) if is_tile else box
        return Restored(residual(self.photo, self.shake, box, self.device, self.edits.adjustments), None)
