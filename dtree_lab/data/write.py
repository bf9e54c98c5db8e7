"""Saving a table so that Excel shows it as it is and `read` reads it back."""

import csv
import io
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from dtree_lab.data.columns import GAP, is_gap
from dtree_lab.data.row_names import MARK, has_id_name

SHEET_ROWS, SHEET_COLUMNS = 2**20, 2**14
# Text that Excel would turn into a formula, an error, a number, a date or a boolean.
EXCEL_CONVERTS = re.compile(
    r"\s*[-=+@#＝＋－＠]|\W*\d|(true|false)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d",
    re.IGNORECASE,
)


def save_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the table, with its row names, as a .xlsx or .csv file."""
    file = Path(path).expanduser()
    content = table_bytes(table, file.suffix)
    try:
        file.write_bytes(content)
    except PermissionError:
        raise PermissionError(f"Cannot write {file}. If it is open in Excel, close it.") from None


def table_bytes(table: pd.DataFrame, suffix: str) -> bytes:
    """The content of the file that `save_table` writes for ".xlsx" or ".csv"."""
    writer = {"xlsx": _workbook, "csv": _csv}.get(suffix.lower().removeprefix("."))
    if writer is None:
        raise ValueError(f"A table can be saved as .xlsx or .csv, not as {suffix!r}.")
    table = pd.DataFrame(table)
    if writer is _workbook and (len(table) >= SHEET_ROWS or table.shape[1] >= SHEET_COLUMNS):
        raise ValueError("This table is larger than a sheet of Excel. Save it as .csv.")
    rows = ([GAP if is_gap(cell) else cell for cell in row] for row in table.itertuples(name=None))
    return writer([[_index_heading(table), *table.columns], *rows])


def _index_heading(table: pd.DataFrame) -> str:
    name = table.index.name
    is_only_id = has_id_name(name) and not any(map(has_id_name, table.columns))
    if is_only_id and table.index.is_unique and table.shape[1] > 1:
        return str(name)
    return MARK if name is None else f"{name} {MARK}"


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
        sheet, stays_text = book.add_worksheet("table"), book.add_format({"num_format": "@"})
        sheet.freeze_panes("B2")
        for place, column in enumerate(zip(*rows, strict=True)):
            widths = (len(str(cell).encode("gb18030", "replace")) for cell in column[:100])
            sheet.set_column(place, place, min(max(widths) + 3, 40))  # 汉 is 2 bytes, and 2 wide
            for row, cell in enumerate(column):
                if pd.api.types.is_number(cell) or pd.api.types.is_bool(cell):
                    sheet.write(row, place, cell)
                else:
                    style = stays_text if EXCEL_CONVERTS.match(text := str(cell)) else None
                    sheet.write_string(row, place, text, style)
    return content.getvalue()
