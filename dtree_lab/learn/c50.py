"""C5.0 as R's C50 runs it: C4.5 with groups of values, a stricter bar and more pruning."""

from dataclasses import dataclass, field, replace

import numpy as np

from dtree_lab import measures
from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import c50_prune, groups
from dtree_lab.learn.algorithm import Outcome
from dtree_lab.learn.c45 import C45, MANY_VALUES
from dtree_lab.learn.candidates import Candidates, Verdict
from dtree_lab.learn.counting import Level, ValueCounter, ValueCounts
from dtree_lab.learn.fit import FittedTree, cost_weights
from dtree_lab.learn.grow import Plan
from dtree_lab.learn.nodes import LEAF, Nodes
from dtree_lab.learn.prune import collapse
from dtree_lab.learn.routing import deal
from dtree_lab.learn.validation import grow_tree
from dtree_lab.measures import MIN_WEIGHT, TIE, Array

NEARLY = 0.999  # a weight, a gain or a ratio that reaches this share of another counts as equal
LEAST_GAIN = 1e-4
HURRY_ABOVE = 4000  # rows; past this, the later trials of boosting take short cuts
ALIKE = 0.001  # values whose class shares agree this closely start as one group
ROUGHLY_ALIKE = 0.1  # the same in a hurry, where a node has more than FEW_TO_GROUP values
FEW_TO_GROUP = 8


@dataclass(frozen=True)
class C50(C45):
    subsets: bool = True
    global_pruning: bool = True
    winnow: bool = False
    costs: Array | None = None  # [true class, predicted class]

    # Winnowing and boosting set these on their own copies.
    winnowed: tuple[int, ...] = field(default=(), kw_only=True)
    has_bar: bool = field(default=True, kw_only=True)
    leaves_per_row: float | None = field(default=None, kw_only=True)

    name = "C5.0"
    has_spare_branch = True

    def stop(self, nodes: Nodes, ids: Array, depth: int) -> Array:
        outcome, counts = super().stop(nodes, ids, depth), nodes.by_class(ids)
        weight, is_open = counts.sum(axis=0), outcome == Outcome.SPLIT.value
        outcome[is_open & (self._most_leaves(weight) < 2)] = Outcome.TOO_SMALL.value
        is_pure = (weight >= MIN_WEIGHT) & (counts.max(axis=0) >= NEARLY * weight)
        outcome[is_pure] = Outcome.PURE.value
        return outcome

    def score(self, found: Candidates, counted: ValueCounts, counter: ValueCounter) -> None:
        super().score(found, counted, counter)
        if not self.subsets or counter.is_numeric[counted.feature[0]]:
            return
        may_group = (counter.n_values[counted.feature] > 2) & (counted.size > 1)
        may_group &= counted.sum_runs(counted.bin_weight > self.min_rows - MIN_WEIGHT) > 0
        if may_group.any():
            counted = counted.only(may_group)
            is_rough = (counted.size > FEW_TO_GROUP) & self._hurries(counter)
            alike = np.where(is_rough, ROUGHLY_ALIKE, ALIKE)
            groups.score_groups(found, counted, alike, self.min_rows)

    def n_cuts(self, found: Candidates, counted: ValueCounts, runs: Array, tried: Array) -> Array:
        """A cut through a wide gap is easier to name: there is room for only a few like it."""
        here, first = (counted.node[runs], counted.feature[runs]), counted.start[runs]
        low, high = counted.value[first], counted.value[first + counted.size[runs] - 1]
        unit = np.maximum(abs(low), abs(high))  # so that no difference overflows
        gap = (found.above[here] / unit - found.below[here] / unit) / (high / unit - low / unit)
        return np.asarray(1 / np.maximum(gap, 1 / tried))

    def choose(self, found: Candidates, level: Level) -> tuple[Array, Array]:
        gain, weight, counter = found.gain - found.penalty, level.weight, level.counter
        found.score[:] = measures.ratio(np.maximum(gain, 0), found.split_info)
        if self.winnowed:
            found.verdict[:, self.winnowed] = Verdict.WINNOWED
        found.rule_out(gain < LEAST_GAIN, Verdict.NO_GAIN)
        found.rule_out(self._has_too_many(found, weight, counter), Verdict.MANY_VALUED)
        found.in_average[:] = found.allowed & (_largeness(counter) == 0)
        bar = self._bar(gain, found.allowed, weight, counter) * self.has_bar
        found.rule_out(gain < NEARLY * bar[:, None], Verdict.BELOW_THE_BAR)
        return self._simplest_of_the_best(found, gain, counter), bar

    def fit(
        self, data: Dataset, plan: Plan | None = None, held_out: Dataset | None = None
    ) -> FittedTree:
        algorithm, emphasis = self.prepare(data)
        return algorithm.fit_weighted(ValueCounter(data), emphasis * data.weights, plan, held_out)

    def prepare(self, data: Dataset) -> tuple["C50", Array]:
        """The algorithm after winnowing, and the factor by which costs multiply each row."""
        algorithm, weight = self, cost_weights(self.costs, data)
        if self.winnow:
            algorithm = replace(algorithm, winnow=False, winnowed=self._winnow(data))
        if weight.min() < 1:
            algorithm = replace(algorithm, min_rows=self.min_rows * weight.min())
        return algorithm, weight[data.labels]

    def fit_weighted(
        self,
        counter: ValueCounter,
        weights: Array,
        plan: Plan | None = None,
        held_out: Dataset | None = None,
    ) -> FittedTree:
        """One tree on rows with `weights[row]`. The algorithm must come from `prepare`."""
        fit = grow_tree(counter, self, weights, plan, held_out)
        fit.winnowed = self.winnowed
        collapse(fit.nodes, NEARLY, 0)
        if self.prune:
            # Regrowing would undo a plan or pre-pruning, and boosting spares itself the time.
            regrows = self.leaves_per_row is None and not plan and held_out is None
            self._prune(fit, counter, weights, regrows)
        fit.nodes.counts /= cost_weights(self.costs, counter.data)  # `decide` applies the costs now
        fit.costs = self.costs
        if self.prune:
            c50_prune.merge_leaves(fit)
        return fit

    def _prune(self, fit: FittedTree, counter: ValueCounter, weights: Array, regrows: bool) -> None:
        data, hurries, errors = counter.data, self._hurries(counter), None
        pruner = c50_prune.C50Pruner(fit, counter, self.confidence, regrows)
        if hurries:
            pruner.prune_without_raising()
        else:
            pruner.prune(weights)
        if self.global_pruning and self.costs is None:
            if counter.has_gaps.any() and not hurries:  # a row in fractions is judged as a whole
                errors = weights @ (fit.predict(data.cells) != data.labels)
            c50_prune.prune_globally(fit.nodes, data.weights[weights > 0].sum(), errors)

    def _hurries(self, counter: ValueCounter) -> bool:
        """Whether to take short cuts. In a large table, one later trial of many matters little."""
        return self.leaves_per_row is not None and counter.total_weight > HURRY_ABOVE

    def _most_leaves(self, weight: Array) -> Array:
        """Boosting keeps later trees to about the size of the first, node by node."""
        if self.leaves_per_row is None:
            return np.full(len(weight), np.inf)
        return np.floor(self.leaves_per_row * weight + 0.5)

    def _has_too_many(self, found: Candidates, weight: Array, counter: ValueCounter) -> Array:
        """[node, feature]: whether the test has too many branches."""
        n_values = np.where(counter.is_numeric, 0, counter.n_values)
        branches = np.where(found.n_groups > 0, found.n_groups, n_values)
        too_many: Array = branches > self._most_leaves(weight)[:, None] + 1
        many = ~counter.is_numeric & (n_values + 1 >= MANY_VALUES * counter.total_weight)
        return too_many if self.subsets or many.all() else too_many | many

    def _bar(self, gain: Array, allowed: Array, weight: Array, counter: ValueCounter) -> Array:
        """The average gain on small tables; on large ones, the cost of naming one test."""
        n_tests, large = np.maximum(allowed.sum(axis=1), 1), _largeness(counter)
        average, naming = (gain * allowed).sum(axis=1) / n_tests, np.log2(n_tests) / weight
        return np.asarray((1 - large) * average + large * 0.9 * naming)

    def _simplest_of_the_best(self, found: Candidates, gain: Array, counter: ValueCounter) -> Array:
        """The best ratio, unless a later test is nearly as good and has fewer branches."""
        ratios = found.score * found.allowed
        best, leader = ratios.max(axis=1, keepdims=True), measures.first_best(ratios)
        close = (ratios > NEARLY * best) & (np.arange(ratios.shape[1]) >= leader[:, None])
        plain = np.where(counter.is_numeric, 2, counter.n_values) + 1
        branches = np.where(close, np.where(found.n_groups > 0, found.n_groups, plain), np.inf)
        fewest = branches == branches.min(axis=1, keepdims=True)
        return np.where(best[:, 0] > 0, measures.first_best(np.where(fewest, gain, -1)), LEAF)

    def _winnow(self, data: Dataset) -> tuple[int, ...]:
        """The features that a trial tree on half the rows never uses, or does better without."""
        half, other = _halves(data)
        trial = replace(self, winnow=False, has_bar=False, global_pruning=False, prune=True)
        trial = replace(trial, min_rows=max(self.min_rows / 2, 2))
        fit = trial.fit(half)
        base, tested = _loss(fit, other), fit.nodes.tested()
        harmful = tuple(feature for feature in tested if _loss(fit, other, feature) < base - TIE)
        if harmful and _loss(replace(trial, winnowed=harmful).fit(half), other) > base + TIE:
            harmful = ()
        collapse(unpruned := fit.growth.nodes.copy(), NEARLY, 0)
        unused = set(range(len(data.cells))) - tested - unpruned.tested()
        return tuple(sorted({*harmful, *unused}))


def _largeness(counter: ValueCounter) -> float:
    """0 for a table of up to 500 rows per class, rising to 1 at 1,000."""
    return min(max((counter.total_weight // counter.data.n_classes - 500) / 500, 0), 1)


def _halves(data: Dataset) -> list[Dataset]:
    """Each class's rows, dealt alternately."""
    hands = np.zeros((2, len(data)))
    for label in range(data.n_classes):
        hands[:, data.labels == label] = deal(data.weights[data.labels == label], 2)
    return [replace(data, weights=hand).take(hand.nonzero()[0]) for hand in hands]


def _loss(fit: FittedTree, data: Dataset, unknown: int | None = None) -> float:
    """What a tree's mistakes on these rows cost, with one feature taken as a gap."""
    cells = data.cells.copy()
    if unknown is not None:
        cells[unknown] = np.nan
    costs = 1 - np.eye(data.n_classes) if fit.costs is None else fit.costs
    return float(costs[data.labels, fit.predict(cells)] @ data.weights)
