"""A file's cells as text, before anything is known about the table among them."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from dtree_lab.data.columns import GAP, Kind, is_gap, show_number
from dtree_lab.measures import Array

MOST_ROWS = 500_000
MOST_COLUMNS = 2_000
MOST_CELLS = 5_000_000
LOOK = 100  # rows that show what a column is like

# A byte-order mark or a zero-width space makes a second value that looks like the first.
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u00ad"))


@dataclass(frozen=True)
class Grid:
    """Each cell is a place in `words`, whose first is "", so a column's word is examined once."""

    cells: Array  # [row, column]
    words: Array
    lines: Array  # each row's number in the file, from 1
    lengths: Array | None = None  # how many cells each line had, in a text file
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # as an ARFF file declares them

    @classmethod
    def of(cls, texts: pd.DataFrame) -> Self:
        cells, words = np.empty(texts.shape, np.int32, order="F"), [""]
        for place, (_, column) in enumerate(texts.items()):
            places, distinct = _tidy_column(column)
            codes = np.arange(len(words), len(words) + len(distinct)) * (distinct != "")
            cells[:, place] = codes[places]
            words += distinct.tolist()
        return cls(cells, np.array(words, dtype=object), np.arange(1, len(texts) + 1))

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def filled(self) -> Array:
        return np.asarray(self.cells != 0)

    def row(self, place: int) -> list[str]:
        return list(self.words[self.cells[place]])

    def words_below(self, place: int) -> list[list[str]]:
        """Each column's next words under a row, without gaps."""
        columns = self.words[self.cells[place + 1 : place + LOOK]].T
        gaps = set(filter(is_gap, set(columns.flat)))
        return [[word for word in column if word not in gaps] for column in columns.tolist()]

    def rows(self, chosen: slice | Array) -> Self:
        lengths = None if self.lengths is None else self.lengths[chosen]
        return replace(self, cells=self.cells[chosen], lines=self.lines[chosen], lengths=lengths)

    def columns(self, chosen: slice | Array) -> Self:
        return replace(self, cells=self.cells[:, chosen])


def _tidy_column(column: pd.Series) -> tuple[Array, Array]:
    """Each cell's place among the column's distinct words, and those words."""
    if isinstance(column.array, pd.Categorical):
        places, distinct = column.array.codes, column.array.categories.to_numpy(object)
    else:
        places, distinct = pd.factorize(column.to_numpy())
    if (joined := "".join(distinct.tolist())).isascii() and joined.isalnum():
        return places, distinct
    merged, distinct = pd.factorize(np.array(list(map(tidy, distinct)), dtype=object))
    return merged[places], distinct


def tidy(word: str) -> str:
    """The word with single spaces, no padding and one spelling of each accent."""
    if not word.isascii():
        word = unicodedata.normalize("NFC", word).translate(INVISIBLE)
    return " ".join(word.split())


def cell_text(cell: object) -> str:
    """A cell of a workbook or an ARFF file, as it would be typed."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return show_number(cell)
    return GAP if cell is None else str(getattr(cell, "value", cell))  # an error has a value


def column_number(letters: str) -> int:
    """A spreadsheet's column A is 1, and AA is 27."""
    return sum(26**power * (ord(letter) - 64) for power, letter in enumerate(reversed(letters)))


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise ValueError(
            f"The cells reach to row {rows:,} and column {columns:,}. The limits are "
            f"{MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells: "
            "save a part of the table as a new file."
        )


def first_large(sizes: Sequence[int]) -> int:
    """Which sheet or block is the table: the first that is not small beside another."""
    return next(place for place, size in enumerate(sizes) if 2 * size >= max(sizes))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (int(number) != 1)}"


def listed(things: Sequence[object], most: int = 8) -> str:
    more = f" and {len(things) - most:,} more" if len(things) > most else ""
    return ", ".join(map(str, things[:most])) + more
