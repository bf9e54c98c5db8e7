"""A table being edited. Each edit makes a new sheet, which is all that undo needs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtree_lab.data.dataset import Dataset
from dtree_lab.measures import Array


@dataclass(frozen=True, eq=False)
class Sheet:
    lines: Dataset  # each row once
    copies: Array  # [line]
    edited: frozenset[int] = frozenset()  # lines with a changed cell

    @classmethod
    def of(cls, data: Dataset) -> "Sheet":
        return cls(data, np.ones(len(data), np.intp))

    @cached_property
    def line_of(self) -> Array:
        """[row]: the line that each row of `data` is a copy of."""
        return np.arange(len(self.lines)).repeat(self.copies)

    @property
    def data(self) -> Dataset:
        return self.lines.take(self.line_of)

    def with_copies(self, line: int, count: int) -> "Sheet":
        copies = self.copies.copy()
        copies[line] = count
        return replace(self, copies=copies)

    def with_cell(self, line: int, feature: int | None, value: float) -> "Sheet":
        """With a new value of a feature or, for None, of the class."""
        cells, labels = self.lines.cells.copy(), self.lines.labels.copy()
        (labels if feature is None else cells[feature])[line] = value
        lines = replace(self.lines, cells=cells, labels=labels)
        return Sheet(lines, self.copies, self.edited | {line})

    def with_new_line(self) -> "Sheet":
        """With a twin of the last line, under a name of its own."""
        size, names = len(self.lines), self.lines.row_names.tolist()
        name = 1 + max((name for name in names if isinstance(name, int)), default=size)
        lines = self.lines.take(np.append(np.arange(size), size - 1))
        lines = replace(lines, row_names=np.fromiter([*names, name], object))
        return Sheet(lines, np.append(self.copies, 1), self.edited | {size})
