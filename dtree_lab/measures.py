"""Information, entropy, Gini and gain, as pure NumPy on counts.

An impurity here takes `counts[class, ...]` and returns the impurity times the weight of the rows.
In that form the impurities of branches simply add up, and an empty branch adds nothing.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Impurity: TypeAlias = Callable[[Array], Array]

TIE = 1e-9  # scores closer than this are equal
MIN_WEIGHT = 1e-6  # a fraction of a row lighter than this is no row


def x_log_x(weights: Array) -> Array:
    """x log2 x, with 0 log 0 = 0."""
    terms: Array = np.log2(weights + (weights < MIN_WEIGHT))
    terms *= weights
    return terms


def total_entropy(counts: Array) -> Array:
    bits: Array = x_log_x(np.add.reduce(counts))
    bits -= np.add.reduce(x_log_x(counts))
    return bits


def total_gini(counts: Array) -> Array:
    weight = counts.sum(axis=0)
    mixed: Array = weight - (counts**2).sum(axis=0) / np.maximum(weight, MIN_WEIGHT)
    return mixed


def total_errors(counts: Array) -> Array:
    errors: Array = counts.sum(axis=0) - counts.max(axis=0)
    return errors


def relative_squared_error(sums: Array) -> Array:
    """The squared error of amounts, less the sum of their squares, which no split changes.

    `sums[0]` is the weight of the rows, and `sums[1]` the weighted sum of their amounts.
    """
    error: Array = -(sums[1] ** 2) / np.maximum(sums[0], MIN_WEIGHT)
    return error


CRITERIA = ("gain", "gain_ratio", "gini", "error")  # those for classes
MEASURES: dict[str, Impurity] = {  # by the name of the criterion
    "gain": total_entropy,
    "gain_ratio": total_entropy,
    "gini": total_gini,
    "error": total_errors,
    "squared_error": relative_squared_error,
}


def without_noise(scores: Array) -> Array:
    """Scores that cannot be negative, with rounding error around zero made exactly zero."""
    return np.where(scores < 1e-12, 0.0, scores)


def impurity(counts: Array, measure: Impurity = total_entropy) -> Array:
    """The impurity per row of `counts[class, ...]`: by default, the entropy in bits."""
    return without_noise(measure(counts) / np.maximum(counts.sum(axis=0), MIN_WEIGHT))


def gain_between(before: Array, after: Array, weight: Array | float) -> Array:
    """The gain per row, from the total impurity of the known rows before and after a split.

    `weight` includes the rows whose value is missing, which scales the gain down.
    """
    return without_noise((before - after) / np.maximum(weight, MIN_WEIGHT))


def ratio(gains: Array | float, split_infos: Array | float) -> Array:
    """Gain over split information, and 0 for a split that sends every row one way."""
    return np.where(np.greater(split_infos, TIE), gains / np.maximum(split_infos, TIE), 0.0)


def first_best(scores: Array, tolerance: float = TIE) -> Array:
    """Along the last axis, the place of the first score that ties with the highest."""
    best: Array = (scores >= scores.max(axis=-1, keepdims=True) - tolerance).argmax(axis=-1)
    return best
