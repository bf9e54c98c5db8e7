"""How close a right number has to be, and what working to three decimal places leads to."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from dtree_lab import measures
from dtree_lab.learn.subset import Split
from dtree_lab.measures import MIN_WEIGHT, TIE, Array
from dtree_lab.practice.reading.typed_answers import Number

HAND_ERROR = 0.0022  # how far ordinary working to three decimal places strays
UNDECIDED = "undecided"  # with so few digits, it could be the right answer or a mistake
# Someone working by hand may round each of five kinds of figure to three places, or keep its
# digits. With two rules for halves, that makes 64 ways. Each array holds a way's scale: 1e3 to
# round, and 1e12 to keep.
SHARES, LOGS, TERMS, SUMS, PRODUCTS = np.array(list(product([1e3, 1e12], repeat=5)) * 2).T
HALVES_GO_UP = np.repeat([True, False], 32)  # otherwise they go to the even digit

Mistake: TypeAlias = tuple[str, Any]  # a known wrong method's name, and the number it leads to


def is_close(number: Number, exact: float, error: float = HAND_ERROR) -> bool:
    """Whether it is within `error`, or is `exact` shortened to two decimals or three digits."""
    excess = abs(number.value) - abs(exact)
    if abs(number.value - exact) <= error + TIE:
        return True
    is_short = number.unit > 0.05 and abs(number.value) < 99.5 * number.unit
    if is_short or number.value * exact < 0:
        return False
    # Cutting digits off must leave two that count: 0.24 is 0.247, but 0.04 is not 0.048.
    may_cut = abs(number.value) > 9.5 * number.unit
    return abs(excess) <= number.unit / 2 + TIE or (may_cut and -number.unit + TIE < excess < 0)


def mistake_in(
    number: Number,
    exact: float,
    mistakes: Iterable[Mistake],
    error: float = HAND_ERROR,
    by_hand: Sequence[float] = (),
) -> str | None:
    """None for a right answer, else the name of its mistake: "" if that is unknown."""
    miss = abs(number.value - exact)
    distance = min(abs(number.value - right) for right in [exact, *by_hand])
    is_right = is_close(number, exact, error) or (bool(by_hand) and distance < 0.0001)
    is_rounded = miss <= number.unit / 2 + TIE
    # Rivals are ranked in whole steps, so that of those that fit equally well, the first is named.
    step = min(number.unit, 0.001) or TIE
    rivals = [
        (round(abs(number.value - value) / step), place, name)
        for place, (name, value) in enumerate(mistakes)
        if abs(number.value - value) < distance - TIE and is_close(number, value, error)
    ]
    # Many wrong methods come to 0 or 1, so a number that is merely rounded is not blamed on one.
    if is_rounded and not is_right and abs(round(exact, 1) - exact) > TIE:
        return "too few digits"
    if rivals and is_rounded and is_right:
        return UNDECIDED if number.unit > 0.005 and miss > 0.0005 else None
    if rivals:
        return min(rivals)[2]
    if is_right:
        return None
    return "rounding" if miss < min(2 * HAND_ERROR, abs(exact) / 20) else ""


def rounded(numbers: Array, scales: Array | float) -> Array:
    """[..., way]: the numbers as each way of working rounds them."""
    return np.asarray(np.round(numbers * scales + TIE * HALVES_GO_UP) / scales)


def impurities(counts: Array, criterion: str) -> Array:
    """[node, way], for `counts[node, class]`."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), MIN_WEIGHT)
    shares = rounded(shares[..., None], SHARES)
    if criterion == "gini":
        total = 1 - rounded(shares**2, TERMS).sum(axis=1)
    else:
        surprises = rounded(-np.log2(np.where(shares > 0, shares, 1)), LOGS)
        total = rounded(shares * surprises, TERMS).sum(axis=1)
    return rounded(total, SUMS)


def score(name: str, criterion: str, split: Split) -> Array:
    """[way]: a score as each way of rounding gives it."""
    sizes, known = split.sizes, max(split.sizes.sum(), MIN_WEIGHT)
    terms = rounded(sizes[:, None] / known, SHARES) * impurities(split.counts, criterion)
    left = rounded(rounded(terms, PRODUCTS).sum(axis=0), SUMS)
    before = impurities(split.counts.sum(axis=0)[None], criterion)[0]
    gain = (before - left) * known / (known + split.unknown)
    info = impurities(np.append(sizes, split.unknown)[None], "gain")[0]
    scores = {"gain": gain, "split_info": info, "gain_ratio": measures.ratio(gain, info)}
    return np.asarray(scores.get(name, left))
