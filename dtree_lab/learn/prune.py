"""Pruning that needs only the training rows."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import progress
from dtree_lab.learn.fit import CUT, KEEP, RAISE, Fit, Review
from dtree_lab.learn.flow import Flow, descend, pour
from dtree_lab.learn.nodes import LEAF, ROOT
from dtree_lab.measures import CRUMB, Array, total_errors

BENEFIT_OF_THE_DOUBT = 0.1  # errors by which the simpler tree may be worse, and still win


def fold(fit: Fit) -> None:
    """Make a leaf of every subtree whose leaves all give the same class."""
    nodes, labels = fit.nodes, fit.labels()
    agreed = labels.copy()
    for ids in reversed(list(nodes.levels())):
        children, parent = nodes.children(ids)
        agreed[ids[parent[agreed[children] != labels[ids[parent]]]]] = -1
    _cut_from_the_top(fit, "fold", agreed >= 0)


def collapse(fit: Fit) -> None:
    """Make a leaf of every subtree that makes no fewer training errors than a leaf would."""
    errors = total_errors(fit.nodes.counts.T)
    _cut_from_the_top(fit, "collapse", fit.nodes.sum_over_leaves(errors) >= errors - 0.001)


def _cut_from_the_top(fit: Fit, method: str, is_idle: Array) -> None:
    nodes, ids, cut = fit.nodes, ROOT, []
    if not (is_idle & (nodes.feature != LEAF)).any():
        return
    while len(ids := ids[nodes.feature[ids] != LEAF]):
        cut.append(ids[is_idle[ids]])
        ids = nodes.children(ids[~is_idle[ids]])[0]
    ids, errors = np.concatenate([ids, *cut]), total_errors(nodes.counts.T)
    as_subtree = nodes.sum_over_leaves(errors)[ids]
    fit.apply(Review(method, ids, errors[ids], as_subtree, np.full(len(ids), CUT)))


def pessimistic_errors(weight: Array, errors: Array, confidence: float) -> Array:
    """The errors to expect of a leaf: the upper confidence limit of those seen in training."""
    z = NormalDist().inv_cdf(1 - confidence)
    n, e = np.maximum(weight, CRUMB), np.maximum(errors, 1)
    f = np.minimum((e + 0.5) / n, 1)
    limit = (f + z * z / (2 * n) + z * np.sqrt((f - f * f + z * z / (4 * n)) / n)) / (1 + z * z / n)
    extra = np.where(f < 1, n * limit - e, np.maximum(n - e, 0))
    # With no error the limit is exact, and below one error we interpolate towards it.
    flawless = n * (1 - confidence ** (1 / n))
    extra = np.where(errors < 1, flawless + errors * (extra - flawless), extra)
    return np.where(weight < CRUMB, 0, errors + extra)


class Pessimist:
    """C4.5's pruning. From the bottom up, a node stays, becomes a leaf or yields to a child."""

    def __init__(self, fit: Fit, data: Dataset, confidence: float) -> None:
        self.fit, self.nodes, self.data, self.confidence = fit, fit.nodes, data, confidence
        self.has_gaps = bool(np.isnan(data.cells).any())
        self.expected = self.estimate(self.nodes.counts)  # [node]: of the subtree as it stands

    def estimate(self, counts: Array) -> Array:
        """The errors to expect of leaves with `counts[leaf, class]`."""
        return pessimistic_errors(counts.sum(axis=1), total_errors(counts.T), self.confidence)

    def prune(self, flow: Flow | None = None) -> None:
        flow = Flow.at_root(len(self.data)) if flow is None else flow
        waiting = self._levels(ROOT, flow)
        while waiting:
            progress.report(f"pruning, {len(waiting)} levels to go")
            ids, flow = waiting.pop()
            review = self._review(ids, flow)
            self.fit.apply(review)
            if len(raised := ids[review.action == RAISE]):
                # The raised subtrees now hold other rows, so they are pruned afresh, next.
                flow = flow.among(raised, len(self.nodes))
                waiting += self._levels(raised, flow.moved(raised[flow.at]), recount=True)

    def _levels(self, ids: Array, flow: Flow, recount: bool = False) -> list[tuple[Array, Flow]]:
        """The inner nodes from `ids` down, a depth at a time, with the rows at them."""
        nodes, levels, flows = self.nodes, [], []
        everyone = list(nodes.levels(ids))
        for level in everyone[:-1]:
            flow = flow.only(nodes.feature[flow.at] != LEAF)
            levels.append((level[nodes.feature[level] != LEAF], flow))
            flow = descend(nodes, self.data.cells, flow)
            if recount:
                flows.append(flow)
        if recount:
            below = np.concatenate(everyone[1:])
            counts = Flow.join(flows).among(below, len(nodes)).counts(self.data, len(below))
            nodes.counts[below], self.expected[below] = counts, self.estimate(counts)
            self.fit.reviews[-1] = replace(self.fit.reviews[-1], recounted=(below, counts))
        return levels

    def _review(self, ids: Array, flow: Flow) -> Review:
        children, parent = self.nodes.children(ids)
        as_leaf = self.estimate(self.nodes.counts[ids])
        as_subtree = np.bincount(parent, self.expected[children], len(ids))
        child = self._heaviest(children, parent)
        as_branch = as_leaf.copy()
        if len(inner := (self.nodes.feature[child] != LEAF).nonzero()[0]):
            flow = flow.among(ids[inner], len(self.nodes))
            as_branch[inner] = self._estimate_raised(ids[inner], child[inner], flow)
        slack = BENEFIT_OF_THE_DOUBT + CRUMB
        action = np.where(as_branch < as_subtree + slack, RAISE, KEEP)
        action[as_leaf < np.minimum(as_subtree, as_branch) + slack] = CUT
        self.expected[ids] = np.where(action == CUT, as_leaf, as_subtree)
        return Review("pessimistic", ids, as_leaf, as_subtree, action, as_branch, child)

    def _heaviest(self, children: Array, parent: Array) -> Array:
        """Each parent's child with the most rows, the last of any that tie."""
        weight = self.nodes.counts[children].sum(axis=1)
        most, heaviest = np.zeros(parent[-1] + 1), np.zeros(parent[-1] + 1, np.intp)
        np.maximum.at(most, parent, weight)
        tied = weight > most[parent] - CRUMB
        np.maximum.at(heaviest, parent[tied], children[tied])
        return heaviest

    def _estimate_raised(self, ids: Array, child: Array, flow: Flow) -> Array:
        """The errors to expect if each child's subtree took all the rows at its parent."""
        nodes, data = self.nodes, self.data
        leaves, owner = nodes.leaves_below(child)
        counts = np.zeros((len(leaves), data.n_classes))
        if not self.has_gaps:  # then the child's own rows would end where they already are
            flow = flow.only(
                descend(nodes, data.cells, flow.moved(ids[flow.at])).at != child[flow.at]
            )
            counts = nodes.counts[leaves]
        if len(flow):
            passing = Flow.join(list(pour(nodes, data.cells, flow.moved(child[flow.at]))))
            counts += passing.among(leaves, len(nodes)).counts(data, len(leaves))
        return np.bincount(owner, self.estimate(counts), len(child))
