"""The base of every lab that has a table to edit, and the editor's HTML."""

import math
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from markupsafe import Markup

from dtree_lab.api.learning import AnyAlgorithm, learn
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import Dataset, Schema
from dtree_lab.data.keywords import public
from dtree_lab.data.spelling import GAP
from dtree_lab.data.write import table_bytes
from dtree_lab.labs import controls
from dtree_lab.labs.controls import Control
from dtree_lab.labs.edited_table import CLASS, EditedTable, find_row
from dtree_lab.labs.lab import NO_CHANGE, Lab
from dtree_lab.labs.pace import Slider
from dtree_lab.labs.scene import Cell, Click, Copies, Event, Scene, Set, State
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import Array
from dtree_lab.views.markup import join, row_id, tag
from dtree_lab.views.theme import ems, symbol

PAGE_LINES, PAGE_FEATURES = 17, 20
MOST_LISTED = 60  # values that a cell offers
NOTHING_LEFT = "There are no rows left. Drag a slider up, or press Undo or Reset."


@dataclass(frozen=True)
class TableState(State):
    table: EditedTable
    page: int = 0
    feature_page: int = 0

    @property
    def schema(self) -> Schema:
        return self.table.schema

    def on_page(self, held: Collection[int] | None = None) -> tuple[Array, int, int]:
        """The lines in the editor, their page and the pages in all. A long table lists `held`."""
        lines = np.arange(len(self.table.lines))
        if held is not None and len(held) and len(lines) > PAGE_LINES:
            lines = np.sort(np.fromiter(held, np.intp))
        n_pages = math.ceil(len(lines) / PAGE_LINES)
        page = min(self.page, n_pages - 1)
        return lines[page * PAGE_LINES :][:PAGE_LINES], page, n_pages

    def at_node(self, fit: FittedTree, node: int) -> tuple[Subset, set[int] | None, Dataset]:
        """A node's rows, the lines that it holds (None at the root) and its rows on screen."""
        rows = Subset.grown_at(fit, self.table.data, node)
        held = set(self.table.line_of[rows.placed.rows].tolist()) if node else None
        return rows, held, self.rows_on_page(held)

    def rows_on_page(self, held: Collection[int] | None = None) -> Dataset:
        """The rows on screen that are held and have a copy, for `node_links` and `term_links`."""
        lines = self.on_page(held)[0]
        lines = lines[self.table.copies[lines] > 0]
        return self.table.lines.take(lines if held is None else lines[np.isin(lines, list(held))])


AnyTableState = TypeVar("AnyTableState", bound=TableState)


class TableLab(Lab[AnyTableState]):
    """A subclass defines `picture`, which is only called when the table has rows."""

    EDITS: ClassVar[tuple[str, ...]] = ("table",)

    @property
    def table(self) -> pd.DataFrame:
        """The table as edited, with a row for each copy."""
        return self.state.table.data.to_frame()

    @property
    def tree(self) -> Tree:
        """The whole tree of the table as edited."""
        if self.state.table.is_empty:
            raise ValueError(NOTHING_LEFT)
        return self.tree_of(self.state)

    def tree_of(self, state: AnyTableState) -> Tree:
        return self.recall(grown, state.table, ID3())

    def picture(self, state: AnyTableState) -> Scene:
        raise NotImplementedError

    @public
    def set_copies(self, row: Hashable, copies: int) -> None:
        """Move a row's slider.

        Args:
            row: The row's name in the table.
            copies: How many times the row counts. 0 leaves it out.

        Example:
            >>> import dtree_lab as dl
            >>> lab = dl.labs.gain()
            >>> lab.set_copies(3, 0)
            >>> len(lab.table)
            13
        """
        self._edit(Copies(find_row(self.state.table.lines, row), copies))

    @public
    def set_cell(self, row: Hashable, column: Hashable, value: Any) -> None:
        """Change a cell.

        Args:
            row: The row's name in the table.
            column: The name of a feature, or of the class.
            value: Any value, even a new one. None or "?" makes it a missing value.

        Example:
            >>> import dtree_lab as dl
            >>> lab = dl.labs.gain()
            >>> lab.set_cell(1, "outlook", "snow")
            >>> lab.table.loc[1, "outlook"]
            'snow'
        """
        schema = self.state.schema
        index = CLASS if column == schema.target.name else schema.place(column)
        self._edit(Cell(find_row(self.state.table.lines, row), index, value))

    def update(self, state: AnyTableState, event: Event) -> AnyTableState:
        table = state.table
        match event:
            case Copies(line, _) | Cell(line, _, _) if line >= len(table.lines):
                return state  # Undo has just removed that line
            case Copies(line, count):
                return replace(state, table=table.with_copies(line, count))
            case Cell(line, column, value):
                return replace(state, table=table.with_cell(line, column, value))
            case Click("node", _):
                state = replace(state, page=0)  # the editor will list that node's rows
            case Set("add_row"):
                last_page = len(table.lines) // PAGE_LINES
                return replace(state, table=table.with_new_line(), page=last_page)
        return super().update(state, event)

    def draw(self, state: AnyTableState) -> Scene:
        if state.table.is_empty:
            return Scene(NOTHING_LEFT, NOTHING_LEFT)
        return self.picture(state)

    def file(self, state: AnyTableState, name: str) -> tuple[str, bytes]:
        return "table.xlsx", table_bytes(state.table.data.to_frame(), ".xlsx")

    def _edit(self, event: Event) -> None:
        with self._lock:
            self.handle(event)
            if refusal := self.error:
                self.handle(NO_CHANGE)  # the caller gets the message, so the frame need not keep it
                raise refusal

    def _slider(self, slider: Slider) -> Control | None:
        table = self.state.table
        if isinstance(slider, str) or slider >= len(table.lines):
            return super()._slider(slider)
        label = f"copies of row {table.lines.row_names[slider]}"
        return controls.slider(label, int(table.copies[slider]), 0, table.most_copies)

    def _draw(self, state: AnyTableState) -> tuple[Scene, dict[str, Any]]:
        """With the editor. Its HTML is reused as sliders move, so the copies come beside it."""
        scene, frame = super()._draw(state)
        if scene.shows_table:
            table, (lines, page, n_pages) = state.table, state.on_page(scene.held)
            no_copies, shown = replace(table, copies=table.copies[:0]), tuple(lines.tolist())
            html = self.recall(_editor_html, no_copies, shown, (page, n_pages), state.feature_page)
            looks = [_look(line, table, scene) for line in shown]
            frame |= {"editor": html, "copies": table.copies[lines].tolist(), "looks": looks}
        return scene, frame


def grown(table: EditedTable, algorithm: AnyAlgorithm, features: tuple[int, ...] = ()) -> Tree:
    """The tree of the table, or of just some of its features."""
    return learn(table.data.select(list(features)) if features else table.data, algorithm)


def _look(line: int, table: EditedTable, scene: Scene) -> str:
    is_held = scene.held is not None and line in scene.held
    if not table.copies[line] or (scene.held is not None and not is_held):
        return "faded"
    return "held" if is_held or line == scene.followed else ""


def _editor_html(
    table: EditedTable, lines: tuple[int, ...], pages: tuple[int, int], feature_page: int
) -> Markup:
    features = range(len(table.schema.features))
    n_feature_pages = math.ceil(len(features) / PAGE_FEATURES)
    feature_page = min(feature_page, n_feature_pages - 1)
    indices = [*features[feature_page * PAGE_FEATURES :][:PAGE_FEATURES], CLASS]
    names = [table.column(index)[0].name for index in indices]
    head = tag("tr", (tag("th", name, title=name) for name in ["row", *names, "copies"]))
    columns = zip(*(_cells(table, lines, index) for index in indices), strict=True)
    body = (_line(table, line, cells) for line, cells in zip(lines, columns, strict=True))
    tools = [
        tag("button", "Add row", data_set="add_row"),
        tag("button", "Download", data_download="table", title="Download the table as edited"),
        _pager("page", "page", *pages),
        _pager("columns", "feature_page", feature_page, n_feature_pages),
    ]
    grid = tag("table", tag("thead", head), tag("tbody", body))
    return join([tag("div", grid, class_="dl-sheet"), tag("div", tools, class_="dl-tools")])


def _line(table: EditedTable, line: int, cells: tuple[Markup, ...]) -> Markup:
    name, code = table.lines.row_names[line], table.lines.labels[line]
    classes = table.schema.classes
    mark = classes and symbol(code, classes)
    star = tag("span", "✱", class_="dl-news", title="edited") if line in table.edited else None
    label = f"copies of row {name}"
    slider = tag("input", type="range", min=0, max=table.most_copies, aria_label=label)
    heading = tag("th", mark, str(name), star, title=name)
    copies = tag("td", slider, tag("span"))
    return tag("tr", heading, cells, copies, data_row=row_id(name), data_line=line)


def _cells(table: EditedTable, lines: tuple[int, ...], index: int) -> Iterator[Markup]:
    column, cells = table.column(index)
    texts = [column.show(cells[line]) for line in lines]
    width = min(max(map(ems, texts)) * 0.9 + 0.5, 8)
    values = [str(value) for value in column.categories[:MOST_LISTED]]
    offered = "\n".join(values if index == CLASS or not values else [*values, GAP])
    for line, text in zip(lines, texts, strict=True):
        label = f"{column.name} of row {table.lines.row_names[line]}"
        box = tag("input", value=text, aria_label=label, data_column=index, size=1)
        look = {"style": f"min-width:{width:.1f}em", "data_values": offered}
        yield tag("td", box, **(look if line == lines[0] else {}))


def _pager(label: str, name: str, page: int, n_pages: int) -> Markup | None:
    if n_pages == 1:
        return None
    box = tag("input", type="number", min=1, max=n_pages, value=page + 1, data_page=name)
    back, forward = (
        tag("button", sign, data_set=name, value=goal % n_pages, aria_label=f"{way} {label}")
        for sign, goal, way in [("‹", page - 1, "previous"), ("›", page + 1, "next")]
    )
    return tag("span", back, tag("label", label, " ", box, f" of {n_pages:,}"), forward)
