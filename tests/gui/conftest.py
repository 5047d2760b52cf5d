import gc

import pytest

from plgui.gui.theme import apply_theme
from plgui.gui.window import MainWindow


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)


@pytest.fixture
def window(qtbot, themed):
    gc.disable()  # As in the application: only the interface's thread may collect widgets.
    window = MainWindow("cpu")
    window.resize(1200, 760)
    with qtbot.waitExposed(window):
        window.show()
    window.activateWindow()
    window.session.start_engine()
    yield window
    window.quit()
    assert window.session.worker.isFinished()
    window.deleteLater()
    qtbot.wait(1)
    gc.collect()
    gc.enable()
