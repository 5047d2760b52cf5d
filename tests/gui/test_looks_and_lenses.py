import dng
import numpy as np
from gestures import LEFT, export_as, on_screen, open_and_settle, press, wait_until_idle
from helpers import read_png, scene
from PySide6.QtCore import Qt
from PySide6.QtGui import QColorSpace, QSurfaceFormat
from PySide6.QtTest import QTest

from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.photo import srgb
from plgui.photo.colour import SPACES
from plgui.photo.mosaic import BAYER
from plgui.photo.reading import read_photo
from plgui.shake.model import STEADY


def show(qtbot, window, path, light, **tags):
    dng.write(path, light, BAYER, **tags)
    photo = read_photo(path)
    Store.of(path, photo).save(Edits(photo.frame, STEADY))
    open_and_settle(qtbot, window, path)
    press(window, "Ctrl+1")
    wait_until_idle(qtbot, window)


def test_the_look_is_chosen_and_undone(qtbot, window, tmp_path):
    show(qtbot, window, tmp_path / "a.dng", np.full((64, 96, 3), (-0.003, -0.004, 0.1)))
    assert on_screen(window).min() > 5
    QTest.keyClick(window.sliders.look, Qt.Key.Key_Down)
    wait_until_idle(qtbot, window)
    assert (window.session.edits.adjustments.look, np.median(on_screen(window)[..., 0])) == ("plain", 0)
    press(window, "Ctrl+Z")
    assert window.sliders.look.currentText() == "Camera"


def test_a_wide_screen_shows_colours_beyond_srgb(qtbot, window, tmp_path):
    wide = SPACES["display-p3"]
    surface = QSurfaceFormat()
    surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.DisplayP3))
    window.windowHandle = lambda: type("Window", (), {"format": lambda _: surface})()
    show(qtbot, window, tmp_path / "a.dng", np.full((64, 96, 3), wide.to_srgb @ (0.03, 0.3, 0.05)))
    assert (wide.to_srgb @ srgb.decode(on_screen(window).mean((0, 1)) / 255))[0] < -0.02


def test_a_corrected_lens_is_shown_as_exported_and_the_brush_lands_where_it_is_put(qtbot, window, tmp_path):
    tags = {"OpcodeList3": dng.opcode_list(dng.warp((1, -0.2, 0, 0, 0, 0))), "Orientation": ("H", 1, 6)}
    show(qtbot, window, tmp_path / "a.dng", 0.5 * scene("coffee")[:192, 150:438], **tags)
    press(window, "Ctrl+E")
    export_as(window, tmp_path / "a.png")
    wait_until_idle(qtbot, window)
    np.testing.assert_allclose(on_screen(window), 255 * read_png(tmp_path / "a.png"), atol=1.1)

    window.commands.protect.trigger()
    canvas = window.canvas
    QTest.mouseClick(canvas, LEFT, pos=canvas.viewport.to_widget(canvas.viewport.frame).topLeft().toPoint())
    (stroke,) = window.session.edits.adjustments.protected
    np.testing.assert_allclose(stroke.points[0], (28.3, 172.3), atol=1)
    np.testing.assert_allclose(canvas.marks.strokes[0].points[0], (-0.5, -0.5), atol=0.3)
