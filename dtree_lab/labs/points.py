"""Rows as points on a plot: what the threshold, regression and forest labs share."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_lab.data.dataset import Dataset, Schema
from dtree_lab.data.wording import plural
from dtree_lab.labs.edited_table import EditedTable, find_row
from dtree_lab.labs.table_editor import TableState
from dtree_lab.learn.nodes import Nodes
from dtree_lab.measures import Array
from dtree_lab.views.charts import MOST_MARKS
from dtree_lab.views.plot import Plot, padded
from dtree_lab.views.theme import ACCENT

HOW_TO_NUMBER = "If a column holds numbers, add numeric=."
LEAST_STOPS = 21  # of a dragged point along an axis, so that an arrow key always moves it


def numeric_options(schema: Schema, but: int = -1) -> list[tuple[Hashable, int]]:
    return [(f.name, n) for n, f in enumerate(schema.features) if f.is_numeric and n != but]


def numeric_feature(schema: Schema, name: Hashable, but: int = -1) -> int:
    """The index of the feature of that name or, with no name, of the first numeric one."""
    allowed = [index for _, index in numeric_options(schema, but)]
    if not allowed and but < 0:
        raise ValueError(f"This lab needs a numeric feature. {HOW_TO_NUMBER}")
    if not allowed:
        raise ValueError(f"This lab needs two numeric features. {HOW_TO_NUMBER}")
    index = allowed[0] if name is None else schema.place(name)
    if index not in allowed:
        names = [schema.names[index] for index in allowed]
        raise ValueError(f"This axis needs a numeric feature from {names}, not {name!r}.")
    return index


def limits(opening: EditedTable, table: EditedTable, column: int) -> tuple[float, float]:
    """A column's axis, which holds still in a drag. It grows in steps for a value outside it."""
    (low, high), values = padded(opening.column(column)[1]), table.column(column)[1]
    step = (high - low) / 4
    below = (low - values[values < low]).max(initial=0)
    above = (values[values > high] - high).max(initial=0)
    return low - step * math.ceil(below / step), high + step * math.ceil(above / step)


def dragged(
    opening: EditedTable, table: EditedTable, row: str, place: Mapping[int, float]
) -> EditedTable:
    """With a row moved to round numbers near `place[column]`, and inside the axes."""
    line = find_row(table.lines, row)
    for column, value in place.items():
        if value != table.column(column)[1][line]:
            low, high = limits(opening, table, column)
            digits = -math.floor(math.log10((high - low) / LEAST_STOPS))
            unit = 10.0**-digits
            value = min(max(value, low + unit / 2), high - unit / 2)
            table = table.with_cell(line, column, round(value, digits))
    return table


def plotted(state: TableState, *features: int) -> Dataset:
    """The lines to plot, weighted by copies. Of too many: a spread, the page and those edited."""
    table = state.table
    is_known = ~np.isnan(table.lines.cells[list(features)]).any(axis=0)
    lines = np.flatnonzero(is_known & (table.copies > 0))
    spread = lines[:: math.ceil(len(lines) / MOST_MARKS) or 1]
    lines = np.intersect1d(lines, [*spread, *state.on_page()[0], *table.edited]).astype(np.intp)
    return replace(table.lines, weights=table.copies).take(lines)


def radii(copies: Array) -> Array:
    """A point's area shows its copies. Many points are smaller than a few."""
    single = 6 if len(copies) <= 40 else 3.5
    return np.asarray(single * np.sqrt(copies * min(1, 6 / copies.max(initial=1))).clip(0.6))


def how_many_shown(n_shown: int, table: EditedTable) -> str:
    n_rows = int(np.count_nonzero(table.copies))
    return "" if n_shown == n_rows else f"({n_shown:,} of {plural(n_rows, 'row')} shown)"


def frame_node(plot: Plot, nodes: Nodes, node: int) -> None:
    """Outline a node's part of the plot. The tree's first feature is across, and its second up."""
    sides = [plot.axes.x, plot.axes.y]
    for condition in nodes.conditions(node):
        (low, high), cut = sides[condition.feature], condition.threshold or 0.0
        sides[condition.feature] = (cut, high) if condition.above else (low, cut)
    look: dict[str, Any] = {"stroke": ACCENT, "stroke_width": 2, "stroke_dasharray": "2 3"}
    plot.box(sides[0], sides[1], ACCENT, fill_opacity=0.12, **look)
