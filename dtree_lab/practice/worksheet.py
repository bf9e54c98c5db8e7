"""Homework on a fresh table or the teacher's own, with a worked key, for one or for a class."""

import random
import re
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from dtree_lab.api import arguments
from dtree_lab.data.frames import ColumnOptions, Names, Table, listed
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import listing, plural
from dtree_lab.practice.homework import key_file
from dtree_lab.practice.homework.dealing import Dealer, own_tables
from dtree_lab.practice.homework.document import Key, Sheet
from dtree_lab.practice.homework.question import SheetQuestion, SheetTables
from dtree_lab.practice.homework.stories import invent
from dtree_lab.practice.homework.topics import TOPICS, numbers_to_cut
from dtree_lab.practice.pages import file_stems, html_file, write_new
from dtree_lab.views.writer import Writer

USUAL = ("entropy", "gain", "tree", "classify", "test")
MOST_STUDENTS = 1000


@dataclass(frozen=True, repr=False)
class Worksheet:
    """A sheet and its key. It displays the sheet alone."""

    sheet: Sheet
    key: Key
    student: str
    seed: int

    @property
    def table(self) -> pd.DataFrame:
        return self.sheet.table.copy()

    @property
    def questions(self) -> tuple[SheetQuestion, ...]:
        return self.sheet.questions

    def save(self, folder: str | Path) -> list[Path]:
        """Write the sheet and the key as HTML and notebooks, and the file that `mark` reads."""
        marking = {key_file.NAME: key_file.text(self.seed, [self.sheet])}
        return write_new(folder, self.sheet.files("sheet") | self.key.files("key") | marking)

    def __repr__(self) -> str:
        return repr(self.sheet)

    def _repr_html_(self) -> str:
        return self.sheet._repr_html_()


class Worksheets(tuple[Worksheet, ...]):
    """A sheet for each student."""

    @property
    def seed(self) -> int:
        return self[0].seed

    def save(self, folder: str | Path) -> list[Path]:
        """Write the folders `sheets` and `keys`, and one file of each to print them all."""
        sheets = [each.sheet for each in self]
        files = {
            "all sheets.html": html_file("Worksheets", map(Sheet.to_html, sheets)),
            "all keys.html": html_file("Keys", (each.key.to_html() for each in self)),
            f"keys/{key_file.NAME}": key_file.text(self.seed, sheets),
        }
        for stem, each in zip(file_stems([each.student for each in self]), self, strict=True):
            files |= each.sheet.files(f"sheets/{stem}") | each.key.files(f"keys/{stem} key")
        return write_new(folder, files)

    def __repr__(self) -> str:
        lines = [f"{plural(len(self), 'worksheet')}, for {listing(each.student for each in self)}."]
        by_rows: dict[tuple[str, ...], list[str]] = {}
        for each in self:
            by_rows.setdefault(_row_set(each.sheet.table), []).append(each.student)
        for names in (names for names in by_rows.values() if len(names) > 1):
            lines += [f"{listing(names, 20)} have the same rows, in different orders."]
        if weak := [question.topic for question in self[0].questions if not question.teaches()]:
            lines += [f"With these rows, some questions teach little: {listing(weak, 20)}."]
        return "\n".join(lines)


@public
def worksheet(
    table: Table | None = None,
    *,
    seed: int | None = None,
    topics: Names = None,
    students: Iterable[str] | int | None = None,
    test: Table | None = None,
    notation: str = "course",
    **options: Unpack[ColumnOptions],
) -> Worksheet | Worksheets:
    """Homework with a worked key, on an invented table or on your own.

    Args:
        table: Your own table, of at most 60 rows and 12 features.
        seed: With a student's name, it fixes the sheet. Without it, one is chosen for you.
        topics: "all", or some of entropy, gain, gain_ratio, gini, tree, rules, classify, test,
            depth, prune, cart, regression and thresholds.
        students: A list of names, or how many. Each student gets a sheet of their own.
        test: Rows held back from your own table, for the topics "test" and "prune".
        notation: The key's symbols: "course", "zhou" or "li".

    Example:
        >>> import dtree_lab as dl
        >>> sheet = dl.worksheet(dl.load("tennis"), topics=["entropy", "gain"])
        >>> round(sheet.key.answers["gain"]["outlook"], 3)
        0.247
    """
    seed = secrets.randbelow(10**15) if seed is None else seed
    arguments.number("seed=", seed, 0, whole=True)
    Writer((), notation=notation)  # refuses an unknown notation now, and not when saving
    if table is None and (test is not None or options):
        raise ValueError(f"{next(iter(options), 'test')}= is for your own table, so give one.")
    is_regression = listed(topics) == ["regression"]
    own = None if table is None else own_tables(table, test, is_regression, options)
    chosen = _topics(topics, own, has_test=test is not None or students is not None)
    if students is None:
        chance = random.Random(f"{int(seed)}")
        return _set(own or next(invent(chance)), chosen, notation, int(seed), "")
    dealt = _deal(own, chosen, int(seed), students)
    return Worksheets(_set(rows, chosen, notation, int(seed), name) for name, rows in dealt)


def _deal(
    own: SheetTables | None, topics: list[str], seed: int, students: Any
) -> Iterator[tuple[str, SheetTables]]:
    """Each student's rows, which depend on the seed and the name alone."""
    names, taken = _names(students), set()
    draws = invent if own is None else Dealer(own, topics, len(names)).deal
    for name in names:
        for tables in draws(random.Random(f"{seed} {name}")):
            if _row_set(tables.table) not in taken:
                break
        # "student 7" always follows the same six, so a numbered sheet can avoid their rows.
        if not isinstance(students, Iterable):
            taken.add(_row_set(tables.table))
        yield name, tables


def _set(tables: SheetTables, topics: list[str], notation: str, seed: int, name: str) -> Worksheet:
    questions = tuple(TOPICS[topic](tables) for topic in topics)
    answers = {question.topic: question.answer() for question in questions}
    sheet_title, key_title = "Decision trees: worksheet", "Decision trees: key"
    if name:
        sheet_title, key_title = f"{sheet_title} for {name}", f"{key_title} for {name}"
    key = Key(tables, questions, name, key_title, answers, seed, notation)
    return Worksheet(Sheet(tables, questions, name, sheet_title), key, name, seed)


def _topics(topics: Names, own: SheetTables | None, has_test: bool) -> list[str]:
    """The topics asked for, or else those of the usual ones that suit the table."""
    asked: list[Any] = list(dict.fromkeys(listed(topics)))
    if topics is None or asked == ["all"]:
        suits = dict.fromkeys(["test", "prune"], has_test) | {"regression": False}
        suits["thresholds"] = own is None or bool(numbers_to_cut(own.data))
        return [t for t in (TOPICS if asked else USUAL) if own is None or suits.get(t, True)]
    if not asked or not set(asked) <= set(TOPICS):
        raise ValueError(f'topics= takes "all" or some of {list(TOPICS)}, not {topics!r}.')
    return asked


def _names(students: Any) -> list[str]:
    """Each student's name. The second of two namesakes gets "(2)"."""
    if not isinstance(students, Iterable):
        arguments.number("students=", students, 1, MOST_STUDENTS, whole=True)
        return [f"student {number + 1}" for number in range(int(students))]
    is_many = isinstance(students, str) and re.search(r"[,;，；、\n\t]| and |^\d{1,3}$", students)
    if is_many or isinstance(students, pd.DataFrame):
        raise ValueError(
            'students= takes a list of names, as in ["Ana", "Bo"], or a number, as 30.'
        )
    names: dict[str, None] = {}
    for place, given in enumerate(listed(students), 1):
        if pd.isna(given) is True:
            raise ValueError(f"Name {place} in students= is missing.")
        name = " ".join(unicodedata.normalize("NFC", str(given)).split()) or "no name"
        spellings = chain([name], (f"{name} ({n})" for n in count(2)))
        names[next(each for each in spellings if each not in names)] = None
    arguments.number("The number of students", len(names), 1, MOST_STUDENTS)
    return list(names)


def _row_set(table: pd.DataFrame) -> tuple[str, ...]:
    order = table.columns.astype(str).argsort()
    return tuple(sorted(map(str, table.to_numpy(object)[:, order].tolist())))
