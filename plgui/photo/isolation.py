"""Reading photos in another process, so that a decoder that crashes or hangs takes nothing with it.

The process is started afresh and never forked, which would deadlock once LibRaw has run.
"""

import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from plgui.runtime.errors import PlguiError
from plgui.runtime.interruption import check_in
from plgui.runtime.weight_files import chosen_weights, using_weights

if TYPE_CHECKING:
    from plgui.photo.model import Photo

PATIENCE = 600
"""Seconds. The largest photo takes about a tenth of that."""
POLL = 0.01


class Reader:
    """Its process starts at once, so that it is ready by the time that a photo is asked for. Close it afterwards."""

    def __init__(self) -> None:
        self._listener = ThreadPoolExecutor(1)
        self._asked: tuple[Path, Future[Photo | PlguiError]] | None = None
        self._start()

    def ask_for(self, path: Path) -> None:
        """Begin to read it, while the caller does something else."""
        if self._asked is None or self._asked[0] != path:
            if self._asked is not None or self._process.poll() is not None:
                self._stop()
                self._start()
            self._asked = path, self._listener.submit(self._exchange, self._process, path, chosen_weights())

    def read(self, path: Path) -> "Photo":
        self.ask_for(path)
        assert self._asked is not None
        answer, deadline = self._asked[1], time.monotonic() + PATIENCE
        try:
            while not wait([answer], POLL).done:
                check_in()
                if time.monotonic() > deadline:
                    raise PlguiError(f"Cannot read {path}: the decoder hung, so the file is probably damaged.")
        finally:
            if not answer.done():
                self._stop()
            self._asked = None
        if isinstance(photo := answer.result(), PlguiError):
            raise photo
        return photo

    def close(self) -> None:
        self._stop()
        self._listener.shutdown()

    def _start(self) -> None:
        # The same modules as here, and none from the current folder, which may be a stranger's.
        search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # The decoders' own complaints would bury the one line that explains.
            env={**os.environ, "PYTHONPATH": search_path},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def _stop(self) -> None:
        self._process.kill()
        self._listener.submit(int).result()
        with suppress(OSError), self._process:
            pass

    @staticmethod
    def _exchange(process: "subprocess.Popen[bytes]", path: Path, weights: list[Path]) -> "Photo | PlguiError":
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump((path, weights), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.kill()
            process.wait()
            return PlguiError(f"Cannot read {path}: the decoder crashed. The file is damaged, or memory ran out.")


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    from plgui.photo import heif, raw, tiff  # noqa: F401
    from plgui.photo.reading import read_photo

    while True:  # Until the pipe is closed, and loading fails.
        path, weights = pickle.load(sys.stdin.buffer)
        try:
            with using_weights(weights):
                pickle.dump(read_photo(path), answers, pickle.HIGHEST_PROTOCOL)
        except PlguiError as error:
            pickle.dump(error, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
