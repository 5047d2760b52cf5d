"""The command line: arguments and messages only. Heavy modules load inside the command that needs them."""

import argparse
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from plgui import __version__
from plgui.runtime.errors import PlguiError

if TYPE_CHECKING:
    from tqdm import tqdm

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    # Threads that spin while they wait make torch many times slower on a machine that is doing anything else.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    parsers = {"deblur": _deblur_parser, "train": _train_parser, "benchmark": _benchmark_parser}
    if words and words[0] in parsers:
        options = parsers[words[0]]().parse_args(words[1:])
    else:
        options = _window_parser().parse_args(words)
    try:
        return int(options.run(options))
    except PlguiError as error:
        # A file's name may hold line breaks or terminal codes.
        _say("plgui: " + "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(error)))
        return 1
    except KeyboardInterrupt:
        _say("plgui: stopped.")
        return INTERRUPTED


def _window_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plgui",
        description="Rescue a hand-held low-light photo. With no command, opens the window.",
        epilog="commands:\n"
        "  plgui deblur PHOTO -o OUT.png    restore a photo without the window\n"
        "  plgui train RECIPE -o FILE       train one of the weight files\n"
        "  plgui benchmark quality|speed    measure plgui on simulated shots",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("photo", type=Path, nargs="?", metavar="PHOTO", help="a RAW, PNG, JPEG, WebP or TIFF file")
    parser.add_argument("--version", action="version", version=f"plgui {__version__}")
    _add_device(parser)
    parser.set_defaults(run=_open_window)
    return parser


def _deblur_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="plgui deblur", description="Remove a photo's camera shake and noise.")
    parser.add_argument("photo", type=Path, metavar="PHOTO", help="a RAW, PNG, JPEG, WebP or TIFF file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.png", help="16-bit sRGB result")
    known = parser.add_mutually_exclusive_group()
    known.add_argument("--kernel", type=Path, metavar="K.npy", help="use this blur in place of a search")
    known.add_argument("--denoise-only", action="store_true", help="remove the noise and leave any blur")
    parser.add_argument("--exposure", type=float, metavar="EV", help="in stops (default: automatic for RAW, else 0)")
    parser.add_argument("--photons", type=float, metavar="N", help="the count at white (default: measured)")
    parser.add_argument(
        "--decoder", choices=("auto", "ktn", "exact"), default="auto", help="how the search draws its kernels"
    )
    _add_device(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace OUT.png if it exists")
    parser.set_defaults(run=_deblur)
    return parser


def _train_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="plgui train", description="Train a weight file. A stopped run resumes.")
    parser.add_argument("recipe", choices=("solver-grey", "solver-colour", "ktn", "proposer"))
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.safetensors")
    parser.add_argument(
        "--images", type=Path, metavar="FOLDER", help="sharp JPEG or PNG photographs (the KTN needs none)"
    )
    parser.add_argument("--steps", type=int, help="default: as many as made the shipped file")
    _add_device(parser)
    parser.set_defaults(run=_train)
    return parser


def _benchmark_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="plgui benchmark", description="Measure plgui on simulated RAW shots.")
    parser.add_argument("what", choices=("quality", "speed"))
    parser.add_argument("--images", type=Path, required=True, metavar="FOLDER", help="sharp JPEG or PNG photographs")
    _add_device(parser)
    parser.set_defaults(run=_benchmark)
    return parser


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="default: CUDA if it works")


def _open_window(options: argparse.Namespace) -> int:
    from plgui.gui.app import run

    return run(options.photo, options.device)


def _deblur(options: argparse.Namespace) -> int:
    from plgui.photo.png import check_target
    from plgui.photo.reading import read_photo, with_photons
    from plgui.shake.model import read_kernel

    check_target(options.output, options.photo, options.overwrite)
    kernel = read_kernel(options.kernel) if options.kernel else None
    with _decoders_silenced():
        photo = read_photo(options.photo)

    from plgui import pipeline
    from plgui.develop.development import Development
    from plgui.runtime.device import choose_device

    settings = pipeline.Settings(options.photons, kernel, None, options.denoise_only, options.exposure, options.decoder)
    device = choose_device(options.device)
    if settings.photons is not None:
        photo = with_photons(photo, settings.photons)
    signal.signal(signal.SIGTERM, _interrupt)
    with _progress_bar("Finding the shake") as bar:
        for progress in pipeline.find_shake(photo, settings, device):
            bar.update(progress.fraction - bar.n)
    assert progress.shake is not None
    if progress.verdict:
        _say(str(progress.verdict))
    with _progress_bar("Restoring") as bar:
        for done in pipeline.export(
            Development.of(photo, settings.exposure), progress.shake, options.output, device, {}
        ):
            bar.update(done - bar.n)
    return 0


def _train(options: argparse.Namespace) -> int:
    from plgui.runtime.device import choose_device
    from plgui.training.loop import train
    from plgui.training.recipes import recipe_named

    recipe = recipe_named(options.recipe, options.images)
    steps = options.steps or recipe.steps
    with _progress_bar(f"Training {options.recipe}") as bar:
        for step, loss in train(recipe, steps, options.output, choose_device(options.device)):
            bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
            bar.update(step / steps - bar.n)
    return 0


def _benchmark(options: argparse.Namespace) -> int:
    from plgui.benchmarks.quality import quality
    from plgui.benchmarks.speed import speed
    from plgui.training.scenes import read_photographs

    for line in (quality if options.what == "quality" else speed)(read_photographs(options.images), options.device):
        print(line, flush=True)
    return 0


def _progress_bar(label: str) -> "tqdm[NoReturn]":
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}{postfix}"
    return tqdm(desc=label, total=1.0 + 1e-9, bar_format=layout, leave=False, disable=None, miniters=0)


@contextmanager
def _decoders_silenced() -> Iterator[None]:
    """LibRaw and libpng print their own complaints, which would bury the one line that explains."""
    original = os.dup(2)
    with open(os.devnull, "wb") as sink:
        os.dup2(sink.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def _interrupt(*_: object) -> NoReturn:
    """Unwind on a polite kill as on Ctrl-C, so that no temporary file is left."""
    raise KeyboardInterrupt


def _say(message: str) -> None:
    print(message, file=sys.stderr)
