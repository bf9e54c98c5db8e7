"""Why the grower and the pruners did what they did: a whole sentence for each reason code."""

from typing import assert_never

import numpy as np
from markupsafe import Markup

from dtree_lab.data.columns import show_number
from dtree_lab.data.dataset import Schema
from dtree_lab.data.wording import listing, plural, show_weight
from dtree_lab.learn.algorithm import Algorithm, Decision, Outcome
from dtree_lab.learn.boosting import EarlyStop
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.candidates import Candidates, Verdict
from dtree_lab.learn.fit import Action, FittedTree, Method, Review
from dtree_lab.learn.prune import ALLOWANCE
from dtree_lab.measures import MIN_WEIGHT, Array
from dtree_lab.views.markup import tag
from dtree_lab.views.words import WORDING, said, score, tied_classes


def why_boosting_stopped(reason: EarlyStop) -> str:
    match reason:
        case EarlyStop.TOO_GOOD:
            return "Boosting stopped early: a trial made almost no mistakes."
        case EarlyStop.TOO_WEAK:
            return "Boosting stopped early: a trial was too weak to help."
    assert_never(reason)


def why_ruled_out(decision: Decision, feature: int, algorithm: Algorithm) -> str:
    """A label that can stand alone: why a feature could not win at a node, or "" if it could."""
    found = _found(decision)
    match verdict := Verdict(found.verdict[feature]):
        case Verdict.ALLOWED:
            return ""
        case Verdict.ONE_VALUE:
            return "one value here"
        case Verdict.TOO_FEW_ROWS:
            return "branches too small"
        case Verdict.NO_GAIN:
            return "no gain after penalty" if found.penalty[feature] > 0 else "too little gain"
        case Verdict.BELOW_THE_BAR if np.isfinite(decision.bar):
            return "gain below average" if found.in_average.any() else "gain below the limit"
        case Verdict.BELOW_THE_BAR | Verdict.MANY_VALUED:
            return "too many values"
        case Verdict.WINNOWED:
            return "winnowed out"
    assert_never(verdict)


def ruling(decision: Decision, feature: int, schema: Schema, algorithm: Algorithm) -> list[str]:
    """The same in sentences, with the figures behind it."""
    verdict, why = _found(decision).verdict[feature], why_ruled_out(decision, feature, algorithm)
    sentences = [f"{algorithm.name} rules this feature out: {why}."] if why else []
    if verdict == Verdict.TOO_FEW_ROWS:
        least = plural(algorithm.min_rows, "row")
        sentences.append(f"At least two branches need {least} or more each.")
    if verdict == Verdict.BELOW_THE_BAR and np.isfinite(decision.bar):
        sentences.append(gain_to_reach(decision, schema, algorithm))
    return sentences


def gain_to_reach(decision: Decision, schema: Schema, algorithm: Algorithm) -> str:
    """The gain that C4.5 and C5.0 ask for, and which features are left out of its average."""
    found, left_out = _found(decision), []
    if not found.in_average.any():
        return f"On a table this large, {algorithm.name} asks for a gain of {decision.bar:.3f}."
    is_left_out = ~found.in_average & (found.verdict != Verdict.ONE_VALUE)
    for feature in np.flatnonzero(is_left_out).tolist():
        # Only its many values keep a feature that may compete out of the average.
        competes = found.verdict[feature] in (Verdict.ALLOWED, Verdict.BELOW_THE_BAR)
        why = "many values" if competes else why_ruled_out(decision, feature, algorithm)
        left_out.append(f"{schema.names[feature]} ({why})")
    names = listing(schema.names[feature] for feature in np.flatnonzero(found.in_average))
    sentences = [f"The average gain of {names} is {decision.bar:.3f}."]
    if found.penalty[found.in_average].any():
        sentences.append("Each gain is counted after its penalty.")
    if left_out:
        sentences.append(f"The average leaves out {listing(left_out)}.")
    return " ".join(sentences)


def where_the_cut_is(decision: Decision, feature: int, algorithm: Algorithm) -> list[str]:
    """Why the threshold is not a midpoint, where it is not."""
    found, threshold = _found(decision), decision.thresholds[feature]
    low, high = found.below[feature], found.above[feature]
    middle, shown = show_number(low / 2 + high / 2), show_number(threshold)
    if not isinstance(algorithm, C45) or middle == shown:
        return []
    return [
        f"The best cut is between {show_number(low)} and {show_number(high)}, at {middle}. "
        f"{algorithm.name} writes {shown}, the largest value in the table that is not above that."
    ]


def why_it_won(decision: Decision, schema: Schema, algorithm: Algorithm, bold: bool = False) -> str:
    """With `bold`, as Markup, where a name such as "no surfacing" stands out from the sentence."""
    found, tied = _found(decision), decision.tied(algorithm.tie)
    best, margin = found.score[decision.favourite], algorithm.tie * decision.gain_unit
    if len(tied) > 1 and decision.favourite == tied[0]:
        said = "{tied} tie with {measure} {figure}. The leftmost wins."
    elif len(tied) > 1:
        said = "{tied} tie with {measure} {figure}. {algorithm} prefers {name}."
    elif best < found.score[found.allowed].max() - margin:
        said = "{name} has almost the highest {measure}, {figure}, with a simpler question."
    elif best < found.score.max() - margin:
        said = "Of the features that are not ruled out, {name} has the highest {measure}, {figure}."
    else:
        said = "{name} has the highest {measure}, {figure}."
    name, names = schema.names[decision.favourite], listing(schema.names[n] for n in tied)
    return (Markup(said) if bold else said).format(
        name=tag("b", str(name)) if bold else name,
        tied=tag("b", names) if bold else names,
        algorithm=algorithm.name,
        measure=WORDING[algorithm.criterion].score,
        figure=score(best, decision.gain_unit),
    )


def why_a_leaf(fit: FittedTree, node: int) -> str:
    """Why a node is a leaf, and why it answers as it does."""
    counts, answer = fit.nodes.counts[node], said(fit, fit.labels()[node])
    match outcome := fit.growth.decision(node).outcome:
        case Outcome.EMPTY:
            return f"No rows come here, so this leaf takes its parent's answer: {answer}."
        case Outcome.PURE if counts.sum() - counts.max() < MIN_WEIGHT:
            return f"These rows agree, so this is a leaf: {answer}."
        case Outcome.PURE:
            reason = "Almost all of these rows agree."
        case Outcome.TOO_SMALL:
            least = plural(fit.algorithm.min_rows, "row")
            reason = f"There are too few rows for two branches of {least}."
        case Outcome.TOO_DEEP:
            reason = "The depth limit is reached."
        case Outcome.TOLD_TO_STOP:
            reason = "You chose to stop here."
        case Outcome.NO_TEST:
            reason = "No feature can usefully split these rows."
        case Outcome.SPLIT:
            reason = "This node was split, and then pruned."
        case Outcome.UNRECORDED:
            reason = "There is no record of why this node is a leaf."
        case _:
            assert_never(outcome)
    return f"{reason} {_why_it_answers(counts, answer, fit.schema)}"


def _why_it_answers(counts: Array, answer: str, schema: Schema) -> str:
    if schema.target.is_numeric:
        return f"The leaf answers the mean of its rows: {answer}."
    if answer in map(str, tied := tied_classes(counts, schema.classes)):
        return f"The classes {listing(tied)} tie, and the first is taken: {answer}."
    if answer == str(schema.classes[counts.argmax()]):
        return f"The majority decides: {answer}."
    return f"The answer that costs least is {answer}."


def why_it_was_pruned(review: Review, place: int) -> str:
    """What a pruner did with one node, and why. It may have left the node as it was."""
    action, extra = Action(review.action[place]), review.as_leaf[place] - review.as_subtree[place]
    is_cut, is_tie = action == Action.CUT, abs(extra) < MIN_WEIGHT
    match review.method:
        case Method.PESSIMISTIC:
            return _pessimistic(review, place)
        case Method.REDUCED_ERROR if is_tie and is_cut:
            return "It is a tie, and a leaf is simpler, so the subtree is pruned."
        case Method.REDUCED_ERROR if is_tie:
            return 'It is a tie, and ties="keep" keeps the subtree.'
        case Method.REDUCED_ERROR if is_cut:
            return "A leaf makes fewer errors, so the subtree is pruned."
        case Method.REDUCED_ERROR:
            return "A leaf makes more errors, so the subtree stays."
        case Method.PRE_PRUNING if is_cut:
            return "The split does not lower the errors, so this node stays a leaf."
        case Method.PRE_PRUNING:
            return "The split lowers the errors, so it is made."
        case Method.WEAKEST_LINK:
            return "Pruning here adds the least impurity for each leaf removed, so it is pruned."
    assert_never(review.method)


def _pessimistic(review: Review, place: int) -> str:
    leaf, subtree, branch = review.as_leaf[place], review.as_subtree[place], review.as_branch[place]
    allowance = f"A simpler tree is allowed {show_weight(ALLOWANCE)} more errors."
    match action := Action(review.action[place]):
        case Action.CUT if leaf > min(subtree, branch) + MIN_WEIGHT:
            return f"{allowance} A leaf is within that, so the subtree is pruned."
        case Action.CUT:
            return "A leaf is expected to make no more errors, so the subtree is pruned."
        case Action.RAISE if branch > subtree + MIN_WEIGHT:
            return (
                f"{allowance} The largest branch is within that, so it is raised into this place."
            )
        case Action.RAISE:
            return "The largest branch does as well alone, so it is raised into this node's place."
        case Action.KEEP:
            return f"{allowance} Nothing simpler is within that, so the subtree stays."
    assert_never(action)


def _found(decision: Decision) -> Candidates:
    assert decision.candidates is not None
    return decision.candidates
