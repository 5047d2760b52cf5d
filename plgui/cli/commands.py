"""What the smaller commands do with their arguments. Each returns the exit status."""

import argparse
from pathlib import Path

from plgui.cli.terminal import progress_bar, say
from plgui.runtime.files import check_target
from plgui.runtime.version import versions
lazy from plgui.benchmarks import running
lazy from plgui.export.in_place import check_replaceable
lazy from plgui.gui import app
lazy from plgui.runtime.device import choose_device, describe, idle_gpu_warning
lazy from plgui.training import loop
lazy from plgui.training.recipes import recipe_named


def open_window(options: argparse.Namespace) -> int:
    if in_place := options.edit_in_place:
        check_replaceable(in_place)

    return app.run([in_place] if in_place else options.photos, options.device, bool(in_place))


def version(options: argparse.Namespace) -> int:
    print(versions(), f"Device: {describe(choose_device(options.device))}", sep="\n")
    if options.device == "auto" and (warning := idle_gpu_warning()):
        say(warning)
    return 0


def train(options: argparse.Namespace) -> int:
    output = options.output or Path(f"{options.recipe}.safetensors")
    check_target(output, None, True, (".safetensors",))
    recipe = recipe_named(options.recipe, options.images, options.width, options.full_size, options.hdr)
    steps, label = options.steps or recipe.steps, {"recipe": options.recipe}
    if options.width:
        label["width"] = str(options.width)
    with progress_bar(f"Training {options.recipe}") as bar:
        for step, loss in loop.train(recipe, steps, output, choose_device(options.device), label):
            bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
            bar.update(step / steps - bar.n)
    say(f"The weights are in {output}. To use them, add --weights {output}")
    return 0


def benchmark(options: argparse.Namespace) -> int:
    chosen = options.images, options.captures, options.sets, options.rows, options.count, options.steps
    settings = {name: getattr(options, name) for name in ("method", "solver", "decoder", "key_points", "device")}
    for line in running.run(running.Request(options.what, options.output, *chosen, settings)):
        print(line, flush=True)
    return 0
