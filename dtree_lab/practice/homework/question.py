"""What every question has: rows to ask about, a form for its answer, and a way to mark it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from dtree_lab.api.learning import id3
from dtree_lab.api.tree import Tree
from dtree_lab.data.columns import show_number
from dtree_lab.data.dataset import Dataset, Schema, encode, encode_labelled
from dtree_lab.data.spelling import GAP, is_gap
from dtree_lab.data.wording import listing
from dtree_lab.learn.subset import Subset
from dtree_lab.practice.feedback import Feedback, Judgement
from dtree_lab.practice.pages import Block
from dtree_lab.practice.reading.typed_answers import (
    is_blank,
    read_choice,
    read_number,
    read_rules,
    read_tree,
)
from dtree_lab.practice.reading.typed_code import Unread

MARGIN = 0.012  # by which a winner leads, so that rounding by hand cannot change it
WHOLE = ""  # the name of the only part of an answer


@dataclass(frozen=True, eq=False)
class SheetTables:
    """The tables of one sheet. The first is the one that the tree learns from."""

    table: pd.DataFrame
    test: pd.DataFrame | None = None
    story: str = ""  # of an invented table, which has these two as well:
    measured: pd.DataFrame | None = None  # a number and the class
    amounts: pd.DataFrame | None = None  # a number and an amount

    @cached_property
    def data(self) -> Dataset:
        return encode(self.table, amounts=self.table.iloc[:, -1].dtype.kind == "f")

    @cached_property
    def held_out(self) -> Dataset:
        if self.test is None:
            raise ValueError('The topics "test" and "prune" need rows held back: give test=.')
        return encode_labelled(self.data.schema, self.test)

    @cached_property
    def tree(self) -> Tree:
        return id3(self.data)

    @cached_property
    def pruned(self) -> Tree:
        return self.tree.prune(self.held_out)


class Slot(Enum):
    """A kind of thing to fill in, and the request for it."""

    NUMBER = 'Give a number, such as 0.123, 5/14 or "12.3%".'
    CLASS = "Give a class in quotes. The classes are {classes}."
    RULES = 'Give a list of rules in quotes, each like "IF a = b AND c = d THEN e".'
    TREE = 'Give a tree like {"sky": {"sun": "yes", "rain": {"coat": {"on": "yes", "off": "no"}}}}.'

    def request(self, schema: Schema) -> str:
        return self.value.replace("{classes}", " ".join(listing(schema.classes, 12).split()))

    def fits(self, typed: Any, schema: Schema) -> bool:
        match self:
            case Slot.NUMBER:
                return read_number(typed) is not None
            case Slot.CLASS:
                return read_choice(typed, schema.classes) is not None
            case Slot.RULES:
                return read_rules(schema, typed) is not None
        return bool(read_tree(schema, typed))  # which raises a request of its own


class SheetQuestion:
    """One question of a sheet. Its words never hint at the answer to another."""

    topic: ClassVar[str]
    wording: ClassVar[str]
    slot: ClassVar[Slot] = Slot.NUMBER
    shows: ClassVar[str] = ""  # the field of SheetTables that is printed below it, if any
    lines: ClassVar[int] = 6  # of room to answer in, on paper

    def __init__(self, tables: SheetTables) -> None:
        self.tables, self.data, self.schema = tables, tables.data, tables.data.schema
        self.rows = Subset.whole(self.data)

    def __repr__(self) -> str:
        return f"Question(topic={self.topic!r}, text={self.text!r})"

    @property
    def text(self) -> str:
        return self.wording.format(target=self.schema.target.name)

    @cached_property
    def table(self) -> pd.DataFrame | None:
        return getattr(self.tables, self.shows, None)

    def parts(self) -> list[str]:
        """The names of the slots in its form."""
        return [WHOLE]

    def answer(self) -> Any:
        """What `sheet.key.answers` holds."""
        raise NotImplementedError

    @cached_property
    def right(self) -> dict[str, Any]:
        """The answer, part by part."""
        answer = self.answer()
        if self.parts() == [WHOLE]:
            return {WHOLE: answer}
        values = answer.values() if isinstance(answer, dict) else answer
        return dict(zip(self.parts(), values, strict=True))

    def working(self, notation: str) -> list[Block]:
        raise NotImplementedError

    def judge(self, part: str, typed: Any) -> Feedback:
        """The verdict on one part, which is well formed."""
        raise NotImplementedError

    def teaches(self) -> bool:
        """Whether these rows show what the question is meant to teach. Most need a deep tree."""
        return self.tables.tree.depth > 1

    def blank_cell(self) -> str:
        """The code in which a student answers."""
        notes = [f"# {self.slot.request(self.schema)}"]
        if self.slot is Slot.TREE and any(each.is_numeric for each in self.schema.features):
            notes.append('# The branches of a number are written like "<= 2.5" and "> 2.5".')
        named = "".join(f"    {json.dumps(n, ensure_ascii=False)}: ...,\n" for n in self.parts())
        form = "[..., ...]" if self.slot is Slot.CLASS else f"{{\n{named}}}"
        answer = f'answers["{self.topic}"] = {"..." if self.parts() == [WHOLE] else form}'
        return "\n".join([*notes, answer, "", f'dl.check_form(answers, "{self.topic}", table)'])

    def filled(self, typed: Any) -> dict[str, Any]:
        """The parts that are filled in. A ValueError asks for whatever is not well formed."""
        if isinstance(typed, Unread):
            raise ValueError(typed.request())
        parts = {WHOLE: typed} if self.parts() == [WHOLE] or is_blank(typed) else self._named(typed)
        parts = {name: part for name, part in parts.items() if not is_blank(part)}
        for name, part in parts.items():
            if not self.slot.fits(part, self.schema):
                raise ValueError(f"{name}: {self.slot.request(self.schema)}".removeprefix(": "))
        return parts

    def verdicts(self, typed: Any) -> dict[str, Feedback]:
        """A verdict for each part of the form. A ValueError says that it cannot be read."""
        found = {name: self.judge(name, part) for name, part in self.filled(typed).items()}
        for verdict in found.values():
            if verdict.state is Judgement.NOT_UNDERSTOOD:
                raise ValueError(verdict.message)
        return dict.fromkeys(self.parts(), Feedback(Judgement.NOT_ATTEMPTED, "")) | found

    def _named(self, typed: Any) -> dict[str, Any]:
        names = self.parts()
        if self.slot is Slot.CLASS and not isinstance(typed, Mapping):
            in_order = typed if isinstance(typed, list | tuple) else re.split("[,，、]", str(typed))
            typed = dict(zip(names, in_order, strict=True)) if len(in_order) == len(names) else None
        if isinstance(typed, Mapping):
            places = {read_choice(name, names): part for name, part in typed.items()}
            if None not in places and len(places) == len(typed):
                return {name: places[place] for place, name in enumerate(names) if place in places}
        raise ValueError(f"Keep the cell's form, with one answer each for {listing(names, 12)}.")


def has_winner(scores: Iterable[float]) -> bool:
    first, second, *_ = sorted([*scores, -np.inf], reverse=True)
    return bool(first - second > MARGIN)


def printed(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each cell as a sheet spells it."""

    def spell(cell: Any) -> str:
        return GAP if is_gap(cell) else show_number(cell) if isinstance(cell, float) else str(cell)

    rows = [list(map(spell, row)) for row in table.to_numpy(object)]
    return pd.DataFrame(rows, table.index.to_flat_index().rename("row"), table.columns, object)
