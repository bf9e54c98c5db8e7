"""A short cut to CART's best cuts, for numbers with many values. benchmarks/shortcuts.py times it.

Measured from their mean, the amounts on the two sides of a cut have opposite sums. So the gain of
every cut follows from one running total over the sorted rows. Gini impurity is the squared error
of a 0 or 1 for each class, so the same holds for it.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from dtree_lab.learn.candidates import Candidates, Verdict, best_in_runs
from dtree_lab.learn.counting import Level, grain_for, sort_keys
from dtree_lab.measures import MIN_WEIGHT, TIE, Array, impurity, without_noise


class Scan:
    """Once a level's rows are sorted, each node's are a stretch, with its gaps at the end.

    Weights and deviations are counted in grains.
    """

    def __init__(self, level: Level, min_side: float) -> None:
        self.level, self.counter, placed = level, level.counter, level.placed
        self.size, self.grain = np.bincount(placed.at), grain_for(level.weight.max())
        self.start, self.end = self.size.cumsum() - self.size, self.size.cumsum() - 1
        self.weight = level.weight / self.grain
        self.least = max(min_side - MIN_WEIGHT, MIN_WEIGHT) / self.grain
        self.weights, *self.deviations = (
            _Terms(each / self.grain, placed.at, self.start)
            for each in [placed.weights, *_deviations(level)]
        )
        self.even_sides = None
        if (placed.weights == placed.weights[0]).all():  # so their order does not matter
            self.even_sides = self._sides(np.arange(len(placed)), self.end)

    def enter(self, found: Candidates, feature: int) -> None:
        """Enter each node's best cut on a number."""
        has_gaps, (keys, entry, last) = self.counter.has_gaps[feature], self._sorted(feature)
        sides = self._sides(entry, last) if has_gaps or not self.even_sides else self.even_sides
        is_cut = np.append(keys[1:] != keys[:-1], False) & sides.are_heavy_enough
        merit = reduce(np.add, self._squared_totals(entry, sides, last if has_gaps else None))
        merit *= sides.factor
        merit += 1  # the known rows' gain, plus 1 so that any cut beats a place where there is none
        merit *= is_cut
        best = best_in_runs(merit, self.start, self.size, TIE * self.weight / sides.known)
        found.verdict[:, feature][keys.take(self.start) != keys.take(last)] = Verdict.TOO_FEW_ROWS
        nodes = is_cut.take(best).nonzero()[0]
        best, weight, known = best.take(nodes), self.weight.take(nodes), sides.known.take(nodes)
        here, left = (nodes, feature), sides.left.take(best)
        found.verdict[here] = Verdict.ALLOWED
        found.gain[here] = without_noise((merit.take(best) - 1) * known / weight)
        found.split_info[here] = impurity(
            np.array([left, known - left, weight - known]) * self.grain
        )
        codes = keys.take([best, best + 1]) - nodes * (self.counter.n_values[feature] + 1)
        found.below[here], found.above[here] = self.counter.value_of.take(codes)

    def _squared_totals(self, entry: Array, sides: "_Sides", last: Array | None) -> Iterator[Array]:
        """The running totals of the deviations, squared. With gaps, the rows end at `last`."""
        for deviations in self.deviations:
            totals = deviations.running_totals(entry)
            if last is not None:  # the known rows have a mean of their own
                totals -= sides.left * (totals.take(last) / sides.known).repeat(self.size)
            yield np.square(totals, out=totals)

    def _sorted(self, feature: int) -> tuple[Array, Array, Array]:
        """Each row's key and entry, by node and then value, and each node's last known row."""
        placed, n_values = self.level.placed, self.counter.n_values[feature]
        gap_keys = np.arange(len(self.size)) * (n_values + 1)
        gap_keys += self.counter.first_code[feature] + n_values
        keys = placed.at * (n_values + 1)
        keys += self.counter.codes[feature].take(placed.rows)
        keys, entry = sort_keys(keys[None], int(gap_keys[-1]) + 1)
        if self.counter.has_gaps[feature]:
            return keys, entry, np.maximum(keys.searchsorted(gap_keys) - 1, self.start)
        return keys, entry, self.end

    def _sides(self, entry: Array, last: Array) -> "_Sides":
        left = self.weights.running_totals(entry)
        known = np.maximum(left.take(last), 1)
        right = known.repeat(self.size) - left
        factor = 1 / np.maximum(left * right, 1)
        return _Sides(left, known, np.minimum(left, right) > self.least, factor)


class _Sides(NamedTuple):
    """The two sides of a cut after each sorted row."""

    left: Array  # its weight
    known: Array  # [node]: the weight of both
    are_heavy_enough: Array
    factor: Array  # turns a squared running total into a gain


class _Terms:
    """A whole number for each entry of a level."""

    def __init__(self, terms: Array, at: Array, start: Array) -> None:
        self.terms, self.start = np.rint(terms).astype(np.int64), start
        self.before = np.zeros(len(start) + 1, np.int64)  # [node]: the total of the node before it
        np.add.at(self.before[1:], at, self.terms)

    def running_totals(self, entry: Array) -> Array:
        """With the entries in this order, and starting again at each node."""
        terms = self.terms.take(entry)
        terms[self.start] -= self.before[:-1]
        return terms.cumsum(out=terms).astype(float)


def _deviations(level: Level) -> list[Array]:
    """[entry], for the amounts or for each class: weight x distance from the node's mean."""
    at, weights, n_classes = level.placed.at, level.placed.weights, level.counter.data.n_classes
    if level.deviations is not None:
        return [level.deviations]
    if n_classes == 2:  # the two classes' totals are opposite, so one counts for both
        columns = [level.labels * weights * np.sqrt(2)]
    else:
        columns = [(level.labels == label) * weights for label in range(n_classes)]
    return [each - weights * (np.bincount(at, each) / level.weight).take(at) for each in columns]
