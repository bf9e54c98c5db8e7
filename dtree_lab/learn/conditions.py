"""What a branch asks of a row. A path down a tree, or a rule, is a few of these together."""

from dataclasses import dataclass

import numpy as np

from dtree_lab.measures import Array


@dataclass(frozen=True)
class Condition:
    """A category is one of `values`, or a number is on one side of `threshold`."""

    feature: int
    values: tuple[int, ...] = ()
    threshold: float | None = None
    above: bool = False

    def holds(self, cells: Array) -> Array:
        """[row]: whether each row of `cells[feature, row]` meets it. A gap meets no condition."""
        column: Array = cells[self.feature]
        if self.threshold is not None:
            return column > self.threshold if self.above else column <= self.threshold
        return column == self.values[0] if len(self.values) == 1 else np.isin(column, self.values)
