"""The estimates that a pruner weighed at one node."""

from markupsafe import Markup

from dtree_lab.learn.fit import Action, Method, Review
from dtree_lab.learn.prune import ALLOWANCE
from dtree_lab.views.charts import bar, bar_table
from dtree_lab.views.theme import ACCENT, FAINT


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
        return 4  # impurity a row, where the other methods count errors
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
        length = bar(errors / most, ACCENT if taken else FAINT)
        lines.append((name, length, f"{errors:.{digits}f}", "★" if taken else ""))
    return bar_table(lines)
