"""The rows at one node, for looking closely at a single decision."""

from dataclasses import dataclass, replace

import numpy as np

from dtree_lab import measures
from dtree_lab.data.columns import Column
from dtree_lab.data.dataset import Dataset
from dtree_lab.learn.algorithm import Algorithm, Decision, Outcome
from dtree_lab.learn.candidates import all_cuts, midpoints
from dtree_lab.learn.cart import CART, SQUARED_ERROR
from dtree_lab.learn.counting import Level, ValueCounter
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Survey, root_of
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.nodes import ABSENT, END, LEAF, ROOT, Condition, Nodes
from dtree_lab.learn.routing import RowsAtNodes, child_taken, count_rows, descend
from dtree_lab.measures import MIN_WEIGHT, Array, Impurity, total_entropy


@dataclass(frozen=True)
class Scores:
    """The figures of one test, per row. Impurities are of the rows whose value is known."""

    before: float
    branches: Array  # [branch]: its impurity
    remainder: float  # their weighted mean
    gain: float
    split_info: float

    @property
    def gain_ratio(self) -> float:
        return float(measures.ratio(self.gain, self.split_info))


class Split:
    """How one test divides a node's rows. In `stump`, the rows with a gap stay at the root."""

    def __init__(self, feature: Column, stump: Nodes, has_amounts: bool) -> None:
        self.feature, self.stump, self.has_amounts = feature, stump, has_amounts
        self.branches = [stump.condition(0, child) for child in stump.children_of(0)]
        self.counts = stump.counts[1:]  # [branch, class], of the rows whose value is known
        self.sizes: Array = self.counts.sum(axis=1)  # [branch]: the weight of its rows
        self.unknown = float(stump.counts[0].sum())  # the weight of the rows with a gap
        self.means = stump.mean[1:]  # [branch]. This and the next are 0 for classes
        self.squared_errors = stump.squared_error[1:]

    def scores(self, measure: Impurity = total_entropy) -> Scores:
        """Amounts are always measured by their squared error."""
        sizes, known = self.sizes, max(self.counts.sum(), MIN_WEIGHT)
        if not self.has_amounts:
            before, after = measure(self.counts.sum(axis=0)), measure(self.counts.T)
            unit = 1.0
        else:
            after = self.squared_errors
            before = after.sum() + sizes @ (self.means - sizes @ self.means / known) ** 2
            unit = before / known or 1.0  # rounding error is judged against the variance
        return Scores(
            unit * float(measures.without_noise(before / unit / known)),
            unit * measures.without_noise(after / unit / np.maximum(sizes, MIN_WEIGHT)),
            unit * float(measures.without_noise(after.sum() / unit / known)),
            unit * float(measures.gain_between(before, after.sum(), unit * (known + self.unknown))),
            float(measures.impurity(np.append(sizes, self.unknown))),
        )


@dataclass(frozen=True)
class Subset:
    data: Dataset
    placed: RowsAtNodes  # all at node 0, as if it were the root

    @classmethod
    def whole(cls, data: Dataset) -> "Subset":
        return cls(data, RowsAtNodes.at_root(data.weights))

    @classmethod
    def grown_at(cls, fit: FittedTree, data: Dataset, node: int) -> "Subset":
        """The training rows at a node, shared out as they were when the tree grew."""
        placed = RowsAtNodes.at_root(data.weights)
        for child in fit.nodes.way_to(node)[1:]:
            placed = descend(fit.nodes, data.cells, placed)
            placed = placed.only(placed.at == child)
        return cls(data, placed.moved(np.zeros_like(placed.at)))

    @classmethod
    def reaching(cls, fit: FittedTree, data: Dataset, node: int) -> "Subset":
        """The new rows at a node, shared out as they are in a prediction."""
        found = fit.visits(data.cells).among(np.array([node]), len(fit.nodes))
        weights = found.weights * data.weights[found.rows]
        return cls(data.without_unseen(), replace(found, weights=weights))

    def alone(self) -> Dataset:
        """These rows as a table of their own."""
        return replace(self.data.take(self.placed.rows), weights=self.placed.weights)

    @property
    def counts(self) -> Array:
        """[class]: the weight of its rows."""
        return np.asarray(self._leaf().counts[0])

    @property
    def mean(self) -> float:
        return float(self._leaf().mean[0])

    @property
    def squared_error(self) -> float:
        return float(self._leaf().squared_error[0])

    def values(self, feature: int) -> Array:
        values: Array = self.data.cells[feature, self.placed.rows]
        return values

    def narrowed(self, condition: Condition) -> "Subset":
        """The rows that take a branch, and that branch's share of each row with a gap."""
        codes = np.arange(len(self.data.schema.features[condition.feature].categories))
        groups = np.where(np.isin(codes, condition.values), 0, 1)
        stump = self._stump(condition.feature, condition.threshold, groups, 2)
        child = np.array([stump.children_of(0)[condition.above]])
        below = descend(stump, self.data.cells, self.placed).among(child, len(stump))
        order = below.rows.argsort()
        return Subset(self.data, RowsAtNodes(below.rows[order], below.weights[order], below.at))

    def split(
        self, feature: int, threshold: float | None = None, groups: Array | None = None
    ) -> Split:
        """The test on a feature: at `threshold`, by `groups[value]`, or one branch per value."""
        data, column = self.data, self.data.schema.features[feature]
        groups = np.arange(len(column.categories)) if groups is None else groups
        n_branches = groups.max(initial=-1) + 1 if threshold is None else 2
        stump, placed = self._stump(feature, threshold, groups, n_branches), self.placed
        child = child_taken(stump, data.cells, placed)
        count_rows(stump, data, np.arange(len(stump)), placed.moved(np.maximum(child, 0)))
        return Split(column, stump, data.schema.target.is_numeric)

    def one_against_the_rest(self, feature: int) -> list[Split]:
        """A two-way test for each value of a category that has rows here."""
        codes = np.arange(len(self.data.schema.features[feature].categories))
        is_present = np.isin(codes, self.values(feature))
        rest = np.where(is_present, 1, ABSENT)
        return [
            self.split(feature, groups=np.where(codes == c, 0, rest)) for c in codes[is_present]
        ]

    def decision(self, algorithm: Algorithm) -> Decision:
        """What an algorithm makes of these rows. It scores them even if it would stop."""
        outcome = Outcome(algorithm.stop(leaf := self._leaf(), ROOT, 0)[0])
        if outcome == Outcome.EMPTY:
            return Decision(outcome)
        survey = Survey(algorithm, Level(leaf, ValueCounter(self.data), ROOT, self.placed))
        if outcome == Outcome.SPLIT and survey.favourite[0] == LEAF:
            outcome = Outcome.NO_TEST
        return survey.decision(0, outcome)

    def best_split(self, feature: int, threshold: float | None = None) -> Split:
        """The test on a feature. Without a threshold, a number is cut where it gains most."""
        if threshold is not None or not self.data.schema.features[feature].is_numeric:
            return self.split(feature, threshold)
        alone = Subset(self.data.select([feature]), self.placed)
        best = alone.candidate(0, alone.decision(self._plain_algorithm()))
        return self.split(feature, best.branches[0].threshold)

    def cuts(self, feature: int, measure: Impurity | None = None) -> tuple[Array, Array]:
        """Every midpoint between two of a number's values, and the gain of a cut there."""
        counter = ValueCounter(self.data.select([feature]))
        level = Level(self._leaf(), counter, ROOT, self.placed)
        for counted in counter.count(level):
            cuts = all_cuts(counted, measure or self._plain_algorithm().measure, 0)
            bins = np.isfinite(cuts.fall).nonzero()[0]
            below, above = counted.value[bins], counted.value[bins + 1]
            return midpoints(below, above), cuts.gains(bins) * level.gain_unit
        return np.zeros(0), np.zeros(0)

    def candidate(self, feature: int, decision: Decision) -> Split:
        """The test on a feature that a decision weighed. A number without a cut has one branch."""
        if not self.data.schema.features[feature].is_numeric:
            return self.split(feature, groups=decision.groups.get(feature))
        if decision.candidates is None or np.isnan(decision.thresholds[feature]):
            return self.split(feature, float(np.fmax.reduce(self.values(feature), initial=-np.inf)))
        return self.split(feature, float(decision.thresholds[feature]))

    def _plain_algorithm(self) -> Algorithm:
        return CART(SQUARED_ERROR) if self.data.schema.target.is_numeric else ID3()

    def _leaf(self) -> Nodes:
        return root_of(self.data, self.placed)

    def _stump(self, feature: int, threshold: float | None, groups: Array, n: int) -> Nodes:
        """A tree of one test with n branches, so that rows divide here as they do in any tree."""
        nodes, grouping = Nodes.blank(1, self.data.n_classes), np.array([-1])
        if threshold is None:
            threshold, grouping = np.nan, nodes.add_groupings(np.append(groups, END))
        nodes.split(ROOT, np.array([feature]), np.array([threshold]), np.array([n]), grouping)
        return nodes
