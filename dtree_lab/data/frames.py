"""Any table that a user gives, as a DataFrame, and the weights of its rows."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from dtree_lab.data.columns import encode_column
from dtree_lab.measures import Array

Table: TypeAlias = pd.DataFrame | Sequence[Sequence[Any]] | Sequence[Mapping[Any, Any]] | Array
Names: TypeAlias = Hashable | Iterable[Hashable]
Weights: TypeAlias = Hashable | Sequence[float] | Array | pd.Series


class ColumnOptions(TypedDict, total=False):
    """The keywords of everything that takes a table."""

    target: Hashable
    columns: Sequence[Hashable] | None
    categorical: Names
    numeric: Names
    weights: Weights


def row_weights(frame: pd.DataFrame, given: Any, target: Hashable = None) -> tuple[Array, Hashable]:
    """A weight for every row, and the name of any column that they came from.

    Unless they are given, they are in the column that `read` marked, or else are all 1.
    """
    names, column = frame.columns.tolist(), None
    if given is None:
        column = frame.attrs.get("weights")
        if column is None or column not in names or column == target:
            return np.ones(len(frame)), None
    elif not pd.api.types.is_list_like(given):
        if given == target or names == [given]:
            raise ValueError(f"{given!r} cannot be both the class and the weights.")
        column = names[place_of(given, names)]
    elif isinstance(given, pd.Series) and given.index.is_unique:
        given = given.loc[frame.index] if frame.index.isin(given.index).all() else given
    given = given if column is None else frame[column]
    if len(given) != len(frame):
        raise ValueError(f"weights= has {len(given)} numbers for {len(frame)} rows.")
    cells = pd.Series(given, name="weights").set_axis(frame.index)
    numbers = encode_column(cells, "number")[1]
    if len(bad := cells[~(numbers >= 0)]):
        raise ValueError(
            f"A weight is a number that is 0 or more, but row {bad.index[0]} has {bad.iloc[0]}."
        )
    if not numbers.any():
        raise ValueError("All the weights are zero, so the table has no rows.")
    return numbers, column


def weighed(frame: pd.DataFrame, weights: Weights, target: Hashable) -> tuple[pd.DataFrame, Array]:
    """The rows that weigh something, without a column of weights, and each row's weight."""
    numbers, column = row_weights(frame, weights, target)
    if column is not None:
        frame = frame.drop(columns=[column])
    return (frame, numbers) if numbers.all() else (frame[numbers > 0], numbers[numbers > 0])


def as_frame(table: Table, columns: Sequence[Hashable] | None = None) -> pd.DataFrame:
    """Any table as a DataFrame. `columns` may leave out the name of the class."""
    frame = table if isinstance(table, pd.DataFrame) else _from_rows(table)
    if columns is not None and len(frame):
        names = list(columns)
        if len(names) == frame.shape[1] - 1:
            names.append("class")
        if len(names) != frame.shape[1]:
            raise ValueError(f"columns= has {len(columns)} names for {frame.shape[1]} columns.")
        frame = frame.set_axis(names, axis="columns")
    if not frame.columns.is_unique:
        name = Counter(frame.columns).most_common(1)[0][0]
        raise ValueError(f"The column name {name!r} is repeated. Give each column its own name.")
    return frame


def place_of(name: Hashable, names: Sequence[Hashable]) -> int:
    if name not in names:
        raise ValueError(f"There is no column {name!r}. Choose from {list(names)}.")
    return names.index(name)


def listed(names: Names) -> list[Hashable]:
    """One name, several or none, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _from_rows(table: Any) -> pd.DataFrame:
    if isinstance(table, str | Mapping) or not isinstance(table, Iterable):
        raise ValueError(
            f"A table is a DataFrame or a list of rows, not a {type(table).__name__}. "
            "dl.load(name) gives a built-in table and dl.read(path) reads a file."
        )
    if isinstance(table, np.ndarray) and table.ndim == 2:
        return pd.DataFrame(table)
    rows = list(table)
    if rows and all(map(has_names, rows)):
        names = list(dict.fromkeys(name for row in rows for name, _ in row.items()))
        return as_frame([[row.get(name) for name in names] for row in rows], names)
    for index, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray | pd.Series):
            raise ValueError(
                f"Expected a list of rows, but item {index} is {row!r}. "
                "Write a single row inside its own list: [[...]]."
            )
        if len(row) != len(rows[0]):
            raise ValueError(
                f"Rows must be of equal length, but row {index} has {len(row)} cells "
                f"and row 0 has {len(rows[0])}."
            )
    return pd.DataFrame(dict(enumerate(map(_column, zip(*rows, strict=True)))))


def has_names(row: Any) -> bool:
    """Whether a row's cells are labelled. A Series that only counts its cells from 0 is not."""
    if isinstance(row, pd.Series):
        return not row.index.equals(pd.RangeIndex(len(row)))
    return isinstance(row, Mapping)


def _column(cells: tuple[Any, ...]) -> pd.Series:
    # Left to itself, pandas would turn whole-number codes into floats beside a None.
    has_fraction = any(isinstance(cell, float | np.floating) and cell == cell for cell in cells)
    too_large = has_fraction and any(type(cell) is int and abs(cell) > 2**63 for cell in cells)
    return pd.Series(cells, dtype=None if has_fraction and not too_large else object)
