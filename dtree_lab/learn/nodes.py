"""A tree as plain arrays with an entry per node. Node 0 is the root; siblings are neighbours.

A node keeps its number for life: pruning only unhooks nodes, so every record can point at them.
Where C5.0 regrows a subtree or merges leaves, the new nodes take new numbers.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from dtree_lab.measures import MIN_WEIGHT, Array

LEAF = -1  # in place of a feature
END = -1  # in `branch_of`, after the last value of a test
ABSENT = -2  # in `branch_of`, for a value that has no branch and is treated as missing
ROOT = np.zeros(1, np.intp)

Route: TypeAlias = tuple[tuple[int, int], ...]  # the (feature, branch) pairs down to a node


@dataclass(frozen=True)
class Condition:
    """What a branch asks: a category is among `values`, or a number is on one side of a cut."""

    feature: int
    values: tuple[int, ...] = ()
    threshold: float | None = None
    above: bool = False

    def holds(self, cells: Array) -> Array:
        """[row]: whether each row of `cells[feature, row]` meets it. A gap meets no condition."""
        column: Array = cells[self.feature]
        if self.threshold is not None:
            return column > self.threshold if self.above else column <= self.threshold
        return column == self.values[0] if len(self.values) == 1 else np.isin(column, self.values)


def ranges(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """The ranges `start .. start + length` end to end, and which range each number came from."""
    owner = np.arange(len(lengths)).repeat(lengths)
    return (starts + lengths - lengths.cumsum())[owner] + np.arange(len(owner)), owner


@dataclass
class Nodes:
    counts: Array  # [node, class]: the weight of its training rows. Amounts are all one class
    feature: Array  # what it asks about, or LEAF
    threshold: Array  # NaN unless it cuts a number
    first_child: Array
    n_children: Array
    grouping: Array  # where its stretch of `branch_of` starts, or -1 for one branch per value
    branch_of: Array  # for every test on groups of values, each value's branch, then END
    mean: Array  # of its amounts, or 0 in a tree of classes
    squared_error: Array  # summed over its amounts, or 0 in a tree of classes

    @classmethod
    def blank(cls, n: int, n_classes: int) -> "Nodes":
        """Leaves that have no rows yet."""
        links, (threshold, mean, squared_error) = np.zeros((4, n), np.intp), np.zeros((3, n))
        feature, first_child, n_children, grouping = links
        feature[:], threshold[:], grouping[:] = LEAF, np.nan, -1
        tests = feature, threshold, first_child, n_children, grouping, np.zeros(0, np.intp)
        return cls(np.zeros((n, max(n_classes, 1))), *tests, mean, squared_error)

    def __len__(self) -> int:
        return len(self.feature)

    def copy(self) -> "Nodes":
        return Nodes(**{name: part.copy() for name, part in vars(self).items()})

    def split(
        self, ids: Array, feature: Array, threshold: Array, n_children: Array, grouping: Array
    ) -> Array:
        """Give these nodes their tests and new leaves below them. Returns the leaves."""
        start = len(self)
        self.feature[ids], self.threshold[ids] = feature, threshold
        self.first_child[ids] = start + n_children.cumsum() - n_children
        self.n_children[ids], self.grouping[ids] = n_children, grouping
        self._add_leaves(int(n_children.sum()))
        return np.arange(start, len(self))

    def add_groupings(self, branch_of: Array) -> Array:
        """Take in more stretches of `branch_of`. Returns where each starts."""
        starts = len(self.branch_of) + np.append(0, (branch_of == END).nonzero()[0] + 1)[:-1]
        self.branch_of = np.concatenate([self.branch_of, branch_of])
        return np.asarray(starts)

    def by_class(self, ids: Array) -> Array:
        """[class, node]: their counts, which NumPy sums far faster this way round."""
        return np.ascontiguousarray(self.counts.take(ids, axis=0).T)

    def in_tree(self) -> Array:
        """The nodes that pruning has not unhooked, a level at a time from the root."""
        return np.concatenate(list(self.levels()))

    def inner(self, ids: Array) -> Array:
        """Those of these nodes that are not leaves."""
        inner: Array = ids[self.feature[ids] != LEAF]
        return inner

    def inner_nodes(self) -> Array:
        return self.inner(self.in_tree())

    def leaves(self) -> Array:
        return self.leaves_below(ROOT)[0]

    def n_used(self) -> int:
        """How many leaves hold any rows."""
        return int((self.counts[self.leaves()].sum(axis=1) >= MIN_WEIGHT).sum())

    def tested(self) -> set[int]:
        """The features that the tree asks about."""
        return set(self.feature[self.inner_nodes()].tolist())

    def _add_leaves(self, n: int) -> None:
        for name, more in vars(Nodes.blank(n, self.counts.shape[1])).items():
            if len(more):
                setattr(self, name, np.concatenate([getattr(self, name), more]))

    def make_leaves(self, ids: Array | int) -> None:
        self.feature[ids], self.n_children[ids] = LEAF, 0

    def copy_tests(self, ids: Array, others: Array, source: "Nodes | None" = None) -> None:
        """Give these nodes the tests, and so the children, that others have here or in `source`."""
        for name in "feature", "threshold", "first_child", "n_children", "grouping":
            getattr(self, name)[ids] = getattr(source or self, name)[others]

    def children(self, ids: Array) -> tuple[Array, Array]:
        """All the children of these nodes, and for each its parent's place in `ids`."""
        return ranges(self.first_child[ids], self.n_children[ids])

    def children_of(self, node: int) -> range:
        first = int(self.first_child[node])
        return range(first, first + int(self.n_children[node]))

    def groups(self, node: int) -> Array:
        """[value]: the branch that each value takes at a node that tests a category."""
        if self.grouping[node] < 0:
            return np.arange(self.n_children[node])
        start = end = int(self.grouping[node])
        while self.branch_of[end] != END:
            end += 1
        return self.branch_of[start:end]

    def condition(self, parent: int, child: int) -> Condition:
        """What a row must meet to go from a node to this child."""
        feature, branch = int(self.feature[parent]), int(child - self.first_child[parent])
        if not np.isnan(threshold := float(self.threshold[parent])):
            return Condition(feature, threshold=threshold, above=branch == 1)
        if self.grouping[parent] < 0:
            return Condition(feature, (branch,))
        return Condition(feature, tuple(np.flatnonzero(self.groups(parent) == branch).tolist()))

    def conditions(self, node: int) -> list[Condition]:
        """What a row must meet to go from the root to this node."""
        return [self.condition(*step) for step in pairwise(self.way_to(node))]

    def paths(self) -> Iterator[tuple[int, tuple[Condition, ...]]]:
        """Every node in reading order with its conditions, in one pass over the tree."""
        path: list[Condition] = []
        for node, parent, depth in self.walk():
            if depth:
                path[depth - 1 :] = [self.condition(parent, node)]
            yield node, tuple(path)

    def route(self, node: int) -> Route:
        """The way to a node, in a form that also fits another tree of the same table."""
        steps = pairwise(self.way_to(node))
        return tuple((int(self.feature[up]), int(n - self.first_child[up])) for up, n in steps)

    def find(self, route: Route) -> int:
        """The node at the end of a route, or -1 if this tree asks other questions."""
        node = 0
        for feature, branch in route:
            if self.feature[node] != feature or branch >= self.n_children[node]:
                return -1
            node = int(self.first_child[node]) + branch
        return node

    def levels(self, roots: Array = ROOT) -> Iterator[Array]:
        """The nodes at each depth, from `roots` down."""
        return (ids for ids, _, _ in self.families(roots))

    def families(self, ids: Array = ROOT) -> Iterator[tuple[Array, Array, Array]]:
        """Each level, its children, and their parents' places in it."""
        while len(ids):
            children, parent = self.children(ids)
            yield ids, children, parent
            ids = children

    def leaves_below(self, ids: Array) -> tuple[Array, Array, Array]:
        """Their leaves, each one's ancestor's place in `ids`, and a rising number for siblings."""
        owner, seen = np.arange(len(ids)), len(ids)
        reached = [(ids, owner, owner)]
        while len(ids):
            n, (ids, parent) = len(ids), self.children(ids)
            owner = owner[parent]
            reached.append((ids, owner, seen + parent))
            seen += n
        ids, owner, parent = map(np.concatenate, zip(*reached, strict=True))
        is_leaf = self.feature[ids] == LEAF
        return ids[is_leaf], owner[is_leaf], parent[is_leaf]

    def way_to(self, node: int) -> list[int]:
        """The nodes from the root down to this one, or none if it is not in the tree."""
        way = [node]
        for ids in reversed(list(self.levels()) if node else []):
            place = way[-1] - self.first_child[ids]
            way += ids[(place >= 0) & (place < self.n_children[ids])].tolist()
        return way[::-1] if way[-1] == 0 else []

    def walk(self, within: Container[int] | None = None) -> Iterator[tuple[int, int, int]]:
        """(node, parent, depth) in reading order: a node, then each of its branches in turn."""
        stack = [(0, -1, 0)]
        while stack:
            node, parent, depth = stack.pop()
            if within is None or node in within:
                yield node, parent, depth
                stack += [(child, node, depth + 1) for child in reversed(self.children_of(node))]

    def sum_over_leaves(self, figures: Array) -> Array:
        """For each node, the total of `figures[node]` over the leaves below it."""
        return self.sum_over_subtree(np.where(self.n_children > 0, 0, figures))

    def sum_over_subtree(self, figures: Array) -> Array:
        """For each node, the total of `figures[node]` over itself and all that is below it."""
        totals = figures.astype(float)
        for ids, children, parent in reversed(list(self.families())):
            totals[ids] += np.bincount(parent, totals[children], len(ids))
        return totals

    def sum_over_children(self, figures: Array) -> Array:
        """For each node, the total of `figures[node]` over its children: 0 for a leaf."""
        children, parent = ranges(self.first_child, self.n_children)
        return np.bincount(parent, figures[children], len(self))

    def spans(self) -> tuple[Array, Array]:
        """[node]: how many leaves lie to the left of it, and how many below."""
        width, left = self.sum_over_leaves(np.ones(len(self))), np.zeros(len(self))
        for ids, children, parent in self.families():
            before = width[children].cumsum() - width[children]
            left[children] = left[ids[parent]] + before - before[parent.searchsorted(parent)]
        return left, width

    def shares(self) -> Array:
        """[node, class]: each class's share of the rows. An empty node takes its parent's."""
        weight = self.counts.sum(axis=1, keepdims=True)
        shares: Array = self.counts / np.maximum(weight, MIN_WEIGHT)
        if (empty := weight[:, 0] < MIN_WEIGHT).any():
            for ids, children, parent in self.families():
                is_empty = empty[children]
                shares[children[is_empty]] = shares[ids[parent[is_empty]]]
        return shares
