"""What an algorithm is: its rules for stopping, scoring and choosing."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from dtree_lab.learn import candidates
from dtree_lab.learn.candidates import Candidates, midpoints
from dtree_lab.learn.counting import Level, ValueCounter, ValueCounts
from dtree_lab.learn.nodes import LEAF, Nodes
from dtree_lab.measures import MEASURES, MIN_WEIGHT, TIE, Array, Impurity, total_errors


class Outcome(IntEnum):
    """What became of a node: it was split, or why it is a leaf."""

    SPLIT = 0
    EMPTY = 1
    PURE = 2
    TOO_SMALL = 3
    TOO_DEEP = 4
    NO_TEST = 5
    TOLD_TO_STOP = 6
    UNRECORDED = 7  # in a tree read from a file, regrown by C5.0, or deep in a huge tree


class Algorithm(ABC):
    name: str
    criterion: str  # what `Candidates.score` holds
    tie = TIE
    unseen_is_gap = True
    has_spare_branch = False  # in a test on groups, for the values that no row at the node has
    min_rows: float
    max_depth: int | None

    @property
    def measure(self) -> Impurity:
        return MEASURES[self.criterion]

    @property
    def least_weight(self) -> float:
        """What at least two branches of a test must weigh."""
        return self.min_rows

    def stop(self, nodes: Nodes, ids: Array, depth: int) -> Array:
        """For each of these nodes, the reason not to look for a test, or SPLIT."""
        counts = nodes.by_class(ids)
        weight, is_mixed = counts.sum(axis=0), total_errors(counts) >= MIN_WEIGHT
        too_deep = self.max_depth is not None and depth >= self.max_depth
        outcome = np.full(len(ids), int(Outcome.TOO_DEEP if too_deep else Outcome.SPLIT), np.int8)
        outcome[weight < 2 * self.least_weight - MIN_WEIGHT] = Outcome.TOO_SMALL.value
        outcome[~is_mixed & (nodes.squared_error[ids] == 0)] = Outcome.PURE.value
        outcome[weight < MIN_WEIGHT] = Outcome.EMPTY.value
        return outcome

    def score_level(self, found: Candidates, level: Level) -> None:
        """Enter the best test on every feature at every node."""
        for counted in level.counter.count(level):
            self.score(found, counted, level.counter)

    def score(self, found: Candidates, counted: ValueCounts, counter: ValueCounter) -> None:
        """Enter the best test of each run: a cut for a number, or a branch for each value."""
        if counter.is_numeric[counted.feature[0]]:
            cuts = candidates.all_cuts(counted, self.measure, self.least_weight)
            candidates.score_numbers(found, cuts, self.tie)
        else:
            candidates.score_categories(found, counted, self.measure, self.least_weight)

    @abstractmethod
    def choose(self, found: Candidates, level: Level) -> tuple[Array, Array]:
        """Rank the candidates. Returns each node's feature (or LEAF) and the gain to reach."""

    def thresholds(self, feature: Array, below: Array, above: Array, values: list[Array]) -> Array:
        """Where to cut between `below` and `above`. The table has `values[feature]`."""
        return midpoints(below, above)


@dataclass(frozen=True)
class Decision:
    """What the grower saw at one node, and what it did."""

    outcome: Outcome
    candidates: Candidates | None = None  # None where it stopped without looking
    favourite: int = LEAF  # the algorithm's own choice, which a plan can overrule
    bar: float = 0.0  # the gain that a test had to reach
    groups: Mapping[int, Array] = field(default_factory=dict)  # feature -> each value's branch
    thresholds: Array = field(default_factory=lambda: np.zeros(0))  # [feature]: its cut, or NaN
    gain_unit: float = 1.0  # the variance of the amounts, which ties are measured against

    def tied(self, tolerance: float) -> list[int]:
        """The features that share the best score."""
        if self.candidates is None or self.favourite == LEAF:
            return []
        score, allowed = self.candidates.score, self.candidates.allowed
        is_close = abs(score - score[self.favourite]) <= tolerance * self.gain_unit
        return np.flatnonzero(allowed & is_close).tolist()
