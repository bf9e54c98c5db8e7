"""A model as the plain data of its file. docs/interface.md describes the format."""

from typing import Any, TypeAlias

import numpy as np

from dtree_lab.api.ensembles import Boosted, RuleSet
from dtree_lab.data.columns import Column
from dtree_lab.measures import Array

Data: TypeAlias = dict[str, Any]

FORMAT, VERSION = "dtree_lab model", 1

# The format names these itself, so that no other field of an algorithm ever enters a file.
SETTINGS = {"criterion", "min_rows", "max_depth", "min_gain", "prefer", "confidence", "prune"}
SETTINGS |= {"subsets", "global_pruning", "winnowed", "alpha", "one_row"}
# A node's fields, by their type.
WHOLE_FIELDS = ("feature", "first_child", "n_children", "grouping")
REAL_FIELDS = ("threshold", "mean", "squared_error")
IMPORTED = ("exact_thresholds", "gap_sizes")  # only in a tree from scikit-learn


class RefusedFileError(ValueError):
    """The file is not damaged, but is not one that `read_model` opens."""


def to_data(model: Any) -> Data:
    """The schema and what prediction needs, without the record of how the model was learnt."""
    schema = model.schema
    features = [_column_data(column) for column in schema.features]
    return {
        "format": FORMAT,
        "version": VERSION,
        "features": features,
        "target": {**_column_data(schema.target), "place": schema.target_place},
        "class_counts": model.class_counts.tolist(),
        "model": _model_data(model),
    }


def _column_data(column: Column) -> Data:
    values = None if column.is_numeric else list(column.categories)
    return {"name": column.name, "values": values, "unit": column.unit}


def _model_data(model: Any) -> Data:
    if isinstance(model, Boosted):
        members = list(map(_model_data, model.trials))
        return boosted_data(members, model.default_code, model.stopped and model.stopped.value)
    if isinstance(model, RuleSet):
        return rule_set_data(model.chosen, model.default_code, model.set_aside)
    fitted = model.fitted
    algorithm, nodes = fitted.algorithm, fitted.nodes
    settings = {name: value for name, value in vars(algorithm).items() if name in SETTINGS}
    arrays = {
        name: getattr(nodes, name) for name in ("counts", *WHOLE_FIELDS, *REAL_FIELDS, "branch_of")
    }
    arrays |= {name: getattr(fitted, name) for name in IMPORTED}
    return {
        "kind": "tree",
        "algorithm": algorithm.name,
        "settings": {name: np.asarray(value).tolist() for name, value in settings.items()},
        "nodes": {name: _listed(array) for name, array in arrays.items() if array is not None},
        "costs": None if fitted.costs is None else fitted.costs.tolist(),
        "winnowed": [int(index) for index in fitted.winnowed],
    }


def boosted_data(members: list[Data], default: int, stopped: str | None) -> Data:
    return {"kind": "boosted", "members": members, "default": default, "stopped": stopped}


def rule_set_data(rules: Any, default: int, winnowed: Any) -> Data:
    listed, winnowed = list(map(_rule_data, rules)), list(map(int, winnowed))
    return {"kind": "rules", "rules": listed, "default": default, "winnowed": winnowed}


def _rule_data(rule: Any) -> Data:
    conditions = [
        [int(c.feature), "in", [int(code) for code in c.values]]
        if c.threshold is None
        else [int(c.feature), ">" if c.above else "<=", float(c.threshold)]
        for c in rule.conditions
    ]
    backing = {"rows": float(rule.covered), "errors": float(rule.errors)}
    return {"if": conditions, "then": int(rule.label), **backing}


def _listed(array: Array) -> Any:
    return np.where(np.isnan(array), np.array(None), array).tolist()
