"""Growing and pruning against rows that the tree does not learn from."""

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.learn.algorithm import Algorithm
from dtree_lab.learn.counting import ValueCounter
from dtree_lab.learn.fit import Action, FittedTree, Method, Review
from dtree_lab.learn.grow import Grower, Plan, root_of
from dtree_lab.learn.nodes import LEAF, ROOT
from dtree_lab.learn.routing import RowsAtNodes
from dtree_lab.measures import TIE, Array


def grow_tree(
    counter: ValueCounter,
    algorithm: Algorithm,
    weights: Array,
    plan: Plan | None = None,
    held_out: Dataset | None = None,
) -> FittedTree:
    """The tree of the counter's rows with `weights[row]`, pre-pruned if rows are held out."""
    placed = RowsAtNodes.at_root(weights)
    growth = Grower(root_of(counter.data, placed), counter, algorithm, plan).grow(ROOT, placed)
    fit = FittedTree(counter.data.schema, algorithm, growth, growth.nodes.copy())
    if held_out is not None:
        _stop_early(fit, held_out)
    return fit


def _stop_early(fit: FittedTree, held_out: Dataset) -> None:
    """Pre-pruning: from the top, keep a split only if it alone puts more rows right."""
    judge, log = _Judge(fit, held_out), []
    votes = np.tile(judge.outputs[0], (len(held_out), 1))
    waiting = [0] if fit.nodes.feature[0] != LEAF else []
    while waiting:
        node = waiting.pop()
        children = fit.nodes.children_of(node)
        rows, change = judge.change(node, {child: judge.as_leaf(child) for child in children})
        as_leaf = judge.errors(rows, votes[rows])
        as_split = judge.errors(rows, votes[rows] + change)
        keeps = _is_less(as_split, as_leaf)
        log.append((node, as_leaf, as_split, Action.KEEP if keeps else Action.CUT))
        if keeps:
            votes[rows] += change
            waiting += [child for child in reversed(children) if fit.nodes.feature[child] != LEAF]
    _record(fit, Method.PRE_PRUNING, log)


def reduce_errors(fit: FittedTree, held_out: Dataset, ties: str = "prune") -> None:
    """Post-pruning: from the bottom, make a leaf wherever that does no worse on these rows.

    With `ties="keep"`, the leaf must do better.
    """
    if ties not in ("prune", "keep"):
        raise ValueError(f'ties= must be "prune" or "keep", not {ties!r}.')
    judge, log, nodes = _Judge(fit, held_out), [], fit.nodes
    votes = fit.proba(held_out.cells)
    cast: dict[int, Array] = {}  # the votes that each finished subtree gives its rows
    for node in np.concatenate(list(nodes.levels())[::-1]).tolist():
        if nodes.feature[node] == LEAF:
            continue
        if not judge.has_rows(node):  # true of most nodes in a large tree
            log.append((node, 0.0, 0.0, Action.KEEP if ties == "keep" else Action.CUT))
            continue
        below = {c: cast.pop(c) if c in cast else judge.as_leaf(c) for c in nodes.children_of(node)}
        rows, change = judge.change(node, below)
        as_leaf = judge.errors(rows, votes[rows] - change)
        as_subtree = judge.errors(rows, votes[rows])
        no_worse = not _is_less(as_subtree, as_leaf)
        cuts = _is_less(as_leaf, as_subtree) or (no_worse and ties == "prune")
        log.append((node, as_leaf, as_subtree, Action.CUT if cuts else Action.KEEP))
        if cuts:
            votes[rows] -= change
        else:
            cast[node] = judge.as_leaf(node) + change
    _record(fit, Method.REDUCED_ERROR, log)


class _Judge:
    """The held-out rows at each node. Whole votes are kept, since a gap spreads a row about."""

    def __init__(self, fit: FittedTree, held_out: Dataset) -> None:
        self.fit, self.held_out, self.outputs = fit, held_out, fit.outputs()
        placed = fit.visits(held_out.cells)
        order = np.lexsort((placed.rows, placed.at))
        self.rows, self.fractions = placed.rows[order], placed.weights[order]
        self.start = placed.at[order].searchsorted(np.arange(len(fit.nodes) + 1))

    def has_rows(self, node: int) -> bool:
        return bool(self.start[node] < self.start[node + 1])

    def as_leaf(self, node: int) -> Array:
        """[row at the node, class]: the votes that it would cast as a leaf."""
        votes: Array = self.fractions[self._span(node), None] * self.outputs[node]
        return votes

    def change(self, node: int, below: dict[int, Array]) -> tuple[Array, Array]:
        """The rows at a node, and how their votes change if its children cast them instead."""
        rows = self.rows[self._span(node)]
        change = np.zeros((len(rows), self.outputs.shape[1]))
        for child, votes in below.items():
            span = self._span(child)
            places = rows.searchsorted(self.rows[span])
            change[places] += votes - self.fractions[span, None] * self.outputs[node]
        return rows, change

    def errors(self, rows: Array, votes: Array) -> float:
        losses = self.fit.losses(self.fit.decide(votes), self.held_out.labels[rows])
        return float(losses @ self.held_out.weights[rows])

    def _span(self, node: int) -> slice:
        return slice(self.start[node], self.start[node + 1])


def _is_less(errors: float, others: float) -> bool:
    """Whether by more than rounding."""
    return errors < others * (1 - TIE)


def _record(fit: FittedTree, method: Method, log: list[tuple[int, float, float, Action]]) -> None:
    ids, as_leaf, as_subtree, action = np.array(log, float).reshape(-1, 4).T
    fit.apply(Review(method, ids.astype(np.intp), as_leaf, as_subtree, action.astype(np.intp)))
