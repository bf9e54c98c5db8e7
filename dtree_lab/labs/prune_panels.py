"""What the prune lab says and shows of a tree's errors, and of the estimates at one node."""

from typing import Any

import numpy as np
from markupsafe import Markup

from dtree_lab.data.dataset import Dataset
from dtree_lab.data.wording import leaves, show_weight
from dtree_lab.labs.panels import features_to_list, node_links
from dtree_lab.labs.scene import Links, Panel
from dtree_lab.learn.fit import Action, FittedTree, Method, Review
from dtree_lab.learn.prune import ALLOWANCE
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import Array
from dtree_lab.views import charts, words
from dtree_lab.views.markup import INK, NBSP
from dtree_lab.views.theme import ACCENT, CHANGED, FAINT, ems

PARTS = [("training", FAINT), ("validation", CHANGED), ("test", INK)]
LISTED_ROWS = 8


def estimates(review: Review, place: int) -> list[tuple[str, float, bool]]:
    """Each option that was open, its errors, and whether it was taken."""
    options = [
        ("as a leaf", review.as_leaf, Action.CUT),
        ("as a subtree", review.as_subtree, Action.KEEP),
    ]
    if review.method == Method.PESSIMISTIC and review.as_branch[place] != review.as_leaf[place]:
        options.append(("as its largest branch", review.as_branch, Action.RAISE))
    return [
        (name, float(errors[place]), review.action[place] == act) for name, errors, act in options
    ]


def decimal_places(review: Review, place: int) -> int:
    """For a node's estimates, wherever they are shown."""
    if review.method == Method.WEAKEST_LINK:
        return 4  # impurity per row, where the other methods count errors
    is_counted = review.method != Method.PESSIMISTIC
    if is_counted and all(errors.is_integer() for _, errors, _ in estimates(review, place)):
        return 0
    # Two places could make a difference just past the allowance look equal to it.
    is_close = abs(review.as_leaf[place] - review.as_subtree[place] - ALLOWANCE) < 0.01
    return 3 if is_close else 2


def estimate_bars(review: Review, place: int) -> Markup:
    options = estimates(review, place)
    most = max(errors for _, errors, _ in options) or 1
    digits = decimal_places(review, place)
    lines = []
    for name, errors, taken in options:
        length = charts.bar(errors / most, ACCENT if taken else FAINT)
        lines.append((name, length, f"{errors:.{digits}f}", "★" if taken else ""))
    return charts.bar_table(lines)


def tree_size(fit: FittedTree) -> str:
    return leaves(len(fit.nodes.leaves()))


def error_figure(fit: FittedTree, error: float) -> str:
    return words.mean(error, error) if fit.is_regression else f"{error:.1%}"


def error_sentences(fit: FittedTree, errors: Array) -> list[str]:
    if fit.is_regression:
        usual = "Its mean squared error is {} on the training rows, and {} on the validation rows."
        last = "On the test rows it is {2}."
    else:
        usual = "It gets {} of the training rows wrong, and {} of the validation rows."
        last = "It gets {2} of the test rows wrong."
    figures = [error_figure(fit, error) for error in errors]
    return [sentence.format(*figures) for sentence in [usual, last][: len(errors) - 1]]


def error_bars(fit: FittedTree, errors: Array, weights: Array) -> Any:
    full = max(words.spread(fit) ** 2 if fit.is_regression else 0.6, errors.max()) or 1
    lines = []
    for error, weight, (name, colour) in zip(errors, weights, PARTS, strict=False):
        rows = f"({show_weight(error * weight)}{NBSP}of{NBSP}{show_weight(weight)})"
        length = charts.bar(error / full, colour)
        lines.append((name, length, error_figure(fit, error), "" if fit.is_regression else rows))
    return charts.bar_table(lines)


def weighed(fit: FittedTree, review: Review, place: int) -> str:
    """The figures that decided one node."""
    if review.method == Method.WEAKEST_LINK:
        alpha = words.mean(review.alpha[place], review.alpha[place])
        return f"The marked node is the weakest link, at alpha = {alpha}."
    digits, options = decimal_places(review, place), estimates(review, place)
    figures = ", ".join(f"{n:.{digits}f} {name}" for name, n, _ in options)
    if review.method == Method.PESSIMISTIC:
        return f"Errors to expect at the marked node: {figures}."
    if fit.is_regression:
        return f"Squared error on the marked node's validation rows: {figures}."
    return f"Errors on the marked node's validation rows: {figures}."


def validation_rows(fit: FittedTree, rows: Dataset, node: int) -> tuple[Panel, Links]:
    """Those that reach a node, with the features that are asked on the way."""
    found = np.sort(Subset.reaching(fit, rows, node).placed.rows)
    asked = [*fit.growth.nodes.feature[fit.nodes.way_to(node)][::-1], *sorted(fit.nodes.tested())]
    most = 3 if all(ems(str(name)) < 5 for name in fit.schema.names) else 2
    features = features_to_list(rows, asked, most)
    table = charts.row_list(rows.without_unseen(), found, features, LISTED_ROWS)
    heading = "Node's validation rows" if node else "Validation rows"
    return (heading, table), node_links(fit, rows.take(found[:LISTED_ROWS]))
