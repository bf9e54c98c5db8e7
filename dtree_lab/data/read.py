"""Reading a table as a person saved it, and saying what was guessed."""

import os
import sys
from pathlib import Path
from typing import IO, Any, Literal

import pandas as pd

from dtree_lab.data.formats import MOST_BYTES, file_grid, text_grid
from dtree_lab.data.grid import Grid, listed
from dtree_lab.data.layout import find_table
from dtree_lab.data.roles import Name, Names, Options, build_table, summary

Source = str | os.PathLike[str] | IO[bytes]


def read(
    source: Source | None = None,
    *,
    text: str | None = None,
    target: Name | None = None,
    ignore: Names = None,
    categorical: Names = None,
    numeric: Names = None,
    row_names: Name | Literal[False] | None = None,
    header: bool | int | None = None,
    cells: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    merge: bool = True,
) -> pd.DataFrame:
    """A table, class last, from a CSV, text, Excel or ARFF file, or from pasted `text`.

    It prints what it took, and each guess has a keyword that overrides it:

    target       the class column, otherwise the last
    ignore       columns to leave out
    categorical  columns to read as categories, and `numeric` those to read as numbers
    row_names    the column that names the rows, or False for none
    header       True, False, or the header's line number counted from 1
    cells        exactly where the table is, as in "A3:E17"
    sheet        a sheet's name, or its number counted from 1
    encoding     as in "gbk"; `sep` is what stands between cells, and `decimal` is "." or ","
    merge        False keeps apart spellings such as Yes and yes, and cells with no tick as gaps
    """
    table, report = read_with_report(**locals())
    console = getattr(sys.stdout, "encoding", None) or "utf-8"  # which may lack Chinese
    print(report.encode(console, "backslashreplace").decode(console))
    return table


def read_with_report(
    source: Source | None = None, *, text: str | None = None, **keywords: Any
) -> tuple[pd.DataFrame, str]:
    """The table that `read` returns and the report that it prints."""
    options = Options(**keywords)
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"decimal= takes '.' or ',', not {options.decimal!r}.")
    notes: list[str] = []
    grid = _grid(source, text, options, notes)
    headings, body = find_table(grid, options.header, options.cells, notes)
    if not len(body):
        raise ValueError(
            f"There are column names ({listed(headings or [])}) but no rows. "
            "If that line is a row of data, use header=False."
        )
    if headings is None:
        notes.append("Found no header, so the columns are numbered from 0 (header=).")
    table = build_table(headings, body, options, notes)
    return table, "\n".join(filter(None, [summary(table), " ".join(notes)]))


def _grid(source: Source | None, text: str | None, options: Options, notes: list[str]) -> Grid:
    if source is None and isinstance(text, str):
        _check_bytes(len(text))
        return text_grid(text, options.sep)
    if source is None or text is not None:
        raise ValueError('Give either a file, read("mine.xlsx"), or pasted text, read(text="...").')
    if isinstance(source, str | os.PathLike):
        with _existing(os.fspath(source)).open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    elif hasattr(source, "read"):
        data = source.read(MOST_BYTES + 1)
    else:
        raise ValueError(f"read() takes a file's path, not a {type(source).__name__}.")
    if isinstance(data, str):
        return _grid(None, data, options, notes)
    _check_bytes(len(data))
    return file_grid(data, options.sheet, options.encoding, options.sep, notes)


def _check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"This is larger than the limit of {MOST_BYTES // 10**6} MB.")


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
