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
from plgui.estimate.progress import DECODERS
from plgui.photo.adjustments import SLIDERS
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import check_target

if TYPE_CHECKING:
    from tqdm import tqdm

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    # Threads that spin while they wait make torch many times slower on a machine that is doing anything else.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parsers = {"deblur": _deblur_parser, "train": _train_parser, "benchmark": _benchmark_parser}
    if words and words[0] in parsers:
        options = parsers[words[0]]().parse_args(words[1:])
    else:
        options = _window_parser().parse_args(words)
    try:
        return int(options.run(options))
    except PlguiError as error:
        _say(f"plgui: {error}")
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
        "  plgui benchmark WHAT             measure quality, speed or the window",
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
    known.add_argument("--kernel", type=Path, metavar="K.npy|png", help="use this blur in place of a search")
    known.add_argument("--denoise-only", action="store_true", help="remove the noise and leave any blur")
    parser.add_argument("--edits", type=Path, metavar="FILE", help="what the window saved; other flags override it")
    for name, (_, least, most, meaning) in SLIDERS.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=float, metavar="N", help=f"{least} to {most}: {meaning}"
        )
    parser.add_argument("--save-kernel", type=Path, metavar="K.npy|png", help="also write the kernel that was used")
    parser.add_argument("--photons", type=float, metavar="N", help="the count at white (default: measured)")
    _add_decoder(parser)
    _add_device(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    parser.set_defaults(run=_deblur)
    return parser


def _train_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="plgui train", description="Train a weight file. A stopped run resumes.")
    parser.add_argument("recipe", choices=("solver-grey", "solver-colour", "ktn", "proposer", "corrector", "guard"))
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.safetensors")
    parser.add_argument(
        "--images", type=Path, metavar="FOLDER", help="sharp JPEG or PNG photographs (the KTN needs none)"
    )
    parser.add_argument("--steps", type=int, help="default: as many as made the shipped file")
    _add_device(parser)
    parser.set_defaults(run=_train)
    return parser


def _benchmark_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plgui benchmark", description="Measure plgui on shots whose answer is known."
    )
    parser.add_argument("what", choices=("quality", "speed", "window"))
    parser.add_argument("--images", type=Path, metavar="FOLDER", help="sharp photographs (default: four built in)")
    parser.add_argument("--captures", type=Path, metavar="FOLDER", help="real shakes as .npz files, for quality")
    parser.add_argument("--sets", nargs="+", default=[], metavar="NAME", help="only these rows of the quality table")
    parser.add_argument("-o", "--output", type=Path, default=Path("plgui-benchmark"), metavar="FOLDER")
    _add_decoder(parser)
    _add_device(parser)
    parser.set_defaults(run=_benchmark)
    return parser


def _add_decoder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--decoder", choices=DECODERS, default="auto", help="how the search draws its kernels")


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="default: CUDA if it works")


def _open_window(options: argparse.Namespace) -> int:
    from plgui.gui.app import run

    return run(options.photo, options.device)


def _deblur(options: argparse.Namespace) -> int:
    from plgui.photo.reading import read_photo, with_photons
    from plgui.shake import kernel_files

    check_target(options.output, options.photo, options.overwrite)
    if options.save_kernel:
        check_target(options.save_kernel, options.photo, options.overwrite, kernel_files.SUFFIXES)
        if options.save_kernel.resolve() == options.output.resolve():
            raise PlguiError("The kernel and the picture need different names.")
    kernel = kernel_files.read_kernel(options.kernel) if options.kernel else None
    with _decoders_silenced():
        photo = read_photo(options.photo)

    from plgui import pipeline
    from plgui.develop.development import Development
    from plgui.runtime.device import choose_device

    sliders = {name: value for name in SLIDERS if (value := getattr(options, name)) is not None}
    settings = pipeline.Settings(
        options.photons, kernel, None, options.denoise_only, options.decoder, options.edits, sliders
    )
    device = choose_device(options.device)
    if settings.photons is not None:
        photo = with_photons(photo, settings.photons)
    edits = pipeline.edits_for(photo, options.photo, settings)
    signal.signal(signal.SIGTERM, _interrupt)
    with _progress_bar("Finding the shake") as bar:
        for progress in pipeline.find_shake(photo, edits, settings, device):
            bar.update(progress.fraction - bar.n)
    assert progress.shake is not None
    if progress.verdict:
        _say(str(progress.verdict))
    with _progress_bar("Restoring") as bar:
        development = Development.of(photo, edits.adjustments)
        for done in pipeline.export(development, progress.shake, options.output, device, {}):
            bar.update(done - bar.n)
    if options.save_kernel:
        kernel_files.write_kernel(options.save_kernel, photo.orientation.image(progress.shake.kernel))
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
    from plgui.benchmarks.running import run

    chosen = options.images, options.captures, options.sets, options.decoder
    for line in run(options.what, options.output, options.device, *chosen):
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
    # A file's name or text may hold line breaks or terminal codes.
    print("".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in message), file=sys.stderr)
