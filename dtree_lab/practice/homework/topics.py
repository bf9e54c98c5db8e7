"""Each topic's question: its words, its answer, the working that leads there, and its marking."""

import random
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from dtree_lab.api.learning import id3
from dtree_lab.api.measuring import split_scores
from dtree_lab.data.dataset import Dataset, encode_rows
from dtree_lab.data.wording import listing, show_weight
from dtree_lab.learn.algorithm import Algorithm, Decision, Outcome
from dtree_lab.learn.cart import CART, SQUARED_ERROR
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.nodes import LEAF, Condition
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import impurity
from dtree_lab.practice.check import check
from dtree_lab.practice.feedback import Feedback, Judgement
from dtree_lab.practice.homework.question import (
    SheetQuestion,
    SheetTables,
    Slot,
    has_winner,
    printed,
)
from dtree_lab.practice.judging.rounding import mistake_in
from dtree_lab.practice.mistakes import ADVICE
from dtree_lab.practice.pages import Block
from dtree_lab.practice.reading.typed_answers import read_choice, read_number, read_rules
from dtree_lab.views import reasons, words, working
from dtree_lab.views.writer import Writer

AGAINST_BASELINE = {  # by the sign of the tree's lead
    1: "The tree's error rate is {:.1%}, which beats the baseline's {:.1%}.",
    0: "The tree's error rate is {:.1%}, the same as the baseline's {:.1%}.",
    -1: "The tree's error rate is {:.1%}, which is worse than the baseline's {:.1%}.",
}


class Entropy(SheetQuestion):
    topic, lines = "entropy", 3
    wording = "Work out the entropy of the class, {target}, in bits."

    def answer(self) -> Any:
        return float(impurity(self.rows.counts))

    def working(self, notation: str) -> list[Block]:
        return [working.of_node(Writer(self.schema.classes, notation=notation), self.rows)]

    def judge(self, part: str, typed: Any) -> Feedback:
        return check(self.data, entropy=typed)

    def teaches(self) -> bool:
        return self.data.n_classes > 1


class Gain(SheetQuestion):
    topic, lines = "gain", 12
    wording = "Work out the information gain of each feature. Which feature is best?"
    score = "gain"
    learner: Algorithm = ID3()

    @cached_property
    def decision(self) -> Decision:
        return self.rows.decision(self.learner)

    def parts(self) -> list[str]:
        return list(map(str, self.schema.names))

    def answer(self) -> Any:
        return {
            name: split_scores(self.rows.candidate(index, self.decision))[self.score]
            for index, name in enumerate(self.schema.names)
        }

    def working(self, notation: str) -> list[Block]:
        return _choice(self.rows, self.learner, notation)

    def judge(self, part: str, typed: Any) -> Feedback:
        answer = {self.score: typed}
        return check(
            self.data, part, algorithm=self.learner.name, criterion=self.learner.criterion, **answer
        )

    def teaches(self) -> bool:
        return self.decision.candidates is not None and has_winner(self.decision.candidates.score)


class GainRatio(Gain):
    topic, score, learner = "gain_ratio", "gain_ratio", ID3("gain_ratio")
    wording = (
        "Work out the split information and the gain ratio of each feature. "
        "Which feature is best by gain ratio?"
    )


class Gini(Gain):
    topic, score, learner = "gini", "gini_index", ID3("gini")
    wording = (
        "Work out each feature's Gini index: the weighted Gini impurity of its branches. "
        "Which feature is best by this score?"
    )


class Cart(Gain):
    topic, score, learner = "cart", "gini_index", CART()
    wording = (
        "CART asks only two-way questions. For each feature, give the lowest Gini index that "
        "a split into two branches can reach. Which question does CART ask first?"
    )


class WholeTree(SheetQuestion):
    topic, slot, lines = "tree", Slot.TREE, 14
    wording = "Grow the whole ID3 tree and draw it. Show the gains behind each choice."

    def answer(self) -> Any:
        return self.tables.tree.to_dict()

    def working(self, notation: str) -> list[Block]:
        fit, blocks = self.tables.tree.fitted, list[Block]()
        for node, _, _ in fit.nodes.walk():
            rows = Subset.grown_at(fit, self.data, node)
            names = listing(self.data.row_names[np.sort(rows.placed.rows)], 20)
            at = f"At {self._place(node)} (rows: {names or 'none'})."
            if fit.nodes.feature[node] != LEAF:
                blocks += [at, *_choice(rows, ID3(), notation)]
            elif fit.growth.decision(node).outcome == Outcome.SPLIT:
                label = words.said(fit, fit.labels()[node])
                blocks.append(f"{at} Every leaf below would agree, so this is a leaf: {label}.")
            else:
                blocks.append(f"{at} {reasons.why_a_leaf(fit, node)}")
        return [*blocks, self.tables.tree]

    def judge(self, part: str, typed: Any) -> Feedback:
        return check(self.data, tree=typed)

    def _place(self, node: int) -> str:
        return words.where(self.schema, self.tables.tree.fitted.nodes.conditions(node))


class Rules(SheetQuestion):
    topic, slot = "rules", Slot.RULES
    wording = "Write the ID3 tree as IF-THEN rules, one for each leaf."

    def answer(self) -> Any:
        return list(self.tables.tree.rules())

    def working(self, notation: str) -> list[Block]:
        return [*self.answer(), "In brackets: rows, or rows/errors."]

    def judge(self, part: str, typed: Any) -> Feedback:
        fit = self.tables.tree.fitted
        leaves = {
            self._meaning(fit.nodes.conditions(node), fit.labels()[node]): node
            for node in fit.nodes.leaves()
        }
        given = {self._meaning(*rule) for rule in read_rules(self.schema, typed) or ()}
        # As in a tree, a branch with no rows may be left out.
        empty = {rule for rule, leaf in leaves.items() if not fit.nodes.counts[leaf].any()}
        given, wanted = given - empty, leaves.keys() - empty
        return _verdict(given == wanted, partly=len(given & wanted) / max(len(given), len(wanted)))

    def _meaning(self, conditions: Sequence[Condition], label: int) -> Hashable:
        """What a rule asks and which rows it takes. Cuts that take the same rows are equal."""
        asked = frozenset((each.feature, each.values, each.above) for each in conditions)
        taken = np.all([each.holds(self.data.cells) for each in conditions], axis=0)
        return asked, taken.tobytes(), label


class Classify(SheetQuestion):
    topic, slot, lines = "classify", Slot.CLASS, 3
    wording = "Classify the new rows X and Y with the ID3 tree. Say which branches each takes."

    @cached_property
    def table(self) -> pd.DataFrame:
        """Two rows that cannot be looked up on the sheet, and that end in different classes."""
        chance, cells = random.Random(self.data.cells.tobytes()), self.data.cells
        known = {*map(tuple, cells.T)}
        if self.tables.test is not None:
            known |= {*map(tuple, self.tables.held_out.cells.T)}
        values = [np.unique(each[~np.isnan(each)]).tolist() or [np.nan] for each in cells]
        drawn = dict.fromkeys(zip(*(chance.choices(each, k=200) for each in values), strict=True))
        new = np.array(sorted(drawn, key=known.__contains__)).T
        said = self.tables.tree.fitted.predict(new)
        # The first row, and the next with another class or else the last, in either order.
        pair = chance.sample([0, int(np.argmax(said != said[0])) or len(said) - 1], 2)
        rows = Dataset(self.schema, new[:, pair], said[pair], np.array(self.parts()))
        return rows.to_frame().iloc[:, :-1]

    def parts(self) -> list[str]:
        return ["X", "Y"]

    def answer(self) -> Any:
        return self.tables.tree.predict(self.table)

    def working(self, notation: str) -> list[Block]:
        rows = encode_rows(self.schema, self.table).T
        x, y = (" ".join(self.tables.tree.explain_cells(r[:, None]).steps) for r in rows)
        return [f"Row X: {x}", f"Row Y: {y}"]

    def judge(self, part: str, typed: Any) -> Feedback:
        classes = self.schema.classes
        return _verdict(read_choice(typed, classes) == read_choice(self.right[part], classes))

    def teaches(self) -> bool:
        return self.tables.tree.depth > 0


class Evaluate(SheetQuestion):
    topic = shows = "test"
    rates = ("error rate", "error rate of the baseline")
    wording = (
        "The ID3 tree has not seen these rows. Give its confusion matrix and its error rate on "
        "them. The baseline always answers the first table's commonest class. "
        "Give its error rate too."
    )

    def parts(self) -> list[str]:
        pairs = product(self.schema.classes, repeat=2)
        return [*(f"true {true}, predicted {said}" for true, said in pairs), *self.rates]

    def answer(self) -> Any:
        return self.tables.tree.evaluate(self.tables.held_out)

    @cached_property
    def right(self) -> dict[str, Any]:
        report, n = self.answer(), self.data.n_classes
        counts = report.confusion.to_numpy(float)[:n, :n].ravel().tolist()
        return dict(zip(self.parts(), [*counts, report.error, 1 - report.baseline], strict=True))

    def working(self, notation: str) -> list[Block]:
        report, held, fit = self.answer(), self.tables.held_out, self.tables.tree.fitted
        said = {"the tree says": [words.said(fit, code) for code in fit.predict(held.cells)]}
        lead = int(np.sign(round(report.accuracy - report.baseline, 9)))
        end = AGAINST_BASELINE[lead].format(report.error, 1 - report.baseline)
        return [printed(pd.DataFrame(said, held.row_names)), report, end]

    def judge(self, part: str, typed: Any) -> Feedback:
        if part in self.rates:
            return _rate_verdict(typed, self.right[part])
        number = read_number(typed)
        return _verdict(number is not None and abs(number.value - self.right[part]) < 0.005)

    def teaches(self) -> bool:
        report = self.answer()
        return bool(report.accuracy > report.baseline)


class Depth(SheetQuestion):
    topic = "depth"
    wording = "Stop ID3 after one question. Draw that tree, and give its error rate on the table."

    def answer(self) -> Any:
        return 1 - id3(self.data, max_depth=1).score(self.data)

    def working(self, notation: str) -> list[Block]:
        error, n = self.answer(), self.data.weights.sum()
        end = f"It gets {show_weight(error * n)} of the {show_weight(n)} rows wrong: {error:.1%}."
        return ["Each leaf takes its commonest class.", id3(self.data, max_depth=1), end]

    def judge(self, part: str, typed: Any) -> Feedback:
        return _rate_verdict(typed, self.right[part])


class Prune(WholeTree):
    topic, shows, lines = "prune", "test", 8
    wording = (
        "Prune the ID3 tree against these rows, from the bottom up. Keep a subtree only if it "
        "makes fewer errors on them than a leaf would. On a tie, prune. A new leaf takes the "
        "commonest class of its rows in the first table. Draw what is left."
    )

    def answer(self) -> Any:
        return self.tables.pruned.to_dict()

    def working(self, notation: str) -> list[Block]:
        review = self.tables.pruned.fitted.reviews[-1]
        steps = [
            f"At {self._place(node)}, the errors are {show_weight(review.as_subtree[n])} with the "
            f"subtree and {show_weight(review.as_leaf[n])} with a leaf. "
            + reasons.why_it_was_pruned(review, n)
            for n, node in enumerate(review.ids)
        ]
        return [*steps, self.tables.pruned]

    def judge(self, part: str, typed: Any) -> Feedback:
        verdict = check(self.data, tree=typed, validation=self.table)
        # Copying the whole tree earns nothing, although most of its nodes are right.
        return replace(verdict, partly=0.0) if check(self.data, tree=typed) else verdict

    def teaches(self) -> bool:
        return 1 < self.tables.pruned.n_leaves < self.tables.tree.n_leaves


class Thresholds(SheetQuestion):
    topic, shows, lines = "thresholds", "measured", 10
    learner: Algorithm = ID3()
    wording = "List the midpoints at which {name} could be cut, and find the one that gains most."

    @cached_property
    def column(self) -> Dataset:
        """The first feature that is a number with somewhere to cut, beside the last column."""
        data = self.data if self.table is None else SheetTables(self.table).data
        if not (places := numbers_to_cut(data)):
            raise ValueError(f'The topic "{self.topic}" needs a feature that holds numbers.')
        return data.select(places[:1])

    @property
    def name(self) -> Any:
        return self.column.schema.names[0]

    @property
    def text(self) -> str:
        return self.wording.format(name=self.name, target=self.column.schema.target.name)

    def answer(self) -> Any:
        return Subset.whole(self.column).best_split(0).branches[0].threshold

    def working(self, notation: str) -> list[Block]:
        rows, learner = Subset.whole(self.column), self.learner
        writer = Writer(
            rows.data.schema.classes, learner.criterion, notation, most_terms=len(rows.data)
        )
        return [working.of_two_way(writer, rows, rows.decision(learner), 0, learner)]

    def judge(self, part: str, typed: Any) -> Feedback:
        return check(self.column, self.name, threshold=typed)

    def teaches(self) -> bool:
        return self.table is not None or bool(numbers_to_cut(self.data))


class Regression(Thresholds):
    topic, shows, learner = "regression", "amounts", CART(SQUARED_ERROR)
    wording = (
        "A regression tree predicts {target} from {name} with one cut. Find the midpoint that "
        "leaves the least squared error. Give the mean below it, the mean above it, and the sum "
        "of the squared errors."
    )

    def parts(self) -> list[str]:
        return ["cut", "mean below", "mean above", "squared error"]

    def answer(self) -> Any:
        split = Subset.whole(self.column).best_split(0)
        if not split.has_amounts:
            raise ValueError('On your own table, ask for the topic "regression" alone.')
        values: list[Any] = [split.branches[0].threshold, *split.means, split.squared_errors.sum()]
        return dict(zip(self.parts(), map(float, values), strict=True))

    def judge(self, part: str, typed: Any) -> Feedback:
        cut = self.right["cut"]
        asked: dict[str, Any] = {
            "cut": {"feature": self.name, "threshold": typed},
            "mean below": {"where": {self.name: f"<= {cut}"}, "mean": typed},
            "mean above": {"where": {self.name: f"> {cut}"}, "mean": typed},
            "squared error": {"feature": self.name, "threshold": cut, "squared_error": typed},
        }
        return check(self.column, algorithm="regression", **asked[part])


TOPICS: dict[str, type[SheetQuestion]] = {
    kind.topic: kind
    for kind in (
        *(Entropy, Gain, GainRatio, Gini, WholeTree, Rules, Classify, Evaluate, Depth, Prune),
        *(Cart, Regression, Thresholds),
    )
}


def numbers_to_cut(data: Dataset) -> list[int]:
    return [index for index in varying(data) if data.schema.features[index].is_numeric]


def varying(data: Dataset) -> list[int]:
    """The features that have two values or more."""
    return [n for n, cells in enumerate(data.cells) if len(set(cells[~np.isnan(cells)])) > 1]


def _choice(rows: Subset, algorithm: Algorithm, notation: str) -> list[Block]:
    """The working for each feature that can split these rows, then the winner."""
    schema, decision = rows.data.schema, rows.decision(algorithm)
    assert decision.candidates is not None
    writer = Writer(schema.classes, algorithm.criterion, notation)
    write = working.of_two_way if isinstance(algorithm, CART) else working.of_candidate
    allowed = np.flatnonzero(decision.candidates.allowed).tolist()
    splits = [write(writer, rows, decision, index, algorithm) for index in allowed]
    if not isinstance(algorithm, CART):
        splits[1:] = [  # the node's own impurity is written out only the first time
            replace(each, steps=each.steps[1:]) if each.steps[0] == splits[0].steps[0] else each
            for each in splits[1:]
        ]
    winner = reasons.why_it_won(decision, schema, algorithm)
    if algorithm.criterion == "gini":
        winner += " That is the same as the lowest Gini index."
    return [*splits, winner]


def _verdict(is_right: bool, mistake: str = "", partly: float = 0.0) -> Feedback:
    state = Judgement.RIGHT if is_right else Judgement.WRONG
    return Feedback(state, ADVICE.get(mistake, ""), mistake=mistake, partly=partly)


def _rate_verdict(typed: Any, right: float) -> Feedback:
    number = read_number(typed)
    assert number is not None
    if number.value > 1:  # a percentage without its sign
        number = read_number(f"{typed}%") or number
    mistake = mistake_in(number, right, [("accuracy for error", 1 - right)])
    return _verdict(mistake is None, mistake or "")
