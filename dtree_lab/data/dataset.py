"""A table as arrays, which is all that learning ever sees."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab.data.columns import UNSEEN, Column, Kind, are_codes, encode_column, encode_like
from dtree_lab.data.frames import (
    Names,
    Table,
    Weights,
    as_frame,
    has_names,
    listed,
    place_of,
    weighed,
)
from dtree_lab.data.spelling import MOST_CODES, as_number
from dtree_lab.measures import Array

MOST_CLASSES = 250  # a tree keeps a count of each class at each node
MOST_NUMBERED_CLASSES = 30  # more numbers than this, in the class column, are an amount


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
    frame, copies = weighed(frame, weights, target)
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
    frame, copies = weighed(frame, weights, schema.target.name)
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
    if not isinstance(given, pd.DataFrame) and not has_names(next(iter(given), None)):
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
