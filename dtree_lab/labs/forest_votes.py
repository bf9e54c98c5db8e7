"""The forest lab's trees, and what the first so many of them say."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab.data.dataset import Dataset
from dtree_lab.labs import points
from dtree_lab.measures import Array
from dtree_lab.views import charts
from dtree_lab.views.plot import Axes, Plot, padded

MOST_TREES, MOST_ROWS = 100, 2_000
CELLS = 64  # along each side of the plane, where the vote is counted


@dataclass(frozen=True)
class Forest:
    """All the trees that the slider can reach, and what the first so many of them say."""

    table: pd.DataFrame
    estimator: Any
    labels: Array  # [row], in scikit-learn's order of the classes
    copies: Array  # [tree, row]: in its resample
    outputs: Array  # [tree, row, class]
    cell_votes: Array  # [last tree, cell, class]
    oob_wrong: Array  # [last tree]: rows that the trees which did not see them get wrong
    oob_rows: Array  # [last tree]: rows that some tree did not see
    plane: Plot

    @cached_property
    def drawn(self) -> Array:
        """[x or y, row]: the first rows, since more would hide each other."""
        return np.asarray(self.table.iloc[: charts.MOST_MARKS, :2]).T

    @cached_property
    def row_marks(self) -> list[Any]:
        plot, (x, y) = self.plane.copy(), self.drawn
        sizes, names = points.radii(np.ones(len(x))), list(self.table.index[: len(x)])
        plot.rows(x, y, self.labels, tuple(self.estimator.classes_), sizes, names)
        return plot.marks[len(self.plane.marks) :]


def grow_forest(
    data: Dataset, feature: int, other: int, random_features: bool, seed: int
) -> Forest:
    table = _two_features(data.select([feature, other]))
    estimator, places = fit_forest(table, MOST_TREES, random_features, seed), table.iloc[:, :2]
    across, up = map(padded, places.to_numpy().T)
    plane = Plot(Axes(across, up, 440, 300), *places.columns)
    labels = estimator.classes_.searchsorted(table.iloc[:, 2])
    middles = (np.linspace(*side, 2 * CELLS + 1)[1::2] for side in (across, up))
    cells = np.stack(np.meshgrid(*middles), axis=-1).reshape(-1, 2)
    outputs, cell_outputs = (
        np.array([tree.predict_proba(asked, check_input=False) for tree in estimator])
        for asked in (places.to_numpy(np.float32), cells.astype(np.float32))
    )
    copies = np.array([np.bincount(s, minlength=len(table)) for s in estimator.estimators_samples_])
    votes = (outputs * (copies == 0)[..., None]).cumsum(axis=0)  # [last tree, row, class]
    has_vote = votes.any(axis=2)
    wrong = (has_vote & (votes.argmax(axis=2) != labels)).sum(axis=1)
    cell_votes = cell_outputs.cumsum(0, np.float32)
    return Forest(
        table, estimator, labels, copies, outputs, cell_votes, wrong, has_vote.sum(1), plane
    )


def _two_features(data: Dataset) -> pd.DataFrame:
    """The rows that have both values, in a form that scikit-learn takes."""
    rows = np.flatnonzero(~np.isnan(data.cells).any(axis=0))
    if len(rows) < 2:
        raise ValueError(f"A forest needs two rows that have both of {data.schema.names}.")
    if len(rows) > charts.MOST_MARKS:  # shuffled, since only the first are drawn
        rows = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
    names, classes = pd.Index(data.row_names[rows]), np.array(data.schema.classes)
    classes = classes if classes.dtype.kind in "biu" else classes.astype(str)
    table = pd.DataFrame(data.cells[:, rows].T, columns=[str(name) for name in data.schema.names])
    table[str(data.schema.target.name)] = classes[data.labels[rows]]
    return table.set_axis(names if names.is_unique else rows + 1)


def fit_forest(table: pd.DataFrame, n_trees: int, random_features: bool, seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    most = 1 if random_features else None
    estimator = RandomForestClassifier(n_trees, max_features=most, random_state=seed)
    return estimator.fit(table.iloc[:, :2], table.iloc[:, 2])
