"""The workbench's state, and what each of its steps shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
from markupsafe import Markup

from dtree_lab.api.ensembles import Boosted
from dtree_lab.api.tree import Tree
from dtree_lab.data.question import Choice
from dtree_lab.data.wording import listing, plural
from dtree_lab.labs.panels import drawing, node_links, node_view, what_it_does, where_it_is
from dtree_lab.labs.scene import Panel, Scene
from dtree_lab.labs.table_editor import TableState
from dtree_lab.labs.table_source import Edits, OpenedTable, TableSource
from dtree_lab.labs.workbench_model import FUNCTIONS, Result, Settings
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import Array
from dtree_lab.views import path, reasons, working
from dtree_lab.views.formula import Working
from dtree_lab.views.markup import html_table, join, tag
from dtree_lab.views.outline import outline
from dtree_lab.views.theme import clip, legend
from dtree_lab.views.tree_svg import Highlights, tree_svg
from dtree_lab.views.writer import Writer

ROLES = {
    "numeric": "a number",
    "categorical": "a category",
    "weights": "a count of rows",
    "ignore": "ignored",
}
FILES = ["rules.txt", "model.json", "model.py", "table.xlsx", "table.csv"]
TREE_FILES = ["tree.svg", "tree.png", "tree.pdf", "tree.dot", "working.md", "working.tex"]
NODES_SHOWN = (25, 9, 5)  # the first that gives a narrow enough drawing
WIDEST_TREE = 850  # a wider drawing loses its labels on the smallest screen
MOST_RULES = 40
MOST_CODE = 20_000  # letters of Python on the screen
SIDE_BY_SIDE, ABOVE = "'a b' 1fr / 1fr auto", "'a' 1fr 'b' 10em / 1fr"


class Stage(StrEnum):
    LOAD = "1 Load"
    COLUMNS = "2 Columns"
    LEARN = "3 Learn"
    INSPECT = "4 Inspect"
    TEST = "5 Test"
    NEW_ROW = "6 New row"
    TAKE_AWAY = "7 Take away"


@dataclass(frozen=True, eq=False)
class UnopenedTable:
    """A table that could not be read, with the reason and any ways to settle it."""

    source: TableSource
    doubt: str
    choices: Sequence[Choice] = ()
    keeps_edits: bool = False


@dataclass(frozen=True, kw_only=True)
class WorkbenchState(TableState):
    opened: OpenedTable
    edits: Edits = frozenset()  # `table` is the opened one with these made
    unread: UnopenedTable | None = None
    settings: Settings = Settings()
    step: Stage = Stage.LOAD
    column: int = 0  # of the file, whose role is shown
    trial: int = 0
    feature: int = -1  # whose working is shown, if not the node's own
    cell: int = 0  # the feature of the new row that is being set
    new_row: tuple[tuple[int, float], ...] = ()  # where it differs from the first row

    @property
    def new_cells(self) -> Array:
        cells = self.table.lines.cells[:, :1].copy()
        for feature, cell in self.new_row:
            cells[feature] = cell
        return cells


def question(unread: UnopenedTable) -> Scene:
    buttons = [
        tag("p", tag("button", label, data_choice=n, style="white-space:normal"))
        for n, (label, _) in enumerate(unread.choices)
    ]
    said = "The new table is not loaded yet. Choose what it means."
    if not buttons:
        said = "The new table could not be loaded. Correct it, or type an option."
    panel = (unread.source.name, join([tag("p", unread.doubt), buttons]))
    return Scene(said, f"{said} {unread.doubt}", [panel], clicks=["choice"], shows_table=False)


def table_alone(state: WorkbenchState) -> Scene:
    rows = plural(state.table.copies.sum(), "row")
    said = f"This table has {rows}. Open 3 Learn to grow its tree."
    about = _what_was_read(state) if state.step == Stage.LOAD else _columns(state)
    return Scene(said, said, [about])


def of_step(state: WorkbenchState, result: Result, code: str) -> Scene:
    name, model = FUNCTIONS[state.settings.function][0], result.model
    said = f"{name}: {model.size()}, tested on rows held back. {result.report.headline}"
    if not result.is_tested:
        said = f"{name}: {model.size()}, tested on its own training rows. {result.report.headline}"
    scene, drawn = Scene(said, said, grid=ABOVE, clicks=["trial"]), _model_panel(state, model)
    if isinstance(model, Tree):
        scene = replace(scene, links=node_links(model.fitted, state.rows_on_page()))
    wide = replace(scene, grid=SIDE_BY_SIDE, shows_table=False)
    match state.step:
        case Stage.LOAD:
            hint = "A path or pasted cells are read when you click outside their box."
            return replace(scene, panels=[drawn, _what_was_read(state)], hint=hint)
        case Stage.COLUMNS:
            return replace(wide, panels=[drawn, _columns(state)])
        case Stage.INSPECT if isinstance(model, Tree):
            return _inspect(state, result, scene)
        case Stage.TEST:
            report = result.report.to_html(headline=False)
            return replace(wide, panels=[drawn, ("The test", report)])
        case Stage.NEW_ROW:
            return _new_row(state, model, wide)
        case Stage.TAKE_AWAY:
            return replace(wide, panels=_take_away(model, code), grid="'a' auto 'b' 1fr / 1fr")
    return replace(scene, panels=[drawn], grid="'a' 1fr / 1fr")


def working_at(state: WorkbenchState, result: Result) -> Working:
    """The whole working for the node that was last inspected."""
    fit, node = result.model.fitted, state.picked or 0
    rows = Subset.grown_at(fit, result.train, node)
    writer = Writer(fit.schema.classes, fit.algorithm.criterion, digits=3)
    decision = rows.decision(fit.algorithm)
    if decision.candidates is None:
        return working.of_node(writer, rows)
    choices = state.feature, int(fit.nodes.feature[node]), decision.candidates.score.argmax()
    feature = next(int(choice) for choice in choices if choice >= 0)
    return working.of_candidate(writer, rows, decision, feature, fit.algorithm)


def _model_panel(state: WorkbenchState, model: Any, marks: Highlights | None = None) -> Panel:
    heading: Any = legend(state.schema.classes) if state.schema.classes else "The tree"
    if isinstance(model, Boosted):
        n_trials = len(model.trials)
        following = tag("button", "Next trial", data_trial=(state.trial + 1) % n_trials)
        heading = join([f"Trial {state.trial + 1} of the {n_trials} that vote", heading], " ")
        heading, model = join([heading, following], " "), model.trials[state.trial]
    if not isinstance(model, Tree):
        return heading, _rules(model)
    return heading, drawing(model.fitted, state, _readable_size(model), marks or Highlights())


def _readable_size(tree: Tree) -> int:
    for most in NODES_SHOWN:
        if tree_svg(outline(tree.fitted, most), tree.classes).width <= WIDEST_TREE:
            break
    return most


def _rules(model: Any) -> Markup:
    lines = list(model.lines())
    rest = ["Download rules.txt, under Take away, for the rest."] if len(lines) > MOST_RULES else []
    return join(tag("div", line, style="margin:.3em 0") for line in lines[:MOST_RULES] + rest)


def _what_was_read(state: WorkbenchState) -> Panel:
    rows = plural(state.table.copies.sum(), "row")
    features, target = plural(len(state.schema.features), "feature"), state.schema.target.name
    now = f"In use: {rows} and {features}. The column to predict is {target}."
    lines = [*state.opened.report.splitlines(), now]
    return "What was read", join(tag("div", line) for line in lines)


def _columns(state: WorkbenchState) -> Panel:
    schema, lines = state.schema, []
    values = {each.name: listing(each.categories) for each in (*schema.features, schema.target)}
    missing = state.opened.frame.isna().sum().to_dict()  # features can be edited, so count again
    missing |= dict(zip(schema.names, np.isnan(state.table.lines.cells).sum(axis=1), strict=True))
    for name in state.opened.frame:
        role = ROLES[state.opened.role_of(name)]
        lines.append([clip(name, 12), role, missing[name], clip(values.get(name, ""), 10)])
    return "The columns", html_table(["column", "is", "missing", "values"], lines)


def _inspect(state: WorkbenchState, result: Result, scene: Scene) -> Scene:
    fit, node = result.model.fitted, state.picked or 0
    why = (reasons.why_a_leaf if fit.nodes.feature[node] == LEAF else what_it_does)(fit, node)
    said = f"{where_it_is(fit, node, Subset.grown_at(fit, result.train, node))} {why}"
    panels, links = node_view(fit, result.train, node, most=3, feature=state.feature)
    marks = Highlights(node, dict.fromkeys(fit.nodes.way_to(node), ""))
    return Scene(
        said,
        f"{scene.summary} {said}",
        [_model_panel(state, result.model, marks), *panels],
        "'a c' auto 'a d' 1fr 'b b' auto / 13fr 12fr",
        hint="Click a node to see its rows and scores, and a bar to see its working.",
        clicks=["node", "feature"],
        links=links,
        shows_table=False,
    )


def _new_row(state: WorkbenchState, model: Any, scene: Scene) -> Scene:
    """Only a single tree has a path to light. Rules and trials vote, as their answer shows."""
    cells, features = state.new_cells, state.schema.features
    row = [[f"{f.name}: ", tag("b", f.show(cells[n, 0]))] for n, f in enumerate(features)]
    answer = model.explain_cells(cells)
    marks = path.marks(path.visits(model.fitted, cells)) if isinstance(model, Tree) else None
    drawn, values = _model_panel(state, model, marks), join(row, ", ")
    panels = [drawn, ("The new row", values), ("How it is answered", answer.to_html())]
    grid = "'a b' 1fr 'a c' 2fr / 3fr 2fr"
    return replace(scene, caption=tag("b", answer.steps[-1]), panels=panels, grid=grid)


def _take_away(model: Any, code: str) -> list[Panel]:
    names = TREE_FILES + FILES if isinstance(model, Tree) else FILES
    buttons = join((tag("button", name, data_download=name) for name in names), " ")
    # No line wraps, so a table that is written out leaves the lines that learn in sight.
    shown = tag("code", code, style="display:block;white-space:pre;overflow:auto;user-select:all")
    if len(code) > MOST_CODE:
        shown = tag("p", "The code holds the whole table, and is too long. Download model.py.")
    return [
        ("Click a file to download it", tag("div", buttons, style="line-height:2.2")),
        ("Python that gives this result", shown),
    ]
