"""Drag a cut along a number, and see the boxes that a tree of cuts draws on the plane."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from dtree_lab.api.tree import Tree
from dtree_lab.data.columns import show_number
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import plural
from dtree_lab.labs import points
from dtree_lab.labs.controls import Controls, dropdown, slider
from dtree_lab.labs.edited_table import EditedTable, open_table
from dtree_lab.labs.panels import (
    bold_first,
    drawing,
    node_links,
    term_links,
    with_legend,
    working_panel,
)
from dtree_lab.labs.scene import Drag, Event, News, Scene, Set
from dtree_lab.labs.table_editor import TableLab, TableState, grown
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import TIE, Array, first_best
from dtree_lab.views import charts, working
from dtree_lab.views.markup import Picture
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, FAINT
from dtree_lab.views.writer import Writer

DEEPEST, MOST_NODES, MOST_DOTS = 8, 15, 40
LANES = 0.3  # the room for the rows under the curve, as a share of its height


@dataclass(frozen=True, kw_only=True)
class ThresholdState(TableState):
    feature: int
    other: int  # up the plane; the same as `feature` if the table has no second number
    cut: int = 1  # which candidate, counted from 1
    depth: int = 3


@public
class ThresholdLab(TableLab[ThresholdState]):
    """The gain of every cut on a number, and the boxes that a tree draws on the plane.

    Args:
        table: The table to edit. Without one, the golf table.
        feature: The numeric feature to cut. Without one, the first.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.threshold(dl.load("golf"), "humidity")
        humidity <= 67.5 gains 0.048. Of 8 candidates, the best gains 0.102.
    """

    MAIN = "cut"
    SHAPE = ("table", "feature", "other", "depth")

    def __init__(
        self, table: Table | None = None, feature: Hashable = None, **options: Unpack[ColumnOptions]
    ) -> None:
        edited = open_table(table, "golf", options)
        first = points.numeric_feature(edited.schema, feature)
        other = next((index for _, index in points.numeric_options(edited.schema, first)), first)
        super().__init__(ThresholdState(edited, feature=first, other=other))

    def controls(self, state: ThresholdState) -> Controls:
        controls = {
            "feature": dropdown("cut", state.feature, points.numeric_options(state.schema)),
            "cut": slider("candidate", state.cut, 1, max(len(self._cuts(state)[0]), 1)),
        }
        if others := points.numeric_options(state.schema, state.feature):
            controls["other"] = dropdown("against", state.other, others)
        return controls | {"depth": slider("depth", state.depth, 1, DEEPEST)}

    def update(self, state: ThresholdState, event: Event) -> ThresholdState:
        match event:
            case Set("feature", feature) if feature == state.other:
                return replace(state, feature=feature, other=state.feature)
            case Drag("cut", x, _, _, key):
                return replace(state, cut=state.cut + key if key else self._nearest(state, x))
            case Drag("point", x, y, row):
                place = {state.other: y, state.feature: x}
                table = points.dragged(self.opening.table, state.table, row, place)
                return replace(state, table=table)
        return super().update(state, event)

    def settle(self, old: ThresholdState, new: ThresholdState) -> ThresholdState:
        """An edit leaves the cut as near as it can to where it was."""
        if old.table != new.table and len(cuts := self._cuts(old)[0]):
            new = replace(new, cut=self._nearest(new, cuts[old.cut - 1]))
        return replace(super().settle(old, new), cut=max(min(new.cut, len(self._cuts(new)[0])), 1))

    def compare(self, before: ThresholdState, state: ThresholdState) -> News:
        (old, old_gains), (new, new_gains) = self._cuts(before), self._cuts(state)
        if not (len(old) and len(new)) or old[first_best(old_gains)] == new[first_best(new_gains)]:
            return News()
        was, now = float(old[first_best(old_gains)]), float(new[first_best(new_gains)])
        return News(f"The best cut has moved from {show_number(was)} to {show_number(now)}.")

    def picture(self, state: ThresholdState) -> Scene:
        (cuts, gains), schema, at = self._cuts(state), state.schema, state.cut - 1
        name = schema.names[state.feature]
        if not len(cuts):
            note = f"{name} needs two different values before it can be cut."
            return Scene(note, note)
        said = f"{name} <= {show_number(cuts[at])} gains {gains[at]:.3f}."
        any_cut = replace(state, cut=1)  # what is drawn from this is reused as the cut moves
        fit, pair = self._tree(state).fitted, replace(state, table=state.table.select(_pair(state)))
        rows, held, on_screen = pair.at_node(fit, state.picked or 0)
        split = Subset.whole(rows.data).split(0, float(cuts[at]))
        sums = working.of_split(Writer(schema.classes, digits=3, most_terms=6), split)
        curve = self.recall(self._curve, any_cut).copy()
        curve.handle("cut", x=cuts[at], title="The cut")
        curve.dot(cuts[at], gains[at], ACCENT, pointer_events="none")
        panels = [
            (with_legend("Gain", schema.classes), curve.picture("The gain of each cut")),
            working_panel(sums, terse=True, title="Working"),
            ("Tree", self.recall(self._drawing, any_cut)),
        ]
        grids = "'a c' 1fr 'b b' auto / 1fr 1fr", "'a' 1fr 'bc' 1fr / 1fr"
        if state.other != state.feature:
            heading, plane = self.recall(self._plane, any_cut)
            plane = plane.copy()
            plane.line((cuts[at], cuts[at]), plane.axes.y, ACCENT, 2, True, pointer_events="none")
            panels.append((heading, plane.picture(heading)))
            grids = "'a d' 1fr 'b c' minmax(10em,1fr) / 1fr 1fr", "'a' 4fr 'dbc' 5fr / 1fr"
        return Scene(
            bold_first(said, _verdict(gains, at)),
            f"{said} {_verdict(gains, at)}",
            panels,
            *grids,
            hint="Drag the purple cut. Drag a point to edit its row. Click a node to see its rows.",
            clicks=["node"],
            links=node_links(fit, on_screen) | term_links(split, on_screen),
            held=held,
        )

    def _cuts(self, state: ThresholdState) -> tuple[Array, Array]:
        return self.recall(_cuts, state.table, state.feature)

    def _nearest(self, state: ThresholdState, x: float) -> int:
        cuts = self._cuts(state)[0]
        return int(abs(cuts - x).argmin()) + 1 if len(cuts) else 1

    def _curve(self, state: ThresholdState) -> Plot:
        (cuts, gains), rows = self._cuts(state), points.plotted(state, state.feature)
        top = charts.steady(max(1.1 * gains.max(), 0.1))
        ticks = tuple(np.arange(0, top * 1.001, round(top / 4, 1) or round(top / 2.5, 2)).round(2))
        across = points.limits(self.opening.table, state.table, state.feature)
        axes = Axes(across, (-LANES * top, top), 400, 240, y_ticks=ticks)
        plot = Plot(axes, state.schema.names[state.feature], "gain")
        shown = np.union1d(np.linspace(0, len(cuts) - 1, 300).round().astype(int), gains.argmax())
        plot.line(cuts[shown], gains[shown], FAINT, 2)
        for cut, gain in zip(cuts, gains, strict=True) if len(cuts) <= MOST_DOTS else ():
            plot.dot(cut, gain, FAINT, 3)
        lanes = -LANES * top * (rows.labels + 1) / (rows.n_classes + 1)  # one for each class
        is_alone = state.other == state.feature  # then there is no plane to drag them on
        names = rows.row_names if is_alone or len(rows) <= MOST_DOTS else None
        x, drag = rows.cells[state.feature], "point" if is_alone else None
        plot.rows(x, lanes, rows.labels, state.schema.classes, 4.5, names, drag, "x")
        return plot

    def _plane(self, state: ThresholdState) -> tuple[str, Plot]:
        tree, rows = self._tree(state), points.plotted(state, *_pair(state))
        across, up = (points.limits(self.opening.table, state.table, f) for f in _pair(state))
        plot = Plot(Axes(across, up, 400, 280), *tree.fitted.schema.names)
        charts.shade_regions(plot, tree.fitted)
        if state.picked:
            points.frame_node(plot, tree.fitted.nodes, state.picked)
        (x, y), sizes = rows.cells[_pair(state)], points.radii(rows.weights)
        plot.rows(x, y, rows.labels, state.schema.classes, sizes, rows.row_names, "point")
        shown = points.how_many_shown(len(rows), state.table)
        return f"{plural(tree.n_leaves, 'box', 'boxes')} {shown}".strip(), plot

    def _tree(self, state: ThresholdState) -> Tree:
        return self.recall(grown, state.table, ID3(max_depth=state.depth), tuple(_pair(state)))

    def _drawing(self, state: ThresholdState) -> Picture:
        return drawing(self._tree(state).fitted, state, MOST_NODES)


def _pair(state: ThresholdState) -> list[int]:
    return list(dict.fromkeys([state.feature, state.other]))


def _cuts(table: EditedTable, feature: int) -> tuple[Array, Array]:
    """Each candidate, and its gain."""
    if table.is_empty:
        return np.zeros(0), np.zeros(0)
    return Subset.whole(table.data).cuts(feature)


def _verdict(gains: Array, at: int) -> str:
    is_best = gains >= gains.max() - TIE
    if not is_best[at]:
        return f"Of {len(gains):,} candidates, the best gains {gains.max():.3f}."
    if is_best.sum() > 1:
        return f"That is the best gain. Of {len(gains):,} candidates, {is_best.sum():,} have it."
    return f"That is the best of {plural(len(gains), 'candidate')}."
