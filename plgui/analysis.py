"""Finding a photo's shake ahead of time, for `plgui analyse` and for the window's background alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from plgui.edits.file import encoded_shake
from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.edits.summaries import Summary, remember
from plgui.estimate.region import choose_region
from plgui.job import Job, load_engine
from plgui.photo.model import Photo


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


def analysing(path: Path, photo: Photo, device: str) -> Iterator[float | Analysis]:
    """The share that is done, and last of all the outcome. A shake that was saved is only rated."""
    store = Store.of(path, photo)
    before = store.load_or_refuse() or Edits(choose_region(photo))
    load_engine()
    job = Job(photo, before, device)
    for step in job.find_shake():
        yield step.fraction
    yield Analysis(store, before, job.edits, Summary.of(job.edits, job.expected_gain(), photo.orientation))
