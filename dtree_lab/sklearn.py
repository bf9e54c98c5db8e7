"""Our learners as scikit-learn estimators. Text columns and missing values need no encoding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from dtree_lab.api.learning import c45, c50, cart, id3, regression_tree
from dtree_lab.data.frames import Names, as_frame, listed
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.c50 import C50
from dtree_lab.learn.cart import CART
from dtree_lab.learn.id3 import ID3
from dtree_lab.measures import Array


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):
    """The fitted model is `model_`."""

    _learn: ClassVar[Callable[..., Any]]
    max_depth: int | None = None
    categorical: Names = None
    numeric: Names = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table = self._table(X, reset=True)
        answers = column_or_1d(y, warn=True)
        assert_all_finite(answers, input_name="y")
        check_consistent_length(table, answers)
        keywords = self.get_params() | {"numeric": self._numeric(table)}
        target = getattr(y, "name", None) or "class"
        while target in table:
            target = f"{target}_"
        table[target] = self._target(answers)
        weights = _as_rows(np.ones(len(table)) if sample_weight is None else sample_weight)
        self.model_ = type(self)._learn(table, weights=weights, **keywords)
        if len(self.model_.classes) != len(getattr(self, "classes_", ())):
            raise ValueError('y has a missing value ("?" or ""), or classes that print alike.')
        return self

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        return np.array(self.model_.importance())

    def _numeric(self, table: pd.DataFrame) -> Names:
        return self.numeric

    def _target(self, answers: Array) -> Any:
        return answers

    def _table(self, X: Any, reset: bool = False) -> pd.DataFrame:
        """A new DataFrame of the rows, under the names that the model knows."""
        if not isinstance(X, pd.DataFrame):
            kind = object if isinstance(X, list) else None  # or NumPy would turn NaN into text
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


class _Classifier(ClassifierMixin, _Estimator):
    """Tied classes go to the first of `classes_`."""

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        codes = pd.Index(self.model_.classes).get_indexer(self.model_.predict(self._table(X)))
        return np.asarray(self.classes_[codes])

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.array(self.model_.predict_proba(self._table(X)))

    def _target(self, answers: Array) -> Any:
        check_classification_targets(answers)
        self.classes_, codes = np.unique(answers, return_inverse=True)
        return pd.Categorical.from_codes(codes, pd.Index(self.classes_))


def _as_rows(sample_weight: Any) -> Array:
    """Weights that average under 1, as AdaBoost's do, are scaled up: `min_rows` counts rows."""
    weights = column_or_1d(sample_weight, dtype=float)
    return np.asarray(
        weights / min(weights[weights > 0].mean(), 1) if (weights > 0).any() else weights
    )


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(_Classifier):
    """`dtree_lab.id3`, with its parameters."""

    _learn = id3
    criterion: str = ID3.criterion
    min_rows: float = ID3.min_rows
    min_gain: float | None = ID3.min_gain


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(_Classifier):
    """`dtree_lab.c45`, with its parameters."""

    _learn = c45
    confidence: float = C45.confidence
    min_rows: float = C45.min_rows
    prune: bool = C45.prune


@dataclass(kw_only=True, repr=False, eq=False)
class C50Classifier(_Classifier):
    """`dtree_lab.c50`, with its parameters."""

    _learn = c50
    subsets: bool = C50.subsets
    rules: bool = False
    trials: int = 1
    winnow: bool = C50.winnow
    costs: Any = None
    global_pruning: bool = C50.global_pruning
    confidence: float = C50.confidence
    min_rows: float = C50.min_rows


@dataclass(kw_only=True, repr=False, eq=False)
class _CARTEstimator(_Estimator):
    alpha: float | str = CART.alpha
    min_rows: float = CART.min_rows
    seed: int = CART.seed

    def _numeric(self, table: pd.DataFrame) -> Names:
        """Small whole numbers are numbers too, and not codes, as in scikit-learn's own trees."""
        numbers = table.infer_objects().select_dtypes("integer").columns
        return [*listed(self.numeric), *(n for n in numbers if n not in listed(self.categorical))]


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(_Classifier, _CARTEstimator):
    """`dtree_lab.cart`, with its parameters."""

    _learn = cart
    criterion: str = CART.criterion


class CARTRegressor(RegressorMixin, _CARTEstimator):
    """`dtree_lab.regression_tree`, with its parameters."""

    _learn = regression_tree

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.array(self.model_.predict(self._table(X)))
