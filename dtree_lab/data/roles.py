"""Giving each column of a file its role: feature, class, weights, row names, or none."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab.data.frames import listed
from dtree_lab.data.grid import MARK, Grid, tidy
from dtree_lab.data.question import Choice, Name, Question, ReadOptions
from dtree_lab.data.spelling import GAP, as_number, digits_and_unit, spelling
from dtree_lab.data.values import DATE, LABEL, Texts, typed_table
from dtree_lab.data.wording import listing

NAMING_KEYWORDS = ["target", "weights", "row_names", "ignore", "categorical", "numeric"]
ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)$")  # a spreadsheet's
TICKS, UNTICKED = frozenset("√✓✔☑xX"), "(blank)"
SERIAL = re.compile(r"\n([^\W\d]+)1\n(?:\1)2\n(?:\1)3(?s:.*)")  # D1, D2, D3

# Headings. Only CLASS acts alone. The others need the cells to agree, or lead to a question.
CLASS = re.compile(r"(?i)class|label|target|class[ _]label|[类類][别別]")
OUTCOME = re.compile(r"(?i)surviv.*|pass(ed)?|result|outcome|decision|play|.*及格|[结結]果|是否.*")
COUNT = re.compile(r"(?i)counts?|freq(uency)?|n|instances|人[数數]|[计計频頻][数數]")
REMARKS = re.compile(r"(?i)(.* )?(note|comment|remark)s?|.*([备備][注註]|[说說]明|[评評][语語])")
ID = re.compile(
    r"(?i:(.*[ _.-])?([cprstu]?id|no\.?|nr\.?)|id[ _.-].*|#|№|num(ber)?|index|idx|unnamed: 0|name"
    r"|(row|day|case|example|sample|instance|student|pupil|person|patient|customer|passenger"
    r"|animal|pet) ?(id|number|#)?|.*[^ -~]id)|.*[a-z]I[dD]"
    r"|.*[编編序学學工考座][号號]|[样樣]本|姓名"
)


def build_table(
    headings: list[str] | None, body: Grid, options: ReadOptions, notes: list[str]
) -> pd.DataFrame:
    """The features, any weights, and then the class, with the rows named."""
    names = _column_names(headings, body.cells.shape[1])
    role = {key: _find(options.get(key), key, names) for key in NAMING_KEYWORDS}
    merge = options.get("merge", True)
    columns = {c.name: _with_gaps(c, merge, notes) for c in _columns(names, headings, body, role)}
    free = [c for name, c in columns.items() if name not in role["row_names"] + role["weights"]]
    if len(columns) < 2 or not free:
        raise ValueError(
            f"A table needs a feature and a class, but the columns found are {list(columns)}. "
            "If several ran together, name what separates them, as in sep=';'."
        )
    target = columns[role["target"][0]] if role["target"] else _class_column(free)
    features = [column for column in free if column is not target]
    open_to_doubt = [c for c in features if c.name not in role["numeric"] + role["categorical"]]
    idle = [c for c in open_to_doubt if _is_remarks(c) or not (c.n_filled or body.declared)]
    ids = [columns[name] for name in role["row_names"]]
    if "row_names" not in options:
        ids = _ids(open_to_doubt)[: max(0, len(features) - len(idle) - 1)]
    if spare := [repr(column.name) for column in idle + ids[1:]]:
        notes.append(f"Set aside {listing(spare)}: empty, remarks or IDs (categorical=).")
    if not role["weights"] and not body.declared:
        _ask_about_counts(open_to_doubt)
    kept = [c for c in features if c not in idle + ids] + [columns[w] for w in role["weights"]]
    table = typed_table([*kept, target], options, notes)
    table.index = _index(ids[0], notes) if ids else pd.RangeIndex(1, len(table) + 1)
    if role["weights"]:
        table.attrs["weights"] = role["weights"][0]
    return table


def _column_names(headings: list[str] | None, width: int) -> list[Name]:
    if headings is None:
        return list(range(width))
    names: list[Name] = [name or f"column {place}" for place, name in enumerate(headings, 1)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        places = [place for place, other in enumerate(names, 1) if other == name]
        raise ValueError(
            f"Columns {listing(places)} have the same name, {name!r}. Rename them, or if that line "
            "is not the header, use header= with the right line's number or False."
        )
    return names


def _find(given: Any, keyword: str, names: Collection[Name]) -> list[Name]:
    """The columns that a keyword names."""
    spellings = {str(name).casefold(): name for name in names} | {str(name): name for name in names}
    found = []
    for name in [] if given is False else listed(given):
        match = spellings.get(tidy(str(name)), spellings.get(tidy(str(name)).casefold()))
        if match is None:
            choices = listing(map(repr, names), 30)
            raise ValueError(f"{keyword}= names {name!r}, but the columns are {choices}.")
        found.append(match)
    return found


def _columns(
    names: list[Name], headings: list[str] | None, body: Grid, role: dict[str, list[Name]]
) -> Iterator[Texts]:
    """The columns that are not ignored, each with the kind that a keyword or the file gives it."""
    if both := [name for name in role["numeric"] if name in role["categorical"]]:
        raise ValueError(f"Column {both[0]!r} is in both categorical= and numeric=.")
    needed = role["target"] + role["weights"] + role["row_names"]
    if len(set(needed)) < len(needed) or len(role["target"]) > 1:
        raise ValueError("target=, weights= and row_names= each name one column of their own.")
    for place, name in enumerate(names):
        if name not in role["ignore"] or name in needed:
            kind = "category" if name in role["categorical"] else body.kinds.get(str(name))
            kind = "number" if name in role["numeric"] else kind
            codes, distinct = pd.factorize(body.cells[:, place], size_hint=64)
            heading = headings[place] if headings else ""
            yield Texts(name, heading, kind, body.words[distinct].tolist(), codes, body)


def _with_gaps(column: Texts, merge: bool, notes: list[str]) -> Texts:
    """A spreadsheet's errors are gaps. In a column of ticks, an empty cell is an answer."""
    words = column.words
    if merge and len(words) == 2 and "" in words and not TICKS.isdisjoint(words):
        notes.append(f"In {column.name!r}, read cells with no tick as {UNTICKED!r} (merge=False).")
        return replace(column, words=[word or UNTICKED for word in words])
    if errors := column.kind != "text" and "#" in column.joined and [*filter(ERROR.match, words)]:
        notes.append(f"{column.where(words.index(errors[0]))} Such errors are missing values.")
        return replace(column, words=["" if word in errors else word for word in words])
    return column


def _class_column(columns: list[Texts]) -> Texts:
    """A column that is named as the class, or else the last. A doubtful one is a question."""
    while len(columns) > 2 and _is_remarks(columns[-1]):
        columns = columns[:-1]
    last = columns[-1]
    named = [c for c in columns if CLASS.fullmatch(c.heading) and not (_is_id(c) and c is not last)]
    if last in named or len(named) == 1 and not OUTCOME.fullmatch(last.heading):
        return named[-1]
    if not named and (len(columns) < 3 or not _is_unlike_a_class(last)):
        return last
    rival = next((c for c in columns[-2::-1] if not _is_sparse(c)), columns[0])
    choices = [Choice(f"The class is {c.name!r}", {"target": c.name}) for c in named or [rival]]
    if _are_counts(last) and not named:
        choices = [Choice(f"{last.name!r} counts each row", {"weights": last.name})]
    elif not named and not _is_id(last):
        choices[0].keywords["ignore"] = [c.name for c in columns[columns.index(rival) + 1 :]]
    choices.append(Choice(f"The class is {last.name!r}", {"target": last.name}))
    raise Question(f"It is not clear that the last column, {last.name!r}, is the class.", choices)


def _is_unlike_a_class(column: Texts) -> bool:
    """Whether a column holds counts, IDs or remarks, or is mostly empty."""
    is_id = ID.fullmatch(column.heading) and _is_id(column)
    is_remarks = REMARKS.fullmatch(column.heading) and not _has_numbers(column)
    is_prose = len(column.words) > 12 and _is_prose(column)
    return bool(_are_counts(column) or is_id or is_remarks or is_prose or _is_sparse(column))


def _are_counts(column: Texts) -> bool:
    return bool(COUNT.fullmatch(column.heading)) and all(map(str.isdigit, column.words))


def _ask_about_counts(features: list[Texts]) -> None:
    for name in (c.name for c in features if c.heading.lower() in ("count", "计数") and c.is_bare):
        counts = Choice("It counts each row", {"weights": name})
        feature = Choice("It is a feature", {"numeric": [name]})
        raise Question(f"Column {name!r} may say how often each row occurs.", [counts, feature])


def _is_sparse(column: Texts) -> bool:
    return 0 < 2 * column.n_filled < len(column.places)


def _has_numbers(column: Texts) -> bool:
    return any(map(digits_and_unit, column.words[:5]))


def _is_prose(column: Texts) -> bool:
    """Whether the cells are words, and mostly different ones."""
    return not _has_numbers(column) and 2 * len({*column.words} - {""}) > column.n_filled


def _is_remarks(column: Texts) -> bool:
    """Whether a column is partly empty prose under Notes, or mostly empty under that or nothing."""
    if REMARKS.fullmatch(column.heading):
        return _is_sparse(column) or "" in column.words and _is_prose(column)
    return isinstance(column.name, str) and not column.heading and _is_sparse(column)


def _ids(columns: list[Texts]) -> list[Texts]:
    """The columns that are named as IDs and are, or else the first that only looks like one."""
    ids = list(filter(_is_id, columns))
    return [column for column in ids if ID.fullmatch(column.heading)] or ids[:1]


def _is_id(column: Texts) -> bool:
    """Whether a column names the rows. Measurements can all differ too, so that is not enough."""
    words = column.words
    if len(words) < len(column.places) or any(gap in words for gap in ("", GAP)):
        return False
    is_whole = all(spelling(word).isdecimal() for word in words)
    if column.name == 0 and is_whole:  # with no header, only their pattern tells row numbers
        numbers = np.array(words, dtype=float)
        is_a_run = len(words) > 2 and np.ptp(numbers) + 1 == len(words)
        return bool(is_a_run or (np.diff(numbers) > 0).all() and numbers[0] >= 100_000)
    if ID.fullmatch(column.heading) or isinstance(column.name, str) and not column.heading:
        return is_whole or not any(map(as_number, words))
    are_names = all(DATE.match(word) or not re.match(r"\W*\d", word) for word in words)
    are_labels = is_whole and LABEL.search(column.joined)
    return bool(SERIAL.fullmatch(column.joined) or len(words) > 5 and (are_names or are_labels))


def _index(column: Texts, notes: list[str]) -> pd.Index:
    if column.name != MARK:
        notes.append(f"Row names are from {column.name!r} (row_names=).")
    is_text = column.body.kinds.get(MARK) == "text" or LABEL.search(column.joined)
    names: list[Any] = column.words
    if not is_text and re.fullmatch(r"(\n-?\d+(\.0)?)++", column.joined):
        names = [int(float(word)) for word in names]
    label = column.heading.removesuffix(MARK).strip() or None
    index: pd.Index = pd.Index(names, name=label).take(column.places)
    return index
