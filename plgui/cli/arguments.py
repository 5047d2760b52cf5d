"""Every command's arguments."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from plgui.estimate.method import DECODERS, KEY_POINT_COUNTS, METHODS
from plgui.export.options import COLOUR_SPACES, KINDS
from plgui.photo.adjustments import LOOKS, SLIDERS, SOLVERS
from plgui.runtime.weight_files import RECIPES

BENCHMARKS = "quality", "speed", "engine", "features", "size", "window", "methods", "key-points", "solvers", "secrets"
PHOTOS = "RAW files or bitmaps, or folders of them"


def parsed(words: Sequence[str]) -> argparse.Namespace:
    parsers = {
        "deblur": _deblur_parser,
        "analyse": _analyse_parser,
        "train": _train_parser,
        "benchmark": _benchmark_parser,
    }
    if words and words[0] in parsers:
        return parsers[words[0]]().parse_args(words[1:], argparse.Namespace(command=words[0]))
    options = _window_parser().parse_args(words)
    options.command = "version" if options.version else "window"
    return options


def _window_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plgui",
        description="Rescue a hand-held low-light photo. With no command, opens the window.",
        epilog="commands:\n"
        "  plgui deblur PHOTO... -o OUT     restore photos or folders without the window\n"
        "  plgui analyse PHOTO...           find and save their shakes, to sort them in the window later\n"
        "  plgui train RECIPE               train one of the weight files\n"
        "  plgui benchmark WHAT             measure quality, speed or the papers' tables",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    sources = parser.add_mutually_exclusive_group()
    sources.add_argument("photos", type=Path, nargs="*", default=[], metavar="PHOTO", help=PHOTOS)
    sources.add_argument(
        "--edit-in-place", type=Path, metavar="FILE", help="offer to REPLACE this TIFF, PNG or JPEG file by its result"
    )
    parser.add_argument("--version", action="store_true", help="print the versions and the device in use")
    _add_engine(parser)
    return parser


def _deblur_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="plgui deblur", description="Remove a photo's camera shake and noise.")
    parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTO", help=PHOTOS)
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="a .png, .tif, .jpg or .dng file, or a folder"
    )
    known = parser.add_mutually_exclusive_group()
    known.add_argument("--kernel", type=Path, metavar="K.npy|png", help="use this blur in place of a search")
    known.add_argument("--denoise-only", action="store_true", help="remove the noise and leave any blur")
    parser.add_argument("--edits", type=Path, metavar="FILE", help="what the window saved; other flags override it")
    parser.add_argument("--look", choices=LOOKS, help="default: camera, or plain if --exposure is given")
    for name, (_, least, most, meaning) in SLIDERS.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=float, metavar="N", help=f"{least} to {most}: {meaning}"
        )
    parser.add_argument("--save-kernel", type=Path, metavar="K.npy|png", help="also write the kernel that was used")
    parser.add_argument("--photons", type=float, metavar="N", help="the count at white (default: measured)")
    _add_method(parser)
    _add_engine(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    files = parser.add_argument_group("the files that are written")
    files.add_argument("--bits", type=int, choices=(8, 16), default=16, help="of PNG and TIFF (default: 16)")
    files.add_argument("--quality", type=int, default=95, metavar="N", help="of JPEG, from 1 to 100 (default: 95)")
    files.add_argument("--colour-space", choices=COLOUR_SPACES, default="auto", help=COLOUR_SPACES["auto"])
    files.add_argument("--long-edge", type=int, metavar="N", help="reduce a larger picture to so many pixels")
    files.add_argument("--location", action="store_true", help="keep the record of where the photo was taken")
    folders = parser.add_argument_group("folders")
    folders.add_argument("--format", choices=sorted(set(KINDS.values())), help="default: png")
    folders.add_argument("--ignore-edits", action="store_true", help="do not use what the window has saved")
    folders.add_argument("--json", action="store_true", help="print each photo's verdict, expected gain and times")
    return parser


def _analyse_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plgui analyse", description="Find and save each photo's shake. Edits that you made are never replaced."
    )
    parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTO", help=PHOTOS)
    parser.add_argument("--json", action="store_true", help="print each photo's verdict and expected gain")
    _add_engine(parser)
    return parser


def _train_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="plgui train", description="Train a weight file. A stopped run resumes.")
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: RECIPE.safetensors")
    parser.add_argument(
        "--images", type=Path, metavar="FOLDER", help="sharp JPEG or PNG photographs (a KTN needs none)"
    )
    parser.add_argument("--full-size", type=Path, metavar="FOLDER", help="more, at their cameras' own resolution")
    parser.add_argument("--hdr", type=Path, metavar="FOLDER", help="Radiance files with real lamps, for the finisher")
    parser.add_argument("--steps", type=_positive, help="default: as many as made the shipped file")
    parser.add_argument("--width", type=_positive, help="of the papers' networks: 16 as shipped, 64 as published")
    _add_engine(parser)
    return parser


def _benchmark_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plgui benchmark", description="Measure plgui on shots whose answer is known."
    )
    parser.add_argument("what", choices=BENCHMARKS)
    parser.add_argument("--images", type=Path, metavar="FOLDER", help="sharp photographs (default: four built in)")
    parser.add_argument("--captures", type=Path, metavar="FOLDER", help="real shakes: .npz files, or pairs of pictures")
    parser.add_argument("--sets", nargs="+", default=[], metavar="NAME", help="only these sets of pictures")
    parser.add_argument("--rows", nargs="+", default=[], metavar="NAME", help="only these rows of a paper's table")
    parser.add_argument(
        "--count", type=_positive, help="pictures in each set (default: 8 for a paper's table, else all)"
    )
    parser.add_argument("--steps", type=_positive, help="of each training, for secrets")
    parser.add_argument("-o", "--output", type=Path, default=Path("plgui-benchmark"), metavar="FOLDER")
    _add_method(parser)
    _add_engine(parser)
    return parser


def _add_method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--method", choices=METHODS, help="how the shake is found; published is the paper's scheme")
    parser.add_argument("--solver", choices=SOLVERS, help="what restores the picture (default: the method's own)")
    parser.add_argument("--decoder", choices=DECODERS, help="how the search draws its kernels")
    parser.add_argument("--key-points", type=int, choices=KEY_POINT_COUNTS, help="of the published method (default: 8)")


def _add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="default: CUDA if it works")
    parser.add_argument(
        "--weights",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="use a file from plgui train; may be repeated",
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
