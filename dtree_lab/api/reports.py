"""What a model says about some rows: how well it did on them, or how it answered one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from dtree_lab.data.columns import UNSEEN
from dtree_lab.data.dataset import Dataset
from dtree_lab.data.wording import plural, show_weight
from dtree_lab.measures import Array
from dtree_lab.views.markup import html_table, join, still, tag


@dataclass(frozen=True, repr=False)
class Report:
    """How a model did on some rows, beside always answering the training majority."""

    rows: float
    accuracy: float
    baseline: float
    majority: Any
    confusion: pd.DataFrame  # a line a true class, a column a predicted class
    unseen: int = 0  # the rows with a value that training never saw

    @classmethod
    def of(cls, data: Dataset, predicted: Array, majority: int, unseen: int) -> "Report":
        classes = list(data.schema.classes)
        true = [*classes, "(another class)"] if (data.labels == UNSEEN).any() else classes
        is_whole = not (data.weights % 1).any() and data.weights.sum() < 2**53
        matrix = np.zeros((len(true), len(classes)), int if is_whole else float)
        np.add.at(matrix, (data.labels, predicted), data.weights.astype(matrix.dtype))
        axes = pd.Index(true, name="true"), pd.Index(classes, name="predicted")
        rows = matrix.sum().item()
        accuracy, baseline = score_of(data, predicted), float(matrix[majority].sum() / rows)
        return cls(rows, accuracy, baseline, classes[majority], pd.DataFrame(matrix, *axes), unseen)

    @property
    def error(self) -> float:
        return 1 - self.accuracy

    @property
    def precision(self) -> pd.Series:
        """For each class: of the rows predicted as that class, the share that really are."""
        return self._share_right(axis=0).rename("precision")

    @property
    def recall(self) -> pd.Series:
        """For each class: of the rows that really are that class, the share predicted as it."""
        return self._share_right(axis=1).rename("recall")

    @property
    def headline(self) -> str:
        right = f"{self.accuracy * self.rows:,.2f}".rstrip("0").rstrip(".")
        return (
            f"Accuracy {self.accuracy:.1%} ({right} of {plural(self.rows, 'row')}). Always "
            f"answering {self.majority} gets {self.baseline:.1%}. {unseen_sentence(self.unseen)}"
        ).strip()

    def __repr__(self) -> str:
        head, lines = self._table()
        table = pd.DataFrame([line[1:] for line in lines], [line[0] for line in lines], head[1:])
        return f"{self.headline}\n{table.rename_axis(columns=head[0]).to_string()}"

    def to_html(self, headline: bool = True) -> Markup:
        head, lines = self._table()
        for place, line in enumerate(lines):
            for bold in (0, place + 1) if place < self.confusion.shape[1] else (0,):
                line[bold] = tag("b", line[bold])
        return join([tag("p", self.headline) if headline else None, html_table(head, lines)])

    def _repr_html_(self) -> str:
        return still(self.to_html())

    def _share_right(self, axis: int) -> pd.Series:
        matrix, classes = self.confusion.to_numpy(), self.confusion.columns.rename(None)
        totals = matrix.sum(axis=axis)[: len(classes)]
        return pd.Series(matrix.diagonal() / np.where(totals > 0, totals, np.nan), classes)

    def _table(self) -> tuple[list[str], list[list[str]]]:
        """The confusion matrix as text, with recall beside it and precision below."""
        recalls = [*map(_percent, self.recall), "0.0%"]  # another class is never predicted
        lines = [
            [str(true), *map(show_weight, counts), recall]
            for (true, *counts), recall in zip(self.confusion.itertuples(), recalls, strict=False)
        ]
        head = ["true ↓ predicted →", *map(str, self.confusion.columns), "recall"]
        return head, [*lines, ["precision", *map(_percent, self.precision), ""]]


@dataclass(frozen=True, repr=False)
class RegressionReport:
    """How far a regression tree's answers were, beside always answering the training mean."""

    rows: float
    r2: float
    rmse: float  # the root of the mean squared error
    mae: float  # the mean absolute error
    baseline: float  # the RMSE of always answering `mean`
    mean: float
    unseen: int = 0

    @classmethod
    def of(cls, data: Dataset, predicted: Array, mean: float, unseen: int) -> "RegressionReport":
        rmse, baseline = (_squared_error(data, answers) ** 0.5 for answers in (predicted, mean))
        mae = float(np.average(abs(data.labels - predicted), weights=data.weights))
        rows, r2 = float(data.weights.sum()), score_of(data, predicted)
        return cls(rows, r2, rmse, mae, baseline, mean, unseen)

    @property
    def headline(self) -> str:
        return (
            f"R² is {self.r2:.3f} on {plural(self.rows, 'row')}. The root mean squared error is "
            f"{_figure(self.rmse)}, and the mean absolute error is {_figure(self.mae)}. Always "
            "answering the training mean gives a root mean squared error of "
            f"{_figure(self.baseline)}. {unseen_sentence(self.unseen)}"
        ).strip()

    def __repr__(self) -> str:
        return self.headline

    def to_html(self, headline: bool = True) -> Markup:
        """With `headline=False`, the same figures as a table."""
        head = ["R²", "root mean squared error", "the same, always answering the mean"]
        figures = [f"{self.r2:.3f}", _figure(self.rmse), _figure(self.baseline)]
        return tag("p", self.headline) if headline else html_table(head, [figures])

    def _repr_html_(self) -> str:
        return still(self.to_html())


@dataclass(frozen=True, repr=False)
class Explanation:
    """How a model came to its answer for one row."""

    steps: tuple[str, ...]
    prediction: Any
    picture: Markup | None = None

    def __repr__(self) -> str:
        return "\n".join(self.steps)

    def to_html(self) -> Markup:
        return join(tag("div", step) for step in self.steps)

    def _repr_html_(self) -> str:
        return still(self.to_html(), self.picture)


def score_of(data: Dataset, predicted: Array) -> float:
    """The share of the rows that are right or, for amounts, R²."""
    if not data.schema.target.is_numeric:
        return float(np.average(predicted == data.labels, weights=data.weights))
    error = _squared_error(data, predicted)
    if not np.ptp(data.labels):
        return float(error == 0)  # as in scikit-learn
    return 1 - error / _squared_error(data, np.average(data.labels, weights=data.weights))


def _squared_error(data: Dataset, answers: Array | float) -> float:
    return float(np.average((data.labels - answers) ** 2, weights=data.weights))


def unseen_sentence(rows: int) -> str:
    if not rows:
        return ""
    return f"{plural(rows, 'row')} held a value that the model never saw in training."


def _percent(share: float) -> str:
    return "none" if np.isnan(share) else f"{share:.1%}"


def _figure(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= number < 1e15 else f"{number:.4g}"
