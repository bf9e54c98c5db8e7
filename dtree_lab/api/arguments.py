"""Checking what users pass, so that a mistake gets a message that names it."""

import re
import reprlib
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, TypeAlias, Unpack

import numpy as np
import pandas as pd

from dtree_lab.data.columns import UNSEEN, Column, encode_like
from dtree_lab.data.dataset import Dataset, Schema, encode
from dtree_lab.data.frames import ColumnOptions, Table, listed
from dtree_lab.data.spelling import as_number
from dtree_lab.learn.nodes import Condition
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import MIN_WEIGHT, Array

Where: TypeAlias = Mapping[Any, Any] | None

NOT_IN_RANGE = {  # by whether it must be whole, has a lower limit, and has an upper limit
    (False, False, False): "{name} must be a number, not {value}.",
    (False, True, False): "{name} must be a number of at least {low:,}, not {value}.",
    (False, True, True): "{name} must be a number from {low:g} to {high:g}, not {value}.",
    (True, True, False): "{name} must be a whole number of at least {low:,}, not {value}.",
    (True, True, True): "{name} must be a whole number from {low:,} to {high:,}, not {value}.",
}
COUNTS_SHAPE = {  # by the number of axes
    1: "counts= needs one number for each class, as in counts=[9, 5].",
    2: "counts= needs a list of class counts for each branch, as in counts=[[2, 3], [4, 0]].",
}


def number(name: str, value: Any, low: float, high: float = np.inf, whole: bool = False) -> None:
    """Refuse anything but a number from `low` to `high`."""
    is_number = issubclass(type(value), Real) and abs(value) < 1e300
    if not is_number or not low <= value <= high or (whole and value % 1):
        sentence = NOT_IN_RANGE[whole, low > -np.inf, high < np.inf]
        raise ValueError(sentence.format(name=name, low=low, high=high, value=reprlib.repr(value)))


def bits_per_unit(base: float) -> float:
    if not isinstance(base, Real) or not 1 < base < np.inf:
        raise ValueError(f"base= must be a number above 1, such as 2 or 10, not {base!r}.")
    return float(np.log2(base))


def one_of(**given: Any) -> None:
    """Refuse all but exactly one of these arguments."""
    if sum(value is not None for value in given.values()) != 1:
        names = [name if name == "table" else f"{name}=" for name in given]
        raise ValueError(f"Give exactly one of {', '.join(names)}.")


def without_table(where: Where, options: ColumnOptions) -> None:
    """Refuse the keywords that need a table, so that none is silently ignored."""
    for name, value in {"where": where or None, **options}.items():
        if value is not None:
            raise ValueError(f"{name}= works only with a table.")


def rows_or_counts(
    table: Any, counts: Any, axes: int, where: Where, options: ColumnOptions
) -> Subset:
    """The rows at a node of a table. Counts become a table too, so nothing else knows of them."""
    one_of(table=table, counts=counts)
    if counts is None:
        return rows_of(table, where, **options)
    without_table(where, options)
    weights = np.atleast_2d(count_array(counts, axes))
    branch, label = np.indices(weights.shape).reshape(2, -1)
    values, classes = (tuple(range(1, n + 1)) for n in weights.shape)
    schema = Schema((Column("A", values),), Column("these counts", classes), 1)
    return Subset.whole(Dataset(schema, branch[None] * 1.0, label, label, weights.ravel()))


def count_array(counts: Any, axes: int) -> Array:
    """Counts as `[class]` or `[branch, class]`."""
    try:
        array = np.array(list(counts.values()) if isinstance(counts, Mapping) else counts, float)
    except (TypeError, ValueError):
        array = np.zeros(())
    if array.ndim != axes:
        raise ValueError(COUNTS_SHAPE[axes])
    for place in np.argwhere(~(np.isfinite(array) & (array >= 0))):
        at = "".join(f"[{index}]" for index in place)
        raise ValueError(
            f"A count must be finite and not negative, but counts{at} is {array[*place]:g}."
        )
    if not array.sum() > 0:
        raise ValueError("The counts add up to 0, so there are no rows to measure.")
    # Only proportions matter, and tiny ones must not be mistaken for rounding error.
    return array * 2.0**40 / array.sum() if array[array > 0].min() <= MIN_WEIGHT else array


def cost_matrix(schema: Schema, costs: Any) -> Array:
    """`costs=` as [true class, predicted class]."""
    matrix = 1 - np.eye(len(schema.classes))
    given = costs.stack() if isinstance(costs, pd.DataFrame) else costs
    pairs = dict(given.items()) if hasattr(given, "items") else {None: 0}
    for pair, cost in pairs.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise ValueError("costs= takes a dict of {(true class, predicted class): cost}.")
        codes = encode_like(schema.target, pd.Series(pair, dtype=object))
        if not (codes >= 0).all():
            raise ValueError(f"costs= names {pair!r}, but the classes are {list(schema.classes)}.")
        true, predicted = codes.astype(int)
        number(f"The cost of {pair!r}", cost, 0, 0 if true == predicted else np.inf)
        matrix[true, predicted] = cost
    return matrix


def rows_of(
    table: Table | Dataset, where: Where = None, **options: Unpack[ColumnOptions]
) -> Subset:
    """The rows of a table that reach the node at `where`."""
    rows = Subset.whole(encode(table, **options))
    for condition in conditions(rows.data.schema, where):
        rows = rows.narrowed(condition)
    if not len(rows.placed):
        raise ValueError(f"No rows meet where={where!r}.")
    return rows


def encode_either(table: Table | Dataset, **options: Unpack[ColumnOptions]) -> Dataset:
    """The table with a class or, if its target cannot be one, with an amount."""
    try:
        return encode(table, **options)
    except ValueError as as_class:
        try:
            return encode(table, **options, amounts=True)
        except ValueError:
            raise as_class from None


def cut_options(
    feature: Hashable, threshold: float | None, options: ColumnOptions
) -> ColumnOptions:
    """Asking for a threshold says that the feature is a number, even if it looks like codes."""
    if threshold is None:
        return options
    number("threshold=", threshold, -np.inf)
    return {**options, "numeric": [*listed(options.get("numeric")), feature]}


def conditions(schema: Schema, where: Where) -> list[Condition]:
    """`{"outlook": "sunny", "humidity": ["> 70", "<= 90"]}` as conditions, in that order."""
    if not isinstance(where, Mapping | None):
        raise ValueError(f'where= takes a dict such as {{"outlook": "sunny"}}, not {where!r}.')
    found = []
    for name, wanted in (where or {}).items():
        index = schema.place(name)
        if schema.features[index].is_numeric:
            found += [_side(name, index, side) for side in listed(wanted)]
            continue
        feature, cells = schema.features[index], pd.Series(listed(wanted), dtype=object, name=name)
        codes = encode_like(feature, cells)
        for value in cells[np.isnan(codes) | (codes == UNSEEN)]:
            known = list(feature.categories[:20])
            raise ValueError(f"Column {name!r} has no value {value!r}. Choose from {known}.")
        found.append(Condition(index, tuple(codes.astype(int).tolist())))
    return found


def _side(name: Hashable, index: int, side: Any) -> Condition:
    match = re.fullmatch(r"\s*(<=|≤|>)([^=]+)", str(side))
    threshold = as_number(match[2]) if match else None
    if match is None or threshold is None or np.isnan(threshold):
        raise ValueError(f'{name!r} holds numbers: write "<= 77.5" or "> 77.5", not {side!r}.')
    return Condition(index, threshold=threshold, above=match[1] == ">")
