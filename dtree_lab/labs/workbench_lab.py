"""Your own table, from the file to a tested model, in seven steps."""

from dataclasses import replace
from pathlib import PurePath
from typing import Any, Unpack

import pandas as pd

from dtree_lab.api.tree import Tree
from dtree_lab.data.builtin import TABLES, load
from dtree_lab.data.columns import UNSEEN, encode_like
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.question import Question
from dtree_lab.data.spelling import GAP
from dtree_lab.data.write import table_bytes
from dtree_lab.labs import workbench_scenes as scenes
from dtree_lab.labs.controls import (
    Controls,
    button,
    dropdown,
    feature_options,
    slider,
    text_area,
    text_box,
    toggles,
    upload,
)
from dtree_lab.labs.scene import Cell, Click, Copies, Event, Scene, Set
from dtree_lab.labs.table_editor import NOTHING_LEFT, TableLab
from dtree_lab.labs.table_source import OpenedTable, TableSource, as_code, parse_options, source_of
from dtree_lab.labs.workbench_model import FUNCTIONS, Result, learnt, pruned, python
from dtree_lab.labs.workbench_scenes import ROLES, Stage, UnopenedTable, WorkbenchState
from dtree_lab.learn.c45 import C45

ENOUGH_TO_TEST = 50  # rows; a smaller table has none to spare
MOST_OFFERED = 200  # values in a list; past this, a value is typed
LEARNS_AT_ONCE = 100_000  # cells; a larger table waits for the Learn step


@public
class WorkbenchLab(TableLab[WorkbenchState]):
    """Load a table, choose its columns, edit it, learn from it, test the model and export it.

    `lab.model` is what was learnt, and `lab.python` is the code that learns it again.

    Args:
        table: The table to start with. Without one, the tennis table.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.workbench().model.n_leaves
        5
    """

    EDITS = ("table", "opened", "edits")

    def __init__(self, table: Table | None = None, **options: Unpack[ColumnOptions]) -> None:
        opened = OpenedTable(_built_in("tennis") if table is None else source_of(table, options))
        super().__init__(_with_test_rows(WorkbenchState(table=opened.table, opened=opened)))

    @property
    def model(self) -> Any:
        """What was learnt: a tree, or C5.0's rule set or boosted model."""
        return self._result(self.state).model

    @property
    def python(self) -> str:
        """The lines that reproduce the model and its test."""
        return self._python(self.state)

    def tree_of(self, state: WorkbenchState) -> Tree:
        """The model or, for rules and boosting, the plain C5.0 tree that they start from."""
        plain = state.settings.changed(rules=False, trials=1)
        tree: Tree = self._result(replace(state, settings=plain)).model
        return tree

    def controls(self, state: WorkbenchState) -> Controls:
        controls = {"step": toggles("step", state.step, [(step.value, step) for step in Stage])}
        settings = state.settings
        match state.step:
            case Stage.LOAD:
                controls |= _loading_controls(state)
            case Stage.COLUMNS:
                controls |= _column_controls(state)
            case Stage.LEARN:
                functions = [(FUNCTIONS[function][0], function) for function in _functions(state)]
                controls["algorithm"] = dropdown("algorithm", settings.function, functions)
                controls |= settings.controls()
            case Stage.TEST:
                controls["test"] = slider("% held back", settings.test, 0, 90, 5)
                controls["seed"] = slider("shuffle", settings.seed, 0, 20)
            case Stage.NEW_ROW:
                controls |= _new_row_controls(state)
        return controls

    def update(self, state: WorkbenchState, event: Event) -> WorkbenchState:
        settings = state.settings
        match event:
            case Set("built_in" | "upload" | "path" | "paste" | "options" as way, given):
                return _loaded(state, way, given)
            case Click("choice", n) if state.unread:
                return _answered(state, state.unread, n)
            case Set("target" | "role" as name, value):
                return _reopened(state, _with_column(state, name, value), keeps_edits=True)
            case Set("step", step):
                return replace(state, step=Stage(step), unread=None)
            case Set("clear_edits"):
                return replace(state, table=state.opened.table, edits=frozenset())
            case Cell() | Copies() | Set("add_row"):
                return _recorded(state, super().update(state, event), event)
            case Set("algorithm", function):
                return replace(state, settings=replace(settings, function=function, keywords=()))
            case Set("test" | "seed" as name, value):
                return replace(state, settings=replace(settings, **{name: value}))
            case Set(key, value) if key in settings.defaults:
                return replace(state, settings=settings.changed(**{key: value}))
            case Set("value" | "typed", value):
                return _with_new_cell(state, value)
            case Click("node", node):
                return replace(state, picked=max(node, 0), feature=-1)
            case Click("trial", trial):
                return replace(state, trial=trial, feature=-1)
        return super().update(state, event)

    def settle(self, old: WorkbenchState, new: WorkbenchState) -> WorkbenchState:
        if new.settings.function not in _functions(new):
            function = "regression_tree" if new.schema.target.is_numeric else "c45"
            new = replace(new, settings=replace(new.settings, function=function, keywords=()))
        if (new.table, new.settings) != (old.table, old.settings):
            new = replace(new, picked=None, unfolded=frozenset(), feature=-1, trial=0)
        if new.schema != old.schema:
            new = replace(new, new_row=(), cell=0)
        return replace(new, column=min(new.column, new.opened.frame.shape[1] - 1))

    def picture(self, state: WorkbenchState) -> Scene:
        if state.unread:
            return scenes.question(state.unread)
        is_large = state.table.lines.cells.size > LEARNS_AT_ONCE
        if is_large and state.step in (Stage.LOAD, Stage.COLUMNS):
            return scenes.table_alone(state)
        code = self._python(state) if state.step == Stage.TAKE_AWAY else ""
        return scenes.of_step(state, self._result(state), code)

    def file(self, state: WorkbenchState, name: str) -> tuple[str, bytes]:
        file = PurePath("table.xlsx" if name == "table" else name)
        if file.stem == "table":
            return file.name, table_bytes(state.opened.whole(state.edits, state.table), file.suffix)
        if file.suffix == ".py":
            return name, f"{self._python(state)}\n".encode()
        result = self._result(state)
        made = scenes.working_at(state, result) if file.stem == "working" else result.model
        return name, made.export(file.suffix)

    def _result(self, state: WorkbenchState) -> Result:
        if state.table.is_empty:
            raise ValueError(NOTHING_LEFT)
        settings, values = state.settings, state.settings.values
        if settings.function != "c45":
            return self.recall(learnt, state.table, settings)
        growing = settings.changed(prune=False, confidence=C45.confidence)
        unpruned = self.recall(learnt, state.table, growing)
        return self.recall(pruned, unpruned, values["prune"], values["confidence"])

    def _python(self, state: WorkbenchState) -> str:
        return python(state.opened, state.table, state.settings, self._result(state).is_tested)


def _functions(state: WorkbenchState) -> list[str]:
    is_amount = state.schema.target.is_numeric
    return [function for function in FUNCTIONS if (function == "regression_tree") == is_amount]


def _loading_controls(state: WorkbenchState) -> Controls:
    controls = {
        "built_in": dropdown("built-in", "", [("choose…", ""), *zip(TABLES, TABLES, strict=True)]),
        "upload": upload("Upload"),
        "path": text_box("path", "", "mine.xlsx"),
        "paste": text_area("paste", "", "cells"),
    }
    if (source := (state.unread or state.opened).source).is_file:
        controls["options"] = text_box("options", source.options, "sheet=2")
    return controls | {"clear_edits": button("Clear edits", bool(state.edits))}


def _column_controls(state: WorkbenchState) -> Controls:
    names = list(state.opened.frame)
    columns = [(name, place) for place, name in enumerate(names)]
    roles = [(said, role) for role, said in ROLES.items()]
    return {
        "target": dropdown("predict", names.index(state.schema.target.name), columns),
        "column": dropdown("the column", state.column, columns),
        "role": dropdown("is", state.opened.role_of(names[state.column]), roles),
    }


def _new_row_controls(state: WorkbenchState) -> Controls:
    feature, cell = state.schema.features[state.cell], state.new_cells[state.cell, 0]
    controls = {"cell": dropdown("set", state.cell, feature_options(state.schema))}
    if not 0 < len(feature.categories) <= MOST_OFFERED:
        return controls | {"typed": text_box("to", feature.show(cell), "a value or ?")}
    values = [(str(value), str(value)) for value in (*feature.categories, GAP)]
    return controls | {"value": dropdown("to", feature.show(cell), values)}


def _built_in(name: str) -> TableSource:
    return TableSource(load(name), name)


def _with_test_rows(state: WorkbenchState) -> WorkbenchState:
    test = (state.settings.test or 30) if state.table.copies.sum() >= ENOUGH_TO_TEST else 0
    return replace(state, settings=replace(state.settings, test=test))


def _loaded(state: WorkbenchState, way: str, given: Any) -> WorkbenchState:
    """Options belong to one file, so a new table starts with none."""
    if way == "options":
        earlier = (state.unread or state.opened).source
        return _reopened(state, TableSource(earlier.given, earlier.name, given))
    if not given:
        return state
    if way == "upload":
        return _reopened(state, TableSource(bytes(given[1]), given[0]))
    path = given.strip().strip('"') if way == "path" else ""
    return _reopened(state, _built_in(given) if way == "built_in" else TableSource(given, path))


def _answered(state: WorkbenchState, unread: UnopenedTable, choice: int) -> WorkbenchState:
    options = as_code(**parse_options(unread.source.options) | unread.choices[choice].keywords)
    return _reopened(state, replace(unread.source, options=options), unread.keeps_edits)


def _with_column(state: WorkbenchState, control: str, value: Any) -> TableSource:
    source, names, target = state.opened.source, list(state.opened.frame), state.schema.target.name
    roles = dict(source.roles)
    if control == "target":
        if roles.get(names[value]) in ("ignore", "weights"):
            del roles[names[value]]
        return replace(source, target=names[value], roles=tuple(roles.items()))
    name = names[state.column]
    if name == target and value in ("ignore", "weights"):
        raise ValueError(f"{name} is the column to predict. Choose another one to predict first.")
    roles = {other: role for other, role in roles.items() if role != "weights" or value != role}
    return replace(source, target=target, roles=tuple((roles | {name: value}).items()))


def _reopened(
    state: WorkbenchState, source: TableSource, keeps_edits: bool = False
) -> WorkbenchState:
    """A file that cannot be read yet is kept, since an answer or an option may settle it."""
    try:
        opened = OpenedTable(source)
    except Question as asked:
        return replace(state, unread=UnopenedTable(source, asked.doubt, asked.choices, keeps_edits))
    except (ValueError, TypeError, OSError) as error:
        if keeps_edits:
            raise
        return replace(state, unread=UnopenedTable(source, str(error)))
    if not keeps_edits:
        fresh = WorkbenchState(table=opened.table, opened=opened, step=state.step)
        return _with_test_rows(replace(fresh, settings=state.settings))
    if state.edits and len(opened.frame) != len(state.opened.frame):
        raise ValueError("This changes which rows are read. Press Clear edits under Load first.")
    names, shown = list(opened.frame), state.opened.frame.columns[state.column]
    state = replace(state, column=names.index(shown) if shown in names else 0, unread=None)
    return replace(state, opened=opened, table=opened.edited(state.edits))


def _recorded(old: WorkbenchState, new: WorkbenchState, event: Event) -> WorkbenchState:
    """With an edit noted by its row and column in the file, so that it outlasts other choices."""
    if new.table == old.table:
        return old
    opened, edits = old.opened, dict(old.edits)
    if isinstance(event, Copies):
        edits[opened.place_of(event.line), None] = event.count
    elif isinstance(event, Cell):
        edits[opened.place_of(event.line), new.table.column(event.column)[0].name] = event.value
    else:
        n_lines = len(old.table.lines)
        twin = opened.with_cells(old.edits).iloc[opened.place_of(n_lines - 1)]
        edits |= {(opened.place_of(n_lines), name): value for name, value in twin.items()}
    return replace(new, edits=frozenset(edits.items()))


def _with_new_cell(state: WorkbenchState, value: str) -> WorkbenchState:
    feature = state.schema.features[state.cell]
    code = float(encode_like(feature, pd.Series([value], dtype=object, name=feature.name))[0])
    if code == UNSEEN and not feature.is_numeric:
        raise ValueError(f"No row of the table has {value!r} for {feature.name}.")
    cells = dict(state.new_row) | {state.cell: code}
    return replace(state, new_row=tuple(cells.items()))
