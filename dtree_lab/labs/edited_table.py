"""A table being edited. Each edit makes a new one, which is all that Undo needs."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab.api.arguments import encode_either
from dtree_lab.data.builtin import load
from dtree_lab.data.columns import UNSEEN, Column, encode_like
from dtree_lab.data.dataset import Dataset, Schema, encode
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.spelling import as_number
from dtree_lab.measures import Array
from dtree_lab.views.markup import row_id
from dtree_lab.views.theme import clip

CLASS = -1  # in place of a feature's index
MOST_COPIES = 10  # on a row's slider, unless the table starts with more
MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class EditedTable:
    """Equal to another when it has the very same `lines`, and as many copies of each."""

    lines: Dataset = field(compare=False)  # each row once
    copies: Array = field(compare=False)  # [line]
    edited: frozenset[int] = frozenset()  # lines with a changed cell
    most_copies: int = MOST_COPIES
    _key: tuple[int, bytes] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_key", (id(self.lines), self.copies.tobytes()))

    @classmethod
    def of(cls, data: Dataset) -> "EditedTable":
        """Weights become copies, and rows that share a name are numbered instead."""
        copies, data = data.weights, replace(data, weights=np.ones(len(data)))
        if (copies % 1).any() or copies.sum() > MOST_ROWS:
            raise ValueError(
                "A lab shows weights as copies of rows, so they must be whole numbers "
                f"that add up to at most {MOST_ROWS:,}."
            )
        if not pd.Index(data.row_names).is_unique:
            data = replace(data, row_names=np.arange(1, len(data) + 1))
        most = MOST_COPIES if copies.max() <= MOST_COPIES else int(2 * copies.max())
        return cls(data, copies.astype(np.int32), most_copies=most)

    @property
    def schema(self) -> Schema:
        return self.lines.schema

    @property
    def is_empty(self) -> bool:
        return not self.copies.any()

    @cached_property
    def line_of(self) -> Array:
        """[row]: the line that each row of `data` is a copy of."""
        return np.arange(len(self.lines)).repeat(self.copies)

    @property
    def data(self) -> Dataset:
        """With a row for each copy."""
        return self.lines.take(self.line_of)

    def column(self, index: int) -> tuple[Column, Array]:
        schema, lines = self.lines.schema, self.lines
        if index == CLASS:
            return schema.target, lines.labels
        return schema.features[index], lines.cells[index]

    def select(self, features: list[int]) -> "EditedTable":
        return replace(self, lines=self.lines.select(features))

    def with_copies(self, line: int, count: int) -> "EditedTable":
        if count not in range(self.most_copies + 1):
            raise ValueError(f"A row can have 0 to {self.most_copies} copies, not {count!r}.")
        copies = self.copies.copy()
        copies[line] = count
        return replace(self, copies=copies)

    def with_cell(self, line: int, index: int, value: Any) -> "EditedTable":
        """With a value as a person types it. A new category is added, and "?" is missing."""
        column, old = self.column(index)
        column, code = _encoded(column, value)
        if index == CLASS and np.isnan(code):
            raise ValueError(f"Every row needs a value of {column.name}, so it cannot be missing.")
        cells = old.copy()
        cells[line] = code
        if np.array_equal(cells, old, equal_nan=True):
            return self
        if not column.is_numeric and not np.isnan(old[line]) and old[line] not in cells:
            column, cells = _without(column, cells, int(old[line]), index == CLASS)
        lines, schema = self.lines, self.lines.schema
        if index == CLASS:
            lines = replace(lines, schema=replace(schema, target=column), labels=cells)
        else:
            features, table = list(schema.features), lines.cells.copy()
            features[index], table[index] = column, cells
            lines = replace(lines, schema=replace(schema, features=tuple(features)), cells=table)
        return replace(self, lines=lines, edited=self.edited | {line})

    def with_new_line(self) -> "EditedTable":
        """With a twin of the last line, under a name of its own."""
        size, names = len(self.lines), self.lines.row_names.tolist()
        name = 1 + max((int(name) for name in names if str(name).isdecimal()), default=size)
        lines = self.lines.take(np.append(np.arange(size), size - 1))
        lines = replace(lines, row_names=np.fromiter([*names, name], object))
        copies = np.append(self.copies, np.int32(1))
        return replace(self, lines=lines, copies=copies, edited=self.edited | {size})


def open_table(
    table: Table | None, default: str | Table, options: ColumnOptions, amounts: bool | None = False
) -> EditedTable:
    """The learner's table, or else the lab's own, which may be the name of a built-in one."""
    if table is None:
        table = load(default) if isinstance(default, str) else default
    return EditedTable.of(lab_data(table, options, amounts))


def lab_data(table: Table, options: ColumnOptions, amounts: bool | None = None) -> Dataset:
    """With `amounts=None`, its target may be a class or an amount."""
    if amounts is None:
        data = encode_either(table, **options)
    else:
        data = encode(table, amounts=amounts, **options)
    if not data.schema.features:
        raise ValueError(
            f"The table has only its class, {data.schema.target.name!r}, and no feature."
        )
    return data


def _encoded(column: Column, value: Any) -> tuple[Column, float]:
    """A value's code, and the column that has it."""
    try:
        code = float(encode_like(column, pd.Series([value], dtype=object, name=column.name))[0])
    except ValueError:
        if column.is_numeric:
            raise ValueError(f"{column.name} takes a number, not {clip(value, 20)!r}.") from None
        code = UNSEEN  # a word among numbered categories, or a number among words
    if column.is_numeric or code != UNSEEN:
        return column, code
    if isinstance(value, str):
        number, value = as_number(value), value.strip()
        if number is not None and not any(isinstance(known, str) for known in column.categories):
            value = int(number) if number.is_integer() else number
    return replace(column, values=(*column.categories, value)), len(column.categories)


def _without(column: Column, cells: Array, code: int, is_class: bool) -> tuple[Column, Array]:
    """A value that no row has any more goes, or a corrected typo would stay as an empty branch."""
    values = column.categories
    if is_class and len(values) <= 2:
        return column, cells
    return replace(column, values=values[:code] + values[code + 1 :]), cells - (cells > code)


def find_row(data: Dataset, name: Hashable) -> int:
    """The place of a row, from its name or from its `data-row`."""
    for place, own in enumerate(data.row_names.tolist()):
        if own == name or row_id(own) == str(name):
            return place
    raise ValueError(f"The table has no row named {name!r}.")
