"""Telling a student whether an answer is well formed, but not whether it is right."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dtree_lab.data.frames import Table, as_frame
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import listing
from dtree_lab.practice.homework.question import SheetTables
from dtree_lab.practice.homework.topics import TOPICS
from dtree_lab.practice.pages import Block, Page
from dtree_lab.practice.reading.typed_code import Unread, answers_in


@dataclass(frozen=True, repr=False)
class FormCheck(Page):
    """Whether an answer is complete and can be marked."""

    well_formed: bool
    message: str

    def blocks(self) -> list[Block]:
        return [self.message]


@public
def check_form(answers: Mapping[str, Any], topic: str, table: Table) -> FormCheck:
    """Say whether a worksheet's answer can be marked. It never says whether it is right.

    Args:
        answers: The sheet's answers so far.
        topic: The question's key in `answers`.
        table: The sheet's table, which gives the names that an answer may use.

    Example:
        >>> import dtree_lab as dl
        >>> dl.check_form({"entropy": 0.5}, "entropy", dl.load("tennis")).well_formed
        True
    """
    if topic not in TOPICS:
        raise ValueError(f"A worksheet has no question called {topic!r}.")
    question = TOPICS[topic](SheetTables(as_frame(table)))
    # In a notebook, look at the cells that were run, so as to see what marking will see.
    as_marked = answers_in(getattr(sys.modules["__main__"], "In", ())).get(topic)
    try:
        parts = question.filled(as_marked if isinstance(as_marked, Unread) else answers.get(topic))
    except ValueError as request:
        return FormCheck(False, f"Not ready. {request}")
    if not parts:
        return FormCheck(False, "Not answered yet. Put your answer in place of the three dots.")
    if lacking := [name for name in question.parts() if name not in parts]:
        return FormCheck(False, f"Not finished. There is no answer for {listing(lacking, 12)}.")
    return FormCheck(True, "Well formed, so it can be marked. It may still be right or wrong.")
