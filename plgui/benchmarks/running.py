"""`plgui benchmark`: choosing what to measure, and where its figures go."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from plgui.benchmarks.cases import captured_sets, simulated_sets
from plgui.benchmarks.quality import quality
from plgui.benchmarks.report import write_json
from plgui.benchmarks.speed import speed
from plgui.benchmarks.window import window
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import shipped
from plgui.training.scenes import read_photographs


def run(
    what: str, folder: Path, device: str, images: Path | None, captures: Path | None, names: Sequence[str], decoder: str
) -> Iterator[str]:
    """Yield the lines to print."""
    photographs = read_photographs(images or shipped("resources", "scenes"))
    sets = captured_sets(captures, photographs if images else None) if captures else simulated_sets(photographs)
    if unknown := set(names) - set(sets):
        raise PlguiError(f"There is no set named {min(unknown)}. The sets are {', '.join(sets)}.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PlguiError(f"Cannot write to {folder}: {error.strerror}.") from error
    if what == "quality":
        yield from quality({name: sets[name] for name in names or sets}, device, decoder, folder)
    else:
        figures = {}
        for name, figure in (speed if what == "speed" else window)(photographs, device):
            figures[name] = figure
            yield f"{name:72}{figure:8.2f}"
        write_json(folder / f"{what}.json", figures)
    yield f"The results are in {folder}."
