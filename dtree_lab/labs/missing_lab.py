"""Make a value missing, and see its row go down the tree in fractions."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from dtree_lab.api.tree import Tree
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import listing
from dtree_lab.labs.controls import Controls, button, dropdown, feature_options, slider
from dtree_lab.labs.edited_table import open_table
from dtree_lab.labs.panels import bold_first, drawing, node_panels, with_legend
from dtree_lab.labs.scene import Cell, Click, Event, Scene, Set
from dtree_lab.labs.table_editor import PAGE_LINES, TableLab, TableState, grown
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.nodes import LEAF
from dtree_lab.views import path
from dtree_lab.views.outline import MOST_IN_A_LAB


@dataclass(frozen=True, kw_only=True)
class MissingState(TableState):
    row: int  # the line followed, counted from 1
    feature: int = 0


@public
class MissingLab(TableLab[MissingState]):
    """One row's way down C4.5's tree, before pruning, when some of its values are missing.

    Args:
        table: The table to edit. Without one, the golf table with no outlook in row 12.

    Example:
        >>> import dtree_lab as dl
        >>> lab = dl.labs.missing()
        >>> lab.set_cell(1, "outlook", "?")
        >>> repr(lab).splitlines()[0]
        'Row 1 has no value for outlook, so it goes down in fractions.'
    """

    MAIN = "row"
    SHAPE = ("table",)

    def __init__(self, table: Table | None = None, **options: Unpack[ColumnOptions]) -> None:
        edited = open_table(table, "golf", options)
        if table is None:
            edited = replace(edited.with_cell(11, 0, None), edited=frozenset())
        line = int(np.isnan(edited.lines.cells).any(axis=0).argmax())
        super().__init__(MissingState(edited, page=line // PAGE_LINES, row=line + 1))

    def controls(self, state: MissingState) -> Controls:
        return {
            "row": slider("follow row", state.row, 1, len(state.table.lines)),
            "feature": dropdown("feature", state.feature, feature_options(state.schema)),
            "blank": button("Make it missing"),
        }

    def update(self, state: MissingState, event: Event) -> MissingState:
        match event:
            case Set("blank"):
                event = Cell(state.row - 1, state.feature, None)
            case Set("row", row):
                return replace(state, row=row, page=(row - 1) // PAGE_LINES, picked=None)
            case Cell(line, _, _):
                state = replace(state, row=line + 1)
            case Click("node"):  # the followed row stays in sight
                return replace(super().update(state, event), page=state.page)
        return super().update(state, event)

    def settle(self, old: MissingState, new: MissingState) -> MissingState:
        return replace(super().settle(old, new), row=min(new.row, len(new.table.lines)))

    def tree_of(self, state: MissingState) -> Tree:
        # Pruning would turn a small table's tree into one leaf after two missing values.
        return self.recall(grown, state.table, C45(prune=False))

    def picture(self, state: MissingState) -> Scene:
        table, schema, fit = state.table, state.schema, self.tree_of(state).fitted
        cells = table.lines.cells[:, [state.row - 1]]
        reached = path.visits(fit, cells)
        steps, row = path.steps(fit, cells, reached), table.lines.row_names[state.row - 1]
        absent = np.flatnonzero(np.isnan(cells)).tolist()
        asked = [f for f in absent if f in fit.nodes.feature[list(reached)]]
        names = listing([schema.names[f] for f in asked or absent], 3)
        if asked:
            said = f"Row {row} has no value for {names}, so it goes down in fractions."
        elif absent and fit.nodes.feature[0] != LEAF:
            said = f"Row {row} has no value for {names}. It is never asked that, so it stays whole."
        elif absent:
            said = f"With these rows, C4.5 finds no question to ask. So row {row} stays whole."
        else:
            said = f"Row {row} has no missing value, so it stays whole."
        rows, held, on_screen = state.at_node(fit, state.picked or 0)
        sums, links = node_panels(fit, rows, on_screen, state.feature)
        marks = replace(path.marks(reached), focus=state.picked or None)
        heading = with_legend("C4.5's tree, before pruning", schema.classes)
        panels = [
            (heading, drawing(fit, state, MOST_IN_A_LAB, marks, narrow=True)),
            ("The leaves that it reaches", path.mixture(fit, reached)),
        ]
        return Scene(
            bold_first(said, steps[-1]),
            "\n".join([said, *steps]),
            [*panels, *reversed(sums)],
            "'a b' 1fr 'cd cd' 14em / 1fr 17em",
            "'a' 1fr 'bcd' minmax(17.5em,auto) / 1fr",
            hint="Type ? in a cell to make it missing. Click a node to see its rows.",
            clicks=["node", "feature"],
            links=links,
            held=held,
            followed=state.row - 1,
        )
