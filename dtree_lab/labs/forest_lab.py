"""See how much one resample changes a tree. Then add trees, and watch their vote settle."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from dtree_lab.api import arguments
from dtree_lab.api.generating import generate
from dtree_lab.api.importing import from_sklearn
from dtree_lab.api.tree import Tree
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import leaves, plural
from dtree_lab.labs import points
from dtree_lab.labs.controls import Controls, button, dropdown, slider, switch
from dtree_lab.labs.edited_table import open_table
from dtree_lab.labs.forest_votes import CELLS, MOST_TREES, Forest, fit_forest
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.panels import bold_first, drawing, with_legend
from dtree_lab.labs.scene import Click, Event, Scene, Set, State
from dtree_lab.measures import Array
from dtree_lab.views import charts, words
from dtree_lab.views.markup import INK, Picture, row_id, tag
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, FAINT, colour
from dtree_lab.views.tree_svg import Highlights

MOST_CLASSES, MOST_NODES = 20, 7
SHADES = 4  # from a vote that is split evenly to one in which all agree


@dataclass(frozen=True, kw_only=True)
class ForestState(State):
    feature: int
    other: int
    trees: int
    seed: int
    random_features: bool = True
    row: int | None = None  # if one was clicked


@public
class ForestLab(Lab[ForestState]):
    """scikit-learn's random forest on two numeric features, with one tree added at a time.

    Args:
        table: A table with two or more numeric features. Without one, a noisy circle.
            Rows that lack either value are left out, and at most 2,000 are taken.
        feature: The feature across the plane. Without one, the first numeric feature.
        other: The feature up the plane. Without one, the next.
        trees: How many trees to start with, from 1 to 100.
        seed: The same seed gives the same resamples.

    Example:
        >>> import dtree_lab as dl
        >>> lab = dl.labs.forest(trees=30)
        >>> len(lab.forest.estimators_)
        30
    """

    MAIN = "trees"
    SHAPE = ("feature", "other", "trees", "seed", "random_features")

    def __init__(
        self,
        table: Table | None = None,
        feature: Hashable = None,
        other: Hashable = None,
        trees: int = 1,
        seed: int = 0,
        **options: Unpack[ColumnOptions],
    ) -> None:
        arguments.number("trees=", trees, 1, MOST_TREES, whole=True)
        arguments.number("seed=", seed, 0, 10**9, whole=True)
        circle = generate("circle", rows=200, noise=0.05, seed=1)
        self._data = data = open_table(table, circle, options).data
        if data.n_classes > MOST_CLASSES:
            raise ValueError(f"This lab shows up to {MOST_CLASSES} classes, not {data.n_classes}.")
        taken = -1 if other is None else points.numeric_feature(data.schema, other)
        across = points.numeric_feature(data.schema, feature, but=taken)
        up = points.numeric_feature(data.schema, other, but=across)
        self._grown = lru_cache(2)(partial(Forest, data))  # too large for `recall` to keep many
        super().__init__(ForestState(feature=across, other=up, trees=int(trees), seed=int(seed)))

    @property
    def table(self) -> pd.DataFrame:
        """The rows and the two features that the forest learns from."""
        return self._forest(self.state).table.copy()

    @property
    def tree(self) -> Tree:
        """The latest tree."""
        forest = self._forest(self.state)
        return from_sklearn(forest.estimator[self.state.trees - 1], forest.table)

    @property
    def forest(self) -> Any:
        """scikit-learn's RandomForestClassifier, with the trees that have been added."""
        return fit_forest(self.table, self.state.trees, self.state.random_features, self.state.seed)

    def controls(self, state: ForestState) -> Controls:
        controls = {
            "trees": slider("trees", state.trees, 1, MOST_TREES),
            "add": button("Add a tree", state.trees < MOST_TREES),
            "resample": button("New resamples"),
            "random_features": switch("one random feature at each node", state.random_features),
        }
        if len(features := points.numeric_options(self._data.schema)) > 2:
            others = points.numeric_options(self._data.schema, state.feature)
            controls["feature"] = dropdown("across", state.feature, features)
            controls["other"] = dropdown("up", state.other, others)
        return controls

    def update(self, state: ForestState, event: Event) -> ForestState:
        match event:
            case Set("add"):
                return replace(state, trees=min(state.trees + 1, MOST_TREES))
            case Set("resample"):
                return replace(state, seed=state.seed + 1)
            case Set("feature", feature) if feature == state.other:
                return replace(state, feature=feature, other=state.feature)
            case Click("row", name):
                ids = [row_id(own) for own in self._forest(state).table.index[: charts.MOST_MARKS]]
                row = ids.index(str(name)) if str(name) in ids else None
                return replace(state, row=None if row == state.row else row)
        return super().update(state, event)

    def settle(self, old: ForestState, new: ForestState) -> ForestState:
        if (old.feature, old.other) != (new.feature, new.other):
            new = replace(new, row=None)
        return super().settle(old, new)

    def draw(self, state: ForestState) -> Scene:
        forest, last = self._forest(state), state.trees - 1
        tree = from_sklearn(forest.estimator[last], forest.table)
        classes, n_rows = tree.fitted.schema.classes, len(forest.table)
        said = _story(forest, last) if state.row is None else _row_story(forest, last, state.row)
        if n_rows < len(self._data):
            said.append(f"The lab uses {n_rows:,} of the {len(self._data):,} rows.")
        if n_rows > charts.MOST_MARKS:
            said.append(f"The pictures show {charts.MOST_MARKS} rows.")
        vote = forest.plane.copy()
        _shade_vote(vote, forest.cell_votes[last] / state.trees, classes)
        vote.marks += forest.row_marks
        alone = _alone(forest, last, tree, state.picked or 0)
        for plot in (alone, vote) if state.row is not None else ():
            x, y = forest.drawn[:, state.row]
            plot.dot(x, y, "none", 10, stroke=ACCENT, stroke_width=3)
        marks = Highlights(state.picked or None, number=state.trees)
        drawn = drawing(tree.fitted, state, MOST_NODES, marks)
        n_seen = np.count_nonzero(forest.copies[last])
        panels = [
            (
                f"Tree {state.trees} alone. Its resample has {n_seen:,} of the {n_rows:,} rows",
                alone.picture("The boxes of one tree. Rows outside its resample are faint"),
            ),
            (
                with_legend(f"The vote of {plural(state.trees, 'tree')}", classes),
                vote.picture("The vote across the plane. It is darker where more trees agree"),
            ),
            (f"Tree {state.trees} has {leaves(tree.n_leaves)}", drawn),
            ("Out-of-bag error", _error_curve(forest, last)),
        ]
        return Scene(
            bold_first(*said),
            " ".join(said),
            panels,
            "'a b' 4fr 'c d' 3fr / 1fr 1fr",
            hint="A larger point was drawn more often, and a faint one never. "
            "Click a point on the right for its votes, or a node for its box.",
            clicks=["node", "row"],
        )

    def _forest(self, state: ForestState) -> Forest:
        return self._grown(state.feature, state.other, state.random_features, state.seed)


def _story(forest: Forest, last: int) -> list[str]:
    wrong, n_rows = forest.oob_wrong[last], forest.oob_rows[last]
    said = ["No row is out of bag yet, so there is no out-of-bag error."]
    if n_rows:
        said = [
            f"With {plural(last + 1, 'tree')}, the out-of-bag error is {wrong / n_rows:.1%}.",
            f"That is {wrong:,} wrong of the {plural(n_rows, 'row')} that some tree did not see.",
        ]
    if last:
        votes = forest.cell_votes[max(last - 2, 0) : last + 1]
        singles = np.diff(votes, axis=0, prepend=0)[-2:].round(3).argmax(axis=2)
        differ, moved = (np.mean(a != b) for a, b in (singles, votes[-2:].argmax(axis=2)))
        said.append(f"Trees {last} and {last + 1} disagree on {differ:.0%} of the plane.")
        said.append(f"Tree {last + 1} changed the vote on {moved:.1%} of it.")
    return said


def _row_story(forest: Forest, last: int, row: int) -> list[str]:
    name, classes = forest.table.index[row], forest.estimator.classes_
    outputs = forest.outputs[: last + 1, row][forest.copies[: last + 1, row] == 0]
    said = [f"Row {name} has the class {classes[forest.labels[row]]}."]
    if not len(outputs):
        return [*said, "It is in every resample so far, so it has no out-of-bag vote."]
    return [
        *said,
        f"It is out of bag for {len(outputs)} of {plural(last + 1, 'tree')}.",
        f"Their votes: {words.class_counts(outputs.sum(axis=0), classes)}.",
    ]


def _alone(forest: Forest, last: int, tree: Tree, node: int) -> Plot:
    """One tree's boxes, with each row as large as its share of the resample."""
    plot, classes = forest.plane.copy(), tree.fitted.schema.classes
    charts.shade_regions(plot, tree.fitted)
    x, y = forest.drawn
    copies, labels = forest.copies[last, : len(x)], forest.labels[: len(x)]
    sizes = points.radii(copies)
    for rows, opacity in (copies == 0, 0.4), (copies > 0, 1):
        plot.rows(x[rows], y[rows], labels[rows], classes, sizes[rows])
        plot.marks[-1] = tag("g", plot.marks[-1], opacity=opacity)
    if node:
        points.frame_node(plot, tree.fitted.nodes, node)
    return plot


def _shade_vote(plot: Plot, shares: Array, classes: tuple[Any, ...]) -> None:
    """Tint each cell by its winner and its lead, and draw a line where the winner changes."""
    winner, ranked = shares.argmax(axis=1), np.sort(np.pad(shares, ((0, 0), (1, 0))))
    shade = ((ranked[:, -1] - ranked[:, -2]) * SHADES).astype(int).clip(0, SHADES - 1)
    looks, parts = winner * SHADES + shade, []
    starts = np.flatnonzero(
        (np.diff(looks, prepend=-1) != 0) | (np.arange(len(looks)) % CELLS == 0)
    )
    runs = np.array([starts % CELLS, starts // CELLS, np.diff(starts, append=len(looks))])
    for look in np.unique(looks).tolist():
        way = "".join(map("M{0} {1}h{2}v1h-{2}z".format, *runs[:, looks[starts] == look].tolist()))
        fill, opacity = colour(look // SHADES, classes), 0.08 * (look % SHADES + 1)
        parts.append(tag("path", d=way, fill=fill, opacity=opacity))
    grid = winner.reshape(CELLS, CELLS)
    edges = [f"M{x + 1} {y}v1" for y, x in np.argwhere(np.diff(grid, axis=1)).tolist()]
    edges += [f"M{x} {y + 1}h1" for y, x in np.argwhere(np.diff(grid, axis=0)).tolist()]
    parts.append(
        tag("path", d="".join(edges), stroke=INK, stroke_width=0.3, stroke_linecap="square")
    )
    (left, right), (bottom, top) = plot.at(np.array(plot.axes.x), np.array(plot.axes.y))
    scale = f"{(right - left) / CELLS:.4f} 0 0 {(top - bottom) / CELLS:.4f}"
    plot.marks.append(tag("g", parts, transform=f"matrix({scale} {left:g} {bottom:g})"))


def _error_curve(forest: Forest, last: int) -> Picture:
    errors = forest.oob_wrong / np.maximum(forest.oob_rows, 1)
    top = min(np.ceil(errors.max() * 10 + 1) / 10, 1)
    plot = Plot(Axes((0, MOST_TREES), (0, top), 440, 170, percent=True), "trees", "error")
    is_wrong = (forest.outputs.argmax(axis=2) != forest.labels)[forest.copies == 0]
    plot.level(is_wrong.mean(), "one tree alone, on average", FAINT)
    known = np.flatnonzero(forest.oob_rows[: last + 1])
    plot.line(known + 1, errors[known], ACCENT)
    if len(known):
        plot.dot(last + 1, errors[last], ACCENT)
        anchor = "start" if last < MOST_TREES / 2 else "end"
        plot.label(last + 1, errors[last], f"{errors[last]:.1%}", anchor, -20, ACCENT)
    return plot.picture("The out-of-bag error as trees are added")
