"""Checking a learner's number, choice or tree on any table, and naming the mistake behind it."""

from collections.abc import Hashable
from dataclasses import replace
from difflib import get_close_matches
from inspect import signature
from typing import Any

import numpy as np

from dtree_lab.api import arguments
from dtree_lab.api.arguments import Where
from dtree_lab.api.learning import algorithm_named
from dtree_lab.data.columns import show_number
from dtree_lab.data.dataset import Dataset, encode
from dtree_lab.data.frames import Table
from dtree_lab.data.keywords import TABLE_KEYWORDS, public
from dtree_lab.data.wording import listing
from dtree_lab.learn.cart import CART, SQUARED_ERROR
from dtree_lab.learn.id3 import ID3
from dtree_lab.measures import TIE
from dtree_lab.practice import mistakes
from dtree_lab.practice.feedback import INVITATION, Feedback, Judgement
from dtree_lab.practice.judging import numbers, trees
from dtree_lab.practice.judging.numbers import OF_A_NODE, Problem, Subject
from dtree_lab.practice.judging.rounding import UNDECIDED, is_close, mistake_in
from dtree_lab.practice.mistakes import ADVICE
from dtree_lab.practice.reading.typed_answers import is_blank, read_choice, read_number
from dtree_lab.views import reasons, words

NUMBERS = {
    "entropy": "entropy",
    "gini": "Gini impurity",
    "conditional_entropy": "conditional entropy",
    "gain": "gain",
    "split_info": "split information",
    "gain_ratio": "gain ratio",
    "gini_index": "Gini index",
    "mean": "mean",
    "squared_error": "squared error",
    "alpha": "alpha of the weakest link",
    "precision": "precision",
    "recall": "recall",
}
HINTS = {  # for the numbers that have no written working
    "alpha": "Grow the whole tree. For each question, find how much the tree's impurity rises if "
    "it becomes a leaf, and divide by the number of leaves that go. Take the lowest.",
    "precision": "Of the rows that are predicted as this class, what share truly have it?",
    "recall": "Of the rows that truly have this class, what share are predicted as it?",
}


@public
def check(
    table: Table | Dataset | None = None,
    feature: Hashable = None,
    *,
    counts: Any = None,
    where: Where = None,
    threshold: Any = None,
    value: Any = None,
    algorithm: str = "id3",
    criterion: str | None = None,
    max_depth: int | None = None,
    validation: Table | None = None,
    positive: Any = None,
    notation: str = "course",
    **answer: Any,
) -> Feedback:
    """Feedback on an answer that you worked out by hand.

    Args:
        counts: In place of a table: a node's counts, a list for each branch,
            or a confusion matrix.
        threshold: Alone, your answer for the best cut. Beside another answer, where to cut.
        value: Split one value of a category from the rest, as CART does.
        algorithm: "id3", "cart" or "regression".
        validation: With tree=, the rows that it was pruned against.
        positive: The class that precision= or recall= is about.
        notation: The symbols in the hints: "course", "zhou" or "li".
        **answer: Your answer, or `...` for hints. With a feature: gain=, conditional_entropy=,
            split_info=, gain_ratio=, gini_index= or squared_error=. Without one: entropy=, gini=,
            best_feature=, tree=, mean=, squared_error=, alpha=, precision= or recall=.
            target=, columns=, categorical=, numeric= and weights= describe the table.

    Example:
        >>> import dtree_lab as dl
        >>> dl.check(dl.load("tennis"), "outlook", gain=0.247)
        Right. The gain is 0.2467.
        >>> dl.check(dl.load("tennis"), "outlook", gain=0.171).mistake
        'natural log'
    """
    options: Any = {key: answer.pop(key) for key in TABLE_KEYWORDS if key in answer}
    arguments.one_of(table=table, counts=counts)
    _check_keywords(answer, feature)
    learner = _algorithm(algorithm, criterion, max_depth, answer)
    answers = answer or {"threshold": threshold}
    if table is None:
        arguments.without_table(where, options)
        verdicts = [
            _number(name, [numbers.of_counts(name, counts, positive, notation)], typed)
            for name, typed in answers.items()
        ]
    else:
        # Any threshold makes the feature a number. One that is the answer may be no number itself.
        cut = threshold if answer or threshold is None else 0
        options = arguments.cut_options(feature, cut, options)
        data = encode(table, amounts=learner.criterion == SQUARED_ERROR, **options)
        learner = learner.suited_to(data) if isinstance(learner, CART) else learner
        subject = Subject(data, feature, where, threshold, value, learner, notation)
        verdicts = [_judge(subject, name, typed, validation) for name, typed in answers.items()]
    worst = min(verdicts, key=lambda each: (each.correct, each.state is not Judgement.WRONG))
    message = " ".join(each.message for each in verdicts) if worst.correct else worst.message
    return replace(worst, message=message, has_code=False)


def _judge(subject: Subject, name: str, typed: Any, validation: Table | None) -> Feedback:
    if name == "tree":
        return trees.judge(subject.rows, subject.algorithm, typed, validation)
    if name == "best_feature":
        return _best_feature(subject, typed)
    if name == "threshold":
        return _threshold(subject, typed)
    return _number(name, subject.problems(name), typed)


def _check_keywords(answer: dict[str, Any], feature: Hashable) -> None:
    known = [*NUMBERS, "best_feature", "tree"]
    if not answer and feature is None:
        raise ValueError(f"Give an answer to check, with one of {'=, '.join(known)}=.")
    for name in answer:
        if name not in known:
            others = [*signature(check).parameters, *TABLE_KEYWORDS]
            fitting = [each for each in known if feature is None or each not in OF_A_NODE]
            [nearest] = get_close_matches(name, [*fitting, *others], n=1, cutoff=0)
            raise ValueError(f"check() has no keyword {name}=. Did you mean {nearest}=?")
        if name in OF_A_NODE and feature is not None:
            raise ValueError(
                f"{name}= is about a node, so leave out {feature!r} and choose the node with "
                "where=. What a split leaves is conditional_entropy= or gini_index=."
            )


def _algorithm(name: str, criterion: str | None, depth: int | None, answer: Any) -> ID3 | CART:
    if "mean" in answer or "squared_error" in answer:
        name = "regression"
    elif "alpha" in answer and str(name).lower() == "id3":
        name = "cart"
    found = algorithm_named(name, criterion)
    if not isinstance(found, ID3 | CART):
        raise ValueError(f'algorithm= must be "id3", "cart" or "regression" here, not {name!r}.')
    if found.criterion == SQUARED_ERROR and (wrong := answer.keys() & numbers.SCORES.keys()):
        raise ValueError(f"{min(wrong)}= is about classes, and a regression tree has none.")
    if depth is not None:
        arguments.number("max_depth=", depth, 0, whole=True)
    return replace(found, max_depth=depth)


def _number(name: str, found: list[Problem], typed: Any) -> Feedback:
    noun, first, number = NUMBERS[name], found[0], read_number(typed)
    hints, solution = first.help() if first.steps else ((HINTS[name],), _stated(noun, first))
    if number is None:
        request = 'Give one number, such as 0.247 or "3/4". (In a sum, 0 log 0 counts as 0.)'
        return _unanswered(typed, request, hints, solution)
    named = [mistake_in(number, p.exact, first.mistakes, p.error, p.by_hand) for p in found]
    if None in named:
        return Feedback(Judgement.RIGHT, _stated(noun, found[named.index(None)]))
    mistake = named[0] or ""
    if mistake == UNDECIDED:
        request = 'Give three decimal places. If the last one is 0, use quotes, as in "0.250".'
        return _unanswered(typed, request, hints, solution)
    unknown = f"That is not the {noun}. Compare your working with the hints, a step at a time."
    return Feedback(Judgement.WRONG, ADVICE.get(mistake, unknown), hints, solution, mistake)


def _stated(noun: str, problem: Problem) -> str:
    digits = ".3g" if 0 < abs(problem.exact) < 0.001 else ".4f"
    return f"The {noun} is {problem.exact:{digits}}. {problem.remark}".strip()


def _unanswered(typed: Any, request: str, hints: tuple[str, ...], solution: str) -> Feedback:
    if is_blank(typed):
        return Feedback(Judgement.NOT_ATTEMPTED, INVITATION, hints, solution)
    return Feedback(Judgement.NOT_UNDERSTOOD, request, hints, solution)


def _best_feature(subject: Subject, typed: Any) -> Feedback:
    rows, algorithm = subject.rows, subject.algorithm
    schema, decision = rows.data.schema, rows.decision(algorithm)
    if decision.candidates is None or not (best := decision.tied(TIE)):
        raise ValueError("No feature has two values in these rows, so none can split them.")
    solution = reasons.why_it_won(decision, schema, algorithm)
    scores = zip(schema.names[:12], decision.candidates.score, strict=False)
    hints = (
        f"Work out each feature's {words.WORDING[algorithm.criterion].score}. The highest wins.",
        *(f"{name} scores {score:.4f}." for name, score in scores),
    )
    if (index := read_choice(typed, [*schema.names, schema.target.name])) is None:
        request = f"Name one of the features: {listing(schema.names, 12)}."
        return _unanswered(typed, request, hints, solution)
    if index in best:
        tie = f"{listing(schema.names[n] for n in best)} tie, so any of them is right."
        return Feedback(Judgement.RIGHT, tie if len(best) > 1 else solution)
    mistake = mistakes.why_chosen(rows, algorithm, index)
    message = ADVICE.get(mistake, "Another feature scores better. Compare yours with the hints.")
    return Feedback(Judgement.WRONG, message, hints, solution, mistake)


def _threshold(subject: Subject, typed: Any) -> Feedback:
    rows, measure = subject.rows, subject.algorithm.measure
    index = rows.data.schema.place(subject.feature)
    if not rows.data.schema.features[index].is_numeric:
        raise ValueError(f"Give an answer to check for {subject.feature!r}, such as gain=.")
    cuts, gains = rows.cuts(index, measure)
    if not len(cuts):
        raise ValueError(f"{subject.feature!r} has one value here, so it has no cut.")
    best = np.flatnonzero(gains >= gains.max() * (1 - TIE))
    score, scores = words.WORDING[subject.algorithm.criterion.removesuffix("_ratio")].score, gains
    winner = "The cut at the midpoint {} has the highest {}, {:.4f}."
    if rows.data.schema.target.is_numeric:
        score, scores = "squared error", rows.squared_error - gains * rows.counts.sum()
        winner = "The cut at the midpoint {} leaves the smallest {}, {:.4f}."
    top = abs(scores[best[0]])
    hints = (
        "Sort the rows by this number. Each midpoint between two neighbouring values is a cut.",
        f"The cuts are {listing(map(show_number, cuts), 20)}. Work out the {score} of each.",
        f"In that order, they are {listing((f'{abs(each):.4f}' for each in scores), 20)}.",
    )
    solution = winner.format(show_number(cuts[best[0]]), score, top)
    if (number := read_number(typed)) is None:
        return _unanswered(typed, "Give the threshold as one number.", hints, solution)
    # Any threshold that parts the rows as a cut does is that cut: C4.5 takes the lower value.
    known = rows.values(index)[~np.isnan(rows.values(index))]
    chosen = int(np.searchsorted(np.unique(known), number.value, "right")) - 1
    if chosen in best:
        message = winner.format(show_number(cuts[chosen]), score, top)
        if not is_close(number, cuts[chosen], TIE):
            message += " Your number is not that midpoint, but it divides the rows in the same way."
        return Feedback(Judgement.RIGHT, message)
    middles = float(known.mean()), float(np.median(known))
    fits = {
        "mean or median": any(is_close(number, middle) for middle in middles),
        "gain for threshold": is_close(number, top),
        "another cut": 0 <= chosen < len(cuts),
    }
    mistake = next((name for name, fit in fits.items() if fit), "not a midpoint")
    return Feedback(Judgement.WRONG, ADVICE[mistake], hints, solution, mistake)
