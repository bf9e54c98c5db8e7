"""The known wrong methods, each worked out on the counts in hand, with what to say about it."""

import tomllib
from pathlib import Path

import numpy as np

from dtree_lab import measures
from dtree_lab.learn.candidates import Verdict
from dtree_lab.learn.cart import CART
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.subset import Split, Subset
from dtree_lab.measures import MIN_WEIGHT, TIE, Array, Impurity, impurity, total_entropy, total_gini
from dtree_lab.practice.judging.rounding import Mistake

_BY_LESSON = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
ADVICE: dict[str, str] = {name: say for each in _BY_LESSON.values() for name, say in each.items()}
LESSON = {name: int(lesson) for lesson, each in _BY_LESSON.items() for name in each}


def of_node(counts: Array) -> dict[str, list[Mistake]]:
    """The wrong entropies and Gini impurities of `counts[class]`."""
    shares = counts[counts > MIN_WEIGHT] / counts.sum()
    bits, gini = float(impurity(counts)), float(impurity(counts, total_gini))
    surprises, plain = -np.log2(shares), [("a share", share) for share in shares]
    return {
        "entropy": [
            *_logs(bits),
            *plain,
            *(("unweighted surprises", each) for each in (surprises.sum(), surprises.mean())),
            *(("one term", term) for term in shares * surprises),
            ("scaled to 1", bits / np.log2(max(len(shares), 2))),
            ("gini for entropy", gini),
        ],
        "gini": [
            ("not taken from 1", 1 - gini),
            ("entropy for gini", bits),
            *(("one term", term) for term in shares * (1 - shares)),
            *plain,
        ],
    }


def of_split(split: Split) -> dict[str, list[Mistake]]:
    """The wrong values of each of a test's scores."""
    found, by_gini = split.scores(), split.scores(total_gini)
    bits, left, gain, info = found.before, found.remainder, found.gain, found.split_info
    ratio, gini, index = found.gain_ratio, by_gini.before, by_gini.remainder
    filled = split.counts[split.sizes > MIN_WEIGHT]
    branches = max(len(filled), 1)
    return {
        "conditional_entropy": [
            *(("unweighted children", each) for each in unweighted(filled)),
            *_logs(left),
            ("the fall", gain),
            ("before the split", bits),
            ("gini for entropy", index),
        ],
        "gain": [
            ("missing values ignored", bits - left),
            ("stopped at the remainder", left),
            *(("unweighted children", bits - each) for each in unweighted(filled)),
            ("subtracted backwards", -gain),
            *_logs(gain),
            ("before the split", bits),
            ("ratio for gain", ratio),
            ("gini for entropy", gini - index),
        ],
        "split_info": [
            *_logs(info),
            *(("classes for sizes", each) for each in (bits, left)),
            ("equal branches", np.log2(branches)),
        ],
        "gain_ratio": [
            ("stopped at the gain", gain),
            ("divided by the class entropy", float(measures.ratio(gain, bits))),
            ("divided by the number of values", gain / branches),
            ("stopped at the split information", info),
            ("upside down", float(measures.ratio(1, ratio))),
            ("stopped at the remainder", float(measures.ratio(left, info))),
            *_logs(ratio),
        ],
        "gini_index": [
            *(("unweighted children", each) for each in unweighted(filled, total_gini)),
            ("the fall", gini - index),
            ("before the split", gini),
            ("not taken from 1", 1 - index),
            ("entropy for gini", left),
        ],
    }


def why_chosen(rows: Subset, algorithm: ID3 | CART, index: int) -> str:
    """The wrong method that would pick this column in place of the best feature, or ""."""
    if index == len(rows.data.schema.features):
        return "class as a feature"
    decision = rows.decision(algorithm)
    assert decision.candidates is not None
    rivals = np.flatnonzero(decision.candidates.allowed).tolist()
    if index not in rivals:
        has_one_value = decision.candidates.verdict[index] == Verdict.ONE_VALUE
        return "feature with one value" if has_one_value else ""
    splits = [rows.candidate(rival, decision) for rival in rivals]
    lowest = {}
    if isinstance(algorithm, ID3):
        gains, ratios = np.array([(s.gain, s.gain_ratio) for s in map(Split.scores, splits)]).T
        lowest = {"ranked by gain": -gains, "ranked by gain ratio": -ratios}
    lowest["lowest gain wins"] = decision.candidates.score[rivals]
    if not rows.data.schema.target.is_numeric:
        lowest["unweighted children"] = np.array(
            [unweighted(split.counts, algorithm.measure)[0] for split in splits]
        )
    place = rivals.index(index)
    return next((name for name, each in lowest.items() if each[place] <= each.min() + TIE), "")


def unweighted(branches: Array, measure: Impurity = total_entropy) -> tuple[float, float]:
    """The plain mean and the plain sum of the impurities of `branches[branch, class]`."""
    total = float(impurity(branches.T, measure).sum())
    return total / max(int((branches.sum(axis=1) > MIN_WEIGHT).sum()), 1), total


def _logs(bits: float) -> list[Mistake]:
    return [
        ("natural log", bits * np.log(2)),
        ("base 10", bits * np.log10(2)),
        ("lost minus sign", -bits),
    ]
