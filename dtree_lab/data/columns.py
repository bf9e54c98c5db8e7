"""The one rule that says whether a column holds numbers or categories."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.arrays import NumpyExtensionArray

from dtree_lab.data.spelling import (
    GAP,
    MOST_CODES,
    as_number,
    digits_and_unit,
    is_gap,
    spelling,
    unit_spelling,
    zeros_matter,
)
from dtree_lab.measures import Array

Kind = Literal["number", "category"]

UNSEEN = -1


@dataclass(frozen=True)
class Column:
    """A feature or the class. Categories are coded by their place in `values`."""

    name: Hashable
    values: tuple[Any, ...] | None = None
    unit: str = ""  # what followed or preceded the numbers in the file, such as "min" or "$"

    @property
    def is_numeric(self) -> bool:
        return self.values is None

    @property
    def categories(self) -> tuple[Any, ...]:
        return self.values or ()

    def show(self, cell: float) -> str:
        """An encoded cell as the text that a person reads."""
        if np.isnan(cell):
            return GAP
        return show_number(cell) if self.is_numeric else str(self.categories[int(cell)])


def show_number(number: float) -> str:
    """Enough digits to tell values apart, without the noise of binary fractions."""
    return f"{number + 0.0:.15g}"


def encode_column(cells: pd.Series, kind: Kind | None = None) -> tuple[Column, Array]:
    """A column's description, and its cells as floats: numbers or codes, NaN for gaps."""
    name, dtype = cells.name, cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        kind = kind or "category"
    elif dtype.kind == "f":
        kind = kind or "number"
    if kind == "number" and dtype.kind in "fiub":
        return _numeric_column(cells, cells.to_numpy(float, na_value=np.nan))

    places, distinct = _distinct(cells)
    if kind != "category":
        # As far as the first value that is not a number.
        numbers: list[Any] = list(takewhile(lambda n: n is not None, map(as_number, distinct)))
        if len(numbers) < len(distinct) and kind == "number":
            word = distinct[len(numbers)]
            row = cells.index[int(np.argmax(places == len(numbers)))]
            raise ValueError(f"Column {name!r} should hold numbers, but row {row} has {word!r}.")
        if len(numbers) == len(distinct):
            present = {number for number in numbers if number == number}
            if kind == "number" or not (are_codes(present) or zeros_matter(distinct, len(present))):
                return _numeric_column(cells, _spread(numbers, places))
            distinct = [None if np.isnan(n) else v for v, n in zip(distinct, numbers, strict=True)]
    values, codes = _categories(distinct)
    return Column(name, values), _spread(codes, places)


def encode_like(column: Column, cells: pd.Series) -> Array:
    """New cells in the coding of a known column; a category it lacks becomes UNSEEN."""
    if column.is_numeric:
        return encode_column(_bare_numbers(column, cells), "number")[1]
    places, distinct = _distinct(cells)
    if (unit := _unit(cells)) and cells.dtype.kind == "f":  # this file held only "2 km" and "5 km"
        distinct = [f"{show_number(number)} {unit}" for number in distinct]
    exact = {str(value).strip(): code for code, value in enumerate(column.categories)}
    keys = list(map(spelling, column.categories))
    uses = Counter(keys)  # where training kept AA and Aa apart, aa is neither of them
    loose = {key: code for code, key in enumerate(keys) if uses[key] == 1}
    sorts = set(map(_sort, column.categories))
    codes, given = [], []
    for value in distinct:
        number = as_number(value)
        if is_gap(value) or (sorts == {float} and number != number):
            codes.append(np.nan)
        else:
            codes.append(exact.get(str(value).strip(), loose.get(spelling(value), UNSEEN)))
            given.append(value)
    if keys and given and sorts.isdisjoint(map(_sort, given)):
        raise ValueError(
            f"Column {column.name!r} held values like {column.categories[0]!r} in training, "
            f"but here it holds values like {given[0]!r}."
        )
    return _spread(codes, places)


def _sort(value: Any) -> type:
    """Whether a category is a truth value, a number or a word, however it is typed."""
    if spelling(value) in ("true", "false"):
        return bool
    return str if as_number(value) is None else float


def _unit(cells: pd.Series) -> str:
    """The unit that `read` took from this column's numbers."""
    return str(cells.attrs.get("units", {}).get(cells.name, ""))


def _bare_numbers(column: Column, cells: pd.Series) -> pd.Series:
    """The cells without the unit that they had in training. True and False are 1 and 0."""
    distinct = _distinct(cells)[1] if cells.dtype.kind == "O" else []
    texts = [value for value in distinct if column.unit and isinstance(value, str)]
    parts = {text: found for text in texts if (found := digits_and_unit(text))}
    for unit in [_unit(cells), *(unit for _, unit in parts.values())]:
        if unit and column.unit and unit_spelling(unit) != unit_spelling(column.unit):
            raise ValueError(
                f"Column {column.name!r} was in {column.unit!r} in training, but here it is in "
                f"{unit!r}. Convert these numbers to {column.unit!r}."
            )
    bare: dict[Any, Any] = {text: digits for text, (digits, _) in parts.items()}
    bare |= {value: int(value) for value in distinct if isinstance(value, bool | np.bool_)}
    return cells.map(lambda cell: bare.get(cell, cell)) if bare else cells


def _distinct(cells: pd.Series) -> tuple[Array, list[Any]]:
    """Each cell's place among the distinct values (-1 where null), and those values in order."""
    array = cells.array
    if isinstance(array, pd.Categorical):
        return array.codes, array.categories.tolist()
    try:
        places, distinct = pd.factorize(
            np.asarray(array) if type(array) is NumpyExtensionArray else array
        )
    except TypeError:
        raise ValueError(f"Column {cells.name!r} has a list or a dict in a cell.") from None
    return places, list(distinct.tolist())


def are_codes(numbers: set[float], most: int = MOST_CODES) -> bool:
    """Whether the numbers fill 0..k or 1..k, with few values. No numbers at all count too."""
    size = len(numbers)
    return size <= most and numbers in (set(range(size)), set(range(1, size + 1)))


def _categories(distinct: Sequence[Any]) -> tuple[tuple[Any, ...], list[float]]:
    """The values that are not gaps, and each one's code. Values that print alike are one."""
    first: dict[Hashable, tuple[int, Any]] = {}
    mixed = len({type(value) for value in distinct if not is_gap(value)}) > 1

    def key(value: Any) -> str:
        return spelling(value) if mixed and _sort(value) is not str else str(value).strip()

    codes = [
        np.nan if is_gap(value) else first.setdefault(key(value), (len(first), value))[0]
        for value in distinct
    ]
    return tuple(_whole(value) for _, value in first.values()), codes


def _whole(value: Any) -> Any:
    """A gap in a column of codes makes pandas write 1 as 1.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _spread(per_value: Sequence[float], places: Array) -> Array:
    return np.array([*per_value, np.nan])[places]


def _numeric_column(cells: pd.Series, numbers: Array) -> tuple[Column, Array]:
    if np.isinf(numbers).any():
        row = cells.index[int(np.isinf(numbers).argmax())]
        raise ValueError(f"Column {cells.name!r} has a too large or infinite number in row {row}.")
    return Column(cells.name, unit=_unit(cells)), numbers
