"""A fitted scikit-learn tree as one of ours."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from dtree_lab.api.tree import Tree
from dtree_lab.data.columns import Column
from dtree_lab.data.dataset import Schema
from dtree_lab.data.frames import ColumnOptions, Table, as_frame, place_of
from dtree_lab.data.keywords import public
from dtree_lab.learn.cart import CART, SQUARED_ERROR
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Growth
from dtree_lab.learn.nodes import Nodes
from dtree_lab.measures import MIN_WEIGHT, Array

OUR_CRITERION = {"gini": "gini", "entropy": "gain", "log_loss": "gain"}


class Imported(CART):
    """A tree that scikit-learn grew, which takes no two shares as tied unless they are equal."""

    name = "scikit-learn"
    tie = 0.0


@public
def from_sklearn(
    estimator: Any, table: Table | None = None, **options: Unpack[ColumnOptions]
) -> Tree:
    """A fitted scikit-learn tree, to draw, walk and explain. It predicts as it did before.

    Args:
        estimator: A DecisionTreeClassifier, a DecisionTreeRegressor or `forest.estimators_[0]`.
        table: The rows that it learnt from, class last. They name its columns and classes.
        categorical: Ignored, since scikit-learn's trees take every feature as a number.
        weights: The name of a column of weights, which is then not taken for a feature.

    Example:
        >>> import dtree_lab as dl
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> fish = dl.load("fish")
        >>> fitted = DecisionTreeClassifier().fit(fish.iloc[:, :-1], fish.iloc[:, -1])
        >>> dl.from_sklearn(fitted, fish).predict([[1, 1]])
        ['yes']
    """
    source = getattr(estimator, "tree_", None)
    if source is None or source.n_outputs != 1:
        raise ValueError(
            "from_sklearn takes one fitted scikit-learn tree with one target. Call fit() first. "
            "From a forest, take forest.estimators_[0], and from a search, search.best_estimator_. "
            "From a pipeline, take pipeline[-1]. One of our own estimators has its tree in model_."
        )
    frame = pd.DataFrame() if table is None else as_frame(table, options.get("columns"))
    if isinstance(weights := options.get("weights"), str | int):
        frame = frame.drop(columns=frame.columns[place_of(weights, frame.columns.tolist())])
    schema = _schema(estimator, frame, options.get("target"))
    order = [0]  # ours has each pair of children side by side
    for node in order:
        if source.children_left[node] >= 0:
            order += [source.children_left[node], source.children_right[node]]
    nodes = _nodes(estimator, np.array(order), _squared_errors(estimator, schema, frame))
    inner = np.flatnonzero(nodes.n_children)
    goes_left = source.missing_go_to_left[order][inner].astype(int)
    gap_sizes = np.zeros(len(order))  # a missing value goes whole down the one branch that has a 1
    gap_sizes[nodes.first_child[inner] + 1 - goes_left] = 1
    exact = _exact(nodes.threshold)
    nodes.threshold[inner] = [_short(cut) for cut in nodes.threshold[inner].tolist()]
    criterion = OUR_CRITERION.get(estimator.criterion, SQUARED_ERROR)
    algorithm = Imported(criterion, max_depth=estimator.max_depth)
    fit = FittedTree(schema, algorithm, Growth(nodes), nodes)
    return Tree(replace(fit, exact_thresholds=exact, gap_sizes=gap_sizes), nodes.counts[0])


def _schema(estimator: Any, frame: pd.DataFrame, target: Hashable) -> Schema:
    size, columns = estimator.n_features_in_, frame.columns.tolist()
    names = list(getattr(estimator, "feature_names_in_", []))
    if target is not None:
        place_of(target, columns)
    elif len(columns) > size:
        target = [name for name in columns if name not in names][-1]
    names = names or [name for name in columns if name != target] or list(range(size))
    if columns and (len(names) != size or not set(names) <= set(columns)):
        raise ValueError(
            f"This tree learnt from {size} columns of numbers, which are not the features in "
            f"{columns}. Give the table as the tree saw it, after any encoding."
        )
    classes = getattr(estimator, "classes_", None)
    if classes is not None:
        classes = _decoded(classes, None if target is None else frame[target])
    place = place_of(target, columns) if len(columns) == size + 1 else size
    answer = Column("target" if target is None else target, classes)
    return Schema(tuple(map(Column, names)), answer, place)


def _decoded(classes: Array, cells: pd.Series | None) -> tuple[Any, ...]:
    """A tree in a forest knows the classes only as 0.0, 1.0 and so on, in sorted order."""
    if cells is None or classes.dtype.kind != "f" or (classes != np.arange(len(classes))).any():
        return tuple(classes.tolist())
    present = sorted(set(cells.dropna().tolist()))
    if len(present) != len(classes):
        raise ValueError(
            f"This tree has {len(classes)} classes, but the table has {len(present)}. "
            "Give the whole table that it learnt from."
        )
    return tuple(present)


def _nodes(estimator: Any, order: Array, squared_errors: Array) -> Nodes:
    source = estimator.tree_
    # A lighter leaf would count as empty, and give its parent's answer.
    weights = np.maximum(source.weighted_n_node_samples[order], MIN_WEIGHT)[:, None]
    values, inner = source.value[order, 0], np.flatnonzero(source.children_left[order] >= 0)
    nodes = Nodes.blank(len(order), values.shape[1])
    if hasattr(estimator, "classes_"):
        nodes.counts = weights * values
    else:
        nodes.counts, nodes.mean, nodes.squared_error = weights, values[:, 0], squared_errors[order]
    nodes.feature[inner] = source.feature[order[inner]]
    # scikit-learn 1.6 can write NaN where only missing values go left.
    nodes.threshold[inner] = np.fmax(source.threshold[order[inner]], -np.inf)
    nodes.first_child[inner], nodes.n_children[inner] = 1 + 2 * np.arange(len(inner)), 2
    return nodes


def _squared_errors(estimator: Any, schema: Schema, frame: pd.DataFrame) -> Array:
    """[node]: a tree that was grown by another measure of error has them counted on the table."""
    source = estimator.tree_
    if estimator.criterion not in ("absolute_error", "poisson"):
        return np.asarray(np.maximum(source.impurity, 0) * source.weighted_n_node_samples)
    if schema.target.name not in frame:
        raise ValueError(f"A tree grown by {estimator.criterion} needs its table, with the target.")
    rows, nodes = source.decision_path(frame[schema.names].to_numpy(np.float32)).nonzero()
    errors = frame[schema.target.name].to_numpy(float)[rows] - source.value[nodes, 0, 0]
    return np.bincount(nodes, errors**2, source.node_count)


def _exact(thresholds: Array) -> Array:
    """The largest number that goes left, given that scikit-learn first rounds it to float32."""
    below = thresholds.astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
    halfway = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
    rounds_up = halfway.astype(np.float32) > below
    return np.asarray(np.where(rounds_up, np.nextafter(halfway, -np.inf), halfway))


def _short(threshold: float) -> float:
    """2.45 for 2.449999988079071: the threshold without the noise that float32 put in it."""
    if len(repr(threshold)) <= 10:
        return threshold
    shorter = (float(f"{threshold:.{digits}g}") for digits in range(1, 18))
    return next(short for short in shorter if abs(short - threshold) <= abs(threshold) * 2**-22)
