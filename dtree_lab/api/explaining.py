"""The worked arithmetic for any node of any table."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from dtree_lab.api import arguments
from dtree_lab.api.arguments import Where
from dtree_lab.api.learning import algorithm_named
from dtree_lab.api.model import Model
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import encode
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.learn.cart import CART, SQUARED_ERROR
from dtree_lab.views import words, working
from dtree_lab.views.formula import Working
from dtree_lab.views.writer import Writer


@public
def explain(
    table: Table | Tree | None = None,
    feature: Hashable = None,
    *,
    counts: Any = None,
    where: Where = None,
    threshold: float | None = None,
    algorithm: str = "id3",
    criterion: str | None = None,
    notation: str = "course",
    digits: int = 4,
    **options: Unpack[ColumnOptions],
) -> Working:
    """The working for a feature's score or, without a feature, for the node's impurity.

    Args:
        table: A table, with the class last. Or a tree, to find its weakest link.
        algorithm: "id3", "c45", "c50", "cart" or "regression".
        notation: "course", "zhou" for Zhou Zhihua's symbols, or "li" for Li Hang's.
        digits: How many decimal places to show.

    Example:
        >>> import dtree_lab as dl
        >>> dl.explain(dl.load("tennis"), "outlook").steps[-1].result
        '0.2467'
    """
    arguments.one_of(table=table, counts=counts)
    arguments.number("digits=", digits, 1, 15, whole=True)
    if isinstance(table, Tree):
        if feature is not None or where:
            raise ValueError("explain(tree) finds the weakest link. For a feature, give the table.")
        writer = Writer(table.classes, table.fitted.algorithm.criterion, notation, digits)
        return working.of_weakest_link(writer, table.fitted)
    if isinstance(table, Model):
        raise ValueError("explain() takes a table or one tree. For this model, try path(row).")
    chosen = algorithm_named(algorithm, criterion)
    if table is None:
        if chosen.criterion == SQUARED_ERROR:
            raise ValueError("counts= are counts of classes. For squared error, give a table.")
        axes = 1 if np.array(counts, dtype=object).ndim < 2 else 2
        rows = arguments.rows_or_counts(None, counts, axes, where, options)
        writer = Writer(rows.data.schema.classes, chosen.criterion, notation, digits)
        return (
            working.of_node(writer, rows) if axes == 1 else working.of_split(writer, rows.split(0))
        )
    options = arguments.cut_options(feature, threshold, options)
    if chosen == CART() and criterion is None:  # CART is for classes and for amounts
        data = arguments.encode_either(table, **options)
        chosen = CART(SQUARED_ERROR) if data.schema.target.is_numeric else chosen
    else:
        data = encode(table, **options, amounts=chosen.criterion == SQUARED_ERROR)
    rows, schema = arguments.rows_of(data, where), data.schema
    writer = Writer(schema.classes, chosen.criterion, notation, digits)
    if feature is None:
        found = working.of_node(writer, rows)
    elif threshold is not None:
        found = working.of_split(writer, rows.split(schema.place(feature), threshold))
    else:
        write = working.of_two_way if isinstance(chosen, CART) else working.of_candidate
        found = write(writer, rows, rows.decision(chosen), schema.place(feature), chosen)
    at = words.where(schema, arguments.conditions(schema, where))
    return replace(found, title=f"{found.title}, where {at}") if where else found
