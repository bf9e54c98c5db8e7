"""Rows on their way down a tree. Growing, pruning and predicting all move them the same way."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn.nodes import Nodes
from dtree_lab.measures import CRUMB, Array


@dataclass(frozen=True, slots=True)
class Flow:
    """Weighted rows at nodes. A row with a gap can be at several nodes, a fraction at each."""

    rows: Array
    weights: Array
    at: Array

    @classmethod
    def at_root(cls, n_rows: int, weights: Array | None = None) -> "Flow":
        weights = np.ones(n_rows) if weights is None else weights
        return cls(np.arange(n_rows), weights, np.zeros(n_rows, np.intp))

    @classmethod
    def join(cls, flows: "list[Flow]") -> "Flow":
        parts = zip(*((flow.rows, flow.weights, flow.at) for flow in flows), strict=True)
        return cls(*map(np.concatenate, parts))

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, keep: Array) -> "Flow":
        kept = keep.nonzero()[0]
        if len(kept) == len(keep):
            return self
        return Flow(self.rows[kept], self.weights[kept], self.at[kept])

    def moved(self, at: Array) -> "Flow":
        return Flow(self.rows, self.weights, at)

    def among(self, ids: Array, n_nodes: int) -> "Flow":
        """The rows at these nodes, with `at` turned into a place in `ids`."""
        place = np.full(n_nodes, -1)
        place[ids] = np.arange(len(ids))
        places = place[self.at]
        return self.moved(places).only(places >= 0)

    def reaching(self, ids: Array, n_nodes: int) -> "Flow":
        """The rows at these nodes."""
        wanted = np.zeros(n_nodes, bool)
        wanted[ids] = True
        return self.only(wanted[self.at])

    def counts(self, data: Dataset, n_nodes: int) -> Array:
        """[node, class]: the weight of each class at each node."""
        cell = self.at * data.n_classes + data.labels[self.rows]
        counts = np.bincount(cell, self.weights, n_nodes * data.n_classes)
        return counts.reshape(n_nodes, data.n_classes)


def tested_cells(nodes: Nodes, cells: Array, flow: Flow) -> Array:
    """Each row's value for the feature that its node asks about."""
    values: Array = cells.take(nodes.feature[flow.at] * cells.shape[1] + flow.rows)
    return values


def descend(nodes: Nodes, cells: Array, flow: Flow, sizes: Array | None = None) -> Flow:
    """Rows at inner nodes, one step further down.

    A row with a gap takes every branch, in proportion to `sizes[child]` or, by default, to the
    weight of the other rows that take it.
    """
    values = tested_cells(nodes, cells, flow)
    gaps = np.isnan(values)
    if not gaps.any():
        return flow.moved(_child(nodes, flow.at, values))
    known = flow.only(~gaps)
    known = known.moved(_child(nodes, known.at, values[~gaps]))
    if sizes is None:
        sizes = np.bincount(known.at, known.weights, len(nodes))
    return Flow.join([known, _share_out(nodes, flow.only(gaps), sizes)])


def pour(nodes: Nodes, cells: Array, flow: Flow, sizes: Array | None = None) -> Iterator[Flow]:
    """The flow at each depth, until every row has reached a leaf."""
    while len(flow):
        yield flow
        flow = descend(nodes, cells, flow.only(nodes.feature[flow.at] >= 0), sizes)


def rows_at(nodes: Nodes, data: Dataset, line: list[int]) -> Flow:
    """The training rows at the end of a line of nodes that starts at the root."""
    flow = Flow.at_root(len(data))
    for node in line[1:]:
        flow = descend(nodes, data.cells, flow)
        flow = flow.only(flow.at == node)
    return flow


def _child(nodes: Nodes, at: Array, values: Array) -> Array:
    threshold = nodes.threshold[at]
    branch = np.where(np.isnan(threshold), values, values > threshold).astype(np.intp)
    if len(nodes.branch_of):
        grouping = nodes.grouping[at]
        grouped = (grouping >= 0).nonzero()[0]
        branch[grouped] = nodes.branch_of[grouping[grouped] + branch[grouped]]
    branch += nodes.first_child[at]
    return branch


def _share_out(nodes: Nodes, flow: Flow, sizes: Array) -> Flow:
    children, entry = nodes.children(flow.at)
    size = sizes[children]
    total = np.bincount(entry, size, len(flow))[entry]
    equal = 1 / nodes.n_children[flow.at][entry]
    share = np.where(total < CRUMB, equal, size / np.maximum(total, CRUMB))
    return Flow(flow.rows[entry], flow.weights[entry] * share, children).only(share >= CRUMB)
