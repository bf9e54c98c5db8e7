"""Reading a table as a person saved it, and saying what was taken."""

import os
import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, Unpack

import numpy as np
import pandas as pd

from dtree_lab.data.columns import are_codes
from dtree_lab.data.dataset import is_amount
from dtree_lab.data.extent import find_table
from dtree_lab.data.formats import (
    SAVED_CSV,
    c45_attributes,
    with_c45_names,
    with_early_save,
    with_header_declarations,
)
from dtree_lab.data.frames import listed
from dtree_lab.data.grid import Grid
from dtree_lab.data.keywords import public
from dtree_lab.data.question import Question, ReadOptions
from dtree_lab.data.roles import build_table
from dtree_lab.data.spelling import GAP, MOST_CODES
from dtree_lab.data.text_files import decode, text_grid
from dtree_lab.data.wording import listing, plural
from dtree_lab.data.workbooks import OLD_EXCEL, ZIP, workbook_grid

Source = str | os.PathLike[str] | IO[bytes]
MOST_BYTES = 50_000_000


@public
def read(
    source: Source | None = None, *, text: str | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """A table, with its class last, from a file or from pasted text.

    It prints what it took. If the file could mean two tables, it raises a ValueError that lists
    the keywords to choose from.

    Args:
        source: The path of a CSV, text, Excel, ARFF, .data or .tab file, or an open file.
        text: Pasted cells, or a pasted Python list of rows, in place of a file.
        target: The class column, if it is not the last and is not called "class".
        weights: A column that says how many times each row occurs.
        ignore: Columns to leave out.
        row_names: The column that names the rows, or False for none.
        header: True, False, or the header's line number counted from 1.
        cells: Exactly where the table is, as in "A3:E17", or its lines, as in "3:17".
        sheet: A sheet's name, or its number counted from 1.
        encoding: How the letters are coded, as in "gbk".
        sep: The character between cells.
        decimal: "." or ",".
        ditto: True if a " alone in a cell means "the same as above".
        merge: False keeps spellings such as Yes and yes apart.

    Example:
        >>> import dtree_lab as dl
        >>> table = dl.read(text="sky,go\\nsun,yes\\nrain,no")
        2 rows, 1 feature. The class (target=) is 'go': yes and no.
    """
    table, report = read_with_report(source, text=text, **options)
    console = getattr(sys.stdout, "encoding", None) or "utf-8"  # which may lack Chinese
    print(report.encode(console, "backslashreplace").decode(console))
    return table


def read_with_report(
    source: Source | None = None, *, text: str | None = None, **keywords: Any
) -> tuple[pd.DataFrame, str]:
    """The table that `read` returns and the report that it prints."""
    given: Any = {key: value for key, value in keywords.items() if value is not None}
    if given.get("decimal", ".") not in (".", ","):
        raise ValueError(f"decimal= takes '.' or ',', not {given['decimal']!r}.")
    notes: list[str] = []
    try:
        grid = _grid(source, text, given, notes)
        grid = grid if grid.declared else with_header_declarations(grid)
        options = _with_declared(given, grid.declared)
        headings, body = find_table(grid, options, notes)
        if not len(body):
            raise ValueError(
                f"There are column names ({listing(headings or [])}) but no rows. "
                "If that line is a row of data, use header=False."
            )
        if headings is None:
            notes.append("Found no header, so the columns are numbered from 0 (header=).")
        table = build_table(headings, body, options, notes)
    except Question as question:
        for _, answer in question.choices:  # an answer adds to a list that was already given
            answer |= {k: listed(given.get(k)) + v for k, v in answer.items() if type(v) is list}
        raise
    return table, "\n".join([summary(table), *notes])


def _with_declared(given: dict[str, Any], declared: ReadOptions) -> Any:
    """The keywords, and what the file declares where they do not say otherwise."""
    if given.get("header") is False:
        return given
    named = [
        n for key in ("ignore", "target", "weights", "row_names") for n in listed(given.get(key))
    ]
    ignored = listed(declared.get("ignore")) + listed(given.get("ignore"))
    return (
        {k: v for k, v in declared.items() if isinstance(v, bool) or v not in named}
        | given
        | {"ignore": ignored}
    )


def summary(table: pd.DataFrame) -> str:
    """What a table holds, in a line."""
    *columns, (target, labels) = table.items()
    features = {name: cells for name, cells in columns if name != table.attrs.get("weights")}
    classes = pd.Series(labels.unique()).dropna().tolist()
    parts = [f"{plural(len(table), 'row')}, {plural(len(features), 'feature')}."]
    if labels.dtype.kind in "if" and is_amount(classes, len(table)):
        parts.append(f"The last column (target=), {target!r}, is an amount.")
    else:
        parts.append(f"The class (target=) is {target!r}: {listing(classes or [GAP])}.")
    if numeric := [name for name, cells in features.items() if _holds_numbers(cells)]:
        parts.append(f"Numeric: {listing(numeric, 8)}.")
    if gaps := sum(map(_n_gaps, features.values())):
        parts.append(f"{plural(gaps, 'missing value')}.")
    if unlabelled := _n_gaps(labels):
        parts.append(f"{plural(unlabelled, 'row')} with no class.")
    return " ".join(parts)


def _holds_numbers(cells: pd.Series) -> bool:
    if cells.dtype.kind != "i":
        return cells.dtype.kind == "f"
    return bool(cells.max() > MOST_CODES) or not are_codes(set(cells.unique()))


def _n_gaps(cells: pd.Series) -> int:
    values = np.asarray(cells)
    return int((values != values).sum())  # several times faster than isna() on text


def _grid(source: Any, text: str | None, options: ReadOptions, notes: list[str]) -> Grid:
    if (source is None) == (text is None):
        raise ValueError('Give either a file, read("mine.xlsx"), or pasted text, read(text="...").')
    path = _existing(os.fspath(source)) if isinstance(source, str | os.PathLike) else None
    with path.open("rb") if path else nullcontext(source) as file:
        data = file.read(MOST_BYTES + 1) if hasattr(file, "read") else text
    if not isinstance(data, str | bytes):
        wrong = text if source is None else source
        raise ValueError(f"read() takes a path or text, not a {type(wrong).__name__}.")
    if len(data) > MOST_BYTES:
        raise ValueError(f"This is larger than the limit of {MOST_BYTES // 10**6} MB.")
    # The content decides the format, since a file called .xls is often text.
    if isinstance(data, bytes) and data.startswith((ZIP, OLD_EXCEL)):
        return workbook_grid(data, options.get("sheet"), notes)
    if "sheet" in options:
        raise ValueError("This is text, which has no sheets: leave out sheet=.")
    text = data if isinstance(data, str) else decode(data, options.get("encoding"), notes)
    if path and "header" not in options and (attributes := c45_attributes(path)):
        rows = re.sub(r"(?m)(\.[ \t]*)?\|.*|\.[ \t\r]*$", "", text)  # comments and full stops
        return with_c45_names(text_grid(rows, {"sep": ","} | options), *attributes)
    grid = text_grid(text, options)
    return with_early_save(grid) if isinstance(data, bytes) and SAVED_CSV.match(data) else grid


def _existing(name: str) -> Path:
    if "://" in name:
        raise ValueError(f"{name} is a web address. Download the file, then give its path.")
    if any(character < " " for character in name):
        raise ValueError(
            "That is not a path. For a pasted table, use read(text=...). "
            r'For a Windows path, put r before the quotes: r"C:\tables\new.csv".'
        )
    path = Path(name.strip('"')).expanduser()  # Windows' "Copy as path" adds the quotes
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give the path of a file in it.")
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path.absolute()}.")
    return path
