"""What each command does with its arguments. Each returns the exit status."""

import argparse
import signal
from pathlib import Path

from plgui.cli.terminal import decoders_silenced, interrupt, progress_bar, say
from plgui.photo.adjustments import SLIDERS
from plgui.runtime.errors import PlguiError
from plgui.runtime.files import check_target


def open_window(options: argparse.Namespace) -> int:
    from plgui.gui.app import run

    return run(options.photo, options.device)


def deblur(options: argparse.Namespace) -> int:
    from plgui.photo.reading import read_photo, with_photons
    from plgui.shake import kernel_files

    check_target(options.output, options.photo, options.overwrite)
    if options.save_kernel:
        check_target(options.save_kernel, options.photo, options.overwrite, kernel_files.SUFFIXES)
        if options.save_kernel.resolve() == options.output.resolve():
            raise PlguiError("The kernel and the picture need different names.")
    kernel = kernel_files.read_kernel(options.kernel) if options.kernel else None
    with decoders_silenced():
        photo = read_photo(options.photo)

    from plgui import pipeline
    from plgui.develop.development import Development
    from plgui.runtime.device import choose_device

    settings = pipeline.Settings(
        options.photons,
        kernel,
        None,
        options.denoise_only,
        pipeline.given(name=options.method, decoder=options.decoder, key_points=options.key_points),
        options.edits,
        pipeline.given(**{name: getattr(options, name) for name in (*SLIDERS, "solver")}),
    )
    device = choose_device(options.device)
    if settings.photons is not None:
        photo = with_photons(photo, settings.photons)
    edits = pipeline.edits_for(photo, options.photo, settings)
    signal.signal(signal.SIGTERM, interrupt)
    with progress_bar("Finding the shake") as bar:
        for progress in pipeline.find_shake(photo, edits, settings, device):
            bar.update(progress.fraction - bar.n)
    assert progress.shake is not None
    if progress.verdict:
        say(str(progress.verdict))
    with progress_bar("Restoring") as bar:
        development = Development.of(photo, edits.adjustments)
        for done in pipeline.export(development, progress.shake, options.output, device, {}):
            bar.update(done - bar.n)
    if options.save_kernel:
        kernel_files.write_kernel(options.save_kernel, photo.orientation.image(progress.shake.kernel))
    return 0


def train(options: argparse.Namespace) -> int:
    from plgui.runtime.device import choose_device
    from plgui.training.loop import train
    from plgui.training.recipes import recipe_named

    output = options.output or Path(f"{options.recipe}.safetensors")
    check_target(output, None, True, (".safetensors",))
    recipe = recipe_named(options.recipe, options.images, options.width)
    steps, label = options.steps or recipe.steps, {"recipe": options.recipe}
    if options.width:
        label["width"] = str(options.width)
    signal.signal(signal.SIGTERM, interrupt)
    with progress_bar(f"Training {options.recipe}") as bar:
        for step, loss in train(recipe, steps, output, choose_device(options.device), label):
            bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
            bar.update(step / steps - bar.n)
    say(f"The weights are in {output}. To use them, add --weights {output}")
    return 0


def benchmark(options: argparse.Namespace) -> int:
    from plgui.benchmarks.running import Request, run

    chosen = options.images, options.captures, options.sets, options.rows, options.count, options.steps
    settings = {name: getattr(options, name) for name in ("method", "solver", "decoder", "key_points", "device")}
    for line in run(Request(options.what, options.output, *chosen, settings)):
        print(line, flush=True)
    return 0
