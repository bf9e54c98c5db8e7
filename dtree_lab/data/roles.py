"""Giving each column of a file its role: feature, class, row names, or none."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

import numpy as np
import pandas as pd

from dtree_lab.data.columns import Kind, is_gap
from dtree_lab.data.grid import Grid, counted, listed, tidy
from dtree_lab.data.row_names import MARK, has_id_name, is_id, is_near_id
from dtree_lab.data.values import (
    Texts,
    as_category,
    decimal_mark,
    holds_numbers,
    mostly_numbers,
    typed,
    with_unticked,
    without_errors,
)

Name = str | int
Names = Name | Iterable[Name] | None
REMARKS = re.compile(
    r"(?i)(.* )?(notes?|comments?|remarks?)|.*([备備][注註]|[说說]明|[评評][语語])"
)


@dataclass(frozen=True)
class Options:
    """The keywords of `read`. None leaves a matter to be guessed."""

    target: Name | None = None
    ignore: Names = None
    categorical: Names = None
    numeric: Names = None
    row_names: Name | Literal[False] | None = None
    header: bool | int | None = None
    cells: str | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    sep: str | None = None
    decimal: Literal[".", ","] | None = None
    merge: bool = True


def build_table(
    headings: list[str] | None, body: Grid, options: Options, notes: list[str]
) -> pd.DataFrame:
    """The features, then the class, with the rows named."""
    names = _column_names(headings, body.cells.shape[1])
    heading_of = dict(zip_longest(names, headings or []))
    columns = {name: Texts.of(name, body, place) for place, name in enumerate(names)}
    forced = _forced_kinds(options, names)
    columns = _in_use(columns, heading_of, forced, options, notes)
    marked = [name for name in columns if str(name).endswith(MARK)][:1]
    index = _find(options.row_names, "row_names", columns)
    index = index or ([] if options.row_names is False else marked)
    target = _target(columns, index, options, notes)
    kinds = {name: body.kinds.get(str(name)) for name in columns} | forced
    kinds |= dict.fromkeys([target, *index], "category")
    cells = _typed_columns(columns, kinds, options, notes)
    features = [name for name in columns if name != target and name not in index]
    spare: list[Name] = []
    if not index and options.row_names is None and len(features) > 1:
        ids = [
            f for f in features if f not in forced and is_id(columns[f], cells[f], heading_of[f])
        ]
        index = sorted(ids, key=lambda name: not has_id_name(name))[:1]
        spare = [name for name in ids if has_id_name(name)][1 : len(features) - 1]
    features = [name for name in features if name not in index + spare]
    for name in features:
        if kinds[name] == "category" and (name in forced or holds_numbers(cells[name])):
            cells[name] = as_category(cells[name])
        elif name not in forced and is_near_id(columns[name], cells[name]):
            notes.append(f"{name!r} differs in nearly every row, like an ID (ignore=).")
    table = pd.DataFrame({name: cells[name] for name in [*features, target]}, copy=False)
    table.index = _index(index, cells, heading_of, notes)
    if spare:
        notes.append(
            f"Set aside {listed([repr(name) for name in spare])}: further IDs (categorical=)."
        )
    return table


def summary(table: pd.DataFrame) -> str:
    """What a table holds, in a line."""
    *features, (target, labels) = table.items()
    classes = pd.Series(labels.unique()).dropna()
    numeric = [name for name, cells in features if holds_numbers(cells)]
    parts = [
        f"{counted(len(table), 'row')}, {counted(len(features), 'feature')}.",
        f"The class (target=) is {target!r}: {listed(classes.tolist(), 5)}.",
    ]
    if numeric:
        parts.append(f"Numeric: {listed(numeric)}.")
    if gaps := sum(_gaps(cells) for _, cells in features):
        parts.append(f"{counted(gaps, 'gap')}.")
    if unlabelled := _gaps(labels):
        parts.append(f"{counted(unlabelled, 'row')} with no class.")
    return " ".join(parts)


def _gaps(cells: pd.Series) -> int:
    values = np.asarray(cells)
    return int((values != values).sum())  # several times faster than isna() on text


def _column_names(headings: list[str] | None, width: int) -> list[Name]:
    if headings is None:
        return list(range(width))
    names: list[Name] = [name or f"column {place}" for place, name in enumerate(headings, 1)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        places = [place for place, other in enumerate(names, 1) if other == name]
        raise ValueError(
            f"Columns {listed(places)} are all called {name!r}. Rename them, or if that line is "
            "not the header, use header= with the right line's number or False."
        )
    return names


def _find(given: Names, keyword: str, names: Collection[Name]) -> list[Name]:
    """The columns that a keyword names."""
    if given is None or given is False:
        return []
    spellings = {str(name).casefold(): name for name in names} | {str(name): name for name in names}
    found = []
    for name in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        match = spellings.get(tidy(str(name)), spellings.get(tidy(str(name)).casefold()))
        if match is None:
            choices = listed([repr(name) for name in names], 30)
            raise ValueError(f"{keyword}= names {name!r}, but the columns in use are {choices}.")
        found.append(match)
    return found


def _forced_kinds(options: Options, names: list[Name]) -> dict[Name, Kind]:
    categorical = _find(options.categorical, "categorical", names)
    numeric = _find(options.numeric, "numeric", names)
    if both := [name for name in numeric if name in categorical]:
        raise ValueError(f"Column {both[0]!r} is in both categorical= and numeric=.")
    return {name: "number" if name in numeric else "category" for name in categorical + numeric}


def _in_use(
    columns: dict[Name, Texts],
    heading_of: dict[Name, str | None],
    forced: Collection[Name],
    options: Options,
    notes: list[str],
) -> dict[Name, Texts]:
    """Without the ignored columns, the empty ones, and jottings."""
    ignored = _find(options.ignore, "ignore", columns)
    wanted = _find(options.target, "target", columns) + _find(
        options.row_names, "row_names", columns
    )
    last = list(columns)[-1] if len(columns) > 2 else None  # a feature and a class must remain
    kept = {}
    for name, column in columns.items():
        if name in ignored:
            continue
        heading = (heading_of[name] or None) if options.cells else heading_of[name]
        column = with_unticked(column, notes) if options.merge else column
        if name not in wanted and all(map(is_gap, column.words)):
            notes.append(f"Set aside {name!r}, which has no values.")
        elif name not in [*wanted, *forced] and _is_jotting(column, heading, name == last):
            notes.append(f"Set aside {name!r}, which holds only jottings (categorical=).")
        else:
            kept[name] = without_errors(column, notes)
    return kept


def _is_jotting(column: Texts, heading: str | None, is_last: bool) -> bool:
    """Whether a column holds the odd remark, under no heading, one such as Notes, or last."""
    if heading is None:
        return False
    if "" not in column.words:
        is_constant = len(column.words) == 1 < len(column.places)
        return is_last and is_constant and bool(REMARKS.fullmatch(heading))
    n_filled = (column.places != column.words.index("")).sum()
    is_sparse = 2 * n_filled < len(column.places)
    is_prose = 2 * (len(column.words) - 1) > n_filled and not mostly_numbers(column.words)
    if REMARKS.fullmatch(heading):
        return bool(is_sparse or is_prose)
    return bool(is_sparse and (not heading or (is_last and is_prose)))


def _target(
    columns: dict[Name, Texts], index: list[Name], options: Options, notes: list[str]
) -> Name:
    """The class column: the last, unless that plainly names the rows."""
    names = [name for name in columns if name not in index]
    if len(columns) < 2:
        raise ValueError(
            f"A table needs a feature and a class, but the columns found are {list(columns)}. "
            "If several ran together, name what separates them, as in sep=';'."
        )
    if given := _find(options.target, "target", names):
        return given[0]
    last = columns[names[-1]]
    is_no_class = has_id_name(last.name) or REMARKS.fullmatch(str(last.name))
    if len(names) > 2 and is_no_class and len(last.words) == len(last.places):
        return names[-2]
    n_values = len(last.words) - sum(map(is_gap, last.words))
    if n_values == 1 or n_values > max(10, len(last.places) / 2):
        notes.append(f"{last.name!r} has {counted(n_values, 'value')}: is it the class?")
    return last.name


def _typed_columns(
    columns: dict[Name, Texts], kinds: dict[Name, Kind | None], options: Options, notes: list[str]
) -> dict[Name, pd.Series]:
    maybe_numbers = [column for name, column in columns.items() if kinds[name] != "category"]
    decimal = options.decimal or decimal_mark(maybe_numbers)
    if decimal == "," and not options.decimal:
        notes.append("Read commas in numbers as decimal points (decimal=, categorical=).")
    return {
        name: typed(column, kinds[name], decimal, options.merge, notes)
        for name, column in columns.items()
    }


def _index(
    index: list[Name],
    cells: dict[Name, pd.Series],
    heading_of: dict[Name, str | None],
    notes: list[str],
) -> pd.Index:
    """The row names: the chosen column, or else a count from 1."""
    count = pd.RangeIndex(1, len(next(iter(cells.values()))) + 1)
    if not index:
        return count
    name = index[0]
    if cells[name].isna().any():
        notes.append(f"{name!r} has gaps, so the rows are numbered from 1 in its place.")
        return count
    label = (heading_of[name] or "").removesuffix(MARK).strip() or None
    source = "column 0" if name == 0 else repr(name)
    notes.append(f"Row names are from {source} (row_names=).")
    row_names: pd.Index = pd.Index(cells[name].tolist(), name=label)
    return row_names
