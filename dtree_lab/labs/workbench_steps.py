"""The workbench's later steps. Each holds its own controls and draws its own panels."""

import base64
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, TypeAlias

import ipywidgets as widgets
import numpy as np

from dtree_lab.api import learning
from dtree_lab.api.ensembles import Boosted, RuleSet, size
from dtree_lab.api.model import Report
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import Dataset
from dtree_lab.data.write import table_bytes
from dtree_lab.labs.desk import EDITED_FILE, call
from dtree_lab.labs.editor import parse_cell
from dtree_lab.labs.frame import button, dropdown, labelled, slider, switch, working_panel
from dtree_lab.learn.flow import rows_at
from dtree_lab.learn.subset import Subset
from dtree_lab.views import charts, path, words, working
from dtree_lab.views.formula import Working
from dtree_lab.views.outline import MOST_IN_A_LAB, outline
from dtree_lab.views.theme import escape
from dtree_lab.views.tree_svg import Marks, tree_svg

if TYPE_CHECKING:
    from dtree_lab.labs.workbench_lab import WorkbenchLab

Shown: TypeAlias = tuple[Marks | None, list[tuple[str, str]]]
FILES = [
    *["tree.svg", "tree.png", "tree.pdf", "tree.dot", "rules.txt"],
    *["working.md", "working.tex", EDITED_FILE, "table.csv", "model.py"],
]


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    model: Tree | RuleSet | Boosted
    tree: Tree  # the model itself, or the plain C5.0 tree that its rules or trials start from
    train: Dataset
    test: Dataset

    @property
    def is_tested(self) -> bool:
        return self.test is not self.train

    @cached_property
    def report(self) -> Report:
        return self.model.evaluate(self.test)

    @property
    def headline(self) -> str:
        rows = "rows held back" if self.is_tested else "its own training rows"
        return f"{self.name}: {size(self.model)}, tested on {rows}. {self.report.headline}"


def drawing(result: Result, marks: Marks | None) -> str:
    if isinstance(result.model, RuleSet) and not (marks and marks.focus is not None):
        return result.model.to_html(40)
    way = list(marks.lit)[:MOST_IN_A_LAB] if marks else []
    boxes = outline(result.tree.fitted, MOST_IN_A_LAB, through=way, narrow=len(way) > 1)
    return tree_svg(boxes, result.tree.classes, marks, fitted=True)


class Learn:
    """The algorithm and its options, named as the functions name them."""

    OPTIONS: dict[str, dict[str, Any]] = {
        "id3": {"criterion": "gain", "min_rows": 1, "max_depth": 0},
        "c45": {"prune": True, "confidence": 0.25, "min_rows": 2, "max_depth": 0},
        "c50": {
            "confidence": 0.25,
            "min_rows": 2,
            "subsets": True,
            "winnow": False,
            "rules": False,
            "trials": 1,
        },
    }

    def __init__(self, lab: "WorkbenchLab") -> None:
        names = [(rules.name, key) for key, rules in learning.ALGORITHMS.items()]
        self.algorithm = lab.on(dropdown("algorithm", names, "c45"), self._restore_defaults)
        self.options = {
            "criterion": dropdown("rank by", [(name, key) for key, name in words.SCORES.items()]),
            "prune": switch("prune", True),
            "confidence": widgets.BoundedFloatText(
                0.25, min=0.01, max=0.5, step=0.05, description="confidence"
            ),
            "min_rows": widgets.BoundedIntText(2, 1, 10_000, description="min rows"),
            "max_depth": widgets.BoundedIntText(0, 0, 100, description="depth (0: any)"),
            "subsets": switch("groups", True),
            "winnow": switch("winnow"),
            "rules": switch("rules"),
            "trials": widgets.BoundedIntText(1, 1, 100, description="trials"),
        }
        self.controls = [self.algorithm, *map(lab.on, self.options.values())]
        self.test = lab.on(slider("% held back", 0, 0, 90, 5))
        self.seed = lab.on(slider("shuffle", 0, 0, 20))
        self.suit(len(lab.editor.sheet.lines))

    def suit(self, n_rows: int) -> None:
        """Hold rows back only from a table that can spare them."""
        self.test.value = (self.test.value or 30) if n_rows >= 50 else 0

    @property
    def keywords(self) -> dict[str, Any]:
        """The options that differ from the algorithm's defaults."""
        defaults = self.OPTIONS[self.algorithm.value]
        return {
            key: self.options[key].value
            for key in defaults
            if self.options[key].value != defaults[key]
        }

    @property
    def settings(self) -> tuple[Any, ...]:
        return self.algorithm.value, self.test.value, self.seed.value, *self.keywords.items()

    def show_options(self) -> None:
        for key, control in self.options.items():
            control.layout.display = None if key in self.OPTIONS[self.algorithm.value] else "none"

    def run(self, train: Dataset, test: Dataset) -> Result:
        function = getattr(learning, self.algorithm.value)
        model = tree = function(train, **self.keywords)
        if not isinstance(model, Tree):
            tree = function(train, **self.keywords | {"rules": False, "trials": 1})
        return Result(self.algorithm.label, model, tree, train, test)

    def python(self, layout: dict[str, Any], is_tested: bool) -> list[str]:
        function = f"dl.{self.algorithm.value}"
        if not is_tested:
            return [
                f"model = {call(function, 'table', **layout, **self.keywords)}",
                "model.evaluate(table)",
            ]
        split = call(
            "dl.train_test_split",
            "table",
            test=self.test.value / 100,
            seed=self.seed.value,
            **layout,
        )
        return [
            f"train, test = {split}",
            f"model = {call(function, 'train', **self.keywords)}",
            "model.evaluate(test)",
        ]

    def _restore_defaults(self) -> None:
        self.options["min_rows"].value = self.OPTIONS[self.algorithm.value]["min_rows"]


class Inspect:
    """The scores and the working at any node. Choosing a folded node opens it."""

    def __init__(self, lab: "WorkbenchLab") -> None:
        self.node = lab.on(dropdown("node", [("the root", 0)])).add_class("dl-wide")
        self.feature = lab.on(dropdown("working for", [("the winner", -1)]))
        self.controls = [self.node, self.feature]

    def weigh(self, result: Result) -> tuple[list[int], str, Working]:
        """The way to the chosen node, its ranking and its working."""
        fit, schema = result.tree.fitted, result.train.schema
        line = fit.nodes.line(self.node.value) or [0]
        rows = Subset(result.train, rows_at(fit.nodes, result.train, line))
        writer = working.Writer(schema.classes, fit.rules.criterion, digits=3)
        decision = rows.decision(fit.rules)
        if decision.candidates is None:
            return line, "No rows come here.", Working("An empty node", (writer.node(rows.counts),))
        asked = fit.nodes.feature[line[-1]]
        shown = next(
            f
            for f in (self.feature.value, asked, decision.favourite, 0)
            if 0 <= f < len(schema.features)
        )
        ranking = charts.ranking(decision, schema, fit.rules, shown, most=7)
        return line, ranking, working.of_candidate(writer, rows, decision, shown, fit.rules)

    def show(self, result: Result) -> Shown:
        fit, (line, ranking, sums) = result.tree.fitted, self.weigh(result)
        ways: list[list[Any]] = []
        boxes = [box for box in outline(fit, MOST_IN_A_LAB, through=line) if box.node >= 0]
        for box in boxes:
            up = boxes[box.parent].node
            ways.append(
                [] if box.parent < 0 else [*ways[box.parent], fit.nodes.condition(up, box.node)]
            )
        places = [
            (f"#{b.node} {words.place(fit.schema, way, 2)}", b.node)
            for b, way in zip(boxes, ways, strict=True)
        ]
        features = [("the winner", -1), *((name, n) for n, name in enumerate(fit.schema.names))]
        _offer(self.node, places, line[-1])
        _offer(
            self.feature,
            features,
            self.feature.value if self.feature.value < len(features) - 1 else -1,
        )
        heading = f"Each feature's {words.SCORES[fit.rules.criterion]} here"
        return Marks(line[-1], dict.fromkeys(line, "")), [
            (heading, ranking),
            working_panel(sums, terse=True),
        ]


class NewRow:
    """A row to classify. It starts as a copy of the first, and changes a cell at a time."""

    def __init__(self, lab: "WorkbenchLab") -> None:
        self.feature = lab.on(dropdown("set", []))
        self.value = widgets.Combobox(
            description="to", placeholder="a value or ?, then Enter", continuous_update=False
        )
        self.controls = [self.feature, lab.on(self.value, self._set)]

    def start(self, data: Dataset) -> None:
        self.row = data.take(np.zeros(1, np.intp))
        _offer(self.feature, [(name, n) for n, name in enumerate(data.schema.names)], 0)

    def _set(self) -> None:
        typed, self.value.value = self.value.value, ""
        column, cells = self.row.schema.features[self.feature.value], self.row.cells.copy()
        cells[self.feature.value] = parse_cell(column, typed)
        self.row = replace(self.row, cells=cells)

    def show(self, result: Result) -> Shown:
        cells, features = self.row.cells, self.row.schema.features
        # ipywidgets writes these options into the page as they are.
        self.value.options = [
            escape(value) for value in features[self.feature.value].categories[:200]
        ]
        row = "".join(
            f"<div>{escape(feature.name)}: <b>{escape(feature.show(cell))}</b></div>"
            for feature, cell in zip(features, cells[:, 0], strict=True)
        )
        marks = path.marks(path.visits(result.tree.fitted, cells))
        return marks, [
            ("The new row", row),
            ("Its answer", result.model.explain_cells(cells, drawn=False).to_html()),
        ]


class TakeAway:
    """Makes a file and offers it as a link, which goes as soon as it is out of date."""

    def __init__(self, lab: "WorkbenchLab") -> None:
        self.lab, self.link = lab, widgets.HTML()
        self.file = lab.on(dropdown("file", [(name, name) for name in FILES]), self._withdraw)
        self.export = lab.on(button("Export"), self._export)
        self.controls = [self.file, self.export, self.link]
        self._result: Result | None = None

    def follow(self, result: Result) -> None:
        if result is not self._result:
            self._withdraw()
        self._result = result

    def content(self, name: str) -> bytes:
        file, result = PurePath(name), self.lab.result()
        if file.stem == "table":
            return table_bytes(self.lab.table, file.suffix)
        if file.stem == "working":
            return self.lab.inspect.weigh(result)[2].export(file.suffix).encode()
        if file.stem == "model":
            return f"{self.lab.python}\n".encode()
        if file.stem == "rules" and not isinstance(result.model, Tree):
            return f"{result.model}\n".encode()
        return result.tree.export(file.suffix)

    def _withdraw(self) -> None:
        self.link.value = ""

    def _export(self) -> None:
        name = self.file.value
        self.lab.say(f"making {name}")
        address = (
            f"data:application/octet-stream;base64,{base64.b64encode(self.content(name)).decode()}"
        )
        self.link.value = (
            f'<a class="dl-download" download="{name}" href="{address}">⬇ Download {name}</a>'
        )


def _offer(choice: Any, options: list[tuple[Any, Any]], value: Any) -> None:
    with choice.hold_sync():
        if tuple(labelled(options)) != choice.options:
            choice.options = labelled(options)
        choice.value = value
