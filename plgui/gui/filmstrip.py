"""The shoot's thumbnails, as a strip or as a grid, each with its verdict, its kernel and its expected gain."""

from html import escape
from pathlib import Path

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from plgui.edits.summaries import Standing, Summary
from plgui.gui import images, theme
from plgui.gui.state.shoot import UNREADABLE, WAITING, Shoot

Index = QModelIndex | QPersistentModelIndex

STRIP_CELL, GRID_CELL = QSize(140, 104), QSize(236, 200)
COLOURS = {
    Standing.RESCUED.value: theme.GREEN,
    Standing.NEEDS_A_HAND.value: theme.ACCENT,
    Standing.STEADY.value: theme.BLUE,
    WAITING: theme.MUTED,
    UNREADABLE: theme.RED,
}
ROOT = QModelIndex()
DECODINGS, MOST_PICTURES = 5, 200
"""Thumbnails that are decoded in one painting, which leaves the rest to the next; and that are kept decoded."""


class Photos(QStringListModel):
    """Qt counts its rows by itself. It asks for every photo at each layout, for which Python would be too slow."""

    def __init__(self, shoot: Shoot) -> None:
        super().__init__(shoot)
        self._shoot, self.paths = shoot, list[Path]()

    def follow(self) -> None:
        self.paths = self._shoot.shown
        self.setStringList([""] * len(self.paths))

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        path, shoot = self.paths[index.row()], self._shoot
        if role == Qt.ItemDataRole.DisplayRole:
            return path.name
        if role not in {Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleDescriptionRole}:
            return None
        summary = shoot.summaries.get(path)
        verdict = f"{summary.verdict}: {summary.reason}" if summary and summary.verdict else None
        lines = filter(None, (path.name, caption(shoot, path), shoot.problems.get(path, verdict)))
        # A tooltip would take a name with markup in it for rich text.
        return f"<p>{'<br>'.join(map(escape, lines))}</p>" if role == Qt.ItemDataRole.ToolTipRole else ". ".join(lines)


class Filmstrip(QListView):
    chosen = Signal(Path)
    """By a click or a key in the strip, or by a double click or Enter in the grid."""

    def __init__(self, shoot: Shoot) -> None:
        super().__init__(uniformItemSizes=True, flow=QListView.Flow.LeftToRight, resizeMode=QListView.ResizeMode.Adjust)
        self._shoot, self._photos, self._cells = shoot, Photos(shoot), _Cells(shoot, self)
        self._followed: Path | None = None
        self.setModel(self._photos)
        self.setItemDelegate(self._cells)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setAccessibleName("Photos of the shoot")
        self.show_grid(False)
        shoot.arranged.connect(self._arrange)
        shoot.changed.connect(self._follow)

    @property
    def selected(self) -> list[Path]:
        ranges = self.selectionModel().selection()
        rows = (row for n in range(ranges.count()) for row in range(ranges.at(n).top(), ranges.at(n).bottom() + 1))
        return [self._photos.paths[row] for row in sorted(set(rows))]

    def index_of(self, path: Path | None) -> QModelIndex:
        return self._photos.index(self._photos.paths.index(path)) if path in self._photos.paths else ROOT

    def show_grid(self, grid: bool) -> None:
        policies = Qt.ScrollBarPolicy
        self.setWrapping(grid)
        self.setHorizontalScrollBarPolicy(policies.ScrollBarAlwaysOff if grid else policies.ScrollBarAlwaysOn)
        self.setVerticalScrollBarPolicy(policies.ScrollBarAlwaysOn if grid else policies.ScrollBarAlwaysOff)
        self.setMaximumHeight(1 << 20 if grid else STRIP_CELL.height() + self.horizontalScrollBar().sizeHint().height())
        self.setMinimumHeight(0 if grid else self.maximumHeight())
        self._size_cells()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._size_cells()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._cells.painted.clear()
        self._cells.decodings = DECODINGS
        super().paintEvent(event)
        if self._cells.decodings < 0:
            self.viewport().update()
        self._shoot.want_thumbnails(self._cells.painted)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers() and not self.isWrapping():
            self._choose(self.indexAt(event.position().toPoint()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._choose(self.indexAt(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in {Qt.Key.Key_Return, Qt.Key.Key_Enter}:
            self._choose(self.currentIndex())
        elif event.text().isalpha() and not event.modifiers():
            event.ignore()  # The window's keys, and no search by name.
        else:
            before = self.currentIndex()
            super().keyPressEvent(event)
            if not self.isWrapping() and len(self.selected) == 1 and self.currentIndex() != before:
                self._choose(self.currentIndex())

    def _size_cells(self) -> None:
        """In the grid they fill its width."""
        room = max(self.viewport().width() - 2, STRIP_CELL.width())
        filling = QSize(room // max(1, round(room / GRID_CELL.width())), GRID_CELL.height())
        self._cells.size = filling if self.isWrapping() else STRIP_CELL
        self.doItemsLayout()
        self.scrollTo(self.currentIndex())

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self._photos.paths[index.row()])

    def _arrange(self) -> None:
        """The selection stays with its photos."""
        selected, row, selection = set(self.selected), self.currentIndex().row(), QItemSelection()
        focused = self._photos.paths[row] if row >= 0 else None
        self._photos.follow()
        for index in (self._photos.index(row) for row, path in enumerate(self._photos.paths) if path in selected):
            selection.select(index, index)
        self.setAutoScroll(False)
        self.selectionModel().setCurrentIndex(self.index_of(focused), QItemSelectionModel.SelectionFlag.NoUpdate)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        self.setAutoScroll(True)

    def _follow(self) -> None:
        if self._followed != self._shoot.current:
            self._followed, index = self._shoot.current, self.index_of(self._shoot.current)
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
            self.scrollTo(index)
        self.viewport().update()


def caption(shoot: Shoot, path: Path) -> str:
    group = shoot.group_of(path)
    rated = group != UNREADABLE and path in shoot.summaries and shoot.summaries[path].kernel.size > 1
    return f"{group} {shoot.summaries[path].gain:+z.1f} dB" if rated else group


class _Cells(QStyledItemDelegate):
    def __init__(self, shoot: Shoot, view: QListView) -> None:
        super().__init__(view)
        self._shoot, self.size, self.painted = shoot, STRIP_CELL, list[Path]()
        self.decodings, self._pictures = DECODINGS, dict[tuple[bytes, QSize], QPixmap]()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        shoot, cell, line = self._shoot, option.rect.adjusted(3, 3, -3, -3), option.fontMetrics.height()
        self.painted.append(path := shoot.shown[index.row()])
        texts = {caption(shoot, path): COLOURS[shoot.group_of(path)]}
        texts = {path.name: theme.TEXT} | texts if self.size != STRIP_CELL else texts
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QPen(QColor(theme.ACCENT), 1.5) if path == shoot.current else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.SELECTED if option.state & QStyle.StateFlag.State_Selected else theme.PANEL))
        painter.drawRoundedRect(cell, 5, 5)
        room = cell.adjusted(4, 4, -4, -5 - line * len(texts))
        for number, (text, colour) in enumerate(texts.items()):
            painter.setPen(QColor(colour))
            elided = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room.width())
            place = QRect(room.left(), room.bottom() + 3 + number * line, room.width(), line)
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, elided)
        if path in shoot.problems:
            self._draw_problem(painter, room, path)
        elif picture := self._picture(path, room.size() * painter.device().devicePixelRatioF()):
            place = QRect(room.topLeft(), picture.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(room.center())
            painter.drawPixmap(place, picture)
        if path not in shoot.problems and (summary := shoot.summaries.get(path)):
            _draw_kernel(painter, room, summary)
        painter.restore()

    def _picture(self, path: Path, size: QSize) -> QPixmap | None:
        if (thumbnail := self._shoot.thumbnails.get(path)) is None:
            return None
        if (key := (thumbnail, size)) not in self._pictures:
            self.decodings -= 1
            if self.decodings < 0:
                return None
            smooth, whole = Qt.TransformationMode.SmoothTransformation, Qt.AspectRatioMode.KeepAspectRatio
            self._pictures[key] = QPixmap.fromImage(images.image_of_jpeg(thumbnail).scaled(size, whole, smooth))
            if len(self._pictures) > max(MOST_PICTURES, 2 * len(self.painted)):
                del self._pictures[next(iter(self._pictures))]
        return self._pictures[key]

    def _draw_problem(self, painter: QPainter, room: QRect, path: Path) -> None:
        if self.size == STRIP_CELL:  # Too small for the cause, which the tooltip has.
            theme.icon("image-broken-variant", theme.MUTED).paint(painter, room.adjusted(18, 18, -18, -18))
            return
        cause = self._shoot.problems[path].removeprefix(f"Cannot read {path}: ").replace(str(path), path.name)
        painter.setPen(QColor(theme.MUTED))
        painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, cause[:1].upper() + cause[1:])


def _draw_kernel(painter: QPainter, room: QRect, summary: Summary) -> None:
    if summary.kernel.size > 1:
        side = 0.33 * room.height()
        place = QRectF(room.right() + 1 - side, room.bottom() + 1 - side, side, side)
        painter.drawImage(place, images.image_of_kernel(summary.kernel))
        painter.setPen(QColor(theme.DISABLED))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(place)
