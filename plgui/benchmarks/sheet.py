"""A contact sheet: the middle of each result at 100%, with its kernel in the corner."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from plgui.runtime.arrays import Array
from plgui.runtime.files import write_file

CELL, INSET, HEADING = 192, 64, 22
CASES_ACROSS = 3


class Sheet:
    def __init__(self, titles: Sequence[str]) -> None:
        self._heading = np.hstack([_captioned(np.zeros((HEADING, CELL, 3), np.uint8), title) for title in titles])
        self._strips: list[Array] = []

    def add(self, cells: Sequence[tuple[Array, Array | None, str]]) -> None:
        """One case: for each title a picture in [0, 1], its kernel if it has one, and a caption."""
        strip = np.hstack([_cell(*cell) for cell in cells])
        self._strips.append(np.pad(strip, ((0, 0), (0, self._heading.shape[1] - strip.shape[1]), (0, 0))))

    def write(self, path: Path) -> None:
        strips = self._strips + [np.zeros_like(self._strips[0])] * (-len(self._strips) % CASES_ACROSS)
        columns = [np.vstack([self._heading, *strips[first::CASES_ACROSS]]) for first in range(CASES_ACROSS)]
        write_file(path, [cv2.imencode(".jpg", np.hstack(columns)[..., ::-1])[1].tobytes()])


def _cell(picture: Array, kernel: Array | None, caption: str) -> Array:
    top, left = (max(0, (side - CELL) // 2) for side in picture.shape[:2])
    middle, cell = np.atleast_3d(picture[top : top + CELL, left : left + CELL]), np.zeros((CELL, CELL, 3), np.uint8)
    cell[: len(middle), : middle.shape[1]] = 255 * middle.clip(0, 1)
    if kernel is not None and kernel.size > 1:
        square = np.pad(kernel, [(max(0, INSET // 2 - side) // 2,) * 2 for side in kernel.shape])
        shades = cv2.resize(square.astype(np.float32), (INSET, INSET), interpolation=cv2.INTER_AREA).clip(0)
        cell[:INSET, :INSET] = 255 * (shades[..., None] / shades.max()) ** 0.6
    cell[-HEADING:, : CELL // 2] = 0
    return _captioned(cell, caption)


def _captioned(cell: Array, text: str) -> Array:
    return cv2.putText(cell, text, (4, len(cell) - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
