"""What a sheet and its key share: each is a page to print, and also a notebook."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import pandas as pd
from markupsafe import Markup

from dtree_lab.data.spelling import as_number
from dtree_lab.data.wording import listing
from dtree_lab.practice.homework.question import SheetQuestion, SheetTables, printed
from dtree_lab.practice.pages import Block, Page, as_html, html_file
from dtree_lab.views.markup import join, still, tag

CUTS = (
    "Cut a number at its best midpoint, or the lowest of the best if they tie. "
    "For a gain ratio, take the cut that gains most."
)
MISSING_VALUES = (
    "Score a feature on the rows that have a value for it, and multiply its gain by their share "
    "of the rows. In split information, the missing values (?) count as one more branch. "
    "After a split, a row with a missing value is shared among the branches, by their sizes."
)


@dataclass(frozen=True, repr=False, eq=False)
class Document(Page):
    """A table and the questions on it."""

    tables: SheetTables
    questions: tuple[SheetQuestion, ...]
    student: str
    seed: int
    kind: ClassVar[str]

    @property
    def title(self) -> str:
        return f"Decision trees: {self.kind}" + (f" for {self.student}" if self.student else "")

    @property
    def table(self) -> pd.DataFrame:
        return self.tables.table.copy()

    @property
    def intro(self) -> str:
        """The story, or else the rules for the ties and missing values that a story never has."""
        story, schema = self.tables.story, self.tables.data.schema
        said = [story, f"The last column, {schema.target.name}, is to be predicted."]
        if counts := self.table.attrs.get("weights"):
            said += [f"The column {counts} says how many rows each line stands for."]
        if schema.classes and not story:
            said += [
                "If features tie, take the leftmost.",
                f"If classes tie, take the first of {listing(schema.classes, 12)}.",
                "A value with no rows at a node gets that node's commonest class.",
            ]
            if any(feature.is_numeric for feature in schema.features):
                said += [CUTS]
        if self.table.isna().any(axis=None):
            said += [MISSING_VALUES]
        return " ".join([*said, "Give scores to three decimal places."]).strip()

    def sections(self) -> list[list[Block]]:
        """The heading, and then one for each question."""
        found: list[list[Block]] = [[tag("h2", self.title), self.intro, printed(self.table)]]
        for number, question in enumerate(self.questions, 1):
            own = [] if question.table is None else [printed(question.table)]
            found.append([tag("h4", f"{number}. {question.text}"), *own])
        return found

    def blocks(self) -> list[Block]:
        return list(chain(*self.sections()))

    def to_notebook(self) -> str:
        """The text of an .ipynb file."""
        return notebook_text(list(map(markdown_cell, self.drawn)), {})

    def files(self, stem: str) -> dict[str, str]:
        html = html_file(self.title, [self.to_html()])
        return {f"{stem}.html": html, f"{stem}.ipynb": self.to_notebook()}

    @cached_property
    def drawn(self) -> list[Markup]:
        """Each section as HTML."""
        return [join(map(as_html, section)) for section in self.sections()]


@dataclass(frozen=True, repr=False, eq=False)
class Key(Document):
    """The teacher's copy, with each topic's answer and working."""

    answers: dict[str, Any]
    notation: str
    kind = "key"

    @cached_property
    def working(self) -> dict[str, list[Block]]:
        return {question.topic: question.working(self.notation) for question in self.questions}

    def sections(self) -> list[list[Block]]:
        below: list[list[Block]] = [[f"This sheet was made with seed={self.seed}."]]
        below += self.working.values()
        return [[*asked, *more] for asked, more in zip(super().sections(), below, strict=True)]

    def to_html(self) -> Markup:
        return tag("article", self.drawn)


def markdown_cell(html: Markup) -> dict[str, Any]:
    """One block of HTML, without the characters that Jupyter takes for maths even there."""
    source = str(still(html))
    for character in "$\\`\n":
        source = source.replace(character, f"&#{ord(character)};")
    return {"cell_type": "markdown", "source": source}


def code_cell(source: str) -> dict[str, Any]:
    return {"cell_type": "code", "source": source, "outputs": [], "execution_count": None}


def notebook_text(cells: list[dict[str, Any]], metadata: dict[str, Any]) -> str:
    # Plain JSON, since importing nbformat takes far longer than making a whole sheet.
    cells = [cell | {"id": f"cell-{n}", "metadata": {}} for n, cell in enumerate(cells)]
    metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
    content = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, ensure_ascii=False)


def table_as_code(name: str, table: pd.DataFrame) -> str:
    """Python that rebuilds a table, with each column of the kind that it has here."""
    cells, codes = printed(table).to_numpy(copy=True), {}
    for place, (column, dtype) in enumerate(table.dtypes.items()):
        if dtype.kind == "f":
            cells[:, place] = [None if pd.isna(n) else n for n in table[column].tolist()]
        elif all(as_number(cell) is not None for cell in cells[:, place]):
            codes[str(column)] = "category"
    rows = "".join(f"        {row!r},\n" for row in cells.tolist())
    labels = f"    index={[*map(str, table.index)]!r},\n    columns={[*map(str, table)]!r},\n"
    kinds = f".astype({codes!r})" if codes else ""
    weights = f"{name}.attrs = {table.attrs!r}\n" if "weights" in table.attrs else ""
    return f"{name} = pd.DataFrame(\n    [\n{rows}    ],\n{labels}){kinds}\n{weights}"
