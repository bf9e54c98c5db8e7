"""Marking the worksheets that a class handed in, and reporting on them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import starmap
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from dtree_lab.data.keywords import public
from dtree_lab.data.wording import listing, plural
from dtree_lab.data.write import rows_bytes
from dtree_lab.practice.feedback import LOOKS, Feedback
from dtree_lab.practice.homework import key_file
from dtree_lab.practice.homework.key_file import StoredSheet
from dtree_lab.practice.homework.question import WHOLE, SheetQuestion
from dtree_lab.practice.mistakes import ADVICE, LESSON
from dtree_lab.practice.pages import Block, Page, file_stems, html_file, write_new
from dtree_lab.practice.reading.saved_files import SavedFile, files_in, notebooks_in
from dtree_lab.practice.reading.typed_answers import is_blank, read_choice
from dtree_lab.practice.reading.typed_code import answers_in
from dtree_lab.views.markup import tag

SHEET_CODE = re.compile(r"sheet-[0-9a-f]{12}")
WORD = re.compile(r"\w[\w.]*")
MOST_MISTAKES = 8
NOT_FOUND = "No notebook with this student's sheet was found."


class Trouble(StrEnum):
    FILE = "file not read"
    UNKNOWN = "unknown sheet"
    MISSING = "missing"
    COPY = "second copy"
    UNREADABLE = "unreadable answer"
    BLANK = "left blank"


class Concern(NamedTuple):
    """Something that the teacher should look at."""

    problem: Trouble
    student: str
    file: str
    detail: str


class HandIn(Page):
    """One student's notebook, marked. It displays as their page of feedback."""

    def __init__(self, sheet: StoredSheet, file: SavedFile) -> None:
        self.questions, self.file, self.saved = sheet.questions, str(file.name), file.saved
        self.student = sheet.student or self.file.removesuffix(".ipynb")
        typed, topics = answers_in(c.source for c in file.cells if c.is_code), [*self.questions]
        self.answers = {
            name if (place := read_choice(name, topics)) is None else topics[place]: answer
            for name, answer in typed.items()
            if not is_blank(answer)
        }
        self.requests = {  # by topic, for each answer that could not be read
            topic: f'The cell has “{words}”, but does not set answers["{topic}"].'
            for topic, question in self.questions.items()
            if topic not in self.answers and (words := _added_words(question, file))
        }
        self.blanks = [topic for topic in topics if topic not in self.answers | self.requests]
        self.verdicts: dict[str, dict[str, Feedback]] = {}  # by topic, then by part of the form
        self.marks: dict[str, float] = {}  # from 0 to 1, for the topics with verdicts

    def mark(self) -> Iterator[Concern]:
        """Judge each answer, unless the sheet is untouched, and give what needs a look."""
        for topic in self.questions if len(self.blanks) < len(self.questions) else ():
            try:
                if topic not in self.requests:
                    parts = self.questions[topic].verdicts(self.answers.get(topic))
                    self.verdicts[topic] = parts
                    self.marks[topic] = round(fmean(part.share for part in parts.values()), 2)
            except ValueError as error:
                self.requests[topic] = str(error)
            if request := self.requests.get(topic):
                yield Concern(Trouble.UNREADABLE, self.student, self.file, f"{topic}: {request}")
        if self.blanks:
            detail = f"There is no answer for {listing(self.blanks, 20)}."
            if strays := [repr(name) for name in self.answers if name not in self.questions]:
                detail += f" There is an answer under {listing(strays)}, which is not a question."
            yield Concern(Trouble.BLANK, self.student, self.file, detail)

    def blocks(self) -> Iterator[Block]:
        yield tag("h2", f"Feedback for {self.student}")
        if self.marks:
            yield f"Total: {sum(self.marks.values()):g} of {len(self.marks)}."
        if unmarked := [topic for topic in self.questions if topic not in self.marks]:
            yield f"Your teacher will look at these questions: {listing(unmarked, 20)}."
        for number, (topic, question) in enumerate(self.questions.items(), 1):
            yield tag("h4", f"{number}. {question.text}")
            if topic not in self.marks:
                yield f"Not marked yet. {self.requests.get(topic, 'No answer was found.')}"
                continue
            yield f"Mark: {self.marks[topic]:g} of 1."
            yield from starmap(_verdict, self.verdicts[topic].items())
            if self.marks[topic] < 1:
                yield _code("Your answer:", self.answers.get(topic, ...))
                yield _code("The key:", question.right.get(WHOLE, question.right))


@dataclass(frozen=True, repr=False, eq=False)
class Marks(Page):
    """A class's marks. It displays what needs a look, the commonest mistakes and the table."""

    table: pd.DataFrame  # a row a student, a column a question, and "total"
    problems: pd.DataFrame
    hand_ins: dict[str, HandIn]

    @cached_property
    def mistakes(self) -> pd.DataFrame:
        """The named mistakes, commonest first: how many students made each, and its lesson."""
        students: dict[str, dict[str, None]] = defaultdict(dict)
        for student, hand_in in self.hand_ins.items():
            for parts in hand_in.verdicts.values():
                for verdict in parts.values():
                    students[verdict.mistake][student] = None
        rows = [
            (name, len(students[name]), LESSON[name], ADVICE[name], list(students[name]))
            for name in sorted(students.keys() & LESSON, key=lambda n: (-len(students[n]), n))
        ]
        columns = ["mistake", "students", "lesson", "advice", "who"]
        return pd.DataFrame(rows, columns=columns).set_index("mistake")

    @public
    def save(self, path: str | Path) -> list[Path]:
        """Write the gradebook, and beside it a folder with a page of feedback for each student.

        Nothing is overwritten: if a name is taken, all the new files get a number.

        Args:
            path: The gradebook, ending in .xlsx or .csv.
        """
        path, notes = Path(path), defaultdict(list)
        for problem, student, _, detail in self.problems.itertuples(index=False):
            notes[student].append(f"{problem}: {detail}")
        rows = [
            [name, *(None if pd.isna(mark) else mark for mark in marks), " ".join(notes[name])]
            for name, *marks in self.table.itertuples(name=None)
        ]
        head = ["student", *self.table.columns, "note"]
        files: dict[str, str | bytes] = {path.name: rows_bytes([head, *rows], path.suffix)}
        for student, stem in zip(self.table.index, file_stems(list(self.table.index)), strict=True):
            title, hand_in = f"Feedback for {student}", self.hand_ins.get(student)
            body = hand_in.to_html() if hand_in else tag("h2", title) + tag("p", NOT_FOUND)
            files[f"{path.stem} feedback/{stem}.html"] = html_file(title, [body])
        return write_new(path.parent, files)

    def blocks(self) -> Iterator[Block]:
        yield f"Marked {self.table['total'].count()} of {plural(len(self.table), 'student')}."
        if self.table["total"].count():
            marks = self.table.drop(columns="total").stack()
            yield f"The mean mark for a question is {marks.mean():.2f} of 1."
        if len(self.problems):
            yield tag("h4", "To look at")
            yield [list(self.problems), *self.problems.to_numpy().tolist()]
        if len(self.mistakes):
            yield tag("h4", "Commonest mistakes")
        for name, n, lesson, advice, _ in self.mistakes[:MOST_MISTAKES].itertuples(name=None):
            yield tag(
                "p", tag("b", name), f": {plural(n, 'student')}. See lesson {lesson}. {advice}"
            )
        yield tag("h4", "Marks")
        yield self.table.map(lambda mark: "" if pd.isna(mark) else f"{mark:g}")


@public
def mark(
    folder: str | Path, keys: str | Path, on_progress: Callable[[int, int], None] | None = None
) -> Marks:
    """Mark the worksheets that were handed in. The notebooks are read, and never run.

    Args:
        folder: A folder or a zip of notebooks, under any names and in any subfolders.
        keys: The folder that the class's worksheets were saved to.
        on_progress: Called after each sheet, with the number marked and the number in all.

    Example:
        >>> import dtree_lab as dl
        >>> _ = dl.worksheet(students=["Ana", "Bo"], topics="gain").save("class")
        >>> marks = dl.mark("class/sheets/1 Ana.ipynb", keys="class")
        >>> marks.problems[["student", "problem"]].to_numpy().tolist()
        [['Bo', 'missing'], ['Ana', 'left blank']]
    """
    known = key_file.read(keys)
    files = (file for each in files_in(folder) for file in notebooks_in(*each))
    found = [_identify(file, known) for file in files]
    problems = [each for each in found if isinstance(each, Concern)]
    hand_ins = _best_copies([each for each in found if isinstance(each, HandIn)], problems)
    students = dict.fromkeys([*(key.student for key in known.values() if key.student), *hand_ins])
    problems += [Concern(Trouble.MISSING, s, "", NOT_FOUND) for s in students if s not in hand_ins]
    for done, hand_in in enumerate(hand_ins.values(), 1):
        problems += hand_in.mark()
        if on_progress:
            on_progress(done, len(hand_ins))
    topics = list(dict.fromkeys(topic for key in known.values() for topic in key.questions))
    marks = [hand_ins[student].marks if student in hand_ins else {} for student in students]
    table = pd.DataFrame(marks, pd.Index(list(students), name="student"), topics, float)
    table["total"] = table.sum(axis=1, min_count=1).round(2)
    problems.sort(key=lambda each: list(Trouble).index(each.problem))
    listed = pd.DataFrame([list(map(str, each)) for each in problems], columns=Concern._fields)
    return Marks(table, listed, hand_ins)


def _best_copies(hand_ins: list[HandIn], problems: list[Concern]) -> dict[str, HandIn]:
    """Each student's fullest and latest notebook. Their others join the problems."""
    ranked = sorted(hand_ins, key=lambda each: (-len(each.blanks), each.saved))
    best = {each.student: each for each in ranked}
    for each in (each for each in hand_ins if each is not best[each.student]):
        detail = f"This was not marked. The fullest and latest copy is {best[each.student].file}."
        problems.append(Concern(Trouble.COPY, each.student, each.file, detail))
    return best


def _identify(file: SavedFile, keys: dict[str, StoredSheet]) -> HandIn | Concern:
    if file.fault:
        return Concern(Trouble.FILE, "", str(file.name), file.fault)
    codes = set(SHEET_CODE.findall(" ".join([str(file.metadata), *(c.source for c in file.cells)])))
    match [keys[code] for code in sorted(codes & keys.keys())]:
        case [key]:
            return HandIn(key, file)
        case []:
            detail = "It has the code of no sheet among these keys."
        case several:
            detail = f"It mixes the sheets of {listing(key.student for key in several)}."
    return Concern(Trouble.UNKNOWN, "", str(file.name), detail)


def _added_words(question: SheetQuestion, file: SavedFile) -> str:
    """What the student wrote in a question's own cell, even if that is no longer a code cell."""
    signs = f'answers["{question.topic}"]', f'check_form(answers, "{question.topic}"'
    own = "\n".join(cell.source for cell in file.cells if any(s in cell.source for s in signs))
    form = question.blank_cell().splitlines()
    given = {"None", *WORD.findall(" ".join(line for line in form if not line.startswith("#")))}
    changed = " ".join(line for line in own.splitlines() if line.strip() not in form)
    return " ".join(word for word in WORD.findall(changed) if word not in given)[:80]


def _verdict(part: str, verdict: Feedback) -> Block:
    symbol, colour, word = LOOKS[verdict.state]
    lesson = f" See lesson {LESSON[verdict.mistake]}." if verdict.mistake in LESSON else None
    # The message for an unknown mistake points to hints, which this page does not have.
    message = verdict.message if verdict.mistake else ""
    sign = tag("span", symbol, style=f"color:{colour}")
    return tag("p", tag("b", f"{part} "), sign, f" {word} {message}", lesson)


def _code(label: str, answer: Any) -> Block:
    text = repr(answer).replace("Ellipsis", "...")[:4000]
    rounded = re.sub(r"\d\.(\d{5,}|0\b)", lambda digits: f"{round(float(digits[0]), 4):g}", text)
    return tag("p", f"{label} ", tag("code", rounded))
