"""Learn how decision trees work, from information to C5.0."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtree_lab.api.ensembles import Boosted, RuleSet
from dtree_lab.api.explaining import explain
from dtree_lab.api.generating import generate
from dtree_lab.api.learning import c45, c50, id3, train_test_split
from dtree_lab.api.measuring import (
    best_feature,
    entropy,
    gain,
    gain_ratio,
    gini,
    information,
    scores,
    split,
)
from dtree_lab.api.projector import large_type
from dtree_lab.api.tree import Tree
from dtree_lab.data.builtin import load
from dtree_lab.data.read import read
from dtree_lab.data.write import save_table
from dtree_lab.practice.check import check
from dtree_lab.practice.exercises import exercise
from dtree_lab.practice.functions import check_function
from dtree_lab.practice.worksheet import worksheet

if TYPE_CHECKING:
    from dtree_lab import labs

__all__ = [
    "Boosted",
    "RuleSet",
    "Tree",
    "best_feature",
    "c45",
    "c50",
    "check",
    "check_function",
    "entropy",
    "exercise",
    "explain",
    "gain",
    "gain_ratio",
    "generate",
    "gini",
    "id3",
    "information",
    "labs",
    "large_type",
    "load",
    "read",
    "save_table",
    "scores",
    "split",
    "train_test_split",
    "worksheet",
]


def __getattr__(name: str) -> Any:
    # The labs bring in ipywidgets, which a script that only learns trees should not wait for.
    if name == "labs":
        return import_module("dtree_lab.labs")
    raise AttributeError(f"module 'dtree_lab' has no attribute {name!r}")
