"""How far learners have got, read from their saved lessons."""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from pathlib import Path, PurePosixPath
from types import EllipsisType
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd
from markupsafe import Markup

from dtree_lab.data.frames import ColumnOptions
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import listing, plural
from dtree_lab.practice.check import check
from dtree_lab.practice.exercises import bank, exercise
from dtree_lab.practice.feedback import LOOKS, Judgement
from dtree_lab.practice.mistakes import ADVICE
from dtree_lab.practice.pages import Block, Page
from dtree_lab.practice.reading.saved_files import NotebookCell, SavedFile, files_in, notebooks_in
from dtree_lab.practice.reading.typed_answers import is_blank
from dtree_lab.practice.reading.typed_code import Unread, Variables, statements
from dtree_lab.views.markup import join, tag

HEADING = re.compile(r"^# (\d{1,2})\. (.+)", re.MULTILINE)
LESSON_FILE = re.compile(r"\d\d_[a-z][^/]*$")
CHECK_SETTINGS = {*inspect.signature(check).parameters, *ColumnOptions.__annotations__}
KEY = "✓ right, ✗ wrong, ? typed but not run, ○ untried. Only saved work counts."


class Standing(StrEnum):
    """Best first."""

    RIGHT = "right"
    WRONG = "wrong"
    NOT_RUN = "not run"
    UNTRIED = "untried"


LOOKS_LIKE = {  # whose symbol and colour each standing borrows
    Standing.RIGHT: Judgement.RIGHT,
    Standing.WRONG: Judgement.WRONG,
    Standing.NOT_RUN: Judgement.NOT_UNDERSTOOD,
    Standing.UNTRIED: Judgement.NOT_ATTEMPTED,
}
# An answer that was run but not understood counts as wrong, since the learner is stuck on it.
STANDINGS = {state: standing for standing, state in LOOKS_LIKE.items()}
STANDINGS[Judgement.NOT_UNDERSTOOD] = Standing.WRONG


class Attempt(NamedTuple):
    learner: str
    lesson: int
    exercise: str
    state: Standing
    mistake: str

    def __str__(self) -> str:
        at = f"lesson {self.lesson}, {self.exercise}"
        return f"{at} ({self.mistake})" if self.mistake in ADVICE else at

    def symbol(self) -> Markup:
        symbol, colour, _ = LOOKS[LOOKS_LIKE[self.state]]
        return tag("span", symbol, title=f"{self.exercise}: {self.state}", style=f"color:{colour}")


@dataclass(frozen=True, repr=False)
class Progress(Page):
    """It displays one learner's map of the lessons, or else who is stuck, and on what."""

    attempts: list[Attempt]  # by learner, and then in the order of the course
    titles: dict[int, Markup]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each exercise of each learner."""
        states = [each.state.value for each in self.attempts]
        return pd.DataFrame(self.attempts, columns=Attempt._fields).assign(state=states)

    def blocks(self) -> list[Block]:
        if not self.attempts:
            return ["There are no saved lessons in this folder, so there is no progress to show."]
        learners = [list(own) for _, own in groupby(self.attempts, attrgetter("learner"))]
        return [*(self._map() if len(learners) == 1 else _who_is_stuck(learners)), *self.notes]

    def _map(self) -> list[Block]:
        left = [each for each in self.attempts if each.state is not Standing.RIGHT]
        done = f"You have {len(self.attempts) - len(left)} of {len(self.attempts)} exercises right."
        reached = _reached(self.attempts) or 0
        if ahead := [each for each in left if each.lesson >= reached] or left:
            done += f" Go on with lesson {ahead[0].lesson}, at “{ahead[0].exercise}”."
        rows: list[list[Any]] = [["lesson", "exercises", "try again"]]
        for lesson, title in sorted(self.titles.items()):
            own = [each for each in self.attempts if each.lesson == lesson]
            again = (each.exercise for each in _with(own, Standing.WRONG, Standing.NOT_RUN))
            rows.append([title, join(map(Attempt.symbol, own), " "), listing(again)])
        return [done, KEY, rows]


def _who_is_stuck(learners: list[list[Attempt]]) -> list[Block]:
    rows: list[list[Any]] = [["learner", "right", "not run", "reached lesson", "stuck on"]]
    places, n_stuck = Counter[tuple[int, str]](), 0
    for own in sorted(learners, key=lambda own: -len(_with(own, Standing.WRONG))):
        wrong, reached = _with(own, Standing.WRONG), _reached(own)
        places.update((each.lesson, each.exercise) for each in wrong)
        n_stuck += bool(wrong)
        right = f"{len(_with(own, Standing.RIGHT))} of {len(own)}"
        not_run, where = _with(own, Standing.NOT_RUN), "not started" if reached is None else reached
        rows.append([own[0].learner, right, len(not_run), where, "; ".join(map(str, wrong))])
    worst = (f"Lesson {at[0]}, {at[1]}: {plural(n, 'learner')}." for at, n in places.most_common(3))
    return [f"Learners with a wrong answer: {n_stuck} of {len(learners)}.", *worst, rows]


def _with(attempts: list[Attempt], *states: Standing) -> list[Attempt]:
    return [each for each in attempts if each.state in states]


def _reached(own: list[Attempt]) -> int | None:
    return max((each.lesson for each in own if each.state is not Standing.UNTRIED), default=None)


@public
def progress(folder: str | Path | None = None) -> Progress:
    """Show which exercises are right, wrong or untried in saved lessons. Nothing is run.

    Args:
        folder: One learner's lessons, or a folder or zip with a folder for each learner.
            Without it, the lessons beside this notebook.

    Example:
        >>> import dtree_lab as dl
        >>> from dtree_lab.cli import copy_lessons
        >>> _ = copy_lessons("my-lessons")
        >>> set(dl.progress("my-lessons").table["state"])
        {'untried'}
    """
    paths = {
        name: path for name, path in files_in(folder or ".") if name.suffix in (".ipynb", ".zip")
    }
    # A folder that holds lessons under their own names is one learner's, whatever else is in it.
    own = {name: path for name, path in paths.items() if LESSON_FILE.match(str(name))}
    attempts, titles, notes = list[Attempt](), {}, []
    if own and any(LESSON_FILE.search(name.name) for name in paths.keys() - own):
        notes.append("Lessons in subfolders, or with something before their name, are left out.")
    for file in (file for each in (own or paths).items() for file in notebooks_in(*each)):
        prose = "\n".join(cell.source for cell in file.cells if not cell.is_code)
        if file.fault and file.name.suffix in (".ipynb", ".zip"):
            notes.append(f"{file.name}: {file.fault}")
        elif heading := HEADING.search(prose):
            link = quote(str(file.name)) if own and Path(folder or ".") == Path() else None
            titles[int(heading[1])] = tag("a", f"{heading[1]}. {heading[2]}", href=link)
            # A zip's own name is no part of a learner's name, if it is the only file.
            top = file.name.parts[0] if len(paths) == 1 and len(file.name.parts) > 1 else ""
            attempts += _attempts(file, _learner(file.name.relative_to(top)), int(heading[1]))
    if not attempts and folder is not None:
        raise ValueError(" ".join([f"There are no saved lessons in {str(folder)!r}.", *notes]))
    return Progress(_best_of_copies(attempts), titles, notes)


def _learner(name: PurePosixPath) -> str:
    """The folder, and any name that a course site put in front of the lesson's."""
    found = LESSON_FILE.search(name.name)
    return str(name.parent / (name.name[: found.start()].strip(" _-") if found else ""))


def _attempts(file: SavedFile, learner: str, lesson: int) -> Iterator[Attempt]:
    names = Variables()
    for cell in (cell for cell in file.cells if cell.is_code):
        for statement in statements(cell.source):
            names.follow(statement)
            if found := _attempt(statement, cell, names):
                yield Attempt(learner, lesson, *found)


def _attempt(
    statement: ast.stmt | Unread, cell: NotebookCell, names: Variables
) -> tuple[str, Standing, str] | None:
    """The exercise that this statement answers, how it stands and its mistake."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(_, "exercise"), [ast.Constant(str(name)), *given])):
            typed = names.value_of(given[0]) if given else Unread("")
            # Judging it afresh covers an answer that was typed or changed, but not run.
            if name in bank() and isinstance(typed, str | float | int | EllipsisType):
                verdict = exercise(name, typed)
                return name, STANDINGS[verdict.state], verdict.mistake
            return name, *_saved(cell, is_typed=True)
        case ast.Expr(ast.Call(ast.Attribute(_, "check"), given, keywords)) if keywords:
            answer = max(keywords[::-1], key=_is_answer)
            features = [str(each.value) for each in given if isinstance(each, ast.Constant)]
            is_typed = not is_blank(names.value_of(answer.value))
            return " of ".join([str(answer.arg), *features]), *_saved(cell, is_typed)
        # With a task named beside it, the function is a lesson's example of a mistake.
        case ast.Expr(ast.Call(ast.Attribute(_, "check_function"), [ast.Name(name)], [])):
            return name, *_saved(cell, is_typed=not re.search(r"(?m)^ +\.\.\.", cell.source))
        case Unread(str(code)) if call := re.search(r"\.exercise\(\s*[\"']([\w-]+)", code):
            return call[1], Standing.WRONG, ""
    return None


def _is_answer(keyword: ast.keyword) -> tuple[bool, bool]:
    """In `check`, threshold= is the answer only if no other keyword is."""
    return keyword.arg not in CHECK_SETTINGS, keyword.arg == "threshold"


def _saved(cell: NotebookCell, is_typed: bool) -> tuple[Standing, str]:
    """What the cell showed when it was last run."""
    state, mistake = Standing.UNTRIED, ""
    for output in cell.outputs:
        match output:
            case {"output_type": "error"} if is_typed:
                state = Standing.WRONG
            case {"data": {"text/html": html, "text/plain": str() | list() as text}}:
                found = dict(re.findall(r'data-(state|mistake)="([^"]*)"', str(html)))
                # Feedback that release 0.1 saved has its state only as its first words.
                verdict: Any = found.get("state", "".join(map(str, text)).partition(".")[0].lower())
                state, mistake = STANDINGS.get(verdict, state), found.get("mistake", "")
    return Standing.NOT_RUN if is_typed and state is Standing.UNTRIED else state, mistake


def _best_of_copies(attempts: list[Attempt]) -> list[Attempt]:
    best: dict[tuple[Any, ...], Attempt] = {}
    for attempt in sorted(attempts, key=lambda each: each[:2]):
        rivals = attempt, best.get(attempt[:3], attempt)
        best[attempt[:3]] = min(rivals, key=lambda each: list(Standing).index(each.state))
    return list(best.values())
