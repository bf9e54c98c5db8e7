"""Homework on a fresh table or the teacher's own, with a worked key, for one or for a class."""

import hashlib
import random
import re
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, starmap
from pathlib import Path
from typing import Any, Unpack

import pandas as pd
from markupsafe import Markup

from dtree_lab.api import arguments
from dtree_lab.data.frames import ColumnOptions, Names, Table, listed
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import listing, plural
from dtree_lab.practice.homework import key_file
from dtree_lab.practice.homework.dealing import Dealer, own_tables
from dtree_lab.practice.homework.document import (
    Document,
    Key,
    code_cell,
    markdown_cell,
    notebook_text,
    table_as_code,
)
from dtree_lab.practice.homework.question import SheetTables
from dtree_lab.practice.homework.stories import invent
from dtree_lab.practice.homework.topics import TOPICS, numbers_to_cut
from dtree_lab.practice.pages import file_stems, html_file, write_new
from dtree_lab.views.markup import join, tag
from dtree_lab.views.writer import Writer

USUAL = ("entropy", "gain", "tree", "classify", "test")
MOST_STUDENTS = 1000
HOW_TO_ANSWER = (
    "Run the next cell first. Type each answer in its own cell, and run that cell to see whether "
    "the answer is well formed. Do your working and drawings on paper. "
    "Then save this notebook and hand it in."
)


@dataclass(frozen=True, repr=False, eq=False)
class Worksheet(Document):
    """The student's copy. On paper it has room to write, and in a notebook, cells to answer in."""

    key: Key  # never displayed with the sheet
    kind = "worksheet"

    def save(self, folder: str | Path) -> list[Path]:
        """Write the sheet and the key as HTML and notebooks, and the file that `mark` reads."""
        marking = {key_file.NAME: key_file.text(self.seed, {self.code: self})}
        return write_new(folder, self.files("sheet") | self.key.files("key") | marking)

    @cached_property
    def code(self) -> str:
        """By which marking knows the sheet. It comes from the page, so it keeps the seed secret."""
        return f"sheet-{hashlib.sha256(join(self.drawn).encode()).hexdigest()[:12]}"

    def to_html(self) -> Markup:
        head, *asked = self.drawn
        rooms = (tag("div", class_="dl-room", style=f"--lines:{q.lines}") for q in self.questions)
        sections = (tag("section", each) for each in zip(asked, rooms, strict=True))
        return tag("article", head, sections, class_="dl-sheet")

    def to_notebook(self) -> str:
        # The code stands in three places, since students delete cells and sites drop metadata.
        start = f"# Keep this line: {self.code}\nimport pandas as pd\n\nimport dtree_lab as dl\n\n"
        head = self.drawn[0] + tag("p", HOW_TO_ANSWER, " ", tag("small", f"({self.code})"))
        start += table_as_code("table", self.table) + "answers = {}"
        cells = [markdown_cell(head), code_cell(start)]
        for number, question in enumerate(self.questions, 1):
            cells.append(markdown_cell(self.drawn[number]))
            if question.table is not None:
                cells.append(code_cell(table_as_code(f"rows_{number}", question.table).strip()))
            cells.append(code_cell(question.blank_cell()))
        return notebook_text(cells, {"dtree_lab": self.code})


class Worksheets(tuple[Worksheet, ...]):
    """A sheet for each student."""

    @property
    def seed(self) -> int:
        return self[0].seed

    def save(self, folder: str | Path) -> list[Path]:
        """Write the folders `sheets` and `keys`, and one file of each to print them all."""
        files = {
            "all sheets.html": html_file("Worksheets", map(Worksheet.to_html, self)),
            "all keys.html": html_file("Keys", (each.key.to_html() for each in self)),
            f"keys/{key_file.NAME}": key_file.text(self.seed, {each.code: each for each in self}),
        }
        for stem, each in zip(file_stems([each.student for each in self]), self, strict=True):
            files |= each.files(f"sheets/{stem}") | each.key.files(f"keys/{stem} key")
        return write_new(folder, files)

    def __repr__(self) -> str:
        lines = [f"{plural(len(self), 'worksheet')}, for {listing(each.student for each in self)}."]
        by_rows: dict[tuple[str, ...], list[str]] = {}
        for each in self:
            by_rows.setdefault(_row_set(each.table), []).append(each.student)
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
    seed = int(seed)
    Writer((), notation=notation)  # refuses an unknown notation now, and not when saving
    if table is None and (test is not None or options):
        raise ValueError(f"{next(iter(options), 'test')}= is for your own table, so give one.")
    is_regression = listed(topics) == ["regression"]
    own = None if table is None else own_tables(table, test, is_regression, options)
    chosen = _topics(topics, own, has_test=test is not None or students is not None)

    def sheet(student: str, tables: SheetTables) -> Worksheet:
        questions = tuple(TOPICS[topic](tables) for topic in chosen)
        answers = {question.topic: question.answer() for question in questions}
        key = Key(tables, questions, student, seed, answers, notation)
        return Worksheet(tables, questions, student, seed, key)

    if students is None:
        return sheet("", own or next(invent(random.Random(str(seed)))))
    return Worksheets(starmap(sheet, _deal(own, chosen, seed, students)))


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
