"""Telling a column that names the rows from one that describes them."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from dtree_lab.data.columns import is_gap
from dtree_lab.data.values import Texts

MARK = "(row names)"  # ends the heading of row names that would not be recognised otherwise
ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|id[ _.-].*|no\.?|nr\.?|num|number|#|№|index|idx|unnamed: 0|name"
    r"|(row|day|case|example|sample|instance|record|student|patient|customer|passenger|serial"
    r"|roll|ticket|s|sr|sl)[ _.-]*(id|no\.?|number|#)|row|rid|day|case|example|sample|instance)"
    r"|.*[a-z]I[dD]|.*[^\x00-\x7f](ID|id)|.*[编編序学學工考座][号號]|[样樣]本|姓名"
)


def has_id_name(name: Hashable) -> bool:
    return isinstance(name, str) and bool(ID_NAME.fullmatch(name))


def is_id(column: Texts, cells: pd.Series, heading: str | None) -> bool:
    """Whether a column names the rows. `heading` is None in a file with no header."""
    if len(column.words) < len(cells) or cells.isna().any() or not cells.is_unique:
        return False
    is_named_so = heading == "" or has_id_name(heading)
    if cells.dtype.kind == "i":
        return is_named_so or (heading is None and column.name == 0 and _counts_rows(cells))
    return cells.dtype.kind != "f" and (is_named_so or len(cells) > 2)


def _counts_rows(cells: pd.Series) -> bool:
    """With no names to go by, only their pattern tells row numbers from measurements."""
    is_a_run = cells.max() - cells.min() + 1 == len(cells)
    return bool(is_a_run or (cells.is_monotonic_increasing and not 1 < cells.iloc[0] < 100_000))


def is_near_id(column: Texts, cells: pd.Series) -> bool:
    """Whether a feature mostly tells rows apart, which wins on gain and predicts nothing."""
    if len(column.words) < 5 or cells.dtype.kind == "f" and not has_id_name(column.name):
        return False
    if cells.dtype.kind == "i" and not has_id_name(column.name):
        return len(column.words) == len(cells) and bool((np.diff(cells) == 1).all())
    is_value = np.array([not is_gap(word) for word in column.words])
    return bool(is_value.sum() > max(4, 0.7 * np.bincount(column.places)[is_value].sum()))
