"""From a column of text to numbers or categories, however the values were typed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab.data import spelling as spelt
from dtree_lab.data.columns import are_codes
from dtree_lab.data.dataset import is_amount
from dtree_lab.data.grid import Grid
from dtree_lab.data.question import Choice, Name, Question, ReadOptions
from dtree_lab.data.spelling import GAP, MOST_CODES, as_number, is_gap, spelling
from dtree_lab.data.wording import listing
from dtree_lab.measures import Array

NO_NUMBER = spelt.GAPS_AMONG_NUMBERS | {"", "?", "-", "--", "—", "–", "/", "null"}
LABEL = re.compile(r"\n(?:0\d++|\d{16,99}+)(?!.)")  # as a number, this would lose digits
BARE = re.compile(r"(?:\n(?:-?[0-9]++(?:\.[0-9]++)?+(?:e[-+]?[0-9]++)?+|\??))++")
WHOLE = re.compile(r"(?:\n(?:-?[1-9]\d{0,14}|0|\?|)(?!.))++")
DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}")
ORDINAL = re.compile(r"st|nd|rd|th|年?[级級]|[班号號组組类類型等楼樓月]")
GENOTYPE = re.compile(r"(?i:(([a-z])\2)+)|[a-z][A-Z]")  # Aa is not aa, and mW is not MW
WRITTEN_WITH = {
    ".": r"[-+]?(?:[1-9]\d{0,2}(?:[, ]\d{3})+|\d+|(?=\.\d))(?:\.\d*)?(?:[eE][-+]?\d+)?",
    ",": r"[-+]?(?:[1-9]\d{0,2}(?:[. ]\d{3})+|\d+)(?:,\d+)?(?:[eE][-+]?\d+)?",
}
EITHER_WAY = re.compile(r"\n([-+]?[1-9]\d{0,2}([.,])\d{3})(?!.)")
THOUSANDS = re.compile(r"(?s)(?=.*\.\d\d0)(?=.*\n\d+(\n|$))")  # as in 45.000 beside 980


@dataclass(frozen=True, eq=False)
class Texts:
    """A column of a file: its distinct words in order of appearance, and each row's among them."""

    name: Name
    heading: str  # "" where the file gives none
    kind: Any  # "number", "category", "text", a list of categories, or None to decide
    words: list[str]
    places: Array
    body: Grid

    def where(self, place: int) -> str:
        """A sentence that says where a word first stands."""
        line = self.body.lines[np.argmax(self.places == place)]
        return f"Column {self.name!r} has {self.words[place]!r} on line {line}."

    @cached_property
    def n_filled(self) -> int:
        """How many cells are not empty."""
        empty = self.words.index("") if "" in self.words else -1
        return int(np.count_nonzero(self.places != empty))

    @cached_property
    def joined(self) -> str:
        """The words, each after a line break: one search of this is faster than one of each."""
        return "\n" + "\n".join(self.words)

    @cached_property
    def is_bare(self) -> bool:
        return bool(BARE.fullmatch(self.joined))

    @cached_property
    def measured(self) -> tuple[list[str], str]:
        """The words without the commonest unit, and that unit."""
        parts = [] if self.is_bare else list(map(spelt.digits_and_unit, self.words))
        units = Counter(part[1] for part in parts if part)
        if not units or ORDINAL.fullmatch(unit := units.most_common(1)[0][0]):
            return self.words, ""
        same = {other for other in units if spelt.unit_spelling(other) == spelt.unit_spelling(unit)}
        # A bare number among 52K and 31K may be in another unit, unless it is 0.
        return [
            word if not part else part[0] if part[1] in same or word == "0" else f"{word}?"
            for word, part in zip(self.words, parts, strict=True)
        ], unit

    @cached_property
    def digits(self) -> str:
        """The digits that were written as text, joined. Only these have a decimal mark in doubt."""
        if self.is_bare and not self.body.numbers:
            return self.joined
        return "\n" + "\n".join(w for w in self.measured[0] if w not in self.body.numbers)

    def proves(self, mark: str) -> bool:
        """Whether some number allows only this decimal mark, as 1,5 does and 1,234 does not."""
        this, other = WRITTEN_WITH[mark], WRITTEN_WITH["," if mark == "." else "."]
        is_possible = mark == "." or not self.is_bare
        return is_possible and bool(re.search(rf"\n(?!{other}(?!.)){this}(?!.)", self.digits))


def is_no_number(word: str) -> bool:
    return word.lower() in NO_NUMBER


def to_number(word: str, decimal: str) -> float | None:
    """NaN for a gap, and None for a word. A number that allows only the other mark takes that."""
    for mark in ".," if decimal == "." else ",.":
        if re.fullmatch(WRITTEN_WITH[mark], word):
            return float(re.sub("[, ]" if mark == "." else "[. ]", "", word).replace(",", "."))
    return np.nan if is_no_number(word) else None


def typed_table(columns: list[Texts], options: ReadOptions, notes: list[str]) -> pd.DataFrame:
    """The columns as numbers or categories. The numbers' units are in the table's `attrs`."""
    cells, units = {}, {}
    for column in columns:
        numbers = _numbers(column, options.get("decimal"), columns, notes)
        is_class = numbers is not None and column is columns[-1] and not column.kind
        is_class = is_class and not is_amount(np.asarray(numbers).tolist(), len(column.places))
        if numbers is None or is_class and column.measured[1]:  # a class of "2 stars" stays so
            cells[column.name] = _word_cells(column, options.get("merge", True), notes)
        else:
            cells[column.name] = _number_cells(column, numbers, is_class)
            units[column.name] = column.measured[1] or column.body.units.get(str(column.name))
    table = pd.DataFrame(cells, copy=False)
    if any(units.values()):
        table.attrs["units"] = {name: unit for name, unit in units.items() if unit}
    return table


def _numbers(
    column: Texts, decimal: str | None, table: list[Texts], notes: list[str]
) -> Array | None:
    """Each word's number, or None if this is a column of words."""
    if column.kind not in (None, "number"):
        is_coded = column.kind == "category" and WHOLE.fullmatch(column.joined)
        return np.array(list(map(as_number, column.words))) if is_coded else None
    if not column.kind and (LABEL.search(column.joined) or not re.search(r"\d", column.joined)):
        return None
    if not (column.kind or decimal) and _are_lists(column):
        return None
    numbers, strays = _parsed(column, decimal or ".")
    if strays and not column.kind:
        _ask_about_strays(column, numbers, strays)
        return None
    if strays and np.isnan(numbers).all():
        raise ValueError(f"{column.where(strays[0])} It has no numbers for numeric=.")
    if np.isinf(numbers).any():
        raise ValueError(f"{column.where(int(np.isinf(numbers).argmax()))} That is too large.")
    if not decimal and _decimal_mark(column, table) == ",":
        numbers = _parsed(column, ",")[0]
    return None if not column.kind and _are_versions(column, numbers) else numbers


def _parsed(column: Texts, decimal: str) -> tuple[Array, list[int]]:
    """Each word's number, and the places of the words that are not numbers."""
    if column.is_bare and decimal == ".":
        words = np.array(column.words, object)
        return np.where((words == "") | (words == GAP), np.nan, words).astype(float), []
    typed = column.body.numbers
    parsed = [float(w) if w in typed else to_number(w, decimal) for w in column.measured[0]]
    return np.array(parsed, float), [place for place, n in enumerate(parsed) if n is None]


def _decimal_mark(column: Texts, table: Sequence[Texts]) -> str:
    """The mark that the column's numbers prove, or else a usual one, or else a question."""
    either = EITHER_WAY.search(column.digits)
    proved = [mark for mark in ".," if either and column.proves(mark)]
    if not either or len(proved) == 1 or column.measured[1] in ("$", "£", "¥"):
        return proved[0] if proved else "."
    word, mark = either.groups()
    # Between semicolons either mark is usual, so another column must show which this file uses.
    is_usual = any(c.proves(mark) for c in table) if column.body.sep == ";" else mark == "."
    if is_usual and not proved and not THOUSANDS.match(column.digits):
        return mark
    choices = [Choice(f"It is {to_number(word, mark):.15g}", {"decimal": mark}) for mark in ",."]
    place = column.measured[0].index(word)
    raise Question(f"{column.where(place)} It can be read in two ways.", choices)


def _number_or_category(column: Texts, doubt: str, as_numbers: str) -> Question:
    numbers = Choice(as_numbers, {"numeric": [column.name]})
    return Question(doubt, [numbers, Choice("They are categories", {"categorical": [column.name]})])


def _ask_about_strays(column: Texts, numbers: Array, strays: list[int]) -> None:
    """A word among mostly numbers may be a slip, unless they are digits, as in 2, 3, 4, 5more."""
    counts, is_number = np.bincount(column.places), ~np.isnan(numbers)
    are_digits = is_number.sum() <= MOST_CODES and set(numbers[is_number]) <= set(range(10))
    if counts[strays].sum() < counts[is_number].sum() and not are_digits:
        doubt = f"{column.where(strays[0])} Most of its cells are numbers. Correct it, or choose."
        raise _number_or_category(column, doubt, "Such cells are missing values")


def _are_lists(column: Texts) -> bool:
    """A workbook's text cells such as 1,2 stay text. More than five of them are a question."""
    if column.body.sep or column.body.numbers.intersection(column.words) or not column.proves(","):
        return False
    if len(column.words) > MOST_CODES:
        doubt = f"{column.where(0)} These cells are stored as text."
        raise _number_or_category(column, doubt, "They are numbers")
    return True


def _are_versions(column: Texts, numbers: Array) -> bool:
    """Up to five values that include 3.1 and 3.10 are labels. Up to a hundred are a question."""
    words = column.words if len(column.words) <= 100 else []
    both = {word for word in words if re.fullmatch(r"\d+\.[1-9]", word) and f"{word}0" in words}
    if not both or spelt.zeros_matter(column.words, len(np.unique(numbers))):
        return bool(both)
    doubt = f"Column {column.name!r} has both {min(both)} and {min(both)}0."
    raise _number_or_category(column, doubt, "They are the same number")


def _number_cells(column: Texts, numbers: Array, is_class: bool) -> pd.Series:
    """The numbers, in a dtype from which `encode_column` decides on the same kind again."""
    present, cells = numbers[~np.isnan(numbers)], pd.Series(numbers[column.places])
    is_whole = bool(np.all(present == present.round()) and np.all(abs(present) < 2**53))
    if column.kind == "number" or column.measured[1]:
        return cells
    if is_whole and len(present) == len(numbers) and not column.kind:
        return cells.astype(int)
    if column.kind or is_class or len(present) <= MOST_CODES and are_codes(set(present)):
        return _as_category(cells.astype("Int64") if is_whole else cells)
    return cells


def _word_cells(column: Texts, merge: bool, notes: list[str]) -> pd.Series:
    words = _one_spelling(column, notes) if merge else column.words
    distinct = pd.Series([np.nan if is_gap(word) else word for word in words])
    cells = pd.Series(distinct.array.take(column.places), copy=False)
    if any(map(DATE.match, words[:5])):
        notes.append(f"{column.where(0)} Dates are read as text (ignore=).")
    elif len(words) > max(5, 0.7 * column.n_filled) and not column.kind:
        notes.append(f"{column.name!r} differs in nearly every row, like an ID (ignore=).")
    if column.kind == "text" or not column.kind and None in map(as_number, words):
        return cells
    return _as_category(cells, column.kind if isinstance(column.kind, list) else ())


def _as_category(cells: pd.Series, order: Sequence[Any] = ()) -> pd.Series:
    """Categories in the given order, and then in order of appearance."""
    places, found = pd.factorize(cells)
    declared = {key(value): value for key in (spelling, str) for value in order}
    values = [declared.get(str(value), value) for value in found.tolist()]
    categories = pd.Categorical.from_codes(places, pd.Index(values))
    return pd.Series(categories.set_categories(list(dict.fromkeys([*order, *values]))))


def _one_spelling(column: Texts, notes: list[str]) -> list[str]:
    """The words, with Yes, yes and YES. all spelled the commonest way."""
    keys = list(map(spelling, column.words))
    uses = Counter(keys)
    alike = [word for word, key in zip(column.words, keys, strict=True) if uses[key] > 1]
    if not alike or len(uses.keys() - {"", "?"}) == 1 or any(map(GENOTYPE.fullmatch, alike)):
        return column.words
    commonest: dict[str, str] = {}
    for place in np.argsort(-np.bincount(column.places), kind="stable"):
        commonest.setdefault(keys[place], column.words[place])
    changes = [f"{w!r} as {commonest[spelling(w)]!r}" for w in alike if w not in commonest.values()]
    notes.append(f"In {column.name!r}, read {listing(changes, 4)} (merge=False).")
    return [commonest[key] for key in keys]
