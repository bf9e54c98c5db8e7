"""Pruning that needs only the training rows."""

from collections.abc import Collection
from functools import cache
from statistics import NormalDist

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.data.wording import plural
from dtree_lab.learn import status
from dtree_lab.learn.candidates import best_in_runs
from dtree_lab.learn.fit import Action, FittedTree, Method, Review
from dtree_lab.learn.nodes import LEAF, ROOT, Nodes
from dtree_lab.learn.routing import RowsAtNodes, count_rows, descend, send_to_leaves
from dtree_lab.measures import MIN_WEIGHT, TIE, Array, total_errors

ALLOWANCE = 0.1  # errors by which the simpler tree may be worse, and still win


def fold(fit: FittedTree) -> None:
    """Make a leaf of every subtree whose leaves all give the same class."""
    nodes, labels = fit.nodes, fit.labels()
    agreed = labels.copy()
    for ids, children, parent in reversed(list(nodes.families())):
        agreed[ids[parent[agreed[children] != labels[ids[parent]]]]] = -1
    _cut_from_the_top(nodes, agreed >= 0)


def collapse(nodes: Nodes, share: float = 1, slack: float = 0.001) -> None:
    """Make a leaf of every subtree that makes about as many training errors as a leaf would."""
    errors = total_errors(nodes.counts.T)
    _cut_from_the_top(nodes, nodes.sum_over_leaves(errors) >= share * errors - slack)


def _cut_from_the_top(nodes: Nodes, is_useless: Array) -> None:
    ids = ROOT
    while len(ids := nodes.inner(ids)):
        nodes.make_leaves(ids[is_useless[ids]])
        ids = nodes.children(ids)[0]


def can_flip(fit: FittedTree) -> Array:
    """[node]: whether it has a subtree to cut, or had one to restore."""
    can = fit.nodes.feature != LEAF
    can[: len(fit.growth.nodes)] |= fit.growth.nodes.feature != LEAF
    return np.asarray(can)


def flipped(fit: FittedTree, data: Dataset, flips: Collection[int]) -> FittedTree:
    """A copy in which each of these nodes is cut, or restored if pruning had cut it."""
    fit, ids = fit.copy(), np.intersect1d(np.array([*flips], np.intp), can_flip(fit).nonzero()[0])
    nodes, is_leaf = fit.nodes, fit.nodes.feature[ids] == LEAF
    nodes.make_leaves(ids[~is_leaf])
    nodes.copy_tests(ids[is_leaf], ids[is_leaf], fit.growth.nodes)
    if is_leaf.any():  # raising may have brought other rows here since the cut
        placed = RowsAtNodes.at_root(data.weights)
        for level in nodes.levels():
            count_rows(nodes, data, level, placed.among(level, len(nodes)))
            placed = descend(nodes, data.cells, placed.only(nodes.feature[placed.at] != LEAF))
    return fit


@cache
def z_score(confidence: float, as_quinlan: bool) -> float:
    """How many standard deviations are passed with this chance. Quinlan reads it off a table."""
    if not as_quinlan:
        return NormalDist().inv_cdf(1 - confidence)
    chances = [0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4]
    table = [round(z_score(chance, False), 2) for chance in chances]
    return float(np.interp(confidence, [*chances, 1], [*table, 0]))


def pessimistic_errors(
    weight: Array, errors: Array, confidence: float, as_quinlan: bool = False
) -> Array:
    """The errors to expect of a leaf: the upper confidence limit of those seen in training.

    `as_quinlan` gives the figures of Quinlan's own programs, and not Weka's.
    """
    z = z_score(confidence, as_quinlan)
    n, e = np.maximum(weight, MIN_WEIGHT), np.maximum(errors, 1)
    f = np.minimum((e + 0.5) / n, 1)
    limit = (f + z * z / (2 * n) + z * np.sqrt((f - f * f + z * z / (4 * n)) / n)) / (1 + z * z / n)
    extra = np.where(f < 1, n * limit - e, np.maximum(n - e, 0) * (0.67 if as_quinlan else 1))
    # With no error the limit is exact, and below one error we interpolate towards it.
    with_no_error = n * (1 - confidence ** (1 / n))
    extra = np.where(errors < 1, with_no_error + errors * (extra - with_no_error), extra)
    return np.where(weight < MIN_WEIGHT, 0, errors + extra)


class PessimisticPruner:
    """C4.5's pruning. From the bottom up, a node stays, is cut, or is replaced by a child."""

    as_quinlan = False

    def __init__(self, fit: FittedTree, data: Dataset, confidence: float) -> None:
        self.fit, self.nodes, self.data, self.confidence = fit, fit.nodes, data, confidence
        self.expected = self.estimate(self.nodes.counts)  # [node]: of the subtree as it stands

    def estimate(self, counts: Array) -> Array:
        """The errors to expect of leaves with `counts[leaf, class]`."""
        weight = counts.sum(axis=1)
        errors = weight - counts.max(axis=1)
        return pessimistic_errors(weight, errors, self.confidence, self.as_quinlan)

    def total(self, expected: Array, counts: Array, parent: Array, owner: Array) -> Array:
        """The errors to expect of each subtree, from those of the parts that it owns."""
        return np.bincount(owner, expected)

    def child_to_raise(self, ids: Array, children: Array, parent: Array) -> Array:
        """The child that might take each node's place: the heaviest, the last of any that tie."""
        weight = self.nodes.counts[children].sum(axis=1)
        return np.asarray(children[::-1][self.heaviest(ids[::-1], weight[::-1])][::-1])

    def heaviest(self, ids: Array, weight: Array) -> Array:
        """The place of each node's first heaviest child, from the weights of all the children."""
        size = self.nodes.n_children[ids]
        return best_in_runs(weight, size.cumsum() - size, size, MIN_WEIGHT)

    def after_raising(self, ids: Array, child: Array, placed: RowsAtNodes, depth: int) -> None:
        """A chance to rebuild below nodes that a child has just replaced."""

    def prune(self, weights: Array) -> None:
        """Prune the tree that grew from the rows with `weights[row]`."""
        levels = self._levels(ROOT, RowsAtNodes.at_root(weights))
        for depth in reversed(range(len(levels))):
            status.report(f"Pruning, with {plural(depth + 1, 'level')} to go.")
            is_first_review = True
            while len(levels) > depth:
                ids, placed = levels.pop()
                self.fit.apply(review := self._review(ids, placed))
                if (raised := review.action == Action.RAISE.value).any():
                    if is_first_review:
                        self.after_raising(ids[raised], review.child[raised], placed, depth)
                    # Raised subtrees hold other rows than before, so they are pruned afresh.
                    levels += self._levels(ids[raised], placed, recount=True)
                is_first_review = False

    def prune_without_raising(self) -> None:
        """Only keep or cut, which takes the counts alone and no rows."""
        for ids in reversed(list(self.nodes.levels())):
            if len(ids := self.nodes.inner(ids)):
                self.fit.apply(self._review(ids, None))

    def _levels(
        self, ids: Array, placed: RowsAtNodes, recount: bool = False
    ) -> list[tuple[Array, RowsAtNodes]]:
        """The inner nodes from `ids` down, a depth at a time, with the rows at them.

        A recount leaves out the subtrees whose rows are as before, since they are pruned already.
        """
        nodes, levels, changed = self.nodes, [], []
        while len(ids := nodes.inner(ids)):
            levels.append((ids, placed := placed.reaching(ids, len(nodes))))
            ids, placed = nodes.children(ids)[0], descend(nodes, self.data.cells, placed)
            if recount:
                before = nodes.counts[ids]
                nodes.counts[ids] = placed.among(ids, len(nodes)).counts(self.data, len(ids))
                is_new = np.isnan(self.expected[ids])
                ids = ids[is_new | (abs(nodes.counts[ids] - before) > TIE).any(axis=1)]
                changed.append(ids)
        if recount:
            below = np.concatenate(changed)
            self.expected[below] = self.estimate(counts := nodes.counts[below])
            self.fit.reviews[-1] = self.fit.reviews[-1]._replace(recounted=(below, counts))
        return levels

    def _review(self, ids: Array, placed: RowsAtNodes | None) -> Review:
        nodes = self.nodes
        children, parent = nodes.children(ids)
        as_leaf = self.estimate(nodes.counts[ids])
        as_subtree = self.total(self.expected[children], nodes.counts[children], parent, parent)
        child, as_branch = np.full(len(ids), LEAF), as_leaf.copy()
        if placed is not None:
            child = self.child_to_raise(ids, children, parent)
            if len(inner := ((child != LEAF) & (nodes.feature[child] != LEAF)).nonzero()[0]):
                placed = placed.among(ids[inner], len(nodes))
                as_branch[inner] = self._estimate_raised(ids[inner], child[inner], placed)
        slack = ALLOWANCE + MIN_WEIGHT
        cuts = as_leaf < np.minimum(as_subtree, as_branch) + slack
        action = np.where(as_branch < as_subtree + slack, Action.RAISE.value, Action.KEEP.value)
        action[cuts] = Action.CUT.value
        self.expected[ids] = np.where(cuts, as_leaf, as_subtree)
        return Review(Method.PESSIMISTIC, ids, as_leaf, as_subtree, action, as_branch, child)

    def _estimate_raised(self, ids: Array, child: Array, placed: RowsAtNodes) -> Array:
        """The errors to expect if each child's subtree took all the rows at its parent."""
        nodes, data = self.nodes, self.data
        leaves, owner, parent = nodes.leaves_below(child)
        placed = send_to_leaves(nodes, data.cells, placed.moved(child[placed.at]))
        counts = placed.among(leaves, len(nodes)).counts(data, len(leaves))
        return self.total(self.estimate(counts), counts, parent, owner)
