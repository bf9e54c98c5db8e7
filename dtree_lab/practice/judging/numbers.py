"""Each number that can be asked for: its value, the mistakes that miss it, and the way to it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab import measures
from dtree_lab.api import arguments
from dtree_lab.api.arguments import Where
from dtree_lab.api.measuring import find_split, split_scores
from dtree_lab.learn.cart import CART
from dtree_lab.learn.cost_complexity import weigh_links
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.subset import Split, Subset
from dtree_lab.measures import TIE, Array, Impurity, impurity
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
class Place:
    """The node, and perhaps the test, that a question is about."""

    data: Any  # None beside counts
    feature: Hashable
    counts: Any
    where: Where
    threshold: Any
    value: Any
    algorithm: ID3 | CART
    notation: str

    def rows(self) -> Subset:
        if self.data is None:
            raise ValueError("This answer needs a table, since counts= has no features or amounts.")
        return arguments.rows_of(self.data, self.where)

    def problems(self, name: str) -> list[Problem]:
        """One for each right answer, since cuts can tie. The first has all the mistakes."""
        first, *others = self._problems(name)
        if self.where and name in SCORES:
            whole = replace(self, where=None)
            first.mistakes.append(Mistake("whole table", next(whole._problems(name)).exact))
            if name == "gain":
                left = next(self._problems("conditional_entropy")).exact
                fall = next(whole._problems("entropy")).exact - left
                first.mistakes.append(Mistake("the root's entropy", fall))
        if self.data is not None and name in ("entropy", "gini_index"):
            first.mistakes.extend(self._of_other_splits(name))
        if name == "gini_index" and self.notation == "li" and self._is_many_way():
            return [first, *others, *self._as_li_hang_prints(first.exact)]
        return [first, *others]

    def _problems(self, name: str) -> Iterator[Problem]:
        if name == "alpha" and isinstance(self.algorithm, CART):
            yield of_weakest_link(self.rows(), self.algorithm)
        elif name not in SCORES:
            split = None if self.feature is None else self._splits(self.algorithm.measure)[0]
            writer = Writer((), "squared_error", self.notation)
            yield of_amounts(name, self.rows(), split, writer)
        elif name in OF_A_NODE:
            rows = arguments.rows_or_counts(self.data, self.counts, 1, self.where, {})
            yield of_node(name, rows.counts, self._writer(len(rows.counts)))
        else:
            for split in self._splits(measures.MEASURES[SCORES[name][0]]):
                yield of_split(name, split, self._writer(split.counts.shape[1]))

    def _splits(self, measure: Impurity) -> list[Split]:
        """A number may be cut where the algorithm likes best, or where this measure does."""
        if self.data is None or self.feature is None or self.threshold is not None:
            return [
                find_split(self.data, self.feature, self.counts, self.threshold, self.where, {})
            ]
        rows, index = self.rows(), self.data.schema.place(self.feature)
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
        return self.data is not None and self.value is None and isinstance(self.algorithm, ID3)

    def _of_other_splits(self, name: str) -> Iterator[Mistake]:
        rows, schema = self.rows(), self.data.schema
        for index, column in enumerate(schema.features):
            if name == "entropy" and not column.is_numeric:
                yield Mistake("entropy of a feature", rows.split(index).scores().split_info)
            elif column.name == self.feature and not column.is_numeric:
                two_way = (
                    "one value against the rest" if self._is_many_way() else "another grouping"
                )
                splits = [(two_way, split) for split in rows.one_against_the_rest(index)]
                for mistake, split in [*splits, ("a branch a value", rows.split(index))]:
                    yield Mistake(mistake, split.scores(measures.total_gini).remainder)

    def _as_li_hang_prints(self, many_way: float) -> Iterator[Problem]:
        for split in self.rows().one_against_the_rest(self.data.schema.place(self.feature)):
            remark = (
                f"That is one value against the rest, as Li Hang prints it: "
                f"{words.answer(split.feature, split.branches[0])}. "
                f"With a branch for each value it is {many_way:.4f}."
            )
            yield replace(of_split("gini_index", split, self._writer(0)), remark=remark)

    def _writer(self, n_classes: int) -> Writer:
        classes = range(1, n_classes + 1) if self.data is None else self.data.schema.classes
        return Writer(classes, notation=self.notation)


def of_node(name: str, counts: Array, writer: Writer) -> Problem:
    criterion = SCORES[name][0]
    exact = float(impurity(counts, measures.MEASURES[criterion]))
    steps = [replace(writer, criterion=criterion).node(counts)]
    by_hand = rounding.impurities(counts[None], criterion)[0]
    return _worked(exact, mistakes.of_node(counts)[name], steps, by_hand)


def of_split(name: str, split: Split, writer: Writer) -> Problem:
    criterion, wanted = SCORES[name]
    steps = [step for step in replace(writer, criterion=criterion).split(split) if step.subject]
    by_hand = rounding.score(name, criterion, split)
    problem = _worked(split_scores(split)[name], mistakes.of_split(split)[name], steps, by_hand)
    return replace(problem, steps=steps[wanted])


def of_amounts(name: str, rows: Subset, split: Split | None, writer: Writer) -> Problem:
    """A leaf's mean or squared error, or the squared error that a split leaves."""
    amounts, weights = rows.data.labels[rows.placed.rows], rows.placed.weights
    steps = working.of_node(writer, rows).steps
    if name == "mean":
        wrong = [("median for mean", np.median(amounts)), ("sum for mean", amounts @ weights)]
        return _plain(rows.mean, wrong, 0.0005, steps[:1])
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
    return _plain(exact, [*wrong, ("not squared", sum(distances))], 0.0005 * len(amounts), steps)


def of_weakest_link(rows: Subset, algorithm: CART) -> Problem:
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
    return replace(_plain(alpha, wrong, 0), error=min(0.0015, alpha / 20))


def of_confusion(name: str, counts: Any, positive: Any) -> Problem:
    """Precision or recall, from `counts[true class, predicted class]`."""
    if counts is None:
        raise ValueError(f"{name}= needs counts=, a confusion matrix with a line a true class.")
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
    return _plain(hits / total, wrong, 0.0005)


def _plain(
    exact: float, wrong: list[tuple[str, Any]], error: float, steps: Sequence[Step] = ()
) -> Problem:
    """The error is also limited by the answer's own size, since amounts come in any unit."""
    found = [Mistake(name, float(value)) for name, value in wrong]
    return Problem(float(exact), found, steps, min(error, abs(exact) / 100))


def _worked(exact: float, wrong: list[Mistake], steps: list[Step], by_hand: Array) -> Problem:
    """Where no way of working needs any rounding, only the exact answer is right."""
    if (abs(by_hand - exact) < TIE).all():
        return Problem(exact, wrong, steps, error=1e-6)
    return Problem(exact, wrong, steps, by_hand=[*by_hand, *rounding.rounded(by_hand, 1e3)])


def _sentence(step: Step) -> str:
    return " ".join(repr(Working("", (step,))).split())
