"""Step through the growth of a tree, editing the table or overruling the algorithm as you go."""

import sys
from dataclasses import dataclass, replace
from typing import Any, Unpack

from dtree_lab.api import arguments
from dtree_lab.api.learning import ALGORITHMS, algorithm_named, learn
from dtree_lab.api.tree import Tree
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import leaves
from dtree_lab.labs.controls import Controls, button, dropdown, feature_options, play, slider
from dtree_lab.labs.edited_table import EditedTable, open_table
from dtree_lab.labs.panels import bold_first, node_panels, where_it_is
from dtree_lab.labs.scene import Click, Event, News, Panel, Scene, Set
from dtree_lab.labs.table_editor import TableLab, TableState
from dtree_lab.learn.algorithm import Outcome
from dtree_lab.learn.candidates import POSSIBLE
from dtree_lab.learn.cart import SQUARED_ERROR
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import LEAF, Route
from dtree_lab.learn.subset import Subset
from dtree_lab.views import reasons, words
from dtree_lab.views.markup import NBSP, Picture, join, tag
from dtree_lab.views.outline import MOST_IN_A_LAB, Box, outline
from dtree_lab.views.replay import Replay, changed_nodes
from dtree_lab.views.theme import clip, legend
from dtree_lab.views.tree_svg import Highlights, tree_svg

AUTOMATIC = -2
MOST_STEADY = 16  # nodes of a tree that keeps room for those to come; more would shrink it
MOST_SIDE_BY_SIDE = 850  # the width of two drawings that keep their labels on a small screen
MOST_TRAVELLING = 40  # rows; more would not fit under their nodes
GRIDS = (
    "'a c' auto 'a d' minmax(0,auto) 'a b' minmax(7em,1fr) / 1fr 24em",
    "'a' 1fr 'cdb' minmax(12em,auto) / 1fr",
)
Splits = frozenset[tuple[Route, int]]


@dataclass(frozen=True, kw_only=True)
class GrowState(TableState):
    algorithm: str  # its name
    step: int
    plan: Splits = frozenset()  # the splits that the learner chose
    route: Route | None = None  # to a node that was clicked, in place of the step's own


@public
class GrowLab(TableLab[GrowState]):
    """A tree growing node by node, with your own splits if you like.

    Args:
        table: The table to edit. Without one, the tennis table.
        algorithm: "id3", "c45", "c50" or "cart". CART also takes a table of amounts.
        step: Where to start. 0 is the bare root, and -1 the finished tree.

    Example:
        >>> import dtree_lab as dl
        >>> lab = dl.labs.grow(step=-1)
        >>> lab.tree.n_leaves
        5
    """

    MAIN = "step"
    EDITS = ("table", "plan")

    def __init__(
        self,
        table: Table | None = None,
        algorithm: str = "id3",
        step: int = 1,
        **options: Unpack[ColumnOptions],
    ) -> None:
        arguments.number("step=", step, -1, whole=True)
        chosen = algorithm_named(algorithm)
        amounts = chosen.criterion == SQUARED_ERROR or (None if chosen.name == "CART" else False)
        edited = open_table(table, "staircase" if amounts else "tennis", options, amounts)
        first = sys.maxsize if step < 0 else int(step)  # `settle` brings it back to the last
        super().__init__(GrowState(edited, algorithm=chosen.name, step=first))

    def controls(self, state: GrowState) -> Controls:
        last, chosen = self._last(state), dict(state.plan).get(self._route(state), AUTOMATIC)
        splits = [("the best", AUTOMATIC), ("nothing", LEAF), *feature_options(state.schema)]
        names = [(algorithm.name, algorithm.name) for algorithm in ALGORITHMS.values()]
        names = [("CART", "CART")] if state.schema.target.is_numeric else names
        return {
            "back": button("Back"),
            "next": button("Next"),
            "play": play(min(state.step, last), last),
            "step": slider("step", min(state.step, last), 0, last),
            "algorithm": dropdown("algorithm", state.algorithm, names),
            "choice": dropdown("split on", chosen, splits),
            "forget": button("Forget my splits", bool(state.plan)),
        }

    def update(self, state: GrowState, event: Event) -> GrowState:
        match event:
            case Set("step" | "play", step):
                return replace(state, step=step, route=None)
            case Set("forget"):
                return replace(state, plan=frozenset())
            case Set("choice", feature) | Click("feature", feature):
                return state if state.table.is_empty else self._split_on(state, feature)
            case Click("node", node):
                replay = self._replay(state)
                # C5.0 makes some nodes while it prunes, and those have no step.
                route = replay.grown.nodes.route(node) if node in replay.order else None
                return replace(state, route=None if route == state.route else route, page=0)
        return super().update(state, event)

    def settle(self, old: GrowState, new: GrowState) -> GrowState:
        """When the tree changes, the same node stays in hand if it still can."""
        if old.table.is_empty or new.table.is_empty:
            return new
        was, now, step = self._replay(old), self._replay(new), new.step
        if was is not now and 0 < step == old.step:
            node = now.grown.nodes.find(was.grown.nodes.route(_node_of_step(was, step)))
            same = int(now.step_of[node]) if node >= 0 else min(step, len(now))
            step = len(now) + 1 if step > len(was) else same
        is_lost = new.route is not None and now.grown.nodes.find(new.route) < 0
        return replace(new, step=min(step, len(now) + 1), route=None if is_lost else new.route)

    def tree_of(self, state: GrowState) -> Tree:
        return self.recall(_grown, state.table, state.algorithm, state.plan)[0]

    def compare(self, before: GrowState, state: GrowState) -> News:
        if before.table == state.table or before.table.is_empty or state.table.is_empty:
            return News()
        replay, old = self._replay(state), self._replay(before)
        fit, boxes, waiting = self._outline(state)
        changed = changed_nodes(boxes, fit, old.fit if fit is replay.fit else old.grown) - waiting
        return News("Your edit changed the tree.", changed) if changed else News()

    def picture(self, state: GrowState) -> Scene:
        replay, node = self._replay(state), self._node(state)
        rows, held, on_screen = state.at_node(replay.grown, node)
        fit, boxes, waiting = self._outline(state)
        decision, asked = replay.fit.growth.decision(node), int(replay.grown.nodes.feature[node])
        sums, links = node_panels(fit, rows, on_screen, asked, decision)
        rival = replace(state, plan=frozenset()) if state.plan else None
        key = join([legend(state.schema.classes), boxes[0].measure.key], f" {NBSP} ")
        curve = replay.entropy_plot(state.step, self._replay(rival) if rival else None)
        left = boxes[0].measure.left
        drawn = tree_svg(boxes, state.schema.classes, self._marks(state, fit, waiting))
        panels: list[Panel] = [(key, drawn), (left, curve), *sums]
        grids = GRIDS
        if state.step > len(replay) and state.route is None:
            first, second = self._ending(state, rival)
            if rival:
                finished = replace(rival, step=self._last(rival))
                theirs = tree_svg(self._outline(finished)[1], state.schema.classes)
                panels[2:] = [(f"{state.algorithm}'s own tree", _untouchable(theirs))]
                grids = "'a c' 1fr 'a b' 10em / 2fr 1fr", "'a' 2fr 'cb' 1fr / 1fr"
                if self.tree_of(rival).depth > 2:  # it needs the whole height
                    both_fit = drawn.width + theirs.width < MOST_SIDE_BY_SIDE
                    grids = ("'a cb' 1fr / 1fr 1fr" if both_fit else "'acb' 1fr / 1fr",) * 2
        elif state.step == 0:
            first = f"Every row starts at the root: {words.mix(rows)}."
            second = "Which feature would you ask about first?"
            panels[2:] = [("Click a feature", _feature_cards(state))]
            grids = "'a c' 1fr 'a b' 10em / 1fr 24em", "'a a' 1fr 'c b' 11em / 1fr 1fr"
        else:
            first, second = _story(replay, node, rows)
        return Scene(
            bold_first(first, second),
            f"{first} {second}\n{left}: {replay.left[min(state.step, len(replay))]:.3f}",
            panels,
            *grids,
            hint="Click a node to see its rows, or a bar to split on that feature. Point at a row.",
            clicks=["node", "feature"],
            links=links,
            held=held,
        )

    def _replay(self, state: GrowState) -> Replay:
        return self.recall(_grown, state.table, state.algorithm, state.plan)[1]

    def _last(self, state: GrowState) -> int:
        return max(state.step, 1) if state.table.is_empty else len(self._replay(state)) + 1

    def _node(self, state: GrowState) -> int:
        """The node in hand: the one that was clicked, or else the one that the step decides."""
        replay = self._replay(state)
        if state.route is None:
            return _node_of_step(replay, state.step)
        return replay.grown.nodes.find(state.route)

    def _route(self, state: GrowState) -> Route:
        if state.table.is_empty:
            return state.route or ()
        return self._replay(state).grown.nodes.route(self._node(state))

    def _split_on(self, state: GrowState, feature: int) -> GrowState:
        replay, node, route = self._replay(state), self._node(state), self._route(state)
        decision = replay.fit.growth.decision(node)
        found = decision.candidates
        if feature >= 0 and found is None:
            raise ValueError("This node is a leaf whatever you choose. Click another node.")
        if feature >= 0 and found and found.verdict[feature] not in POSSIBLE:
            why = reasons.why_ruled_out(decision, feature, replay.fit.algorithm)
            raise ValueError(f"{state.schema.names[feature]} cannot split this node: {why}.")
        plan = {(own, choice) for own, choice in state.plan if own != route}
        if feature != AUTOMATIC:
            plan.add((route, feature))
        return replace(state, plan=frozenset(plan), step=max(state.step, int(replay.step_of[node])))

    def _outline(self, state: GrowState) -> tuple[FittedTree, list[Box], set[int]]:
        """The tree at its step, the boxes to draw, and those of them that later steps decide."""
        replay, step = self._replay(state), state.step
        fit = replay.grown
        through = {*fit.nodes.way_to(self._node(state)), *state.unfolded}
        if step > len(replay):
            return replay.fit, outline(replay.fit, MOST_IN_A_LAB, through=through), set()
        if len(replay) > MOST_STEADY:
            fit = fit.copy()
            fit.nodes.make_leaves(replay.order[step:])
        boxes = outline(fit, MOST_STEADY, through=through, narrow=True)
        return fit, boxes, {b.node for b in boxes if b.node >= 0 and replay.step_of[b.node] > step}

    def _marks(self, state: GrowState, fit: FittedTree, waiting: set[int]) -> Highlights:
        replay, resting = self._replay(state), _resting_rows(state.table, fit, waiting)
        if state.step > len(replay) and state.route is None:
            return Highlights(rows=resting)
        way = replay.grown.nodes.way_to(self._node(state))
        return Highlights(way[-1], dict.fromkeys(way, ""), waiting=waiting, rows=resting)

    def _ending(self, state: GrowState, rival: GrowState | None) -> tuple[str, str]:
        tree, grown = self.tree_of(state), self._replay(state).grown.nodes
        if rival:
            theirs = f"{state.algorithm}'s own tree has {_size(self.tree_of(rival))}."
            return f"Your tree has {_size(tree)}.", theirs
        first, before = f"The finished tree has {_size(tree)}.", len(grown.leaves())
        if before == tree.n_leaves:
            return first, "Edit the table, or step back."
        if state.algorithm == "ID3":
            return first, f"It had {before} leaves before useless questions were removed."
        return first, f"It had {before} leaves when it stopped growing."


def _grown(table: EditedTable, algorithm: str, plan: Splits) -> tuple[Tree, Replay]:
    criterion = SQUARED_ERROR if table.schema.target.is_numeric else None
    tree = learn(table.data, algorithm_named(algorithm, criterion), dict(plan))
    return tree, Replay(tree.fitted)


def _node_of_step(replay: Replay, step: int) -> int:
    """The node that a step decides. Before the first and after the last, the root."""
    return int(replay.order[step - 1]) if 0 < step <= len(replay) else 0


def _resting_rows(table: EditedTable, fit: FittedTree, waiting: set[int]) -> dict[int, list[Any]]:
    """The name and class of each row, under the lowest node that it has reached so far."""
    rows, resting = table.lines.take(table.copies.nonzero()[0]), dict[int, list[Any]]()
    for at_depth, ends in fit.journey(rows.cells) if len(rows) <= MOST_TRAVELLING else ():
        for row, node, is_end in zip(at_depth.rows, at_depth.at.tolist(), ends, strict=True):
            if is_end or node in waiting:
                resting.setdefault(node, []).append((rows.row_names[row], rows.labels[row]))
    return resting


def _story(replay: Replay, node: int, rows: Subset) -> tuple[str, str]:
    schema, algorithm = replay.fit.schema, replay.fit.algorithm
    decision, feature = replay.fit.growth.decision(node), replay.grown.nodes.feature[node]
    at = where_it_is(replay.grown, node, rows)
    if decision.outcome != Outcome.SPLIT:
        return at, reasons.why_a_leaf(replay.grown, node)
    if feature == decision.favourite:
        return at, reasons.why_it_won(decision, schema, algorithm)
    if decision.favourite == LEAF:
        return at, f"You chose {schema.names[feature]}; {algorithm.name} would stop."
    theirs = schema.names[decision.favourite]
    return at, f"You chose {schema.names[feature]}; {algorithm.name} would take {theirs}."


def _size(tree: Tree) -> str:
    return f"{leaves(tree.n_leaves)} and depth {tree.depth}"


def _feature_cards(state: GrowState) -> Any:
    """The features with no scores yet, so that the class can guess first."""
    cards = (
        tag("span", clip(name, 12), data_feature=index, class_="dl-card")
        for name, index in feature_options(state.schema)[:12]
    )
    return tag("div", join(cards, " "), class_="dl-cards")


def _untouchable(picture: Picture) -> Picture:
    """A second tree's nodes have the same numbers as the first's, and must not stand for them."""
    return replace(picture, attributes={**picture.attributes, "data_still": ""})
