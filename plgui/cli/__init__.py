"""The command line: arguments and messages only. Heavy modules are imported lazily."""

import os
import signal
import sys
from collections.abc import Sequence

from plgui.cli import commands
from plgui.cli.analysing import analyse
from plgui.cli.arguments import parsed
from plgui.cli.deblurring import deblur
from plgui.cli.terminal import interrupt, say
from plgui.runtime.allocator import keep_freed_memory, restart_without_thread_cache
from plgui.runtime.log import explained
from plgui.runtime.weight_files import using_weights

INTERRUPTED = 130
COMMANDS = {
    "window": commands.open_window,
    "version": commands.version,
    "deblur": deblur,
    "analyse": analyse,
    "train": commands.train,
    "benchmark": commands.benchmark,
}


def program() -> int:
    """`main`, for a process that is plgui's alone."""
    restart_without_thread_cache()
    keep_freed_memory()
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = parsed(sys.argv[1:] if arguments is None else arguments)
    signal.signal(signal.SIGTERM, interrupt)
    try:
        with using_weights(options.weights):
            return COMMANDS[options.command](options)
    except Exception as error:
        say(f"plgui: {explained(error, 'this command')}")
        return 1
    except KeyboardInterrupt:
        say("plgui: stopped.")
        return INTERRUPTED
