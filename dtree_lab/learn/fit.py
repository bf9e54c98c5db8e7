"""A fitted tree: its nodes, the record of how they came about, and its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import NamedTuple

import numpy as np

from dtree_lab.data.dataset import Dataset, Schema, unseen_cells
from dtree_lab.learn.algorithm import Algorithm
from dtree_lab.learn.grow import Growth
from dtree_lab.learn.nodes import LEAF, Nodes
from dtree_lab.learn.routing import RowsAtNodes, descend, tested_cells
from dtree_lab.measures import Array, first_best

ROWS_AT_ONCE = 1 << 14  # bounds the memory that rows with many gaps take as they spread
UNUSED = np.zeros(0, np.intp)


class Method(StrEnum):
    """A way of pruning that weighs each node, and can be played back."""

    PESSIMISTIC = "pessimistic"
    PRE_PRUNING = "pre-pruning"
    REDUCED_ERROR = "reduced-error"
    WEAKEST_LINK = "cost-complexity"


class Action(IntEnum):
    """What pruning did with a subtree."""

    KEEP = 0
    CUT = 1
    RAISE = 2


def cost_weights(costs: Array | None, data: Dataset) -> Array:
    """[class]: with two classes, a row weighs what it costs to get wrong; the mean row weighs 1."""
    if costs is None or data.n_classes != 2 or not (cost := costs.sum(axis=1)).all():
        return np.ones(data.n_classes)
    return np.asarray(cost / np.average(cost[data.labels], weights=data.weights))


def batches(cells: Array) -> Iterator[tuple[slice, Array]]:
    """The rows a few thousand at a time, with the place of each batch."""
    for first in range(0, cells.shape[1], ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        yield rows, np.ascontiguousarray(cells[:, rows])


class Review(NamedTuple):
    """Some inner nodes weighed for pruning. The arrays are [node], and hold errors."""

    method: Method
    ids: Array
    as_leaf: Array
    as_subtree: Array
    action: Array
    # Only in pessimistic pruning:
    as_branch: Array = UNUSED  # with all the rows sent down `child`
    child: Array = UNUSED
    recounted: tuple[Array, Array] | None = None  # the nodes and counts that raising changed
    # Only for the weakest link:
    n_leaves: Array = UNUSED  # of the subtree
    alpha: Array = UNUSED  # the price per leaf at which the subtree is no better than one

    def carry_out(self, nodes: Nodes, n: int | None = None) -> None:
        """Cut and raise as was decided for the first n of its nodes, or for all."""
        ids, action = self.ids[:n], self.action[:n]
        nodes.make_leaves(ids[action == Action.CUT.value])
        if len(raised := (action == Action.RAISE.value).nonzero()[0]):
            nodes.copy_tests(ids[raised], self.child[raised])
            if self.recounted is not None:
                changed, counts = self.recounted
                below = np.isin(changed, np.concatenate(list(nodes.levels(ids[raised]))))
                nodes.counts[changed[below]] = counts[below]


@dataclass
class FittedTree:
    """A tree on encoded rows, `cells[feature, row]`. Only playing it back needs its record."""

    schema: Schema
    algorithm: Algorithm
    growth: Growth
    nodes: Nodes
    reviews: list[Review] = field(default_factory=list)
    unreviewed: Nodes | None = None  # as they stood before the first review
    costs: Array | None = None  # [true class, predicted class]
    winnowed: tuple[int, ...] = ()
    # A tree from scikit-learn routes new rows by these, in place of its own. Both are [node].
    exact_thresholds: Array | None = None
    gap_sizes: Array | None = None

    @property
    def is_regression(self) -> bool:
        return self.schema.target.is_numeric

    def copy(self) -> "FittedTree":
        """A tree that can be pruned without changing this one."""
        return replace(self, nodes=self.nodes.copy(), reviews=[*self.reviews])

    def apply(self, review: Review) -> None:
        """Carry out a review, and keep it on record."""
        self.unreviewed = self.unreviewed or self.nodes.copy()
        self.reviews.append(review)
        review.carry_out(self.nodes)

    def impurities(self) -> Array:
        """[node]: its impurity times the weight of its rows. For amounts, its squared error."""
        if self.is_regression:
            return self.nodes.squared_error
        return np.maximum(self.algorithm.measure(self.nodes.counts.T), 0)

    def removed(self) -> Array:
        """[node]: how much of its impurity its test removes. A leaf removes none."""
        before = self.impurities()
        fall = before - self.nodes.sum_over_children(before)
        return np.where((self.nodes.feature != LEAF) & (fall > 1e-12 * before), fall, 0)

    def outputs(self) -> Array:
        """[node, class]: the shares that it would give as a leaf. For amounts, [node, 1] means."""
        return self.nodes.mean[:, None] if self.is_regression else self.nodes.shares()

    def decide(self, outputs: Array) -> Array:
        """The answer for each line of `outputs[..., class]`: the least costly, or the amount."""
        if self.is_regression:
            return outputs[..., 0]
        if self.costs is not None:
            outputs = outputs @ (-self.costs / (self.costs.max() or 1))
        return first_best(outputs, self.algorithm.tie)

    def labels(self) -> Array:
        """[node]: the class or the amount that it would answer as a leaf."""
        return self.decide(self.outputs())

    def losses(self, answers: Array, truth: Array) -> Array:
        """What each answer is charged: 1 for a wrong class, or its squared error."""
        return np.asarray((answers - truth) ** 2 if self.is_regression else answers != truth, float)

    def journey(self, cells: Array) -> Iterator[tuple[RowsAtNodes, Array]]:
        """New rows at each depth, with a mask of those that go no further."""
        nodes, placed = self.nodes, RowsAtNodes.at_root(np.ones(cells.shape[1]))
        if self.exact_thresholds is not None:
            nodes = replace(nodes, threshold=self.exact_thresholds)
        sizes = nodes.counts.sum(axis=1) if self.gap_sizes is None else self.gap_sizes
        unseen = unseen_cells(self.schema, cells)
        stops_at_unseen = bool(unseen.any())
        if stops_at_unseen and self.algorithm.unseen_is_gap:
            cells, stops_at_unseen = np.where(unseen, np.nan, cells), False
        while True:
            ends = nodes.feature.take(placed.at) == LEAF
            if stops_at_unseen:
                ends[~ends] = tested_cells(nodes, unseen, placed.only(~ends))
            yield placed, ends
            if ends.all():
                return
            placed = descend(nodes, cells, placed.only(~ends), sizes)

    def visits(self, cells: Array) -> RowsAtNodes:
        """New rows at every node that they reach, from the root down."""
        return RowsAtNodes.join([placed for placed, _ in self.journey(cells)])

    def proba(self, cells: Array) -> Array:
        """[row, class]: the outputs of the leaves that each row reaches, mixed by weight."""
        outputs = self.outputs()
        mixed = np.zeros((cells.shape[1], outputs.shape[1]), order="F")  # quick to compare classes
        for rows, batch in batches(cells):
            end = RowsAtNodes.join([placed.only(ends) for placed, ends in self.journey(batch)])
            for label, output in enumerate(outputs.T):
                votes = end.weights * output[end.at]
                mixed[rows, label] = np.bincount(end.rows, votes, batch.shape[1])
        return mixed

    def predict(self, cells: Array) -> Array:
        return self.decide(self.proba(cells))
