"""A table as arrays, which is all that learning ever sees."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from dtree_lab.data.columns import UNSEEN, Column, Kind, are_codes, encode_column, encode_like
from dtree_lab.data.spelling import MOST_CODES, as_number
from dtree_lab.measures import Array

Table: TypeAlias = pd.DataFrame | Sequence[Sequence[Any]] | Sequence[Mapping[Any, Any]] | Array
Names: TypeAlias = Hashable | Iterable[Hashable]
Weights: TypeAlias = Hashable | Sequence[float] | Array | pd.Series

MOST_CLASSES = 250  # a tree keeps a count of each class at each node
MOST_NUMBERED_CLASSES = 30  # more numbers than this, in the class column, are an amount


class ColumnOptions(TypedDict, total=False):
    """The keywords of everything that takes a table."""

    target: Hashable
    columns: Sequence[Hashable] | None
    categorical: Names
    numeric: Names
    weights: Weights


@dataclass(frozen=True)
class Schema:
    """What a model remembers of its table: the features, the class and where the class stood."""

    features: tuple[Column, ...]
    target: Column
    target_place: int

    @property
    def classes(self) -> tuple[Any, ...]:
        return self.target.categories

    @property
    def names(self) -> list[Hashable]:
        return [feature.name for feature in self.features]

    def place(self, name: Hashable) -> int:
        """The index of the feature of that name."""
        if name == self.target.name:
            raise ValueError(f"{name!r} is the class, not a feature: choose from {self.names}.")
        return place_of(name, self.names)


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    cells: Array  # [feature, row]: a number, a category's code, or NaN for a gap
    labels: Array  # [row]: the class's code, or the amount
    row_names: Array
    weights: Array = field(default_factory=lambda: np.ones(0))  # [row]: ones unless given

    def __post_init__(self) -> None:
        if not len(self.weights):
            object.__setattr__(self, "weights", np.ones(len(self.labels)))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.schema.classes)

    def take(self, rows: Array) -> "Dataset":
        cells = self.cells.take(rows, axis=1)
        labels, row_names = self.labels[rows], self.row_names[rows]
        return Dataset(self.schema, cells, labels, row_names, self.weights[rows])

    def select(self, features: list[int]) -> "Dataset":
        columns = tuple(self.schema.features[index] for index in features)
        schema = Schema(columns, self.schema.target, len(columns))
        return replace(self, schema=schema, cells=self.cells[features])

    def without_unseen(self) -> "Dataset":
        """With a missing value in place of each that the model never saw."""
        unseen = unseen_cells(self.schema, self.cells)
        return replace(self, cells=np.where(unseen, np.nan, self.cells))

    def class_counts(self) -> Array:
        """[class]: the weight of its rows. Amounts are all one class."""
        if self.schema.target.is_numeric:
            return np.array([self.weights.sum()])
        return np.bincount(self.labels, self.weights, self.n_classes)

    def to_frame(self) -> pd.DataFrame:
        """The table again, class last, with kinds and the order of values pinned in its dtypes."""
        columns = zip(
            (*self.schema.features, self.schema.target), (*self.cells, self.labels), strict=True
        )
        decoded = {column.name: _decode(column, cells) for column, cells in columns}
        frame = pd.DataFrame(decoded, index=self.row_names)
        if units := {column.name: column.unit for column in self.schema.features if column.unit}:
            frame.attrs["units"] = units
        return frame


def encode(
    table: Table | Dataset,
    target: Hashable = None,
    columns: Sequence[Hashable] | None = None,
    categorical: Names = None,
    numeric: Names = None,
    weights: Weights = None,
    amounts: bool = False,
) -> Dataset:
    """The table as arrays, without rows that lack a class or weigh nothing.

    With `amounts`, the target is a number to predict, and not a class.
    """
    if isinstance(table, Dataset):
        return table
    frame = as_frame(table, columns)
    if not len(frame) or not frame.shape[1]:
        raise ValueError("The table has no rows.")
    frame, copies = _weighed(frame, weights, target)
    names = frame.columns.tolist()
    place = len(names) - 1 if target is None else place_of(target, names)
    kinds = _kinds(names, categorical, numeric)
    answer, labels = _encode_target(frame[names[place]], kinds.get(place), amounts)
    if not (labelled := ~np.isnan(labels)).all():
        frame, labels, copies = frame[labelled], labels[labelled], copies[labelled]
    features: list[Column] = []
    cells = np.empty((len(names) - 1, len(frame)))
    for index, name in enumerate(names):
        if index != place:
            kind = kinds.get(index) or ("number" if amounts and _is_scale(frame[name]) else None)
            feature, cells[len(features)] = encode_column(frame[name], kind)
            features.append(feature)
    schema = Schema(tuple(features), answer, place)
    labels = labels if amounts else labels.astype(np.intp)
    return Dataset(schema, cells, labels, frame.index.to_numpy(), copies)


def encode_rows(schema: Schema, rows: Table | Mapping[Any, Any]) -> Array:
    """`cells[feature, row]` of new rows in a model's coding. Their class, if given, is ignored."""
    return _cells(schema, _matched(schema, rows))


def encode_labelled(schema: Schema, table: Table | Dataset, weights: Weights = None) -> Dataset:
    """New rows with their class, in a model's coding. A class that it never saw is UNSEEN."""
    if isinstance(table, Dataset):
        return table
    frame = _matched(schema, table)
    if schema.target.name not in frame.columns:
        raise ValueError(f"These rows lack the class column {schema.target.name!r}.")
    if weights is None and frame.attrs.get("weights") in schema.names:
        weights = np.ones(len(frame))  # this model takes that column as a feature
    frame, copies = _weighed(frame, weights, schema.target.name)
    labels = encode_like(schema.target, frame[schema.target.name])
    known = np.flatnonzero(~np.isnan(labels))
    if not len(known):
        raise ValueError("The table has no rows with a class.")
    frame = frame.iloc[known]
    labels = labels[known] if schema.target.is_numeric else labels[known].astype(np.intp)
    cells = _cells(schema, _matched(schema, frame))
    return Dataset(schema, cells, labels, frame.index.to_numpy(), copies[known])


def unseen_cells(schema: Schema, cells: Array) -> Array:
    """`[feature, row]`: whether that cell holds a category that the model never saw."""
    is_category = np.array([not feature.is_numeric for feature in schema.features], bool)
    return np.asarray((cells == UNSEEN) & is_category[:, None])


def is_amount(values: Sequence[Any], n_rows: int) -> bool:
    """Whether a target's distinct values are measurements, as prices are, and not classes."""
    numbers = {as_number(value) for value in values[: MOST_CLASSES + 1]}
    present = {number for number in numbers if number is not None and np.isfinite(number)}
    if None in numbers or are_codes(present, most=10):
        return False
    has_fractions, seldom_repeat = any(n % 1 for n in present), 2 * len(present) > n_rows
    if has_fractions and seldom_repeat:
        return len(present) > 2
    return len(present) > (MOST_CODES if has_fractions or seldom_repeat else MOST_NUMBERED_CLASSES)


def _is_scale(cells: pd.Series) -> bool:
    """Whether a column holds three or more whole numbers. A regression cuts x = 1, 2, 3, 4."""
    is_whole = pd.api.types.infer_dtype(cells) == "integer"
    return is_whole and cells.nunique() > 2


def _encode_target(cells: pd.Series, kind: Kind | None, amounts: bool) -> tuple[Column, Array]:
    name = cells.name
    if kind == ("category" if amounts else "number"):
        raise ValueError(
            f"{name!r} is what the tree predicts. A class is always a category, "
            "and the amount of dl.regression_tree is always a number."
        )
    try:
        column, labels = encode_column(cells, "number" if amounts else "category")
    except ValueError as error:
        advice = " To predict a class, use dl.cart." if amounts else ""
        raise ValueError(f"{error}{advice}") from None
    if np.isnan(labels).all():
        raise ValueError(f"The class column {name!r} is empty. Name another with target=.")
    classes, insisted = column.categories, kind or isinstance(cells.dtype, pd.CategoricalDtype)
    if not insisted and is_amount(classes, len(cells)):
        raise ValueError(
            f"{name!r} holds {len(classes):,} different numbers, so it is an amount and not a "
            "class. To predict an amount, use dl.regression_tree. If the class is another column, "
            f"name it with target=. If each number is a class, add categorical=[{name!r}]."
        )
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"{name!r} has {len(classes):,} classes, and the limit is {MOST_CLASSES:,}. "
            "If the class is another column, name it with target=."
        )
    return column, labels


def row_weights(frame: pd.DataFrame, weights: Weights, target: Hashable = None) -> Array:
    """A weight for every row, from a column or as given. Ones, if there are none."""
    given: Any = weights
    if (name := _weights_column(frame, weights, target)) is not None:
        given = frame[name]
    elif weights is None:
        return np.ones(len(frame))
    elif isinstance(given, pd.Series) and given.index.is_unique:
        given = given.loc[frame.index] if frame.index.isin(given.index).all() else given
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
    return numbers


def _weights_column(frame: pd.DataFrame, weights: Any, target: Hashable) -> Hashable:
    """The column that `weights` names, or else the one that `read` marked."""
    names = frame.columns.tolist()
    if weights is None:
        marked: Hashable = frame.attrs.get("weights")
        return marked if marked in names and marked != target else None
    if pd.api.types.is_list_like(weights):
        return None
    if weights == target or names == [weights]:
        raise ValueError(f"{weights!r} cannot be both the class and the weights.")
    return names[place_of(weights, names)]


def _weighed(frame: pd.DataFrame, weights: Weights, target: Hashable) -> tuple[pd.DataFrame, Array]:
    """The rows that weigh something, without a column of weights, and each row's weight."""
    numbers = row_weights(frame, weights, target)
    if (name := _weights_column(frame, weights, target)) is not None:
        frame = frame.drop(columns=[name])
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
    if rows and all(map(_has_names, rows)):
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


def _has_names(row: Any) -> bool:
    """Whether a row's cells are labelled. A Series that only counts its cells from 0 is not."""
    if isinstance(row, pd.Series):
        return not row.index.equals(pd.RangeIndex(len(row)))
    return isinstance(row, Mapping)


def _column(cells: tuple[Any, ...]) -> pd.Series:
    # Left to itself, pandas would turn whole-number codes into floats beside a None.
    has_fraction = any(isinstance(cell, float | np.floating) and cell == cell for cell in cells)
    too_large = has_fraction and any(type(cell) is int and abs(cell) > 2**63 for cell in cells)
    return pd.Series(cells, dtype=None if has_fraction and not too_large else object)


def _kinds(names: Sequence[Hashable], categorical: Names, numeric: Names) -> dict[int, Kind]:
    kinds: dict[int, Kind] = {place_of(name, names): "category" for name in listed(categorical)}
    for name in listed(numeric):
        if kinds.setdefault(place_of(name, names), "number") != "number":
            raise ValueError(f"Column {name!r} is named in both categorical= and numeric=.")
    return kinds


def _matched(schema: Schema, rows: Table | Mapping[Any, Any]) -> pd.DataFrame:
    """New rows under the model's column names: by name where they have names, else by place."""
    given: Any = [rows] if isinstance(rows, Mapping | pd.Series) else rows
    frame, names = as_frame(given), schema.names
    if not isinstance(given, pd.DataFrame) and not len(frame):
        return pd.DataFrame(columns=names)
    if not isinstance(given, pd.DataFrame) and not _has_names(next(iter(given), None)):
        if frame.shape[1] == len(names) + 1:
            names.insert(schema.target_place, schema.target.name)
        if frame.shape[1] != len(names):
            raise ValueError(f"A row needs a cell for each of {names}, not {frame.shape[1]} cells.")
        return frame.set_axis(names, axis="columns")
    if frame.index.name in names and frame.index.name not in frame.columns:
        frame = frame.assign(**{str(frame.index.name): frame.index})  # it was taken for row names
    if lacking := [name for name in names if name not in frame.columns]:
        raise ValueError(f"These rows lack the column {', '.join(map(repr, lacking))}.")
    return frame


def _cells(schema: Schema, frame: pd.DataFrame) -> Array:
    cells = [encode_like(feature, frame[feature.name]) for feature in schema.features]
    return np.array(cells).reshape(len(cells), len(frame))


def _decode(column: Column, cells: Array) -> Any:
    if column.is_numeric:
        return cells
    codes = np.nan_to_num(cells, nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, pd.Index(column.categories))
