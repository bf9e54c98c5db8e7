"""The growth of a tree, played back a node at a time from the grower's record."""

from dataclasses import replace

import numpy as np

from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import LEAF
from dtree_lab.measures import TIE, Array
from dtree_lab.views import words
from dtree_lab.views.charts import most_impurity, steady
from dtree_lab.views.markup import Picture
from dtree_lab.views.outline import Box
from dtree_lab.views.plot import Axes, Plot
from dtree_lab.views.theme import ACCENT, FAINT


class Replay:
    """Step 0 is the bare root. Step n decides the nth node, in the order that recursion would."""

    def __init__(self, fit: FittedTree) -> None:
        self.fit = fit
        self.grown = replace(fit, nodes=fit.growth.nodes)
        nodes = self.grown.nodes
        self.order = np.array([node for node, _, _ in nodes.walk()])
        self.step_of = np.zeros(len(nodes), np.intp)
        self.step_of[self.order] = np.arange(len(self.order)) + 1
        # [step]: the mean impurity of the nodes that are leaves or still undecided.
        left = self.grown.impurities()[0] - np.append(0, self.grown.removed()[self.order].cumsum())
        self.left = np.where(left > TIE * left[0], left, 0) / nodes.counts[0].sum()

    def __len__(self) -> int:
        return len(self.order)

    def entropy_plot(self, step: int, rival: "Replay | None" = None) -> Picture:
        """The impurity left, as far as a step, over a rival's whole curve."""
        measure = words.WORDING[self.fit.algorithm.criterion]
        top, label = steady(self.left[0]), measure.symbol
        if not self.fit.is_regression:
            top = most_impurity(self.fit.algorithm.measure, len(self.fit.schema.classes))
            label = measure.impurity
        axes = Axes((0, 1), (0, 1.12 * top), 290, 150, x_ticks=())
        step, steps = min(step, len(self)), max(len(self), len(rival or self))
        if rival is None:  # in a long growth, the first steps would all fall on the axis
            steps = min(steps, max(32, 2 ** step.bit_length()))
        plot = Plot(axes, f"{step} of {len(self)} nodes decided", label)
        for replay, end, colour in [(rival, len(rival or ()), FAINT), (self, step, ACCENT)]:
            if replay is not None:
                shown = np.unique(np.linspace(0, end, 120).round().astype(int))
                plot.line(shown / steps, replay.left[shown], colour, dashed=replay is rival)
        x, left = step / steps, self.left[step]
        plot.dot(x, left, ACCENT)
        # The figure stands clear of the axis, and of the line that comes down from the left.
        anchor, shift = ("start", 10) if x < 0.75 else ("end", 0)
        plot.label(x, left, f"{left:.3f}", anchor, 12, ACCENT, dx=shift)
        said = f"The {measure.impurity} left has gone from {self.left[0]:.3f} to {left:.3f}"
        return plot.picture(said)


def changed_nodes(boxes: list[Box], new: FittedTree, old: FittedTree) -> set[int]:
    """The highest boxes at which a tree now asks or answers otherwise than it did."""
    twin, changed = {0: 0}, set()  # `twin` is a node's number in the old tree
    new_labels, old_labels = new.labels(), old.labels()
    for node in (box.node for box in boxes if box.node in twin):
        was = twin[node]
        if _what_it_says(new, node, new_labels) != _what_it_says(old, was, old_labels):
            changed.add(node)
        else:
            twin.update(zip(new.nodes.children_of(node), old.nodes.children_of(was), strict=False))
    return changed


def _what_it_says(fit: FittedTree, node: int, labels: Array) -> object:
    """A leaf's answer, or the first branch of a question."""
    if fit.nodes.feature[node] == LEAF:
        return words.said(fit, labels[node])
    return fit.nodes.condition(node, fit.nodes.first_child[node])
