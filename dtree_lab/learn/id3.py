"""ID3: take the feature that scores best, and go on until nothing is left to ask."""

from dataclasses import dataclass

import numpy as np

from dtree_lab import measures
from dtree_lab.data.dataset import Dataset
from dtree_lab.learn.algorithm import Algorithm
from dtree_lab.learn.candidates import Candidates, Verdict
from dtree_lab.learn.counting import Level, ValueCounter
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Plan
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.prune import fold
from dtree_lab.learn.validation import grow_tree
from dtree_lab.measures import CRITERIA, MIN_WEIGHT, TIE, Array


@dataclass(frozen=True)
class ID3(Algorithm):
    criterion: str = "gain"
    min_rows: float = 1
    max_depth: int | None = None
    min_gain: float | None = None
    prefer: tuple[int, ...] = ()

    name = "ID3"
    unseen_is_gap = False

    def __post_init__(self) -> None:
        if self.criterion not in CRITERIA:
            raise ValueError(f"criterion= must be one of {list(CRITERIA)}, not {self.criterion!r}.")

    @property
    def least_weight(self) -> float:
        """A fraction of a row counts as a row, as it does in the textbooks' trees."""
        return self.min_rows - 1 + 2 * MIN_WEIGHT

    def choose(self, found: Candidates, level: Level) -> tuple[Array, Array]:
        by_ratio = self.criterion == "gain_ratio"
        found.score[:] = measures.ratio(found.gain, found.split_info) if by_ratio else found.gain
        if self.min_gain is not None:
            # min_gain=0 asks for some gain; any other value is reached by equalling it.
            found.rule_out(found.score < max(self.min_gain - TIE, TIE), Verdict.NO_GAIN)
        allowed = found.allowed
        order = np.array(list(dict.fromkeys([*self.prefer, *range(allowed.shape[1])])))
        best = order[measures.first_best(np.where(allowed, found.score, -1)[:, order])]
        return np.where(allowed.any(axis=1), best, LEAF), np.full(len(best), self.min_gain or 0.0)

    def fit(
        self, data: Dataset, plan: Plan | None = None, held_out: Dataset | None = None
    ) -> FittedTree:
        fit = grow_tree(ValueCounter(data), self, data.weights, plan, held_out)
        if np.isnan(data.cells).any():
            fold(fit)
        return fit
