"""The file that carries each sheet's tables and right answers from `save` to `mark`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtree_lab.data.spelling import is_gap
from dtree_lab.practice.homework.document import Document
from dtree_lab.practice.homework.question import SheetQuestion, SheetTables
from dtree_lab.practice.homework.topics import TOPICS

NAME, FORMAT = "marking.json", 1


class StoredSheet(NamedTuple):
    student: str  # empty if one sheet was set for everybody
    questions: dict[str, SheetQuestion]


def text(seed: int, sheets: Mapping[str, Document]) -> str:
    stored = {
        code: {
            "student": sheet.student,
            "table": _stored(sheet.table),
            "questions": {q.topic: [_stored(q.table), _as_text(q.right)] for q in sheet.questions},
        }
        for code, sheet in sheets.items()
    }
    return json.dumps({"format": FORMAT, "seed": seed, "sheets": stored}, ensure_ascii=False)


def read(folder: str | Path) -> dict[str, StoredSheet]:
    """Every sheet that was saved to this folder, by its code. Late sheets have a later file."""
    top, pattern = Path(folder).expanduser(), NAME.replace(".", "*.")
    paths = [top] if top.is_file() else [*top.glob(pattern), *top.glob(f"keys/{pattern}")]
    if not paths:
        raise ValueError(
            f"There is no {NAME} in {str(folder)!r}. "
            "For keys=, give the folder that the worksheets were saved to."
        )
    sheets: dict[str, StoredSheet] = {}
    for path in sorted(paths, key=lambda path: (len(path.name), path.name)):
        try:
            content = json.loads(path.read_bytes())
            if content["format"] > FORMAT:
                raise ValueError
            sheets |= {code: _sheet(**each) for code, each in content["sheets"].items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ValueError(f"{path} is damaged, or a newer dtree_lab wrote it.") from None
    return sheets


def _sheet(student: str, table: Any, questions: dict[str, Any]) -> StoredSheet:
    tables, found = SheetTables(_restored(table)), {}
    for topic, (own_table, right) in questions.items():
        found[topic] = question = TOPICS[topic](tables)
        question.table, question.right = own_table and _restored(own_table), right
    return StoredSheet(student, found)


def _as_text(answer: Any) -> Any:
    """Names and classes as the sheet prints them."""
    if isinstance(answer, dict):
        return {str(name): _as_text(part) for name, part in answer.items()}
    return answer if isinstance(answer, float | list) else str(answer)


def _stored(table: pd.DataFrame | None) -> dict[str, Any] | None:
    if table is None:
        return None
    columns = {}
    for name, cells in table.items():
        values = cells.cat.categories if cells.dtype == "category" else cells.dropna().unique()
        columns[str(name)] = {
            "cells": [None if is_gap(cell) else _as_text(cell) for cell in cells.tolist()],
            "values": None if cells.dtype.kind == "f" else list(map(_as_text, values)),
        }
    return {"columns": columns, "weights": table.attrs.get("weights")}


def _restored(stored: Any) -> pd.DataFrame:
    def column(cells: list[Any], values: list[Any] | None) -> Any:
        return np.array(cells, float) if values is None else pd.Categorical(cells, values)

    table = pd.DataFrame({name: column(**each) for name, each in stored["columns"].items()})
    table.attrs = {"weights": stored["weights"]} if stored["weights"] else {}
    return table
