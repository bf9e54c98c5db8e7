"""CART: two-way tests, for classes or for amounts, and pruning by the weakest link."""

from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from dtree_lab import measures
from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import candidates, cost_complexity
from dtree_lab.learn.algorithm import Algorithm, Outcome
from dtree_lab.learn.candidates import Candidates, Verdict
from dtree_lab.learn.counting import BLOCK, Level, ValueCounter, ValueCounts, sort_keys
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Plan
from dtree_lab.learn.nodes import LEAF, Nodes
from dtree_lab.learn.scanning import Scan
from dtree_lab.learn.validation import grow_tree
from dtree_lab.measures import MIN_WEIGHT, TIE, Array, x_log_x

MOST_VALUES = 12  # with three or more classes, every grouping of up to this many values is tried
LEAST_TO_SCAN = 1000  # rows in a level; with fewer, counting all features at once is as fast
FEW_VALUES = 128  # a number with no more is quicker to count than to scan
MOST_GAPS_TO_SCAN = 0.1  # of the rows; with more, their many fractions are quicker to count

CART_CRITERIA = ("gini", "gain")  # those for classes
SQUARED_ERROR = "squared_error"


@dataclass(frozen=True)
class CART(Algorithm):
    criterion: str = "gini"
    min_rows: float = 1
    max_depth: int | None = None
    alpha: float | str = 0.0  # the price of a leaf, or "cv" to choose it by cross-validation
    seed: int = 0

    # The weight of the lightest row, if that is under 1.
    one_row: float = field(default=1.0, kw_only=True)

    name = "CART"

    def __post_init__(self) -> None:
        if self.criterion not in (*CART_CRITERIA, SQUARED_ERROR):
            raise ValueError(f'criterion= must be "gini" or "gain", not {self.criterion!r}.')

    @property
    def least_weight(self) -> float:
        """A light row may have a leaf to itself, but a fraction that a gap has made may not."""
        return self.min_rows - 1 + self.one_row

    def stop(self, nodes: Nodes, ids: Array, depth: int) -> Array:
        """Less than one row of other classes, which gaps can bring, is not worth a test."""
        outcome = super().stop(nodes, ids, depth)
        is_pure = measures.total_errors(nodes.by_class(ids)) < self.one_row - MIN_WEIGHT
        outcome[is_pure & (nodes.squared_error[ids] == 0)] = Outcome.PURE
        return outcome

    def score_level(self, found: Candidates, level: Level) -> None:
        counter = level.counter
        can_scan = len(level.placed) >= LEAST_TO_SCAN and self.criterion != "gain"
        has_few_gaps = counter.n_gaps <= MOST_GAPS_TO_SCAN * len(counter.data)
        has_many_values = counter.n_values > FEW_VALUES
        scanned = counter.is_numeric & has_many_values & has_few_gaps & can_scan
        if scanned.any():
            scan = Scan(level, self.least_weight)
            for feature in scanned.nonzero()[0]:
                scan.enter(found, feature)
        for counted in counter.count(level, ~scanned):
            self.score(found, counted, counter)

    def score(self, found: Candidates, counted: ValueCounts, counter: ValueCounter) -> None:
        if counter.is_numeric[counted.feature[0]]:
            super().score(found, counted, counter)
        elif (counted.size > 1).any():
            self._score_groups(found, counted.only(counted.size > 1))

    def choose(self, found: Candidates, level: Level) -> tuple[Array, Array]:
        found.score[:], allowed = found.gain, found.allowed
        best = measures.first_best(found.score - ~allowed)  # a test that is barred has no gain
        return np.where(allowed.any(axis=1), best, LEAF), np.zeros(len(best))

    def fit(
        self, data: Dataset, plan: Plan | None = None, held_out: Dataset | None = None
    ) -> FittedTree:
        algorithm = self.suited_to(data)
        grown = partial(grow_tree, ValueCounter(data), algorithm, plan=plan, held_out=held_out)
        fit, alpha = grown(data.weights), self.alpha
        if isinstance(alpha, str):
            alpha = cost_complexity.choose_alpha(fit, data, grown, int(self.seed))
            fit.algorithm = replace(algorithm, alpha=alpha)
        if alpha > 0:
            fit.apply(cost_complexity.weakest_links(fit, alpha))
        return fit

    def suited_to(self, data: Dataset) -> "CART":
        """The algorithm for a table's lightest row, unless the target does not suit it."""
        target = data.schema.target
        if target.is_numeric and self.criterion != SQUARED_ERROR:
            raise ValueError(f"{target.name!r} is an amount, so it needs a regression tree.")
        if self.criterion == SQUARED_ERROR and not target.is_numeric:
            raise ValueError(f'{target.name!r} is a class, so criterion= must be "gini" or "gain".')
        if target.is_numeric and abs(data.labels).max() > 1e75:
            raise ValueError(f"{target.name!r} has amounts too large to square. Use a larger unit.")
        return replace(self, one_row=float(data.weights.min(initial=1)))

    def _score_groups(self, found: Candidates, counted: ValueCounts) -> None:
        """Enter each run's best way to put its values into two groups."""
        in_group, is_in_doubt = self._best_in_order(counted)
        is_in_doubt &= (counted.size > 2) & (counted.size <= MOST_VALUES)
        for size in np.unique(counted.size[is_in_doubt]):
            runs = np.flatnonzero(is_in_doubt & (counted.size == size))
            self._try_every_grouping(counted, runs, in_group)
        branch = in_group != counted.spread(in_group[counted.start])  # the first value goes first
        weight = counted.weigh(second := counted.sum_runs(counted.counts * branch))
        here, after = (counted.node, counted.feature), self._after(second, counted.known)
        found.gain[here] = measures.gain_between(self.measure(counted.known), after, counted.weight)
        sides = x_log_x(weight) + x_log_x(counted.known_weight - weight)
        found.split_info[here] = candidates.split_info(counted, sides)
        found.verdict[here] = np.where(weight > 0, Verdict.ALLOWED, Verdict.TOO_FEW_ROWS)
        found.n_groups[here] = np.where(weight > 0, 2, 0)
        found.add_groupings(counted, branch)

    def _best_in_order(self, counted: ValueCounts) -> tuple[Array, Array]:
        """Cut the values in order of their mean or class share.

        Returns each bin's side of the best cut, and for each run whether that is in doubt. For
        amounts and for two classes no grouping is better, unless a cut has too few rows on one
        side. Then it would matter how values with equal means happen to be ordered.
        """
        order, ties_with_next = _in_order(counted)
        ordered = replace(counted, counts=counted.counts.take(order, axis=1))
        cuts = candidates.all_cuts(ordered, self.measure, self.least_weight)
        runs, best = cuts.best(TIE)
        last, in_group = np.full(len(counted.start), -1), np.empty(len(order), bool)
        last[runs] = best
        in_group[order] = np.arange(len(order)) <= counted.spread(last)
        has_ties = np.bincount(counted.run[ties_with_next], minlength=len(last)) > 0
        lacks_a_cut = cuts.n_allowed < counted.size - 1
        return in_group, (has_ties & lacks_a_cut) | (counted.n_classes > 2)

    def _try_every_grouping(self, counted: ValueCounts, runs: Array, in_group: Array) -> None:
        """Set `in_group[bin]` for these runs, which all have the same number of values."""
        groupings = _groupings(size := int(counted.size[runs[0]]))
        step = max(16 * BLOCK // (len(groupings) * len(counted.counts)), 1)
        for some in np.split(runs, range(step, len(runs), step)):
            bins = counted.start[some, None] + np.arange(size)
            group = counted.counts[:, bins] @ groupings.T  # [class, run, grouping]
            weight = counted.weigh(group)
            lighter = np.minimum(weight, counted.known_weight[some, None] - weight)
            allowed = lighter > max(self.least_weight - MIN_WEIGHT, MIN_WEIGHT)
            after = self._after(group, counted.known[:, some, None]) / counted.weight[some, None]
            best = measures.first_best(np.where(allowed, -after, -np.inf))
            in_group[bins] = groupings[best] * allowed.any(axis=1, keepdims=True)

    def _after(self, group: Array, known: Array) -> Array:
        """The impurity that is left in a group and in the rest of the known rows."""
        return np.asarray(self.measure(group) + self.measure(known - group))


def _in_order(counted: ValueCounts) -> tuple[Array, Array]:
    """Each run's bins by rising mean or class share, and the places that tie with the next."""
    totals = counted.counts[-1]
    if counted.n_classes > 2:
        commonest = counted.spread(measures.first_best(counted.known.T))
        totals = counted.counts[commonest, np.arange(len(totals))]
    squeezed = totals / (abs(totals) + counted.bin_weight)  # ordered as the means, within 1 of 0
    keys = ((squeezed + 1) * 2**30 + 0.5).astype(np.intp) + (counted.run << 32)
    keys, order = sort_keys(keys[None], len(counted.start) << 32)
    return order, (keys[1:] - keys[:-1] <= 1).nonzero()[0]


@cache
def _groupings(n_values: int) -> Array:
    """[grouping, value]: 1 in a group and 0 in the rest, which always has the last value."""
    return (np.arange(1, 2 ** (n_values - 1))[:, None] >> np.arange(n_values) & 1).astype(float)
