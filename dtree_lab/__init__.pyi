from . import labs, scratch
from .api.ensembles import Boosted, RuleSet
from .api.explaining import explain
from .api.generating import generate
from .api.holding_out import train_test_split
from .api.importing import from_sklearn
from .api.learning import c45, c50, cart, id3, regression_tree
from .api.measuring import best_feature, entropy, gain, gain_ratio, gini, information, scores, split
from .api.projector import large_type
from .api.stored import read_model
from .api.tree import Tree
from .data.builtin import load
from .data.read import read
from .data.write import save_table
from .practice.check import check
from .practice.exercises import exercise
from .practice.forms import check_form
from .practice.functions import check_function
from .practice.marks import mark
from .practice.progress import progress
from .practice.worksheet import worksheet

__all__ = [
    "Boosted",
    "RuleSet",
    "Tree",
    "best_feature",
    "c45",
    "c50",
    "check",
    "cart",
    "from_sklearn",
    "read_model",
    "regression_tree",
    "check_form",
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
    "mark",
    "progress",
    "read",
    "save_table",
    "scores",
    "scratch",
    "split",
    "train_test_split",
    "worksheet",
]
