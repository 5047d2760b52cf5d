"""Finding a photo's shake ahead of time, for `plgui analyse` and for the window's background alike."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from plgui.edits.file import encoded_shake
from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.edits.summaries import Summary, remember
from plgui.estimate.region import choose_region
from plgui.photo.model import Photo
from plgui.runtime.loading import load_torch
from plgui.settings import Settings


@dataclass(frozen=True, eq=False)
class Analysis:
    store: Store
    before: Edits
    after: Edits
    summary: Summary

    def keep(self) -> bool:
        """Save it, unless the photo has been given another shake meanwhile. Says whether it still stands."""
        assert self.after.shake is not None
        saved = self.store.load()[0]
        if saved is None or saved.shake is None:
            if self.before.shake is not None:
                return False
            self.store.save(self.after, self.before)
        elif encoded_shake(saved.shake) != encoded_shake(self.after.shake):
            return False
        remember(self.store, self.summary)
        return True


def analysing(path: Path, photo: Photo, device_name: str) -> Iterator[float | Analysis]:
    """The share that is done, and last of all the outcome. A shake that was saved is only rated."""
    store = Store.of(path, photo)
    before = store.load_or_refuse() or Edits(choose_region(photo))
    load_torch()
    from plgui import pipeline
    from plgui.runtime.device import choose_device

    device = choose_device(device_name)
    for last in pipeline.find_shake(photo, before, Settings(), device):
        yield last.fraction
    others = tuple(candidate.shake for candidate in last.runners_up)
    after = before if before.shake else replace(before, shake=last.shake, verdict=last.verdict, others=others)
    gain = pipeline.expected_gain(photo, last, device)
    yield Analysis(store, before, after, Summary.of(after, gain, photo.orientation))
