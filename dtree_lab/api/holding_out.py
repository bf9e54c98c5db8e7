"""Holding rows back from learning, to test on."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from dtree_lab.api import arguments
from dtree_lab.data.dataset import Dataset
from dtree_lab.data.frames import ColumnOptions, Table, as_frame
from dtree_lab.data.keywords import public

MOST_COPIES = 10_000_000  # past this total of weights, a row is held out whole


@public
def train_test_split(
    table: Table, test: float = 0.3, seed: int = 0, **options: Unpack[ColumnOptions]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two DataFrames, one to learn from and one to test on, with the same mix of classes.

    Both have the class last, and keep the whole table's kinds, values and weights.

    Args:
        test: The share of the rows to hold back for testing.

    Example:
        >>> import dtree_lab as dl
        >>> train, test = dl.train_test_split(dl.load("lenses"), test=0.25)
        >>> len(train), len(test)
        (18, 6)
    """
    if pd.api.types.is_list_like(test):
        raise ValueError("train_test_split takes one table, with the class in its last column.")
    data, name = arguments.encode_either(table, **options), options.get("weights")
    if name is None and (data.weights != 1).any():  # the reader marked a column as the weights
        name = as_frame(table).attrs["weights"]
    train, held_out = hold_out(data, test, seed)
    return _with_weights(train, name), _with_weights(held_out, name)


def hold_out(data: Dataset, share: float, seed: int = 0) -> tuple[Dataset, Dataset]:
    """The copies that a whole-number weight stands for are shared out one by one."""
    arguments.number("test=", share, 0, 1)
    arguments.number("seed=", seed or 0, 0, whole=True)
    is_counted = not (data.weights % 1).any() and data.weights.sum() <= MOST_COPIES
    copies = data.weights.astype(np.intp) if is_counted else np.ones(len(data), np.intp)
    rows = np.arange(len(data)).repeat(copies)
    n_held = round(share * len(rows))
    if not 0 < n_held < len(rows):
        raise ValueError(f"test={share:g} of {len(rows)} rows would leave one part with no rows.")
    shuffled = rows[np.random.default_rng(seed).permutation(len(rows))]
    by_class = shuffled[data.labels[shuffled].argsort(kind="stable")]
    chosen = by_class[((np.arange(n_held) + 0.5) * len(rows) / n_held).astype(int)]
    held = np.bincount(chosen, minlength=len(data)) * (data.weights / copies)
    train, test = (
        replace(data, weights=w).take(np.flatnonzero(w)) for w in (data.weights - held, held)
    )
    return train, test


def _with_weights(data: Dataset, name: Any) -> pd.DataFrame:
    """The table, with any weights in a column before the class, marked so that they stay in use."""
    frame = data.to_frame()
    if name is None:
        return frame
    name = "weight" if pd.api.types.is_list_like(name) else name
    while name in frame:
        name = f"row {name}"
    frame.insert(frame.shape[1] - 1, name, data.weights)
    frame.attrs["weights"] = name
    return frame
