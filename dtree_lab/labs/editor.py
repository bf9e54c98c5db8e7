"""The shared table editor: a slider a row for its copies, cells to change, undo and reset."""

import math
from collections import deque
from collections.abc import Collection
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from dtree_lab.data.columns import GAP, UNSEEN, Column, encode_like
from dtree_lab.data.dataset import Dataset
from dtree_lab.labs import lifetime
from dtree_lab.labs.frame import Lab, button, dropdown, labelled
from dtree_lab.labs.sheet import Sheet
from dtree_lab.measures import Array
from dtree_lab.views.theme import CHANGED, clip, colour, ems, escape, shape

PAGE, MOST_COPIES, MOST_UNDOS = 17, 10, 100
MOST_LISTED = 60  # values in a cell's drop-down list; past that the value is typed
# In pixels, and in step with lab.css.
NAMES, SLIDERS, CELLS, LINE, FIRST_LINE = 52, 100, 340, 24, 54


class Editor(widgets.VBox):
    def __init__(self, lab: Lab, sheet: Sheet) -> None:
        super().__init__()
        data = sheet.lines
        self.lab, self.schema = lab, data.schema
        self.sheet = self.original = sheet
        self.history: deque[Sheet] = deque(maxlen=MOST_UNDOS)
        self._dragged: int | None = None
        self._widths = _widths(data)
        self._spans = _spans(self._widths)
        widest = max(map(self._line_width, self._spans))
        self.add_class("dl-editor").layout.width = f"{max(widest + SLIDERS, 300)}px"

        self.undo = lab.on(button("Undo"), self._undo)
        self.reset = lab.on(button("Reset"), lambda: self.change(self.original))
        self.add = lab.on(button("Add row"), self._add)
        self.page = lab.on(widgets.BoundedIntText(1, 1, 1, description="page"), self._fill)
        spans = [(f"columns {span.start + 1}–{span.stop}", span) for span in self._spans]
        self.columns = lab.on(dropdown("", spans), self._rebuild)
        self.columns.tooltip = "columns to show"
        self._tools = widgets.HBox().add_class("dl-tools")
        self._head, self._names, self._body = widgets.HTML(), widgets.HTML(), widgets.VBox()
        # Cells share these: each would otherwise be two more widgets for the browser to build.
        self._style = widgets.widget_description.DescriptionStyle()
        self._layouts = {w: widgets.Layout(width=f"{w}px") for w in set(self._widths.values())}
        self.sliders: list[Any] = []
        self.cells: list[dict[int | None, Any]] = []  # [line on the page][feature, or None]
        self._rows: list[Any] = []
        self.children = [self._tools, self._head, widgets.HBox([self._names, self._body])]
        self._rebuild()

    @property
    def before(self) -> Sheet:
        """The sheet before the latest edit. A whole drag is one edit."""
        return self.history[-1] if self.history else self.sheet

    @property
    def on_page(self) -> range:
        first = (self.page.value - 1) * PAGE
        return range(first, min(first + PAGE, len(self.sheet.lines)))

    def change(self, sheet: Sheet) -> None:
        if sheet is not self.sheet:
            self.history.append(self.sheet)
        self.sheet, self._dragged = sheet, None
        self._fill()

    def turn_to(self, line: int) -> None:
        if line not in self.on_page:
            self.page.value = line // PAGE + 1
            self._fill()

    def overlay(self, held: Collection[int] | None = None, fade: bool = True) -> str:
        """Marks over the editor: lines in hand are tinted, and the rest or the removed fade."""
        marks, width = [], self._line_width(self.columns.value)
        for place, line in enumerate(self.on_page):
            is_held = held is not None and line in held
            is_out = not self.sheet.copies[line] or (held is not None and fade and not is_held)
            if is_out or is_held:
                where = f"top:{FIRST_LINE + LINE * place}px;width:{width}px"
                marks.append(
                    f'<div class="{"dl-veil" if is_out else "dl-held"}" style="{where}"></div>'
                )
        return "".join(marks)

    def close(self) -> None:
        if self.comm:
            lifetime.close_all(
                [*self._rows, self._style, *self._layouts.values(), self.page, self.columns]
            )
            self.sliders, self.cells, self._rows, self._body.children = [], [], [], ()
        super().close()

    def _undo(self) -> None:
        self.sheet, self._dragged = self.history.pop() if self.history else self.sheet, None
        self._fill()

    def _add(self) -> None:
        self.change(self.sheet.with_new_line())
        self.turn_to(len(self.sheet.lines) - 1)

    def _slide(self, place: int) -> None:
        line = self.on_page[place]
        if self._dragged != line:
            self.history.append(self.sheet)
        self.sheet, self._dragged = self.sheet.with_copies(line, self.sliders[place].value), line

    def _type(self, place: int, feature: int | None) -> None:
        value, column = self.cells[place][feature].value, self._column(feature)
        try:
            if isinstance(value, str):
                value = parse_cell(column, value, gap_allowed=feature is not None)
            elif value < 0:
                value = np.nan
            self.change(self.sheet.with_cell(self.on_page[place], feature, value))
        finally:
            self._fill()  # puts back a cell that was refused

    def _column(self, feature: int | None) -> Column:
        return self.schema.target if feature is None else self.schema.features[feature]

    def _line_width(self, span: range) -> int:
        return NAMES + sum(self._widths[feature] for feature in [*span, None])

    def _shown_columns(self) -> list[int | None]:
        return [*self.columns.value, None]

    def _rebuild(self) -> None:
        """New cells, for another stretch of columns."""
        old = [cell for cells in self.cells for cell in cells.values()]
        for place, row in enumerate(self._rows):
            self.cells[place] = self._new_cells(place)
            row.children = [*self.cells[place].values(), self.sliders[place]]
        for cell in old:
            cell.close()
            if cell.style is not self._style:
                cell.style.close()
        names = [(self._column(f).name, self._widths[f]) for f in self._shown_columns()]
        spans = "".join(
            f'<span title="{escape(name)}" style="width:{width}px">{escape(name)}</span>'
            for name, width in [("row", NAMES), *names, ("copies", SLIDERS)]
        )
        self._head.value = f'<div class="dl-head mathjax_ignore">{spans}</div>'
        self._fill()

    def _new_cells(self, place: int) -> dict[int | None, Any]:
        cells = {}
        for feature in self._shown_columns():
            column = self._column(feature)
            look = {"layout": self._layouts[self._widths[feature]]}
            look["tooltip"] = f"{column.name} on line {place + 1}"
            if column.is_numeric or len(column.categories) > MOST_LISTED:
                cell = widgets.Text(continuous_update=False, **look)
            else:
                options = [(value, code) for code, value in enumerate(column.categories)]
                cell = widgets.Dropdown(
                    options=labelled(options + [(GAP, -1)] * (feature is not None)),
                    style=self._style,
                    **look,
                )
            cells[feature] = self.lab.on(cell, partial(self._type, place, feature))
        return cells

    def _fill(self) -> None:
        """Show the current page of the sheet in the widgets."""
        sheet = self.sheet
        self.page.max = math.ceil(len(sheet.lines) / PAGE)
        pagers = [self.page] * (self.page.max > 1) + [self.columns] * (
            len(self.columns.options) > 1
        )
        self._tools.children = [self.undo, self.reset, self.add, *pagers]
        for place in range(len(self._rows), len(self.on_page)):
            slider = widgets.IntSlider(1, 0, MOST_COPIES, description=f"copies of line {place + 1}")
            self.sliders.append(self.lab.on(slider, partial(self._slide, place)))
            self.cells.append(self._new_cells(place))
            self._rows.append(
                widgets.HBox([*self.cells[place].values(), slider]).add_class("dl-row")
            )
        self._body.children = self._rows[: len(self.on_page)]
        for place, line in enumerate(self.on_page):
            self.sliders[place].value = sheet.copies[line]
            for feature, cell in self.cells[place].items():
                value = (sheet.lines.labels if feature is None else sheet.lines.cells[feature])[
                    line
                ]
                is_typed = isinstance(cell, widgets.Text)
                cell.value = (
                    self._column(feature).show(value)
                    if is_typed
                    else int(np.nan_to_num(value, nan=-1))
                )
        self._names.value = "".join(map(self._name, self.on_page))

    def _name(self, line: int) -> str:
        label, name = self.sheet.lines.labels[line], escape(self.sheet.lines.row_names[line])
        mark = f'<span style="color:{CHANGED}">✱</span>' * (line in self.sheet.edited)
        symbol = f'<span style="color:{colour(label)}">{shape(label)}</span>'
        return f'<div class="dl-name mathjax_ignore" title="{name}">{symbol}{name}{mark}</div>'


def parse_cell(column: Column, typed: str, gap_allowed: bool = True) -> float:
    try:
        value = float(encode_like(column, pd.Series([typed]))[0])
    except ValueError:
        value = math.inf
    if (
        value == math.inf
        or (value == UNSEEN and not column.is_numeric)
        or (value != value and not gap_allowed)
    ):
        wanted = "a number" if column.is_numeric else "one of the values that it already has"
        raise ValueError(f"{column.name} takes {wanted}, not {clip(typed, 20)!r}.")
    return value


def _widths(data: Dataset) -> dict[int | None, int]:
    """The pixels for each feature and, under None, for the class."""

    def width(column: Column, cells: Array) -> int:
        values = max(ems(column.show(cell)) for cell in cells[: 3 * PAGE])
        wanted = max(12.5 * values, 11.5 * ems(str(column.name)))
        return min(max(4 * math.ceil(wanted / 4) + 6, 38), 104)

    features = enumerate(zip(data.schema.features, data.cells, strict=True))
    widths: dict[int | None, int] = {index: width(*pair) for index, pair in features}
    return widths | {None: width(data.schema.target, data.labels)}


def _spans(widths: dict[int | None, int]) -> list[range]:
    """The stretches of features that fit beside the class."""
    starts, used = [0], widths[None]
    for feature in range(len(widths) - 1):
        used += widths[feature]
        if used > CELLS:
            starts.append(feature)
            used = widths[None] + widths[feature]
    return list(map(range, starts, [*starts[1:], len(widths) - 1]))
