"""From a column of text to numbers or categories, however the values were typed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from dtree_lab.data.columns import MOST_CODES, Kind, as_number, encode_column, is_gap
from dtree_lab.data.grid import LOOK, Grid, listed
from dtree_lab.measures import Array

SHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")
NO_NUMBER = frozenset({"-", "--", "/", "null"})
LABEL = re.compile(r"\n(?:0\d+|\d{16,})(?!.)")  # as a number, this would lose digits
DIGITS = re.compile(r"(?:\n[0-9]{1,15})++")
DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}")
SIGN = re.compile(r"[$€£¥%]|°[CF]?")
UNIT = re.compile(r"[-–—/]?|[(\[（].*[)\]）]|units?|单位", re.IGNORECASE)
UNIT_NAMES = (
    r"[km]?g|[ckm]?m|ml|km/h|mph|lbs?|h|hrs?|(hour|min|minute|day|week|month|year|yr)s?"
    r"|周?[岁歲]|[个個]?小[时時]|分[钟鐘]?|秒|天|周|[个個]月|次|[万萬]?元|人|[个個]|度"
    r"|[厘毫千]?米|公里|公?斤|千?克"
)
WITH_UNIT = re.compile(rf"(.*\d) ?({UNIT_NAMES})")
NUMBER_LIKE = re.compile(
    rf"[-+−$€£¥￥]?[.,]?\d[\d., ]*(e[-+]?\d+)?(%|{UNIT_NAMES})?|(#.*|n/?a|nan)$", re.IGNORECASE
)
TICKS = frozenset("√✓✔☑xX")
UNTICKED = "(blank)"
PUNCTUATION = str.maketrans("‘’“”–—−‐。", "''\"\"----.")

WITH_COMMA = re.compile(r"[-+]?[\d. ]*\d,[\d,.]*\d([eE][-+]?\d+)?")
THOUSANDS = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([. ]\d{3})+(,\d+)?"),
}
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Texts:
    """A column of a file: its distinct words in order of appearance, and each row's among them."""

    name: str | int
    words: list[str]
    places: Array
    lines: Array

    @classmethod
    def of(cls, name: str | int, body: Grid, column: int) -> Self:
        places, distinct = pd.factorize(body.cells[:, column], size_hint=64)
        return cls(name, body.words[distinct].tolist(), places, body.lines)

    def where(self, place: int) -> str:
        line = self.lines[np.argmax(self.places == place)]
        return f"{self.name!r} has {self.words[place]!r} on line {line}"

    @cached_property
    def joined(self) -> str:
        """The words, each after a line break: one search of this is faster than one of each."""
        return "\n" + "\n".join(self.words)

    @cached_property
    def is_digits(self) -> bool:
        """Whether every word is a plain whole number that an integer can hold."""
        return bool(DIGITS.fullmatch(self.joined))


def without_errors(column: Texts, notes: list[str]) -> Texts:
    """The column with a spreadsheet's errors, such as #DIV/0!, as gaps."""
    if "#" not in column.joined:
        return column
    words = ["" if SHEET_ERROR.fullmatch(word) else word for word in column.words]
    if errors := [place for place, word in enumerate(words) if word != column.words[place]]:
        notes.append(f"Read spreadsheet errors as gaps: {column.where(errors[0])}.")
    return replace(column, words=words)


def with_unticked(column: Texts, notes: list[str]) -> Texts:
    """In a column of ticks, an empty cell is an answer and not a gap."""
    if len(column.words) != 2 or "" not in column.words or TICKS.isdisjoint(column.words):
        return column
    notes.append(f"In {column.name!r}, read cells with no tick as {UNTICKED!r} (merge=False).")
    return replace(column, words=[word or UNTICKED for word in column.words])


def decimal_mark(columns: Sequence[Texts]) -> str:
    """Whether the table writes 1.5 or 1,5. A value such as 1,234 cannot say by itself."""
    shown, doubts = set(), []
    for column in columns:
        words = [] if column.is_digits else _bare(column.words)
        numbers = [w for w in words if WITH_COMMA.fullmatch(w) or as_number(w) is not None]
        for word in numbers if 2 * len(numbers) > len(words) else []:
            if EITHER_WAY.fullmatch(word):
                doubts += [(column, word)] * ("," in word)
            elif "," in word:
                shown.add("thousands" if THOUSANDS["."].fullmatch(word) else "comma")
            elif "." in word:
                shown.add("point")
    if doubts and (not shown or "comma" in shown and len(shown) > 1):
        column, word = doubts[0]
        raise ValueError(
            f"Column {column.where(_bare(column.words).index(word))}. Use decimal=',' if that "
            "comma is a decimal point, or decimal='.' if it marks thousands."
        )
    return "," if "comma" in shown else "."


def typed(
    column: Texts, kind: Kind | None, decimal: str, merge: bool, notes: list[str]
) -> pd.Series:
    """The column, in a dtype from which `encode_column` decides on the same kind again."""
    is_label = kind != "number" and bool(LABEL.search(column.joined))
    if kind == "category":  # 85% and 1,234 keep their spelling
        is_label = is_label or not _all_numbers(column.words)
    numbers = None if is_label else _numbers(column, kind, decimal, notes)
    if numbers is None:
        return _words(column, merge, notes)
    present = numbers[~np.isnan(numbers)]
    is_whole = bool(np.all(present == present.round()) and np.all(abs(present) < 2**53))
    cells = pd.Series(numbers[column.places])
    if kind == "number" or (kind is None and not is_whole):
        return cells
    if not is_whole:
        return _words(column, merge, notes)
    if len(present) == len(numbers):
        return cells.astype(int)
    if kind is None and holds_numbers(pd.Series(present.astype(int))):
        return cells
    return as_category(cells.astype("Int64"))  # codes with gaps, which as floats would be numbers


def holds_numbers(cells: pd.Series) -> bool:
    """Whether `encode_column` takes a column that `typed` made for numbers, found cheaply."""
    if cells.dtype.kind != "i":
        return cells.dtype.kind == "f"
    numbers = cells.to_numpy()
    return bool(numbers.max() > MOST_CODES) or encode_column(cells)[0].is_numeric


def mostly_numbers(words: Sequence[str]) -> bool:
    numbers = set(filter(NUMBER_LIKE.fullmatch, set(words)))
    return 2 * sum(map(numbers.__contains__, words)) > len(words)


def as_category(cells: pd.Series) -> pd.Series:
    places, values = pd.factorize(cells)
    return pd.Series(pd.Categorical.from_codes(places, pd.Index(values.tolist())))


def _all_numbers(words: Sequence[str]) -> bool:
    return all(as_number(word) is not None for word in words)


def _plain(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFKC", word).translate(PUNCTUATION)


def _bare(words: Sequence[str]) -> list[str]:
    """The words in plain characters, without a sign or unit that all their numbers share."""
    plain = list(map(_plain, words))
    if sign := SIGN.search("".join(plain)):
        numbers = {word for word in plain if any(map(str.isdigit, word))}
        if all(word.startswith(sign[0]) or word.endswith(sign[0]) for word in numbers):
            return [word.strip(sign[0] + " ") if word in numbers else word for word in plain]
    if any(map(WITH_UNIT.fullmatch, plain[:LOOK])):
        found = {word: WITH_UNIT.fullmatch(word) for word in plain if any(map(str.isdigit, word))}
        amounts = {word: match[1] for word, match in found.items() if match}
        units = {match and match[2].removesuffix("s") for match in found.values()}
        if len(units) == 1:
            return [amounts.get(word, word) for word in plain]
    return plain


def _number(word: str, decimal: str) -> float | None:
    if THOUSANDS[decimal].fullmatch(word):
        word = re.sub("[, ]" if decimal == "." else "[. ]", "", word)
    number = np.nan if word.lower() in NO_NUMBER else as_number(word.replace(decimal, "."))
    return None if number in (np.inf, -np.inf) else number


def _numbers(column: Texts, kind: Kind | None, decimal: str, notes: list[str]) -> Array | None:
    """Each word's number, or None if this is a column of words."""
    if column.is_digits:
        return np.fromstring(column.joined, np.int64, sep="\n").astype(float)
    parsed = [_number(word, decimal) for word in _bare(column.words)]
    numbers = np.array(parsed, dtype=float)
    strays = [place for place, number in enumerate(parsed) if number is None]
    present = numbers[~np.isnan(numbers)]
    if kind == "number" and strays:
        if not len(present):
            raise ValueError(f"Column {column.where(strays[0])}, and no numbers for numeric=.")
        notes.append(f"Read words among numbers as gaps: {column.where(strays[0])}.")
    elif strays or not len(present):
        if kind is None and len(present):
            _question_strays(column, numbers, strays, notes)
        return None
    return numbers


def _question_strays(column: Texts, numbers: Array, strays: list[int], notes: list[str]) -> None:
    """One slip would turn measurements into categories, but 2, 3, 4, 5more are categories."""
    counts, present = np.bincount(column.places), ~np.isnan(numbers)
    n_words, n_numbers = counts[strays].sum(), counts[present].sum()
    if n_words >= n_numbers:
        return
    are_measurements = present.sum() > MOST_CODES or (numbers[present] % 1).any()
    if are_measurements and (len(strays) == 1 or 5 * n_words <= n_numbers):
        raise ValueError(
            f"Column {column.where(strays[0])}, among numbers. Correct the cell, or use "
            f"numeric=[{column.name!r}] to make it a gap, or categorical=[{column.name!r}]. "
            "If that line is no part of the table, say where the table is, as in cells='A1:E15'."
        )
    notes.append(f"{column.where(strays[0])}, so it is read as categories (numeric=).")


def _words(column: Texts, merge: bool, notes: list[str]) -> pd.Series:
    words = _one_spelling(column, notes) if merge else column.words
    if dates := [place for place, word in enumerate(words) if DATE.match(word)]:
        notes.append(f"Dates are read as text: {column.where(dates[0])} (ignore=).")
    distinct = pd.Series([None if is_gap(word) else word for word in words], dtype="str")
    cells = pd.Series(distinct.array.take(column.places), copy=False)
    return as_category(cells) if _all_numbers(words) else cells


def _one_spelling(column: Texts, notes: list[str]) -> list[str]:
    """The words, with Yes, yes and YES. all spelled the commonest way."""
    keys = [_plain(word).casefold().removesuffix(".") or word for word in column.words]
    values = {key for key in keys if not is_gap(key)}
    if len(set(keys)) == len(keys) or len(values) == 1:  # in AA, Aa, aa the case is the value
        return column.words
    commonest: dict[str, str] = {}
    for place in np.argsort(-np.bincount(column.places), kind="stable"):
        commonest.setdefault(keys[place], column.words[place])
    words = [commonest[key] for key in keys]
    pairs = zip(column.words, words, strict=True)
    if changes := [f"{old!r} as {new!r}" for old, new in pairs if old != new]:
        notes.append(f"In {column.name!r}, read {listed(changes, 3)} (merge=False).")
    return words
