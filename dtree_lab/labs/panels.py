"""The panels that several labs show: a tree, and one node's rows, ranking and arithmetic."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from dtree_lab.data.dataset import Dataset
from dtree_lab.data.wording import plural, show_weight
from dtree_lab.labs.scene import Links, Panel, State
from dtree_lab.learn.algorithm import Algorithm, Decision, Outcome
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.subset import Split, Subset
from dtree_lab.views import charts, words, working
from dtree_lab.views.formula import Working
from dtree_lab.views.markup import NBSP, Picture, join, row_id, tag
from dtree_lab.views.outline import MOST_IN_A_LAB, outline
from dtree_lab.views.theme import legend
from dtree_lab.views.tree_svg import Highlights, tree_svg
from dtree_lab.views.writer import Writer

LISTED_FEATURES = 4


def decision_on(rows: Subset, algorithm: Algorithm) -> Decision:
    """Scored on the rows that reach a node now, which may not be those that it was grown on."""
    return rows.decision(algorithm) if len(rows.placed) > 1 else Decision(Outcome.TOO_SMALL)


def what_it_does(fit: FittedTree, node: int) -> str:
    if fit.nodes.feature[node] == LEAF:
        return f"This leaf answers {words.said(fit, fit.labels()[node])}."
    return f"The tree asks about {fit.schema.names[fit.nodes.feature[node]]}."


def where_it_is(fit: FittedTree, node: int, rows: Subset) -> str:
    return f"At {words.where(fit.schema, fit.nodes.conditions(node), most=2)} ({words.mix(rows)}):"


def features_to_list(data: Dataset, asked: Iterable[int], most: int) -> list[int]:
    """Those that were asked about, before the others."""
    return [int(f) for f in dict.fromkeys([*asked, *range(len(data.cells))]) if f >= 0][:most]


def node_view(
    fit: FittedTree, data: Dataset, node: int, most: int = 6, feature: int = -1
) -> tuple[list[Panel], Links]:
    """Three panels, with at most so many rows, and what pointing lights."""
    rows, asked = Subset.grown_at(fit, data, node), fit.nodes.feature[fit.nodes.way_to(node)[::-1]]
    here, weight = np.sort(rows.placed.rows), float(rows.counts.sum())
    features = sorted(features_to_list(data, asked, LISTED_FEATURES))
    listed, on_screen = charts.row_list(data, here, features, most), data.take(here[:most])
    if show_weight(weight) != show_weight(len(here)):
        listed += tag("i", f"Their weights here add up to {show_weight(weight)}.")
    sums, links = node_panels(fit, rows, on_screen, feature if feature >= 0 else int(asked[0]))
    return [(f"{plural(len(here), 'row')} here", listed), *sums], links


def node_panels(
    fit: FittedTree,
    rows: Subset,
    on_screen: Dataset,
    feature: int,
    decision: Decision | None = None,
) -> tuple[list[Panel], Links]:
    """The ranking, the working for a feature (the best, if it is negative), and what lights up."""
    schema, algorithm, links = rows.data.schema, fit.algorithm, node_links(fit, on_screen)
    writer = Writer(schema.classes, algorithm.criterion, digits=3, most_terms=6)
    heading = f"Each feature's {words.WORDING[algorithm.criterion].score}"
    if not len(rows.placed):
        return [(heading, "No row comes here."), ("Working", "There is nothing to count.")], links
    decision = decision or decision_on(rows, algorithm)
    if decision.candidates is None:
        own = working_panel(working.of_node(writer, rows))
        return [(heading, "No feature is scored at this node."), own], links
    shown = feature if feature >= 0 else int(decision.candidates.score.argmax())
    ranking = charts.ranking(decision, schema, algorithm, shown, most=7)
    sums = working.of_candidate(writer, rows, decision, shown, algorithm)
    links |= term_links(rows.candidate(shown, decision), on_screen)
    return [(heading, ranking), working_panel(sums, terse=True)], links


def bold_first(first: str, *rest: Any) -> Markup:
    """A caption of several sentences."""
    return join([tag("b", first), *rest], " ")


def with_legend(heading: str, classes: Sequence[Any]) -> Markup:
    return join([heading, legend(classes)], f" {NBSP} ")


def drawing(
    fit: FittedTree, state: State, most: int, marks: Highlights | None = None, narrow: bool = False
) -> Picture:
    """About `most` nodes of a tree, besides those that are lit or were clicked open."""
    marks = marks or Highlights(state.picked or None)
    boxes = outline(fit, most, 0, {*list(marks.lit)[:MOST_IN_A_LAB], *state.unfolded}, narrow)
    return tree_svg(boxes, fit.schema.classes, marks)


def working_panel(working: Working, terse: bool = False, title: str = "") -> Panel:
    """The arithmetic. A terse panel leaves out the sentences."""
    look = "dl-working dl-terse" if terse else "dl-working"
    return title or working.title, tag("div", working.to_html(), class_=look)


def node_links(fit: FittedTree, rows: Dataset) -> Links:
    """The rows that pass each node. Give only the rows that are on screen."""
    ids, links = [row_id(name) for name in rows.row_names], Links()
    visits = fit.visits(rows.cells)
    for row, node in zip(visits.rows.tolist(), visits.at.tolist(), strict=True):
        links.setdefault(f"node {node}", []).append(ids[row])
        links.setdefault(f"branch {node}", []).append(ids[row])
    return links


def term_links(split: Split, rows: Dataset) -> Links:
    """The rows that each term of a split's working counts. Give the node's rows on screen."""
    links = Links()
    for branch, condition in enumerate(split.branches):
        for row in condition.holds(rows.cells).nonzero()[0].tolist():
            label = "*" if rows.schema.target.is_numeric else rows.labels[row]
            for term in dict.fromkeys([f"{branch},{label}", f"{branch},*", f"*,{label}", "*,*"]):
                links.setdefault(f"term {term}", []).append(row_id(rows.row_names[row]))
    return links
