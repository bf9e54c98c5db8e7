"""Edit the rows, and watch them travel down the branches of one question."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from markupsafe import Markup

from dtree_lab.data.dataset import Dataset
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import plural
from dtree_lab.labs.controls import Controls, dropdown, feature_options, switch
from dtree_lab.labs.edited_table import open_table
from dtree_lab.labs.panels import term_links, working_panel
from dtree_lab.labs.scene import Scene
from dtree_lab.labs.table_editor import TableLab, TableState
from dtree_lab.learn.subset import Split, Subset
from dtree_lab.measures import Array, impurity
from dtree_lab.views import charts, words, working
from dtree_lab.views.markup import row_id, tag
from dtree_lab.views.outline import stump
from dtree_lab.views.theme import legend
from dtree_lab.views.tree_svg import ROW_MARKS_A_LINE, Highlights, tree_svg
from dtree_lab.views.writer import Writer

MOST_BRANCHES, MOST_UNFOLDED, MOST_LISTED = 12, 60, 6


@dataclass(frozen=True, kw_only=True)
class SplitState(TableState):
    feature: int
    asked: bool = True


@public
class SplitLab(TableLab[SplitState]):
    """The rows of each branch, when a table is split on a feature.

    Args:
        table: The table to edit. Without one, the fish table.
        feature: The feature to split on. Without one, the first.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.split(dl.load("tennis"), "windy")
        windy = false: 2 no, 6 yes, entropy 0.811
        windy = true: 3 no, 3 yes, entropy 1.000
    """

    SHAPE = ("feature",)

    def __init__(
        self, table: Table | None = None, feature: Hashable = None, **options: Unpack[ColumnOptions]
    ) -> None:
        edited = open_table(table, "fish", options)
        index = 0 if feature is None else edited.schema.place(feature)
        super().__init__(SplitState(edited, feature=index))

    def controls(self, state: SplitState) -> Controls:
        return {
            "feature": dropdown("split on", state.feature, feature_options(state.schema)),
            "asked": switch("send the rows down", state.asked),
        }

    def picture(self, state: SplitState) -> Scene:
        data, classes = state.table.data, state.schema.classes
        if np.isnan(data.cells[state.feature]).all():
            said = f"Every value of {state.schema.names[state.feature]} is missing."
            return Scene(said, said)
        split = Subset.whole(data).best_split(state.feature)
        most = MOST_UNFOLDED if state.unfolded else MOST_BRANCHES
        parts = _parts(data, split, most)
        with_rows = [node for node, (_, rows) in parts.items() if len(rows)]
        picked = state.picked if state.asked and state.picked in with_rows else 0
        held = set(state.table.line_of[parts[picked][1]].tolist()) if picked else None
        on_screen = state.rows_on_page(held)
        links = {
            f"{kind} {node}": [row_id(name) for name in on_screen.row_names[rows]]
            for node, (_, rows) in _parts(on_screen, split, most).items()
            for kind in ("node", "branch")
        }
        resting = {node: part for node, part in parts.items() if bool(node) == state.asked}
        marked = {
            node: list(zip(data.row_names[rows], data.labels[rows], strict=True))
            for node, (_, rows) in resting.items()
            if len(rows) <= 2 * ROW_MARKS_A_LINE
        }
        marks = Highlights(picked or None, waiting=() if state.asked else {0}, rows=marked)
        kept = [n for n in range(len(data.cells)) if n != state.feature]
        kept = [state.feature, *kept] if split.feature.is_numeric or not state.asked else kept
        cards, lines = [], []
        for name, rows in resting.values():
            counts = np.bincount(data.labels[rows], minlength=len(classes))
            lines.append(
                f"{name}: {words.class_counts(counts, classes)}, entropy {impurity(counts):.3f}"
            )
            listed = charts.row_list(
                data, rows, sorted(kept[: 3 if len(resting) < 3 else 1]), MOST_LISTED
            )
            cards.append(tag("div", tag("b", name), listed if len(rows) else tag("div", "no rows")))
        name, rows = parts[picked]
        sums = working.of_node(Writer(classes, digits=3), Subset.whole(data.take(rows)))
        panels = [
            (legend(classes), tree_svg(stump(split, classes, most=most), classes, marks)),
            ("The rows", tag("div", cards, class_="dl-cards")),
            working_panel(sums, terse=True, title=f"The entropy at {name}"),
        ]
        return Scene(
            _caption(split) if state.asked else "Which branch will each row take?",
            "\n".join(lines),
            panels,
            "'a' minmax(13em,1fr) 'b' minmax(0,auto) 'c' auto / 1fr",
            hint="Click a node for its entropy, or a value to change it. Point at a row or a term.",
            clicks=["node"],
            links={**links, **term_links(split, on_screen)},
            held=held,
        )


def _parts(data: Dataset, split: Split, most: int) -> dict[int, tuple[str, Array]]:
    """The name and the rows of each box in the drawing, by node."""
    parts = {0: ("the root", np.arange(len(data)))}
    for node, branch in enumerate(split.branches[:most], 1):
        parts[node] = words.clause(data.schema, branch), np.flatnonzero(branch.holds(data.cells))
    if split.unknown:
        rows = np.flatnonzero(np.isnan(data.cells[split.branches[0].feature]))
        parts[len(split.branches) + 1] = f"{split.feature.name} = ?", rows
    return parts


def _caption(split: Split) -> str:
    branches = plural(len(split.branches), "branch", "branches")
    fate = "Its column is removed, because it has nothing more to tell."
    if split.feature.is_numeric:
        fate = "Its column stays, because a number can be cut again."
    sent = plural(split.counts.sum(), "row")
    left = f" Its value is missing in {plural(split.unknown, 'more row')}." if split.unknown else ""
    said = Markup("The feature <b>{}</b> sends {} down {}.{} {}")
    return said.format(split.feature.name, sent, branches, left, fate)
