"""Reading a stored model back. Every length and index in the file is checked before its use."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from dtree_lab.api import model_file
from dtree_lab.api.ensembles import Boosted, RuleSet
from dtree_lab.api.importing import Imported
from dtree_lab.api.json_values import from_json
from dtree_lab.api.learning import ALGORITHMS
from dtree_lab.api.model_file import FORMAT, VERSION, Data, RefusedFileError
from dtree_lab.api.old_pickles import unpickle
from dtree_lab.api.tree import Tree
from dtree_lab.data.columns import Column
from dtree_lab.data.dataset import Schema
from dtree_lab.data.keywords import public
from dtree_lab.learn.boosting import EarlyStop
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.grow import Growth
from dtree_lab.learn.nodes import ABSENT, END, LEAF, Condition, Nodes
from dtree_lab.learn.rule_search import Rule
from dtree_lab.measures import Array

ALGORITHM_OF: Data = {algorithm.name: algorithm for algorithm in (*ALGORITHMS.values(), Imported)}
DAMAGED = 'This file is damaged, or is not a model file. model.save("model.json") writes one.'


@public
def read_model(path: str | Path | BinaryIO | Data, *, trusted: bool = False) -> Any:
    """Read back a model that `model.save("model.json")` wrote, or a pickle of any release.

    Args:
        path: The file, or an open one. A pickle may also hold lists and dicts of models.
        trusted: Let a pickle hold other objects too, such as a Pipeline. It can then run any
            code, so use this only for a file that you made.

    Example:
        >>> import dtree_lab as dl
        >>> dl.id3(dl.load("tennis")).save("tennis.json")
        >>> dl.read_model("tennis.json").n_leaves
        5
    """
    if isinstance(path, dict):  # as a pickle passes it
        content: bytes | Data = path
    elif isinstance(path, str | PathLike):
        content = Path(path).expanduser().read_bytes()
    elif hasattr(path, "read"):
        content = getattr(path, "buffer", path).read()  # its bytes, even if it was opened as text
    else:
        raise ValueError('read_model takes the name of a file, such as "model.json".')
    try:
        if isinstance(content, dict):
            return _built(content)
        is_pickle = content.startswith(b"\x80") or content.rstrip().endswith(b".")
        return unpickle(content, _built, trusted) if is_pickle else _built(from_json(content))
    except RefusedFileError as error:
        raise ValueError(str(error)) from None
    except Exception as error:  # damaged bytes can make a parser raise anything
        raise ValueError(DAMAGED) from error


read_model.__module__ = "dtree_lab"  # so that a pickle names nothing but this public function


def _built(data: Data) -> Any:
    _need(data["format"] == FORMAT)
    if data["version"] > VERSION:
        raise RefusedFileError(
            f"This model file has format version {data['version']}, which is newer than this "
            f"dtree_lab can read (version {VERSION}). Upgrade dtree_lab to open it."
        )
    _need(data["version"] == VERSION)
    target, features = _column(data["target"]), tuple(map(_column, data["features"]))
    schema = Schema(features, target, _index(data["target"]["place"], len(features) + 1))
    _need(len({target.name, *schema.names}) == len(features) + 1 and target.values != ())
    class_counts = _weights(data["class_counts"], len(schema.classes) or 1)
    model = data["model"]
    if model["kind"] != "boosted":
        return _member(schema, class_counts, model)
    trials = [_member(schema, class_counts, member) for member in model["members"]]
    stopped = None if model["stopped"] is None else EarlyStop(model["stopped"])
    return Boosted(trials, np.zeros((0, 0)), stopped, _index(model["default"], len(schema.classes)))


def _column(data: Data) -> Column:
    values = None if data["values"] is None else tuple(data["values"])
    _need(values is None or len(set(values)) == len(values))
    return Column(data["name"], values, str(data["unit"]))


def _member(schema: Schema, class_counts: Array, data: Data) -> Tree | RuleSet:
    winnowed = tuple(_index(index, len(schema.features)) for index in data["winnowed"])
    if data["kind"] == "rules":
        rules = tuple(_rule(schema, rule) for rule in data["rules"])
        default = _index(data["default"], len(schema.classes))
        return RuleSet(schema, class_counts, rules, default, winnowed)
    _need(data["kind"] == "tree")
    settings = {k: tuple(v) if isinstance(v, list) else v for k, v in data["settings"].items()}
    algorithm, nodes = ALGORITHM_OF[data["algorithm"]](**settings), _nodes(schema, data["nodes"])
    _need((algorithm.criterion == "squared_error") == schema.target.is_numeric)
    costs = None if data["costs"] is None else _weights(data["costs"], *[len(schema.classes)] * 2)
    imported = data["nodes"].keys() & model_file.IMPORTED
    routing: Data = {name: _numbers(data["nodes"][name], len(nodes)) for name in imported}
    fit = FittedTree(schema, algorithm, Growth(nodes), nodes, costs=costs, winnowed=winnowed)
    return Tree(replace(fit, **routing), class_counts)


def _rule(schema: Schema, data: Data) -> Rule:
    conditions = []
    for feature, sign, given in data["if"]:
        column = schema.features[_index(feature, len(schema.features))]
        _need(sign in (("<=", ">") if column.is_numeric else ("in",)))
        if column.is_numeric:
            conditions.append(Condition(feature, threshold=float(given), above=sign == ">"))
        else:
            codes = tuple(_index(code, len(column.categories)) for code in given)
            conditions.append(Condition(feature, codes))
    rows, errors = _weights([data["rows"], data["errors"]], 2).tolist()
    _need(errors <= rows + 1e-6)
    return Rule(tuple(conditions), _index(data["then"], len(schema.classes)), rows, errors)


def _nodes(schema: Schema, data: Data) -> Nodes:
    size = len(data["feature"])
    arrays = {name: _whole(data[name], size) for name in model_file.WHOLE_FIELDS}
    arrays |= {name: _numbers(data[name], size) for name in model_file.REAL_FIELDS}
    counts = _weights(data["counts"], size, len(schema.classes) or 1)
    branch_of = _whole(data["branch_of"], len(data["branch_of"]))
    nodes = Nodes(counts=counts, branch_of=branch_of, **arrays)
    _need(counts[0].any() and np.isfinite([nodes.mean, nodes.squared_error]).all())
    _need(np.array_equal(nodes.feature == LEAF, nodes.n_children == 0))
    for node in np.flatnonzero(nodes.feature != LEAF).tolist():
        _check_question(schema, nodes, node)
    seen = np.zeros(size, bool)
    for level in nodes.levels():  # a node that is reached twice means a loop
        _need(not seen[level].any() and len(set(level)) == len(level))
        seen[level] = True
    return nodes


def _check_question(schema: Schema, nodes: Nodes, node: int) -> None:
    column = schema.features[_index(int(nodes.feature[node]), len(schema.features))]
    n_children, start = int(nodes.n_children[node]), int(nodes.grouping[node])
    _need(n_children > 0)
    _index(int(nodes.first_child[node]), len(nodes) - n_children + 1)
    _need(np.isnan(nodes.threshold[node]) != column.is_numeric)
    if column.is_numeric or start < 0:
        n_branches = 2 if column.is_numeric else len(column.categories)
        _need(n_children == n_branches and start < 0)
        return
    *groups, end = nodes.branch_of[start : start + len(column.categories) + 1].tolist()
    is_whole = end == END and len(groups) == len(column.categories)
    _need(is_whole and set(groups) <= {ABSENT, *range(n_children)})


def _numbers(values: Any, *shape: int) -> Array:
    array = np.array(values, float)
    _need(array.shape == shape)
    return array


def _weights(values: Any, *shape: int) -> Array:
    array = _numbers(values, *shape)
    _need(((array >= -1e-6) & (array < 1e300)).all())
    return array


def _whole(values: Any, size: int) -> Array:
    array = _numbers(values, size)
    _need(((abs(array) < 2**40) & (array == array.round())).all())
    return array.astype(np.intp)


def _index(value: Any, size: int) -> int:
    _need(type(value) is int and 0 <= value < size)
    return int(value)


def _need(holds: Any) -> None:
    if not holds:
        raise ValueError(DAMAGED)
