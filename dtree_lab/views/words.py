"""Branches, counts and figures in plain words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dtree_lab.data.columns import Column, show_number
from dtree_lab.data.dataset import Schema
from dtree_lab.data.wording import plural, show_weight, to_12_digits
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import Condition
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import MIN_WEIGHT, Array


@dataclass(frozen=True)
class Wording:
    """What a criterion's figures are called."""

    score: str
    impurity: str
    symbol: str
    key: str  # explains the symbol in a drawing
    left: str  # the heading of its plot while a tree grows


_ENTROPY = "entropy", "H", "H: entropy in bits", "Entropy left"
_GINI = "Gini impurity", "Gini", "Gini: how mixed the classes are", "Gini impurity left"
_ERROR = "error rate", "Error", "Error: error rate", "Error rate left"
_MSE = "mean squared error", "MSE", "MSE: mean squared error", "Mean squared error left"
WORDING = {
    "gain": Wording("gain", *_ENTROPY),
    "gain_ratio": Wording("gain ratio", *_ENTROPY),
    "gini": Wording("fall in Gini", *_GINI),
    "error": Wording("fall in error rate", *_ERROR),
    "squared_error": Wording("fall in MSE", *_MSE),
}


def answer(feature: Column, condition: Condition, short: bool = False) -> str:
    """What a branch is labelled: `sunny`, `<= 77.5` or `rain, sunny`."""
    if condition.threshold is not None:
        number = show_number(condition.threshold)
        # Nobody reads fifteen digits in a drawing.
        if short and len(number.partition(".")[2]) > 6 and len(number.lstrip("-0.")) > 8:
            number = f"{condition.threshold:.7g}…"
        return f"{'>' if condition.above else '<='} {number}"
    return ", ".join(str(feature.categories[code]) for code in condition.values)


def condition_on(feature: Column, condition: Condition) -> str:
    """A branch with its feature: `outlook = sunny`."""
    label = answer(feature, condition)
    if condition.threshold is not None:
        return f"{feature.name} {label}"
    if len(condition.values) == 1:
        return f"{feature.name} = {label}"
    return f"{feature.name} in {{{label}}}"


def clause(schema: Schema, condition: Condition) -> str:
    return condition_on(schema.features[condition.feature], condition)


def where(schema: Schema, conditions: Sequence[Condition], most: int = 100) -> str:
    """The way to a node, or the last few steps of a long one."""
    clauses = [clause(schema, condition) for condition in conditions[-most:]]
    return " and ".join(["…", *clauses] if len(conditions) > most else clauses) or "the root"


def class_counts(counts: Array | Sequence[float], classes: Sequence[Any]) -> str:
    """`9 yes, 5 no`, or where the classes are numbers, `2 of class 0, 2 of class 1`."""
    if not len(classes):
        return plural(sum(counts), "row")
    form = "{} of class {}" if any(_has_digit_first(name) for name in classes) else "{} {}"
    pairs = zip(counts, classes, strict=True)
    parts = [form.format(show_weight(n), name) for n, name in pairs if n > MIN_WEIGHT]
    return ", ".join(parts) or "no rows"


def _has_digit_first(name: Any) -> bool:
    return str(name).lstrip("+-.<>= ")[:1].isdigit()


def tied_classes(counts: Array | Sequence[float], classes: Sequence[Any]) -> list[Any]:
    """The classes that share the majority, if several do."""
    least = max(max(counts) - MIN_WEIGHT, MIN_WEIGHT)
    tied = [name for n, name in zip(counts, classes, strict=False) if n > least]
    return tied if len(tied) > 1 else []


def mean(value: float, spread: float) -> str:
    """An amount, with enough decimals to see differences far smaller than `spread`."""
    return show_number(round(to_12_digits(value), max(3 - _magnitude(spread or abs(value)), 0)))


def score(value: float, unit: float = 1) -> str:
    """Three decimals, or more for amounts whose variance, `unit`, is small."""
    return f"{to_12_digits(value):.{max(3, 2 - _magnitude(unit))}f}"


def _magnitude(number: float) -> int:
    return math.floor(math.log10(number or 1))


def spread(fit: FittedTree) -> float:
    """The standard deviation of a regression tree's amounts."""
    return math.sqrt(fit.nodes.squared_error[0] / fit.nodes.counts[0].sum())


def said(fit: FittedTree, answer: Any) -> str:
    """One of `fit.labels()` or `fit.predict()` as text."""
    return mean(answer, spread(fit)) if fit.is_regression else str(fit.schema.classes[answer])


def mix(rows: Subset) -> str:
    """`9 yes, 5 no`, or for amounts, `10 rows, mean 6.618`."""
    counts, schema = rows.counts, rows.data.schema
    if not schema.target.is_numeric or not counts.any():
        return class_counts(counts, schema.classes)
    return f"{plural(counts.sum(), 'row')}, mean {mean(rows.mean, float(rows.data.labels.std()))}"
