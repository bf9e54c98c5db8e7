"""The workbench's algorithms and their options, what they learn, and the Python that repeats it."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan
from typing import Any

from dtree_lab import measures
from dtree_lab.api import learning
from dtree_lab.api.holding_out import hold_out
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import Dataset
from dtree_lab.labs.controls import Controls, dropdown, switch
from dtree_lab.labs.edited_table import EditedTable
from dtree_lab.labs.table_source import OpenedTable, as_code
from dtree_lab.learn import cart
from dtree_lab.learn.prune import PessimisticPruner
from dtree_lab.views.words import WORDING

# Each function's name on the screen, and the keywords that have controls.
FUNCTIONS = {
    "id3": ("ID3", "criterion min_rows max_depth"),
    "c45": ("C4.5", "prune confidence min_rows max_depth"),
    "c50": ("C5.0", "confidence min_rows subsets winnow rules trials"),
    "cart": ("CART", "criterion alpha min_rows max_depth"),
    "regression_tree": ("Regression tree", "alpha min_rows max_depth"),
}
LABELS = {
    "criterion": "rank by",
    "confidence": "confidence factor",
    "min_rows": "min rows",
    "max_depth": "depth",
    "subsets": "groups",
    "alpha": "pruning",
}
CHOICES: dict[str, list[tuple[Any, Any]]] = {
    "confidence": [(n, n) for n in (0.01, 0.05, 0.1, 0.15, 0.25, 0.35, 0.5)],
    "min_rows": [(n, n) for n in (1, 2, 3, 4, 5, 10, 20, 50, 100)],
    "max_depth": [("any", 0), *((n, n) for n in range(1, 13))],
    "trials": [(n, n) for n in (1, 2, 3, 5, 10, 20, 50)],
    "alpha": [("none", 0.0), ("by cross-validation", "cv")],
}
CRITERIA_OF = {"id3": measures.CRITERIA, "cart": cart.CART_CRITERIA}


@dataclass(frozen=True)
class Settings:
    function: str = "c45"
    keywords: tuple[tuple[str, Any], ...] = ()  # only those that differ from the defaults
    test: int = 0  # the percentage of the rows that is held back
    seed: int = 0

    @property
    def defaults(self) -> dict[str, Any]:
        """A control cannot hold None, so any depth is 0."""
        parameters = inspect.signature(getattr(learning, self.function)).parameters
        defaults = {key: parameters[key].default for key in FUNCTIONS[self.function][1].split()}
        return {key: 0 if value is None else value for key, value in defaults.items()}

    @property
    def values(self) -> dict[str, Any]:
        return self.defaults | dict(self.keywords)

    def changed(self, **keywords: Any) -> "Settings":
        """With these values. A keyword that the function does not take is passed over."""
        values = self.values | keywords
        kept = [(key, values[key]) for key, usual in self.defaults.items() if values[key] != usual]
        return replace(self, keywords=tuple(sorted(kept)))

    def controls(self) -> Controls:
        criteria = [(WORDING[name].score, name) for name in CRITERIA_OF.get(self.function, ())]
        choices, controls = CHOICES | {"criterion": criteria}, {}
        for key, value in self.values.items():
            if key in choices:
                controls[key] = dropdown(LABELS.get(key, key), value, choices[key])
            else:
                controls[key] = switch(LABELS.get(key, key), value)
        return controls


@dataclass(frozen=True, eq=False)
class Result:
    model: Any  # a tree, a rule set or a boosted model
    train: Dataset
    test: Dataset  # the very same rows, if none were held back

    @property
    def is_tested(self) -> bool:
        return self.test is not self.train

    @cached_property
    def report(self) -> Any:
        return self.model.evaluate(self.test)


def learnt(table: EditedTable, settings: Settings) -> Result:
    train = test = table.data
    if 0 < round(settings.test / 100 * len(train)) < len(train):
        train, test = hold_out(train, settings.test / 100, settings.seed)
    learn = getattr(learning, settings.function)
    return Result(learn(train, **dict(settings.keywords)), train, test)


def pruned(unpruned: Result, prune: bool, confidence: float) -> Result:
    """C4.5's last stage alone, so that a change to the pruning does not grow the tree again."""
    fit, train = unpruned.model.fitted.copy(), unpruned.train
    fit.algorithm = replace(fit.algorithm, prune=prune, confidence=confidence)
    if prune:
        PessimisticPruner(fit, train, confidence).prune(train.weights)
    return replace(unpruned, model=Tree(fit, unpruned.model.class_counts))


def python(opened: OpenedTable, table: EditedTable, settings: Settings, is_tested: bool) -> str:
    """Lines that run anywhere: a table that is in no file is written out in them."""
    source, lines, keywords = opened.source, ["import dtree_lab as dl", ""], opened.keywords
    if table != opened.table or not source.name or isinstance(source.given, bytes):
        lines = ["import pandas as pd", *lines, *_written_out(table.data)]
        target = table.schema.target
        keywords = {"numeric": [target.name]} if target.is_numeric else {}
    else:
        lines += _read_again(opened)
    train = test = "table"
    if is_tested:
        split = as_code("table", test=settings.test / 100, seed=settings.seed, **keywords)
        lines.append(f"train, test = dl.train_test_split({split})")
        train, test, keywords = "train", "test", {}
    arguments = as_code(train, **keywords, **dict(settings.keywords))
    lines.append(f"model = dl.{settings.function}({arguments})")
    weights = {key: value for key, value in keywords.items() if key == "weights"}
    return "\n".join([*lines, f"model.evaluate({as_code(test, **weights)})"])


def _read_again(opened: OpenedTable) -> list[str]:
    source = opened.source
    lines = [f"table = dl.load({source.name!r})"]
    if source.is_file:
        lines = [f"table = dl.read({as_code(repr(source.name), **source.read_keywords())})"]
    if ignored := [name for name in source.having("ignore") if name in opened.frame]:
        lines.append(f"table = table.drop(columns={ignored!r})")
    return lines


def _written_out(data: Dataset) -> list[str]:
    """The order of a column's values settles ties, so it is written too."""
    schema, lines = data.schema, ["table = pd.DataFrame({"]
    columns = [*schema.features, schema.target]
    for column, cells in zip(columns, [*data.cells, data.labels], strict=True):
        values = [v if isinstance(v, str | int | float) else str(v) for v in column.categories]
        shown = [None if isnan(c) else values[int(c)] if values else c for c in cells.tolist()]
        kind = f"Categorical({shown}, {values})"
        if column.is_numeric:
            kind = f"Series({shown}, dtype=float)"
        lines.append(f"    {column.name!r}: pd.{kind},")
    units = {column.name: column.unit for column in schema.features if column.unit}
    return [*lines, "})", *([f"table.attrs['units'] = {units}"] if units else [])]
