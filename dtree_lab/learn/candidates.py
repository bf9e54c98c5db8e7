"""The best test on each feature: one branch per value for categories, one cut for numbers."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from dtree_lab.learn.counting import ValueCounts, stretches
from dtree_lab.measures import (
    MIN_WEIGHT,
    Array,
    Impurity,
    gain_between,
    total_entropy,
    without_noise,
    x_log_x,
)


class Verdict(IntEnum):
    """Whether a feature may compete at a node, or why not."""

    ALLOWED = 0
    ONE_VALUE = 1
    TOO_FEW_ROWS = 2
    NO_GAIN = 3
    BELOW_THE_BAR = 4
    MANY_VALUED = 5
    WINNOWED = 6


# The verdicts on a test that exists, even if it cannot win.
POSSIBLE = Verdict.ALLOWED, Verdict.NO_GAIN, Verdict.BELOW_THE_BAR, Verdict.MANY_VALUED

FEW_CLASSES = 4  # beyond this, `_class_terms` is quicker
POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all that are exact


@dataclass(slots=True)
class Candidates:
    """What was found for each feature at each node. Every array is [node, feature]."""

    verdict: Array
    gain: Array  # the fall in impurity, before any penalty
    penalty: Array  # the price, in bits per row, of naming one test among the many tried
    split_info: Array
    below: Array  # the values on either side of a numeric feature's cut, else NaN
    above: Array
    score: Array  # what the algorithm ranks by
    n_groups: Array  # among the values present, or 0 unless the test groups them
    in_average: Array  # whether the gain to reach is a plain average that includes this one
    # Of the tests on groups of values. Each array has four lines: node, feature, value and branch.
    groupings: list[Array] = field(default_factory=list)

    @classmethod
    def blank(cls, n_nodes: int, n_features: int) -> "Candidates":
        # A feature's column is kept together, since NumPy is slow to work along short lines.
        gain, penalty, split_info, below, above, score = np.zeros((6, n_features, n_nodes)).mT
        below[:] = above[:] = np.nan
        verdict = np.full_like(gain, Verdict.ONE_VALUE.value, np.int8)
        n_groups, in_average = np.zeros_like(gain, np.int32), np.zeros_like(gain, bool)
        return cls(verdict, gain, penalty, split_info, below, above, score, n_groups, in_average)

    @property
    def allowed(self) -> Array:
        return np.asarray(self.verdict == Verdict.ALLOWED.value)  # a plain int compares faster

    def rule_out(self, which: Array, why: Verdict) -> None:
        """Give a verdict to those of the marked tests that have none against them yet."""
        self.verdict[which & self.allowed] = why.value

    def at(self, place: int) -> "Candidates":
        """One node's candidates, with arrays that are just [feature], and no `groupings`."""
        return Candidates(*(getattr(self, name)[place] for name in self.__slots__[:-1]))

    def add_groupings(self, counted: ValueCounts, branch: Array) -> None:
        """Enter `branch[bin]`, the branch that each value takes in a test on groups."""
        lines = counted.node[counted.run], counted.feature[counted.run], counted.value, branch
        self.groupings.append(np.array(lines, np.int32))


@dataclass(slots=True)
class Cuts:
    """The cut after each bin of some runs."""

    counted: ValueCounts
    left_weight: Array  # [bin]
    fall: Array  # [bin]: the total impurity that it removes, or -inf if it is not allowed
    n_allowed: Array  # [run]

    def best(self, tie: float) -> tuple[Array, Array]:
        """The runs that have a cut, and the bin of each one's best: the lowest of any that tie."""
        counted, runs = self.counted, self.n_allowed.nonzero()[0]
        best = best_in_runs(self.fall, counted.start, counted.size, tie * counted.weight)
        return runs, best.take(runs)

    def gains(self, bins: Array) -> Array:
        return without_noise(self.fall[bins] / self.counted.weight[self.counted.run[bins]])


def score_categories(
    found: Candidates, counted: ValueCounts, measure: Impurity, min_rows: float
) -> None:
    """Enter each run's test with one branch per value. Two branches must hold `min_rows`."""
    here, sizes = (counted.node, counted.feature), counted.bin_weight
    after = counted.sum_runs(measure(counted.counts))
    found.gain[here] = gain_between(measure(counted.known), after, counted.weight)
    found.split_info[here] = split_info(counted, counted.sum_runs(x_log_x(sizes)))
    enough = counted.sum_runs(sizes > min_rows - MIN_WEIGHT) >= 2
    found.verdict[here] = np.where(enough, Verdict.ALLOWED.value, why_no_test(counted))


def all_cuts(counted: ValueCounts, measure: Impurity, min_side: Array | float) -> Cuts:
    """The cuts between neighbouring bins. One must leave `min_side[run]` on both sides."""
    if measure is total_entropy and counted.n_classes > FEW_CLASSES:
        left_weight = counted.accumulate(counted.bin_weight)
        right_weight = counted.spread(counted.known_weight) - left_weight
        fall = counted.spread(x_log_x(counted.known_weight)) + _class_terms(counted)
        fall -= x_log_x(left_weight) + x_log_x(right_weight)
    else:
        left, right = counted.accumulate(counted.counts), counted.spread(counted.known)
        right -= left
        left_weight, right_weight = counted.weigh(left), counted.weigh(right)
        fall = counted.spread(measure(counted.known))
        fall -= measure(left)
        fall -= measure(right)
    right_weight[counted.start + counted.size - 1] = 0  # rounding must not leave rows past the end
    least = np.maximum(min_side - MIN_WEIGHT, MIN_WEIGHT)
    least = counted.spread(least) if least.ndim else least
    barred = (np.minimum(left_weight, right_weight) <= least).nonzero()[0]
    fall[barred] = -np.inf
    return Cuts(counted, left_weight, fall, counted.size - np.bincount(counted.run.take(barred)))


def _class_terms(counted: ValueCounts) -> Array:
    """[bin]: how much a cut after it changes the sum of x log x over the class counts.

    Moving a bin across the cut changes the terms of its own classes alone, and most have one.
    """
    cell = np.flatnonzero(counted.counts > 0)
    label, bins = np.divmod(cell, len(counted.run))
    moved, whole = counted.counts.take(cell), label * len(counted.start) + counted.run[bins]
    start, stretch = stretches(whole)
    left, known = moved.cumsum(), counted.known.take(whole)
    left -= (left[start] - moved[start])[stretch]
    terms = x_log_x(left) + x_log_x(known - left)
    change = np.diff(terms, prepend=0)
    change[start] = terms[start] - x_log_x(known[start])
    return counted.accumulate(np.bincount(bins, change, len(counted.run)))


def score_numbers(found: Candidates, cuts: Cuts, tie: float) -> Array:
    """Enter each run's best cut. Returns the runs that have one."""
    counted, (runs, best) = cuts.counted, cuts.best(tie)
    found.verdict[counted.node, counted.feature] = why_no_test(counted)
    here, left = (counted.node[runs], counted.feature[runs]), cuts.left_weight[best]
    sides = np.zeros(len(counted.start))
    sides[runs] = x_log_x(left) + x_log_x(counted.known_weight[runs] - left)
    found.verdict[here] = Verdict.ALLOWED.value
    found.gain[here] = cuts.gains(best)
    found.split_info[here] = split_info(counted, sides)[runs]
    found.below[here], found.above[here] = counted.value[best], counted.value[best + 1]
    return runs


def best_in_runs(scores: Array, start: Array, size: Array, tie: Array | float) -> Array:
    """In each run of scores, the place of the first that ties with the highest."""
    highest = np.maximum.reduceat(scores, start)
    tied = (scores >= (highest - tie).repeat(size)).nonzero()[0]
    return tied if len(tied) == len(start) else tied[tied.searchsorted(start)]


def split_info(counted: ValueCounts, branch_terms: Array) -> Array:
    """Each run's split information, given the sum of x log x over its branches' weights."""
    unknown = counted.weight - counted.known_weight
    return without_noise(
        (x_log_x(counted.weight) - branch_terms - x_log_x(unknown)) / counted.weight
    )


def midpoints(below: Array, above: Array) -> Array:
    """Halfway between, as the decimal that is printed, so that rows go where the label says."""
    exact, size = below / 2 + above / 2, np.maximum(-below, above)
    places = 14 - np.floor(np.log10(size)).astype(np.intp)  # for 15 digits of the larger value
    scale = POWERS_OF_TEN.take(places, mode="clip")
    middle = np.rint(exact * scale) / scale
    for index in ((places < 0) | (places >= len(POWERS_OF_TEN))).nonzero()[0]:
        middle[index] = float(f"{exact[index]:.15g}")
    return np.where((below <= middle) & (middle < above), middle, below)


def why_no_test(counted: ValueCounts) -> Array:
    return np.where(counted.size > 1, Verdict.TOO_FEW_ROWS.value, Verdict.ONE_VALUE.value)
