"""Slide through the trials of boosting: the rows' weights, each tree and the running vote."""

import math
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd
from markupsafe import Markup

from dtree_lab.api import arguments
from dtree_lab.api.ensembles import Boosted
from dtree_lab.api.generating import generate
from dtree_lab.api.holding_out import hold_out
from dtree_lab.api.learning import c50
from dtree_lab.api.tree import Tree
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import leaves, plural
from dtree_lab.labs.controls import Controls, slider
from dtree_lab.labs.edited_table import open_table
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.panels import drawing, node_view, with_legend
from dtree_lab.labs.scene import Event, Panel, Scene, Set, State
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.subset import Subset
from dtree_lab.views import charts
from dtree_lab.views.formula import UNROUNDED
from dtree_lab.views.markup import Picture, join, tag
from dtree_lab.views.plot import Axes, Plot, class_marks
from dtree_lab.views.reasons import why_boosting_stopped
from dtree_lab.views.theme import ACCENT, FAINT, chip, symbol
from dtree_lab.views.tree_svg import Highlights

MOST_NODES, SIDE = 11, 330
MOST_FEATURES, MOST_CELLS = 50, 30_000  # a table over both would take many seconds to open


@dataclass(frozen=True, kw_only=True)
class BoostState(State):
    trial: int = 1
    row: int  # a test row, counted from 1


@public
class BoostLab(Lab[BoostState]):
    """C5.0's boosting, trained on half of a table and tested on the rest.

    Args:
        table: The table to learn from and test on. Without one, points in and around a circle.
            Of a large, wide table, it uses the 50 features with the highest gain.
        trials: The most trees to grow, from 2 to 100.

    Example:
        >>> import dtree_lab as dl
        >>> len(dl.labs.boost(trials=5).model.trials)
        5
    """

    MAIN = "trial"
    SHAPE = ("trial",)

    def __init__(
        self, table: Table | None = None, trials: int = 15, **options: Unpack[ColumnOptions]
    ) -> None:
        arguments.number("trials=", trials, 2, 100, whole=True)
        data = open_table(table, generate("circle", 500), options).data
        self._train, self._test = hold_out(data, 0.5)
        self._is_narrowed = (
            len(self._train.cells) > MOST_FEATURES and self._train.cells.size > MOST_CELLS
        )
        if self._is_narrowed:
            scores = Subset.whole(self._train).decision(C45()).candidates
            gains = scores.gain if scores else np.zeros(MOST_FEATURES)
            best = sorted((-gains).argsort()[:MOST_FEATURES])
            self._train, self._test = self._train.select(best), self._test.select(best)
        model = c50(self._train, trials=trials)
        assert isinstance(model, Boosted)
        self.model, self.members = model, [tree for tree in model.trials if isinstance(tree, Tree)]
        self.votes = np.array(list(model.ballots(self._test.cells)))
        # [trial]: the test error of the vote so far, and of that trial's tree alone.
        self.errors, self.alone = (
            (model.elect(votes) != self._test.labels).mean(axis=1)
            for votes in (self.votes.cumsum(axis=0), self.votes)
        )
        agreement = self.votes.sum(axis=0).max(axis=1) / self.votes.sum(axis=(0, 2))
        super().__init__(BoostState(row=int(agreement.argmin()) + 1))

    @property
    def table(self) -> pd.DataFrame:
        """The training rows."""
        return self._train.to_frame()

    @property
    def tree(self) -> Tree:
        """The tree of the trial on show."""
        return self.members[self.state.trial - 1]

    def controls(self, state: BoostState) -> Controls:
        return {
            "trial": slider("trial", state.trial, 1, len(self.members)),
            "row": slider("test row", state.row, 1, len(self._test)),
        }

    def update(self, state: BoostState, event: Event) -> BoostState:
        match event:
            case Set("row"):
                state = replace(state, picked=None)  # a node's panels would hide that row's votes
        return super().update(state, event)

    def draw(self, state: BoostState) -> Scene:
        trial, classes, tree = state.trial, self.model.classes, self.members[state.trial - 1]
        weights, stopped = self.model.weights[trial - 1], self.model.stopped
        said = (
            f"Tree {trial} alone gets {self.alone[trial - 1]:.1%} of the test rows wrong. "
            f"The vote of {plural(trial, 'tree')} gets {self.errors[trial - 1]:.1%} wrong. "
            f"The largest weight is {weights.max():.1f}."
        )
        said += f" {why_boosting_stopped(stopped)}" if stopped else ""
        if self._is_narrowed:
            said += (
                f" To open quickly, this lab uses only the {MOST_FEATURES} features that gain most."
            )
        heading = with_legend("Training rows, sized by weight", classes)
        drawn = drawing(tree.fitted, state, MOST_NODES, Highlights(state.picked, number=trial))
        panels: list[Panel] = [
            (heading, self.recall(self._weights, trial)),
            (f"Tree {trial}: {leaves(tree.n_leaves)}", drawn),
        ]
        hint = "Click a node to see its rows, or a dashed node to open it."
        scene = Scene(said, said, hint=hint, clicks=["node"])
        if state.picked is None:
            panels += [("Test error", self._curves(trial)), self._vote(state)]
            return replace(scene, panels=panels, grid="'a b' 1fr 'a c' 3em 'd c' 9em / 2fr 3fr")
        train = replace(self._train, weights=weights).take(np.flatnonzero(weights))
        tabs, links = node_view(tree.fitted, train, state.picked, 12)
        return replace(scene, panels=panels + tabs, grid="'cdea b' 1fr / 2fr 3fr", links=links)

    def _weights(self, trial: int) -> Picture:
        data, description = self._train, "The training rows. A larger mark has more weight"
        numeric = [n for n, feature in enumerate(data.schema.features) if feature.is_numeric][:2]
        rows, classes = charts.plotted_rows(data, *numeric), data.schema.classes
        radii = np.clip(3.5 * np.sqrt(self.model.weights[trial - 1, rows]), 1, 18)
        if len(numeric) < 2:
            across = max(math.ceil(math.sqrt(len(rows))), 1)
            y, x = (np.array(np.divmod(np.arange(len(rows)), across)) + 0.5) * SIDE / across
            return Picture(
                SIDE, SIDE, class_marks(x, y, data.labels[rows], classes, radii), description
            )
        plot = charts.plane(data.select(numeric), SIDE, SIDE)
        if len(data.schema.features) == 2:
            charts.shade_regions(plot, self.members[trial - 1].fitted)
        x, y = data.cells[numeric][:, rows]
        plot.rows(x, y, data.labels[rows], classes, radii)
        return plot.picture(description)

    def _curves(self, trial: int) -> Picture:
        last, trials = len(self.members), np.arange(1, trial + 1)
        top = 0.1 * np.ceil(max(self.alone.max(), self.errors.max()) * 12 + 0.01)
        ticks = tuple(range(1, last + 1, math.ceil(last / 15)))
        plot = Plot(Axes((0.5, last + 0.5), (0, top), 540, 150, ticks, percent=True), "trial")
        for errors, fill in (self.alone, FAINT), (self.errors, ACCENT):
            plot.line(trials, errors[:trial], fill, dashed=fill == FAINT)
            plot.dot(trial, errors[trial - 1], fill)
        plot.label(0.5 + 0.75 * last, top, "┅ each tree", "end", 0, FAINT)
        plot.label(0.5 + last, top, "━ the vote", "end", 0, ACCENT)
        return plot.picture(f"The vote's test error is now {self.errors[trial - 1]:.1%}")

    def _vote(self, state: BoostState) -> Panel:
        votes, classes = self.votes[: state.trial, state.row - 1], self.model.classes
        cast = ([symbol(vote.argmax(), classes), f"{vote.max():.2f}"] for vote in votes)
        sums = votes.sum(axis=0)
        totals = (join([chip(n, classes), f" {sums[n]:.2f}"]) for n in sums.nonzero()[0].tolist())
        adds_up = np.allclose(votes.round(2).sum(axis=0), sums.round(2))
        ending = Markup("<div><b>In all: {}</b>{}. The true class is {}.</div>").format(
            join(totals, ", "),
            "" if adds_up else f" {UNROUNDED}",
            chip(self._test.labels[state.row - 1], classes),
        )
        heading = f"Each tree's vote on test row {state.row}"
        return heading, tag("div", join(cast, " ")) + ending
