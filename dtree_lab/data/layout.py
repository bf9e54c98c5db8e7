"""Finding the table among a grid's cells: its header, its rows, and what is only around it."""

import re
from dataclasses import replace

import numpy as np

from dtree_lab.data.columns import is_gap
from dtree_lab.data.grid import LOOK, Grid, column_number, counted, first_large, listed
from dtree_lab.data.row_names import MARK
from dtree_lab.data.summaries import without_summaries
from dtree_lab.data.values import NUMBER_LIKE, UNIT, mostly_numbers
from dtree_lab.measures import Array

YEAR = re.compile(r"(19|20)\d\d")
RULE = re.compile(r":?[-=]{3,}:?|:-+:?|-+:|")


def find_table(
    grid: Grid, header: bool | int | None, cells: str | None, notes: list[str]
) -> tuple[list[str] | None, Grid]:
    """The column names, if the file has any, and the rows of data."""
    if header is not None and header is not False and not (isinstance(header, int) and header > 0):
        raise ValueError("header= takes True, False, or the header's line number counted from 1.")
    if grid.kinds:
        return grid.row(0), grid.rows(slice(1, None))
    grid = _without_blanks(_region(grid, header, cells, notes))
    top = 0 if cells or type(header) is int else _first_row(grid)
    table = grid.rows(slice(top, None))
    has_header = _has_header(table) if header is None else bool(header)
    names = _names(grid, top) if has_header else None
    body = table.rows(slice(int(has_header), None))
    if not cells:
        body = _data_rows(body, table.cells[0] if has_header else None)
        _check_one_table(body)
    if names and _lacks_first_name(table, body):
        names = ["", *names[:-1]]
    else:
        _check_lengths(body, table)
    if aside := [*grid.lines[:top], *np.setdiff1d(table.lines[has_header:], body.lines, True)]:
        plural = "s" * (len(aside) > 1)
        notes.append(f"Set aside line{plural} {listed(aside)}: not rows of the table (cells=).")
    return names, body


def _region(grid: Grid, header: bool | int | None, cells: str | None, notes: list[str]) -> Grid:
    if cells:
        grid = _within(grid, cells)
    if type(header) is int:
        grid = grid.rows(grid.lines >= header)
    return grid if cells else _main_block(_without_blanks(grid, columns_too=False), notes)


def _within(grid: Grid, cells: str) -> Grid:
    corners = re.fullmatch(r"([A-Z]+)([1-9]\d*):([A-Z]+)([1-9]\d*)", cells.upper().strip())
    if not corners:
        raise ValueError(f"cells= takes a range such as 'A3:E17', not {cells!r}.")
    left, top, right, bottom = corners.groups()
    grid = replace(grid, lengths=None).rows(slice(int(top) - 1, int(bottom)))
    return grid.columns(slice(column_number(left) - 1, column_number(right)))


def _without_blanks(grid: Grid, columns_too: bool = True) -> Grid:
    """Without empty rows, and without the rule that is drawn under a Markdown header."""
    filled = grid.filled
    rows, columns = np.array(filled.any(axis=1)), np.array(filled.any(axis=0))
    for place in np.flatnonzero(rows)[:5]:
        rows[place] = not all(map(RULE.fullmatch, grid.row(place)))
    if not rows.any():
        raise ValueError("There is nothing to read: every cell is empty.")
    grid = grid if rows.all() else grid.rows(rows)
    return grid.columns(columns) if columns_too and not columns.all() else grid


def _main_block(grid: Grid, notes: list[str]) -> Grid:
    """The table's columns, without whatever was typed beside it past an empty column."""
    counts = grid.filled.sum(axis=0)
    used = np.flatnonzero(counts)
    blocks = np.split(used, np.flatnonzero(np.diff(used) > 1) + 1)
    block = blocks[first_large([counts[block].sum() for block in blocks])]
    if len(blocks) == 1 or len(block) == 1:
        return grid
    beside = grid.cells[:, np.setdiff1d(used, block)]
    first = grid.words[beside[beside != 0][0]]
    notes.append(f"Set aside the cells past an empty column, starting with {first!r} (cells=).")
    return replace(grid.columns(block), lengths=None)


def _first_row(grid: Grid) -> int:
    """The first row below any titles: one about as wide as the table."""
    filled = grid.filled[:LOOK]
    counts = filled.sum(axis=1)
    usual = filled[counts > 1].mean(axis=0) > 0.5 if (counts > 1).any() else filled[0]
    usual[0] &= usual.sum() <= 2  # row names often have no heading
    top = int(np.argmax(filled[:, usual].all(axis=1)))
    while grid.row(top)[0].startswith("# ") and top + 1 < len(grid) and _is_heading(grid, top + 1):
        top += 1  # a comment, with as many commas as the header
    # A full row of data may lie below rows with gaps, or below a header that lacks some names.
    while top and filled[top - 1, 1:].any() and sum(_votes(grid, top)) < 0:
        top -= 1
    return top


def _votes(grid: Grid, place: int) -> list[int]:
    """Each column's view of a row: above 0 for a header, below 0 for data."""
    grid = grid.rows(slice(place, place + LOOK))
    if grid.cells.shape[1] > 2:  # a header may be repeated on each page
        grid = grid.rows(np.r_[True, (grid.cells[1:] != grid.cells[0]).any(axis=1)])
    return list(map(_vote, grid.row(0), grid.words_below(0)))


def _vote(word: str, below: list[str]) -> int:
    if is_gap(word) or YEAR.fullmatch(word) and word not in below:
        return 0
    if word in below:
        return -1
    if mostly_numbers(below):
        return -1 if NUMBER_LIKE.fullmatch(word) else 2
    return int(len(set(below)) < len(below))  # a new word, where words repeat


def _is_heading(grid: Grid, place: int) -> bool:
    return min(votes := _votes(grid, place)) >= 0 and any(votes)


def _has_header(table: Grid) -> bool:
    first, votes = table.row(0), _votes(table, 0)
    numbered = [str(place) for place in range(len(first))]
    unnamed_saved_by_pandas = (len(first) > 2 and first == numbered) or first == [
        "",
        *numbered[:-1],
    ]
    if unnamed_saved_by_pandas or first[0].endswith(MARK):
        return True
    if any(votes) and sum(votes) == 0:
        raise ValueError(
            f"Line {table.lines[0]} ({listed(first)}) could be column names or a row of data. "
            "Say which with header=True or header=False."
        )
    return sum(votes) >= 0


def _names(grid: Grid, top: int) -> list[str]:
    """The header. In one that is two rows deep, a column may be named in the upper row only."""
    names = grid.row(top)
    if top and grid.lines[top - 1] + 1 == grid.lines[top] and grid.cells[top - 1, 1:].any():
        return [name or upper for name, upper in zip(names, grid.row(top - 1), strict=True)]
    return names


def _data_rows(body: Grid, header: Array | None) -> Grid:
    """Without units under the header, repeats of the header, totals and notes."""
    if header is not None and len(body):
        kept = (body.cells != header).any(axis=1)
        kept[0] &= not _is_units(body)
        body = body if kept.all() else body.rows(kept)
    return without_summaries(body)


def _is_units(body: Grid) -> bool:
    """Whether the first row has words over the columns of numbers, and nothing over the others."""
    pairs = list(zip(body.row(0), map(mostly_numbers, body.words_below(0)), strict=True))
    return any(numbers and not is_gap(word) for word, numbers in pairs) and all(
        not NUMBER_LIKE.fullmatch(word) if numbers else UNIT.fullmatch(word)
        for word, numbers in pairs
    )


def _check_one_table(body: Grid) -> None:
    """After an empty line, a row of words that fit none of the columns begins another table."""
    starts = np.flatnonzero(np.diff(body.lines) > 1)[:LOOK] + 1
    for start in starts[starts < len(body) - 1]:
        above, row = body.rows(slice(start)).words_below(-1), body.row(start)
        is_new = all(word not in words for word, words in zip(row, above, strict=True))
        is_word = [not NUMBER_LIKE.fullmatch(word) for word in row]
        if is_new and all(is_word) and any(map(_vote, row, above)) and _is_heading(body, start):
            raise ValueError(
                f"Line {body.lines[start]} ({listed(row)}) seems to begin a second table. "
                "Say where yours is, as in cells='A1:E15'."
            )


def _lacks_first_name(table: Grid, body: Grid) -> bool:
    """Whether the header skips the row names, as it does when R or pandas prints a table."""
    if table.lengths is None or body.lengths is None or table.cells[0, -1]:
        return False
    is_one_short = bool((body.lengths == table.lengths[0] + 1).all())
    return is_one_short and len(set(body.cells[:, 0])) == len(body)


def _check_lengths(body: Grid, table: Grid) -> None:
    """A line with a cell too few or too many has its other cells under the wrong names."""
    if body.lengths is None or table.lengths is None or not len(body):
        return
    width = table.lengths[0]
    odd = (body.lengths < min(width, body.cells.shape[1])) | body.cells[:, width:].any(axis=1)
    if odd.any():
        place = np.argmax(odd)
        raise ValueError(
            f"Line {body.lines[place]} has {counted(body.lengths[place], 'cell')}, but line "
            f"{table.lines[0]} has {width}."
            " Type ? for a missing value, and put quotes round a value that holds "
            "the separator. If the wrong separator or header was guessed, use sep= or header=."
        )
