"""Telling totals, averages and signatures from rows of data."""

import re

import numpy as np

from dtree_lab.data.grid import LOOK, Grid
from dtree_lab.data.values import NUMBER_LIKE, UNIT, mostly_numbers

SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|average|mean|median|m(ax|in)imum|count"
    r"|[合总總小共][计計]|[总總][和分]|(平均|最[高低大小])[分值数數]?|中位[数數]|[标標][准準]差)[:：]?",
    re.IGNORECASE,
)
# These may also name a row of data: Max could be a pupil.
PERHAPS_SUMMARY = re.compile(
    r"\b(totals?|sum|average|avg|mean|median|m(ax|in)(imum)?|highest|lowest|count|std|stdev|rate"
    r"|deviation|number|pass(ed)?|fail(ed)?|signature|signed)\b"
    r"|[合总總小共][计計]|平均|最[高低大小]|人[数數]|率|方差|[签簽][名字]|[制製]表|\D[:：]",
    re.IGNORECASE,
)
NOTHING = re.compile(r"[-–—/]*")


def without_summaries(body: Grid) -> Grid:
    """Without the sums and notes below the rows, and the subtotals among them."""
    if not len(body):
        return body
    body = body.rows(slice(_end_of_data(body)))
    unlabelled = np.flatnonzero(body.cells[:, _class_column(body)] == 0)[:LOOK]
    subtotals = [place for place in unlabelled if _is_subtotal(body.row(place))]
    return body.rows(~np.isin(np.arange(len(body)), subtotals)) if subtotals else body


def _class_column(body: Grid) -> int:
    """The last column that is mostly filled: remarks may follow it."""
    return int(np.argmax(np.cumsum(body.rows(slice(LOOK)).filled.mean(axis=0) > 0.5)))


def _end_of_data(body: Grid) -> int:
    end, last = len(body), _class_column(body)
    breaks = np.flatnonzero(np.diff(body.lines) > 1) + 1
    for start in breaks[::-1][:LOOK]:
        if not body.cells[start:end, last].any() and body.cells[:start, last].all():
            end = start
    for place in range(end - 1, max(0, len(body) - LOOK), -1):
        verdict = _is_footer(body, place, last)
        if verdict is False:
            break
        end = place if verdict else end
    return end


def _is_footer(body: Grid, place: int, last: int) -> bool | None:
    """Whether a last row is a note or sums. None means that it is if the row above it is."""
    row = body.row(place)
    first, *rest = [word for word in row if word]
    column = row.index(first)
    is_new = body.cells[place, column] not in body.cells[:place, column]
    if not is_new and not NUMBER_LIKE.fullmatch(first):
        return False
    is_numeric = list(map(mostly_numbers, body.rows(slice(place)).words_below(-1)))
    is_number = [bool(NUMBER_LIKE.fullmatch(word)) for word in row]
    has_no_class = NOTHING.fullmatch(row[last]) or (is_number[last] and not is_numeric[last])
    if SUMMARY.fullmatch(first) and (has_no_class or _are_amounts(rest)):
        return True
    if not rest:
        return len(row) > 2 and is_new
    if PERHAPS_SUMMARY.search(first) and (has_no_class or _are_amounts(rest)):
        return True if has_no_class else None
    if has_no_class and is_numeric[column] and not is_number[column]:
        return True
    under_words = [word for word, numeric in zip(row, is_numeric, strict=True) if not numeric]
    return len(under_words) > 1 and not any(under_words) and _are_amounts(rest)


def _is_subtotal(row: list[str]) -> bool:
    first, *rest = [word for word in row if word]
    return bool(SUMMARY.fullmatch(first)) and _are_amounts(rest)


def _are_amounts(words: list[str]) -> bool:
    return all(
        NUMBER_LIKE.match(word) or NOTHING.fullmatch(word) or UNIT.fullmatch(word) for word in words
    )
