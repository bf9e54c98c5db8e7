"""Any model beside its table: zoom, open folded nodes, and click a node or a rule for its rows."""

import math
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from markupsafe import Markup

from dtree_lab.api.ensembles import Boosted, RuleSet
from dtree_lab.api.learning import id3
from dtree_lab.api.model import Model
from dtree_lab.api.tree import Tree
from dtree_lab.data.builtin import load
from dtree_lab.data.columns import UNSEEN
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import plural
from dtree_lab.labs.controls import Controls, slider
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.panels import (
    bold_first,
    decision_on,
    features_to_list,
    node_panels,
    what_it_does,
    where_it_is,
)
from dtree_lab.labs.scene import Click, Event, Panel, Scene, Set, State
from dtree_lab.learn.algorithm import Decision
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.routing import RowsAtNodes
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import Array
from dtree_lab.views import charts, words
from dtree_lab.views.markup import NBSP, html_table, join, table_row, tag
from dtree_lab.views.outline import outline
from dtree_lab.views.theme import chip, ems, legend
from dtree_lab.views.tree_svg import Highlights, tree_svg

LISTED_ROWS, LISTED_RULES, LISTED_FEATURES = 7, 8, 3
READABLE_WIDTH = 1000  # of a drawing that keeps its labels on a small screen
NAMES_ROOM = 15  # ems, for the features' names beside the class
FIRST_SHOWN, MOST_SHOWN = 15, 200  # nodes, besides those that were clicked open


@dataclass(frozen=True, kw_only=True)
class ExploreState(State):
    trial: int = 1
    size: int  # how many nodes to draw, or which page of rules
    feature: int = -1  # whose working is shown, if not the node's own
    rows_page: int = 1


@public
class ExploreLab(Lab[ExploreState]):
    """Look around a model of any size. Click a node or a rule to see the rows that reach it.

    Args:
        model: A tree, a rule set or a boosted model. Without one, ID3's tree of the table.
        table: The rows to send through it, with their class. Without one, the watermelon table.

    Example:
        >>> import dtree_lab as dl
        >>> table = dl.load("tennis")
        >>> dl.labs.explore(dl.c45(table), table)
        At the root (5 no, 9 yes): The tree asks about outlook.
    """

    MAIN = "size"

    def __init__(
        self, model: Any = None, table: Table | None = None, **options: Unpack[ColumnOptions]
    ) -> None:
        if model is None:
            table = load("watermelon") if table is None else table
            model = id3(table, **options)
        if not isinstance(model, Model) or table is None:
            raise ValueError(
                "Give a model and then its table, as in explore(dl.c45(table), table)."
            )
        self.model = model
        self._data = data = model.labelled(table, options)
        if not data.schema.target.is_numeric and (data.labels == UNSEEN).any():
            name = data.row_names[(data.labels == UNSEEN).argmax()]
            raise ValueError(f"Row {name} has a class that this model never saw.")
        self._members: list[Any] = model.trials if isinstance(model, Boosted) else [model]
        size = min(self._max_size(1), FIRST_SHOWN) if isinstance(self._members[0], Tree) else 1
        while size > 3 and _width(self._members[0], size) > READABLE_WIDTH:
            size -= 1
        super().__init__(ExploreState(size=size))

    def controls(self, state: ExploreState) -> Controls:
        label = "nodes shown" if isinstance(self._members[0], Tree) else "page of rules"
        controls = {"size": slider(label, state.size, 1, self._max_size(state.trial))}
        if len(self._members) > 1:
            controls["trial"] = slider("trial", state.trial, 1, len(self._members))
        n_pages = max(math.ceil(len(self._rows(state).placed) / LISTED_ROWS), 1)
        return controls | {"rows_page": slider("page of rows", state.rows_page, 1, n_pages)}

    def update(self, state: ExploreState, event: Event) -> ExploreState:
        match event:
            case Set("trial", trial):
                return ExploreState(trial=trial, size=min(state.size, self._max_size(trial)))
            case Click("node" | "rule", picked):
                return replace(state, picked=picked, feature=-1, rows_page=1)
            case Click("folded", node) if node >= 0:
                state = self.update(state, Click("node", node))
        return super().update(state, event)

    def draw(self, state: ExploreState) -> Scene:
        model, rows, picked = self._members[state.trial - 1], self._rows(state), state.picked or 0
        listed = np.sort(rows.placed.rows)[(state.rows_page - 1) * LISTED_ROWS :][:LISTED_ROWS]
        if isinstance(model, Tree):
            return self._tree_scene(state, model.fitted, rows, listed)
        page = range(model.n_rules)[(state.size - 1) * LISTED_RULES :][:LISTED_RULES]
        lines = (_rule_line(model, place, place == picked) for place in page)
        said = f"Rule {picked + 1} fits {words.mix(rows)}." if page else "There are no rules."
        said += f" If no rule fits, the answer is {model.default}."
        asked = [c.feature for rule in model.chosen[picked:][:1] for c in rule.conditions]
        table = html_table(["", "if", "then", "confidence"], lines)
        panels = [(model.size(), table), self._row_panel(rows, listed, asked)]
        hint = "Click a rule to see the rows that it fits."
        return Scene(said, said, panels, "'a' 1fr 'b' 14em / 1fr", hint=hint, clicks=["rule"])

    def _tree_scene(
        self, state: ExploreState, fit: FittedTree, rows: Subset, listed: Array
    ) -> Scene:
        nodes, schema, node = fit.nodes, fit.schema, state.picked or 0
        way = nodes.way_to(node)
        at, said = where_it_is(fit, node, rows), what_it_does(fit, node)
        boxes = outline(fit, state.size, through={*way[:-1], *state.unfolded})
        decision = self.recall(self._decision, state.trial, node)
        shown = state.feature if state.feature >= 0 else int(nodes.feature[node])
        sums, links = node_panels(fit, rows, self._data.take(listed), shown, decision)
        drawn = tree_svg(boxes, schema.classes, Highlights(node, dict.fromkeys(way, "")))
        is_wide = drawn.width > 1.5 * drawn.height
        key = join([legend(schema.classes), boxes[0].measure.key], f" {NBSP} ")
        features = nodes.feature[way[::-1]].tolist()
        return Scene(
            bold_first(at, said),
            f"{at} {said}",
            [(key, drawn), self._row_panel(rows, listed, features), *sums],
            "'a a' 1fr 'b cd' 14em / 1fr 1fr" if is_wide else "'a b' 14em 'a cd' 1fr / 1fr 30em",
            "'a' 1fr 'bcd' minmax(14em,auto) / 1fr",
            hint="Click a node, or a dashed node to open it. Zoom with + and −, then drag to move.",
            clicks=["node", "feature"],
            links=links,
        )

    def _row_panel(self, rows: Subset, listed: Array, first: list[int]) -> Panel:
        features = features_to_list(rows.data, first, LISTED_FEATURES)
        if sum(ems(str(rows.data.schema.names[feature])) for feature in features) > NAMES_ROOM:
            features.pop()
        table = charts.row_list(rows.data, listed, features, LISTED_ROWS)
        return f"{plural(len(rows.placed), 'row')} of the table", table

    def _max_size(self, trial: int) -> int:
        member = self._members[trial - 1]
        if isinstance(member, Tree):
            return int(min(member.n_nodes, MOST_SHOWN))
        return max(math.ceil(int(member.n_rules) / LISTED_RULES), 1)

    def _rows(self, state: ExploreState) -> Subset:
        return self.recall(self._reaching, state.trial, state.picked or 0)

    def _reaching(self, trial: int, picked: int) -> Subset:
        model, data = self._members[trial - 1], self._data
        if isinstance(model, Tree):
            return Subset.reaching(model.fitted, data, picked)
        fits = model.matches(data.cells)[picked] if model.n_rules else True
        return Subset(data.without_unseen(), RowsAtNodes.at_root(data.weights * fits))

    def _decision(self, trial: int, node: int) -> Decision:
        rows = self.recall(self._reaching, trial, node)
        return decision_on(rows, self._members[trial - 1].fitted.algorithm)


def _rule_line(model: RuleSet, place: int, is_picked: bool) -> Markup:
    rule, number = model.chosen[place], tag("b" if is_picked else "span", place + 1)
    premise = tag("div", words.where(model.schema, rule.conditions), class_="dl-wraps")
    cells = [number, premise, chip(rule.label, model.classes), f"{rule.confidence:.3f}"]
    return table_row(cells, data_rule=place)


def _width(tree: Any, size: int) -> float:
    return tree_svg(outline(tree.fitted, size), tree.classes).width
