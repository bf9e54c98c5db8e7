"""Information, entropy, splitting and gain, for a table or from counts alone."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, Unpack

import numpy as np
import pandas as pd

from dtree_lab import measures
from dtree_lab.api import arguments
from dtree_lab.api.arguments import Where
from dtree_lab.data.frames import ColumnOptions, Names, Table, as_frame, listed
from dtree_lab.data.keywords import public
from dtree_lab.data.spelling import GAP
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.subset import Split, Subset
from dtree_lab.measures import Array
from dtree_lab.views import words


@public
def information(p: float, base: float = 2) -> float:
    """The surprise of an event: -log p.

    Args:
        p: The probability of the event, from 0 to 1.

    Example:
        >>> import dtree_lab as dl
        >>> dl.information(1 / 8)
        3.0
    """
    arguments.number("The probability p", p, 0, 1)
    return (abs(math.log2(p)) if p else math.inf) / arguments.bits_per_unit(base)


@public
def entropy(
    table: Table | None = None,
    *,
    counts: Iterable[float] | None = None,
    labels: Iterable[Any] | None = None,
    base: float = 2,
    where: Where = None,
    **options: Unpack[ColumnOptions],
) -> float:
    """How mixed the classes are: the average information in the class of a row.

    Example:
        >>> import dtree_lab as dl
        >>> round(dl.entropy(dl.load("tennis")), 3), dl.entropy(counts=[7, 7])
        (0.94, 1.0)
    """
    bits = measures.impurity(_class_counts(table, counts, labels, where, options))
    return float(bits) / arguments.bits_per_unit(base)


@public
def gini(
    table: Table | None = None,
    *,
    counts: Iterable[float] | None = None,
    labels: Iterable[Any] | None = None,
    where: Where = None,
    **options: Unpack[ColumnOptions],
) -> float:
    """The chance that two rows drawn at random, with replacement, differ in class.

    Example:
        >>> import dtree_lab as dl
        >>> dl.gini(labels=["yes", "no"])
        0.5
    """
    found = _class_counts(table, counts, labels, where, options)
    return float(measures.impurity(found, measures.total_gini))


@public
def gain(
    table: Table | None = None,
    feature: Hashable = None,
    *,
    counts: Iterable[Iterable[float]] | None = None,
    threshold: float | None = None,
    base: float = 2,
    where: Where = None,
    **options: Unpack[ColumnOptions],
) -> float:
    """Information gain: the fall in entropy from splitting on a feature.

    Example:
        >>> import dtree_lab as dl
        >>> round(dl.gain(dl.load("tennis"), "outlook"), 3)
        0.247
    """
    bits = find_split(table, feature, counts, threshold, where, options).scores().gain
    return bits / arguments.bits_per_unit(base)


@public
def gain_ratio(
    table: Table | None = None,
    feature: Hashable = None,
    *,
    counts: Iterable[Iterable[float]] | None = None,
    threshold: float | None = None,
    where: Where = None,
    **options: Unpack[ColumnOptions],
) -> float:
    """The gain, divided by the entropy of the branch sizes.

    Example:
        >>> import dtree_lab as dl
        >>> round(dl.gain_ratio(dl.load("tennis"), "outlook"), 3)
        0.156
    """
    return find_split(table, feature, counts, threshold, where, options).scores().gain_ratio


@public
def split(
    table: Table,
    feature: Hashable,
    *,
    threshold: float | None = None,
    **options: Unpack[ColumnOptions],
) -> dict[Any, Any]:
    """The rows of each branch, as DataFrames or lists to match the table.

    A category's column is dropped and a number's is kept. Missing values come under "?".

    Example:
        >>> import dtree_lab as dl
        >>> dl.split([["sun", "go"], ["rain", "stay"], ["sun", "go"]], 0)
        {'sun': [['go'], ['go']], 'rain': [['stay']]}
    """
    frame = as_frame(table, options.get("columns"))
    options = {**arguments.cut_options(feature, threshold, options), "columns": None}
    named = frame if frame.index.is_unique else frame.reset_index(drop=True)
    rows = Subset.whole(arguments.encode_either(named, **options))
    data, index = rows.data, rows.data.schema.place(feature)
    column, cells = data.schema.features[index], data.cells[index]
    if column.is_numeric:
        branches = rows.best_split(index, threshold).branches
        parts = {words.answer(column, side): side.holds(data.cells) for side in branches}
    else:
        frame = frame.drop(columns=[feature])
        parts = {value: cells == code for code, value in enumerate(column.categories)}
    parts[GAP] = np.isnan(cells)
    places = named.index.get_indexer(pd.Index(data.row_names))
    tables = {key: frame.iloc[places[mask]] for key, mask in parts.items() if mask.any()}
    if isinstance(table, pd.DataFrame):
        return tables
    return {key: part.astype(object).to_numpy().tolist() for key, part in tables.items()}


@public
def scores(
    table: Table,
    *,
    criterion: str = ID3.criterion,
    where: Where = None,
    **options: Unpack[ColumnOptions],
) -> pd.DataFrame:
    """A table of every score of every feature. A number is cut where `criterion` is best.

    Example:
        >>> import dtree_lab as dl
        >>> dl.scores(dl.load("fish"))["gain"].round(2).to_dict()
        {'no surfacing': 0.42, 'flippers': 0.17}
    """
    rows = arguments.rows_of(table, where, **options)
    decision, names = rows.decision(ID3(criterion)), rows.data.schema.names
    lines = [split_scores(rows.candidate(index, decision)) for index in range(len(names))]
    return pd.DataFrame(lines, index=pd.Index(names, name="feature"))


@public
def best_feature(
    table: Table,
    *,
    criterion: str = ID3.criterion,
    prefer: Names = None,
    where: Where = None,
    **options: Unpack[ColumnOptions],
) -> Hashable:
    """The name of the feature that scores best. Ties go to `prefer`, then to the leftmost.

    Example:
        >>> import dtree_lab as dl
        >>> dl.best_feature(dl.load("tennis"), where={"outlook": "sunny"})
        'humidity'
    """
    rows = arguments.rows_of(table, where, **options)
    schema = rows.data.schema
    algorithm = ID3(criterion, prefer=tuple(schema.place(name) for name in listed(prefer)))
    best = rows.decision(algorithm).favourite
    if best == LEAF:
        raise ValueError("No feature has two values in these rows, so none can split them.")
    return schema.names[best]


def split_scores(chosen: Split) -> dict[str, float]:
    """A split's line of `scores`."""
    found = chosen.scores()
    is_cut = chosen.feature.is_numeric and chosen.counts[1].sum() > 0
    threshold = chosen.branches[0].threshold if is_cut else None
    return {
        "conditional_entropy": found.remainder,
        "gain": found.gain,
        "split_info": found.split_info,
        "gain_ratio": found.gain_ratio,
        "gini_index": chosen.scores(measures.total_gini).remainder,
        "threshold": math.nan if threshold is None else threshold,
    }


def _class_counts(
    table: Any, counts: Any, labels: Any, where: Where, options: ColumnOptions
) -> Array:
    arguments.one_of(table=table, counts=counts, labels=labels)
    if labels is not None:
        arguments.without_table(where, {**options, "weights": None})
        table = pd.DataFrame({"labels": list(labels)})
        options = {"categorical": "labels", "weights": options.get("weights")}
    is_flat = isinstance(table, list | tuple | np.ndarray) and len(table) and np.isscalar(table[0])
    if is_flat or isinstance(table, pd.Series):
        raise ValueError(
            "A flat list could be counts or labels. Say which: counts=[9, 5] for nine of one class "
            'and five of another, or labels=["yes", "no", "yes"] for each row\'s class.'
        )
    return arguments.rows_or_counts(table, counts, 1, where, options).counts


def find_split(
    table: Any,
    feature: Hashable,
    counts: Any,
    threshold: float | None,
    where: Where,
    options: ColumnOptions,
) -> Split:
    if table is None or counts is not None:
        return arguments.rows_or_counts(table, counts, 2, where, options).split(0)
    if feature is None:
        raise ValueError("Name the feature to split on, or give counts= for each branch.")
    rows = arguments.rows_of(table, where, **arguments.cut_options(feature, threshold, options))
    return rows.best_split(rows.data.schema.place(feature), threshold)
