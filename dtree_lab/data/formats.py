"""From a file's bytes, or pasted text, to a grid of cells."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dtree_lab.data.columns import GAP, Kind, show_number
from dtree_lab.data.grid import Grid, check_size, first_large, listed

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

MOST_BYTES = 50_000_000
MOST_UNPACKED_BYTES = 200_000_000
ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SEPARATORS = [",", ";", "\t", "|", "，", "；", " "]
SAMPLE = 20_000  # characters in which to look for the separator and the widest line

ARFF = re.compile(r"(?:\s|%.*\n)*+@relation\b", re.IGNORECASE)
FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.MULTILINE)
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
USED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>]*+(?<!/)>')


def file_grid(
    data: bytes, sheet: str | int | None, encoding: str | None, sep: str | None, notes: list[str]
) -> Grid:
    """The content decides the format, since a file called .xls is often text."""
    if data.startswith((ZIP, OLD_EXCEL)):
        return _workbook_grid(data, sheet, notes)
    if sheet is not None:
        raise ValueError("This is a text file, which has no sheets: leave out sheet=.")
    return text_grid(_decode(data, encoding, notes), sep)


def text_grid(text: str, sep: str | None) -> Grid:
    text = text.removeprefix("\ufeff")
    if "\0" in text:
        text = text.replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "`" in text:
        text = FENCE.sub("", text)
    if not text or text.isspace():
        raise ValueError("There is nothing to read: the file or the text is empty.")
    if ARFF.match(text):
        return _arff_grid(text)
    if declared := SEPARATOR_LINE.match(text):
        sep, text = sep or declared[1], text[declared.end() :]
    sep = sep or _separator(text)
    if len(sep) != 1:
        raise ValueError(f"sep= takes one character, such as ';', not {sep!r}.")
    if sep == " ":
        text = "\n".join(line.strip() for line in text.split("\n"))
    try:
        return _separated_grid(text, sep)
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(
            f"The lines do not split into columns at {sep!r} ({str(error).strip()}). "
            'Look for a stray separator or an unclosed ", or name the separator with sep=.'
        ) from None


def _decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    import chardet

    name = encoding or chardet.detect(data, max_bytes=MOST_BYTES)["encoding"]
    if name is None:
        raise ValueError("This is not a text file or a workbook. Save it as .xlsx or .csv.")
    try:
        text = data.decode(name)
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"The file cannot be read as {name} ({error}). Name its encoding, as in encoding='gbk'."
        ) from None
    if not (encoding or text.isascii() or name.lower().startswith("utf")):
        notes.append(f"Read the text as {name} (encoding=).")
    return text


def _separator(text: str) -> str:
    from clevercsv import Detector

    lines = [line.strip(" ") for line in text[:SAMPLE].split("\n") if line.strip()]
    sample = "\n".join(lines[:20])
    dialect = Detector().detect(sample, delimiters=SEPARATORS)
    return str(dialect and dialect.delimiter or ",")


def _separated_grid(text: str, sep: str) -> Grid:
    sample = list(_split(text[: text.find("\n", SAMPLE) + 1 or None], sep))
    columns = list(zip_longest(*sample))
    check_size(text.count("\n"), len(columns))
    separator = sep if sep.isascii() else "\x01"  # the fast parser splits at one byte only
    texts = pd.read_csv(
        io.BytesIO(text.replace(sep, separator).encode()),
        sep=separator,
        names=range(len(columns)),
        # Only for speed: as a category, a value that repeats is made a string just once.
        dtype={i: "category" if _repeats(cells) else object for i, cells in enumerate(columns)},
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    grid = Grid.of(texts)
    if separator != sep:
        grid.words[:] = [word.replace(separator, sep) for word in grid.words]
    if grid.cells[:, -1].all():
        return grid
    # pandas pads short lines without a word, so their cells are counted if there may be any.
    return replace(grid, lengths=np.array(list(map(len, _split(text, sep)))))


def _split(text: str, sep: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True)


def _repeats(cells: tuple[str, ...]) -> bool:
    return len(cells) > 50 and 2 * len(set(cells)) < len(cells)


def _arff_grid(text: str) -> Grid:
    import arff

    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"This ARFF file cannot be read: {error}") from None
    kinds: dict[str, Kind] = {
        name: "number" if kind in ("NUMERIC", "REAL", "INTEGER") else "category"
        for name, kind in content["attributes"]
    }
    check_size(len(content["data"]), len(kinds))
    rows = [list(kinds), *([_cell_text(cell) for cell in row] for row in content["data"])]
    return replace(Grid.of(pd.DataFrame(rows, dtype=object)), kinds=kinds)


def _workbook_grid(data: bytes, sheet: str | int | None, notes: list[str]) -> Grid:
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    try:
        if data.startswith(ZIP):
            _check_unpacked_size(data)
        book = load_workbook(io.BytesIO(data))
        if sheet is not None:
            return _sheet_grid(book, _sheet_name(book.sheet_names, sheet))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        grids = {name: _sheet_grid(book, name) for name in names or book.sheet_names}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ValueError(
            f"This cannot be opened as a workbook ({error}). Save it as .xlsx, with no password."
        ) from None
    sizes = {name: int(grid.filled.sum()) for name, grid in grids.items()}
    name = list(sizes)[first_large(list(sizes.values()))]
    if others := [repr(other) for other in sizes if sizes[other] and other != name]:
        notes.append(f"Took sheet {name!r}, not {listed(others)} (sheet=).")
    return grids[name]


def _check_unpacked_size(data: bytes) -> None:
    """A small workbook can unpack to gigabytes, or ask for them with one far-off cell."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
            limit = f"{MOST_UNPACKED_BYTES // 10**6} MB"
            raise ValueError(f"This workbook unpacks to more than the limit of {limit}.")
        for part in archive.namelist():
            if "worksheets/" in part and (used := USED_CELL.findall(archive.read(part))):
                columns = {letters.decode() for letters, _ in used}
                check_size(int(used[-1][1]), max(map(column_number, columns)))


def column_number(letters: str) -> int:
    """A spreadsheet's column A is 1, and AA is 27."""
    return sum(26**power * (ord(letter) - 64) for power, letter in enumerate(reversed(letters)))


def _sheet_name(names: list[str], sheet: str | int) -> str:
    if str(sheet) in names:
        return str(sheet)
    if isinstance(sheet, int) and 1 <= sheet <= len(names):
        return names[sheet - 1]
    raise ValueError(
        f"There is no sheet {sheet!r}. sheet= takes a number from 1, or one of {listed(names, 30)}."
    )


def _sheet_grid(book: "CalamineWorkbook", name: str) -> Grid:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # .ods
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    check_size(sheet.total_height, sheet.total_width)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True) or [[""]]
    grid = Grid.of(pd.DataFrame([list(map(_cell_text, row)) for row in rows], dtype=object))
    for (top, left), (bottom, _) in merged:  # a cell merged downwards speaks for each of its rows
        span = grid.cells[top : bottom + 1, left : left + 1]
        span[:] = span[:1]
    return grid


def _cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return show_number(cell)
    return GAP if cell is None else str(getattr(cell, "value", cell))  # an error has a value
