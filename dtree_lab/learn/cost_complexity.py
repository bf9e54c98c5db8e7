"""Pruning by the weakest link. A tree costs its impurity per row, plus alpha for each leaf."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import status
from dtree_lab.learn.counting import stretches
from dtree_lab.learn.fit import Action, FittedTree, Method, Review
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.routing import deal
from dtree_lab.measures import TIE, Array

N_FOLDS = 10


class PruningPath(NamedTuple):
    """The best subtrees as alpha rises, from the whole tree to its root. Arrays are [subtree]."""

    alpha: Array  # the least at which it is the best
    n_leaves: Array
    impurity: Array


def weigh_links(fit: FittedTree) -> Review:
    """Every inner node of the tree as it stands. The weakest are marked CUT."""
    nodes, cost = fit.nodes, _per_row(fit, fit.impurities())
    ids = nodes.inner_nodes()
    n_leaves = nodes.sum_over_leaves(np.ones(len(nodes)))[ids]
    saved = np.maximum(cost - nodes.sum_over_leaves(cost), 0)[ids]
    return _review(fit, ids, saved, n_leaves - 1, (saved / (n_leaves - 1)).min(initial=np.inf))


def weakest_links(fit: FittedTree, alpha: float = np.inf) -> Review:
    """The nodes in the order that they become the weakest link. Up to `alpha`, they are CUT.

    A *link* is a node with what is left below it when it is cut. From the bottom up, each node
    takes in the links below it that are at least as strong as itself, since it falls first.
    """
    nodes, removed = fit.nodes, _per_row(fit, fit.removed())
    links, above = np.zeros((2, 0), np.intp)  # `above` is the place of an ancestor in the level
    saved, n_extra = removed.copy(), nodes.n_children - 1.0  # [node]: impurity, and leaves added
    for ids, _, parent in reversed(list(nodes.families())):
        above, strength = parent[above], _strength(saved[links], n_extra[links])
        taken, own_saved, own_extra = np.arange(len(links)), saved[ids], n_extra[ids]
        while True:  # without its weak links a node is stronger, so more may be too weak for it
            saved[ids] = own_saved + np.bincount(above[taken], saved[links[taken]], len(ids))
            n_extra[ids] = own_extra + np.bincount(above[taken], n_extra[links[taken]], len(ids))
            bar = _strength(saved[ids], n_extra[ids]) * (1 - TIE)
            taken, n_before = taken[strength[taken] >= bar[above[taken]]], len(taken)
            if len(taken) == n_before:
                break
        inner = np.flatnonzero(nodes.feature[ids] != LEAF)
        links = np.append(np.delete(links, taken), ids[inner])
        above = np.append(np.delete(above, taken), inner)
    links = links[_strength(saved[links], n_extra[links]).argsort(kind="stable")]
    return _review(fit, links, saved[links], n_extra[links], alpha)


def pruning_path(fit: FittedTree) -> PruningPath:
    """Links that are equally weak are cut in one step."""
    links = weakest_links(fit)
    is_last = np.diff(links.alpha, append=np.inf) > TIE * links.alpha
    n_lost = np.append(0, (links.n_leaves - 1).cumsum()[is_last])
    added = np.append(0, (links.as_leaf - links.as_subtree).cumsum()[is_last])
    whole = fit.nodes.sum_over_leaves(_per_row(fit, fit.impurities()))[0]
    return PruningPath(np.append(0, links.alpha[is_last]), 1 + n_lost[-1] - n_lost, whole + added)


def choose_alpha(
    fit: FittedTree, data: Dataset, grown: Callable[[Array], FittedTree], seed: int
) -> float:
    """The alpha of the smallest subtree whose error is within one standard error of the least."""
    alpha = np.unique(pruning_path(fit).alpha)
    error, standard_error = cross_validate(alpha, data, grown, seed)
    rounding = TIE * error.max()
    best = np.flatnonzero(error <= error.min() + rounding)[-1]
    return float(alpha[error <= error[best] + standard_error[best] + rounding][-1])


def cross_validate(
    alpha: Array, data: Dataset, grown: Callable[[Array], FittedTree], seed: int
) -> tuple[Array, Array]:
    """[alpha]: the held-out error and its standard error. `grown(weights)` gives a fold's tree."""
    typical = np.append(np.sqrt(alpha[:-1]) * np.sqrt(alpha[1:]), np.inf)  # of each one's range
    totals, weight = np.zeros((2, len(alpha))), data.weights.sum()
    for number, held in enumerate(_folds(data, seed), 1):
        if held.any() and (kept := data.weights - held).any():
            with status.part(f"Fold {number} of {N_FOLDS}."):
                totals += _held_out_losses(grown(kept), data, held, typical)
    error, mean_square = np.maximum(totals / weight, 0)
    return error, np.sqrt(np.maximum(mean_square - error**2, 0) / weight)


def _folds(data: Dataset, seed: int) -> Array:
    """[fold, row]: the weight held out. Neither the order of rows nor merging equal ones counts."""
    columns = np.vstack([np.nan_to_num(data.cells, nan=np.inf), data.labels])
    order = np.lexsort(columns)
    start, distinct = stretches(*columns[:, order])
    lot = np.random.default_rng(seed).random(len(start))[distinct]
    if not data.schema.target.is_numeric:
        lot += data.labels[order]  # each class is spread evenly over the folds
    order = order[lot.argsort(kind="stable")]
    return deal(data.weights[order], N_FOLDS)[:, order.argsort()]


def _held_out_losses(fit: FittedTree, data: Dataset, held: Array, alphas: Array) -> Array:
    """[2, alpha]: the sum of the losses, and of their squares, with the tree pruned at each.

    Each fraction of a row with a gap is judged at its own leaf.
    """
    nodes, rows = fit.nodes, held.nonzero()[0]
    placed = fit.visits(data.cells.take(rows, axis=1))
    losses = fit.losses(fit.labels()[placed.at], data.labels[rows][placed.rows])
    links, totals = weakest_links(fit), []
    n_cut = np.full(len(nodes), len(links.ids))  # [node]: how many links fall before it does
    n_cut[links.ids] = np.arange(len(links.ids))
    for ids, children, parent in nodes.families():
        n_cut[children] = np.minimum(n_cut[children], n_cut[ids[parent]])
    n_fallen = np.where(alphas > 0, links.alpha.searchsorted(alphas * (1 + TIE), "right"), 0)
    weights = placed.weights * held[rows][placed.rows]
    for terms in losses, losses**2:
        as_leaf = np.bincount(placed.at, terms * weights, len(nodes))
        harm = np.where(nodes.feature == LEAF, 0, as_leaf - nodes.sum_over_children(as_leaf))
        added = np.append(0, np.bincount(n_cut, harm, len(links.ids)).cumsum())
        totals.append(nodes.sum_over_leaves(as_leaf)[0] + added[n_fallen])
    return np.array(totals)


def _review(fit: FittedTree, ids: Array, saved: Array, n_extra: Array, alpha: float) -> Review:
    as_leaf, strength = _per_row(fit, fit.impurities())[ids], _strength(saved, n_extra)
    action = np.where(strength <= alpha * (1 + TIE), Action.CUT, Action.KEEP)
    as_subtree, n_leaves = np.maximum(as_leaf - saved, 0), n_extra.astype(np.intp) + 1
    return Review(
        Method.WEAKEST_LINK, ids, as_leaf, as_subtree, action, n_leaves=n_leaves, alpha=strength
    )


def _strength(saved: Array, n_extra: Array) -> Array:
    """The impurity that a subtree saves for each leaf that it adds."""
    return np.asarray(saved / np.maximum(n_extra, 1))


def _per_row(fit: FittedTree, totals: Array) -> Array:
    return np.asarray(totals / fit.nodes.counts[0].sum())
