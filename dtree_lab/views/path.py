"""One row's way down a tree, in words and as marks on the drawing."""

import numpy as np
from markupsafe import Markup

from dtree_lab.data.columns import UNSEEN
from dtree_lab.data.wording import plural, show_weight
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import LEAF
from dtree_lab.measures import MIN_WEIGHT, Array
from dtree_lab.views import words
from dtree_lab.views.markup import html_table, tag
from dtree_lab.views.theme import chip
from dtree_lab.views.tree_svg import Highlights


def visits(fit: FittedTree, cells: Array) -> dict[int, float]:
    """The nodes that a row reaches, with the fraction of it that reaches each."""
    placed = fit.visits(cells)
    return dict(zip(placed.at.tolist(), placed.weights, strict=True))


def marks(reached: dict[int, float]) -> Highlights:
    tags = {
        node: "" if weight > 1 - MIN_WEIGHT else f"×{show_weight(weight)}"
        for node, weight in reached.items()
    }
    return Highlights(lit=tags, dim_others=True)


def mixture(fit: FittedTree, reached: dict[int, float]) -> Markup:
    """Each leaf that a row reaches, with its classes' shares, and their weighted sum."""
    leaves = [n for n, _, _ in fit.nodes.walk(reached) if fit.nodes.feature[n] == LEAF]
    parts, shares = np.array([reached[node] for node in leaves]), fit.nodes.shares()[leaves]
    present = np.flatnonzero(shares.any(axis=0)).tolist()
    lines: list[list[str]] = [
        [f"{show_weight(part)} ×", *(f"{share:.0%}" for share in line[present])]
        for part, line in zip(parts[:20], shares, strict=False)
    ]
    lines += [["…"]] if len(leaves) > 20 else []
    total = ["in all", *(f"{share:.0%}" for share in (parts @ shares)[present])]
    lines.append([tag("b", cell) for cell in total])
    table = html_table(["part", *(chip(label, fit.schema.classes) for label in present)], lines)
    adds_up = np.allclose((parts.round(2) @ shares.round(2)).round(2), (parts @ shares).round(2))
    return table if adds_up else table + tag("i", "The totals are from unrounded figures.")


def steps(fit: FittedTree, cells: Array, reached: dict[int, float]) -> list[str]:
    """A sentence for each node on the way, then the answer."""
    labels, sentences = fit.labels(), []
    for node, _, _ in fit.nodes.walk(reached):
        if fit.nodes.feature[node] == LEAF:
            sentence = _leaf(fit, node, words.said(fit, labels[node]))
        else:
            taken = [child for child in fit.nodes.children_of(node) if child in reached]
            sentence = _question(fit, node, taken, cells)
        if reached[node] <= 1 - MIN_WEIGHT:
            sentence = f"[{show_weight(reached[node])} of the row] {sentence}"
        sentences.append(sentence)
    label = fit.predict(cells)[0]
    if fit.is_regression:
        return [*sentences, f"Answer: {words.said(fit, label)}."]
    return [*sentences, f"Answer: {words.said(fit, label)} ({fit.proba(cells)[0, label]:.0%})."]


def _leaf(fit: FittedTree, node: int, answer: str) -> str:
    counts = fit.nodes.counts[node]
    if counts.sum() < MIN_WEIGHT:
        return f"No training row came here, so its parent's majority decides: {answer}."
    if fit.is_regression:
        return f"The leaf holds {plural(counts.sum(), 'row')}, with a mean of {answer}."
    return f"The leaf holds {words.class_counts(counts, fit.schema.classes)}."


def _question(fit: FittedTree, node: int, taken: list[int], cells: Array) -> str:
    feature = fit.schema.features[fit.nodes.feature[node]]
    name, cell = feature.name, cells[fit.nodes.feature[node], 0]
    if not taken:
        return f"This value of {name} was never seen, so this node's majority decides."
    condition = fit.nodes.condition(node, taken[0])
    branch = words.answer(feature, condition)
    if condition.holds(cells)[0]:
        return f"{name} is {feature.show(cell)}, so take the branch {branch}."
    if np.isnan(cell):
        why = f"{name} is missing."
    elif feature.is_numeric:
        why = f"{name} is {feature.show(cell)}, which scikit-learn rounds across the threshold."
    elif cell == UNSEEN:
        why = f"{name} has a value never seen in training."
    else:
        why = f"{name} is {feature.show(cell)}, which no training row at this node had."
    if len(taken) == 1:
        return f"{why} Such a row takes the branch {branch}."
    return f"{why} The row goes down every branch, in proportion."
