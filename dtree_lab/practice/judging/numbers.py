"""Each number that can be asked for: its value, the mistakes that miss it, and the way to it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab import measures
from dtree_lab.api import arguments
from dtree_lab.api.arguments import Where
from dtree_lab.api.measuring import find_split, split_scores
from dtree_lab.data.dataset import Dataset
from dtree_lab.learn.cart import CART, SQUARED_ERROR
from dtree_lab.learn.cost_complexity import weigh_links
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.subset import Split, Subset
from dtree_lab.measures import TIE, Impurity, impurity
from dtree_lab.practice import mistakes
from dtree_lab.practice.judging import rounding
from dtree_lab.practice.judging.rounding import HAND_ERROR, Mistake
from dtree_lab.practice.reading.typed_answers import read_choice
from dtree_lab.views import words, working
from dtree_lab.views.formula import Step, Working
from dtree_lab.views.writer import Writer

# For each score: the criterion of its working, and the steps of it that lead to the score.
SCORES = {
    "entropy": ("gain", slice(None)),
    "gini": ("gini", slice(None)),
    "conditional_entropy": ("gain", slice(1, -1)),
    "gain": ("gain", slice(None)),
    "split_info": ("gain_ratio", slice(-2, -1)),
    "gain_ratio": ("gain_ratio", slice(None)),
    "gini_index": ("gini", slice(1, -1)),
}
OF_A_NODE = ("entropy", "gini", "mean", "alpha", "best_feature", "tree")
OF_A_MATRIX = ("precision", "recall")


@dataclass(frozen=True)
class Problem:
    exact: float
    mistakes: list[Mistake]
    steps: Sequence[Step] = ()  # the working, where the package can write it out
    error: float = HAND_ERROR  # how far a right answer may stray
    by_hand: Sequence[float] = ()  # what working to three decimal places leads to
    remark: str = ""

    def help(self) -> tuple[tuple[str, ...], str]:
        """The working as hints that keep the result back, and its last line as the solution."""
        *steps, last = self.steps
        return tuple(map(_sentence, [*steps, replace(last, result="?", note="")])), _sentence(last)


@dataclass(frozen=True)
class Subject:
    """The node of a table, and perhaps the test, that a question is about."""

    data: Dataset
    feature: Hashable
    where: Where
    threshold: Any
    value: Any
    algorithm: ID3 | CART
    notation: str

    @cached_property
    def rows(self) -> Subset:
        return arguments.rows_of(self.data, self.where)

    def problems(self, name: str) -> list[Problem]:
        """One for each right answer, since cuts can tie. The first has all the mistakes."""
        if name in OF_A_MATRIX:
            raise ValueError(f"{name}= needs counts=, a confusion matrix with a line a true class.")
        if name == "alpha":
            return [of_weakest_link(self.rows, self.algorithm)]
        if name not in SCORES:
            split = None if self.feature is None else self._splits(self.algorithm.measure)[0]
            return [of_amounts(name, self.rows, split, self.notation)]
        found = self._scores(name)
        wrong = found[0].mistakes
        if self.where:
            whole = replace(self, where=None)
            wrong.append(("whole table", whole._scores(name)[0].exact))
            if name == "gain":
                left = self._scores("conditional_entropy")[0].exact
                wrong.append(("the root's entropy", impurity(whole.rows.counts) - left))
        if name in ("entropy", "gini_index"):
            wrong += self._of_other_splits(name)
        if name == "gini_index" and self.notation == "li" and self._is_many_way():
            found += self._as_li_hang_prints(found[0].exact)
        return found

    def _scores(self, name: str) -> list[Problem]:
        splits = [None] if name in OF_A_NODE else self._splits(measures.MEASURES[SCORES[name][0]])
        return [of_score(name, self.rows, split, self.notation) for split in splits]

    def _splits(self, measure: Impurity) -> list[Split]:
        """A number may be cut where the algorithm likes best, or where this measure does."""
        if self.feature is None or self.threshold is not None:
            return [find_split(self.data, self.feature, None, self.threshold, self.where, {})]
        rows, index = self.rows, self.data.schema.place(self.feature)
        column = self.data.schema.features[index]
        if self.value is not None:
            splits = rows.one_against_the_rest(index)
            values = [words.answer(column, split.branches[0]) for split in splits]
            if (place := read_choice(self.value, values)) is None:
                raise ValueError(f"value= must be one of the categories {values} in these rows.")
            return [splits[place]]
        best = []
        for each in (self.algorithm.measure, measure) if column.is_numeric else ():
            cuts, gains = rows.cuts(index, each)
            best += cuts[gains >= gains.max(initial=0) * (1 - TIE)][:10].tolist()
        splits = [rows.split(index, cut) for cut in dict.fromkeys(best)]
        return splits or [rows.candidate(index, rows.decision(self.algorithm))]

    def _is_many_way(self) -> bool:
        return self.value is None and isinstance(self.algorithm, ID3)

    def _of_other_splits(self, name: str) -> Iterator[Mistake]:
        two_way = "one value against the rest" if self._is_many_way() else "another grouping"
        for index, column in enumerate(self.data.schema.features):
            if name == "entropy" and not column.is_numeric:
                yield "entropy of a feature", self.rows.split(index).scores().split_info
            elif column.name == self.feature and not column.is_numeric:
                for split in self.rows.one_against_the_rest(index):
                    yield two_way, split_scores(split)[name]
                yield "a branch a value", split_scores(self.rows.split(index))[name]

    def _as_li_hang_prints(self, many_way: float) -> Iterator[Problem]:
        for split in self.rows.one_against_the_rest(self.data.schema.place(self.feature)):
            remark = (
                f"That is one value against the rest, as Li Hang prints it: "
                f"{words.answer(split.feature, split.branches[0])}. "
                f"With a branch for each value it is {many_way:.4f}."
            )
            yield replace(of_score("gini_index", self.rows, split, self.notation), remark=remark)


def of_counts(name: str, counts: Any, positive: Any, notation: str) -> Problem:
    """The counts are a node's, a list for each branch, or a confusion matrix, as the name needs."""
    if name in OF_A_MATRIX:
        return of_confusion(name, counts, positive)
    if name not in SCORES:
        raise ValueError("This answer needs a table, since counts= has no features or amounts.")
    rows = arguments.rows_or_counts(None, counts, 1 if name in OF_A_NODE else 2, None, {})
    return of_score(name, rows, None if name in OF_A_NODE else rows.split(0), notation)


def of_score(name: str, rows: Subset, split: Split | None, notation: str) -> Problem:
    """A node's impurity, or a score of a split."""
    criterion, wanted = SCORES[name]
    writer = Writer(rows.data.schema.classes, criterion, notation)
    if split is None:
        counts = rows.counts
        exact, wrong = float(impurity(counts, writer.measure)), mistakes.of_node(counts)[name]
        steps, by_hand = [writer.node(counts)], rounding.impurities(counts[None], criterion)[0]
    else:
        exact, wrong = split_scores(split)[name], mistakes.of_split(split)[name]
        steps = [step for step in writer.split(split) if step.subject][wanted]
        by_hand = rounding.score(name, criterion, split)
    # Where no way of working needs any rounding, only the exact answer is right.
    if (abs(by_hand - exact) < TIE).all():
        return Problem(exact, wrong, steps, error=1e-6)
    return Problem(exact, wrong, steps, by_hand=[*by_hand, *rounding.rounded(by_hand, 1e3)])


def of_amounts(name: str, rows: Subset, split: Split | None, notation: str) -> Problem:
    """A leaf's mean or squared error, or the squared error that a split leaves."""
    amounts, weights = rows.data.labels[rows.placed.rows], rows.placed.weights
    writer = Writer((), SQUARED_ERROR, notation)
    steps = working.of_node(writer, rows).steps
    if name == "mean":
        wrong = [("median for mean", np.median(amounts)), ("sum for mean", amounts @ weights)]
        return _to_scale(rows.mean, wrong, 0.0005, steps[:1])
    if split is None:
        exact, steps, branches = rows.squared_error, steps[:2], [rows]
        wrong = [("mean for sum", exact / weights.sum())]
    else:
        exact, steps = split.squared_errors.sum(), working.of_split(writer, split).steps[1:-1]
        sizes, branches = split.sizes, list(map(rows.narrowed, split.branches))
        wrong = [
            *(("one branch", each) for each in split.squared_errors),
            ("mean for sum", exact / sizes.sum()),
            ("the fall", rows.squared_error - exact),
            ("mean for sum", split.scores().branches.sum()),
            ("before the split", rows.squared_error),
            ("weighted the sums", split.squared_errors @ sizes / sizes.sum()),
        ]
    distances = (abs(b.data.labels[b.placed.rows] - b.mean) @ b.placed.weights for b in branches)
    return _to_scale(exact, [*wrong, ("not squared", sum(distances))], 0.0005 * len(amounts), steps)


def of_weakest_link(rows: Subset, algorithm: ID3 | CART) -> Problem:
    """The lowest alpha of any question in the whole CART tree for these rows."""
    links = weigh_links(algorithm.fit(rows.alone()))
    if not len(links.ids):
        raise ValueError("The tree for these rows is a single leaf, so it has no link to cut.")
    weakest = int(links.alpha.argmin())
    alpha, n_leaves = float(links.alpha[weakest]), int(links.n_leaves[weakest])
    wrong = [
        ("leaves not less one", alpha * (n_leaves - 1) / n_leaves),
        ("not divided by the leaves", alpha * (n_leaves - 1)),
        ("rows for shares", alpha * rows.placed.weights.sum()),
        *(("not the weakest link", other) for other in links.alpha),
    ]
    return Problem(alpha, wrong, error=min(0.0015, alpha / 20))


def of_confusion(name: str, counts: Any, positive: Any) -> Problem:
    """Precision or recall, from `counts[true class, predicted class]`."""
    matrix = arguments.count_array(counts, 2)
    classes = list(pd.DataFrame(counts).columns)
    if (place := read_choice(positive, classes)) is None or place >= len(matrix):
        raise ValueError(f"Say which class {name}= is about, with positive= one of {classes}.")
    totals = {"precision": matrix[:, place].sum(), "recall": matrix[place].sum()}
    hits, total = matrix[place, place], totals.pop(name)
    if not total:
        raise ValueError(f"Class {positive!r} has no {name}: the number to divide by is 0.")
    [(other, other_total)] = totals.items()
    wrong = [
        (f"{other} for {name}", hits / (other_total or np.inf)),
        *(("divided by all rows", top / matrix.sum()) for top in (hits, matrix.trace())),
    ]
    return _to_scale(hits / total, wrong, 0.0005)


def _to_scale(
    exact: float, wrong: list[Mistake], error: float, steps: Sequence[Step] = ()
) -> Problem:
    """The error is also limited by the answer's own size, since amounts come in any unit."""
    return Problem(float(exact), wrong, steps, min(error, abs(exact) / 100))


def _sentence(step: Step) -> str:
    return " ".join(repr(Working("", (step,))).split())
