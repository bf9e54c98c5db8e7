"""What C5.0 adds to C4.5's pruning: regrowing, a global pass, and merging like leaves."""

import numpy as np

from dtree_lab.learn.counting import ValueCounter
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Grower
from dtree_lab.learn.nodes import END, LEAF, Nodes
from dtree_lab.learn.prune import PessimisticPruner
from dtree_lab.learn.routing import RowsAtNodes
from dtree_lab.measures import MIN_WEIGHT, TIE, Array, total_errors

LEAST_TO_RAISE = 0.1  # of its parent's weight
ENOUGH_TO_KEEP = 0.95  # a raised subtree that had less of the weight is grown again


class C50Pruner(PessimisticPruner):
    """C5.0's local pruning."""

    as_quinlan = True

    def __init__(
        self, fit: FittedTree, counter: ValueCounter, confidence: float, regrows: bool
    ) -> None:
        super().__init__(fit, counter.data, confidence)
        self.counter, self.regrows = counter, regrows

    def total(self, expected: Array, counts: Array, parent: Array, owner: Array) -> Array:
        """Siblings too light to be branches are estimated together, as one leaf."""
        weight = counts.sum(axis=1)
        light = ((weight < self.fit.algorithm.min_rows - MIN_WEIGHT) & (weight > 0)).nonzero()[0]
        if len(light):
            first = light[parent[light].searchsorted(parent[light])]
            pools = np.zeros_like(counts)
            np.add.at(pools, first, counts[light])
            expected = expected.copy()
            expected[light] = self.estimate(pools[light])
        return super().total(expected, counts, parent, owner)

    def child_to_raise(self, ids: Array, children: Array, parent: Array) -> Array:
        """The heaviest subtree of some size, unless it only cuts the same number again."""
        nodes, above = self.nodes, ids[parent]
        weight, feature = nodes.counts[children].sum(axis=1), nodes.feature[children]
        again = (feature == nodes.feature[above]) & ~np.isnan(nodes.threshold[above])
        large = weight >= LEAST_TO_RAISE * nodes.counts[above].sum(axis=1)
        weight[(feature == LEAF) | again | ~large] = -1
        best = self.heaviest(ids, weight)
        return np.where(weight[best] < 0, LEAF, children[best])

    def after_raising(self, ids: Array, child: Array, placed: RowsAtNodes, depth: int) -> None:
        """Below a raised test that has gained many rows, grow afresh."""
        nodes = self.nodes
        gained = nodes.counts[child].sum(axis=1) < ENOUGH_TO_KEEP * nodes.counts[ids].sum(axis=1)
        if self.regrows and gained.any():
            ids, size = ids[gained], len(nodes)
            placed = placed.reaching(ids, size)
            kept = ids, nodes.feature[ids], nodes.threshold[ids], nodes.n_children[ids]
            children = nodes.split(*kept, nodes.grouping[ids])
            grower = Grower(nodes, self.counter, self.fit.algorithm)
            grower.grow(children, grower.fill(children, placed), depth + 1)
            self.expected = np.append(self.expected, np.full(len(nodes) - size, np.nan))


def prune_globally(nodes: Nodes, n_rows: float, errors: float | None) -> None:
    """Cut the subtrees that save fewest errors per leaf, until one standard error is added.

    `errors` is the weight of the rows that the tree gets wrong: by default, the leaves' total.
    """
    as_leaf = total_errors(nodes.counts.T)
    as_subtree = nodes.sum_over_leaves(as_leaf)
    errors = as_subtree[0] if errors is None else errors
    budget = np.sqrt(max(errors * (1 - errors / n_rows), 0))
    n_leaves = nodes.sum_over_leaves(nodes.counts.sum(axis=1) > MIN_WEIGHT)
    ids, (left, width) = nodes.inner_nodes(), nodes.spans()
    ids = ids[(as_leaf - as_subtree)[ids] <= budget]
    ids = ids[left[ids].argsort(kind="stable")]  # in reading order
    low, high = left[ids], left[ids] + width[ids]  # the range of leaves that is below each
    extra, saved = (as_leaf - as_subtree)[ids], n_leaves[ids] - 1
    while (affordable := (extra <= budget) & (saved > 0)).any():
        price = np.where(affordable, extra / np.maximum(saved, 1), np.inf)
        cheapest = (price <= price.min() + TIE).nonzero()[0]
        reach = np.maximum.accumulate(high[cheapest])
        cheapest = cheapest[low[cheapest] >= np.append(0, reach[:-1])]  # none inside another
        if (budget := budget - extra[cheapest].sum()) < 0:
            break
        for place in cheapest:
            nodes.make_leaves(ids[place])
            holds_it = high[:place] >= high[place]
            extra[:place][holds_it] -= extra[place]
            saved[:place][holds_it] -= saved[place]
            saved[place : low.searchsorted(high[place])] = 0


def merge_leaves(fit: FittedTree) -> None:
    """Under a test on three or more values, make one leaf of the leaves that answer alike."""
    nodes = fit.nodes
    ids = nodes.in_tree()
    if not len(ids := ids[nodes.n_children[ids] > 2]):
        return
    children, parent = nodes.children(ids)
    kind = np.where(nodes.feature[children] == LEAF, fit.labels()[children], -1 - children)
    family_and_kind = parent * (len(nodes) + nodes.counts.shape[1]) + kind
    _, first, like = np.unique(family_and_kind, return_index=True, return_inverse=True)
    n_kinds = np.bincount(parent[first])
    merging = (n_kinds > 1) & (n_kinds < nodes.n_children[ids])
    if len(ids := ids[merging]):
        _merge_children(nodes, ids, children[first[like]][merging[parent]])


def _merge_children(nodes: Nodes, ids: Array, into: Array) -> None:
    """Merge each child into a sibling or itself. All get new numbers, to stay neighbours."""
    children, parent = nodes.children(ids)
    stays, eldest = children == into, parent.searchsorted(np.arange(len(ids)))
    place = (stays.cumsum() - 1)[np.arange(len(into)) + into - children]  # among the new nodes
    tables = [
        np.append(place[first + nodes.groups(node)] - place[first], END)
        for node, first in zip(ids, eldest, strict=True)
    ]
    grouping, n_children = nodes.add_groupings(np.concatenate(tables)), np.bincount(parent[stays])
    new = nodes.split(ids, nodes.feature[ids], nodes.threshold[ids], n_children, grouping)
    np.add.at(nodes.counts, new[place], nodes.counts[children])
    nodes.copy_tests(new, children[stays])
