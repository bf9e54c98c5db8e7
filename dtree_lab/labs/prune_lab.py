"""Add noise, watch a tree overfit, and prune it node by node or by hand."""

import math
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from dtree_lab.api import arguments
from dtree_lab.api.generating import generate
from dtree_lab.api.holding_out import hold_out
from dtree_lab.api.learning import AnyAlgorithm
from dtree_lab.api.tree import Tree
from dtree_lab.data.columns import UNSEEN
from dtree_lab.data.dataset import Dataset, encode_labelled
from dtree_lab.data.frames import ColumnOptions, Names, Table, listed
from dtree_lab.data.keywords import public
from dtree_lab.labs.controls import Control, Controls, button, dropdown, scale, slider, switch
from dtree_lab.labs.edited_table import lab_data
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.panels import bold_first, with_legend
from dtree_lab.labs.prune_panels import (
    PARTS,
    error_bars,
    error_figure,
    error_sentences,
    estimate_bars,
    tree_size,
    validation_rows,
    weighed,
)
from dtree_lab.labs.prune_steps import NO_LIMIT, Parts, Steps
from dtree_lab.labs.scene import Click, Event, Panel, Scene, State
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.cart import CART, SQUARED_ERROR
from dtree_lab.learn.fit import FittedTree, Method, Review
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.prune import flipped
from dtree_lab.measures import Array
from dtree_lab.views import charts, reasons
from dtree_lab.views.markup import tag
from dtree_lab.views.outline import outline
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.tree_svg import Highlights, tree_svg

MOST_NODES, SMALL_TREE = 12, 25
METHODS = {
    "none": "none",
    "pre-pruning": "pre-pruning",
    "reduced-error": "reduced-error",
    "pessimistic": "pessimistic (C4.5)",
    "cost-complexity": "cost-complexity (CART)",
}


@dataclass(frozen=True, kw_only=True)
class PruneState(State):
    noise: int
    method: str
    depth: int = NO_LIMIT
    confidence: float = C45.confidence
    step: int = -1  # until `settle` knows the steps
    shows_test: bool = False
    flips: frozenset[int] = frozenset()  # the nodes that were cut or restored by hand


@public
class PruneLab(Lab[PruneState]):
    """Watch a tree overfit, and prune it step by step or with a click.

    Args:
        table: Half its rows train, a quarter validate and a quarter test. Without one, picnics.
        noise: The percentage of rows to put in a wrong class: 20 for the picnics, otherwise 0.
        method: "none", "pre-pruning", "reduced-error", "pessimistic" or "cost-complexity".
        validation: Your own validation rows. Then all of `table` trains, and ID3 grows the tree.
        ties: Whether reduced-error pruning should "prune" or "keep" a subtree on a tie.
        prefer: The features that win a tie while ID3 grows the tree.

    Example:
        >>> import dtree_lab as dl
        >>> melons = dl.load("watermelon")
        >>> train = melons.loc[[1, 2, 3, 6, 7, 10, 14, 15, 16, 17]]
        >>> lab = dl.labs.prune(train, validation=melons.drop(train.index),
        ...                     method="reduced-error", ties="keep", prefer="脐部")
        >>> lab.tree.n_leaves
        7
    """

    def __init__(
        self,
        table: Table | None = None,
        noise: int | None = None,
        method: str = "none",
        *,
        validation: Table | None = None,
        ties: str = "prune",
        prefer: Names = None,
        **options: Unpack[ColumnOptions],
    ) -> None:
        noise = (20 if table is None else 0) if noise is None else noise
        arguments.number("noise=", noise, 0, 50, whole=True)
        if ties not in ("prune", "keep"):
            raise ValueError(f'ties= must be "prune" or "keep", not {ties!r}.')
        if table is None and validation is not None:
            raise ValueError("Give the training rows too, as in prune(train, validation=rows).")
        data = lab_data(generate("picnic", 600) if table is None else table, options)
        self._has_amounts = data.schema.target.is_numeric
        if self._has_amounts and (noise or listed(prefer)):
            name = data.schema.target.name
            raise ValueError(f"noise= and prefer= are for classes, but {name!r} is an amount.")
        self._methods = [m for m in METHODS if m != Method.PESSIMISTIC or not self._has_amounts]
        if method not in self._methods:
            raise ValueError(f"method= must be one of {self._methods}, not {method!r}.")
        self._clean, self._ties = _parts(data, validation, options.get("weights")), ties
        order = tuple(data.schema.place(name) for name in listed(prefer))
        self._id3 = ID3(prefer=order) if order or validation is not None else None
        self.MAIN = "depth" if method == "none" else "step"
        super().__init__(PruneState(noise=int(noise), method=method))

    @property
    def table(self) -> pd.DataFrame:
        """The training rows, with their noise."""
        return self._steps(self.state).parts.train.to_frame()

    @property
    def validation(self) -> pd.DataFrame:
        """The validation rows, with their noise."""
        return self._steps(self.state).parts.validation.without_unseen().to_frame()

    @property
    def test(self) -> pd.DataFrame:
        """The test rows, with their noise."""
        return self._steps(self.state).parts.test.to_frame()

    @property
    def tree(self) -> Tree:
        """The tree that is on screen."""
        return Tree(self._fit(self.state), self._steps(self.state).tree.class_counts)

    def controls(self, state: PruneState) -> Controls:
        last = self._steps(state).last
        limits = [*((str(n), n) for n in range(NO_LIMIT)), ("none", NO_LIMIT)]
        confidence = slider("confidence factor", state.confidence, 0.01, 0.5, 0.01)
        controls = {
            "noise": slider("noise %", state.noise, 0, 50),
            "depth": scale("depth limit", state.depth, limits),
            "method": dropdown("pruning", state.method, [(METHODS[m], m) for m in self._methods]),
            "shows_test": switch("show test rows", state.shows_test),
            "back": button("Back", state.step > 0),
            "next": button("Next", state.step < last),
            "step": _enabled(slider("pruning step", state.step, 0, last), last > 0),
            "confidence": _enabled(confidence, state.method == Method.PESSIMISTIC),
        }
        if self._has_amounts:
            del controls["noise"], controls["confidence"]
        if not len(self._clean.test):
            del controls["shows_test"]
        return controls

    def update(self, state: PruneState, event: Event) -> PruneState:
        match event:
            case Click("node", node):
                nodes = self._fit(state).nodes
                can_flip = nodes.feature[node] != LEAF or node in self._pruned(state)
                flips = state.flips ^ {node} if can_flip and nodes.way_to(node) else state.flips
                return replace(state, flips=flips, picked=node if nodes.way_to(node) else None)
            case Click("folded", node) if node >= 0:  # one open way at a time keeps labels large
                return replace(state, unfolded=frozenset(self._fit(state).nodes.way_to(node)))
        return super().update(state, event)

    def settle(self, old: PruneState, new: PruneState) -> PruneState:
        """Changes by hand belong to one tree at one step."""
        if new.step < 0 or _settings(old) != _settings(new):
            step = 0 if new.method == Method.WEAKEST_LINK else self._steps(new).last
            new = replace(new, step=step, unfolded=frozenset())
        elif old.step == new.step:
            return new
        return replace(new, flips=frozenset(), picked=None)

    def draw(self, state: PruneState) -> Scene:
        steps, fit, weighing = self._steps(state), self._fit(state), self._weighing(state)
        errors = steps.parts.errors(fit)[: 3 if state.shows_test else 2]
        focus = int(weighing[0].ids[weighing[1]]) if weighing else state.picked
        said = [f"The tree has {tree_size(fit)}.", *error_sentences(fit, errors)]
        said += self._story(state)
        figures = error_bars(fit, errors, steps.parts.weights)
        if weighing:
            figures += tag("b", "At the marked node") + estimate_bars(*weighing)
        rows, links = validation_rows(fit, steps.parts.validation, focus or 0)
        panels = [
            self._curves(state, errors),
            rows,
            ("Mean squared error" if fit.is_regression else "Rows that are wrong", figures),
            self._drawing(state, fit, focus),
        ]
        grid = "'ab d' 1fr 'c d' 11.5em / minmax(24em,1fr) 2fr"
        if not _is_small(fit):
            panels.append(("The whole tree", charts.silhouette(fit, 720, 80, focus)))
            grid = f"'ab e' 7em {grid}"
        return Scene(
            bold_first(*said),
            " ".join(said),
            panels,
            grid,
            "'de' 1fr 'cab' 13em / 1fr" if len(panels) > 4 else "'d' 1fr 'cab' 13em / 1fr",
            hint="Click a question to prune it, or a ✂ leaf to restore it. A dashed node opens.",
            clicks=["node"],
            links=links,
        )

    def _steps(self, state: PruneState) -> Steps:
        return self.recall(self._pruning, *_settings(state))

    def _pruning(self, noise: int, method: str, depth: int, confidence: float) -> Steps:
        algorithm: AnyAlgorithm = self._id3 or C45(prune=False)
        if self._has_amounts or method == Method.WEAKEST_LINK:
            algorithm = CART(SQUARED_ERROR) if self._has_amounts else CART()
        elif method == Method.PESSIMISTIC:
            algorithm = C45(confidence)
        algorithm = replace(algorithm, max_depth=None if depth == NO_LIMIT else depth)
        return Steps(self._clean.noisy(noise), algorithm, method, self._ties)

    def _weighing(self, state: PruneState) -> tuple[Review, int] | None:
        steps = self._steps(state)
        is_shown = 0 < state.step <= len(steps) and state.picked is None
        return steps.weighings[state.step - 1] if is_shown else None

    def _fit(self, state: PruneState) -> FittedTree:
        steps = self._steps(state)
        fit = steps.after(state.step)
        return flipped(fit, steps.parts.train, state.flips) if state.flips else fit

    def _pruned(self, state: PruneState) -> set[int]:
        return self._steps(state).cut_by(state.step) ^ state.flips

    def _story(self, state: PruneState) -> list[str]:
        steps = self._steps(state)
        if state.flips:
            fit = steps.after(state.step)
            error = error_figure(fit, steps.parts.errors(fit)[1])
            return [
                f"Before your clicks it had {tree_size(fit)}, and a validation error of {error}."
            ]
        if weighing := self._weighing(state):
            return [weighed(steps.tree.fitted, *weighing), reasons.why_it_was_pruned(*weighing)]
        if state.step > len(steps) and state.method != Method.PRE_PRUNING:
            return [f"Before pruning it had {tree_size(steps.after(0))}."]
        if state.step or not len(steps):
            return []
        if state.method == Method.WEAKEST_LINK:
            return ["Press Next to prune the weakest link."]
        return ["Press Next to examine the first node."]

    def _by_depth(self, noise: int, method: str) -> Array:
        whole = self.recall(self._pruning, noise, method, NO_LIMIT, C45.confidence)
        return whole.parts.errors_by_depth(whole.tree.fitted)

    def _curves(self, state: PruneState, errors: Array) -> Panel:
        """The dots are the tree on screen, so they leave the curves when it is pruned."""
        steps, ticks = self._steps(state), None
        if state.method == Method.WEAKEST_LINK:
            (x, curves), at, across = steps.curve, state.step, "pruning step"
            heading, right = "Error by step", 10 * max(math.ceil(len(steps) / 10), 1)
        else:
            # The curve comes from the tree that "none" grows, unless that is ID3's and this C4.5's.
            grower = state.method if self._id3 and state.method == Method.PESSIMISTIC else "none"
            x, curves = np.arange(NO_LIMIT + 1), self.recall(self._by_depth, state.noise, grower)
            heading, at, across = "Error before pruning", state.depth, "depth limit"
            right, ticks = NO_LIMIT, (0, 2, 4, 6, 8)
        highest = max(curves[:, : len(errors)].max(), errors.max())
        top = charts.steady(highest) if self._has_amounts else 0.6 if highest < 0.6 else 1.0
        axes = Axes((0, right), (0, 1.12 * top), 360, 280, ticks, percent=not self._has_amounts)
        plot = Plot(axes, across, "MSE" if self._has_amounts else "error")
        for part, (error, (name, colour)) in enumerate(zip(errors, PARTS, strict=False)):
            width = 1.5 if name == "test" else 2.5
            plot.line(x, curves[:, part], colour, width, dashed=name == "training")
            plot.dot(at, error, colour, data_key=name)
            key = f"{'┅━─'[part]} {name}"
            plot.label(right * (0.02, 0.38, 0.8)[part], 1.12 * top, key, "start", -4, colour)
        if ticks:
            plot.label(NO_LIMIT, 0, "none", "end", -15)
        return heading, plot.picture(f"The error against the {across}. Dots show the present tree")

    def _drawing(self, state: PruneState, fit: FittedTree, focus: int | None) -> Panel:
        """What was pruned stays, faint: all of it in a small tree, or else the latest."""
        pruned, shown = self._pruned(state), fit
        faint = pruned if _is_small(fit) else pruned & {focus, *state.flips}
        if faint:
            shown = flipped(fit, self._steps(state).parts.train, faint)
        through = {*shown.nodes.way_to(focus or 0), *state.unfolded}
        most = SMALL_TREE if _is_small(fit) else MOST_NODES
        boxes = outline(shown, most)
        if through - {box.node for box in boxes if not box.folded}:
            boxes = outline(shown, most, through=through, narrow=True)
        boxes = [replace(b, answer=f"{b.answer} ✂") if b.node in pruned else b for b in boxes]
        heading = with_legend(f"{fit.algorithm.name}'s tree", fit.schema.classes)
        return heading, tree_svg(boxes, fit.schema.classes, Highlights(focus, cut=faint))


def _parts(data: Dataset, validation: Table | None, weights: Any) -> Parts:
    if validation is None:
        if max(len(data), data.weights.sum()) < 4:
            raise ValueError("This lab needs at least four rows: to train, validate and test on.")
        train, rest = hold_out(data, 0.5)
        return Parts(train, *hold_out(rest, 0.5))
    name = None if pd.api.types.is_list_like(weights) else weights
    held_out = encode_labelled(data.schema, validation, name)
    if data.schema.classes and (is_new := held_out.labels == UNSEEN).any():
        row = held_out.row_names[is_new.argmax()]
        raise ValueError(f"Validation row {row} has a class that no training row has.")
    return Parts(data, held_out, held_out.take(np.arange(0)))


def _settings(state: PruneState) -> tuple[int, str, int, float]:
    return state.noise, state.method, state.depth, state.confidence


def _enabled(control: Control, is_enabled: bool) -> Control:
    return replace(control, traits={**control.traits, "disabled": not is_enabled})


def _is_small(fit: FittedTree) -> bool:
    return len(fit.growth.nodes) <= SMALL_TREE
