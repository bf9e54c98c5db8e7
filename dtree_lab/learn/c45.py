"""C4.5 as Weka's J48 runs it: gain ratio among the tests of at least average gain."""

from dataclasses import dataclass

import numpy as np

from dtree_lab import measures
from dtree_lab.data.dataset import Dataset
from dtree_lab.learn import candidates
from dtree_lab.learn.algorithm import Algorithm
from dtree_lab.learn.candidates import Candidates, Verdict
from dtree_lab.learn.counting import Level, ValueCounter, ValueCounts
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Plan
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.prune import PessimisticPruner, collapse
from dtree_lab.learn.validation import grow_tree
from dtree_lab.measures import Array

MANY_VALUES = 0.3  # a category with this many values per row is left out of the average gain
BAR_SLACK = 0.001  # a gain may fall this far short of the average, and still compete


@dataclass(frozen=True)
class C45(Algorithm):
    confidence: float = 0.25
    min_rows: float = 2
    max_depth: int | None = None
    prune: bool = True

    name = "C4.5"
    criterion = "gain_ratio"
    tie = 1e-6

    def score(self, found: Candidates, counted: ValueCounts, counter: ValueCounter) -> None:
        if not counter.is_numeric[counted.feature[0]]:
            super().score(found, counted, counter)
            return
        cuts = candidates.all_cuts(counted, self.measure, self.min_side(counted))
        runs = candidates.score_numbers(found, cuts, self.tie)
        # The best of many cuts gains something by luck alone, so it pays to say which it is.
        here = counted.node[runs], counted.feature[runs]
        bits = np.log2(self.n_cuts(found, counted, runs, cuts.n_allowed[runs]))
        found.penalty[here] = penalty = bits / counted.weight[runs]
        no_gain = found.gain[here] - penalty < self.tie
        found.verdict[here[0][no_gain], here[1][no_gain]] = Verdict.NO_GAIN.value

    def n_cuts(self, found: Candidates, counted: ValueCounts, runs: Array, tried: Array) -> Array:
        """How many cuts each of these runs pays for."""
        return tried

    def min_side(self, counted: ValueCounts) -> Array:
        """A cut must leave a tenth of an average class on each side, though never over 25 rows."""
        tenth = 0.1 * counted.known_weight / counted.n_classes
        return np.where(tenth < self.min_rows + self.tie, self.min_rows, np.minimum(tenth, 25))

    def choose(self, found: Candidates, level: Level) -> tuple[Array, Array]:
        gain = found.gain - found.penalty
        found.score[:] = measures.ratio(np.maximum(gain, 0), found.split_info)
        found.in_average[:] = averaged = found.allowed & ~self._has_many_values(level.counter)
        n_averaged = averaged.sum(axis=1)
        average = (gain * averaged).sum(axis=1) / np.maximum(n_averaged, 1)
        bar = np.where(n_averaged > 0, average, np.inf)
        found.rule_out(gain < bar[:, None] - BAR_SLACK, Verdict.BELOW_THE_BAR)
        ratios = found.score * found.allowed
        best = measures.first_best(ratios, self.tie)
        return np.where(ratios.max(axis=1) > self.tie, best, LEAF), bar

    def thresholds(self, feature: Array, below: Array, above: Array, values: list[Array]) -> Array:
        """The largest value in the whole table that does not pass the midpoint."""
        rounding = np.minimum(1e-12 * np.maximum(abs(below), abs(above)), above / 4 - below / 4)
        limit = np.minimum(below / 2 + above / 2 + rounding, np.nextafter(above, -np.inf))
        for index in set(feature.tolist()):
            here = feature == index
            limit[here] = values[index][values[index].searchsorted(limit[here], side="right") - 1]
        return np.asarray(limit)

    def fit(
        self, data: Dataset, plan: Plan | None = None, held_out: Dataset | None = None
    ) -> FittedTree:
        fit = grow_tree(ValueCounter(data), self, data.weights, plan, held_out)
        collapse(fit.nodes)
        if self.prune:
            PessimisticPruner(fit, data, self.confidence).prune(data.weights)
        return fit

    def _has_many_values(self, counter: ValueCounter) -> Array:
        limit = MANY_VALUES * counter.total_weight - self.tie
        many: Array = ~counter.is_numeric & (counter.n_values >= limit)
        return ~many if many.all() else many
