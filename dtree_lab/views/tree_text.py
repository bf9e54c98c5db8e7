"""A tree as indented text, nested dictionaries or rules. None of it recurses."""

from collections.abc import Iterable, Iterator
from typing import Any

from dtree_lab.data.dataset import Schema
from dtree_lab.data.wording import listing, show_weight
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import LEAF, Condition
from dtree_lab.views import words


class Lines(list[str]):
    """A list of sentences that prints one to a line."""

    def __repr__(self) -> str:
        return "\n".join(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def lines(fit: FittedTree) -> Iterator[str]:
    """One line per branch. A leaf ends with its answer and (rows) or (rows/errors)."""
    nodes, labels = fit.nodes, fit.labels()
    for node, parent, depth in nodes.walk():
        leaf = _leaf(fit, node, labels[node]) if nodes.feature[node] == LEAF else ""
        if depth:
            branch = words.clause(fit.schema, nodes.condition(parent, node))
            yield "|   " * (depth - 1) + branch + (leaf and f": {leaf}")
        elif leaf:
            yield leaf


def as_dict(fit: FittedTree) -> Any:
    nodes, labels = fit.nodes, fit.labels().tolist()
    branches: dict[int, dict[Any, Any]] = {-1: {}}
    for node, parent, _ in nodes.walk():
        subtree = labels[node] if fit.is_regression else fit.schema.classes[labels[node]]
        if nodes.feature[node] != LEAF:
            branches[node] = {}
            subtree = {fit.schema.features[nodes.feature[node]].name: branches[node]}
        key = _key(fit.schema, nodes.condition(parent, node)) if node else None
        branches[parent][key] = subtree
    return branches[-1][None]


def rules(fit: FittedTree) -> Lines:
    """One rule per leaf."""
    labels = fit.labels()
    return Lines(
        rule(fit.schema, _tightest(conditions), _leaf(fit, node, labels[node]))
        for node, conditions in fit.nodes.paths()
        if fit.nodes.feature[node] == LEAF
    )


def rule(schema: Schema, conditions: Iterable[Condition], conclusion: str) -> str:
    premise = " AND ".join(words.clause(schema, condition) for condition in conditions)
    return f"{f'IF {premise} THEN' if premise else 'ALWAYS'} {schema.target.name} = {conclusion}"


def support(weight: float, errors: float) -> str:
    return show_weight(weight) + ("" if show_weight(errors) == "0" else f"/{show_weight(errors)}")


def _tightest(conditions: Iterable[Condition]) -> Iterable[Condition]:
    """Of several tests on one feature, all that matters is the tightest on each side."""
    kept: dict[tuple[int, bool], Condition] = {}
    for new in conditions:
        old = kept.get((new.feature, new.above), new)
        if old.threshold is None or new.threshold is None:
            new = Condition(new.feature, tuple(code for code in new.values if code in old.values))
        elif (new.threshold > old.threshold) != new.above:
            new = old
        kept[new.feature, new.above] = new
    return kept.values()


def _leaf(fit: FittedTree, node: int, label: Any) -> str:
    counts, answer = fit.nodes.counts[node], words.said(fit, label)
    if fit.is_regression:
        return f"{answer} ({show_weight(counts.sum())})"
    rows = support(counts.sum(), counts.sum() - counts[label])
    if tied := words.tied_classes(counts, fit.schema.classes):
        return f"{answer} ({rows}, a tie of {listing(tied)})"
    return f"{answer} ({rows})"


def _key(schema: Schema, condition: Condition) -> Any:
    feature = schema.features[condition.feature]
    if feature.is_numeric:
        return words.answer(feature, condition)
    values = tuple(feature.categories[code] for code in condition.values)
    return values[0] if len(values) == 1 else values
