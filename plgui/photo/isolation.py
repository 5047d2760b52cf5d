"""Reading photos in another process, so that a decoder that crashes or hangs takes nothing with it.

The process is started afresh and never forked, which would deadlock once LibRaw has run.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from plgui.runtime.errors import PlguiError
from plgui.runtime.files import stamp_of
from plgui.runtime.interruption import check_in
from plgui.runtime.log import explained
from plgui.runtime.weight_files import chosen_weights, using_weights
lazy from plgui.photo.model import Photo
lazy from plgui.photo.reading import read_photo

PATIENCE = 600
"""Seconds. The largest photo takes about a tenth of that."""
POLL = 0.01
LOW_PRIORITY = 5
"""Much lower, and any other busy program would starve it."""


def photo_at(path: Path) -> Photo:
    """`read_photo`, for a process that has no need to load the decoders itself."""
    return read_photo(path)


class Reader[Item]:
    """Gets what the `task` makes of a file. The task and its result have to be picklable. Close it afterwards."""

    def __init__(self, task: Callable[[Path], Item], in_background: bool = False) -> None:
        self._task, self._in_background, self._listener = task, in_background, ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None
        self._asked: tuple[Path, object] | None = None
        self._answer: Future[Item | PlguiError] | None = None
        self._waited, self._paused = 0.0, False

    def start(self) -> subprocess.Popen[bytes]:
        """Have the process ready by the time that a photo is asked for."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = _spawned(self._in_background)
            self.pause(self._paused)
        return self._process

    def ask_for(self, path: Path) -> None:
        """Begin to read it, while the caller does something else."""
        if (asked := (path, stamp_of(path))) != self._asked:
            if self._answer and not self._answer.done():
                self.stop()
            answer = self._listener.submit(self._exchange, self.start(), path, chosen_weights())
            self._asked, self._answer, self._waited = asked, answer, 0.0

    def has_answered(self, seconds: float = POLL) -> bool:
        """Waits so long for the file that was last asked for."""
        assert self._asked and self._answer
        if wait([self._answer], seconds).done:
            return True
        self._waited += seconds * (not self._paused)
        if self._waited > PATIENCE:
            path = self._asked[0]
            self.stop()
            raise PlguiError(f"Cannot read {path}: the decoder hung, so the file is probably damaged.")
        return False

    def read(self, path: Path) -> Item:
        self.ask_for(path)
        try:
            while not self.has_answered():
                check_in()
        except BaseException:
            self.stop()
            raise
        assert self._answer
        answer, self._asked, self._answer = self._answer.result(), None, None
        if isinstance(answer, PlguiError):
            raise answer
        return answer

    def pause(self, paused: bool) -> None:
        """From any thread. Windows cannot, but there a background process gets only the time that is left over."""
        self._paused, process = paused, self._process
        if process and self._in_background and sys.platform != "win32":
            process.send_signal(signal.SIGSTOP if paused else signal.SIGCONT)

    def stop(self) -> None:
        """End the process, which frees its memory. The next question starts another."""
        process, self._process, self._asked, self._answer = self._process, None, None, None
        if process:
            process.kill()
            self._listener.submit(int).result()
            with suppress(OSError), process:
                pass

    def close(self) -> None:
        self.stop()
        self._listener.shutdown()

    def _exchange(self, process: subprocess.Popen[bytes], path: Path, weights: list[Path]) -> Item | PlguiError:
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump((self._task, path, weights), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            process.kill()
            process.wait()
            return PlguiError(f"Cannot read {path}: the decoder crashed. The file is damaged, or memory ran out.")


def _spawned(in_background: bool) -> subprocess.Popen[bytes]:
    # The same modules as here, and none from the current folder, which may be a stranger's.
    search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])])
    hidden, idle = (getattr(subprocess, flag, 0) for flag in ("CREATE_NO_WINDOW", "IDLE_PRIORITY_CLASS"))
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # The decoders' own complaints would bury the one line that explains.
        env={**os.environ, "PYTHONPATH": search_path},
        creationflags=hidden | idle * in_background,
        # Should this process be killed, the system then ends a paused one too.
        process_group=0 if in_background and sys.platform != "win32" else None,
    )
    if in_background and sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, LOW_PRIORITY)
    return process


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    from plgui.photo import heif, raw, reading, tiff  # noqa: F401

    while True:  # Until the pipe is closed, and loading fails.
        task, path, weights = pickle.load(sys.stdin.buffer)
        try:
            with using_weights(weights):
                answer = task(path)
        except Exception as error:
            answer = PlguiError(explained(error, str(path)))
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
        del answer


if __name__ == "__main__":
    _serve()
