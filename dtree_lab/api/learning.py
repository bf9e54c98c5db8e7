"""Learning from a table with ID3, C4.5, C5.0 or CART."""

import sys
from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from dataclasses import fields, replace
from typing import Any, TypeAlias, TypeVar, Unpack, get_args

import numpy as np
import pandas as pd

from dtree_lab.api import arguments
from dtree_lab.api.ensembles import Boosted, RuleSet
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import Dataset, encode, encode_labelled
from dtree_lab.data.frames import ColumnOptions, Names, Table, as_frame, listed
from dtree_lab.data.keywords import public
from dtree_lab.learn import status
from dtree_lab.learn.boosting import boost
from dtree_lab.learn.c45 import C45
from dtree_lab.learn.c50 import C50
from dtree_lab.learn.cart import CART, CART_CRITERIA, SQUARED_ERROR
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Plan
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.rulesets import choose_rules
from dtree_lab.measures import Array, first_best
from dtree_lab.views.words import WORDING

AnyAlgorithm: TypeAlias = ID3 | C45 | C50 | CART
Chosen = TypeVar("Chosen", bound=AnyAlgorithm)
ALGORITHMS: dict[str, type[AnyAlgorithm]] = {  # "C4.5" is under "c45"
    kind.name.lower().replace(".", ""): kind for kind in get_args(AnyAlgorithm)
}
LIMITS = {  # of the settings that are numbers: the least, the most, and whether it must be whole
    "min_rows": (1, np.inf, True),
    "max_depth": (0, np.inf, True),
    "seed": (0, np.inf, True),
    "min_gain": (0, np.inf, False),
    "alpha": (0, np.inf, False),
    "confidence": (1e-6, 0.5, False),
}


@public
def id3(
    table: Table | Dataset,
    *,
    criterion: str = ID3.criterion,
    max_depth: int | None = None,
    min_rows: float = ID3.min_rows,
    min_gain: float | None = None,
    root: Hashable = None,
    prefer: Names = None,
    validation: Table | None = None,
    **options: Unpack[ColumnOptions],
) -> Tree:
    """Grow a tree by always splitting on the feature that scores best.

    Args:
        min_gain: The score that a question must reach. Without it, even a score of 0 is enough.
        root: The feature to ask first.

    Example:
        >>> import dtree_lab as dl
        >>> dl.id3(dl.load("fish"), max_depth=1)
        no surfacing = 1: yes (3/1)
        no surfacing = 0: no (2)
    """
    data = encode(table, **options)
    order = tuple(data.schema.place(name) for name in listed(prefer))
    plan: Plan = {} if root is None else {(): data.schema.place(root)}
    algorithm = ID3(criterion, min_rows, max_depth, min_gain, order)
    tree = learn(data, algorithm, plan, _validation(data, validation, options))
    growth = tree.fitted.growth
    if plan and growth.decision(0).candidates and growth.nodes.feature[0] != plan[()]:
        raise ValueError(f"root={root!r} cannot split the table: it needs two branches with rows.")
    return tree


@public
def c45(
    table: Table | Dataset,
    *,
    confidence: float = C45.confidence,
    min_rows: float = C45.min_rows,
    prune: bool = C45.prune,
    max_depth: int | None = None,
    validation: Table | None = None,
    **options: Unpack[ColumnOptions],
) -> Tree:
    """Grow a tree by gain ratio and prune it, as Weka's J48 does.

    Args:
        prune: False leaves out pessimistic pruning.

    Example:
        >>> import dtree_lab as dl
        >>> dl.c45(dl.load("golf")).to_dict()["outlook"]["sunny"]
        {'humidity': {'<= 75': 'Play', '> 75': "Don't Play"}}
    """
    algorithm = C45(confidence=confidence, min_rows=min_rows, max_depth=max_depth, prune=prune)
    data = encode(table, **options)
    return learn(data, algorithm, validation=_validation(data, validation, options))


@public
def c50(
    table: Table | Dataset,
    *,
    subsets: bool = C50.subsets,
    rules: bool = False,
    trials: int = 1,
    winnow: bool = C50.winnow,
    costs: Mapping[tuple[Any, Any], float] | pd.DataFrame | None = None,
    global_pruning: bool = C50.global_pruning,
    confidence: float = C50.confidence,
    min_rows: float = C50.min_rows,
    max_depth: int | None = None,
    **options: Unpack[ColumnOptions],
) -> Tree | RuleSet | Boosted:
    """Learn as R's C50 does: a tree, a set of rules, or a vote of several.

    Args:
        subsets: Let a branch take a group of values.
        rules: True gives a set of rules in place of a tree.
        trials: From 2 to 100, boost: learn this many models, which vote.
        winnow: First set aside the features that do not help.
        costs: `{(true class, predicted class): cost}`. Any other mistake costs 1.
        global_pruning: Prune once more, looking at the tree as a whole.

    Example:
        >>> import dtree_lab as dl
        >>> len(dl.c50(dl.load("penguins"), trials=3).trials)
        3
    """
    arguments.number("trials=", trials, 1, 100, whole=True)
    data = encode(table, **options)
    schema, counts = data.schema, data.class_counts()
    matrix = None if costs is None else arguments.cost_matrix(schema, costs)
    algorithm = C50(confidence, min_rows, max_depth, subsets=subsets, winnow=winnow)
    algorithm = checked(replace(algorithm, global_pruning=global_pruning, costs=matrix))

    def model_of(tree: FittedTree, weights: Array | None = None) -> Tree | RuleSet:
        if rules:
            return RuleSet(schema, counts, *choose_rules(tree, data, weights), tree.winnowed)
        return Tree(tree, counts)

    with _showing_progress():
        if trials > 1:
            return Boosted(*boost(algorithm, data, int(trials), model_of), int(first_best(counts)))
        return model_of(algorithm.fit(data))


@public
def cart(
    table: Table | Dataset,
    *,
    criterion: str = CART.criterion,
    alpha: float | str = CART.alpha,
    max_depth: int | None = None,
    min_rows: float = CART.min_rows,
    seed: int = CART.seed,
    **options: Unpack[ColumnOptions],
) -> Tree:
    """Grow a tree of two-way questions, and prune its weakest links.

    Args:
        criterion: "gini" or "gain".

    Example:
        >>> import dtree_lab as dl
        >>> dl.cart(dl.load("penguins"), alpha=0.1).n_leaves
        3
    """
    if criterion not in CART_CRITERIA:
        raise ValueError(f'criterion= must be "gini" or "gain", not {criterion!r}.')
    return learn(encode(table, **options), CART(criterion, min_rows, max_depth, alpha, seed))


@public
def regression_tree(
    table: Table | Dataset,
    *,
    criterion: str = SQUARED_ERROR,
    alpha: float | str = CART.alpha,
    max_depth: int | None = None,
    min_rows: float = CART.min_rows,
    seed: int = CART.seed,
    **options: Unpack[ColumnOptions],
) -> Tree:
    """CART for an amount: each question leaves the least squared error, and a leaf gives its mean.

    Args:
        table: A DataFrame or a list of rows, with the amount to predict in the last column.
        criterion: Always "squared_error".
        target: The column to predict, if it is not the last.

    Example:
        >>> import dtree_lab as dl
        >>> tree = dl.regression_tree([[1, 4.0], [2, 5.0], [8, 9.0]], max_depth=1)
        >>> tree.predict([[3], [7]])
        [4.5, 9.0]
    """
    if criterion != SQUARED_ERROR:
        raise ValueError(f'A regression tree has criterion="squared_error", not {criterion!r}.')
    algorithm = CART(criterion, min_rows, max_depth, alpha, seed)
    return learn(encode(table, **options, amounts=True), algorithm)


def learn(
    data: Dataset,
    algorithm: AnyAlgorithm,
    plan: Plan | None = None,
    validation: Dataset | None = None,
) -> Tree:
    with _showing_progress():
        return Tree(checked(algorithm).fit(data, plan, validation), data.class_counts())


def checked(algorithm: Chosen) -> Chosen:
    """The algorithm, unless one of its settings is out of range."""
    for field in (field for field in fields(algorithm) if field.name in LIMITS):
        value = getattr(algorithm, field.name)
        if field.name == "alpha" and isinstance(value, str):
            if value != "cv":
                raise ValueError(f'alpha= must be a number or "cv", not {value!r}.')
        elif value is not field.default:
            arguments.number(f"{field.name}=", value, *LIMITS[field.name])
    return algorithm


def algorithm_named(name: str, criterion: str | None = None) -> AnyAlgorithm:
    """An algorithm with its defaults. "C4.5" is as good as "c45", and "regression" is a CART."""
    key = str(name).lower().replace(".", "").removesuffix("_tree")
    if key == "regression":
        key, criterion = "cart", criterion or SQUARED_ERROR
    if key not in ALGORITHMS:
        raise ValueError(f"algorithm= must be one of {[*ALGORITHMS, 'regression']}, not {name!r}.")
    if criterion and key in ("id3", "cart"):
        return ID3(criterion) if key == "id3" else CART(criterion)
    algorithm = ALGORITHMS[key]()
    if criterion not in (None, algorithm.criterion):
        score = WORDING[algorithm.criterion].score
        raise ValueError(f"{algorithm.name} ranks by {score}; criterion= is for ID3 and CART.")
    return algorithm


def _validation(data: Dataset, table: Table | None, options: ColumnOptions) -> Dataset | None:
    """Validation rows are weighted by the same column as the training rows, if they have it."""
    if table is None:
        return None
    name = options.get("weights")
    if isinstance(name, str | int):
        frame = as_frame(table, None if isinstance(table, pd.DataFrame) else options.get("columns"))
        if name in frame:
            return encode_labelled(data.schema, frame, name)
    return encode_labelled(data.schema, table)


def _showing_progress() -> AbstractContextManager[None]:
    """A line that rewrites itself, in a notebook or a terminal, but never in a log."""

    def show(stage: str) -> None:
        if "ipykernel" in sys.modules or (sys.stdout and sys.stdout.isatty()):
            print(f"\r{stage:<70}", end="" if stage else "\r", flush=True)

    return status.watching(show)
