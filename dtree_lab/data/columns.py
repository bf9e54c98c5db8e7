"""The one rule that says whether a column holds numbers or categories, and what is a gap."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from dtree_lab.measures import Array

Kind = Literal["number", "category"]

GAP = "?"
UNSEEN = -1
MOST_CODES = 5
GAPS_AMONG_NUMBERS = frozenset({"na", "n/a", "nan", "#n/a"})


@dataclass(frozen=True)
class Column:
    """A feature or the class. Categories are coded by their place in `values`."""

    name: Hashable
    values: tuple[Any, ...] | None = None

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


def is_gap(value: Any) -> bool:
    return value.strip() in ("", GAP) if isinstance(value, str) else pd.isna(value) is True


def as_number(value: Any) -> float | None:
    """The number that a cell spells, NaN for a gap among numbers, None for anything else."""
    if isinstance(value, bool | np.bool_):
        return None
    if is_gap(value):
        return np.nan
    if isinstance(value, str):
        if value.strip().lower() in GAPS_AMONG_NUMBERS:
            return np.nan
        if "_" in value:  # Python reads 18_25 as 1825; a person means a range
            return None
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def value_key(value: Any) -> Hashable:
    """What spellings of one value share: "1" with 1 and 1.0, "false" with False."""
    text = str(value).strip()
    if text.lower() in ("true", "false"):
        return (text.lower(),)  # in a tuple, since True equals 1
    number = as_number(value)
    if number is None or not abs(number) < 2**53:  # longer codes would lose digits as floats
        return text
    return number


def encode_column(cells: pd.Series, kind: Kind | None = None) -> tuple[Column, Array]:
    """A column's description, and its cells as floats: numbers or codes, NaN for gaps."""
    name, dtype = cells.name, cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        kind = kind or "category"
    elif dtype.kind == "f":
        kind = kind or "number"
    if kind == "number" and dtype.kind in "fiub":
        return Column(name), _finite(cells, cells.to_numpy(float, na_value=np.nan))

    places, distinct = _distinct(cells)
    if kind != "category":
        numbers = _numbers(distinct)
        if len(numbers) < len(distinct) and kind == "number":
            word = distinct[len(numbers)]
            row = cells.index[int(np.argmax(places == len(numbers)))]
            raise ValueError(f"Column {name!r} should hold numbers, but row {row} has {word!r}.")
        if len(numbers) == len(distinct):
            if kind == "number" or not _are_codes(numbers):
                return Column(name), _finite(cells, _spread(numbers, places))
            distinct = [None if np.isnan(n) else v for v, n in zip(distinct, numbers, strict=True)]
    values, codes = _categories(distinct)
    return Column(name, values), _spread(codes, places)


def encode_like(column: Column, cells: pd.Series) -> Array:
    """New cells in the coding of a known column; a category it lacks becomes UNSEEN."""
    if column.is_numeric:
        return encode_column(cells, "number")[1]
    places, distinct = _distinct(cells)
    keys = {value_key(value): code for code, value in enumerate(column.categories)}
    spellings = {str(value): code for code, value in enumerate(column.categories)}
    sorts = {type(key) for key in keys}
    codes, given = [], []
    for value in distinct:
        number = as_number(value)
        if is_gap(value) or (sorts == {float} and number != number):
            codes.append(np.nan)
        else:
            codes.append(spellings.get(str(value), keys.get(value_key(value), UNSEEN)))
            given.append(value)
    if keys and given and sorts.isdisjoint(type(value_key(value)) for value in given):
        raise ValueError(
            f"Column {column.name!r} held values like {column.categories[0]!r} in training, "
            f"but here it holds values like {given[0]!r}."
        )
    return _spread(codes, places)


def _distinct(cells: pd.Series) -> tuple[Array, list[Any]]:
    """Each cell's place among the distinct values (-1 where null), and those values in order."""
    array = cells.array
    if isinstance(array, pd.Categorical):
        return array.codes, array.categories.tolist()
    try:
        places, distinct = pd.factorize(array)
    except TypeError:
        raise ValueError(f"Column {cells.name!r} has a list or a dict in a cell.") from None
    return places, list(distinct.tolist())


def _numbers(distinct: Sequence[Any]) -> list[float]:
    """The values as numbers, as far as the first that is not one."""
    numbers = []
    for value in distinct:
        number = float(value) if type(value) is int else as_number(value)
        if number is None:
            break
        numbers.append(number)
    return numbers


def _are_codes(numbers: Sequence[float]) -> bool:
    """Whether the numbers fill 0..k or 1..k, with few values. Nothing but gaps counts too."""
    present = {number for number in numbers if number == number}
    size = len(present)
    return size <= MOST_CODES and present in (set(range(size)), set(range(1, size + 1)))


def _categories(distinct: Sequence[Any]) -> tuple[tuple[Any, ...], list[float]]:
    """The values that are not gaps, and each one's code. Values that print alike are one."""
    first: dict[Hashable, tuple[int, Any]] = {}
    mixed = len({type(value) for value in distinct if not is_gap(value)}) > 1
    key = value_key if mixed else lambda value: str(value).strip()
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


def _finite(cells: pd.Series, numbers: Array) -> Array:
    if np.isinf(numbers).any():
        row = cells.index[int(np.isinf(numbers).argmax())]
        raise ValueError(f"Column {cells.name!r} has an infinite number in row {row}.")
    return numbers
