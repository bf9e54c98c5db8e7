"""The forest lab's trees, and what the first so many of them say."""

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


class Forest:
    """All the trees that the slider can reach, and what the first so many of them say."""

    def __init__(self, data: Dataset, x: int, y: int, random_features: bool, seed: int) -> None:
        self.table = _two_features(data.select([x, y]))
        self.estimator = fit_forest(self.table, MOST_TREES, random_features, seed)
        places, classes = self.table.iloc[:, :2].to_numpy(), self.estimator.classes_
        self.labels = classes.searchsorted(self.table.iloc[:, 2])  # in scikit-learn's order
        samples = self.estimator.estimators_samples_
        # [tree, row]: in its resample.
        self.copies = np.array([np.bincount(rows, minlength=len(places)) for rows in samples])
        self.outputs = self._outputs(places)

        votes = (self.outputs * (self.copies == 0)[..., None]).cumsum(axis=0)
        has_vote = votes.any(axis=2)
        # [last tree]: the rows that some tree did not see, and those that such trees get wrong.
        self.oob_rows = has_vote.sum(axis=1)
        self.oob_wrong = (has_vote & (votes.argmax(axis=2) != self.labels)).sum(axis=1)

        across, up = map(padded, places.T)
        self.plane = Plot(Axes(across, up, 440, 300), *self.table.columns[:2])
        middles = (np.linspace(*side, 2 * CELLS + 1)[1::2] for side in (across, up))
        cells = np.stack(np.meshgrid(*middles), axis=-1).reshape(-1, 2)
        self.cell_votes = self._outputs(cells).cumsum(0, np.float32)  # [last tree, cell, class]

        self.drawn = places[: charts.MOST_MARKS].T  # [x or y, row]: more would hide each other
        plot, names = self.plane.copy(), list(self.table.index[: charts.MOST_MARKS])
        sizes = points.radii(np.ones(len(names)))
        plot.rows(self.drawn[0], self.drawn[1], self.labels, tuple(classes), sizes, names)
        self.row_marks = plot.marks[len(self.plane.marks) :]

    def _outputs(self, places: Array) -> Array:
        """[tree, place, class]: the shares that each tree gives."""
        asked = places.astype(np.float32)
        return np.array([tree.predict_proba(asked, check_input=False) for tree in self.estimator])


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
