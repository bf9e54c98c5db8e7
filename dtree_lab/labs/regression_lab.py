"""Drag the points and the depth, and the staircase, the residuals and the tree follow."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from dtree_lab.api import arguments
from dtree_lab.api.generating import generate
from dtree_lab.api.learning import learn
from dtree_lab.api.tree import Tree
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import leaves, plural
from dtree_lab.labs import points
from dtree_lab.labs.controls import Controls, dropdown, slider
from dtree_lab.labs.edited_table import CLASS, EditedTable, open_table
from dtree_lab.labs.panels import bold_first, drawing, node_panels
from dtree_lab.labs.scene import Drag, Event, Scene
from dtree_lab.labs.table_editor import TableLab, TableState
from dtree_lab.learn.cart import CART, SQUARED_ERROR
from dtree_lab.learn.fit import FittedTree
from dtree_lab.measures import Array
from dtree_lab.views import charts, words
from dtree_lab.views.markup import INK, Picture, tag
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, CHANGED

DEEPEST = 8


@dataclass(frozen=True, kw_only=True)
class RegressionState(TableState):
    feature: int
    depth: int


@public
class RegressionLab(TableLab[RegressionState]):
    """A regression tree of one numeric feature, drawn as a staircase through the points.

    Args:
        table: The table to edit, with an amount in its last column. Without one, a noisy wave.
        feature: The one numeric feature that the tree may ask about. Without one, the first.
        depth: The depth limit to start with, from 0 to 8.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.regression(dl.load("staircase"), depth=1)
        The tree has 2 leaves. Its mean squared error on these rows is 0.3359.
    """

    MAIN = "depth"
    SHAPE = ("table", "feature", "depth")

    def __init__(
        self,
        table: Table | None = None,
        feature: Hashable = None,
        depth: int = 2,
        **options: Unpack[ColumnOptions],
    ) -> None:
        arguments.number("depth=", depth, 0, DEEPEST, whole=True)
        wave = generate("wave", rows=16, noise=0.15, seed=26)
        edited = open_table(table, wave, options, amounts=True)
        across = points.numeric_feature(edited.schema, feature)
        super().__init__(RegressionState(edited, feature=across, depth=int(depth)))

    def controls(self, state: RegressionState) -> Controls:
        controls = {"depth": slider("depth limit", state.depth, 0, DEEPEST)}
        if len(state.schema.features) > 1:
            features = points.numeric_options(state.schema)
            controls["feature"] = dropdown("ask only about", state.feature, features)
        return controls

    def update(self, state: RegressionState, event: Event) -> RegressionState:
        match event:
            case Drag("point", x, y, row):
                place = {state.feature: x, CLASS: y}
                table = points.dragged(self.opening.table, state.table, row, place)
                return replace(state, table=table)
        return super().update(state, event)

    def tree_of(self, state: RegressionState) -> Tree:
        return self.recall(_tree, state.table, state.feature, state.depth)

    def picture(self, state: RegressionState) -> Scene:
        known = replace(state, table=_known_rows(state.table, state.feature))
        if known.table.is_empty:
            note = f"No row has a value of {known.schema.names[0]}, so there is nothing to draw."
            return Scene(note, note)
        tree, node = self.tree_of(state), state.picked or 0
        fit, nodes = tree.fitted, tree.fitted.nodes
        rows, held, on_screen = known.at_node(fit, node)
        error = nodes.sum_over_leaves(nodes.squared_error)[0] / len(rows.data)
        said = [
            f"The tree has {leaves(tree.n_leaves)}.",
            f"Its mean squared error on these rows is {words.mean(error, error)}.",
        ]
        if n_missing := state.table.copies.sum() - len(rows.data):
            said.append(f"It leaves out {plural(n_missing, 'row')} with a missing value.")
        if node:
            said.append(f"The marked node has {words.mix(rows)}.")
        (_, (_, sums)), links = node_panels(fit, rows, on_screen, 0, fit.growth.decision(node))
        most = 13 if tree.depth <= 3 else 9  # nodes, so that their labels fit
        staircase, residuals = self._plots(state, fit)
        panels = [
            ("The rows, and what the tree predicts", staircase),
            ("Residuals", residuals),
            ("Tree", drawing(fit, state, most)),
            ("Working", sums),
        ]
        return Scene(
            bold_first(*said),
            " ".join(said),
            panels,
            "'a bd' 6fr 'c c' 5fr / 3fr 2fr",
            "'a' 1fr 'bcd' 1fr / 1fr",
            hint="Drag a point to edit its row. Click a node to see its rows and its working.",
            clicks=["node"],
            links=links,
            held=held,
        )

    def _plots(self, state: RegressionState, fit: FittedTree) -> tuple[Picture, Picture]:
        rows = points.plotted(state, state.feature)
        x, y, no_class = rows.cells[state.feature], rows.labels, np.zeros(len(rows), np.intp)
        predicted, sizes = fit.predict(x[None]), points.radii(rows.weights)
        across, up = (
            points.limits(self.opening.table, state.table, n) for n in (state.feature, CLASS)
        )
        top = Plot(Axes(across, up, 440, 280), fit.schema.names[0], fit.schema.target.name)
        if state.picked:
            points.frame_node(top, fit.nodes, state.picked)
        _sticks(top, x, predicted, y)
        top.rows(x, y, no_class, (), sizes, rows.row_names, "point")
        top.line(*_staircase(fit, across), ACCENT, 3, pointer_events="none")
        if shown := points.how_many_shown(len(rows), state.table):
            top.label(across[1], up[1], shown, "end")

        half = (up[1] - up[0]) / 2  # holds still, so that the residuals are seen to shrink
        reach = half * charts.steady(max(abs(y - predicted).max() / half, 1))
        bottom = Plot(Axes(across, (-reach, reach), 340, 240), fit.schema.names[0], "residual")
        bottom.line(across, (0, 0), INK, 1)
        _sticks(bottom, x, np.zeros(len(x)), y - predicted)
        bottom.rows(x, y - predicted, no_class, (), 0.7 * sizes, rows.row_names)
        return (
            top.picture("The rows as points, and the tree's predictions as a staircase"),
            bottom.picture("Each row's amount minus the tree's prediction"),
        )


def _known_rows(table: EditedTable, feature: int) -> EditedTable:
    """With only this feature, and no copy of a row that lacks it."""
    is_known = ~np.isnan(table.lines.cells[feature])
    return replace(table.select([feature]), copies=table.copies * is_known)


def _tree(table: EditedTable, feature: int, depth: int) -> Tree:
    data = _known_rows(table, feature).data
    if not len(data):
        raise ValueError(f"No row has a value of {data.schema.names[0]}, so there is no tree.")
    return learn(data, CART(SQUARED_ERROR, max_depth=depth))


def _staircase(fit: FittedTree, across: tuple[float, float]) -> tuple[Array, Array]:
    """The corners of the prediction. It stays flat beyond the rows."""
    cuts = np.sort(fit.nodes.threshold[fit.nodes.inner_nodes()])
    edges = np.array([across[0], *cuts, across[1]])
    return edges.repeat(2)[1:-1], fit.predict(edges[None, 1:]).repeat(2)


def _sticks(plot: Plot, x: Array, start: Array, end: Array) -> None:
    across, up, to = (part.tolist() for part in (*plot.at(x, start), plot.at(x, end)[1]))
    way = "".join(map("M{:.1f} {:.1f}V{:.1f}".format, across, up, to))
    thickness = 2 if len(x) <= 40 else 0.6
    plot.marks.append(tag("path", d=way, stroke=CHANGED, stroke_width=thickness))
