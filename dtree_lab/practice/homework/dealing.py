"""A teacher's own table as a sheet prints it, and a fair share of it for each student."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab.data.columns import encode_like
from dtree_lab.data.dataset import Dataset, encode
from dtree_lab.data.frames import ColumnOptions, Table, as_frame
from dtree_lab.data.spelling import is_gap
from dtree_lab.data.wording import listing
from dtree_lab.practice.homework.question import SheetTables
from dtree_lab.practice.homework.topics import TOPICS, varying

HELD_SHARE = 0.25
MOST_ROWS, MOST_FEATURES = 60, 12
TRIAL_DRAWS, MOST_DRAWS = 150, 300
Grade = tuple[tuple[str, ...], tuple[int, ...]]  # a draw's weak topics, and its tree's size


class Dealer:
    """Draws three quarters of a teacher's rows, always to one standard.

    Trial draws set it: the fewest weak topics, then the commonest difficulty. They are the same
    whoever is in the class, so one student's rows never depend on another's.
    """

    def __init__(self, whole: SheetTables, topics: list[str], n_students: int) -> None:
        self.whole, self.topics = whole, topics
        self.n_held = max(round(HELD_SHARE * len(whole.table)), 1)
        self.drawn: dict[frozenset[int], tuple[SheetTables, Grade | None]] = {}
        trial = list(islice(self._draws(random.Random(0)), TRIAL_DRAWS))
        grades = Counter(grade for _, grade in trial if grade is not None)
        if not grades or math.comb(len(whole.table), self.n_held) < n_students:
            raise ValueError(
                f"The table is too small to give {n_students} students different rows."
            )
        self.standard = min(grades, key=lambda grade: (len(grade[0]), -grades[grade]))
        self.found = [tables for tables, grade in trial if grade == self.standard]

    def deal(self, chance: random.Random) -> Iterator[SheetTables]:
        """Draws that meet the standard. If they are very rare, one of the trial's comes last."""
        draws = islice(self._draws(chance), MOST_DRAWS)
        fair = (tables for tables, grade in draws if grade == self.standard)
        for tables in chain(fair, [chance.choice(self.found)]):
            # The same rows in another order still look different, and get other rows to classify.
            order = chance.sample(range(len(tables.table)), len(tables.table))
            yield SheetTables(tables.table.iloc[order], tables.test)

    def _draws(self, chance: random.Random) -> Iterator[tuple[SheetTables, Grade | None]]:
        table, test = self.whole.table, self.whole.test
        while True:
            held = frozenset(chance.sample(range(len(table)), self.n_held))
            if held not in self.drawn:
                is_held = np.isin(np.arange(len(table)), list(held))
                tables = SheetTables(
                    _trimmed(table[~is_held]), table[is_held] if test is None else test
                )
                self.drawn[held] = tables, self._grade(tables)
            yield self.drawn[held]

    def _grade(self, tables: SheetTables) -> Grade | None:
        if not varying(tables.data):
            return None
        weak = tuple(topic for topic in self.topics if not TOPICS[topic](tables).teaches())
        if tables.data.schema.target.is_numeric:
            return weak, ()
        return weak, (tables.tree.n_nodes - tables.tree.n_leaves, tables.tree.depth)


def own_tables(
    table: Table, test: Table | None, amounts: bool, options: ColumnOptions
) -> SheetTables:
    """A teacher's rows as the sheet prints them: numbered, with any counts first and class last."""
    data = encode(table, amounts=amounts, **options)
    if len(data) > MOST_ROWS or len(data.schema.features) > MOST_FEATURES:
        raise ValueError(
            f"A table to work by hand has at most {MOST_ROWS} rows and {MOST_FEATURES} features, "
            f"not {len(data)} and {len(data.schema.features)}. Try table.sample(14)."
        )
    if not varying(data):
        raise ValueError("No feature has two values in these rows, so none can split them.")
    frame, weights = _trimmed(numbered(data.to_frame())), options.get("weights")
    if test is not None:
        test = _own_test(data, as_frame(test, options.get("columns")), weights)
    return SheetTables(_with_counts(frame, data.weights), test)


def _own_test(data: Dataset, given: pd.DataFrame, weights: Any) -> pd.DataFrame:
    columns = [*data.schema.names, data.schema.target.name]
    if lacking := [name for name in columns if name not in given.columns]:
        raise ValueError(f"test= lacks the column {listing(map(repr, lacking))}.")
    given = given[~given[columns[-1]].astype(object).map(is_gap)]
    test = given[columns].copy()
    for feature in (each for each in data.schema.features if each.is_numeric):
        test[feature.name] = encode_like(feature, test[feature.name])
    name = weights if isinstance(weights, str) else given.attrs.get("weights")
    return _with_counts(numbered(test, len(data) + 1), given.get(name, [1]))


def _with_counts(table: pd.DataFrame, weights: Any) -> pd.DataFrame:
    table.attrs = {}
    if (np.asarray(weights, float) != 1).any():
        names = chain(["count"], (f"count {n}" for n in count(2)))
        table.attrs["weights"] = name = next(each for each in names if each not in table)
        table.insert(0, name, np.asarray(weights, float))
    return table


def _trimmed(table: pd.DataFrame) -> pd.DataFrame:
    """A value that no row on the sheet has must not get a branch in the key."""
    table = table.copy()
    for name, cells in table.items():
        if cells.dtype == "category" and cells.nunique() < len(cells.cat.categories):
            table[name] = cells.cat.remove_unused_categories()
    return table


def numbered(table: pd.DataFrame, first: int = 1) -> pd.DataFrame:
    """With its rows counted from `first`, unless they have names already."""
    has_names = not table.index.equals(pd.RangeIndex(len(table)))
    return table if has_names else table.set_axis(range(first, first + len(table)))
