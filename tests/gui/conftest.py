import gc
import threading

import numpy as np
import pytest
from gestures import open_and_settle
from helpers import PATH

from plgui.edits.model import Edits, Identity
from plgui.edits.store import Store
from plgui.gui.theme import apply_theme
from plgui.gui.window import MainWindow
from plgui.photo.orientation import Box
from plgui.photo.reading import read_photo
from plgui.runtime.parallel import MOST_WORKERS, side_by_side
from plgui.shake.model import Shake
from plgui.training.shots import Camera, shaken, write_dng


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)


@pytest.fixture
def launch(qtbot, themed, two_threads, replayed_solver):
    """Starts a window. Afterwards none may have left a thread running, or met a fault in a job."""
    gc.disable()  # As in the application: only the interface's thread may collect widgets.
    side_by_side(abs, range(MOST_WORKERS))  # Starts the engine's pool, which belongs to the process.
    windows, faults, threads = [], [], set(threading.enumerate())

    def start():
        windows.append(window := MainWindow("cpu"))
        window.session.failed.connect(lambda message: message.startswith("Something") and faults.append(message))
        with qtbot.waitExposed(window):
            window.show()
        window.activateWindow()
        window.session.start_engine()
        return window

    yield start
    for window in windows:
        window.quit()
        assert all(thread.isFinished() for thread in window.session.worker.threads)
        window.deleteLater()
    qtbot.wait(1)
    gc.collect()
    gc.enable()
    assert not faults
    assert not [thread for thread in set(threading.enumerate()) - threads if not thread.daemon]


@pytest.fixture
def window(launch):
    window = launch()
    window.resize(1200, 760)
    return window


@pytest.fixture
def editing(qtbot, window, shot, tmp_path_factory):
    """The window at rest on a small photo whose saved edits hold the true path, so that no search has to run."""
    path = tmp_path_factory.mktemp("editing") / "small.dng"
    write_dng(path, shaken(shot.scene, shot.kernel)[:256, 100:420], Camera(400), np.random.default_rng(0))
    photo = read_photo(path)
    Store(path, Identity.of(path, photo), photo.frame).save(Edits(Box(20, 20, 200, 200), Shake.along(PATH)))
    open_and_settle(qtbot, window, path)
    return window
