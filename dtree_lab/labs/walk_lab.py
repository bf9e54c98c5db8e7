"""Answer a tree's questions, and see the path light up."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Unpack

import pandas as pd

from dtree_lab.api.learning import learn
from dtree_lab.api.tree import Tree
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import leaves
from dtree_lab.labs.controls import Controls, button, dropdown, feature_options, slider, toggles
from dtree_lab.labs.edited_table import open_table
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.panels import drawing, node_view, what_it_does, with_legend
from dtree_lab.labs.scene import Click, Event, Scene, Set, State
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.nodes import LEAF
from dtree_lab.views import path, words
from dtree_lab.views.markup import join, tag
from dtree_lab.views.outline import MOST_IN_A_LAB
from dtree_lab.views.theme import clip
from dtree_lab.views.tree_svg import Highlights

BEST = -1
MOST_ANSWERS, MOST_ROWS = 8, 17


@dataclass(frozen=True, kw_only=True)
class WalkState(State):
    root: int  # the first question's feature, or BEST
    row: int = 0  # the row followed, counted from 1
    node: int = 0


@public
class WalkLab(Lab[WalkState]):
    """Walk down a tree by answering its questions, or follow one of the table's rows.

    Args:
        table: The table that the tree learns from. Without one, the date table.
        root: The feature of the first question. Without one, the best.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.walk(dl.load("tennis"))
        5 leaves, depth 2. At the root: The tree asks about outlook.
    """

    MAIN = "row"

    def __init__(
        self, table: Table | None = None, root: Hashable = None, **options: Unpack[ColumnOptions]
    ) -> None:
        self.data = open_table(table, "date", options).data
        super().__init__(WalkState(root=BEST if root is None else self.data.schema.place(root)))

    @property
    def table(self) -> pd.DataFrame:
        return self.data.to_frame()

    @property
    def tree(self) -> Tree:
        return self._tree(self.state)

    def controls(self, state: WalkState) -> Controls:
        schema, nodes = self.data.schema, self._tree(state).fitted.nodes
        controls = {
            "root": dropdown(
                "first question", state.root, [("the best", BEST), *feature_options(schema)]
            ),
            "row": slider("follow row", state.row, 0, len(self.data)),
            "back": button("Back", state.node > 0),
            "again": button("Start again", state.node > 0),
        }
        # A leaf keeps the answers of the last question, so that you can change your mind.
        if questions := [n for n in nodes.way_to(state.node) if nodes.feature[n] != LEAF]:
            asking = questions[-1]
            feature, children = schema.features[nodes.feature[asking]], nodes.children_of(asking)
            options = [
                (clip(words.answer(feature, nodes.condition(asking, child), short=True), 10), child)
                for child in children[:MOST_ANSWERS]
            ]
            chosen = state.node if state.node in children[:MOST_ANSWERS] else None
            controls["answer"] = toggles(f"{clip(feature.name, 12)}?", chosen, options)
        return controls

    def update(self, state: WalkState, event: Event) -> WalkState:
        match event:
            case Set("root", root):
                return self._follow(WalkState(root=root), state.row)
            case Set("row", row):
                return self._follow(state, row)
            case Set("answer", int(node)) | Click("branch" | "node", node) if node >= 0:
                return replace(state, node=node, row=0)
            case Set("back"):
                way = self._tree(state).fitted.nodes.way_to(state.node)
                return replace(state, node=way[-2] if state.node else 0, row=0)
            case Set("again"):
                return replace(state, node=0, row=0)
        return super().update(state, event)

    def draw(self, state: WalkState) -> Scene:
        tree, schema, node = self._tree(state), self.data.schema, state.node
        fit, way = tree.fitted, tree.fitted.nodes.way_to(node)
        at = f"At {words.where(schema, fit.nodes.conditions(node), most=4)}:"
        if state.row:
            at = f"Row {self.data.row_names[state.row - 1]}. {at}"
        if fit.nodes.feature[node] == LEAF:
            answer = words.said(fit, fit.labels()[node])
            now = f"This leaf predicts {schema.target.name} = {answer}."
        else:
            now = what_it_does(fit, node)
            now += " That value is missing in this row." if state.row else ""
        size = f"{leaves(tree.n_leaves)}, depth {tree.depth}"
        marks = Highlights(node, dict.fromkeys(way, ""), dim_others=fit.nodes.feature[node] == LEAF)
        heading = with_legend(f"The tree: {size}", schema.classes)
        panels, links = node_view(fit, self.data, node, MOST_ROWS)
        return Scene(
            join([at, tag("b", now)], " "),
            f"{size}. {at} {now}",
            [(heading, drawing(fit, state, MOST_IN_A_LAB, marks, narrow=True)), *panels],
            "'a bcd' 1fr / 1fr 34.5em",
            hint="Click a branch to take it. Point at a row to light its path.",
            clicks=["branch", "node"],
            links=links,
        )

    def _tree(self, state: WalkState) -> Tree:
        return self.recall(self._grown, state.root)

    def _grown(self, root: int) -> Tree:
        return learn(self.data, ID3(), {} if root == BEST else {(): root})

    def _follow(self, state: WalkState, row: int) -> WalkState:
        """Take a row's answers, as far as it has them."""
        fit = self._tree(state).fitted
        reached = path.visits(fit, self.data.cells[:, [row - 1]]) if row else {0: 1.0}
        return replace(state, row=row, node=[n for n in reached if reached[n] == 1][-1])
