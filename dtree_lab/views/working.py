"""The working for a node, a test or a pruning step, as the grower and the pruner recorded it."""

from dataclasses import replace

import numpy as np

from dtree_lab.data.columns import show_number
from dtree_lab.data.wording import plural, show_weight
from dtree_lab.learn.algorithm import Algorithm, Decision
from dtree_lab.learn.candidates import Verdict
from dtree_lab.learn.cost_complexity import weigh_links
from dtree_lab.learn.fit import Action, FittedTree
from dtree_lab.learn.subset import Split, Subset
from dtree_lab.measures import MIN_WEIGHT
from dtree_lab.views import reasons, words
from dtree_lab.views.formula import Fraction, Step, Term, Working
from dtree_lab.views.writer import Writer, named, present, printed_shares, share


def of_node(writer: Writer, rows: Subset) -> Working:
    """The impurity of some rows."""
    target = rows.data.schema.target
    steps = _squared_error(writer, rows) if target.is_numeric else [writer.node(rows.counts)]
    return Working(f"The {writer.noun} of {target.name}", tuple(steps))


def of_split(writer: Writer, split: Split, penalty: float = 0.0) -> Working:
    steps = _amounts(writer, split) if split.has_amounts else writer.split(split, penalty)
    if split.unknown > MIN_WEIGHT:
        left_out = f"First leave out {plural(split.unknown, 'row')} with a missing value."
        steps = [replace(steps[0], say=f"{left_out} {steps[0].say}"), *steps[1:]]
    test = _name(split) if split.feature.is_numeric else split.feature.name
    return Working(f"Splitting on {test}", tuple(steps))


def of_candidate(
    writer: Writer, rows: Subset, decision: Decision, feature: int, algorithm: Algorithm
) -> Working:
    """The working for a feature's test at a node, as the algorithm weighed it."""
    assert decision.candidates is not None
    split, schema = rows.candidate(feature, decision), rows.data.schema
    ruling = tuple(map(Step, reasons.ruling(decision, feature, schema, algorithm)))
    if split.feature.is_numeric and np.isnan(decision.thresholds[feature]):
        return Working(f"No cut on {split.feature.name}", of_node(writer, rows).steps + ruling)
    found = of_split(writer, split, float(decision.candidates.penalty[feature]))
    cut = tuple(map(Step, reasons.where_the_cut_is(decision, feature, algorithm)))
    return replace(found, steps=found.steps + cut + ruling)


def of_two_way(
    writer: Writer, rows: Subset, decision: Decision, feature: int, algorithm: Algorithm
) -> Working:
    """For CART: a line for each cut, or for each value against the rest. Then the best in full."""
    best = of_candidate(writer, rows, decision, feature, algorithm)
    if decision.candidates is None or decision.candidates.verdict[feature] == Verdict.ONE_VALUE:
        return best
    if rows.data.schema.features[feature].is_numeric:
        cuts, say = rows.cuts(feature)[0], "Try a cut between each two values:"
        splits, n_tests = [rows.split(feature, cut) for cut in cuts[: writer.most_terms]], len(cuts)
    else:
        splits, say = rows.one_against_the_rest(feature), "Try each value against the rest:"
        splits = splits[:1] if len(splits) == 2 else splits  # the second is the same test
        n_tests = len(splits)
    steps = [Step(say), *(_one_line(writer, split) for split in splits[: writer.most_terms])]
    if (rest := n_tests - writer.most_terms) > 0:
        steps.append(Step(f"The same is done for {plural(rest, 'more question')}."))
    if not reasons.why_ruled_out(decision, feature, algorithm):
        steps.append(Step(_why_this_test(rows.candidate(feature, decision), algorithm)))
    return replace(best, steps=(*steps, *best.steps))


def of_weakest_link(writer: Writer, fit: FittedTree) -> Working:
    """The price per leaf at which each subtree stops being worth it, in the books' symbols."""
    links = weigh_links(fit)
    if not len(links.ids):
        say = "This tree is one leaf, so nothing can be pruned."
        return Working("The weakest link", (Step(say),))
    cost = "C" if writer.notation == "li" else "R"
    key = (
        f"{cost}(t) is the {writer.noun} of node t as a leaf, times its share of the rows. "
        f"{cost}(T_t) adds that up over the leaves below t. "
        f"Then g(t) = ({cost}(t) − {cost}(T_t)) / (leaves − 1)."
    )
    steps, order = [Step(key)], links.alpha.argsort(kind="stable")[: writer.most_terms]
    places = {n: words.where(fit.schema, fit.nodes.conditions(links.ids[n])) for n in order}
    for n in sorted(order):
        leaf, subtree, extra = links.as_leaf[n], links.as_subtree[n], links.n_leaves[n] - 1
        terms = (f"({writer.number(leaf)} − {writer.number(subtree)}) / ({extra + 1} − 1)",)
        by_hand = (writer.rounded(leaf) - writer.rounded(subtree)) / extra
        steps.append(writer.line(f"At {places[n]}:", ("g(t)",), terms, links.alpha[n], by_hand))
    if rest := len(links.ids) - len(order):
        steps.append(Step(f"No smaller g(t) is found at {plural(rest, 'other node')}."))
    weakest = "; ".join(places[n] for n in order if links.action[n] == Action.CUT)
    say = f"The smallest g(t) marks the weakest link, which is pruned first: {weakest}."
    steps.append(Step(say, ("alpha",), (), writer.number(links.alpha.min())))
    return Working("The weakest link", tuple(steps))


def _name(split: Split) -> str:
    return words.condition_on(
        split.feature, min(split.branches, key=lambda branch: len(branch.values))
    )


def _why_this_test(split: Split, algorithm: Algorithm) -> str:
    if algorithm.min_rows > 1:
        return f"The best question with enough rows on each side is {_name(split)}."
    if min(len(branch.values) for branch in split.branches) > 1:
        return f"CART also tries groups of values. The best question is {_name(split)}."
    return f"Lower is better, so the best question is {_name(split)}."


def _one_line(writer: Writer, split: Split) -> Step:
    """What a test leaves: its squared error, or its branches' weighted impurity."""
    if split.has_amounts:
        errors = split.squared_errors
        terms = writer.series(" + ", [Term((writer.number(e),), n) for n, e in enumerate(errors)])
        subject = named("SE({})", _name(split))
        return writer.line("", subject, terms, errors.sum(), sum(map(writer.rounded, errors)))
    scores = split.scores(writer.measure)
    step = replace(writer.remainder(split, scores, _name(split)), say="")
    if (writer.notation, writer.criterion, split.counts.shape[1]) != ("li", "gini", 2):
        return step
    # With two classes, Li Hang writes a branch's Gini impurity as 2p(1 − p).
    sizes, parts, by_hand = split.sizes, [], 0.0
    for n in present(sizes):
        p, printed = share(split.counts[n, 0], sizes[n]), printed_shares(split.counts[n])[0]
        parts.append(Term((share(sizes[n], sizes.sum()), " × 2 × ", p, " × (1 − ", p, ")"), n))
        by_hand += printed_shares(sizes)[n] * 2 * printed * (1 - printed)
    return writer.line("", step.subject, writer.series(" + ", parts), scores.remainder, by_hand)


def _squared_error(writer: Writer, rows: Subset) -> list[Step]:
    amounts, weights = rows.data.labels[rows.placed.rows], rows.placed.weights
    total, mean, error = weights.sum(), rows.mean, rows.squared_error
    if total < MIN_WEIGHT:
        return [Step("No rows come here.")]
    values, squares = [], []
    for value, weight in zip(amounts[: writer.most_terms + 1], weights, strict=False):
        times = "" if weight == 1 else f"{show_weight(weight)} × "
        values.append(times + _operand(show_number(value)))
        squares.append(f"{times}({show_number(value)} − {_operand(writer.number(mean))})²")
    seen, seen_total = weights.round(2), max(float(show_weight(total)), MIN_WEIGHT)
    added = ("(", *writer.series(" + ", values), f") / {show_weight(total)}")
    by_hand = float(seen @ (amounts - writer.rounded(mean)) ** 2)
    each = (Fraction(writer.number(error), show_weight(total)),)
    say = f"The mean of {plural(total, 'row')}:"
    steps = [writer.line(say, ("Mean",), added, mean, seen @ amounts / seen_total)]
    say = "The squared error, if every row is given that answer:"
    steps.append(writer.line(say, ("SE",), writer.series(" + ", squares), error, by_hand))
    say, by_hand = "The mean squared error:", writer.rounded(error) / seen_total
    return [*steps, writer.line(say, ("MSE",), each, error / total, by_hand)]


def _operand(number: str) -> str:
    return f"({number})" if number[0] in "-−" else number


def _amounts(writer: Writer, split: Split) -> list[Step]:
    """From the squared error of each branch to the fall in mean squared error."""
    scores, sizes = split.scores(), split.sizes
    before, after = scores.before * sizes.sum(), split.squared_errors.sum()
    say = f"The squared error of {plural(sizes.sum(), 'row')} around their mean:"
    steps = [Step(say, (Term(("SE",)),), (), writer.number(before))]
    for n in present(sizes)[: writer.most_terms]:
        label, mean = words.answer(split.feature, split.branches[n]), writer.number(split.means[n])
        say = f"Branch {label} ({plural(sizes[n], 'row')}, mean {mean}):"
        subject = (Term(named("SE({})", label), n),)
        steps.append(Step(say, subject, (), writer.number(split.squared_errors[n])))
    added = replace(_one_line(writer, split), subject=("SE(after)",), say="Add up the branches:")
    total = show_weight(sizes.sum() + split.unknown)
    terms = (f"({writer.number(before)} − {writer.number(after)}) / {total}",)
    by_hand = (writer.rounded(before) - writer.rounded(after)) / max(float(total), MIN_WEIGHT)
    say = "The fall in squared error, for each row:"
    fall = named("Fall({})", split.feature.name)
    return [*steps, added, writer.line(say, fall, terms, scores.gain, by_hand)]
