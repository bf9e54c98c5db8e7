"""What a drawing of a tree shows: one box per node, with the depths of a large tree folded away."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtree_lab.data.columns import Column
from dtree_lab.data.dataset import Schema
from dtree_lab.data.wording import plural
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Growth
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.nodes import LEAF, Nodes
from dtree_lab.learn.subset import Split
from dtree_lab.measures import MIN_WEIGHT, Array
from dtree_lab.views import words

MOST_NODES = 150
MOST_IN_A_LAB = 40


@dataclass(frozen=True)
class Box:
    node: int  # or, for a box that stands for several branches, -1 minus their parent's node
    parent: int  # a place in the outline, or -1
    branch: str
    question: str  # "" at a leaf
    counts: tuple[float, ...]
    measure: words.Wording
    impurity: str = ""
    answer: str = ""  # what it says, or would say, as a leaf
    label: int | None = None  # the answer's class
    folded: str = ""  # what is hidden below it
    step: str = ""  # the branch again, but the same wherever a threshold moves
    # How it is shown in one frame, which `tree_svg` fills in:
    classes: tuple[str, ...] = ()  # none in a regression tree
    longest: float = 0  # ems; the whole of a longer label is in its tooltip
    lit: str | None = None  # a tag for its branch, if that is lit
    is_focus: bool = False
    is_changed: bool = False
    is_waiting: bool = False

    @property
    def title(self) -> str:
        return self.question or self.answer


def outline(
    fit: FittedTree,
    most: int | None = MOST_NODES,
    top: int = 0,
    through: Collection[int] = (),
    narrow: bool = False,
) -> list[Box]:
    """The boxes from `top` down, parents first, with every box in `through` opened.

    A narrow outline opens no other node, unless the whole tree fits.
    """
    nodes, schema = fit.nodes, fit.schema
    most = len(nodes) if most is None else most
    sizes = nodes.sum_over_subtree(np.ones(len(nodes))).astype(int)
    narrow = narrow and sizes[top] > most
    shown, answers = _unfolded(nodes, most, top, through, narrow), fit.labels()
    impurities = fit.impurities() / np.maximum(nodes.counts.sum(axis=1), MIN_WEIGHT)
    boxes: list[Box] = []
    queue = deque([(top, -1)])
    while queue:
        node, parent = queue.popleft()
        box = _leaf(fit, node, impurities, answers[node])
        if parent >= 0:
            condition = nodes.condition(boxes[parent].node, node)
            branch = words.answer(schema.features[condition.feature], condition, short=True)
            step = branch if condition.threshold is None else str(condition.above)
            box = replace(box, parent=parent, branch=branch, step=step)
        if nodes.feature[node] != LEAF:
            folded = "" if node in shown else f"{sizes[node] - 1:,} more"
            box = replace(box, question=f"{schema.names[nodes.feature[node]]}?", folded=folded)
        queue += [(child, len(boxes)) for child in shown.get(node, [])]
        boxes.append(box)
    for place, box in enumerate(boxes.copy()):
        if box.node in shown and (hidden := {*nodes.children_of(box.node)} - {*shown[box.node]}):
            boxes.append(_the_rest(place, box, nodes.counts[sorted(hidden)]))
    return boxes


def stump(
    split: Split, classes: Sequence[Any], criterion: str = "gain", most: int = 12
) -> list[Box]:
    """One question and its branches, each named by its majority. Branch n is node n + 1.

    Like the working, it measures the rows that have a value. The others get a box of their own.
    """
    nodes, missing = split.stump.copy(), split.stump.counts[0]
    nodes.counts[0], nodes.feature[0] = split.counts.sum(axis=0), 0
    nodes.n_children[0] = min(len(split.branches), most)
    schema = Schema((split.feature,), Column("class", tuple(classes)), 1)
    root, *boxes = outline(FittedTree(schema, ID3(criterion), Growth(nodes), nodes), most=None)
    if len(split.branches) > most:
        boxes.append(_the_rest(0, root, split.counts[most:]))
    if split.unknown > MIN_WEIGHT:
        root = replace(root, counts=tuple((nodes.counts[0] + missing).tolist()), impurity="")
        counts = tuple(missing.tolist())
        boxes.append(Box(len(nodes), 0, "?", "missing", counts, root.measure, step="?"))
    return [root, *boxes]


def _leaf(fit: FittedTree, node: int, impurities: Array, answer: Any) -> Box:
    """What a node would show as a leaf, from `impurities[node]`."""
    counts, classes = tuple(fit.nodes.counts[node].tolist()), fit.schema.classes
    measure, mixed = words.WORDING[fit.algorithm.criterion], impurities[node]
    said, label = words.said(fit, answer), int(answer) if classes else None
    if classes:
        figure = "0" if mixed < MIN_WEIGHT else f"{mixed:.2f}"
        said = f"{said} (tie)" if words.tied_classes(counts, classes) else said
    else:
        figure = words.mean(mixed, impurities[0])
    return Box(node, -1, "", "", counts, measure, f"{measure.symbol} {figure}", said, label)


def _the_rest(place: int, parent: Box, branches: Array) -> Box:
    counts = tuple(branches.sum(axis=0).tolist())
    folded = plural(len(branches), "more branch", "more branches")
    return Box(-1 - parent.node, place, "…", "…", counts, parent.measure, folded=folded)


def _unfolded(
    nodes: Nodes, most: int, top: int, through: Collection[int], narrow: bool
) -> dict[int, list[int]]:
    """The children to draw of each open node. Shallow nodes open first, while there is room.

    What `through` adds takes none of that room, so opening one node never closes another.
    """
    shown: dict[int, list[int]] = {}
    queue, room, by_themselves = deque([top]), most - 1, {top}
    while queue:
        node = queue.popleft()
        children = usual = list(nodes.children_of(node))
        fits = node == top or (node in by_themselves and not narrow and len(children) <= room)
        if not fits and node not in through:
            continue
        if len(children) > max(room, most // 3, 2):
            usual = sorted(children, key=lambda c: -nodes.counts[c].sum())[: max(most // 3, 2)]
            if -1 - node not in through:
                children = [child for child in children if child in usual or child in through]
        if fits:
            by_themselves.update(usual)
            room -= len(usual)
        shown[node] = children
        queue += children
    return shown
