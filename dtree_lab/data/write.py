"""Saving a table so that Excel shows it as it is and `read` reads it back."""

import csv
import io
import json
import os
import re
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from dtree_lab.data.formats import SAVED_CSV, SAVED_SHEET
from dtree_lab.data.frames import Table, as_frame
from dtree_lab.data.grid import MARK, tidy
from dtree_lab.data.keywords import public
from dtree_lab.data.spelling import GAP, as_number, is_gap

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 2**20, 2**14, 32_767
# Text that Excel would turn into a formula, an error, a number, a date or a boolean.
EXCEL_CONVERTS = re.compile(
    r"\s*[-=+@#＝＋－＠]|\W*\d|(true|false)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d",
    re.IGNORECASE,
)


@public
def save_table(table: Table, path: str | os.PathLike[str], *, replace: bool = False) -> None:
    """Write a table to a file, from which `read` gives the same table again.

    If this function saved another table there before, that one is kept under a new name.

    Args:
        table: The table, with its class last.
        path: The file, ending in .xlsx or .csv.
        replace: True writes over any file of that name. All that the file holds is then lost.

    Example:
        >>> import dtree_lab as dl
        >>> dl.save_table(dl.load("tennis"), "tennis.xlsx")
    """
    file = Path(path).expanduser()
    content = table_bytes(table, file.suffix)
    try:
        if file.exists() and not replace and file.read_bytes() != content:
            _keep_earlier(file)
        file.write_bytes(content)
    except PermissionError:
        raise PermissionError(f"Cannot write {file}. If it is open in Excel, close it.") from None


def table_bytes(table: Table, suffix: str) -> bytes:
    """The content of the file that `save_table` writes for ".xlsx" or ".csv"."""
    frame = as_frame(pd.DataFrame(table) if isinstance(table, dict) else table)
    is_too_large = len(frame) >= SHEET_ROWS or frame.shape[1] >= SHEET_COLUMNS
    if is_too_large and suffix.lower().endswith("xlsx"):
        raise ValueError("This table is larger than a sheet of Excel. Save it as .csv.")
    rows = ([GAP if is_gap(cell) else cell for cell in row] for row in frame.itertuples(name=None))
    return rows_bytes([[_first_heading(frame), *frame.columns], *rows], suffix)


def rows_bytes(rows: list[list[Any]], suffix: str) -> bytes:
    """Rows as a file in which text stays text. None is an empty cell."""
    writer = {"xlsx": _workbook, "csv": _csv}.get(suffix.lower().removeprefix("."))
    if writer is None:
        raise ValueError(f"A table can be saved as .xlsx or .csv, not as {suffix!r}.")
    return writer(rows)


def _keep_earlier(file: Path) -> None:
    """Move aside a table that was saved here before. Any other file stays where it is."""
    from python_calamine import CalamineError, load_workbook

    try:
        with load_workbook(str(file)) as book:
            is_ours = book.sheet_names == [SAVED_SHEET]
    except CalamineError:
        is_ours = bool(SAVED_CSV.match(file.read_bytes()))
    if not is_ours and file.stat().st_size:
        raise ValueError(
            f"{file} already exists, and may hold sheets, columns or rows that this table lacks. "
            "Choose another name, or use replace=True to write over it."
        )
    names = (file.with_stem(f"{file.stem} (earlier {number})") for number in count(1))
    kept = file.rename(next(name for name in names if not name.exists()))
    print(f"The table that was in this file is now in {kept.name}.")


def _first_heading(table: pd.DataFrame) -> str:
    """The heading of the row names. It also holds whatever the cells alone would not tell."""
    kinds = {tidy(str(name)): kind for name, cells in table.items() if (kind := _kind(cells))}
    if table.index.dtype.kind == "O" and all(str(name).isdigit() for name in table.index):
        kinds[MARK] = "text"
    units = {tidy(str(name)): unit for name, unit in table.attrs.get("units", {}).items()}
    about = {"kinds": kinds, "units": units, "weights": table.attrs.get("weights")}
    said = {key: value for key, value in about.items() if value}
    details = json.dumps(said, ensure_ascii=False, default=str) if said else None
    return " ".join(str(part) for part in (table.index.name, MARK, details) if part is not None)


def _kind(cells: pd.Series) -> str | list[Any] | None:
    """A column's kind, or its categories, where `read` could not tell them from its cells."""
    values = [value for value in cells.unique().tolist() if not is_gap(value)]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        order = cells.cat.categories.tolist()
        is_plain = all(type(v) is int for v in order) or all(as_number(v) is None for v in order)
        return "category" if is_plain and order == values else order
    if cells.dtype.kind == "f":
        return "number" if all(value % 1 == 0 for value in values) or len(values) < 6 else None
    if cells.dtype.kind == "i":
        return "number" if any(abs(value) >= 10**15 for value in values) else None
    words = [value for value in values if isinstance(value, str)]
    return "text" if any(re.search(r"[\d#]", word) for word in words) else None


def _csv(rows: list[list[Any]]) -> bytes:
    text = io.StringIO()
    # With all text in quotes, no tab or semicolon in it is mistaken for the separator.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes a local encoding


def _csv_cell(cell: Any) -> Any:
    """Excel leaves text alone after a tab, and `read` drops the tab as padding."""
    return f"\t{cell}" if isinstance(cell, str) and EXCEL_CONVERTS.match(cell) else cell


def _workbook(rows: list[list[Any]]) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, stays_text = book.add_worksheet(SAVED_SHEET), book.add_format({"num_format": "@"})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same table, the same bytes
        sheet.freeze_panes("B2")
        for place, column in enumerate(zip(*rows, strict=True)):
            widths = (len(str(cell).encode("gb18030", "replace")) for cell in column[:100])
            sheet.set_column(place, place, min(max(widths) + 3, 40))  # 汉 is 2 bytes, and 2 wide
            for row, cell in enumerate(column):
                is_long = type(cell) is int and abs(cell) >= 10**15  # Excel keeps 15 digits
                if (cell is None or pd.api.types.is_number(cell)) and not is_long:
                    sheet.write(row, place, cell)
                elif len(text := str(cell)) > CELL_CHARACTERS:
                    raise ValueError(
                        f"The cell in row {row + 1} and column {place + 1} is longer than "
                        f"Excel's limit of {CELL_CHARACTERS:,} characters. Save it as .csv."
                    )
                else:
                    style = stays_text if EXCEL_CONVERTS.match(text) else None
                    sheet.write_string(row, place, text, style)
    return content.getvalue()
