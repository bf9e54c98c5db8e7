"""Rows on their way down a tree. Growing, pruning and predicting all move them the same way."""

from dataclasses import dataclass

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn.nodes import ABSENT, LEAF, Nodes
from dtree_lab.measures import MIN_WEIGHT, Array


@dataclass(slots=True)
class RowsAtNodes:
    """Weighted rows at nodes. A row with a gap can be at several nodes, a fraction at each."""

    rows: Array
    weights: Array
    at: Array

    @classmethod
    def at_root(cls, weights: Array) -> "RowsAtNodes":
        """The rows of a table that have any weight, from `weights[row]`."""
        rows = (weights > 0).nonzero()[0]
        return cls(rows, weights[rows], np.zeros(len(rows), np.intp))

    @classmethod
    def join(cls, parts: "list[RowsAtNodes]") -> "RowsAtNodes":
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.at for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, keep: Array) -> "RowsAtNodes":
        kept = keep.nonzero()[0]
        if len(kept) == len(keep):
            return self
        return RowsAtNodes(self.rows.take(kept), self.weights.take(kept), self.at.take(kept))

    def moved(self, at: Array) -> "RowsAtNodes":
        return RowsAtNodes(self.rows, self.weights, at)

    def among(self, ids: Array, n_nodes: int) -> "RowsAtNodes":
        """The rows at these nodes, with `at` turned into a place in `ids`."""
        place = np.zeros(n_nodes, np.intp)
        place[ids] = np.arange(1, len(ids) + 1)
        places = place.take(self.at) - 1
        return self.moved(places).only(places >= 0)

    def reaching(self, ids: Array, n_nodes: int) -> "RowsAtNodes":
        """The rows at these nodes."""
        wanted = np.zeros(n_nodes, bool)
        wanted[ids] = True
        return self.only(wanted.take(self.at))

    def counts(self, data: Dataset, n_nodes: int) -> Array:
        """[node, class]: the weight of each class at each node. Amounts are all one class."""
        if data.schema.target.is_numeric:
            return self._sum(self.weights, n_nodes)[:, None]
        cell = self.at * data.n_classes + data.labels.take(self.rows)
        counts = np.bincount(cell, self.weights, n_nodes * data.n_classes)
        return counts.astype(float, copy=False).reshape(n_nodes, data.n_classes)

    def moments(self, data: Dataset, weight: Array) -> tuple[Array, Array]:
        """The mean and the squared error of the amounts at nodes that have `weight[node]`."""
        # Measuring from one of the node's own amounts keeps small differences between large
        # amounts, and gives equal amounts an error of exactly 0.
        amounts, origin = data.labels.take(self.rows), np.zeros(len(weight))
        origin[self.at] = amounts
        amounts -= origin.take(self.at)
        shift = self._sum(self.weights * amounts, len(weight)) / np.where(weight > 0, weight, 1)
        amounts -= shift.take(self.at)
        return origin + shift, self._sum(self.weights * amounts**2, len(weight))

    def _sum(self, terms: Array, n_nodes: int) -> Array:
        return np.bincount(self.at, terms, n_nodes).astype(float, copy=False)


def deal(weights: Array, n_hands: int) -> Array:
    """[hand, row]: the weight that each hand gets when the rows are dealt out like cards.

    A row of weight 3 is three cards, just as three equal rows would be.
    """
    cards = np.maximum(np.rint(weights), 1)
    last = cards.cumsum() - 1 - np.arange(n_hands)[:, None]
    return np.asarray((last // n_hands - (last - cards) // n_hands) * (weights / cards))


def count_rows(nodes: Nodes, data: Dataset, ids: Array, placed: RowsAtNodes) -> None:
    """Enter the statistics of these nodes. `placed.at` holds places in `ids`."""
    nodes.counts[ids] = counts = placed.counts(data, len(ids))
    if data.schema.target.is_numeric:
        nodes.mean[ids], nodes.squared_error[ids] = placed.moments(data, counts[:, 0])


def tested_cells(nodes: Nodes, cells: Array, placed: RowsAtNodes) -> Array:
    """Each row's value for the feature that its node asks about."""
    values: Array = cells.take(nodes.feature.take(placed.at) * cells.shape[1] + placed.rows)
    return values


def descend(
    nodes: Nodes, cells: Array, placed: RowsAtNodes, sizes: Array | None = None
) -> RowsAtNodes:
    """Rows at inner nodes, one step further down.

    A row with a gap takes every branch, in proportion to `sizes[child]` or, by default, to the
    weight of the other rows that take it.
    """
    child = child_taken(nodes, cells, placed)
    if not np.count_nonzero(is_gap := child < 0):
        return placed.moved(child)
    known = placed.moved(child).only(~is_gap)
    if sizes is None:
        sizes = np.bincount(known.at, known.weights, len(nodes))
    return RowsAtNodes.join([known, _share_out(nodes, placed.only(is_gap), sizes)])


def send_to_leaves(nodes: Nodes, cells: Array, placed: RowsAtNodes) -> RowsAtNodes:
    """Rows at inner nodes, all the way down to the leaves."""
    landed: list[RowsAtNodes] = []
    while len(placed) or not landed:
        placed = descend(nodes, cells, placed)
        ends = nodes.feature.take(placed.at) == LEAF
        landed.append(placed.only(ends))
        placed = placed.only(~ends)
    return RowsAtNodes.join(landed)


def child_taken(nodes: Nodes, cells: Array, placed: RowsAtNodes) -> Array:
    """The child that each row's value leads to, or -1 if it is missing or has no branch."""
    values = tested_cells(nodes, cells, placed)
    threshold = nodes.threshold.take(placed.at)  # NaN for a category, whose code is its branch
    is_gap = np.isnan(values)
    branch: Array = (np.fmax(values, 0) * np.isnan(threshold)).astype(np.intp)
    branch += values > threshold
    if len(nodes.branch_of):
        start = nodes.grouping.take(placed.at)
        grouped = (start >= 0).nonzero()[0]
        branch[grouped] = nodes.branch_of.take(start.take(grouped) + branch.take(grouped))
        is_gap |= branch == ABSENT
    branch += nodes.first_child.take(placed.at)
    branch[is_gap] = -1
    return branch


def _share_out(nodes: Nodes, placed: RowsAtNodes, sizes: Array) -> RowsAtNodes:
    children, entry = nodes.children(placed.at)
    size = sizes.take(children)
    total = np.bincount(entry, size, len(placed))
    if np.count_nonzero(is_empty := total < MIN_WEIGHT):  # nothing to go by, so equal shares
        size = np.where(is_empty[entry], 1, size)
        total = np.bincount(entry, size, len(placed))
    share = size / total.take(entry)
    fractions = RowsAtNodes(placed.rows[entry], placed.weights[entry] * share, children)
    return fractions.only(share >= MIN_WEIGHT)
