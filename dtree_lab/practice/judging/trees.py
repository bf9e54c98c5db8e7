"""Finding the first wrong node of a typed tree. Any side of a tie is right."""

from dataclasses import replace
from typing import Any

import numpy as np

from dtree_lab.data.dataset import encode_labelled
from dtree_lab.learn.algorithm import Decision, Outcome
from dtree_lab.learn.cart import CART
from dtree_lab.learn.fit import FittedTree, Method
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.nodes import ABSENT, LEAF, Condition, Route
from dtree_lab.learn.subset import Split, Subset
from dtree_lab.learn.validation import reduce_errors
from dtree_lab.measures import MIN_WEIGHT, TIE
from dtree_lab.practice import mistakes
from dtree_lab.practice.feedback import INVITATION, Feedback, Judgement
from dtree_lab.practice.judging.rounding import is_close
from dtree_lab.practice.reading.typed_answers import SHAPE, Node, Number, is_blank, read_tree
from dtree_lab.views import tree_text, words

HINTS = (
    SHAPE + ' The branches of a number are "<= 77.5" and "> 77.5".',
    "Ask about the feature that scores best. In each branch, do the same with only its rows.",
    "Make a leaf where the rows agree, or where no feature can split them.",
)


def judge(rows: Subset, algorithm: ID3 | CART, typed: Any, validation: Any = None) -> Feedback:
    data = rows.alone()
    held_out = None if validation is None else encode_labelled(data.schema, validation)

    def grown(algorithm: ID3 | CART, plan: dict[Route, int]) -> FittedTree:
        fit = algorithm.fit(data, plan)
        if held_out is not None:
            reduce_errors(fit, held_out)
        return fit

    def unfinished(state: Judgement, message: str, fit: FittedTree, mistake: str = "") -> Feedback:
        return Feedback(state, message, HINTS, "\n".join(tree_text.lines(fit)), mistake)

    if is_blank(typed):
        return unfinished(Judgement.NOT_ATTEMPTED, INVITATION, grown(algorithm, {}))
    try:
        root = read_tree(data.schema, typed)
    except ValueError as request:
        return unfinished(Judgement.NOT_UNDERSTOOD, str(request), grown(algorithm, {}))
    walk = Walk(algorithm)
    walk.visit(root, rows, ())
    right = Feedback(Judgement.RIGHT, "Every node of this tree is right.")
    if not walk.wrong and not walk.early_leaves and held_out is None:
        return right
    # The right tree takes the learner's side of each tie. Ties inside a cut subtree are unknown.
    fits = [grown(algorithm, walk.plan)]
    if held_out and walk.early_leaves and isinstance(algorithm, ID3) and walk.faults(fits[0]):
        features = range(1, len(data.schema.features))
        fits += [grown(replace(algorithm, prefer=(n,)), walk.plan) for n in features]
    fit = min(fits, key=lambda each: len(walk.faults(each)))
    for route, mistake in walk.faults(fit).items():
        at = words.where(data.schema, walk.met[route])
        first = f"The first wrong node is where {at}." if route else "The root is wrong."
        message = f"{first} {mistakes.ADVICE[mistake]}"
        return replace(unfinished(Judgement.WRONG, message, fit, mistake), partly=walk.share(fit))
    return right


class Walk:
    """A walk down the typed tree with the table's rows, as far as its questions are right."""

    def __init__(self, algorithm: ID3 | CART) -> None:
        self.algorithm = algorithm
        self.met: dict[Route, list[Condition]] = {(): []}  # each node met, in reading order
        self.plan: dict[Route, int] = {}  # the feature of each right question
        self.wrong: dict[Route, str] = {}  # each wrong node's mistake
        self.early_leaves: dict[Route, str] = {}  # mistakes too, unless pruning cuts there

    def visit(self, node: Node, rows: Subset, route: Route) -> None:
        decision = self._decision(rows, len(route))
        if not node.branches:
            self._visit_leaf(node.answer, rows, route, decision)
        elif decision is None:
            is_deep = len(route) == self.algorithm.max_depth
            self.wrong[route] = "too deep" if is_deep else "split a leaf"
        elif (index := node.branches[0][0].feature) not in decision.tied(TIE):
            mistake = mistakes.why_chosen(rows, self.algorithm, index)
            self.wrong[route] = mistake or "not the best feature"
        elif mistake := self._wrong_test(node, rows, rows.candidate(index, decision)):
            self.wrong[route] = mistake
        else:
            self.plan[route] = index
            self._visit_branches(node, rows, route)

    def _decision(self, rows: Subset, depth: int) -> Decision | None:
        """None where the node has to be a leaf."""
        if depth == self.algorithm.max_depth or not np.ptp(rows.data.labels[rows.placed.rows]):
            return None
        decision = rows.decision(self.algorithm)
        return decision if decision.outcome is Outcome.SPLIT else None

    def _visit_leaf(
        self, answer: Number, rows: Subset, route: Route, decision: Decision | None
    ) -> None:
        if not _is_its_answer(answer, rows):
            is_amount = rows.data.schema.target.is_numeric
            self.wrong[route] = "not the mean" if is_amount else "not majority"
        if decision and not self._is_folded(answer, rows, len(route)):
            gain = rows.candidate(decision.favourite, decision).scores(self.algorithm.measure).gain
            self.early_leaves[route] = "stopped too soon" if gain else "stopped at zero gain"

    def _is_folded(self, answer: Number, rows: Subset, depth: int) -> bool:
        """With missing values, ID3 makes one leaf of a subtree whose leaves would all agree."""
        may_fold = isinstance(self.algorithm, ID3) and np.isnan(rows.data.cells).any()
        if not may_fold or not _is_its_answer(answer, rows):
            return False
        if not (decision := self._decision(rows, depth)):
            return True
        for index in decision.tied(TIE):
            parts = map(rows.narrowed, rows.candidate(index, decision).branches)
            if all(self._is_folded(answer, part, depth + 1) for part in parts if len(part.placed)):
                return True
        return False

    def _wrong_test(self, node: Node, rows: Subset, best: Split) -> str:
        """The mistake in where a number is cut, or in how values are grouped."""
        first, measure = node.branches[0][0], self.algorithm.measure
        groups = np.full(len(best.feature.categories), ABSENT)
        for branch, (condition, _) in enumerate(node.branches):
            groups[list(condition.values)] = branch
        if first.threshold is None and isinstance(self.algorithm, ID3):
            return ""
        split = rows.split(first.feature, first.threshold, groups)
        if split.unknown > best.unknown + MIN_WEIGHT:
            return "missing branch"
        if (n_branches := np.count_nonzero(split.sizes)) > 2:
            return "a branch a value"
        if n_branches == 2 and split.scores(measure).gain >= best.scores(measure).gain * (1 - TIE):
            return ""
        return "not the best groups" if first.threshold is None else "another cut"

    def _visit_branches(self, node: Node, rows: Subset, route: Route) -> None:
        index, values = self.plan[route], rows.values(self.plan[route])
        present = np.unique(values[~np.isnan(values)])
        branches: dict[Condition, Node | None] = dict(node.branches)
        is_many_way = isinstance(self.algorithm, ID3) and node.branches[0][0].threshold is None
        if is_many_way:  # values that share a subtree each have their own branch
            typed = {code: below for each, below in node.branches for code in each.values}
            codes = [*typed, *present.astype(int).tolist()]
            branches = {Condition(index, (code,)): typed.get(code) for code in codes}
        for condition, below in branches.items():
            is_second = present[0] not in condition.values if condition.values else condition.above
            child = (*route, (index, condition.values[0] if is_many_way else int(is_second)))
            self.met[child] = [*self.met[route], condition]
            if below is None:
                self.wrong[child] = "missing branch"
            elif condition.threshold is not None or np.isin(condition.values, present).any():
                self.visit(below, rows.narrowed(condition), child)
            elif below.branches or not _is_its_answer(below.answer, rows):
                self.wrong[child] = "empty branch"
            elif is_many_way:
                del self.met[child]  # an empty branch may be left out, so it earns nothing

    def faults(self, fit: FittedTree) -> dict[Route, str]:
        """The wrong nodes that lie below no other, once the right tree shows where pruning cuts."""
        is_tie = {}  # for each node that pruning weighed
        for review in (each for each in fit.reviews if each.method is Method.REDUCED_ERROR):
            is_tie = dict(zip(review.ids, review.as_leaf == review.as_subtree, strict=True))
        found: dict[Route, str] = {}
        for route in self.met:
            node = fit.nodes.find(route)
            is_cut = node in is_tie and fit.nodes.feature[node] == LEAF
            if _is_below(route, found):
                continue
            if route in self.early_leaves and not is_cut:
                found[route] = "pruned too much" if is_tie else self.early_leaves[route]
            elif route in self.wrong:
                found[route] = self.wrong[route]
            elif route in self.plan and is_cut:
                found[route] = "kept on a tie" if is_tie[node] else "not pruned"
        return found

    def share(self, fit: FittedTree) -> float:
        """The share of nodes that are right. A wrong one loses the nodes that belong below it."""
        faults = self.faults(fit)
        n_right = sum(not _is_below(route, faults) for route in self.met)
        tops = [fit.nodes.find(route) for route in faults]
        below = fit.nodes.levels(np.array([top for top in tops if top >= 0], np.intp))
        return n_right / (n_right + sum(map(len, below)) + tops.count(-1))


def _is_below(route: Route, tops: dict[Route, str]) -> bool:
    return any(route[:depth] in tops for depth in range(len(route) + 1))


def _is_its_answer(answer: Number, rows: Subset) -> bool:
    if rows.data.schema.target.is_numeric:
        return is_close(answer, rows.mean, min(0.0005, abs(rows.mean) / 100))
    counts = rows.counts
    return bool(counts[int(answer.value)] > counts.max() - MIN_WEIGHT)
