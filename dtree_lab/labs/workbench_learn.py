"""The workbench's choice of algorithm and options, and what comes of running it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from dtree_lab.api import learning
from dtree_lab.api.ensembles import Boosted, RuleSet, size
from dtree_lab.api.model import Report
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import Dataset
from dtree_lab.labs.desk import call
from dtree_lab.labs.frame import dropdown, slider, switch
from dtree_lab.views import words

if TYPE_CHECKING:
    from dtree_lab.labs.workbench_lab import WorkbenchLab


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
