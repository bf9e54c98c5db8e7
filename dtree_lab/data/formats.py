"""From a file's bytes, or pasted text, to a grid of cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from dtree_lab.data.columns import Kind
from dtree_lab.data.grid import Grid, cell_text, check_size
from dtree_lab.data.workbooks import OLD_EXCEL, ZIP, workbook_grid

MOST_BYTES = 50_000_000
SEPARATORS = [",", ";", "\t", "|", "，", "；", " "]
SAMPLE = 20_000  # characters in which to look for the separator and the widest line

ARFF = re.compile(r"(?:\s|%.*\n)*+@relation\b", re.IGNORECASE)
MARKUP = re.compile(r"""\s*(<(!doctype|html|table|\?xml)|(\[\s*)?\{\s*")""", re.IGNORECASE)
FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.MULTILINE)
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)


def file_grid(
    data: bytes, sheet: str | int | None, encoding: str | None, sep: str | None, notes: list[str]
) -> Grid:
    """The content decides the format, since a file called .xls is often text."""
    if data.startswith((ZIP, OLD_EXCEL)):
        return workbook_grid(data, sheet, notes)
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
    if MARKUP.match(text):
        raise ValueError("This is a web page, XML or JSON. Open it and save the table as .xlsx.")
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
        notes.append(f"Read the text as {name} (if it looks wrong, use encoding=).")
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
    rows = [list(kinds), *([cell_text(cell) for cell in row] for row in content["data"])]
    return replace(Grid.of(pd.DataFrame(rows, dtype=object)), kinds=kinds)
