"""ID3, C4.5 and C5.0 as scikit-learn classifiers. Text columns and gaps need no encoding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from dtree_lab.api.learning import c45, c50, id3
from dtree_lab.data.dataset import Names, as_frame
from dtree_lab.measures import Array

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "dtree_lab.sklearn needs scikit-learn 1.6+. In a cell, run: %pip install scikit-learn"
    ) from error


class _Classifier(ClassifierMixin, BaseEstimator):
    """Tied classes go to the first of `classes_`. The fitted model is `model_`."""

    _learn: ClassVar[Callable[..., Any]]

    def fit(self, X: Any, y: Any) -> Self:
        table = self._table(X, reset=True)
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_consistent_length(table, labels)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        target = getattr(y, "name", None) or "class"
        while target in table:
            target = f"{target}_"
        table[target] = pd.Categorical.from_codes(codes, pd.Index(self.classes_))
        self.model_ = type(self)._learn(table, **self.get_params())
        if len(self.model_.classes) != len(self.classes_):
            raise ValueError('y has a gap ("?" or ""), or classes that differ only in spaces.')
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        codes = pd.Index(self.model_.classes).get_indexer(self.model_.predict(self._table(X)))
        return np.asarray(self.classes_[codes])

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.array(self.model_.predict_proba(self._table(X)))

    def _table(self, X: Any, reset: bool = False) -> pd.DataFrame:
        """A new DataFrame of the rows, under the names that the model knows."""
        if not isinstance(X, pd.DataFrame):
            kind = object if isinstance(X, list) else None  # or NumPy would turn gaps into text
            X = check_array(X, dtype=kind, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        table = as_frame(X)
        if isinstance(X, np.ndarray) and X.dtype == object:
            table = table.map(lambda cell: cell if pd.api.types.is_scalar(cell) else str(cell))
        return table.set_axis(table.columns if reset else self.model_.features, axis="columns")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(_Classifier):
    """`dtree_lab.id3`, with its parameters."""

    _learn = id3
    criterion: str = "gain"
    max_depth: int | None = None
    min_rows: int = 1
    min_gain: float | None = None
    categorical: Names = None
    numeric: Names = None


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(_Classifier):
    """`dtree_lab.c45`, with its parameters."""

    _learn = c45
    confidence: float = 0.25
    min_rows: int = 2
    prune: bool = True
    max_depth: int | None = None
    categorical: Names = None
    numeric: Names = None


@dataclass(kw_only=True, repr=False, eq=False)
class C50Classifier(_Classifier):
    """`dtree_lab.c50`, with its parameters."""

    _learn = c50
    subsets: bool = True
    rules: bool = False
    trials: int = 1
    winnow: bool = False
    costs: Any = None
    global_pruning: bool = True
    confidence: float = 0.25
    min_rows: int = 2
    max_depth: int | None = None
    categorical: Names = None
    numeric: Names = None
