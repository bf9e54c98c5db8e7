"""Finding the table among a grid's cells: its header, its rows, and what is only around it."""

import re
from dataclasses import replace
from enum import Enum, auto
from itertools import filterfalse, islice

import numpy as np

from dtree_lab.data.grid import Grid, column_number
from dtree_lab.data.question import Choice, Question, ReadOptions
from dtree_lab.data.spelling import GAP, digits_and_unit
from dtree_lab.data.values import is_no_number, to_number
from dtree_lab.data.wording import listing, plural
from dtree_lab.measures import Array

LOOK = 100  # rows that show what a column is like
YEAR = re.compile(r"(19|20)\d\d")
RULE = re.compile(r"[-=+:| ]*")  # as under a Markdown header
UNIT = re.compile(r"(?i)[(\[（].*[)\]）]|units?|单位")
NAME = re.compile(r"[^\W\d][^:：]*")  # as a class has: it begins with a letter
SUMMARY = re.compile(
    r"(?i)\D*?(\b((sub)?totals?|sum|average|avg|mean|median|m(ax|in)(imum)?|highest|lowest|count"
    r"|std|stdev|rate)\b|[合总總小共][计計和分]|平均|最[高低大小]|中位|人[数數]|率|[方准準]差|[:：])"
)


class Likeness(Enum):
    """How a cell compares with the rest of its column."""

    BLANK = auto()
    NUMBER = auto()  # a number among numbers
    KNOWN = auto()  # a word that another row has
    NEW = auto()  # a word that no other row has
    MISFIT = auto()  # such a word, among numbers


def find_table(grid: Grid, options: ReadOptions, notes: list[str]) -> tuple[list[str] | None, Grid]:
    """The column names, if the file has any, and the rows of data."""
    header, cells = options.get("header"), options.get("cells")
    if header is not None and header is not False and not (isinstance(header, int) and header > 0):
        raise ValueError("header= takes True, False, or the header's line number counted from 1.")
    grid = _within(grid, cells) if cells else grid
    grid = grid.rows(grid.lines >= header) if type(header) is int else grid
    grid = _without_blanks(grid if cells or grid.declared else _without_side_notes(grid, notes))
    top = 0 if cells or grid.declared or type(header) is int else _first_row(grid)
    table = grid.rows(slice(top, None))
    has_header = _has_header(table) if header is None else bool(header)
    names = _names(grid, top) if has_header else None
    body = table.rows(slice(int(has_header), None))
    if not cells and len(body) > 1:
        body = _under_header(body, table) if has_header and not grid.declared else body
        body = _without_summaries(body, table.lines[0])
        if not grid.declared:
            _check_one_table(body, table.lines[0])
    if names and _lacks_first_name(table, body):
        names = ["", *names[:-1]]
    else:
        _check_lengths(body, table)
    if len(body) + has_header < len(grid):
        aside = [*grid.lines[:top], *np.setdiff1d(table.lines[has_header:], body.lines)]
        lines = listing((f"line {line}" for line in aside), 8)
        notes.append(f"Set aside what is not a row of the table: {lines} (cells=).")
    return names, body


def _within(grid: Grid, cells: str) -> Grid:
    corners = re.fullmatch(r"([A-Z]*)([1-9]\d*):([A-Z]*)([1-9]\d*)", str(cells).upper().strip())
    if not corners:
        raise ValueError(f"cells= takes a range such as 'A3:E17' or '3:17', not {cells!r}.")
    left, top, right, bottom = corners.groups()
    grid = replace(grid, lengths=None).rows((grid.lines >= int(top)) & (grid.lines <= int(bottom)))
    return grid.columns(slice(column_number(left or "A") - 1, column_number(right) or None))


def _without_side_notes(grid: Grid, notes: list[str]) -> Grid:
    """Without short columns that an empty column parts from the table."""
    heights = grid.filled.sum(axis=0)
    blocks = np.cumsum(heights == 0)
    beside = (heights > 0) & ~np.isin(blocks, blocks[2 * heights > heights.max()])
    if not beside.any():
        return grid
    first = next(filter(None, grid.words[grid.cells[:, beside]].flat))
    notes.append(f"Set aside the cells past an empty column, starting with {first!r} (cells=).")
    return replace(grid, lengths=None).columns(~beside)


def _without_blanks(grid: Grid) -> Grid:
    """Without empty columns, empty rows, and lines that are ruled near the top."""
    columns, rows = np.array(grid.filled.any(axis=0)), np.array(grid.filled.any(axis=1))
    for place in [] if grid.declared else np.flatnonzero(rows)[:5]:
        row = "".join(grid.row(place))
        rows[place] = not (RULE.fullmatch(row) and (grid.sep == "|" or len(row) > 2 * sum(columns)))
    if not rows.any():
        raise ValueError("There is nothing to read: every cell is empty.")
    grid = grid if columns.all() else grid.columns(columns)
    return grid if rows.all() else grid.rows(rows)


def _compared(grid: Grid, place: int, others: Array) -> list[Likeness]:
    """Each cell of a row, compared with the cells of the other rows."""
    is_known = (others == grid.cells[place]).any(axis=0)
    compared = []
    for word, known, column in zip(grid.row(place), is_known, others[:LOOK].T, strict=True):
        sample = list(islice(filterfalse(is_no_number, grid.words[column]), 15))
        among_numbers = 2 * sum(bool(digits_and_unit(other)) for other in sample) > len(sample)
        if is_no_number(word):
            compared.append(Likeness.BLANK)
        elif among_numbers and digits_and_unit(word):
            compared.append(Likeness.NUMBER)
        else:
            compared.append(
                Likeness.KNOWN if known else Likeness.MISFIT if among_numbers else Likeness.NEW
            )
    return compared


def _first_row(grid: Grid) -> int:
    """The first full row, or a header or rows with gaps just above it. The rest are titles."""
    filled = grid.filled[:LOOK]
    is_wide = filled.sum(axis=1) > 1
    usual = filled[is_wide].mean(axis=0) > 0.5 if is_wide.any() else filled[0]
    usual[0] &= usual.sum() <= 2  # row names often have no heading
    top = int(np.argmax(filled[:, usual].all(axis=1)))
    while grid.row(top)[0].startswith("# ") and top + 2 < len(grid) and _is_header(grid, top + 1):
        top += 1  # a comment, with as many commas as the header
    if top and grid.sep in (" ", "  ") and not _is_header(grid, top):
        return 0  # between spaces, one cell may be names that ran together
    while top and is_wide[top - 1] and _is_header(grid, top) is False:
        top -= 1
    return top


def _is_header(grid: Grid, place: int) -> bool | None:
    """A header is unlike the rows below, and data is like them. None, for some of each."""
    below = grid.cells[place + 1 : place + 20 * LOOK]
    is_copy = (below == grid.cells[place]).all(axis=1)
    below, n_copies = below[~is_copy], int(is_copy.sum())  # a header may be on each page
    pairs = zip(_compared(grid, place, below), grid.row(place), below[:LOOK].T, strict=True)
    cells = [  # a year may be a heading, and in a column of names every word is new
        cell
        for cell, word, column in pairs
        if not (YEAR.fullmatch(word) or cell is Likeness.NEW and 3 < len({*column}) == len(column))
    ]
    if Likeness.NUMBER not in cells and (Likeness.MISFIT in cells or Likeness.KNOWN not in cells):
        return True if Likeness.MISFIT in cells or 4 * n_copies <= len(below) else None
    if Likeness.MISFIT in cells or cells[-1] is Likeness.NEW and not n_copies:
        return None
    is_mostly_known = cells.count(Likeness.KNOWN) > 4 * cells.count(Likeness.NEW)
    return False if Likeness.NUMBER in cells or is_mostly_known else None


def _has_header(table: Grid) -> bool:
    _check_upright(table)
    first = table.row(0)
    numbered = [str(place) for place in range(len(first))]
    if (len(first) > 2 and first == numbered) or first == ["", *numbered[:-1]]:
        return True  # pandas saves columns that have no names under their numbers
    if (verdict := _is_header(table, 0)) is not None:
        return verdict
    names, data = Choice("Column names", {"header": True}), Choice("Data", {"header": False})
    doubt = f"Line {table.lines[0]} ({listing(first)}) could be column names or a row of data."
    raise Question(doubt, [names, data])


def _check_upright(table: Grid) -> None:
    """On its side, a table is wide, and its last row has a few classes that no other row has."""
    height, width = table.cells.shape
    if not 2 < height < width - 1 or len(set(table.cells[:, 0])) < height:
        return
    first, *classes = table.row(-1)
    is_new = (table.cells[:-1, 1:] != table.cells[-1, 1:]).all(axis=0)
    if len(set(classes)) <= max(2, width / 3) and is_new.mean() > 0.7 and not first.isdigit():
        raise Question(
            f"This table seems to lie on its side, with the classes along line {table.lines[-1]}. "
            "Transpose it, so that each example is a row.",
            [Choice("Each row is already an example", {"header": True})],
        )


def _names(grid: Grid, top: int) -> list[str]:
    """The header. In one that is two rows deep, a column may be named in the upper row only."""
    names = grid.row(top)
    if top and grid.lines[top - 1] + 1 == grid.lines[top] and grid.cells[top - 1, 1:].any():
        return [name or upper for name, upper in zip(names, grid.row(top - 1), strict=True)]
    return names


def _under_header(body: Grid, table: Grid) -> Grid:
    """Without a first row that only gives the units of numbers, and copies of the header."""
    cells, row = _compared(body, 0, body.cells[1:LOOK]), body.row(0)
    others = {cell for cell, word in zip(cells, row, strict=True) if not UNIT.fullmatch(word)}
    has_units = GAP not in row and (Likeness.MISFIT in cells or not all(row))
    if has_units and others <= {Likeness.BLANK, Likeness.MISFIT}:
        body = body.rows(slice(1, None))
    is_copy = (body.cells == table.cells[0]).all(axis=1)
    return body.rows(~is_copy) if is_copy.any() else body


def _without_summaries(body: Grid, top: int) -> Grid:
    """Without totals and notes, which are among the rows that have no class or a summary's name."""
    last = int(np.argmax(np.cumsum(body.filled[:LOOK].mean(axis=0) > 0.5)))  # remarks may follow
    is_named, kept = np.zeros(len(body), bool), np.ones(len(body), bool)
    for place in range(1, len(body))[-LOOK:]:
        is_named[place] = bool(SUMMARY.match(next(filter(None, body.row(place)))))
    is_odd = (body.cells[:, last] == 0) | (is_named & (not body.declared))
    for place in np.flatnonzero(is_odd)[-LOOK:].tolist():
        others = body.cells[np.r_[kept[:place], False, ~is_odd[place + 1 :]]]
        cells, row = _compared(body, place, others), body.row(place)
        if Likeness.KNOWN in cells:  # a row with one of the table's own words is data
            continue
        proofs = _statistics(body, place, kept, cells)
        has_words = Likeness.NEW in cells or Likeness.MISFIT in cells
        if body.cells[place, last] in others[:, last] or NAME.fullmatch(row[last]):
            # A row with a class is data, unless it holds sums, or statistics just below a total.
            has_sums = "sum" in proofs and cells.count(Likeness.NUMBER) > 1
            kept[place] = not (has_sums or proofs and not kept[place - 1])
        elif proofs and (is_named[place] or "sum" in proofs and not has_words):
            kept[place] = False  # a total
        elif Likeness.NUMBER not in cells and not all(row):
            # A note has a summary's name, or is short and at the foot.
            is_footnote = 2 * row.count("") >= len(row) and not body.cells[place:, last].any()
            kept[place] = not (is_named[place] or is_footnote)
        elif is_named[place]:
            raise _ends_here(body, place, top, "Line {line} ({row}) may be a summary or a row.")
    return body if kept.all() else body.rows(kept)


def _check_one_table(body: Grid, top: int) -> None:
    """After an empty line, a row that is unlike the table's rows may begin another table."""
    starts = np.flatnonzero(np.diff(body.lines[:-1]) > 1) + 1
    for start in starts[:LOOK] if 2 * len(starts) < len(body) - 2 else []:
        others = (np.arange(len(body)) < start) | (body.cells[:, -1] != 0)
        others[start] = False
        cells = _compared(body, start, body.cells[others])
        has_number_and_class = Likeness.NUMBER in cells and cells[-1] is not Likeness.BLANK
        if Likeness.KNOWN not in cells and not has_number_and_class:
            raise _ends_here(body, start, top, "Line {line} ({row}) seems to begin a second table.")


def _ends_here(body: Grid, place: int, top: int, doubt: str) -> Question:
    line, row = body.lines[place], listing(filter(None, body.row(place)))
    above = Choice("The table ends above it", {"cells": f"{top}:{line - 1}"})
    within = Choice("It is a row of the table", {"cells": f"{top}:{body.lines[-1]}"})
    return Question(doubt.format(line=line, row=row), [above, within])


def _statistics(body: Grid, place: int, kept: Array, cells: list[Likeness]) -> set[str]:
    """The statistics of the rows above that give all of this row's numbers, as they are rounded."""
    since = np.flatnonzero(~kept[:place]).max(initial=0)  # a subtotal covers only these
    names = {"sum", "mean", "median", "min", "max", "size"} if Likeness.NUMBER in cells else set()
    for column in (c for c, cell in enumerate(cells) if cell is Likeness.NUMBER and names):
        codes, places = np.unique(body.cells[: place + 1, column], return_inverse=True)
        digits = [(digits_and_unit(word) or "x")[0] for word in body.words[codes]]
        numbers = np.array([to_number(word, ".") for word in digits], float)[places]
        rounding = 0.51 * 0.1 ** len(re.sub(r"^[^.,]*[.,]?", "", digits[places[-1]]))
        present = kept[:place] & ~np.isnan(numbers[:-1])
        spans = [numbers[:-1][present], numbers[since:-1][present[since:]]]
        names = {
            name
            for name in names
            for span in spans
            if len(span) > 1 and abs(getattr(np, name)(span) - numbers[-1]) <= rounding
        }
    return names


def _lacks_first_name(table: Grid, body: Grid) -> bool:
    """Whether the header skips the row names, as it does when R or pandas prints a table."""
    if table.lengths is None or body.lengths is None or table.cells[0, -1]:
        return False
    is_one_short = bool((body.lengths == table.lengths[0] + 1).all())
    return is_one_short and len(set(body.cells[:, 0])) == len(body)


def _check_lengths(body: Grid, table: Grid) -> None:
    """A line with a cell too few or too many has its other cells under the wrong names."""
    if body.lengths is None or table.lengths is None:
        return
    width = table.lengths[0]
    odd = (body.lengths < min(width, body.cells.shape[1])) | body.cells[:, width:].any(axis=1)
    if odd.any():
        place = np.argmax(odd)
        raise ValueError(
            f"Line {body.lines[place]} has {plural(body.lengths[place], 'cell')}, but line "
            f"{table.lines[0]} has {width}. Type ? for a missing value. Put quotes round a name "
            f"or value that holds the separator ({body.sep or ','!r}), such as two words between "
            "spaces. If the separator or the header is another, use sep= or header=."
        )
