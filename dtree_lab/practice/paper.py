"""A sheet or a key, spelt as text, as a page to print and as a notebook."""

import base64
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd

from dtree_lab.api.model import Report
from dtree_lab.api.tree import Tree
from dtree_lab.data.columns import GAP, as_number, is_gap, show_number
from dtree_lab.views.formula import Working
from dtree_lab.views.theme import FONT, escape, html_table, still

Block: TypeAlias = str | pd.DataFrame | Working | Tree | Report
STYLE = f"""
@page {{margin: 16mm}}
body {{font: 10.5pt/1.45 {FONT}; max-width: 48em; margin: auto; color: #000; background: #fff}}
h2 {{font-size: 17pt; margin: 0 0 .4em}}
p {{margin: .5em 0}}
table {{border-collapse: collapse; margin: .6em 0; break-inside: avoid}}
th, td {{border: 1px solid #888; padding: 1px 10px; text-align: left}}
article + article {{break-before: page}}
.dl-ask, .dl-say, .dl-title {{break-after: avoid}}
.dl-ask, .dl-sheet section, .dl-working, img {{break-inside: avoid}}
.dl-ask {{margin-top: 1.2em}}
.dl-working {{font-size: 9.5pt; line-height: 1.25; margin: .7em 0 .7em 1em}}
.dl-sheet h2::after {{content: "Name: ________________"; float: right; font: 10.5pt/2.2 {FONT}}}
.dl-room {{height: calc(var(--lines) * 7mm)}}
"""


@dataclass(frozen=True)
class Question:
    topic: str
    text: str
    table: pd.DataFrame | None = field(default=None, repr=False, compare=False)
    lines: int = field(default=6, repr=False)  # of room to answer in, on paper


@dataclass(frozen=True, repr=False, eq=False)
class Paper:
    """A table and the questions on it. With `answers` and `working`, by topic, it is the key."""

    title: str
    intro: str
    table: pd.DataFrame
    questions: tuple[Question, ...]
    answers: Mapping[str, Any] = field(default_factory=dict)
    working: Mapping[str, list[Block]] = field(default_factory=dict)

    def __repr__(self) -> str:
        blocks: list[Block] = [self.title, self.intro, self.table]
        for number, question in enumerate(self.questions, 1):
            blocks += [f"{number}. {question.text}", *self._below(question)]
        return "\n\n".join(
            _spelt(block).to_string() if isinstance(block, pd.DataFrame) else str(block)
            for block in blocks
        )

    def _repr_html_(self) -> str:
        return still(self.to_html())

    def to_html(self) -> str:
        room = "" if self.working else '<div class="dl-room" style="--lines:{}"></div>'
        sections = [
            f"<section>{self._part(number, question)}{room.format(question.lines)}</section>"
            for number, question in enumerate(self.questions, 1)
        ]
        kind = "dl-key" if self.working else "dl-sheet"
        return f'<article class="{kind}">{self._head()}{"".join(sections)}</article>'

    def to_notebook(self) -> str:
        """The text of an .ipynb file. A sheet has its tables as code, and cells to answer in."""
        code = f"import pandas as pd\n\n{_code('table', self.table)}"
        cells = [("markdown", _markdown(self._head())), ("code", code)]
        for number, question in enumerate(self.questions, 1):
            rows = "" if question.table is None else _code(f"rows_{number}", question.table)
            cells.append(("markdown", _markdown(self._part(number, question))))
            cells.append(("code", f"{rows}# Your answer to question {number}\n"))
        return _notebook(cells[::2] if self.working else cells)

    def _head(self) -> str:
        return f"<h2>{escape(self.title)}</h2>{_html(self.intro)}{_html(self.table)}"

    def _part(self, number: int, question: Question) -> str:
        ask = f'<p class="dl-ask"><b>{number}. {escape(question.text)}</b></p>'
        return ask + "".join(map(_html, self._below(question)))

    def _below(self, question: Question) -> list[Block]:
        return self.working.get(question.topic, [] if question.table is None else [question.table])


def page(title: str, papers: Iterable[Paper]) -> str:
    """A file that needs nothing else to show or print. Each paper starts a new page."""
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{escape(title)}'
        f"</title><style>{STYLE}</style></head>\n"
        f"<body>{''.join(paper.to_html() for paper in papers)}</body></html>\n"
    )


def _notebook(sources: list[tuple[str, str]]) -> str:
    # Plain JSON, since importing nbformat takes far longer than making a whole sheet.
    extras: dict[str, Any] = {"markdown": {}, "code": {"outputs": [], "execution_count": None}}
    cells = [
        {"cell_type": kind, "id": f"cell-{n}", "metadata": {}, "source": source, **extras[kind]}
        for n, (kind, source) in enumerate(sources)
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    content = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, ensure_ascii=False)


def _spelt(table: pd.DataFrame) -> pd.DataFrame:
    def spell(cell: Any) -> str:
        return GAP if is_gap(cell) else show_number(cell) if isinstance(cell, float) else str(cell)

    return table.astype(object).map(spell)


def _html(block: Block) -> str:
    match block:
        case pd.DataFrame():
            rows = (map(escape, row) for row in _spelt(block).itertuples(name=None))
            return html_table(map(escape, ["row", *block.columns]), rows)
        case Working():
            title = f'<div class="dl-title"><i>{escape(block.title)}</i></div>'
            return f'<div class="dl-working">{title}{block.to_html()}</div>'
        case Tree():
            data = base64.b64encode(block.export(".svg")).decode()
            return (
                f'<p><img alt="The tree: {escape("; ".join(block.rules()))}" '
                f'style="max-width:100%" src="data:image/svg+xml;base64,{data}"></p>'
            )
        case Report():
            return block.to_html()
    return f"<p>{escape(block)}</p>"


def _markdown(markup: str) -> str:
    """One block of HTML, without the characters that Jupyter takes for maths even there."""
    return still(markup).translate({ord(char): f"&#{ord(char)};" for char in "$\\`"})


def _code(name: str, table: pd.DataFrame) -> str:
    """Python that rebuilds a table, with each column of the kind that it has here."""
    spelt, codes = _spelt(table).rename(index=str, columns=str), {}
    for place, (column, cells) in enumerate(table.items()):
        if cells.dtype.kind == "f":
            spelt.isetitem(place, cells.astype(object).where(cells.notna(), None).to_numpy())
        elif all(as_number(cell) is not None for cell in cells):
            codes[str(column)] = "category"
    rows = "".join(f"        {row!r},\n" for row in spelt.to_numpy().tolist())
    return (
        f"{name} = pd.DataFrame(\n    [\n{rows}    ],\n    index={spelt.index.tolist()!r},\n"
        f"    columns={spelt.columns.tolist()!r},\n){f'.astype({codes!r})' * bool(codes)}\n"
    )
